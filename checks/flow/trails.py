"""The lines that a value came through, and what happened to it on the way."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .project import File

ONCE = 1
"""It was computed once for the process."""
UNPROVEN = 2
"""It may not really get this far."""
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
ONE_MAKER = 1024
"""It is what one of several callers gives to a constructor."""
IN_RECORD = 2048
"""It is a field of a record that is taken whole."""
SERIALISED = 4096
FACTORY = 8192
"""It is a field's default, made afresh for each object."""
LOADED = 16384
"""It is read from an object that is filled with data which the walk cannot see."""
SIFTED = 32768
"""It is what two sets share, or what one lacks, which is often nothing."""
NAME_ONLY = 65536
"""It is what a person is called, which tells users apart less surely than an id."""


class Place(NamedTuple):
    """Lines and columns are worked out for findings alone."""

    file: File
    unit_start: int
    at: int


class Trail:
    """A rope of steps, so that extending one costs the same at any length."""

    __slots__ = ("entry", "flags", "halves", "length")

    def __init__(self, first: Trail, second: Trail) -> None:
        self.halves: tuple[Trail, ...] = (first, second)
        self.flags: int = first.flags | second.flags
        self.entry: Step | None = first.entry or second.entry
        self.length: int = first.length + second.length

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
    __slots__ = ("note", "place")

    def __init__(self, place: Place, note: str, flags: int = 0) -> None:
        self.place, self.note, self.length = place, note, 1
        self.halves, self.flags, self.entry = (), flags, self if flags & ENTRY else None

    def flagged(self, flags: int, note: str = "") -> Step:
        return Step(self.place, note or self.note, flags)


def joined(first: Trail | None, second: Trail | None) -> Trail | None:
    return Trail(first, second) if first and second else first or second


def has_flag(steps: list[Step], flag: int) -> bool:
    return any(step.flags & flag for step in steps)


def until(steps: list[Step], flag: int) -> list[Step]:
    """The steps up to the first that has the flag, which is included."""
    return next((steps[: at + 1] for at, step in enumerate(steps) if step.flags & flag), steps)


def functions_in(steps: list[Step]) -> int:
    return len({step.place[:2] for step in steps if step.note})
