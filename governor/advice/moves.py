"""Advice to move a section of an instruction file to a place that loads only when it is needed."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from ..dormancy.repository import is_ignored
from ..files.markdown import parse_instructions
from ..files.reader import Reader
from .edits import Advice, Change, Kind
from .outline import Block, Document, Section, Span
from .procedures import is_procedure, is_reference, long_blocks, must_stay
from .topics import Topic, Topics
from .trims import MAIN_FILES

_LEAST_TOKENS = 100
_REFERENCE = "Reference for this repository. Use when you need these details."
_NEW = Span(1, 0)
_RELATIVE_LINK = re.compile(r"(?<=\]\()(?![a-z]+:|/)([^\s()#]*)(?=[#)\s])")


class _Rules(NamedTuple):
    """A client's folder of rules, their files' ending, and the front matter that scopes one to some globs."""

    folder: str
    ending: str
    front_matter: Callable[[list[str]], str]


_RULES = {
    "claude": _Rules(".claude/rules", ".md", lambda globs: f"paths: {json.dumps(globs, ensure_ascii=False)}"),
    "copilot": _Rules(".github/instructions", ".instructions.md", lambda globs: f'applyTo: "{",".join(globs)}"'),
    "cursor": _Rules(".cursor/rules", ".mdc", lambda globs: f"globs: {','.join(globs)}"),
}
_SKILLS = {"claude": ".claude/skills", "gemini": ".gemini/skills", "copilot": ".github/skills"}
_SHARED_SKILLS = ".agents/skills"
_NESTED = {"claude": "CLAUDE.md", "gemini": "GEMINI.md"}


@dataclass
class Mover:
    reader: Reader
    topics: Topics
    _taken: set[str] = field(default_factory=set)
    _ignored: dict[str, bool] = field(default_factory=dict)

    def advise(self, document: Document, readers: Set[str]) -> Iterator[Advice]:
        """`readers` are the clients that load the file. Text moves to a place that all of them can still reach."""
        is_shared = "codex" in readers or {"claude", "gemini"} <= readers
        # Copilot and Cursor also read other clients' files, so a file is theirs only if no other client reads it.
        owner = (
            None if is_shared else next((c for c in ("claude", "gemini", "copilot", "cursor") if c in readers), None)
        )
        folders = [_SKILLS[owner], _SHARED_SKILLS] if owner in _SKILLS else [_SHARED_SKILLS, _SKILLS["claude"]]
        if is_shared and "claude" in readers and not self.reader.folder(self.reader.root / _SHARED_SKILLS):
            folders.reverse()
        skills = next((folder for folder in folders if self.is_shareable(f"{folder}/new/SKILL.md")), None)
        yield from _File(self, document, owner, skills).advise(document.root)

    def is_shareable(self, path: str) -> bool:
        """Text that moved to a file that git ignores would be lost to the team."""
        if path not in self._ignored:
            self._ignored[path] = self.real_path(path).startswith(("/", "~")) or is_ignored(self.reader.root / path)
        return not self._ignored[path]

    def free_name(self, title: str, pattern: str) -> str:
        """Return a name for which the path `pattern` is free, on disk and in other advice."""
        slug = "-".join(re.findall(r"[a-z0-9]+", title.lower())[:5])[:56] or "notes"
        for number in count(1):
            name = slug if number == 1 else f"{slug}-{number}"
            path = pattern.format(name)
            if path not in self._taken and not self.reader.tree.resolve(self.reader.root / path):
                self._taken.add(path)
                break
        return name

    def real_path(self, path: str) -> str:
        """Follow links, because git does not patch through one. The end of the path need not exist."""
        full = self.reader.root / path
        known = next(part for part in (full, *full.parents) if self.reader.tree.resolve(part))
        return self.reader.shown((self.reader.tree.resolve(known) or known) / full.relative_to(known))


@dataclass
class _File:
    mover: Mover
    document: Document
    owner: str | None
    skills: str | None

    def advise(self, section: Section) -> Iterator[Advice]:
        if self.document.tokens(section.span) < _LEAST_TOKENS:
            return
        if section.level and self._can_move(section.span) and (advice := self._for_section(section)):
            yield advice
            return
        yield from filter(None, self._for_blocks(section, long_blocks(self.document, section)))
        for child in section.children:
            yield from self.advise(child)

    def _for_section(self, section: Section) -> Advice | None:
        is_title = self.document.root.children == [section] and section.level == 1
        if is_title and posixpath.basename(self.document.path) in MAIN_FILES:
            return None
        if is_procedure(self.document, section):
            reason = f'"{section.plain_title}" is a procedure that only some sessions need.'
            return self._to_skill(
                section, section.span, reason, "The steps in this repository. Use when asked to do this."
            )
        topic = self.mover.topics.of(self.document, section)
        if topic is None:
            reason = f'"{section.plain_title}" is reference material that the agent can look up when it needs it.'
            is_plain = not long_blocks(self.document, section) and is_reference(self.document, section)
            return self._to_skill(section, section.span, reason, _REFERENCE) if is_plain else None
        reason = f'"{section.plain_title}" is about {topic}.'
        if self.owner in _RULES and self.mover.is_shareable(f"{_RULES[self.owner].folder}/new.md"):
            return self._to_rule(section, topic, reason, _RULES[self.owner])
        if topic.folder:
            return self._to_nested_file(section, topic, reason)
        # The clients share no way to scope instructions to a file type.
        return self._to_skill(section, section.span, reason, f"Use when you write or review {topic}.")

    def _for_blocks(self, section: Section, blocks: list[Block]) -> Iterator[Advice | None]:
        """Long blocks that make up most of a section take their section with them."""
        is_most = 3 * sum(self.document.tokens(block.span) for block in blocks) > 2 * self.document.tokens(section.span)
        is_whole = is_most and section.level > 1 and not section.children and not must_stay(section)
        for block in blocks[:1] if is_whole else blocks:
            span, lines = section.span if is_whole else block.span, block.span.last - block.span.first + 1
            what = f"{'code block' if block.kind == 'code' else 'table'} of {lines} lines"
            reason = f'"{section.plain_title or self.document.path}" holds a {what}.'
            yield self._to_skill(section, span, reason, _REFERENCE) if self._can_move(span) else None

    def _can_move(self, span: Span) -> bool:
        """What a moved passage imports would move with it, or still load. Imports get advice of their own."""
        imports = parse_instructions(self.document.text(span)).imports
        folder = self.mover.reader.root / posixpath.dirname(self.document.path)
        return self.document.is_editable(span) and not any(self.mover.reader.file(folder / name) for name in imports)

    def _to_skill(self, section: Section, span: Span, reason: str, purpose: str) -> Advice | None:
        if self.skills is None:
            return None
        folder = self.mover.real_path(self.skills)
        title = section.plain_title or posixpath.basename(self.document.path)
        name = self.mover.free_name(title, f"{folder}/{{}}")
        path = f"{folder}/{name}/SKILL.md"
        head = f"---\nname: {name}\ndescription: {json.dumps(f'{title}. {purpose}', ensure_ascii=False)}\n---\n\n"
        edit = f"Move these lines to a new skill, {path}, and leave a line that points to it."
        pointer = f"See the `{name}` skill (`{path}`).\n"
        return self._advice("skill", section, span, reason, edit, Change(path, _NEW, head), pointer)

    def _to_rule(self, section: Section, topic: Topic, reason: str, rules: _Rules) -> Advice:
        document, front_matter = self.document, rules.front_matter(topic.globs)
        head = f"---\n{front_matter}\n---\n\n"
        how = f"the front matter `{front_matter}`, so that it loads only when the agent works on {topic}"
        is_whole_file = document.root.children == [section] and not document.root.blocks
        if is_whole_file and document.path.startswith(f"{rules.folder}/") and not document.front_matter_lines:
            changes, tokens = [Change(document.path, _NEW, head)], document.tokens(section.span)
            return Advice("path-scoped-rule", document.path, section.span, reason, f"Add {how}.", changes, tokens)
        pattern = f"{self.mover.real_path(rules.folder)}/{{}}{rules.ending}"
        path = pattern.format(self.mover.free_name(section.plain_title, pattern))
        edit = f"Move these lines to {path} with {how}."
        return self._advice("path-scoped-rule", section, section.span, reason, edit, Change(path, _NEW, head), "")

    def _to_nested_file(self, section: Section, topic: Topic, reason: str) -> Advice | None:
        name = f"{topic.folder}/{_NESTED.get(self.owner or '', 'AGENTS.md')}"
        path = self.mover.real_path(name)
        if path == self.document.path or not self.mover.is_shareable(name):
            return None
        lines = (self.mover.reader.text(self.mover.reader.root / path) or "").removesuffix("\n")
        end = lines.count("\n") + 1 if lines else 0
        edit = f"Move these lines to {'the end of ' if end else ''}{path}, and leave a line that points to it."
        pointer = f"Before you work in `{topic}`, read `{path}`.\n"
        return self._advice(
            "nested-file",
            section,
            section.span,
            reason,
            edit,
            Change(path, Span(end + 1, end), "\n" if end else ""),
            pointer,
        )

    def _advice(
        self, kind: Kind, section: Section, span: Span, reason: str, edit: str, start: Change, pointer: str
    ) -> Advice:
        """`start` is what goes before the moved text in its new file."""
        document = self.document
        is_section = span == section.span
        # The heading stays above a pointer, so that links and references to it still work.
        kept = f"{'#' * section.level} {section.title}\n\n{pointer}" if is_section and pointer else pointer
        moved = start._replace(text=start.text + _relinked(document.text(span), document.path, start.path))
        changes = [Change(document.path, span if kept else document.with_gap(span), kept), moved]
        return Advice(kind, document.path, span, reason, edit, changes, document.tokens(span))


def _relinked(text: str, source: str, target: str) -> str:
    """Keep relative Markdown links working from the new file."""

    def relink(link: re.Match[str]) -> str:
        path = posixpath.join(posixpath.dirname(source), link[1]) if link[1] else source
        return posixpath.relpath(f"/{path}", f"/{posixpath.dirname(target)}")

    # Every second piece is code, where `f[0](x)` is no link.
    pieces = re.split(r"(^[ \t]*```.*?^[ \t]*```|`[^`\n]*`)", text, flags=re.MULTILINE | re.DOTALL)
    return "".join(piece if index % 2 else _RELATIVE_LINK.sub(relink, piece) for index, piece in enumerate(pieces))
