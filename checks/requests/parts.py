"""A value as the text that a model reads: how long it can be, and its parts in order."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from ..evaluate import calls, classes, members, sequences
from ..evaluate.values import (
    NOTHING,
    SHORT,
    Atom,
    Choice,
    Const,
    Instance,
    Rec,
    Seq,
    Taint,
    Template,
    Text,
    Unknown,
    Value,
    gap,
    has_rival_constants,
    one,
    via,
)
from ..evaluate.walk import Walk, remembered
from ..index.trails import ANY_OBJECT, ENTRY, FACTORY, IN_RECORD, JOINED, ONCE, STORED, Step, Trail, joined
from ..ir.nodes import TO_TEXT
from ..stdlib import templates

_MAX_NESTED_OBJECTS = 40
_WORD = re.compile(r"[^\W\d_]{2}")
_PART_OF_NAME = re.compile(r"[\w./-]*[_./-]|[_./-][\w./-]*", re.A)
"""`task-` or `.txt` builds a name, which may go into a prompt later."""
_WEAKENING = ONCE | STORED | IN_RECORD | ANY_OBJECT | FACTORY
_OF_PERSON = frozenset({"identity", "user"})


@dataclass(slots=True, eq=False)
class Selection(Choice):
    """A choice that is known to change the request, as one between two lists of tools does."""


class Content(NamedTuple):
    value: Value = NOTHING
    size: float = 0
    """The most bytes that it can take."""
    wording: int = 0
    """Bytes of literal prose."""
    pieces: int = 0


class Part(NamedTuple):
    atom: Const | Taint | Unknown | Choice
    trail: Trail | None
    entry: Step | None = None
    """Where it goes into wording."""
    clears: frozenset[str] = frozenset()
    is_alternative: bool = False
    """It is sent only in place of a longer text."""
    is_beside_source: bool = False
    """A source in the same value says what this unknown one is."""
    has_rival: bool = False
    """The same value may be another constant."""


def measure(walk: Walk, value: Value) -> Content:
    """This evaluates all of the value's text."""
    found = [_measure_atom(walk, atom) for atom, _ in value]
    if len(found) < 2:
        return found[0]._replace(value=value) if found else Content()
    return Content(value, *(max(column) for column in list(zip(*found, strict=True))[1:]))


def parts_of(walk: Walk, value: Value) -> list[Part]:
    """Text that several ways lead to is listed once, and a source again for each surer way."""
    flattener = _Flattener(walk)
    flattener.visit(value, None, None, frozenset(), False)
    return flattener.found


@dataclass
class _Flattener:
    walk: Walk
    found: list[Part] = field(default_factory=list)
    seen: dict[object, list[int]] = field(default_factory=dict)

    def visit(
        self, options: Value, outer: Trail | None, entry: Step | None, clears: frozenset[str], is_other: bool
    ) -> None:
        ranked = (
            sorted(options, key=lambda option: -_measure_atom(self.walk, option[0]).wording) if options[1:] else options
        )
        has_source = any(isinstance(atom, Taint) and atom.kind != "set" for atom, _ in options)
        has_rival = has_rival_constants(options)
        for position, (atom, before) in enumerate(ranked):
            trail, wording = joined(before, outer), _measure_atom(self.walk, atom).wording
            way = 0 if not trail or isinstance(atom, Const) else trail.evidence << 32 | trail.flags & _WEAKENING
            ways = self.seen.setdefault((atom, None if wording else entry and entry.place, clears), [])
            if any(known & way == known for known in ways):
                continue
            ways.append(way)
            is_alternative = is_other or position > 0
            if isinstance(atom, Const | Choice | Unknown) or (
                isinstance(atom, Taint) and atom.kind not in (*clears, "set")
            ):
                self.found.append(Part(atom, trail, entry, clears, is_alternative, has_source, has_rival))
            inner = clears | atom.clears if isinstance(atom, Text | Unknown) else clears
            for part, step in _placed(self.walk, atom):
                is_entry = step is not None and step.flags & ENTRY
                self.visit(part, joined(step, trail), step if is_entry else entry, inner, is_alternative)


def has_source(walk: Walk, value: Value) -> bool:
    return any(not isinstance(part.atom, Const) for part in parts_of(walk, value))


