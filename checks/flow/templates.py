"""Filling a template. A value counts only where the template has its slot."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from string import Formatter

from . import calls, members, parameters, sequences, texts
from .frames import Arguments, Frame
from .ir import NONE, Unit
from .project import Routine
from .trails import UNPROVEN, Step
from .values import (
    NOTHING,
    UNKNOWN,
    Atom,
    Const,
    Func,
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
from .walk import Walk, remembered

_SLOTS = {
    "dollar": re.compile(r"\$\$|\$\{?(\w+)}?"),
    "format": re.compile(r"\{(\w[\w.]*)}"),
    "percent": re.compile(r"%%|%(?:\((\w+)\)|())[-#0 +\d.]*[a-zA-Z]"),
    "mustache": re.compile(r"\{\{+[#^&~]?\s*(?:(?:if|each|unless|with) )?([\w.]+)[^}]*}}+"),
}


@dataclass
class _Slots:
    walk: Walk
    bound: tuple[Arguments, ...]

    def named(self, name: str) -> Value:
        for arguments in reversed(self.bound):
            found = parameters.argument(self.walk, arguments, name)
            if not found and arguments.positional:
                found = members.member(self.walk, arguments.at(0), name)
            if found:
                return via(found, arguments.step)
        return NOTHING

    def read(self, field: str) -> Value:
        first, *path = re.findall(r"\w+", field) or [""]
        last = self.bound[-1]
        value = (
            via(parameters.argument(self.walk, last, None, int(first)), last.step)
            if first.isdigit()
            else self.named(first)
        )
        if has(value, Func):  # a prompt library calls it for each request
            value = union(calls.run_open(self.walk, atom) for atom, _ in value if isinstance(atom, Func))
        return members.path(self.walk, value, path) or UNKNOWN

    def everything(self) -> tuple[Thunk, ...]:
        return tuple(partial(_through, read, arguments.step) for arguments in self.bound for read in arguments.all())


def _through(read: Thunk, step: Step) -> Value:
    return via(read(), step)


def fill(walk: Walk, template: Template, step: Step) -> Value:
    slots, step = _Slots(walk, template.bound), step.flagged(0, "fills a slot here")

    def rewrite(text: Const) -> Value | None:
        source, syntax = str(text.value), template.syntax
        if syntax in ("jinja", "any") and ("{{" in source or "{%" in source):
            return _jinja(walk, text, slots) or _by_pattern(source, "mustache", slots.read, step)
        if syntax == "dollar" or (syntax == "any" and "$" in source and "{" not in source.replace("${", "")):
            return _by_pattern(source, "dollar", slots.read, step)
        return _by_format(source, slots, step) if syntax != "jinja" else None

    return _Rewriter(walk, rewrite, slots.everything(), step).whole(template.source)


def percent(walk: Walk, template: Value, given: Value, step: Step) -> Value:
    def rewrite(text: Const) -> Value | None:
        positions = count()

        def read(name: str) -> Value:
            if name:
                return members.member(walk, given, name)
            return sequences.at_position(walk, given, next(positions)) if has(given, Seq) else given

        return _by_pattern(str(text.value), "percent", read, step)

    return _Rewriter(walk, rewrite, (ready(given),), step).whole(template)


def replace(walk: Walk, template: Value, old: str | None, new: Thunk, step: Step) -> Value:
    step = step.flagged(0, "fills a slot here")
    if not old:
        return one(Text((template, new()), (None, step)))

    def rewrite(text: Const) -> Value | None:
        pieces = [one(Const(piece, text.step)) for piece in str(text.value).split(old)]
        return _woven(pieces, [new()] * (len(pieces) - 1), step)

    return _Rewriter(walk, rewrite, (new,), step).whole(template)


def replace_slots(
    walk: Walk, template: Value, slot: re.Pattern[str], new: Callable[[re.Match[str] | None], Value], step: Step
) -> Value:
    """`new` gets each match, or None for a template whose text is not known."""
    step = step.flagged(0, "fills a slot here")

    def rewrite(text: Const) -> Value | None:
        pieces = slot.split(str(text.value))[:: slot.groups + 1]
        values = [new(found) for found in slot.finditer(str(text.value))]
        return _woven([one(Const(piece, text.step)) for piece in pieces], values, step)

    return _Rewriter(walk, rewrite, (partial(new, None),), step).whole(template)


def _woven(literals: list[Value], values: list[Value], step: Step) -> Value | None:
    if not values:
        return None
    parts = (*(part for pair in zip(literals, values, strict=False) for part in pair), literals[-1])
    return one(Text(parts, (*(None, step) * len(values), None)))


def _by_pattern(source: str, syntax: str, read: Callable[[str], Value], step: Step) -> Value | None:
    literals, values, end = [], [], 0
    for slot in _SLOTS[syntax].finditer(source):
        if slot.lastindex:
            literals.append(one(Const(source[end : slot.start()])))
            values.append(read(slot[slot.lastindex]))
            end = slot.end()
    return _woven([*literals, one(Const(source[end:]))], values, step)


def _by_format(source: str, slots: _Slots, step: Step) -> Value | None:
    try:
        pieces = list(Formatter().parse(source))
    except ValueError:  # stray braces, which a lenient formatter leaves alone
        return _by_pattern(source, "format", slots.read, step)
    literals, values, positions = [""], [], count()
    for literal, field, layout, _ in pieces:
        literals[-1] += literal
        if field is not None:
            values.append(texts.formatted(slots.read(field or str(next(positions))), layout or ""))
            literals.append("")
    return _woven([one(Const(literal)) for literal in literals], values, step) or (
        one(Const(literals[0])) if literals[0] != source else None
    )


def _jinja(walk: Walk, text: Const, slots: _Slots) -> Value | None:
    routine = _lowered(walk, text) if text.step else None
    if routine is None:
        return None

    def outer(name: str) -> Value:
        if name == "<context>":
            return one(Rec({}, changed=slots.named))
        return slots.named(name) or one(Unknown(f"jinja.{name}", is_import=True))

    return Frame(walk, routine, Arguments(routine.step(routine.nodes[0], "")), outer=outer, depth=walk.depth)[
        routine.function.result
    ]


@remembered(None)
def _lowered(walk: Walk, text: Const) -> Routine | None:
    from ..frontends.jinja import lower_template

    assert text.step
    file, start, at = text.step.place
    function = lower_template(str(text.value), file.source[start:].decode(), at)
    return Routine(file, NONE, Unit(start, start, False, ()), function, []) if function else None


class _Rewriter:
    """Rewrites the literal text inside a value. A template that is not known is taken to use all it was given."""

    def __init__(
        self, walk: Walk, rewrite: Callable[[Const], Value | None], given: tuple[Thunk, ...], step: Step
    ) -> None:
        self.walk, self.rewrite, self.given, self.step = walk, rewrite, given, step
        self.done: dict[Atom, Value] = {}
        self.has_slot = self.has_gap = False

    def whole(self, template: Value) -> Value:
        found = []
        for atom, trail in template:
            if isinstance(atom, Unknown):
                found.append(one(Unknown(inputs=(ready(one(atom, trail)), *self.given)), self.step))
            else:
                found.append(via(self._atom(atom), trail))
        if self.has_gap and not self.has_slot and not has(template, Unknown):
            found.append(one(Unknown(inputs=self.given), self.step.flagged(UNPROVEN)))
        return union(found)

    def _value(self, value: Value) -> Value:
        rewritten = [(self._atom(atom), atom, trail) for atom, trail in value]
        if all(len(new) == 1 and new[0][0] is atom for new, atom, _ in rewritten):
            return value
        return union(via(new, trail) for new, _, trail in rewritten)

    def _atom(self, atom: Atom) -> Value:
        if atom not in self.done:
            self.done[atom] = one(atom)
            self.done[atom] = self._rewritten(atom) or one(atom)
        return self.done[atom]

    def _rewritten(self, atom: Atom) -> Value | None:
        self.has_gap |= isinstance(atom, Unknown) and atom.size > 1000
        if isinstance(atom, Const) and isinstance(atom.value, str):
            filled = self.rewrite(atom)
            self.has_slot |= filled is not None
            return filled
        if isinstance(atom, Text):
            parts = tuple(map(self._value, atom.parts))
            is_same = all(new is old for new, old in zip(parts, atom.parts, strict=True))
            return None if is_same else one(Text(parts, atom.steps, atom.times, atom.clears))
        if isinstance(atom, Template):
            return self._value(atom.source)
        if isinstance(atom, Rec) and "content" in atom.fields:  # one message of a chat template
            return one(
                Rec({**atom.fields, "content": lazy(lambda: self.whole(atom.fields["content"]()))}, step=atom.step)
            )
        return one(Seq(partial(self._messages, atom))) if isinstance(atom, Seq) else None

    def _messages(self, sequence: Seq) -> Listing:
        items, carried = sequences.loaded(sequence)
        filled = (item._replace(value=lazy(lambda read=item.value: self.whole(read()))) for item in items)  # type: ignore[misc]
        return Listing(tuple(filled), carried)
