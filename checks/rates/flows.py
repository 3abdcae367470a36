"""A flow is one way from a source to a part of a request, with the evidence that was recorded on it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, reduce

from ..evaluate import members, sequences
from ..evaluate.calls import RECURSIVE
from ..evaluate.frames import Ref
from ..evaluate.values import (
    ORDER_KINDS,
    Atom,
    Choice,
    Const,
    Rec,
    Seq,
    Taint,
    Text,
    Thunk,
    Unknown,
    Value,
    has,
    has_rival_constants,
    one,
)
from ..evaluate.walk import OUT_OF_BUDGET, Walk
from ..evidence import Evidence
from ..index.syntax import constant, guards, last_name, tests_element
from ..index.trails import (
    ELEMENT,
    ENTRY,
    JOINED,
    KEY,
    ONCE,
    RETURNED,
    STORED,
    WRITTEN,
    Step,
    Trail,
    first_with,
    joined,
    until,
)
from ..ir.nodes import AFTER_EXIT
from .frequency import first_write, is_between_requests, is_set_up, memoised_places
from .sources import SEARCH

SWITCH = "switch"
"""The cause of state that is a mode or a flag."""
_MOST_OF_KIND = 2
_MOST_IN_QUERY = 4
_BUDGET = 150
"""The values that are looked through for one condition or key."""
_FIXED_MODULES = ("os", "sys", "platform", "string", "math", "process", "path", "pathlib")


@dataclass(eq=False)
class Flow:
    source: Taint
    trail: Trail
    """It starts at the source's own step."""

    @property
    def kind(self) -> str:
        return self.source.kind

    @property
    def root(self) -> Taint:
        """The source behind a condition or a look-up."""
        return self.source.cause if isinstance(self.source.cause, Taint) else self.source

    @cached_property
    def steps(self) -> list[Step]:
        return self.trail.steps()

    @cached_property
    def text_steps(self) -> list[Step]:
        """The steps from the last condition or look-up on, in which the value itself travels."""
        keys = [at for at, step in enumerate(self.steps) if step.flags & KEY]
        return self.steps[keys[-1] :] if keys else self.steps

    @cached_property
    def stored_once(self) -> Step | None:
        """Where the value is stored for good. The object that a later write put it in does not count."""
        for step in self.steps:
            if step.flags & RETURNED and step.routine and step.place.at in memoised_places(step.routine):
                return step
        if not self.trail.flags & ONCE:
            return None
        write, early = first_write(self.early), self.early
        holders = early[early.index(write) :] if write else ()
        once = (step for step in self.steps if step.flags & ONCE)
        return next((step for step in once if step not in holders or not step.flags & STORED), None)

    @cached_property
    def entry(self) -> Step | None:
        """Where it first goes into wording."""
        return first_with(self.text_steps, ENTRY)

    @cached_property
    def early(self) -> list[Step]:
        """The steps until it is part of a text."""
        return self.steps[: len(self.steps) - len(self.text_steps)] + until(self.text_steps, ENTRY | JOINED)


def flow_of(source: Taint, trail: Trail | None) -> Flow:
    return Flow(source, Trail(source.step, trail) if trail else source.step)


def is_gap(unknown: Unknown) -> bool:
    """Whether more than its inputs and keys decides it. A library's constant is fixed."""
    if unknown.is_import and not unknown.reason:
        last = unknown.name.rpartition(".")[2]
        return not (last.isupper() or last[:1].isupper() or unknown.name.partition(".")[0] in _FIXED_MODULES)
    return bool(unknown.reason)


@dataclass
class Influences:
    """What a value depends on, whether or not it holds their text."""

    flows: list[Flow] = field(default_factory=list)
    gaps: list[tuple[Unknown, Trail | None]] = field(default_factory=list)


def influences(walk: Walk, reads: Iterable[Thunk]) -> Influences:
    found = Influences()
    for read in reads:
        key = (influences, read.frame, read.node) if isinstance(read, Ref) else (influences, read)
        if key not in walk.memos:
            walk.memos[key] = _influences(walk, read)
        found.flows += walk.memos[key].flows
        found.gaps += walk.memos[key].gaps
    return Influences(_surest(found.flows), found.gaps[:_MOST_OF_KIND])


def _surest(flows: list[Flow]) -> list[Flow]:
    """A few flows stand for all of their kind: those with the least evidence against them."""
    kinds: dict[str, dict[object, Flow]] = {}
    for flow in sorted(flows, key=lambda flow: (flow.trail.evidence.bit_count(), flow.trail.flags & ONCE)):
        if len(alike := kinds.setdefault(flow.kind, {})) < _MOST_OF_KIND:
            alike.setdefault(likeness(flow), flow)
    return [flow for alike in kinds.values() for flow in alike.values()]


def likeness(flow: Flow) -> tuple[object, ...]:
    flags, source = flow.trail.flags & (ONCE | WRITTEN | ELEMENT | KEY), flow.root
    is_own_cause = source.kind in ("state", "turn") and not flags & ONCE
    return source.kind, flow.trail.evidence, flags, source.step.place if is_own_cause else None


