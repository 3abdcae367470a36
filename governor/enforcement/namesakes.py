"""Personal MCP servers that have the same name as one of the project's.

Claude Code starts one server for each name: a local one, else the project's, else the user's. Switching one of them
off or on can therefore hand its name, and the model's tool calls, to a different program.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from ..files.documents import mapping
from ..files.reader import Reader
from ..files.tree import Tree
from ..floor.claude.settings import read_client_settings

ServerScope = Literal["local", "user"]


def personal_servers(root: Path) -> dict[str, ServerScope]:
    """Return the ids of the user's own servers, each with the stronger scope in which it is declared."""
    settings = read_client_settings(_reader(root), root)
    tables: dict[ServerScope, dict[str, object]] = {"user": settings.user_state, "local": settings.project_state}
    return {f"mcp:{name}": scope for scope, table in tables.items() for name in mapping(table.get("mcpServers"))}


def after_sleep(root: Path, ids: Iterable[str]) -> list[str]:
    return [
        f"{item_id} names both a server in .mcp.json and your own {scope}-scope server. Both sleep in this project, "
        "so that neither takes the other's place."
        for item_id, scope in _namesakes(root, ids).items()
    ]


def after_wake(root: Path, ids: Iterable[str]) -> list[str]:
    """Say so where the server that is awake now is not the project's."""
    namesakes = _namesakes(root, ids)
    disabled = read_client_settings(_reader(root), root).entries("disabledMcpjsonServers") if namesakes else []
    return [
        f"{item_id} is now your personal, {scope}-scope server of that name, and not the one in .mcp.json. To use the "
        + (
            "project's, remove yours with `claude mcp remove --scope local`."
            if scope == "local"
            else "project's, take it out of disabledMcpjsonServers."
        )
        for item_id, scope in namesakes.items()
        if scope == "local" or item_id.removeprefix("mcp:") in disabled
    ]


def _namesakes(root: Path, ids: Iterable[str]) -> dict[str, ServerScope]:
    servers = {item_id for item_id in ids if item_id.startswith("mcp:")}
    if not servers:
        return {}
    declared = mapping(mapping(_reader(root).json_object(root / ".mcp.json")).get("mcpServers"))
    personal = personal_servers(root)
    return {key: personal[key] for key in sorted(servers & personal.keys()) if key.removeprefix("mcp:") in declared}


def _reader(root: Path) -> Reader:
    return Reader(Tree(root), frozenset(), personal=True)
