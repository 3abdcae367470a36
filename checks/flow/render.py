"""A value as the text that a model reads: which sources are in it, and how long it can be."""

import re
from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from . import calls, causes, classes, members, sections, sequences, templates
from .ir import TO_TEXT
from .trails import ENTRY, IN_RECORD, JOINED, UNPROVEN, Step, Trail
from .values import (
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
    constants,
    one,
)
from .walk import MAX_DEPTH, Walk

MAX_FLOWS = 60
_MAX_NESTED_OBJECTS = 40
_WORD = re.compile(r"[^\W\d_]{2}")
_PART_OF_NAME = re.compile(r"[\w./-]*[_./-]|[_./-][\w./-]*", re.A)
"""`task-` or `.txt` builds a name, which may go into a prompt later."""


class Flow(NamedTuple):
    taint: Taint
    trail: Trail
    beside: float = 0
    """The most bytes of other text that come with it."""

    @property
    def is_proven(self) -> bool:
        return not self.trail.flags & UNPROVEN


class Rendering(NamedTuple):
    flows: tuple[Flow, ...] = ()
    size: float = 0
    """The most bytes that it can take."""
    wording: int = 0
    """Bytes of literal prose."""
    pieces: int = 0


def render(walk: Walk, value: Value) -> Rendering:
    flows: list[Flow] = []
    size, wording, pieces = 0.0, 0, 0
    for atom, trail in value:
        found = walk.memos.get(atom)
        if found is None:
            walk.memos[atom] = Rendering()  # what a cycle reads
            found = walk.memos[atom] = _render_atom(walk, atom)
        if found.flows:
            flows += (
                [Flow(taint, Trail(way, trail), beside) for taint, way, beside in found.flows] if trail else found.flows
            )
        if found.size > size or found.wording > wording or found.pieces > pieces:
            size, wording, pieces = max(size, found.size), max(wording, found.wording), max(pieces, found.pieces)
    return Rendering(_distinct(walk, flows), size, wording, pieces)


def _distinct(walk: Walk, flows: list[Flow]) -> tuple[Flow, ...]:
    if len(flows) < 2:
        return tuple(flows)
    best: dict[object, Flow] = {}
    for flow in flows:
        key = (flow.taint.kind, flow.taint.step.place, flow.trail.entry and flow.trail.entry.place)
        known = best.setdefault(key, flow)
        if known is not flow:
            best[key] = _surer(known, flow)
    if len(best) > MAX_FLOWS:
        walk.project.cuts["flows"] += 1
    return tuple(sorted(best.values(), key=lambda flow: not flow.is_proven)[:MAX_FLOWS])


def _surer(known: Flow, other: Flow) -> Flow:
    """Of two ways from one source, the shorter. A text that is kept and read back arrives by both."""
    if known.is_proven != other.is_proven:
        return known if known.is_proven else other
    shorter = other if other.trail.length < known.trail.length else known
    return shorter._replace(beside=max(known.beside, other.beside))


def _render_atom(walk: Walk, atom: Atom) -> Rendering:
    if isinstance(atom, Const):
        text = "" if atom.value is None else str(atom.value)
        size = len(text.encode(errors="replace"))
        is_wording = isinstance(atom.value, str) and _WORD.search(text) and not _PART_OF_NAME.fullmatch(text[:200])
        return Rendering((), size, size if is_wording else 0, bool(text))
    if isinstance(atom, Taint):
        return Rendering((Flow(atom, atom.step),) if atom.kind != "set" else (), SHORT, 0, 1)
    if isinstance(atom, Text):
        return _clearing(
            _in_order(walk, zip(atom.parts, atom.steps or [None] * len(atom.parts), strict=True), atom.times),
            atom.clears,
        )
    if isinstance(atom, Seq):
        items, carried = sequences.loaded(atom)
        parts = [(one(Text((item.read(),), times=item.repeats)), item.step) for item in items]
        return _in_order(walk, [*parts, (carried, None)])
    if isinstance(atom, Rec | Instance):
        found = _of_nested_object(walk, atom)
        is_meant = not atom.cls or members.is_made_in_view(one(atom)) or classes.definer(walk, atom.cls, TO_TEXT)
        return found if is_meant else _unproven(found)
    if isinstance(atom, Unknown):
        given = _clearing(_in_order(walk, ((read(), None) for read in atom.inputs)), atom.clears)
        flows = (
            tuple(flow._replace(beside=max(flow.beside, atom.size)) for flow in given.flows)
            if atom.origin
            else given.flows
        )
        return Rendering(flows, atom.size, given.wording if atom.size == inf else 0, given.pieces + 1)
    if isinstance(atom, Template):
        return render(walk, templates.fill(walk, atom, atom.bound[-1].step))
    return _of_choice(walk, atom) if isinstance(atom, Choice) else Rendering((), inf, 0, 1)


def _clearing(rendering: Rendering, kinds: frozenset[str]) -> Rendering:
    return (
        rendering._replace(flows=tuple(flow for flow in rendering.flows if flow.taint.kind not in kinds))
        if kinds
        else rendering
    )


