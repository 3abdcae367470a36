"""Finds the literal text inside a value, so that a template's slots can be filled wherever they were written."""

from collections.abc import Callable
from functools import partial

from ..evaluate import sequences
from ..evaluate.values import (
    Atom,
    Const,
    Listing,
    Rec,
    Seq,
    Template,
    Text,
    Thunk,
    Unknown,
    Value,
    has,
    lazy,
    one,
    ready,
    union,
    via,
)
from ..evidence import Evidence
from ..index.trails import ONCE, STORED, Step, Trail

_AGE = ONCE | STORED
_LONG = 1000


class Rewriter:
    """A template that is not known is taken to use all that it was given."""

    def __init__(self, rewrite: Callable[[Const], Value | None], given: tuple[Thunk, ...], step: Step) -> None:
        self.rewrite, self.given, self.step = rewrite, given, step
        self.done: dict[tuple[Atom, int], Value | None] = {}
        self.has_slot = self.has_gap = False

    def whole(self, template: Value) -> Value:
        filled = [None if isinstance(atom, Unknown) else self._option(atom, trail) for atom, trail in template]
        # A default that is in view shows which slots the templates that replace it have.
        given = tuple(partial(_doubted, read, self.step) for read in self.given) if self.has_slot else self.given
        found = [
            one(Unknown(inputs=(ready(one(atom, trail)), *given)), self.step)
            if isinstance(atom, Unknown)
            else new or one(atom, trail)
            for (atom, trail), new in zip(template, filled, strict=True)
        ]
        if self.has_gap and not self.has_slot and not has(template, Unknown):
            found.append(one(Unknown(inputs=self.given), unread(self.step)))
        return union(found)

    def _value(self, value: Value) -> Value | None:
        rewritten = [self._option(atom, trail) for atom, trail in value]
        return union(new or (old,) for new, old in zip(rewritten, value, strict=True)) if any(rewritten) else None

    def _option(self, atom: Atom, trail: Trail | None) -> Value | None:
        """None where nothing in it changes.

        A template may be made once and filled for each request, so its age stays with its own parts.
        """
        age = trail.flags & _AGE if trail else 0
        if (atom, age) not in self.done:
            self.done[atom, age] = None  # what a cycle reads
            self.done[atom, age] = self._rewritten(atom, trail if age else None)
        new = self.done[atom, age]
        return via(new, trail) if new and not age else new

    def _rewritten(self, atom: Atom, trail: Trail | None) -> Value | None:
        self.has_gap |= isinstance(atom, Unknown) and atom.size > _LONG
        if isinstance(atom, Const) and isinstance(atom.value, str):
            filled = self.rewrite(atom)
            self.has_slot |= filled is not None
            return filled
        if isinstance(atom, Text):
            parts = [via(part, trail) for part in atom.parts]
            rewritten = list(map(self._value, parts))
            kept = tuple(new or old for new, old in zip(rewritten, parts, strict=True))
            return one(Text(kept, atom.steps, atom.times, atom.clears)) if any(rewritten) else None
        if isinstance(atom, Template):
            source = via(atom.source, trail)
            return self._value(source) or source
        if isinstance(atom, Rec) and (key := next((key for key in ("content", "text") if key in atom.fields), None)):
            # One message of a chat template, or one block of a message.
            return one(Rec({**atom.fields, key: self._later(atom.fields[key], trail)}, atom.base, step=atom.step))
        return one(Seq(partial(self._entries, atom, trail))) if isinstance(atom, Seq) else None

    def _later(self, read: Thunk, trail: Trail | None) -> Thunk:
        return lazy(lambda: Rewriter(self.rewrite, self.given, self.step).whole(via(read(), trail)))

    def _entries(self, sequence: Seq, trail: Trail | None) -> Listing:
        items, carried = sequences.loaded(sequence)
        filled = (item._replace(value=self._later(item.read, trail), trail=None) for item in items)
        return Listing(tuple(filled), via(carried, trail))


def _doubted(read: Thunk, step: Step) -> Value:
    return via(read(), unread(step))


def unread(step: Step) -> Step:
    return step.doubted(Evidence.MAY_NOT_ARRIVE, "the template that is filled at {at} was not read, and may not use it")
