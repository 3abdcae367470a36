"""The id under which a use is noted.

A hook cannot afford the inventory, and a use may be of an item on another branch. So a use is noted as the client
named it, and `history.History` matches those names to items later.
"""

import re

_KINDS = ("file:", "skill:", "command:", "agent:", "mcp:", "hook:", "style:", "plugin:")
_NAMING_FIELD = {
    "Skill": ("skill", "skill"),
    "Agent": ("agent", "subagent_type"),
    "Task": ("agent", "subagent_type"),
    "SlashCommand": ("command", "command"),
    "ReadMcpResourceTool": ("mcp", "server"),
    "ReadMcpResourceDirTool": ("mcp", "server"),
    "ListMcpResourcesTool": ("mcp", "server"),
}
TOOL_MATCHER = f"^({'|'.join(_NAMING_FIELD)}|mcp__.*)$"
"""The tools whose calls are a use of some item."""


def canonical(item_id: str) -> str:
    """An id without a kind is a manifest's."""
    bare = item_id.removeprefix("manifest:")
    return bare if bare.startswith(_KINDS) else f"manifest:{bare}"


def of_tool(name: object, arguments: object) -> str | None:
    if not isinstance(name, str):
        return None
    if name.startswith("mcp__"):
        return of_server(name.removeprefix("mcp__"))
    if name not in _NAMING_FIELD or not isinstance(arguments, dict):
        return None
    kind, field = _NAMING_FIELD[name]
    target = arguments.get(field)
    if not isinstance(target, str) or not target.strip():
        return None
    if kind == "command":
        return of_command(target)
    return of_server(target) if kind == "mcp" else f"{kind}:{target.strip().removeprefix('/')}"


def of_command(typed: object) -> str | None:
    words = typed.strip().removeprefix("/").split(maxsplit=1) if isinstance(typed, str) else []
    if not words:
        return None
    return of_server(words[0].removeprefix("mcp__")) if words[0].startswith("mcp__") else f"command:{words[0]}"


def of_server(name: str) -> str:
    """Spell a server as a tool's name does. That is lossy, which at worst keeps a look-alike awake."""
    return "mcp:" + (re.sub(r"[^A-Za-z0-9_-]", "_", name) + "__").partition("__")[0]


def spellings(item_id: str) -> set[str]:
    """Return every id under which a use of this item may have been noted."""
    item_id = canonical(item_id)
    kind, _, name = item_id.partition(":")
    if kind in ("skill", "command"):  # either can be typed, and either can be called through the Skill tool
        return {f"skill:{name}", f"command:{name}"}
    return {item_id, of_server(name)} if kind == "mcp" else {item_id}
