"""A request template as plain data, which the cache keeps and `prefixlint prompts` prints."""

from msgspec import Struct


class Spot(Struct, array_like=True, frozen=True, gc=False):
    """A place that stays the same after an edit to another function of its file."""

    path: str
    unit: int
    at: int


class PartSummary(Struct, array_like=True, gc=False):
    tier: str
    rate: str
    spot: Spot
    label: str
    """The start of a fixed text, or how the value is written."""
    is_cached: bool
    size: int = 0
    """Bytes."""
    reason: str = ""
    tokens_at_risk: int | None = None
    has_breakpoint: bool = False
    """A cache breakpoint follows it."""
    trace: list[tuple[Spot, str]] = []


class TemplateSummary(Struct, array_like=True, gc=False):
    spot: Spot
    function: str
    rank: int
    is_request: bool
    """False for an agent's set-up, a prompt builder or a tool's definition."""
    provider: str
    model: str | None
    call: str
    sent_at: Spot | None
    parts: list[PartSummary]
    texts: list[int]
    """A checksum of the place of each piece of wording, by which a fragment is known to belong to a larger template."""
    is_declared_stable: bool = False
    is_notice: bool = False
    """It is a system message that is appended to a conversation, or only shown."""
