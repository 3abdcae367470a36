"""Skills and commands, which share one listing."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from rich.cells import cell_len

from ...files.front_matter import Page
from ...files.reader import Reader, dictionary_order
from ..survey import Piece, Source, counted, cut
from . import facts
from .survey import ClaudeSurvey

PLUGIN_MANIFEST = ".claude-plugin/plugin.json"

_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\ufeff]+")
_PLAIN_NAME = re.compile(r"[^\s<>]+")
_WORKFLOW_FIELD = re.compile(r"""\b(name|description)["']?\s*:\s*(["'`])((?:\\.|(?!\2)[^\\]){0,5000})\2""")


class Skill(NamedTuple):
    kind: Literal["skill", "command"]
    name: str
    path: Path
    page: Page
    alias: str = ""


def read_skills(survey: ClaudeSurvey) -> list[Source]:
    reader = survey.reader
    found: list[Skill] = []
    for folder in survey.client_folders("skills", user_first=True):
        is_user_folder = not folder.is_relative_to(reader.root)
        skills = skills_in(reader, folder)
        found += [s for s in skills if not (is_user_folder and reader.file(s.path.parent / PLUGIN_MANIFEST))]
    for folder in survey.client_folders("commands", user_first=True):
        found += commands_in(reader, folder)
    for folder in survey.client_folders("workflows", user_first=False):
        found += _workflows_in(reader, folder)
    starting = [skill for skill in found if not (skill.kind == "skill" and skill.page.is_path_scoped())]
    starting.sort(key=lambda skill: skill.page.flag("disable-model-invocation"))  # an unlisted one hides no other
    return [_source(survey, skill) for skill in _distinct(reader, starting)]


def skills_in(reader: Reader, folder: Path) -> list[Skill]:
    pages = ((child, reader.page(child / "SKILL.md")) for child in reader.children(folder) if reader.folder(child))
    return [Skill("skill", child.name, child / "SKILL.md", page, page.text("name")) for child, page in pages if page]


def commands_in(reader: Reader, folder: Path, *, in_plugin: bool = False) -> list[Skill]:
    """A SKILL.md in any case makes its folder one command. In a plugin it hides the folders below too."""
    files = reader.markdown_files(folder)
    skill_folders = {file.parent for file in files if file.name.lower() == "skill.md"}
    commands = []
    for file in files:
        is_skill = file.parent in skill_folders
        is_below = in_plugin and not skill_folders.isdisjoint(file.parent.parents)
        if is_below or (is_skill and file.name.lower() != "skill.md") or not (page := reader.page(file)):
            continue
        named = file.parent if is_skill else file.with_suffix("")
        commands.append(Skill("command", ":".join(named.relative_to(folder).parts) or folder.name, file, page))
    return sorted(commands, key=lambda command: dictionary_order(command.name))


def _workflows_in(reader: Reader, folder: Path) -> Iterator[Skill]:
    """A saved workflow is listed under the name and description in its `meta` object. It is searched, never run."""
    for file in reader.children(folder):
        script = (reader.text(file) or "") if file.suffix == ".js" else ""
        fields = {key: text for key, _, text in reversed(_WORKFLOW_FIELD.findall(script.partition("meta")[2][:20_000]))}
        if "name" in fields:
            yield Skill("skill", fields["name"], file, Page({**fields}, ""))


def _distinct(reader: Reader, skills: list[Skill]) -> list[Skill]:
    """The first to claim a name or a file keeps it."""
    claimed: set[object] = set()
    kept = []
    for skill in skills:
        claims = {skill.name, reader.file(skill.path)}
        if claimed.isdisjoint(claims):
            claimed |= claims
            kept.append(skill)
    return kept


def listing_entry(survey: ClaudeSurvey, skill: Skill) -> list[Piece]:
    page = skill.page
    if page.flag("disable-model-invocation"):
        return []
    when = page.fields.get("when_to_use", "")
    parts = (page.text("description").strip() or _first_line(skill), when if isinstance(when, str) else ",".join(when))
    text = _INVISIBLE.sub(" ", " - ".join(filter(None, parts))).replace("<", "&lt;").replace(">", "&gt;")
    limit = survey.settings.skill_text_limit
    shows_alias = skill.alias != skill.name and _PLAIN_NAME.fullmatch(skill.alias)
    label = f"{skill.name} ({skill.alias})" if shows_alias else skill.name
    line = f"- {label}: {cut(text, limit, limit - 1, '…')}"
    part = f"{skill.kind}:{skill.name}"
    return [survey.piece("skills", f"{line}\n", part=part, width=cell_len(line), short=bare_entry(survey, label))]


def bare_entry(survey: ClaudeSurvey, label: str) -> Piece:
    return survey.piece("skills", f"- {label}\n", width=cell_len(label) + 2)


def _first_line(skill: Skill) -> str:
    line = re.sub(r"^#+\s+", "", skill.page.body.strip().partition("\n")[0].strip())
    stock = "Skill" if skill.kind == "skill" else "Custom command"
    return cut(line, facts.MAX_FIRST_LINE, facts.MAX_FIRST_LINE - 3, "...") or stock


def _source(survey: ClaudeSurvey, skill: Skill) -> Source:
    state = survey.settings.skill_overrides.get(skill.name, "on")
    pieces = listing_entry(survey, skill)
    if pieces and state == "name-only":
        pieces = [bare_entry(survey, skill.name)]
    if pieces and skill.name in facts.COMMIT_CHECK_SKILLS:
        pieces.append(counted("tools", facts.COMMIT_CHECK_SKILLS[skill.name], f"the reminder to run /{skill.name}"))
    aliases = (f"skill:{skill.alias}",) if skill.alias not in ("", skill.name) else ()
    asleep = state in ("off", "user-invocable-only")
    return Source(survey.item(skill.kind, skill.name, skill.path, aliases=aliases, asleep=asleep), pieces)
