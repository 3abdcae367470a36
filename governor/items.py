"""The things that load at startup."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["file", "skill", "command", "agent", "mcp", "hook", "style", "plugin", "manifest"]
Scope = Literal["shared", "personal"]


@dataclass(frozen=True)
class Item:
    id: str
    """`kind:name`, such as `skill:release` or `plugin:kit@acme`."""
    kind: Kind
    name: str
    path: str
    """The file that declares it: relative to the root, or starting with `~` or `..` for a personal one."""
    tokens: int
    """What it costs while awake. Never add these up: `Floor.tokens_without` gives a saving."""
    scope: Scope = "shared"
    observable: bool = True
    """Whether using it leaves a sign. What leaves none is never dormant."""
    asleep: bool = False
    """Whether a client setting removes it. It is then no part of the floor."""
    aliases: tuple[str, ...] = ()
    """Further ids under which it is invoked, such as `skill:<front matter name>`."""
    parts: tuple[str, ...] = ()
    """A plugin's contents: `skill:kit:lint`, `command:kit:go`, `agent:kit:helper`, `mcp:plugin:kit:db`."""
    needs: tuple[str, ...] = ()
    """The skills that an agent loads when it starts."""
    clients: tuple[str, ...] = ("claude",)
    """The clients whose sessions count toward its idle time."""
    estimate: int | None = None
    """The count that the tokenizer-free path goes by, for manifests and indexed servers."""
    measured: bool = True
    """False when `tokens` is a lower bound, because the item or a part of it is not indexed."""
