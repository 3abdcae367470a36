"""Gemini CLI. It takes instruction files from every folder above its start folder, and all else from that one alone."""

import json
import re
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ...files.documents import load_jsonc, mapping, merged, strings
from ...files.front_matter import Page, page_parser
from ...files.reader import is_within, join
from ...manifest import compact_json
from ..description import Client
from ..layout import Part, framed, with_resource_tools
from ..offer import Offer, OfferedTool, SentServer
from ..survey import Probe, Section, Survey, counted
from .servers import Server, add_server, launch_config, map_schema, tool_filter
from .skills import SkillRules, add_skill, find_skills
from .sources import Sources

SETTINGS = ".gemini/settings.json"
MAX_IMPORT_HOPS = 5
MAX_TOOL_NAME = 63
USER_CONTEXT_TOKENS = 181
"""The heading and the rules of precedence that come with the user's own GEMINI.md."""
RESOURCE_TOOL_TOKENS = 221
BUILT_IN_SKILLS = {"skill-creator": 105, "antigravity-support": 118}

_MAX_IMPORTS = 10_000
"""Our own limit. Five hops of files that each import many others would take hours to expand."""
_CODE = re.compile(r"(`+)(?:.*?)\1", re.DOTALL)
_IMPORT = re.compile(r"(?<![^ \t\r\n])@([A-Za-z./][^ \t\r\n]*)")
_LOOSE_FIELD = re.compile(r"^(name|description)[ \t]*:(.*(?:\n(?![\w-]+[ \t]*:|[ \t]*#).+)*)", re.MULTILINE)
_WAIT_PARAMETER = {
    "type": "boolean",
    "description": "Set to true to wait for all previously requested tools in this turn to complete before starting. "
    "Set to false (or omit) to run in parallel. Use true when this tool depends on the output of previous tools.",
}


def _layers(survey: Survey) -> dict[Path, dict[str, Any]]:
    paths = [*survey.user_paths(SETTINGS), *survey.reader.present(survey.start, SETTINGS)]
    return {path: survey.reader.settings(path, partial(load_jsonc, trailing_commas=False)) for path in paths}


def _chosen_names(survey: Survey) -> list[str]:
    return strings(mapping(merged(_layers(survey).values()).get("context")).get("fileName"))


def _instructions(survey: Survey) -> Part:
    reader, imports = survey.reader, _Imports(Sources(survey))
    names = dict.fromkeys([*_chosen_names(survey), "GEMINI.md"])
    folders: list[tuple[Path, Section]] = [(folder, "memory") for folder in survey.user_paths(".gemini")]
    folders += [(folder, "instructions") for folder in survey.project_folders[::-1]]
    seen = set()
    for folder, section in folders:
        for path in reader.present(folder, *names):
            if reader.file(path) not in seen and (reader.text(path) or "").strip():
                seen.add(reader.file(path))
                place = f"Context from: {survey.portable(path)} ---\n"
                imports.add(path, f"--- {place}", f"\n--- End of {place}\n", section)
    opening, closing = "<loaded_context>\n<project_context>\n", "</project_context>\n</loaded_context>\n"
    personal = framed(survey, counted("memory", USER_CONTEXT_TOKENS, "the client's text about your own context"))
    return Part(imports.sources.all(), {"instructions": framed(survey, opening, closing), "memory": personal})


@dataclass
class _Imports:
    """An import replaces its `@path`, each time that it is named. A failed one becomes a comment that says why."""

    sources: Sources
    expanded: int = 0
    chain: list[Path] = field(default_factory=list)

    def add(self, path: Path, opening: str, closing: str, section: Section, importer: str = "") -> None:
        content = self.sources.survey.reader.text(path) or ""
        text = content if self.chain else content.strip()
        source = self.sources.add_file(path, "")
        source.imported_by = source.imported_by or importer
        if "@" in text and len(self.chain) < MAX_IMPORT_HOPS:
            masked = _CODE.sub(lambda code: "`" * len(code[0]), text)
            for match in reversed(list(_IMPORT.finditer(masked))):
                name = text[match.start(1) : match.end(1)]
                text = text[: match.start()] + self._expand(path, name, section) + text[match.end() :]
        self.sources.add_file(path, opening + text + closing, content, section)

    def _expand(self, importer: Path, name: str, section: Section) -> str:
        survey, reader = self.sources.survey, self.sources.survey.reader
        target = join(importer.parent, name)
        if not is_within(target, reader.root if is_within(importer, reader.root) else importer.parent):
            return f"<!-- Import failed: {name} - Path traversal attempt -->"
        if target in self.chain:
            return f"<!-- File already processed: {name} -->"
        if reader.folder(target):
            return f"<!-- Import failed: {name} - EISDIR: illegal operation on a directory, read -->"
        if not reader.file(target):
            cause = f"ENOENT: no such file or directory, access '{survey.portable(target)}'"
            return f"<!-- Import failed: {name} - {cause} -->"
        self.expanded += 1
        if self.expanded > _MAX_IMPORTS:
            reader.error(importer, f"its imports expand to more than {_MAX_IMPORTS:,} files")
            return ""
        self.chain.append(target)
        opening, closing = f"<!-- Imported from: {name} -->\n", f"\n<!-- End of import from: {name} -->"
        self.add(target, opening, closing, section, reader.shown(importer))
        self.chain.pop()
        return ""


