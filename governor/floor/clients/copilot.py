"""GitHub Copilot CLI. It reads the other clients' instruction files as well as its own."""

import re
from collections.abc import Iterator
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

from ...files.documents import load_jsonc, mapping, strings
from ...files.front_matter import Page, page_parser, quote_risky_values
from ...files.reader import Reader, is_within, join
from ...manifest import compact_json
from ..description import Client
from ..layout import Part, Placed, framed
from ..offer import Offer, SentServer
from ..survey import Piece, Probe, Survey, counted
from .servers import Server, add_server, function_tool, launch_config, map_schema, tool_filter
from .skills import SkillRules, add_skill, find_skills
from .sources import Sources, in_json

OWN_FILE = ".github/copilot-instructions.md"
SETTINGS = ".github/copilot/settings.json"
SHARED_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
MAX_IMPORT_HOPS = 8
MAX_SKILL_NAME = 64
MAX_SKILL_DESCRIPTION = 1024
MAX_TOOL_NAME = 64
LISTING_BUDGET = 15_000
"""In characters. From the first skill that does not fit, only names are sent, up to `NAMES_BUDGET` characters."""
NAMES_BUDGET = 5000
BUILT_IN_SKILLS = {"customize-cloud-agent": (444, 96), "github-pr-media": (325, 74)}
"""The characters and tokens of each entry."""
RULE_TABLE_TOKENS = 98
FOLDED_KEYWORDS = frozenset(
    """contentEncoding exclusiveMaximum exclusiveMinimum format maxItems maxLength maxProperties maximum minItems
    minLength minProperties minimum multipleOf not pattern patternProperties propertyNames uniqueItems""".split()  # noqa: SIM905
)
"""The client moves these keywords of a tool's schema into the description beside them."""

