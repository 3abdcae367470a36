"""MCP servers of the clients other than Claude Code. Each client's settings are first put into one form."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ...files.documents import mapping, strings
from ...lock import digest
from ...manifest import compact_json
from ..survey import RESOURCES, Probe, counted
from .sources import Sources


class Server(NamedTuple):
    name: str
    path: Path
    folder: Path
    """The project folder whose settings declare it."""
    config: Mapping[str, Any]
    """As `.mcp.json` would spell it, with variables as `${NAME}`."""
    enabled: bool = True
    keeps: Callable[[str], bool] = lambda tool: True


def launch_config(values: Mapping[str, Any], url: object, transport: str = "http") -> dict[str, Any]:
    """Keep what decides how a server is reached, so that the same server compares equal across clients."""
    if isinstance(url, str):
        return {"type": transport, "url": url, "headers": mapping(values.get("headers"))}
    config = {"command": values.get("command"), "args": values.get("args"), "env": values.get("env")}
    return config | {"cwd": cwd for cwd in strings(values.get("cwd"))}  # noqa: B035


def tool_filter(only: object, without: object = None) -> Callable[[str], bool]:
    allowed, refused = strings(only), strings(without)
    return lambda tool: tool not in refused and (only is None or "*" in allowed or tool in allowed)


def add_server(sources: Sources, client: str, server: Server) -> None:
    survey, config = sources.survey, server.config
    if not isinstance(config.get("url", config.get("command")), str):
        survey.reader.remark(server.path, f"not counted: the server {server.name!r} has neither a command nor a URL")
        return
    source = sources.add("mcp", server.name, server.path, asleep=not server.enabled)
    item, key = source.item, survey.index_key(f"{client}:{server.name}", server.folder)
    entry = survey.lock.client_servers.get(key)
    settings = digest({name: value for name, value in config.items() if value})
    source.probes.append(
        Probe("client_servers", key, item.id, item.path, item.scope, settings, entry, config, client=client)
    )
    if entry is None:
        return
    source.pieces += [RESOURCES] if entry.resources else []
    if entry.instruction_tokens:
        source.pieces.append(counted("servers", entry.instruction_tokens, f"the instructions of {item.id}"))
    for name, tool in entry.tools.items():
        if server.keeps(name):
            source.pieces.append(counted("tools", tool.tokens, f"the schema of {name} from {item.id}"))


def function_tool(name: str, description: str, parameters: object) -> str:
    """A tool as a Chat Completions request carries it."""
    function = {"name": name, "description": description, "parameters": parameters}
    return compact_json({"type": "function", "function": function})


def map_schema(schema: Any, change: Callable[[dict[str, Any]], dict[str, Any]]) -> Any:
    """Apply a change to a JSON schema and to every schema inside it."""
    if isinstance(schema, list):
        return [map_schema(each, change) for each in schema]
    if not isinstance(schema, dict):
        return schema
    changed = dict(change(schema))
    for key, value in changed.items():
        if key in ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf"):
            changed[key] = map_schema(value, change)
        elif key in ("properties", "$defs", "definitions"):
            changed[key] = {name: map_schema(each, change) for name, each in mapping(value).items()}
    return changed
