"""Which lines a change touched, and which line of the base each of the others used to be."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from prefixlint.core.findings import Step

from .. import notebooks
from ..baseline import plain
from ..discovery import language_of
from ..snapshots import Snapshot

_SHARE_OF_A_RENAME = 0.5
"""As in git, a file is a renamed one if it has this share of its lines in common with a deleted file."""
_SHARE_OF_AN_EDIT = 0.6
_TEMPLATES = (".j2", ".jinja", ".jinja2", ".tmpl", ".hbs", ".prompt", ".md", ".txt", ".yaml", ".yml")


class Likeness(IntEnum):
    NONE = 0
    SIMILAR = 1
    """The old line was edited, moved or reformatted into the new one, as far as we can tell."""
    SAME = 2


class Hunk(NamedTuple):
    """Lines of the base, and the lines that replace them. Either range may be empty."""

    old: range
    new: range


@dataclass
class FileDiff:
    old_path: str
    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    hunks: list[Hunk] = field(default_factory=list)

    def hunk_at(self, line: int) -> Hunk | None:
        return next((hunk for hunk in self.hunks if line in hunk.new), None)

    def old_line(self, line: int) -> int | None:
        shift = sum(len(hunk.old) - len(hunk.new) for hunk in self.hunks if hunk.new.stop <= line)
        return None if self.hunk_at(line) else line + shift


class Changes:
    def __init__(self, base: Snapshot, head: Snapshot) -> None:
        self._base, self._head = base, head
        self._deleted = {path for path in base.entries if not head.has_file(path) and base.has_file(path)}
        self._edited = {path for path in (*base.blobs, *head.blobs) if base.has_file(path)} - self._deleted
        self._diffs: dict[str, FileDiff] = {}

    def of(self, path: str) -> FileDiff:
        if path not in self._diffs:
            self._diffs[path] = self._diff(path)
        return self._diffs[path]

    def old_place(self, step: Step) -> tuple[str, int] | None:
        """None for a line that the change touched."""
        line = self.of(step.path).old_line(step.line)
        return None if line is None else (self.of(step.path).old_path, line)

    def is_written(self, step: Step) -> bool:
        """Whether the change wrote this line, and did not just move it here."""
        return self.old_place(step) is None and plain(step.code) not in self._removed_code

    def is_removed(self, old: Step) -> bool:
        """Whether the change deleted, edited or moved this line of the base."""
        return (old.path, old.line) in self._removed

    def likeness(self, old: Step, new: Step) -> Likeness:
        if self.old_place(new) == (old.path, old.line):
            return Likeness.SAME
        diff, before, after = self.of(new.path), plain(old.code), plain(new.code)
        if (hunk := diff.hunk_at(new.line)) and self.is_removed(old):
            is_in_place = diff.old_path == old.path and old.line in hunk.old
            if is_in_place or SequenceMatcher(None, before, after).ratio() > _SHARE_OF_AN_EDIT:
                return Likeness.SIMILAR
        # Where a line occurs twice, the diff may have paired it with the wrong one.
        return Likeness.SIMILAR if before == after and (hunk or self.is_removed(old)) else Likeness.NONE

    def _diff(self, path: str) -> FileDiff:
        if self._base.has_file(path) and path not in self._edited:
            return FileDiff(path)
        new = _lines(self._head, path)
        old_path = path if path in self._edited else self._renamed_from(path, new)
        old = _lines(self._base, old_path) if old_path else []
        return FileDiff(old_path, old, new, list(_hunks(old, new)) if old != new else [])

    def _renamed_from(self, path: str, lines: list[str]) -> str:
        new, name = set(lines), path.rpartition("/")[2]
        shares = {
            old_path: 2 * len(old & new) / (len(old) + len(new) or 1) for old_path, old in self._deleted_code.items()
        }
        best = max(shares, key=lambda old: (shares[old], old.rpartition("/")[2] == name), default="")
        return best if best and shares[best] >= _SHARE_OF_A_RENAME else ""

    @cached_property
    def _deleted_code(self) -> dict[str, set[str]]:
        paths = sorted(filter(_may_hold_a_step, self._deleted))
        self._base.preload(paths)
        return {path: set(_lines(self._base, path)) for path in paths}

    @cached_property
    def _removed(self) -> dict[tuple[str, int], str]:
        """The code of each line that is no longer where it was."""
        edited = list(filter(_may_hold_a_step, self._edited))
        self._base.preload(edited)
        diffs = map(self.of, edited)
        removed = {(d.old_path, line): d.old[line - 1] for d in diffs for hunk in d.hunks for line in hunk.old}
        for path in self._deleted_code:
            removed |= {(path, line): code for line, code in enumerate(_lines(self._base, path), 1)}
        return removed

    @cached_property
    def _removed_code(self) -> set[str]:
        return {plain(code.strip()) for code in self._removed.values()}


def _hunks(old_lines: list[str], new_lines: list[str]) -> Iterator[Hunk]:
    old, new = list(map(plain, old_lines)), list(map(plain, new_lines))
    edits = [opcode[1:] for opcode in SequenceMatcher(None, old, new).get_opcodes() if opcode[0] != "equal"]
    for (a, b, c, d), (next_edit, *_) in zip(edits, [*edits[1:], (len(old),)], strict=False):
        # A block that is added or removed after a line like its own last one, such as `}`, fits in several places.
        # Git shows the last of them.
        while b < next_edit and (old[a] == old[b] if c == d else a == b and new[c] == new[d]):
            a, b, c, d = a + 1, b + 1, c + 1, d + 1
        yield Hunk(range(a + 1, b + 1), range(c + 1, d + 1))


def _may_hold_a_step(path: str) -> bool:
    return bool(language_of(path)) or path.endswith(_TEMPLATES)


def _lines(snapshot: Snapshot, path: str) -> list[str]:
    """As the engine counts them, so a notebook's are those of its Python source."""
    data = b""
    with suppress(OSError, notebooks.NoNotebook):
        data = snapshot.read(path)
        if path.endswith(notebooks.SUFFIX):
            data = (notebooks.converted(data) or notebooks.Notebook()).source
    return [line.decode("utf-8-sig", "replace") for line in data.splitlines()]
