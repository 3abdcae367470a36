"""Codex CLI, with its default model, in a repository that the user trusts."""

import os
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from prefixlint.core.documents import load_yaml

from ...files.documents import load_toml, mapping, merged, sequence, strings
from ...files.front_matter import Page, page_parser, quote_risky_values
from ...files.reader import Reader
from ..description import Client
from ..layout import Adjustment, Part, Placed, framed
from ..offer import Offer, SentServer
from ..survey import Piece, Probe, Survey, Truncation, counted, cut
from .servers import Server, add_server, launch_config
from .skills import Skill, SkillRules, add_skill, find_skills
from .sources import Sources, in_json

CONFIG = ".codex/config.toml"
MAX_INSTRUCTION_BYTES = 32_768
MAX_SKILL_NAME = 64
MAX_SKILL_DESCRIPTION = 1024
MAX_SERVER_LINE = 250
LISTING_BUDGET = 5440
"""In the client's own estimate of tokens, which is four bytes each, rounded up for each line."""
BUILT_IN_LINES = (40, 46, 50, 54)
"""The bytes of each of the client's own skills in the listing."""
BUILT_IN_DESCRIPTIONS = (572, 626, 108, 227)
BUILT_IN_DESCRIPTION_TOKENS = 326
AGENT_PARAMETER_TOKENS = 465
"""A project's first agent adds a parameter to a tool, and that describes the client's own agents too."""
BUILT_IN_AGENTS = {"default": 10, "explorer": 205, "worker": 209}


class _Layer(NamedTuple):
    folder: Path
    path: Path
    values: dict[str, Any]


def _home(survey: Survey) -> list[Path]:
    return [Path(os.environ.get("CODEX_HOME") or folder).absolute() for folder in survey.user_paths(".codex")]


def _layers(survey: Survey) -> list[_Layer]:
    """The settings files, weakest first."""
    reader = survey.reader
    files = [(folder, path) for folder in _home(survey) for path in reader.present(folder, "config.toml")]
    files += [(folder, path) for folder in survey.project_folders[::-1] for path in reader.present(folder, CONFIG)]
    return [_Layer(folder, path, reader.settings(path, load_toml)) for folder, path in files]


def _chosen_names(survey: Survey) -> list[str]:
    return strings(merged(layer.values for layer in _layers(survey)).get("project_doc_fallback_filenames"))


def _instructions(survey: Survey) -> Part:
    reader, sources = survey.reader, Sources(survey)
    settings = merged(layer.values for layer in _layers(survey))
    names = ["AGENTS.override.md", "AGENTS.md"]
    for path in [path for folder in _home(survey) for path in reader.present(folder, *names)][:1]:
        if text := (reader.text(path) or "").strip():
            sources.add_file(path, f"{text}\n\n--- project-doc ---\n\n", text)
    chosen = settings.get("project_doc_max_bytes")
    cap = room = chosen if type(chosen) is int and chosen >= 0 else MAX_INSTRUCTION_BYTES
    names += _chosen_names(survey)
    for folder in survey.project_folders[::-1] if cap else ():
        for path in reader.present(folder, *names)[:1]:
            if (text := reader.text(path) or "").strip():
                kept = text.encode()[:room].decode(errors="ignore")
                room = max(room - len(text.encode()), 0)
                source = sources.add_file(path, kept and f"{kept}\n\n", kept)
                source.truncation = _truncation(survey, text, len(kept), cap)
    opening = f"# AGENTS.md instructions for {survey.portable(survey.start)}\n\n<INSTRUCTIONS>\n"
    return Part(sources.all(), {"instructions": framed(survey, opening, "</INSTRUCTIONS>\n")})


def _truncation(survey: Survey, text: str, kept: int, cap: int) -> Truncation | None:
    if not text[kept:].strip():
        return None
    first = text.count("\n", 0, len(text) - len(text[kept:].lstrip())) + 1
    return Truncation(
        first,
        text.rstrip().count("\n") + 1,
        survey.count(text[kept:]),
        f"{cap:,} bytes of instructions, from the root down",
        f"shorten this file or the AGENTS.md files above it, or raise project_doc_max_bytes in {CONFIG}",
    )


