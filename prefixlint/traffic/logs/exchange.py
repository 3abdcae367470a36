"""One call to a model, as far as a log recorded it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from prefixlint.core.prices import Service
from prefixlint.traffic.logs.counters import Counters
from prefixlint.traffic.logs.values import Json

Detail = Literal["breakpoints", "tools", "parameters", "key order"]


@dataclass(slots=True)
class Response:
    """What a reply says about its cost and about the cache."""

    counters: Counters
    id: str = ""
    model: str = ""
    time: float | None = None
    side_calls: list[tuple[str, Counters]] = field(default_factory=list)
    """Compaction and advisor calls that are billed with the reply but left out of its counters, with their models."""
    is_sum: bool = False
    """The counters add up several passes of a server-side tool loop, so they overstate the size of the prompt."""
    service: Service = "standard"
    billed: float | None = None
    """US dollars, where a gateway states the charge."""
    miss_reason: str = ""
    """The provider's own diagnosis of a cache miss, such as `tools_changed`."""
    missed_tokens: int = 0


@dataclass(slots=True)
class Exchange:
    body: Json | None = None
    """The request body, or a fingerprint of it."""
    response: Response | None = None
    fault: ValueError | None = None
    """Why the reply's counters could not be read."""
    time: float | None = None
    conversation: str | None = None
    session: str | None = None
    host: str = ""
    failed: bool = False
    """The provider answered with an error, so it stored nothing."""
    dropped: tuple[Detail, ...] = ()
    """What this format does not record of a request."""
    origin: Literal["log", "recording", "export"] = "log"
    """A recording holds each call of one test or visit exactly once. An export may list its calls in any order."""
    entry: Any = None
    """The row that it was read from."""
    label: str = ""
    line: int = 1
