"""The lines that a value came through, and what happened to it on the way."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ..evidence import Evidence

if TYPE_CHECKING:
    from ..ir.nodes import Node
    from .project import File, Routine

ONCE = 1
"""It was computed once for the process."""
WRITTEN = 2
"""A function stores it here, in a place that outlives the call. Such a step is STORED too."""
STORED = 4
"""It was kept in an attribute or a module variable."""
JOINED = 8
"""It is put beside other text here, whose wording is not known."""
ENTRY = 16
"""It goes into prompt wording here."""
ITERATED = 32
"""A collection is turned into a sequence or text here."""
ELEMENT = 64
"""It is read from an element of a collection."""
OPAQUE = 128
"""It goes through a call that the walk knows nothing of."""
RETURNED = 256
"""It is the result of one of the project's functions."""
ANY_OBJECT = 512
"""It is read from an object of which only the class is known, and not who passed it."""
KEY = 1024
"""What follows depends on it, and does not contain it."""
IN_RECORD = 2048
"""It is a field of a record that is taken whole."""
SERIALISED = 4096
FACTORY = 8192
"""It is a field's default, made afresh for each object."""
LOADED = 16384
"""It is read from an object that is filled with data which the walk cannot see."""
LOST_WRITE = 32768
"""It may be changed here, by a write that the walk cannot follow."""


class Place(NamedTuple):
    """Lines and columns are worked out for findings alone."""

    file: File
    unit_start: int
    at: int


class Doubt(NamedTuple):
    """One piece of evidence, with the words that a user reads."""

    kind: Evidence
    text: str
    """`{at}` stands for the place, as in "`render` at {at} was matched by name only"."""
    place: Place


class Trail:
    """A rope of steps, so that extending one costs the same at any length."""

    __slots__ = ("evidence", "flags", "halves")

    def __init__(self, first: Trail, second: Trail) -> None:
        self.halves: tuple[Trail, ...] = (first, second)
        self.flags: int = first.flags | second.flags
        self.evidence: int = first.evidence | second.evidence
        """A bit for each kind of evidence that one of its steps holds."""

    def first(self) -> Step:
        trail = self
        while not isinstance(trail, Step):
            trail = trail.halves[0]
        return trail

    def last_with(self, flag: int) -> Step | None:
        trail = self
        while not isinstance(trail, Step):
            trail = trail.halves[bool(trail.halves[1].flags & flag)]
        return trail if trail.flags & flag else None

    def steps(self) -> list[Step]:
        found, pending, seen = [], [self], set()
        while pending:
            trail = pending.pop()
            if trail not in seen:
                seen.add(trail)
                if isinstance(trail, Step):
                    found.append(trail)
                else:
                    pending += trail.halves[::-1]
        return found


class Step(Trail):
    """`note` is for the reader of a trace. The stages decide by the flags, the node and the doubt."""

    __slots__ = ("doubt", "node", "note", "place", "routine")

    def __init__(
        self, place: Place, note: str, flags: int = 0, routine: Routine | None = None, node: Node | None = None
    ) -> None:
        self.place, self.note, self.routine, self.node = place, note, routine, node
        self.halves, self.flags, self.evidence = (), flags, 0
        self.doubt: Doubt | None = None

    def flagged(self, flags: int, note: str = "") -> Step:
        return Step(self.place, note or self.note, flags, self.routine, self.node)

    def doubting(self, kind: Evidence, text: str) -> Doubt:
        return Doubt(kind, text, self.place)

    def doubted(self, kind: Evidence, text: str) -> Step:
        """The same step, with evidence against the flows that pass it."""
        step = self.flagged(self.flags)
        step.doubt, step.evidence = self.doubting(kind, text), 1 << kind.value
        return step


def joined(first: Trail | None, second: Trail | None) -> Trail | None:
    return Trail(first, second) if first and second else first or second


def has_flag(steps: list[Step], flag: int) -> bool:
    return any(step.flags & flag for step in steps)


def until(steps: list[Step], flag: int) -> list[Step]:
    """The steps up to the first that has the flag, which is included."""
    return next((steps[: at + 1] for at, step in enumerate(steps) if step.flags & flag), steps)


def first_with(steps: list[Step], flag: int) -> Step | None:
    return next((step for step in steps if step.flags & flag), None)


def where_worded(steps: list[Step]) -> Step | None:
    """Where a value goes into a text: beside wording, or earlier in that function, into a list of the text's parts."""
    entry, first = first_with(steps, ENTRY), first_with(steps, ENTRY | JOINED)
    if entry is None or first is None:
        return first
    is_stored_between = has_flag(steps[steps.index(first) : steps.index(entry)], STORED)
    return first if first.place[:2] == entry.place[:2] and not is_stored_between else entry