def _catalogue(survey: Survey) -> Part:
    layers, sources = _layers(survey), Sources(survey)
    settings = merged(layer.values for layer in layers)
    for layer in [layer for layer in layers if strings(layer.values.get("developer_instructions"))][-1:]:
        text = f"{layer.values['developer_instructions']}\n"
        sources.add_file(layer.path, text)
    described = mapping(settings.get("features")).get("omit_skill_descriptions") is False
    _add_skills(sources, layers, described)
    adjustments = [Adjustment("omit_skill_descriptions", BUILT_IN_DESCRIPTION_TOKENS)] if described else []
    for name, (path, agent) in dict(_agents(survey, layers)).items():
        line = f"{name}: {{\n{str(agent['description']).strip()}{_fixed_settings(agent)}\n}}\n"
        replaced = [counted("agents", -BUILT_IN_AGENTS[name], f"built-in {name}")] if name in BUILT_IN_AGENTS else []
        sources.add("agent", name, path, survey.piece("agents", in_json(line)), *replaced)
    for name, values in mapping(settings.get("mcp_servers")).items():
        layer = next(layer for layer in layers[::-1] if name in mapping(layer.values.get("mcp_servers")))
        enabled = mapping(values).get("enabled") is not False
        add_server(sources, "codex", Server(name, layer.path, layer.folder, _launch(mapping(values)), enabled))
    parameter = counted("agents", AGENT_PARAMETER_TOKENS, "the parameter that selects an agent")
    listing = partial(_listing, survey, described)
    return Part(sources.all(), {"skills": listing, "agents": framed(survey, parameter)}, adjustments)


def _describe(path: Path, page: Page) -> tuple[str, str]:
    name = " ".join((page.text("name") or path.parent.name).split())
    return name if len(name) <= MAX_SKILL_NAME else "", " ".join(page.text("description").split())


_SKILLS = SkillRules(page_parser(quote_risky_values), _describe, depth=6, unique_names=False)


def _add_skills(sources: Sources, layers: list[_Layer], described: bool) -> None:
    survey, reader = sources.survey, sources.survey.reader
    roots = [folder / name / "skills" for name in (".codex", ".agents") for folder in survey.project_folders]
    roots += [*(folder / "skills" for folder in _home(survey)), *survey.user_paths(".agents/skills")]
    own_layers = (layer for layer in layers if layer.folder in _home(survey))  # a project cannot switch a skill off so
    rules = [
        mapping(rule) for layer in own_layers for rule in sequence(mapping(layer.values.get("skills")).get("config"))
    ]
    off = [rule.get("name") or rule.get("path") for rule in rules if rule.get("enabled") is False]
    for skill in sorted(find_skills(reader, roots, _SKILLS), key=lambda skill: skill.name):
        place = "/".join(skill.path.parts[len(skill.root.parts) :])
        description = cut(skill.description, MAX_SKILL_DESCRIPTION, MAX_SKILL_DESCRIPTION - 3, "...")
        root = survey.portable(skill.root)
        piece = survey.piece("skills", f"- {skill.name}: (file: r1/{place})\n", part=root)
        if described:
            piece = survey.piece("skills", piece.text.replace(": (", f": {description} (", 1), part=root, short=piece)
        add_skill(
            sources, skill, piece, asleep=skill.name in off or str(skill.path) in off or _is_unlisted(reader, skill)
        )


def _is_unlisted(reader: Reader, skill: Skill) -> bool:
    for path in reader.present(skill.path.parent, "agents/openai.yaml"):
        policy = mapping(reader.apart().settings(path, load_yaml).get("policy"))
        return policy.get("allow_implicit_invocation") is False
    return False


