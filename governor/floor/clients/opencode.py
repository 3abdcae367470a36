"""OpenCode. It merges the settings, skills and agents of every folder from the root down to its start folder."""

import json
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ...files.documents import load_jsonc, mapping, merged, strings
from ...files.front_matter import page_parser, quote_values_with_colons
from ...files.reader import Reader, join
from ...lock import digest
from ..description import Client
from ..layout import Part, framed, with_resource_tools
from ..manifests import name_of_url
from ..offer import Offer, SentServer
from ..survey import Probe, Survey, counted
from .servers import Server, add_server, function_tool, launch_config
from .skills import SkillRules, add_skill, find_skills
from .sources import Sources, in_json

CONFIGS = ("opencode.json", "opencode.jsonc")
USER_FOLDER = ".config/opencode"
INSTRUCTION_NAMES = ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")
"""The first of these names that any folder has is used for all folders."""
BUILT_IN_AGENTS = {"explore": 104, "general": 28}
PRIMARY_AGENTS = ("build", "plan", "compaction", "summary", "title")
STOCK_DESCRIPTION = "This subagent should only be called manually by the user."
RESOURCE_TOOL_TOKENS = 278

_PARSE = page_parser(quote_values_with_colons)
_SKILLS = SkillRules(
    _PARSE, lambda path, page: (page.text("name"), page.text("description")), depth=20, in_hidden_folders=True
)


class _Layer(NamedTuple):
    folder: Path
    path: Path
    values: dict[str, Any]


def _layers(survey: Survey) -> list[_Layer]:
    """The settings files, weakest first."""
    reader, folders = survey.reader, survey.project_folders[::-1]
    hidden = [f".opencode/{name}" for name in CONFIGS]
    groups = ((survey.user_paths(USER_FOLDER), CONFIGS), (folders, CONFIGS), (folders, hidden))
    files = ((folder, path) for each, names in groups for folder in each for path in reader.present(folder, *names))
    return [_Layer(folder, path, reader.settings(path, load_jsonc)) for folder, path in files]


def _instructions(survey: Survey) -> Part:
    reader, sources = survey.reader, Sources(survey)
    paths = list(filter(reader.file, survey.user_paths(f"{USER_FOLDER}/AGENTS.md", ".claude/CLAUDE.md")))[:1]
    found = ([p for folder in survey.project_folders for p in reader.present(folder, n)] for n in INSTRUCTION_NAMES)
    paths += next(filter(None, found), [])
    for layer in _layers(survey):
        for pattern in strings(layer.values.get("instructions")):
            if pattern.startswith(("http://", "https://")):
                _add_download(sources, layer, pattern)
                continue
            for folder in survey.project_folders:
                paths += reader.cached(("glob", folder, pattern), partial(_glob, pattern=pattern, folder=folder))
    for path in dict.fromkeys(paths):
        if text := reader.text(path):
            sources.add_file(path, f"Instructions from: {survey.portable(path)}\n{text}\n", text)
    return Part(sources.all())


def _add_download(sources: Sources, layer: _Layer, url: str) -> None:
    """Instructions that the client downloads are known from the index alone."""
    survey, key = sources.survey, digest(url)
    entry = survey.lock.documents.get(key)
    source = sources.add("file", f"download:{name_of_url(url)}", layer.path, observable=False)
    item = source.item
    source.probes.append(
        Probe("documents", key, item.id, item.path, item.scope, key, entry, {"url": url}, client="opencode")
    )
    source.pieces += [counted("instructions", entry.estimated_tokens, item.id)] if entry else []


def _glob(reader: Reader, pattern: str, folder: Path) -> list[Path]:
    return reader.glob(pattern.removeprefix("~/"), Path.home() if pattern.startswith("~/") else folder)


def _catalogue(survey: Survey) -> Part:
    sources, layers = Sources(survey), _layers(survey)
    settings = merged(layer.values for layer in layers)
    folders = [*(folder / ".opencode" for folder in survey.project_folders), *survey.user_paths(USER_FOLDER)]
    _add_skills(sources, settings, folders)
    _add_agents(sources, settings, layers, folders)
    for name, values in mapping(settings.get("mcp")).items():
        layer = next(layer for layer in layers[::-1] if name in mapping(layer.values.get("mcp")))
        enabled, keeps = mapping(values).get("enabled") is not False, partial(_keeps_tool, settings, name)
        add_server(sources, "opencode", Server(name, layer.path, layer.folder, _launch(values), enabled, keeps))
    servers = framed(survey, "<mcp_instructions>\n", "</mcp_instructions>\n")
    return Part(sources.all(), {"servers": servers, "tools": with_resource_tools(RESOURCE_TOOL_TOKENS)})


