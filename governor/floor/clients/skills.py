"""Find `SKILL.md` files. The clients share the format, and differ in where they look and what they accept."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...files.front_matter import Page
from ...files.reader import Reader
from ..survey import Piece, Source
from .sources import Sources


class Skill(NamedTuple):
    name: str
    description: str
    path: Path
    page: Page
    root: Path
    """The folder of skills in which it was found."""


@dataclass(frozen=True, eq=False)
class SkillRules:
    parse: Callable[[str], Page]
    describe: Callable[[Path, Page], tuple[str, str]]
    """Return a skill's name and description. The client skips a skill for which either is empty."""
    depth: int
    """How many folders deep the client looks below a folder of skills."""
    in_hidden_folders: bool = False
    inside_skills: bool = True
    """Whether it looks for more skills in a skill's own folder."""
    unique_names: bool = True


def find_skills(reader: Reader, roots: Iterable[Path], rules: SkillRules) -> list[Skill]:
    """Return the skills in these folders. The first to claim a file or a name keeps it."""
    claimed: set[object] = set()
    kept = []
    for root in roots:
        for skill in reader.cached((rules, root), partial(_skills_in, root=root, rules=rules)):
            claims = {reader.file(skill.path), skill.name if rules.unique_names else skill.path}
            if claimed.isdisjoint(claims):
                claimed |= claims
                kept.append(skill)
    return kept


def add_skill(sources: Sources, skill: Skill, *pieces: Piece, asleep: bool = False) -> Source:
    """A skill's id comes from its folder, as in Claude Code, so that it is one item for all clients."""
    name = skill.name if skill.path.parent == skill.root else skill.path.parent.name
    aliases = (f"skill:{skill.name}",) if skill.name != name else ()
    return sources.add("skill", name, skill.path, *pieces, aliases=aliases, asleep=asleep)


def _skills_in(reader: Reader, root: Path, rules: SkillRules) -> list[Skill]:
    skills = []
    for path in _skill_files(reader, root, rules, rules.depth, set()):
        if page := reader.page(path, rules.parse):
            name, description = rules.describe(path, page)
            if name and description:
                skills.append(Skill(name, description, path, page, root))
            else:
                reader.remark(path, "not counted: the client skips this skill because of its front matter")
    return skills


def _skill_files(reader: Reader, folder: Path, rules: SkillRules, depth: int, visited: set[Path]) -> Iterator[Path]:
    real = reader.folder(folder)
    if real is None or real in visited:
        return
    visited.add(real)
    own = reader.present(folder, "SKILL.md")
    yield from own
    if depth and (rules.inside_skills or not own):
        for child in reader.subfolders(folder):
            if child.name != "node_modules" and (rules.in_hidden_folders or not child.name.startswith(".")):
                yield from _skill_files(reader, child, rules, depth - 1, visited)