def _unproven(rendering: Rendering) -> Rendering:
    """An object that turns up where text is expected is more often a slip of the walk than of the code."""
    return rendering._replace(flows=tuple(_flagged(flow, UNPROVEN) for flow in rendering.flows))


def _flagged(flow: Flow, flag: int) -> Flow:
    return flow._replace(trail=Trail(flow.trail, Step(flow.taint.step.place, "", flag)))


def _in_order(walk: Walk, parts: Iterable[tuple[Value, Step | None]], times: float = 1) -> Rendering:
    rendered = [(render(walk, value), step) for value, step in parts]
    wording = sum(part.wording for part, _ in rendered)
    known = sum(part.size for part, _ in rendered if part.size != inf)
    open_parts = sum(part.size == inf for part, _ in rendered)
    flows = []
    for part, step in rendered:
        if part.flows:
            is_open = part.size == inf
            others = inf if open_parts > is_open else known - (0 if is_open else part.size)
            entry = step and step.flagged(ENTRY, "goes into the prompt here") if wording > part.wording else None
            if step and not entry and others == inf:
                entry = step.flagged(JOINED, "goes into the prompt here")
            for flow in part.flows:
                is_placed = not entry or flow.trail.flags & (ENTRY | entry.flags)
                trail = Trail(flow.trail, entry) if entry and not is_placed else flow.trail
                flows.append(Flow(flow.taint, trail, flow.beside + others))
    size = inf if open_parts else known and known * times
    return Rendering(_distinct(walk, flows), size, wording, sum(part.pieces for part, _ in rendered))


def _of_nested_object(walk: Walk, atom: Rec | Instance) -> Rendering:
    """Values are made on demand, so a mapping that may hold itself has no last level."""
    if walk.open_objects >= _MAX_NESTED_OBJECTS:
        walk.project.cuts["nesting"] += 1
        return Rendering((), inf, 0, 1)
    walk.open_objects += 1
    try:
        return _of_object(walk, atom)
    finally:
        walk.open_objects -= 1


def _of_object(walk: Walk, atom: Rec | Instance) -> Rendering:
    value, cls = one(atom), atom.cls
    if cls is None:
        found = members.entries(walk, value)
        parts = [(part, None) for key, read in found.items() for part in (sequences.key_reader(key)(), read())]
        whole = _in_order(walk, parts)
        if not whole.flows:
            return whole
        told = (read() for key, read in found.items() if isinstance(key, str) and walk.models.says("present", key))
        clocks = {flow.taint.step.place for value in told for flow in render(walk, value).flows}
        flows = (flow if flow.taint.step.place in clocks else _flagged(flow, IN_RECORD) for flow in whole.flows)
        return whole._replace(flows=tuple(flows))
    for name in (TO_TEXT, "__repr__"):
        if not (owner := classes.definer(walk, cls, name)):
            continue
        printed = calls.special_method(walk, atom, name, f"is made text by `{owner.name}`", MAX_DEPTH // 2)
        if printed is not None:
            text = render(walk, printed)
            # A name inside `__str__` says nothing of whose object this is.
            return text if members.is_made_in_view(value) else _clearing(text, frozenset({"identity", "user"}))
    if isinstance(atom, Rec) and not classes.definer(walk, cls, "__init__"):  # a data class prints its fields
        return _of_object(walk, Rec({}, value))._replace(size=inf)
    return Rendering((), inf, 0, 1)


def _of_choice(walk: Walk, choice: Choice) -> Rendering:
    first, second = (render(walk, side) for side in choice.sides)
    literals = [constants(side) for side in choice.sides]
    if all(literals):
        differs = literals[0] != literals[1] and first.wording + second.wording > 0
    else:
        differs = first.wording != second.wording or (
            first.pieces != second.pieces and not min(first.pieces, second.pieces)
        )
        differs = differs or (first.pieces != second.pieces and first.wording > 0)
    is_section = differs and sections.picks_section(choice)
    return Rendering(decided_by(choice, max(first.size, second.size))) if is_section else Rendering()


def decided_by(choice: Choice, beside: float = 0) -> tuple[Flow, ...]:
    """A flow for each thing about the request that a condition tests, unless it is merely inserted when present."""
    frame, entry = choice.condition.frame, choice.step.flagged(ENTRY)
    flows = []
    for condition in causes.conditions_of(frame, choice.condition.node):
        found = [] if sections.tests_shape(choice, condition) else list(causes.causes_of(frame, condition))
        if causes.tests_element(frame, condition):  # a filter on the data that a parameter brings
            found = [(cause, trail) for cause, trail in found if cause.kind != "input"]
        if not choice.nodes:  # what is kept under an id is that user's own data, and no section
            found = [(cause, trail) for cause, trail in found if cause.kind != "identity"]
        if found and not causes.is_presence_test(frame, condition, list(choice.nodes)):
            flows += [
                Flow(Taint("condition", cause.step, cause=cause), Trail(trail, entry), beside) for cause, trail in found
            ]
    return tuple(flows)
