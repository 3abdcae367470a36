"""The fields of a transcript row that matter here. msgspec passes over all others without building them."""

from typing import Annotated, Any

from msgspec import Meta, Raw, Struct, field

from prefixlint.traffic.logs.counters import MAX_COUNT

Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)] | None

QUIET_TYPES = frozenset(
    {
        *("agent-name", "ai-title", "api-request", "api-request-blob", "api-request-route", "api-request-shape"),
        *("atis-latch", "cost-state", "custom-title", "file-history-snapshot", "last-prompt", "mode"),
        *("permission-mode", "pr-link", "progress", "queue-operation", "result", "summary", "tools-used"),
        *("rate_limit_event", "stream_event", "tool_progress"),
    }
)
"""Known rows with no reply of their own. Some repeat the session's totals."""


class Lifetimes(Struct, gc=False):
    short: Count = field(default=0, name="ephemeral_5m_input_tokens")
    long: Count = field(default=0, name="ephemeral_1h_input_tokens")


class Usage(Struct, gc=False):
    input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    output_tokens: Count = 0
    cache_creation: Lifetimes | None = None
    service_tier: Any = None
    speed: Any = None
    iterations: "list[Iteration] | None" = None


class Iteration(Usage, gc=False):
    type: str | None = None
    model: str | None = None


class ToolInput(Struct, gc=False):
    """What names a call well. A command may hold a secret, so is not among them."""

    description: Any = None
    file_path: Any = None
    skill: Any = None


class Part(Struct, gc=False):
    id: str = ""
    name: str = ""
    input: ToolInput | list[Any] | str | float | bool | None = None
    tool_use_id: str = ""
    content: Raw = Raw()


class Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    usage: Usage | None = None
    content: str | list[Part | str] | None = None
    stop_reason: Any = None
    diagnostics: Any = None


class SideCall(Struct, gc=False):
    model: str | None = None
    usage: Usage | None = None


class Attachment(Struct, gc=False):
    type: str = ""
    sent: SideCall | None = None
    came: SideCall | None = None


class Row(Struct, rename="camel", gc=False):
    """Fields are in the client's order, which is the one that msgspec tries first."""

    is_sidechain: bool | None = False
    agent_id: str | None = None
    attachment: Attachment | None = None
    message: Message | None = None
    request_id: str | None = None
    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    timestamp: Any = None
    cwd: str | None = None
    session_id: str | None = None
    # The Agent SDK's stream has these instead.
    sdk_session: str | None = field(default=None, name="session_id")
    parent_call: str | None = field(default=None, name="parent_tool_use_id")
    usage: Usage | None = None


class ResultPart(Struct, gc=False):
    text: Raw = Raw()