def _listing(survey: Survey, described: bool, entries: list[Placed]) -> list[Placed]:
    """Skills that do not fit in the budget are left out. Before that, all descriptions are cut to one length."""
    room = LISTING_BUDGET - sum(-(-size // 4) for size in BUILT_IN_LINES)
    listed = []
    for placed in entries:
        cost = -(-len((placed.piece.short or placed.piece).text.encode()) // 4)
        if cost <= room:
            room -= cost
            listed.append(placed)
    roots = dict.fromkeys(piece.part for _, piece in listed)
    if described:
        used = sum(BUILT_IN_LINES) + sum(len((piece.short or piece).text.encode()) for _, piece in listed)
        listed = _shortened(survey, listed, 4 * LISTING_BUDGET - used)
    return [*(Placed("", survey.piece("skills", f"- `r1` = `{root}`\n")) for root in roots), *listed]


def _shortened(survey: Survey, entries: list[Placed], room: int) -> list[Placed]:
    def extra(piece: Piece) -> int:
        return len(piece.text) - len((piece.short or piece).text)

    sizes = [*BUILT_IN_DESCRIPTIONS, *(extra(piece) for _, piece in entries)]
    longest = max(bisect_right(range(max(sizes) + 1), room, key=lambda n: sum(min(n, s) for s in sizes)) - 1, 0)
    shortened = []
    for owner, piece in entries:
        end = piece.text.rindex(" (file: ")
        text = piece.text[: end - max(extra(piece) - longest, 0)] + piece.text[end:]
        shortened.append(Placed(owner, survey.piece("skills", text)))
    lost = sum(max(size - longest, 0) for size in BUILT_IN_DESCRIPTIONS) / sum(BUILT_IN_DESCRIPTIONS)
    cuts = counted("skills", -round(lost * BUILT_IN_DESCRIPTION_TOKENS), "the client's own skills cut")
    return shortened + ([Placed("", cuts)] if lost else [])


def _agents(survey: Survey, layers: list[_Layer]) -> Iterator[tuple[str, tuple[Path, dict[str, Any]]]]:
    reader = survey.reader
    for layer in layers:
        for name, agent in mapping(layer.values.get("agents")).items():
            if mapping(agent).get("description"):
                files = [layer.path.parent / file for file in strings(agent.get("config_file"))]
                yield name, (layer.path, merged([*(reader.apart().settings(f, load_toml) for f in files), agent]))
    for folder in (*_home(survey), *(folder / ".codex" for folder in survey.project_folders[::-1])):
        for path in (path for path in reader.walk(folder / "agents") if path.suffix == ".toml"):
            agent = reader.apart().settings(path, load_toml)
            if all(strings(agent.get(key)) for key in ("name", "description", "developer_instructions")):
                yield agent["name"], (path, agent)


def _fixed_settings(agent: dict[str, Any]) -> str:
    model, effort = agent.get("model"), agent.get("model_reasoning_effort")
    if model and effort:
        both = f"model is set to `{model}` and its reasoning effort is set to `{effort}`"
        return f"\n- This role's {both}. These settings cannot be changed."
    which = "model" if model else "reasoning effort"
    return f"\n- This role's {which} is set to `{model or effort}` and cannot be changed." if model or effort else ""


def _launch(values: dict[str, Any]) -> dict[str, Any]:
    headers = mapping(values.get("http_headers"))
    headers = headers | {name: f"${{{variable}}}" for name, variable in mapping(values.get("env_http_headers")).items()}
    for variable in strings(values.get("bearer_token_env_var")):
        headers["Authorization"] = f"Bearer ${{{variable}}}"
    return launch_config(values | {"headers": headers}, values.get("url"))


def _render_server(probe: Probe, offer: Offer) -> SentServer:
    """Tools are deferred, so a server is one line: its name, and the first line of its instructions."""
    name = "".join(c if c.isalnum() else "_" for c in probe.id.removeprefix("mcp:"))
    first = cut(offer.instructions.strip().partition("\n")[0], MAX_SERVER_LINE, MAX_SERVER_LINE - 3, "...")
    return SentServer(f"- mcp__{name}{first and f': {first}'}\n" if offer.tools else "", {})


CODEX = Client(
    name="codex",
    title="Codex",
    version="0.177.4",
    own_paths=(".codex", "AGENTS.override.md"),
    instruction_paths=("AGENTS.md", "AGENTS.override.md"),
    catalogue_paths=(".codex", ".agents"),
    read_instructions=_instructions,
    read_catalogue=_catalogue,
    render_server=_render_server,
    chosen_names=_chosen_names,
    switches={
        "skill": "put `policy: {{allow_implicit_invocation: false}}` in {folder}/agents/openai.yaml",
        "mcp": "set `enabled = false` under `[mcp_servers.{name}]` in {path}",
    },
)