def _loose_fields(source: str) -> str:
    """Where the YAML is invalid, the client takes the name and the description as plain lines."""
    fields = {key: re.sub(r"^[>|][-+]?\s", "", " ".join(text.split())) for key, text in _LOOSE_FIELD.findall(source)}
    return json.dumps(fields, ensure_ascii=False)


def _describe(path: Path, page: Page) -> tuple[str, str]:
    description = page.fields.get("description", "")
    text = description if isinstance(description, str) else " ".join(f"- {line}" for line in description)
    return re.sub(r'[:\\/<>*?"|]', "-", page.text("name")), text


_SKILLS = SkillRules(page_parser(_loose_fields), _describe, depth=1)


def _catalogue(survey: Survey) -> Part:
    reader, sources, layers = survey.reader, Sources(survey), _layers(survey)
    settings = merged(layers.values())
    names = (".agents/skills", ".gemini/skills")
    roots = [*(survey.start / name for name in names), *survey.user_paths(*names)]
    off = {name.lower() for layer in layers.values() for name in strings(mapping(layer.get("skills")).get("disabled"))}
    for skill in find_skills(reader, roots, _SKILLS):
        entry = (
            f"  <skill>\n    <name>{skill.name}</name>\n    <description>{skill.description}</description>\n"
            f"    <location>{survey.portable(skill.path)}</location>\n  </skill>\n"
        )
        # The tool that activates a skill names each one twice: in its description, and in an enum.
        pieces = [survey.piece("skills", entry), survey.piece("tools", f" '{skill.name}',{skill.name}\",\"")]
        if skill.name in BUILT_IN_SKILLS:
            pieces.append(counted("skills", -BUILT_IN_SKILLS[skill.name], f"the built-in {skill.name} replaced"))
        add_skill(sources, skill, *pieces, asleep=skill.name.lower() in off)
    policy = mapping(settings.get("mcp"))
    is_enabled = tool_filter(policy.get("allowed") or None, policy.get("excluded"))
    for name, values in mapping(settings.get("mcpServers")).items():
        path = next(path for path in reversed(layers) if name in mapping(layers[path].get("mcpServers")))
        keeps = tool_filter(mapping(values).get("includeTools"), mapping(values).get("excludeTools"))
        add_server(sources, "gemini", Server(name, path, path.parents[1], _launch(values), is_enabled(name), keeps))
    if reader.children(agents := survey.start / ".gemini/agents"):
        reader.remark(agents, "not counted: Gemini CLI sends an agent only after each user has approved it")
    return Part(sources.all(), {"tools": with_resource_tools(RESOURCE_TOOL_TOKENS)})


def _launch(values: object) -> dict[str, Any]:
    values = mapping(json.loads(re.sub(r"\$(\w+)", r"${\1}", json.dumps(values))))
    url = values.get("httpUrl", values.get("url"))
    is_sse = values.get("type", "sse" if str(url).rstrip("/").endswith("/sse") else "http") == "sse"
    return launch_config(values, url, "sse" if is_sse else "http")


def _render_server(probe: Probe, offer: Offer) -> SentServer:
    name = probe.id.removeprefix("mcp:")
    instructions = (
        f"The following are instructions provided by the tool server '{name}':\n"
        f"---[start of server instructions]---\n{offer.instructions}\n---[end of server instructions]---\n\n"
    )
    listed = offer.tools[: offer.first_page]  # the client does not ask for further pages
    outputs = (mapping(tool.output_schema).get("type") for tool in listed if tool.output_schema is not None)
    is_accepted = all(tool.has_plain_schema for tool in listed) and all(kind == "object" for kind in outputs)
    tools = {tool.name: _declaration(name, tool) for tool in listed if is_accepted}
    return SentServer(offer.instructions and instructions, tools)


def _declaration(server: str, tool: OfferedTool) -> str:
    name = re.sub(r"[^A-Za-z0-9_.:-]", "_", f"mcp_{server}_{tool.name}")
    schema = map_schema(tool.schema_in_sdk_order, _with_nullable)
    schema["properties"] = schema.get("properties", {}) | {"wait_for_previous": _WAIT_PARAMETER}
    name = name if len(name) <= MAX_TOOL_NAME else f"{name[:30]}...{name[-30:]}"
    return compact_json({"name": name, "description": tool.description, "parametersJsonSchema": schema})


def _with_nullable(schema: dict[str, Any]) -> dict[str, Any]:
    types = strings(schema.get("type"))
    if len(types) == 2 and "null" in types:
        return schema | {"type": types[types[0] == "null"], "nullable": True}
    return schema


GEMINI = Client(
    name="gemini",
    title="Gemini CLI",
    version="0.72.0",
    own_paths=(".gemini", "GEMINI.md"),
    instruction_paths=("GEMINI.md",),
    catalogue_paths=(".gemini", ".agents"),
    read_instructions=_instructions,
    read_catalogue=_catalogue,
    render_server=_render_server,
    chosen_names=_chosen_names,
    switches={
        "skill": f'add "{{name}}" to `skills.disabled` in {SETTINGS}',
        "mcp": f'add "{{name}}" to `mcp.excluded` in {SETTINGS}',
    },
)