def _influences(walk: Walk, start: Thunk) -> Influences:
    found, seen = Influences(), set[Atom]()
    pending = list(_read(start))
    _add_switches(found, walk, tuple(pending), None)
    for atom, trail in pending:
        if atom in seen:
            continue
        seen.add(atom)
        if len(seen) > _BUDGET:
            found.gaps.append((Unknown(reason=OUT_OF_BUDGET), trail))
            break
        if isinstance(atom, Taint) and atom.kind != SEARCH:
            if atom.kind not in (*ORDER_KINDS, "set", "json"):
                found.flows.append(flow_of(atom, trail))
            continue
        if (isinstance(atom, Unknown) and is_gap(atom)) or members.class_of(one(atom)):
            found.gaps.append((atom if isinstance(atom, Unknown) else Unknown(reason="a whole object"), trail))
        for value, step in _behind(walk, atom):
            _add_switches(found, walk, value, joined(step, trail))
            pending += [
                (inner, joined(before, joined(step, trail)))
                for inner, before in value
                if not isinstance(inner, Const) and inner not in seen
            ]
    return Influences(_surest(found.flows), found.gaps[:_MOST_OF_KIND])


def _add_switches(found: Influences, walk: Walk, value: Value, onward: Trail | None) -> None:
    for atom, trail in value if has_rival_constants(value) else ():
        if isinstance(atom, Const) and trail and trail.flags & WRITTEN:
            more = switched(walk, trail, onward)
            found.flows += more.flows
            found.gaps += more.gaps


def switched(walk: Walk, trail: Trail, onward: Trail | None = None) -> Influences:
    """A field that holds one of several constants is state, if one of them is stored between two requests.

    If it is stored at some other time after set-up, the field's rate is unknown.
    """
    steps = trail.steps()
    write = first_write(steps)
    own = [step for step in steps[: steps.index(write)] if step.routine is write.routine] if write else []
    if not write or not write.routine or own[1:] or not _stores_literal([*own, write][0]):
        return Influences()
    way = reduce(joined, [*steps[steps.index(write) + 1 :], onward], None)
    if is_between_requests(walk, write):
        source = Taint("state", write.flagged(write.flags, "another value is stored here"), cause=SWITCH)
        return Influences([flow_of(source, way)])
    unknown = Unknown(reason="a mode or flag that may be changed between two requests", origin=write)
    return Influences(gaps=[] if is_set_up(write.routine) else [(unknown, way)])


def _stores_literal(store: Step) -> bool:
    """`self.mode = "plan"` or `self.mode = Mode.PLAN`. What is worked out and then kept is a cache, and no mode."""
    routine, node = store.routine, store.node
    if not routine or not node or node.op not in ("put", "bind"):
        return False
    return constant(routine, node.args[-1]) is not None or last_name(routine, node.args[-1]).isupper()


def _read(read: Thunk) -> Value:
    """A history is known by its name, and its messages are not looked for."""
    return read.frame.walk.semantics.collection(read.frame, read.node) if isinstance(read, Ref) else read()


def _behind(walk: Walk, atom: Atom) -> Iterable[tuple[Value, Step | None]]:
    """A mapping or an object that is handed over whole is not opened."""
    if isinstance(atom, Text):
        return [(part, None) for part in atom.parts]
    if isinstance(atom, Seq):
        items, carried = sequences.loaded(atom)
        return [*((item.read(), None) for item in items), (carried, None)]
    if isinstance(atom, Rec) and _is_query(atom):
        return [(_read(read), None) for read in atom.fields.values()]
    if isinstance(atom, Taint):
        return [(_read(read), atom.step) for read in atom.cause]
    if isinstance(atom, Unknown):
        step = atom.origin and key_step(atom)
        return [*((read(), None) for read in atom.inputs), *((_read(read), step) for read in atom.keys)]
    if isinstance(atom, Choice) and (is_filter(atom) or not atom.sides[1] or any(map(_is_literal, atom.sides))):
        return [(Ref(atom.condition.frame, test)(), atom.step.flagged(KEY)) for test in tests_of(atom)]
    return []


def _is_query(record: Rec) -> bool:
    """A few entries that are written out as an argument, as in `find({"owner": user_id})`."""
    routine, node = (record.step.routine, record.step.node) if record.step else (None, None)
    if not routine or not node or node.op != "record" or record.base or len(record.fields) > _MOST_IN_QUERY:
        return False
    holders = (holder for holder in routine.nodes if holder.op in ("call", "record"))
    return any(routine.nodes[given] is node for holder in holders for given in holder.args)


def key_step(unknown: Unknown) -> Step:
    """The call that its keys were given to. A part of what a call gives may owe nothing to any one argument."""
    assert unknown.origin
    step = unknown.origin.flagged(KEY)
    if unknown.reason in (OUT_OF_BUDGET, RECURSIVE):
        return step.doubted(Evidence.UNREAD_CALL, "the call at {at} was not read, and may not use the value")
    return step


def _is_literal(side: Value) -> bool:
    """An object that one branch touched is merged too, and owes nothing to that branch's test."""
    return bool(side) and all(isinstance(atom, Const | Choice) for atom, _ in side)


def is_filter(choice: Choice) -> bool:
    """Whether it picks the entries of a collection."""
    routine = choice.condition.frame.routine
    is_collection = any(has(side, (Seq, Rec, Text)) and not members.class_of(side) for side in choice.sides)
    return choice.is_filter or (is_collection and any(tests_element(routine, test) for test in tests_of(choice)))


def tests_of(choice: Choice) -> list[int]:
    """Its condition, or for an early exit the conditions of the branch that takes it."""
    routine, index = choice.condition.frame.routine, choice.condition.node
    if (node := routine.nodes[index]).op != "guard":
        return [index]
    outer = [guard for _, guard in guards(routine, node) if AFTER_EXIT not in guard.names]
    return [guard.args[0] for guard in (node, *outer) if guard.value in ("if", "unless")]
