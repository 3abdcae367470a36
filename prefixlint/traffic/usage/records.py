"""What is kept of a file. The records are small, as a home can hold a million and they cross processes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import msgspec

from prefixlint.core.prices import Prices, Service
from prefixlint.core.providers import Providers
from prefixlint.core.transcripts import Project, Skipped

if TYPE_CHECKING:
    from prefixlint.core.client_logs import Client

RebuildCause = Literal["model switch", "compaction", "expiry", "changed prefix", "caching off"]


class Reply(msgspec.Struct, array_like=True, gc=False):
    """One billed call. Its counters have the meanings of `Counters`, whichever provider reported them."""

    id: str
    model: str
    uncached: int
    written: int
    written_long: int
    """The part of `written` that has the longer lifetime."""
    read: int
    output: int
    overlap: int = 0
    reported: bool = True
    time: float | None = None
    session: str = ""
    cwd: str = ""
    subagent: bool | None = None
    group: str | None = None
    """The value of the logged field to group by."""
    compacted: bool = False
    """The history was compacted just before it."""
    service: Service = "standard"
    billed: float | None = None
    is_request: bool = True
    """False for a compaction or an advisor's call that is billed as part of another request."""
    is_sum: bool = False
    finished: bool = True
    """The row was written after the reply ended, so its counters are final."""
    miss_reason: str = ""
    missed: int = 0
    # The rest is known only within a conversation.
    floor: int | None = None
    """The prompt tokens of the conversation's first request."""
    first: bool = False
    gap: float | None = None
    long_lived: bool = False
    lost: int = 0
    cause: RebuildCause | None = None

    @property
    def prompt(self) -> int:
        return self.uncached + self.written + self.read - self.overlap

    def absorb(self, other: "Reply") -> None:
        """Take in another row of the same reply. Counters grow while it streams, unless it lists its iterations."""
        if other.is_sum or (not self.is_sum and (other.prompt > self.prompt or other.read > self.read)):
            self.uncached, self.written, self.read = other.uncached, other.written, other.read
            self.written_long, self.overlap = other.written_long, other.overlap
        if other.miss_reason:
            self.miss_reason, self.missed = other.miss_reason, other.missed
        self.finished, self.is_sum = self.finished or other.finished, self.is_sum or other.is_sum
        self.output = max(self.output, other.output)


class ToolResult(msgspec.Struct, array_like=True, gc=False):
    id: str
    tokens: int
    position: int
    """How many replies of its conversation precede it."""
    call_id: str
    tool: str = "unknown"
    subject: str = ""


class Conversation(msgspec.Struct, array_like=True):
    replies: list[Reply] = []
    results: list[ToolResult] = []


class FileUsage(msgspec.Struct, array_like=True):
    conversations: list[Conversation]
    skipped: Skipped
    unknown_usage: Skipped
    folders: dict[str, bool]
    """The working directories in the file, and whether each was in scope."""
    unknown_rows: int = 0
    uncounted: int = 0
    """Requests that were logged with no counters, such as streams that did not ask for them."""
    error: str | None = None


class Tally(msgspec.Struct, array_like=True, gc=False):
    """The sums over those replies of one conversation that no part of the report tells apart."""

    model: str
    prices: Prices | None
    cwd: str
    subagent: bool | None
    first: bool
    group: str | None
    after: bool | None
    """Whether they follow the date of a comparison."""
    reported: bool = True
    requests: int = 0
    uncached: int = 0
    written: int = 0
    written_long: int = 0
    read: int = 0
    output: int = 0
    overlap: int = 0
    span: tuple[float, float] | None = None
    floor: int | None = None
    """How much of their prompts the conversation's first request held already. None outside a conversation."""
    gaps: int = 0
    pauses: int = 0
    """The gaps that the longer lifetime bridges, and the shorter does not."""
    saved: int = 0
    """Written after such a pause, where the longer lifetime would have read."""
    expired: int = 0
    """Read after such a pause, where the shorter lifetime would have written."""

    @property
    def prompt(self) -> int:
        return self.uncached + self.written + self.read - self.overlap


class Reread(msgspec.Struct, array_like=True, gc=False):
    result: ToolResult
    count: int
    cost: float


class Summary(msgspec.Struct, array_like=True):
    tallies: list[Tally] = []
    rebuilds: list[Reply] = []
    rereads: list[Reread] = []
    """A result that a fork copied is here once for each conversation."""
    undated: int = 0
    """Replies left out of a period because they have no time."""

    def merge(self, other: "Summary") -> None:
        self.tallies += other.tallies
        self.rebuilds += other.rebuilds
        self.rereads += other.rereads
        self.undated += other.undated


class Period(msgspec.Struct, frozen=True):
    start: float | None = None
    end: float | None = None

    def __contains__(self, time: float | None) -> bool:
        if time is None:
            return self.start is None and self.end is None
        return (self.start is None or self.start <= time) and (self.end is None or time < self.end)


@dataclass(frozen=True)
class Scope:
    providers: Providers
    period: Period
    project: Project | None = None
    """Only rows whose working directory is in it count."""
    field: str | None = None
    client: "Client | None" = None
    """The files are this client's session logs."""
