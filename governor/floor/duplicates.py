"""Instructions that one client sends twice: a whole file, or a passage that is in two places."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from ..files.reader import Reader, join
from .layout import Part
from .survey import Source, Survey

MIN_PASSAGE_CHARACTERS = 160
"""About 40 tokens, counting each distinct line once. Shorter repeats are headings, code fences and common commands."""


class Span(NamedTuple):
    path: str
    first: int
    last: int

    def __str__(self) -> str:
        return f"{self.path}:{self.first}" + (f"-{self.last}" if self.last > self.first else "")


class Duplicate(NamedTuple):
    repeats: list[Span]
    original: Span
    tokens: int
    importer: Span | None = None
    """The import through which a whole file is sent once more."""


def find_duplicates(survey: Survey, part: Part) -> Iterator[Duplicate]:
    seen: dict[str, Source] = {}
    for source in part.awake:
        if not source.copies:
            continue
        if len(source.copies) > 1:
            yield _whole_file(survey, source)
        lines, distinct = _lines(source.copies[0])
        shared = frozenset(seen.keys() & distinct)
        by_origin: dict[str, list[range]] = {}
        for run in _repeated_runs(source.copies[0], shared) if shared or len(distinct) < len(lines) else ():
            longest = max((lines[index] for index in run), key=len)
            by_origin.setdefault(seen.get(longest, source).item.path, []).append(run)
        for path, runs in by_origin.items():
            yield _passages(survey, source, runs, path)
        seen = dict.fromkeys(distinct, source) | seen


@lru_cache(maxsize=1024)
def _lines(text: str) -> tuple[list[str], frozenset[str]]:
    lines = list(filter(None, map(str.strip, text.split("\n"))))
    return lines, frozenset(lines)


@lru_cache(maxsize=1024)
def _repeated_runs(text: str, earlier: frozenset[str]) -> list[range]:
    """Return the runs of lines that were all sent before, in an earlier file or further up in this one."""
    lines, known, is_repeat = _lines(text)[0], set(earlier), []
    for line in lines:
        is_repeat.append(line in known)
        known.add(line)
    groups = (list(group) for repeated, group in groupby(range(len(lines)), is_repeat.__getitem__) if repeated)
    runs = (range(group[0], group[-1] + 1) for group in groups)
    return [run for run in runs if sum(map(len, {lines[index] for index in run})) >= MIN_PASSAGE_CHARACTERS]


def _file_lines(reader: Reader, path: str) -> list[str]:
    return [line.strip() for line in (reader.apart().text(join(reader.root, path)) or "").rstrip().split("\n")]


def _whole_file(survey: Survey, source: Source) -> Duplicate:
    path = source.item.path
    whole = Span(path, 1, len(_file_lines(survey.reader, path)))
    importer = None
    if source.imported_by:
        lines, name = _file_lines(survey.reader, source.imported_by), path.rpartition("/")[2]
        number = next((n for n, line in enumerate(lines, 1) if "@" in line and name in line), 1)
        importer = Span(source.imported_by, number, number)
    return Duplicate([whole], whole, sum(map(survey.count, source.copies[1:])), importer)


def _passages(survey: Survey, source: Source, runs: list[range], origin: str) -> Duplicate:
    path, lines = source.item.path, _lines(source.copies[0])[0]
    numbers = _line_numbers(lines, _file_lines(survey.reader, path))
    earlier = _file_lines(survey.reader, origin)
    longest = max(runs[0], key=lambda index: len(lines[index]))
    anchor = earlier.index(lines[longest]) + 1 if lines[longest] in earlier else 1
    first = max(anchor - (numbers[longest] - numbers[runs[0][0]]), 1)
    repeats = [Span(path, numbers[run[0]], numbers[run[-1]]) for run in runs]
    original = Span(origin, first, min(first + repeats[0].last - repeats[0].first, len(earlier)))
    return Duplicate(repeats, original, survey.count("\n".join(lines[index] for run in runs for index in run)))


def _line_numbers(sent: list[str], written: list[str]) -> list[int]:
    """A client may leave out front matter and comments, so each line that it sends is looked up in the file."""
    numbers, position = [], 0
    for line in sent:
        position = next((index + 1 for index in range(position, len(written)) if written[index] == line), position)
        numbers.append(max(position, 1))
    return numbers
