"""Pass each entry of a log to the adapter of its format."""

from collections.abc import Iterable, Iterator
from typing import Any

from prefixlint.traffic.logs import langfuse, langsmith, litellm, otel, plain, recordings
from prefixlint.traffic.logs.exchange import Exchange
from prefixlint.traffic.logs.values import Json, objects


def exchanges_in(entry: Any, label: str = "", line: int = 1) -> list[Exchange] | None:
    """The model calls in an entry, which may be none. The result is None if no adapter knows its format."""
    found = _adapted(entry) if isinstance(entry, dict) else None
    for index, exchange in enumerate(found or ()):
        exchange.label, exchange.line = f"{label}[{index}]" if len(found or ()) > 1 else label, line
        exchange.entry = exchange.entry or entry
    return found


def in_order(exchanges: Iterable[Exchange]) -> Iterator[Exchange]:
    """Sort one file's exported calls by time: tracing services list the newest first. Others stream through."""
    held = []
    for exchange in exchanges:
        if exchange.origin == "export":
            held.append(exchange)
        else:
            yield exchange
    yield from sorted(held, key=lambda exchange: exchange.time or 0)


def _adapted(entry: Json) -> list[Exchange] | None:
    for adapter in _ADAPTERS:
        if (found := adapter(entry)) is not None:
            return found
    return None


def _page(entry: Json) -> list[Exchange] | None:
    """One page of a tracing service's API."""
    rows = [exchanges_in(row) for row in objects(entry.get("data") or entry.get("runs"))]
    return [exchange for row in rows for exchange in row or ()] if any(row is not None for row in rows) else None


_ADAPTERS = (
    recordings.cassette,
    recordings.har,
    otel.spans,
    langsmith.runs,
    langfuse.observations,
    litellm.calls,
    _page,
    plain.batch,
    plain.logged_call,
)
