"""Find the line of the project that makes a change: by the lint's templates, or else by the text around it."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from prefixlint.core.findings import Step
from prefixlint.traffic.misses import Miss
from prefixlint.traffic.templates import Template, changed_part

_CODE = frozenset(
    [".py", ".ts", ".tsx", ".mts", ".js", ".jsx", ".mjs", ".cjs", ".go", ".rs", ".rb", ".java", ".kt", ".cs", ".php"]
)
_TEMPLATES = frozenset(
    [
        ".j2",
        ".jinja",
        ".jinja2",
        ".md",
        ".txt",
        ".prompt",
        ".tmpl",
        ".hbs",
        ".mustache",
        ".yaml",
        ".yml",
        ".toml",
        ".json",
        ".xml",
    ]
)
_LARGEST_FILE = 2**20
_MOST_BYTES = 256 * 2**20
_CONTEXT = 80
_TELLING_LENGTH = 16
_TEST_PATH = re.compile(r"(^|/)(tests?|__tests__|fixtures|docs?)/|(^|/)(test_|README)|[._](test|spec)\.")
_LOGGED_BODY = re.compile(r'"(messages|contents|input)"\s*:')
# Source code spells line breaks and quotes in its own way, so a literal ends at each.
_LITERAL_END = re.compile(r'\\n|[\n"\\]')
_SLOT = re.compile(r"""[{$%]|["'`]\s*[+,]""")

_Hit = tuple[tuple[bool, ...], str, int]
"""How good a match is, its file and its offset."""


class SourceLine(NamedTuple):
    path: str
    line: int
    column: int
    trace: tuple[Step, ...]


class Sources:
    def __init__(
        self, root: Path, templates: Callable[[Path], list[Template]], logs: frozenset[Path] = frozenset()
    ) -> None:
        """`templates` runs the lint on a project. It is called once at most, and only for a miss that fails."""
        self.root, self._read_templates, self._logs = root, templates, logs

    def locate(self, miss: Miss) -> SourceLine | None:
        """None where nothing matches, or several places match equally well."""
        by_text = self._by_text(miss)
        is_in_a_block = miss.change.old is not None and any(block.where == miss.where for block in miss.later.blocks)
        part = changed_part(miss, self._templates) if is_in_a_block and miss.cause.severity != "note" else None
        # Where the lint lost the trail, the text around the change is the better lead.
        if part is None or (by_text and part.rate == "unknown"):
            return by_text
        column = by_text.column if by_text and by_text[:2] == (part.path, part.line) else 1
        here = Step(part.path, part.line, "this part of the request changed")
        origin = [step for step in part.trace[:1] if (step.path, step.line) != (part.path, part.line)]
        return SourceLine(part.path, part.line, column, (*origin, here))

    @cached_property
    def _templates(self) -> list[Template]:
        has_code = any(os.path.splitext(path)[1] in _CODE for path in self._files)
        return self._read_templates(self.root) if has_code else []

    def _by_text(self, miss: Miss) -> SourceLine | None:
        change = miss.change
        if change.in_text and miss.cause.rule != "history-rewrite":
            for text in (change.old, change.new):
                if found := self._around(text or "", change.start, change.offset):
                    return found
        patterns = (rf"""["'`]{re.escape(name)}["'`]|\b{re.escape(name)}(?=[=(:])""" for name in miss.names if name)
        return next(filter(None, map(self._named, patterns)), None)

    def _around(self, text: str, start: int, offset: int) -> SourceLine | None:
        lead = _LITERAL_END.split(text[max(start - _CONTEXT, 0) : start].rstrip("\n"))[-1]
        rest = [part.strip() for part in _LITERAL_END.split(text[offset : offset + 4 * _CONTEXT])]
        earlier = [part.strip() for part in _LITERAL_END.split(text[max(start - 4 * _CONTEXT, 0) : start])]
        following = _endings(rest[0])[:8] if rest else []
        for needles, at_end in ((_endings(lead), True), (following + rest[1:2], False), (earlier[-2::-1][:3], True)):
            for needle in needles:
                if hits := self._hits(needle, at_end, whole=needle == lead.lstrip()):
                    return self._best(hits)
        return None

    def _hits(self, needle: str, at_end: bool, whole: bool) -> list[_Hit]:
        hits: list[_Hit] = []
        if len(needle.strip()) < (4 if whole else _TELLING_LENGTH // 2) or not re.search(r"[^\W\d]{2}", needle):
            return []
        for path, text in self._files.items():
            for match in re.finditer(re.escape(needle), text) if needle in text else ():
                slot = bool(at_end and _SLOT.match(text, match.end()))
                if slot or len(needle) >= _TELLING_LENGTH:
                    hits.append(((not _TEST_PATH.search(path), slot), path, match.end() if at_end else match.start()))
        return hits

    def _named(self, pattern: str) -> SourceLine | None:
        code = ((path, text) for path, text in self._files.items() if os.path.splitext(path)[1] in _CODE)
        return self._best(
            [
                ((not _TEST_PATH.search(path),), path, m.start())
                for path, text in code
                for m in re.finditer(pattern, text)
            ]
        )

    def _best(self, hits: list[_Hit]) -> SourceLine | None:
        top = max((rank for rank, _, _ in hits), default=None)
        best = [(path, offset) for rank, path, offset in hits if rank == top]
        if not best or len(best) > 3 or len({path for path, _ in best}) > 1:
            return None
        path, offset = best[0]
        text = self._files[path]
        step = Step(path, text.count("\n", 0, offset) + 1, "a text search matched the changed part to this line")
        return SourceLine(path, step.line, offset - text.rfind("\n", 0, offset), (step,))

    @cached_property
    def _files(self) -> dict[str, str]:
        files, size = {}, 0
        for path in _walk(self.root, []):
            text = "" if path in self._logs else _read(path)
            if text and not (path.suffix == ".json" and _LOGGED_BODY.search(text)):
                files[path.relative_to(self.root).as_posix()] = text
            if (size := size + len(text)) > _MOST_BYTES:
                break
        return files


def _endings(text: str) -> list[str]:
    """The text from each word on, longest first: an earlier word may be another slot's value."""
    return [text[match.start() :] for match in re.finditer(r"(?<!\S)\S", text)]


def _walk(folder: Path, ignores: list[tuple[Path, GitIgnoreSpec]]) -> Iterator[Path]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return
    if ignores and any(entry.name == "pyvenv.cfg" for entry in entries):
        return
    try:
        ignores = [*ignores, (folder, GitIgnoreSpec.from_lines(_read(folder / ".gitignore").splitlines()))]
    except ValueError:  # git too passes over a pattern that it cannot read
        ignores = [*ignores, (folder, GitIgnoreSpec([]))]
    for entry in entries:
        path, is_folder = Path(entry.path), entry.is_dir(follow_symlinks=False)
        wanted = entry.name not in (".git", "node_modules") if is_folder else path.suffix in _CODE | _TEMPLATES
        if wanted and not any(s.match_file(path.relative_to(top).as_posix() + "/" * is_folder) for top, s in ignores):
            yield from _walk(path, ignores) if is_folder else [path]


def _read(path: Path) -> str:
    try:
        if path.is_symlink() or not path.is_file() or path.stat().st_size > _LARGEST_FILE:
            return ""
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""
