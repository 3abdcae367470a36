"""MCP servers. Their tools and instructions are known from the index alone."""

import re
from collections.abc import Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from ...files.documents import mapping, strings
from ...files.reader import Reader
from ...lock import digest
from ...manifest import wire_form
from ..offer import Offer, OfferedTool, SentServer
from ..survey import RESOURCES, Probe, Source, counted, cut
from . import facts
from .settings import ClientSettings, state_path
from .survey import ClaudeSurvey

_MEASURED_KEYS = ("command", "args", "env", "url", "headers")
_LIMIT_VARIABLE = "CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH"
_PROPERTY_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")


class Server(NamedTuple):
    name: str
    settings: str
    always_load: bool
    config: Mapping[str, Any]


def read_servers(survey: ClaudeSurvey) -> list[Source]:
    reader, settings = survey.reader, survey.settings
    folders = [survey.start, *survey.start.parents] if reader.personal else survey.project_folders
    tables = [(state_path(), settings.project_state)]
    tables += [(folder / ".mcp.json", reader.json_object(folder / ".mcp.json") or {}) for folder in folders]
    tables += [(state_path(), settings.user_state)]
    sources: dict[str, Source] = {}
    for path, table in tables:
        is_project_file = path.name == ".mcp.json"
        if is_project_file and table and "mcpServers" not in table:
            reader.remark(path, 'not counted: the client reads servers only from the key "mcpServers"')
        for server in servers_in(reader, path, table.get("mcpServers", {})):
            disabled = is_project_file and server.name in settings.entries("disabledMcpjsonServers")
            asleep = disabled or is_refused(settings, server)
            # A disabled server leaves its name to the next layer.
            if server.name in sources and (asleep or not sources[server.name].item.asleep):
                continue
            scope = reader.scope(path) if is_project_file else "personal"
            sources[server.name] = Source(survey.item("mcp", server.name, path, asleep=asleep, scope=scope))
            add_server(survey, sources[server.name], server, path.parent)
    return [sources[name] for name in sorted(sources)]


def servers_in(reader: Reader, path: Path, table: object, prefix: str = "") -> list[Server]:
    if not isinstance(table, dict):
        reader.error(path, "mcpServers must be an object of servers by name")
    servers = []
    for name, config in mapping(table).items():
        if not isinstance(mapping(config).get("url" if is_remote(mapping(config)) else "command"), str):
            reader.remark(path, f'not counted: the client skips {name!r}, which needs a "command", or "type" and "url"')
            continue
        settings = digest([config.get(key) or None for key in _MEASURED_KEYS])
        servers.append(Server(prefix + name, settings, config.get("alwaysLoad") is True, config))
    return servers


def is_remote(config: Mapping[str, Any]) -> bool:
    return bool(config.get("type", "stdio") != "stdio")


def is_refused(settings: ClientSettings, server: Server) -> bool:
    if server.name in strings(settings.project_state.get("disabledMcpServers")):
        return True
    if any(_is_named_by(mapping(rule), server) for rule in settings.entries("deniedMcpServers")):
        return True
    allowed = (_is_named_by(mapping(rule), server) for rule in settings.entries("allowedMcpServers"))
    return settings.value("allowedMcpServers") is not None and not any(allowed)


def _is_named_by(rule: dict[str, Any], server: Server) -> bool:
    command = [*strings(server.config.get("command")), *strings(server.config.get("args"))]
    urls = (
        fnmatchcase(url, glob) for url in strings(server.config.get("url")) for glob in strings(rule.get("serverUrl"))
    )
    return rule.get("serverName") == server.name or rule.get("serverCommand") == command or any(urls)


def tool_name(server: str, tool: str | None = None) -> str:
    names = ("mcp", server) if tool is None else ("mcp", server, tool)
    return re.sub(r"[^A-Za-z0-9_-]", "_", "__".join(names))


def add_server(
    survey: ClaudeSurvey, source: Source, server: Server, folder: Path, plugin_root: Path | None = None
) -> None:
    owner, key, server_id = source.item, survey.index_key(server.name, folder), f"mcp:{server.name}"
    entry = survey.lock.servers.get(key)
    variables, settings = survey.settings.declared_variables, server.settings
    if _text_limit(variables) != facts.MAX_SERVER_TEXT:  # the stored counts depend on it
        settings = digest([settings, _text_limit(variables)])
    probe = Probe("servers", key, server_id, owner.path, owner.scope, settings, entry, server.config, plugin_root)
    source.probes.append(replace(probe, variables=variables))
    if entry is None:
        return
    source.pieces += [RESOURCES] if entry.resources else []
    if entry.instruction_tokens:
        source.pieces.append(counted("servers", entry.instruction_tokens, f"the instructions of {server_id}"))
    for name, tool in entry.tools.items():
        sent_as = tool_name(server.name, name)
        if not survey.settings.denies_tool(tool_name(server.name), sent_as):
            bare = None if server.always_load or tool.always_load else survey.piece("tools", f"{sent_as}\n")
            source.pieces.append(counted("tools", tool.tokens, f"the schema of {sent_as}", short=bare, width=tool.size))


def render_server(probe: Probe, offer: Offer) -> SentServer:
    return render_offer(probe.id.removeprefix("mcp:"), offer, _text_limit(probe.variables))


def render_offer(name: str, offer: Offer, limit: int = facts.MAX_SERVER_TEXT) -> SentServer:
    def capped(text: str) -> str:
        return cut(text, limit, limit, "… [truncated]")

    tools = [tool for tool in offer.tools if _is_sent(tool)]
    return SentServer(
        f"## {name}\n{capped(offer.instructions)}\n\n" if offer.instructions else "",
        {t.name: wire_form(tool_name(name, t.name), capped(t.description), t.schema_in_sdk_order) for t in tools},
        frozenset(tool.name for tool in tools if tool.meta.get("anthropic/alwaysLoad") is True),
    )


def _text_limit(variables: Mapping[str, str]) -> int:
    chosen = variables.get(_LIMIT_VARIABLE, "").strip()
    return int(chosen) if re.fullmatch(r"[1-9][0-9]{0,8}", chosen) else facts.MAX_SERVER_TEXT


def _is_sent(tool: OfferedTool) -> bool:
    """The client drops a tool that the API would refuse, and one that is only for an app's interface."""
    visibility = mapping(tool.meta.get("ui")).get("visibility")
    is_for_model = not isinstance(visibility, list) or "model" in visibility
    names = mapping(tool.schema.get("properties"))
    return is_for_model and tool.takes_object and all(map(_PROPERTY_NAME.fullmatch, names))
