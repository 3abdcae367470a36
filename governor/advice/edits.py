"""A piece of advice, as an exact edit that can be measured and printed as a patch."""

import codecs
import difflib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ..files.reader import Reader
from .outline import Span

Kind = Literal["duplicate", "path-scoped-rule", "nested-file", "skill", "import", "description"]
_ACTIONS: dict[Kind, str] = {
    "duplicate": "delete the repeated passage at {}",
    "path-scoped-rule": "make {} a path-scoped rule",
    "nested-file": "move {} to a nested instruction file",
    "skill": "move {} to a skill",
    "import": "turn the import at {} into a link",
    "description": "shorten the description at {}",
}


class Change(NamedTuple):
    """Replace some lines of a file with `text`. A span that ends before it starts inserts, or makes a new file."""

    path: str
    span: Span
    text: str


@dataclass(frozen=True)
class Advice:
    kind: Kind
    path: str
    span: Span
    reason: str
    edit: str
    """What to do, in words. `changes` is the same edit, exactly."""
    changes: list[Change]
    estimate: int
    """Roughly how many tokens the edit removes. It only decides what is measured first."""
    savings: dict[str, int] = field(default_factory=dict)
    """The floor before the edit minus the floor after it, by client. The client that it was made for comes first."""

    @property
    def saving(self) -> int:
        return next(iter(self.savings.values()))

    @property
    def place(self) -> str:
        return f"{self.path}:{self.span.first}" + (f"-{self.span.last}" if self.span.last > self.span.first else "")

    @property
    def action(self) -> str:
        return _ACTIONS[self.kind].format(self.place)

    def conflicts_with(self, other: "Advice") -> bool:
        return any(a.path == b.path and a.span.overlaps(b.span) for a in self.changes for b in other.changes)

    def as_json(self) -> dict[str, Any]:
        changes = [
            {"path": c.path, "line": c.span.first, "end_line": c.span.last, "text": c.text} for c in self.changes
        ]
        place = {"kind": self.kind, "path": self.path, "line": self.span.first, "end_line": self.span.last}
        words = {"reason": self.reason, "edit": self.edit}
        return {**place, **words, "saving": self.saving, "savings": self.savings, "changes": changes}


def edited_files(reader: Reader, changes: Iterable[Change]) -> dict[Path, bytes]:
    """Return each changed file's new content. Its other bytes, its line ends and a byte order mark stay."""
    by_path: dict[str, list[Change]] = {}
    for change in changes:
        by_path.setdefault(change.path, []).append(change)
    return {reader.root / path: _apply(reader.data(reader.root / path) or b"", by_path[path]) for path in by_path}


def patch(reader: Reader, advice: Iterable[Advice]) -> bytes:
    """Return a unified diff that `git apply` takes."""
    files = edited_files(reader, (change for piece in advice for change in piece.changes))
    return b"".join(line for path, new in files.items() for line in _diff(reader.shown(path), reader.data(path), new))


def _apply(data: bytes, changes: list[Change]) -> bytes:
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    newline = b"\r\n" if b"\r\n" in data else b"\n"
    lines = BytesIO(data.removeprefix(mark)).readlines()
    # From the end, so that the numbers stay valid. Of two insertions at one place, the first ends up first.
    for change in sorted(changes, key=lambda change: change.span)[::-1]:
        if lines and change.span.first > len(lines) and not lines[-1].endswith(b"\n"):
            lines[-1] += newline
        lines[change.span.first - 1 : change.span.last] = [change.text.encode().replace(b"\n", newline)]
    return mark + b"".join(lines)


def _diff(name: str, old: bytes | None, new: bytes) -> Iterator[bytes]:
    path = name.encode(errors="surrogateescape") + (b"\t" if " " in name else b"")
    before, after = BytesIO(old or b"").readlines(), BytesIO(new).readlines()
    source = b"/dev/null" if old is None else b"a/" + path
    for line in difflib.diff_bytes(difflib.unified_diff, before, after, source, b"b/" + path):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