def _is_denied(settings: dict[str, Any], permission: str, subject: str = "*") -> bool:
    """The last rule that matches decides. `tools: {NAME: false}` is the older way to deny a tool."""
    rules = {name: "allow" if on else "deny" for name, on in mapping(settings.get("tools")).items()}
    action = None
    for pattern, rule in (*rules.items(), *mapping(settings.get("permission")).items()):
        for subjects, verdict in (mapping(rule) or {"*": rule}).items():
            if fnmatchcase(permission, pattern) and fnmatchcase(subject, subjects):
                action = verdict
    return action == "deny"


def _keeps_tool(settings: dict[str, Any], server: str, tool: str) -> bool:
    return not _is_denied(settings, _tool_name(server, tool))


def _add_skills(sources: Sources, settings: dict[str, Any], folders: list[Path]) -> None:
    survey = sources.survey
    roots = [join(survey.start, path) for path in strings(mapping(settings.get("skills")).get("paths"))]
    roots += [folder / name for folder in folders for name in ("skills", "skill")]
    for name in (".agents/skills", ".claude/skills"):
        roots += [*(folder / name for folder in survey.project_folders), *survey.user_paths(name)]
    for skill in find_skills(survey.reader, roots, _SKILLS):
        entry = (
            f"  <skill>\n    <name>{skill.name}</name>\n    <description>{skill.description}</description>\n"
            f"    <location>{survey.portable(skill.path)}</location>\n  </skill>\n"
        )
        add_skill(sources, skill, survey.piece("skills", entry), asleep=_is_denied(settings, "skill", skill.name))


def _add_agents(sources: Sources, settings: dict[str, Any], layers: list[_Layer], folders: list[Path]) -> None:
    agents: dict[str, tuple[Path, dict[str, Any]]] = {}
    configured = (
        (n, layer.path, mapping(v)) for layer in layers for n, v in mapping(layer.values.get("agent")).items()
    )
    for name, path, values in (*configured, *_agent_files(sources.survey, folders[::-1])):
        agents[name] = (path, agents.get(name, (path, {}))[1] | values)
    for name, (path, agent) in agents.items():
        is_off = agent.get("disable") in (True, "true") or _is_denied(settings, "task", name)
        is_primary = agent.get("mode", "primary" if name in PRIMARY_AGENTS else "all") == "primary"
        if name in BUILT_IN_AGENTS and (is_off or is_primary or agent.get("description")):
            replaced = counted("agents", -BUILT_IN_AGENTS[name], f"the built-in {name} replaced or disabled")
            sources.add("agent", name, path, replaced, observable=not is_off)
        if not is_primary and (name not in BUILT_IN_AGENTS or (agent.get("description") and not is_off)):
            line = in_json(f"- {name}: {agent.get('description') or STOCK_DESCRIPTION}\n")
            sources.add("agent", name, path, sources.survey.piece("agents", line), asleep=is_off)


def _agent_files(survey: Survey, folders: list[Path]) -> Iterator[tuple[str, Path, dict[str, Any]]]:
    for root in (folder / name for folder in folders for name in ("agent", "agents")):
        for path in survey.reader.markdown_files(root):
            if page := survey.reader.page(path, _PARSE):
                yield page.text("name") or path.relative_to(root).with_suffix("").as_posix(), path, page.fields


def _launch(values: object) -> dict[str, Any]:
    values = mapping(json.loads(re.sub(r"\{env:(\w+)\}", r"${\1}", json.dumps(values))))
    words = strings(values.get("command"))
    spelled = values | {"command": next(iter(words), None), "args": words[1:], "env": values.get("environment")}
    return launch_config(spelled, values.get("url"), "sse" if str(values.get("url")).endswith("/sse") else "http")


def _tool_name(server: str, tool: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", f"{server}_{tool}")


def _render_server(probe: Probe, offer: Offer) -> SentServer:
    name = probe.id.removeprefix("mcp:")
    if not all(tool.has_plain_schema for tool in offer.tools):
        return SentServer("", {})
    lines = "".join(f"    {line}\n" for line in offer.instructions.strip().split("\n"))
    tools = {}
    for tool in offer.tools:
        closed = {"properties": mapping(tool.schema.get("properties")), "additionalProperties": False}
        tools[tool.name] = function_tool(
            _tool_name(name, tool.name), tool.description, tool.schema_in_sdk_order | closed
        )
    return SentServer(f'  <server name="{name}">\n{lines}  </server>\n' if lines.strip() else "", tools)


OPENCODE = Client(
    name="opencode",
    title="OpenCode",
    version="1.19.5",
    own_paths=(".opencode", *CONFIGS),
    instruction_paths=INSTRUCTION_NAMES[:2],
    catalogue_paths=(".opencode", ".agents", ".claude", *CONFIGS),
    read_instructions=_instructions,
    read_catalogue=_catalogue,
    render_server=_render_server,
    switches={
        "skill": 'set `permission.skill.{name}` to "deny" in opencode.json',
        "agent": "set `agent.{name}.disable` to true in opencode.json",
        "mcp": "set `mcp.{name}.enabled` to false in opencode.json",
    },
)