_CODE = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)|(`+)[^\n]*?(?:\2|$)", re.DOTALL | re.MULTILINE)
_IMPORT = re.compile(r"(?<!\w)@(\S+)")
_STRICT, _LENIENT = page_parser(), page_parser(quote_risky_values)


class _Sent(NamedTuple):
    path: Path
    framed: str
    content: str
    importer: str


def _instructions(survey: Survey) -> Part:
    reader, sources = survey.reader, Sources(survey)
    ends, between = dict.fromkeys((reader.root, survey.start)), survey.project_folders[1:-1]
    paths = list(filter(reader.file, survey.user_paths(".copilot/copilot-instructions.md")))
    paths += [path for names in ([OWN_FILE], SHARED_FILES) for end in ends for path in reader.present(end, *names)]
    paths += [p for folder in between for p in reader.present(folder, OWN_FILE, *SHARED_FILES, ".claude/CLAUDE.md")]
    seen: set[object] = set()
    for path in paths:
        expansion = reader.cached(("copilot", path), partial(_with_imports, survey, path=path))
        # A file is skipped if an earlier one is the same, with its imports. A file that is also imported is not.
        claims = {reader.file(path), tuple(sent.framed for sent in expansion)}
        for sent in expansion if seen.isdisjoint(claims) else ():
            source = sources.add_file(sent.path, sent.framed, sent.content)
            source.imported_by = source.imported_by or sent.importer
        seen |= claims
    folders = [(folder, ".instructions.md") for folder in survey.user_paths(".copilot/instructions")]
    for end in ends:
        rules = ((".github", "instructions", ".instructions.md"), (".claude", "rules", ".md"))
        folders += [(end / top / name, suffix) for top, name, suffix in rules if top in reader.names(end)]
    for folder, suffix in folders:
        for path in reader.markdown_files(folder):
            if path.name.endswith(suffix):
                _add_rule(sources, path, folder.parents[1])
    return Part(sources.all(), {"rules": framed(survey, counted("rules", RULE_TABLE_TOKENS, "the table's heading"))})


def _with_imports(survey: Survey, reader: Reader, path: Path) -> list[_Sent]:
    loaded = {reader.file(path)}

    def expand(file: Path, opening: str, closing: str, hops: int, importer: str) -> Iterator[_Sent]:
        content = reader.text(file) or ""
        yield _Sent(file, opening + (content.rstrip() if hops else content) + closing, content, importer)
        follows = "@" in content and hops < MAX_IMPORT_HOPS and path.name != "GEMINI.md"
        for name in _IMPORT.findall(_CODE.sub(" ", content)) if follows else ():
            target = join(file.parent, name.rstrip(".,;:!?)]}\"'"))
            real = reader.file(target) if target.suffix and is_within(target, reader.root) else None
            tag = f'\n\n<imported_custom_instruction source="{survey.portable(target)}"'
            if real in loaded:
                yield _Sent(file, f'{tag} skipped="already-loaded" />', "", "")
            elif real:
                loaded.add(real)
                yield from expand(target, f"{tag}>\n", "\n</imported_custom_instruction>", hops + 1, reader.shown(file))

    return list(expand(path, "<custom_instruction>\n", "\n</custom_instruction>\n\n", 0, ""))


def _add_rule(sources: Sources, path: Path, folder: Path) -> None:
    """A rule for all files is sent whole. A narrower one is a row in a table, and is read when it is needed."""
    reader = sources.survey.reader
    page, text = reader.page(path, _LENIENT), reader.text(path) or ""
    if page is None or "coding-agent" in strings(page.fields.get("excludeAgent")):
        return
    listed = ",".join(strings(page.fields.get("applyTo") or page.fields.get("paths")))
    patterns = ", ".join(pattern.strip() for pattern in listed.split(","))
    if patterns in ("", "*", "**", "**/*"):
        sources.add_file(path, f"{text}\n\n", page.body)
    else:
        description = " ".join(page.text("description").split()).replace("|", "\\|")
        row = f"| {patterns} | '{path.relative_to(folder).as_posix()}' | {description} |\n"
        sources.add_file(path, row, section="rules")


def _describe(path: Path, page: Page) -> tuple[str, str]:
    stem = path.parent.name if path.name == "SKILL.md" else path.stem
    name = re.sub(r"\s+", "-", page.text("name").strip()) or stem
    paragraphs = (block for block in re.split(r"\n\s*\n", re.sub(r"(?m)^#.*$", "", page.body)) if block.strip())
    description = page.text("description").strip() or " ".join(next(paragraphs, "").split())[:MAX_SKILL_DESCRIPTION]
    has_fields = not page.broken and (bool(page.fields) or path.name != "SKILL.md")
    has_list = any(isinstance(page.fields.get(key), list) for key in ("description", "argument-hint"))
    fits = len(name) <= MAX_SKILL_NAME and len(description) <= MAX_SKILL_DESCRIPTION
    return (name, description) if has_fields and fits and not has_list else ("", "")


_SKILLS = SkillRules(_STRICT, _describe, depth=6, inside_skills=False)


def _catalogue(survey: Survey) -> Part:
    reader, sources = survey.reader, Sources(survey)
    own = [reader.settings(path, load_jsonc) for path in survey.user_paths(".copilot/settings.json")]
    shared = [reader.settings(path, load_jsonc) for path in reader.present(reader.root, SETTINGS)]
    _add_skills(sources, {name for values in own for name in strings(values.get("disabledSkills"))})
    _add_agents(sources)
    off = {name for values in (*own, *shared) for name in strings(values.get("disabledMcpServers"))}
    files = reader.present(survey.start, ".mcp.json", ".github/mcp.json")[:1]
    servers = {}
    for path in (*survey.user_paths(".copilot/mcp-config.json"), *files):
        table = reader.json_object(path) or {}
        for name, values in mapping(table.get("mcpServers", table)).items():
            values = mapping(values)
            config = launch_config(values, values.get("url"), "sse" if values.get("type") == "sse" else "http")
            folder = survey.start if path in files else path.parent
            servers[name] = Server(name, path, folder, config, name not in off, tool_filter(values.get("tools")))
    for server in servers.values():
        add_server(sources, "copilot", server)
    agents = framed(survey, in_json("\nUser-provided custom agents:\n"))
    return Part(sources.all(), {"skills": partial(_listing, survey), "agents": agents})


def _add_skills(sources: Sources, off: set[str]) -> None:
    survey, reader = sources.survey, sources.survey.reader
    roots = [folder / top / "skills" for top in (".github", ".agents", ".claude") for folder in survey.project_folders]
    roots += survey.user_paths(".copilot/skills", ".agents/skills")
    skills = find_skills(reader, roots, _SKILLS)
    if survey.start == reader.root:
        skills.sort(key=lambda skill: (not is_within(skill.root, reader.root), skill.name))
    else:
        skills.sort(key=lambda skill: (roots.index(skill.root), skill.name))
    for skill in skills:
        if not skill.page.flag("disable-model-invocation"):
            add_skill(sources, skill, _entry(survey, skill.name, skill.description), asleep=skill.name in off)
    taken = {skill.name for skill in skills}
    for path in (path for folder in survey.project_folders for path in reader.children(folder / ".claude/commands")):
        if path.suffix == ".md" and (page := reader.page(path, _STRICT)):
            name, description = _describe(path, page)
            if description and name not in taken and not page.flag("disable-model-invocation"):
                taken.add(name)
                sources.add("command", path.stem, path, _entry(survey, name, description, part="command"))


def _entry(survey: Survey, name: str, description: str, part: str = "") -> Piece:
    escaped = escape(description).replace("&#x27;", "&apos;")
    text = (
        f"<skill>\n  <name>{name}</name>\n  <description>{escaped}</description>\n"
        "  <location>project</location>\n</skill>\n"
    )
    return survey.piece("skills", text, width=len(text), part=part, short=_bare(survey, name))


def _bare(survey: Survey, name: str) -> Piece:
    return survey.piece("skills", f" {name},", width=len(name) + 2)


def _listing(survey: Survey, entries: list[Placed]) -> list[Placed]:
    """Skills come first, then the client's own, then commands."""
    built_in = [
        Placed("", Piece("skills", 0, "", width=width, short=_bare(survey, name), part=name))
        for name, (width, _) in BUILT_IN_SKILLS.items()
    ]
    ordered = sorted([*entries, *built_in], key=lambda each: (each.piece.part == "command", not each.owner))
    room = LISTING_BUDGET
    listed: list[Placed] = []
    while len(listed) < len(ordered) and (room := room - ordered[len(listed)].piece.width) >= 0:
        listed.append(ordered[len(listed)])
    if not (rest := ordered[len(listed) :]):
        return listed
    heading = "Additional skills available (invoke by name):"
    listed.append(Placed("", survey.piece("skills", heading)))
    room = NAMES_BUDGET - len(heading) + 1
    for owner, piece in rest:
        short = piece.short or piece
        if (room := room - short.width) >= 0:
            listed.append(Placed(owner, short))
        if not owner:
            dropped = counted("skills", -BUILT_IN_SKILLS[piece.part][1], f"the description of {piece.part} dropped")
            listed.append(Placed("", dropped))
    return listed


def _add_agents(sources: Sources) -> None:
    survey, reader = sources.survey, sources.survey.reader
    roots = [folder / top / "agents" for folder in survey.project_folders for top in (".github", ".claude")]
    seen = set()
    for root in (*survey.user_paths(".copilot/agents"), *roots):
        for path in reader.markdown_files(root):
            key = "--".join(path.relative_to(root).parts).removesuffix(".md").removesuffix(".agent")
            page = reader.page(path, _STRICT)
            if key in seen or page is None or not page.text("description"):
                continue
            seen.add(key)
            if not (page.flag("disable-model-invocation") or page.text("infer") == "false"):
                name = page.text("name") or key
                # The name is in the task tool's description, and again in an enum.
                line = in_json(f"- **{name}**: {page.text('description').strip()}\n\n") + f'{in_json(name)}","'
                sources.add("agent", name, path, survey.piece("agents", line))


def _render_server(probe: Probe, offer: Offer) -> SentServer:
    """The client sends no instructions of a server whose tools it loads."""
    tools = {}
    for tool in offer.tools:
        name = re.sub(r"[^A-Za-z0-9_-]", "-", f"{probe.id.removeprefix('mcp:')}-{tool.name}")[:MAX_TOOL_NAME]
        schema = map_schema({"type": "object", "properties": {}} | tool.schema, _simplified)
        tools[tool.name] = function_tool(name, tool.description, schema)
    return SentServer("", tools)


def _simplified(schema: dict[str, Any]) -> dict[str, Any]:
    kept = {key: schema[key] for key in sorted(schema) if key not in FOLDED_KEYWORDS}
    if "properties" in kept:
        kept["properties"] = dict(sorted(mapping(kept["properties"]).items()))
    if kept.get("type") == "array":
        kept.setdefault("items", {})
    if folded := ", ".join(f"{key}: {compact_json(schema[key])}" for key in schema if key in FOLDED_KEYWORDS):
        kept["description"] = "\n\n".join([*strings(kept.get("description")), f"{{{folded}}}"])
    return kept


COPILOT = Client(
    name="copilot",
    title="Copilot CLI",
    version="1.0.102",
    own_paths=(OWN_FILE, *(f".github/{name}" for name in ("instructions", "skills", "agents", "copilot", "mcp.json"))),
    instruction_paths=SHARED_FILES,
    catalogue_paths=(".github", ".agents", ".claude", ".mcp.json"),
    read_instructions=_instructions,
    read_catalogue=_catalogue,
    render_server=_render_server,
    switches={
        **dict.fromkeys(("skill", "command", "agent"), "put `disable-model-invocation: true` in {path}"),
        "mcp": f'add "{{name}}" to `disabledMcpServers` in {SETTINGS}',
    },
)
