"""The checked project: its files, classes and functions, each read only when asked for."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from posixpath import dirname
from re import Pattern
from sys import intern
from typing import Any

from ..frontends import LANGUAGE_OF_SUFFIX
from ..ir.nodes import NONE, Function, Node, Outline, Unit
from .reading import Reading
from .trails import Place, Step
from .words import WordIndex

_NEARBY = 600
_JUST_BEFORE = 48
_WORD_BYTES = frozenset(b"_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
MAX_UNIT_BYTES = 1_000_000
"""One statement of JavaScript that is longer is the wrapper around a bundled library."""


class File:
    def __init__(
        self,
        path: str,
        language: str,
        load_source: Callable[[], bytes],
        load_outline: Callable[[], Outline] = Outline,
        words: bytes = b"",
        seeds: dict[str, list[int]] | None = None,
        reading: Reading | None = None,
        load_references: Callable[[], dict[str, list[int]]] = dict,
    ) -> None:
        self.path, self.language, self.words, self.seeds = path, language, words, seeds or {}
        self._load_source, self._load_outline, self._load_references = load_source, load_outline, load_references
        self._reading = reading or Reading()
        self.package = ""
        self._mentions: dict[str, bool] = {}
        self._positions: dict[Place, tuple[int, int]] = {}
        self._searches: dict[object, list[int]] = {}
        self._last_sought: tuple[str | None, list[tuple[int, Unit, int, int]]] = None, []

    @property
    def source(self) -> bytes:
        """UTF-8, with LF line ends. A survey that asks for it is done again after any edit to the file."""
        self._reading.whole.add(self.path)
        return self.unrecorded_source

    @cached_property
    def unrecorded_source(self) -> bytes:
        return self._load_source()

    @cached_property
    def outline(self) -> Outline:
        return self._load_outline()

    @cached_property
    def classes(self) -> list[Class]:
        return [Class(self, index) for index in range(len(self.outline.classes))]

    @cached_property
    def bindings(self) -> dict[tuple[int, str], list[int]]:
        """The units that bind each name, by class."""
        found: dict[tuple[int, str], list[int]] = {}
        for index, unit in enumerate(self.outline.units):
            for name in unit.binds:
                found.setdefault((unit.owner, name), []).append(index)
        return found

    @cached_property
    def functions(self) -> dict[str, list[int]]:
        """The units of its functions and methods, by name."""
        found: dict[str, list[int]] = {}
        for index, unit in enumerate(self.outline.units):
            if unit.is_function and unit.binds:  # a setter binds no name
                found.setdefault(unit.binds[0], []).append(index)
        return found

    @cached_property
    def renamed_imports(self) -> dict[str, list[str]]:
        """The other names under which it imports each member."""
        found: dict[str, list[str]] = {}
        for local, (_, member) in self.outline.imports.items():
            if member != local:
                found.setdefault(member, []).append(local)
        return found

    @cached_property
    def _unit_starts(self) -> list[int]:
        return [unit.start for unit in self.outline.units]

    def mentions(self, word: str) -> bool:
        self._reading.words.add(word := word.strip("#$"))
        if (found := self._mentions.get(word)) is None:
            found = self._mentions[word] = f" {word} ".encode() in self.words
        return found

    def mentions_any(self, pattern: Pattern[bytes]) -> bool:
        """Whether a name or a word of a string matches. Comments do not count."""
        self._reading.whole.add(self.path)
        return pattern.search(self.words) is not None

    @cached_property
    def _references(self) -> dict[str, list[int]]:
        return self._load_references()

    def units_referring(self, role: str, name: str) -> list[int]:
        """The units that call or write a name. `role` is CALLS or one of the WRITES."""
        found = self._references.get(role + name, [])
        self._reading.sought[self.path].add(name)
        self._reading.units[self.path].update(found)
        return found

    def class_named(self, name: str) -> Class | None:
        return next((cls for cls in self.classes if cls.name == name), None)

    def text_of(self, unit: int) -> bytes:
        self._reading.units[self.path].add(unit)
        span = self.outline.units[unit]
        return self.unrecorded_source[span.start : span.end]

    def unit_at(self, offset: int) -> int:
        """The last unit that starts at or before a byte, or NONE."""
        return bisect_right(self._unit_starts, offset) - 1

    def units_with(
        self,
        word: str,
        after: Pattern[bytes],
        before: Pattern[bytes] | None = None,
        nearby: Pattern[bytes] | None = None,
    ) -> list[int]:
        """The units in which `word` stands between such text. This only picks what to parse: the IR decides."""
        search = (word, after, before, nearby)
        if (found := self._searches.get(search)) is None:
            found = self._searches[search] = self._search(*search)
        self._reading.sought[self.path].add(word)
        self._reading.units[self.path].update(found)
        return found

    def _search(
        self, word: str, after: Pattern[bytes], before: Pattern[bytes] | None, nearby: Pattern[bytes] | None
    ) -> list[int]:
        source = self.unrecorded_source
        found: dict[int, None] = {}
        # The patterns see only a little text, or a generated file's one long line would be read for each match.
        for index, unit, start, end in self._occurrences(word):
            if index in found or not after.match(source, end, end + _NEARBY):
                continue
            if before and not before.search(source, max(start - _JUST_BEFORE, 0), start):
                continue
            if not nearby or nearby.search(source, max(start - _NEARBY, unit.start), min(start + _NEARBY, unit.end)):
                found[index] = None
        return list(found)

    def _occurrences(self, word: str) -> list[tuple[int, Unit, int, int]]:
        """Where it stands as a whole word in a unit. One word is often sought several times in a row."""
        if word == self._last_sought[0]:
            return self._last_sought[1]
        source, units, needle = self.unrecorded_source, self.outline.units, word.encode()
        found = []
        end = 0
        while (start := source.find(needle, end)) >= 0:
            end = start + len(needle)
            if (start and source[start - 1] in _WORD_BYTES) or (end < len(source) and source[end] in _WORD_BYTES):
                continue
            if (index := self.unit_at(start)) != NONE and start < units[index].end:
                found.append((index, units[index], start, end))
        self._last_sought = word, found
        return found

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.unrecorded_source.split(b"\n"))]

    def position(self, place: Place) -> tuple[int, int]:
        self._reading.whole.add(self.path)
        if place not in self._positions:
            self._positions[place] = self._position(place)
        return self._positions[place]

    def _position(self, place: Place) -> tuple[int, int]:
        source, start = self.source, place.unit_start
        before = source[start : start + place.at]
        if not before.isascii():  # a place counts characters
            before = source[start : start + 4 * place.at].decode(errors="ignore")[: place.at].encode()
        end = start + len(before)
        line = bisect_right(self._line_starts, end)
        return line, len(source[self._line_starts[line - 1] : end].decode()) + 1

    def unit_on_line(self, number: int) -> int:
        """The unit that holds the end of a line, or NONE."""
        end = self._line_starts[min(number, len(self._line_starts) - 1)] - 2
        index = self.unit_at(end)
        return index if index != NONE and self._line_starts[number - 1] < self.outline.units[index].end else NONE

    def line(self, number: int) -> str:
        return self.source[self._line_starts[number - 1] : self._line_starts[number] - 1].decode()


def surroundings(unit: Unit) -> slice:
    """All the text that a search in a unit can see."""
    return slice(max(unit.start - _JUST_BEFORE, 0), unit.end + _NEARBY)


class Class:
    def __init__(self, file: File, index: int) -> None:
        self.file, self.index = file, index
        self.outline = file.outline.classes[index]
        self.name = self.outline.name

    def units_binding(self, name: str) -> list[int]:
        return self.file.bindings.get((self.index, name), [])

    @cached_property
    def inner_classes(self) -> dict[str, Class]:
        return {cls.name: cls for cls in self.file.classes if cls.outline.owner == self.index}

    @cached_property
    def field_names(self) -> list[str]:
        units = self.file.outline.units
        return [name for unit in units if unit.owner == self.index and not unit.is_function for name in unit.binds]


@dataclass(eq=False)
class Routine:
    """A lowered function, with where it lives."""

    file: File
    unit_index: int
    unit: Unit
    function: Function
    siblings: list[Routine]
    """All the functions of its unit; the first is the unit's own."""

    def __post_init__(self) -> None:
        self.nodes: list[Node] = self.function.nodes
        self.name = self.function.name
        self.parent = None if self.function.parent == NONE else self.siblings[self.function.parent]
        self.cls = None if self.unit.owner == NONE or self.parent else self.file.classes[self.unit.owner]
        self.has_receiver = self.function.kind in ("method", "classmethod", "property")
        self.answers: dict[object, Any] = {}
        """For questions about its nodes alone, which every walk would answer alike."""

    def place(self, at: int) -> Place:
        return Place(self.file, self.unit.start, at)

    def step(self, node: Node, note: str = "", flags: int = 0) -> Step:
        return Step(Place(self.file, self.unit.start, node.at), note, flags, self, node)

    @property
    def title(self) -> str:
        """Its name, after its class's."""
        owner = self.siblings[0].cls if self.siblings else None
        return ".".join(filter(None, (owner.name if owner else "", self.name)))

    @cached_property
    def users(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for index, node in enumerate(self.nodes):
            for argument in node.args:
                found.setdefault(argument, []).append(index)
        return found

    @cached_property
    def calls(self) -> list[int]:
        return [index for index, node in enumerate(self.nodes) if node.op == "call"]

    @cached_property
    def unit_imports(self) -> dict[str, Node]:
        """The imports anywhere in its unit, by the name that they bind. A bundle is one unit of many functions."""
        if self.siblings and self is not self.siblings[0]:
            return self.siblings[0].unit_imports
        return {
            str(node.value): routine.nodes[node.args[0]]
            for routine in self.siblings
            for node in routine.nodes
            if node.op == "bind" and node.args[0] != NONE and routine.nodes[node.args[0]].op == "import"
        }

    @cached_property
    def closure_writers(self) -> dict[str, list[Routine]]:
        """The functions directly inside it, by each outer variable that they change."""
        found: dict[str, list[Routine]] = {}
        for routine in (sibling for sibling in self.siblings if sibling.parent is self):
            for name in routine.function.exits.keys() - {parameter.name for parameter in routine.function.parameters}:
                found.setdefault(name, []).append(routine)
        return found

    @cached_property
    def words(self) -> frozenset[object]:
        """The names, members and strings in its code."""
        return frozenset(node.value for node in self.nodes if isinstance(node.value, str))

    @cached_property
    def varies_by_pass(self) -> frozenset[int]:
        """The nodes whose value on a loop's first pass may differ from that on later ones."""
        found: set[int] = set()
        for index, node in enumerate(self.nodes):
            if node.op in ("carried", "element") or (node.op != "looped" and not found.isdisjoint(node.args)):
                found.add(index)
        return frozenset(found)


Lowerer = Callable[[File, Unit], list[Function]]


class Project:
    def __init__(
        self,
        root: Path,
        files: Iterable[File],
        all_paths: frozenset[str],
        lower: Lowerer,
        resolve: Callable[[File, str], str | None],
        read: Callable[[str], str | None],
        reading: Reading,
    ) -> None:
        self.root, self.all_paths, self._read, self.reading = root, all_paths, read, reading
        self.files = {file.path: file for file in files}
        self.cuts: Counter[str] = Counter()
        """What each cap cut."""
        self._lower, self._resolve = lower, resolve
        self._routines: dict[tuple[File, int], list[Routine]] = {}
        self._modules: dict[tuple[File, str], str | None] = {}
        self._texts: dict[str, File | None] = {}
        self._found: dict[tuple[str, File], list[File]] = {}
        self._referring: dict[tuple[str, str, File], list[tuple[File, int]]] = {}
        self._word_index = WordIndex({file: file.words for file in self.files.values()})
        packages: dict[str, str] = {}
        for file in self.files.values():
            folder = dirname(file.path)
            if folder not in packages:
                packages[folder] = intern(self._package_of(folder))
            file.package = packages[folder]

    @cached_property
    def data_paths(self) -> list[str]:
        """The files that are no source code, and so may hold a prompt's text."""
        return sorted(path for path in self.all_paths if is_data(path))

    def resolve(self, importer: str, name: str) -> str:
        """The path that an import means, or nothing."""
        return (importer in self.files and self._resolve(self.files[importer], name)) or ""

    def start_afresh(self) -> None:
        self.cuts = Counter()
        self.reading.clear()
        self._found.clear()
        self._referring.clear()

    def routines(self, file: File, unit_index: int) -> list[Routine]:
        """A unit's functions; none if it cannot be parsed."""
        self.reading.units[file.path].add(unit_index)
        unit = file.outline.units[unit_index]
        if unit.end - unit.start > MAX_UNIT_BYTES and file.language != "python":
            self.cuts["size"] += 1
            return []
        if (file, unit_index) not in self._routines:
            siblings = self._routines[file, unit_index] = []
            for function in self._lower(file, unit):
                siblings.append(Routine(file, unit_index, unit, function, siblings))
        return self._routines[file, unit_index]

    def module(self, importer: File, name: str) -> File | None:
        if (importer, name) not in self._modules:
            self._modules[importer, name] = self._resolve(importer, name)
        path = self._modules[importer, name]
        self.reading.imports[importer.path, name] = path or ""
        if path is None:
            return None
        self.reading.opened.add(path)
        return self.files.get(path) or self._imported_text(path)

    def _imported_text(self, path: str) -> File | None:
        """Source that was skipped or refused is no prompt text."""
        return self.text_file(path) if is_data(path) else None

    def text_file(self, path: str) -> File | None:
        self.reading.opened.add(path)
        if path not in self._texts:
            text = self._read(path)
            self._texts[path] = None if text is None else File(path, "text", text.encode)
        return self._texts[path]

    def mentioning(self, word: str, near: File) -> list[File]:
        """The files that hold `word` and could share code with `near`."""
        if (word, near) not in self._found:
            self._found[word, near] = self._mentioning(word, near)
        return self._found[word, near]

    def _mentioning(self, word: str, near: File) -> list[File]:
        self.reading.words.add(word)
        files = [
            file
            for file in self._word_index.files_with(word)
            if file.language == near.language and (file.package is near.package or _related(file, near))
        ]
        self.reading.opened.update([file.path for file in files])
        return files

    def referring(self, role: str, name: str, near: File) -> list[tuple[File, int]]:
        """The units that call or write a name, under any name that it is imported as. Those of `near` come first."""
        if (role, name, near) not in self._referring:
            self._referring[role, name, near] = self._find_referring(role, name, near)
        return list(self._referring[role, name, near])

    def _find_referring(self, role: str, name: str, near: File) -> list[tuple[File, int]]:
        files = sorted(self.mentioning(name.strip("#$"), near), key=lambda file: file is not near)
        return [
            (file, unit)
            for file in files
            for spelled in (name, *file.renamed_imports.get(name, ()))
            for unit in file.units_referring(role, spelled)
        ]

    def _package_of(self, folder: str) -> str:
        """The outermost Python package around a folder, else the nearest npm package."""
        parts = folder.split("/")
        folders = ["/".join(parts[:end]) for end in range(1, len(parts) + 1)]
        python = (path for path in folders if f"{path}/__init__.py" in self.all_paths)
        npm = (path for path in reversed(folders) if f"{path}/package.json" in self.all_paths)
        return next(python, "") or next(npm, "")


def is_data(path: str) -> bool:
    return path[path.rfind(".") :] not in LANGUAGE_OF_SUFFIX


def _related(first: File, second: File) -> bool:
    """Two copies of one package share no code, and two packages only if one names the other."""
    if first.package == second.package or not first.package or not second.package:
        return True
    names = first.package.rpartition("/")[2], second.package.rpartition("/")[2]
    if names[0] == names[1]:
        return False
    is_python = first.language == "python"
    return not is_python or first.mentions(names[1]) or second.mentions(names[0])