@remembered(Content())
def _measure_atom(walk: Walk, atom: Atom) -> Content:
    if isinstance(atom, Const):
        text = "" if atom.value is None else str(atom.value)
        size = len(text.encode(errors="replace"))
        is_wording = isinstance(atom.value, str) and _WORD.search(text) and not _PART_OF_NAME.fullmatch(text[:200])
        return Content((), size, size if is_wording else 0, bool(text))
    if isinstance(atom, Taint):
        return Content((), SHORT, 0, 1)
    if isinstance(atom, Choice):
        return Content()
    is_object = isinstance(atom, Rec | Instance)
    walk.memos[_inside] = depth = walk.memos.get(_inside, 0) + is_object
    parts = [measure(walk, part) for part, _ in _inside(walk, atom, is_object and depth > _MAX_NESTED_OBJECTS)]
    walk.memos[_inside] -= is_object
    total, wording = sum(part.size for part in parts), sum(part.wording for part in parts)
    pieces = sum(part.pieces for part in parts)
    if isinstance(atom, Unknown):
        return Content((), atom.size, wording if atom.size == inf else 0, pieces + 1)
    times = atom.times if isinstance(atom, Text) else inf if isinstance(atom, Rec | Instance) and atom.cls else 1
    return Content((), total if total in (0, inf) else total * times, wording, pieces)


@remembered([])
def _placed(walk: Walk, atom: Atom) -> list[tuple[Value, Step | None]]:
    """The parts of a text. A part's step is kept where it meets wording, or text that is not known."""
    if isinstance(atom, Const | Taint | Choice):
        return []
    inside = _inside(walk, atom, False)
    sizes = [measure(walk, part) for part, _ in inside]
    wording, open_parts = sum(size.wording for size in sizes), sum(size.size == inf for size in sizes)
    found: list[tuple[Value, Step | None]] = []
    for (part, step), size in zip(inside, sizes, strict=True):
        flag = ENTRY if wording > size.wording else JOINED if open_parts > (size.size == inf) else 0
        found.append((part, Step(step.place, "", flag, step.routine, step.node) if step and flag else None))
    return found


def _inside(walk: Walk, atom: Atom, is_too_deep: bool) -> list[tuple[Value, Step | None]]:
    """Values are made on demand, so a mapping that may hold itself has no last level."""
    key = (_inside, atom)
    if key not in walk.memos:
        walk.memos[key] = []
        walk.memos[key] = [(walk.cut_short(), None)] if is_too_deep else list(_contents(walk, atom))
    found: list[tuple[Value, Step | None]] = walk.memos[key]
    return found


def _contents(walk: Walk, atom: Atom) -> Iterator[tuple[Value, Step | None]]:
    if isinstance(atom, Text):
        yield from zip(atom.parts, atom.steps or [None] * len(atom.parts), strict=True)
    elif isinstance(atom, Seq):
        items, carried = sequences.loaded(atom)
        yield from ((one(Text((item.read(),), times=item.repeats)), item.step) for item in items)
        yield carried, None
    elif isinstance(atom, Unknown):
        yield from ((read(), None) for read in atom.inputs)
    elif isinstance(atom, Template):
        yield templates.fill(walk, atom, atom.bound[-1].step), None
    elif isinstance(atom, Rec | Instance):
        yield from ((part, None) for part in _of_object(walk, atom))
    else:
        yield gap("a function, a class or a module"), None


def _of_object(walk: Walk, atom: Rec | Instance) -> Iterator[Value]:
    value, cls = one(atom), atom.cls
    for name in (TO_TEXT, "__repr__") if cls else ():
        owner = cls and classes.definer(walk, cls, name)
        if owner and (text := calls.special_method(walk, atom, name, f"is made text by `{owner.name}`")) is not None:
            # A name inside `__str__` says nothing of whose object this is.
            yield text if members.is_made_in_view(value) else one(Text((text,), clears=_OF_PERSON))
            return
    if isinstance(atom, Instance) or (
        cls and (classes.definer(walk, cls, "__init__") or not members.is_made_in_view(value))
    ):
        yield gap(f"an object of `{cls and cls.name}`")
        return
    for key, read in members.entries(walk, value).items():  # a mapping, or a data class, which prints its fields
        yield sequences.key_reader(key)()
        held = read()
        tells_time = isinstance(key, str) and walk.models.says("present", key)
        made = atom.step or next((trail.first() for _, trail in held if trail), None)
        yield held if tells_time or not made else via(held, Step(made.place, "", IN_RECORD))
