"""`prefixlint diff` as an assertion."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from prefixlint.cli.templates import request_templates
from prefixlint.core import providers
from prefixlint.core.root import working_root
from prefixlint.testing._builders import build
from prefixlint.testing._interpreters import build_in_fresh_interpreters
from prefixlint.testing._suite import findings_text
from prefixlint.traffic.causes import DATE
from prefixlint.traffic.logs.exchange import Exchange
from prefixlint.traffic.logs.plain import logged_call
from prefixlint.traffic.logs.requests import read_request
from prefixlint.traffic.misses import Miss
from prefixlint.traffic.request import NotARequest, Request
from prefixlint.traffic.review import review
from prefixlint.traffic.source_lines import Sources

# Seconds that pass between builds: enough to move every field of a clock, as a real conversation would.
_CLOCK_STEP = 3661.5
_BUILDS = 3


def assert_stable_prefix(
    *requests: Any, inputs: Iterable[Any] | None = None, hash_seeds: int | Iterable[int] | None = None
) -> None:
    """Fail, with the explanation that `prefixlint diff` gives, if a request loses the cache of the one before it.

    Give the bodies of one conversation, one by one or as a list; or a function that builds them. The function may
    return one body or several, or call the Anthropic or OpenAI SDK, and may be async. It is called three times, or
    once with each of `inputs`, with the clock an hour further on each time. With `hash_seeds`, a count or the seeds,
    it also runs in that many fresh interpreters, which is the only way to see a set change its order.
    """
    __tracebackhide__ = True
    if len(requests) == 1 and callable(builder := requests[0]):
        conversations = _from_builder(builder, inputs, hash_seeds)
    elif inputs is not None or hash_seeds is not None:
        raise TypeError("`inputs` and `hash_seeds` need one function that builds the request")
    else:
        conversations = [_read((body for given in requests for body in _bodies(given)), "request {}")]
        if len(conversations[0]) < 2:
            raise ValueError("at least two requests are needed to compare, or a function that builds one")
    if explanation := _explain(conversations):
        raise AssertionError(f"the prompt prefix is not stable\n\n{explanation}")


def _bodies(given: Any) -> Iterable[Any]:
    if callable(given):
        return build(given)
    if isinstance(given, Mapping | str | bytes) or not isinstance(given, Iterable):
        return [given]
    return given


def _from_builder(
    builder: Callable[..., Any], inputs: Iterable[Any] | None, hash_seeds: int | Iterable[int] | None
) -> list[list[Request]]:
    import time_machine

    calls = [()] * _BUILDS if inputs is None else [(value,) for value in inputs]
    if not calls:
        raise ValueError("`inputs` is empty")
    calls *= 2 if len(calls) == 1 else 1
    start = time.time()
    runs = [_read(build(builder, *calls[0]), "build 1.{}")]
    for number, arguments in enumerate(calls[1:], 1):
        with time_machine.travel(start + number * _CLOCK_STEP):
            runs.append(_read(build(builder, *arguments), f"build {number + 1}.{{}}"))
    conversations = _arranged(runs)
    if hash_seeds is not None:
        bodies = build_in_fresh_interpreters(builder, *calls[0], hash_seeds=hash_seeds)
        conversations.append(_read(bodies, "fresh interpreter {}"))
    return conversations


def _arranged(runs: list[list[Request]]) -> list[list[Request]]:
    """Each build is a conversation, and their first requests must agree as well."""
    return [*(run for run in runs if len(run) > 1), [run[0] for run in runs]]


def _read(bodies: Iterable[Any], label: str) -> list[Request]:
    """Render each body at once: a builder may go on to change the same list."""
    requests = []
    for number, body in enumerate(bodies, 1):
        name = label.format(number)
        try:
            text_or_body = (
                body.decode() if isinstance(body, bytes) else dict(body) if isinstance(body, Mapping) else body
            )
            (exchange,) = logged_call({"body": text_or_body}) or [Exchange()]
            request = read_request(exchange)
        except NotARequest as error:
            raise ValueError(f"{name}: {error}") from None
        request.path, request.label, request.response = name, name, None
        requests.append(request)
    return requests


def _explain(conversations: list[list[Request]]) -> str:
    root = working_root()
    data = providers.load(root)
    for requests in conversations:
        result = review(requests, data, consecutive=True, minimums=False)
        if len(result.keys) > 1:
            raise ValueError("bodies, and fingerprints made with different keys, cannot be compared with each other")
        for group in result.groups.values():
            group.first = _strict(group.first)
        result.groups = {key: group for key, group in result.groups.items() if group.first.cause.severity != "note"}
        if result.groups:
            return findings_text(result, Sources(root, request_templates))
    return ""


def _strict(miss: Miss) -> Miss:
    """With no breakpoint nothing is lost yet, but a test of stability must not pass for that reason."""
    unmarked = miss.harmless and miss.earlier is not None and not miss.earlier.markers
    if not unmarked or miss.cause.what == DATE.what:
        return miss
    return replace(miss, change=miss.change._replace(cause=miss.cause._replace(severity="warning")))
