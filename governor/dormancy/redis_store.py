"""A team's ledger on Redis: one hash per project, with one field per contributor."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from prefixlint.core.errors import UsageError

from ..settings import Settings
from . import documents
from .contribution import Contribution

URL_VARIABLE = "PREFIXLINT_REDIS_URL"
_TIMEOUT_SECONDS = 3
_RETRIES = 5


class RedisDown(UsageError):
    """Redis gave no answer. The message never holds the URL, which may have a password."""


def is_configured(settings: Settings) -> bool:
    return bool(settings.project and os.environ.get(URL_VARIABLE))


def fetch(settings: Settings) -> tuple[dict[str, Contribution], list[str]]:
    """Return the contributions, and a message for each one that cannot be read."""
    with _client() as client:
        found, faults = _parse(client.hgetall(_key(settings)))
    return found, [str(fault) for fault in faults.values()]


def exchange(settings: Settings, known: Mapping[str, Contribution]) -> tuple[dict[str, Contribution], list[str]]:
    """Merge what we know into Redis, in one transaction that is safe to repeat, and return the result as `fetch` does.

    Teammates' contributions are pushed too, so any one member refills a Redis that lost its data.
    """
    key = _key(settings)

    def merge(pipeline: Any) -> tuple[dict[str, Contribution], list[str]]:
        stored, faults = _parse(pipeline.hgetall(key))
        pipeline.multi()
        for contributor, ours in known.items():
            if isinstance(faults.get(contributor), documents.NewerFormat):
                continue
            theirs = stored.get(contributor)
            stored[contributor] = ours if theirs is None or theirs.from_the_future else ours.merge(theirs)
            if stored[contributor] != theirs:
                pipeline.hset(key, contributor, documents.encode(stored[contributor]))
                faults.pop(contributor, None)
        return stored, [str(fault) for fault in faults.values()]

    with _client() as client:
        merged: tuple[dict[str, Contribution], list[str]] = client.transaction(merge, key, value_from_callable=True)
    return merged


def _key(settings: Settings) -> str:
    return f"prefixlint:{settings.project}:usage"


def _parse(fields: Mapping[bytes, bytes]) -> tuple[dict[str, Contribution], dict[str, UsageError]]:
    found, faults = {}, {}
    for field, document in sorted(fields.items()):
        contributor = field.decode(errors="replace")
        try:
            found[contributor] = Contribution.parse(document, f"Redis, contributor {contributor}")
        except UsageError as fault:
            faults[contributor] = fault
    return found, faults


@contextmanager
def _client() -> Iterator[Any]:
    try:
        import redis
        from redis.backoff import ExponentialBackoff
        from redis.retry import Retry
    except ImportError:
        raise RedisDown(f"{URL_VARIABLE} is set, but Redis needs prefixlint's `redis` extra") from None
    try:
        client = redis.Redis.from_url(
            os.environ[URL_VARIABLE],
            socket_timeout=_TIMEOUT_SECONDS,
            socket_connect_timeout=_TIMEOUT_SECONDS,
            retry=Retry(ExponentialBackoff(cap=0.5, base=0.05), _RETRIES, (redis.ConnectionError,)),
            retry_on_error=[redis.ConnectionError],
        )
    except ValueError:
        raise RedisDown(f"{URL_VARIABLE} is not a Redis URL, such as redis://host:6379/0") from None
    try:
        with client:
            yield client
    except redis.RedisError as error:
        raise RedisDown(f"Redis is down or refused the request: {error}") from None
