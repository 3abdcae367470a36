"""What each kind of node evaluates to. Text and operators are in `stdlib`."""

from functools import partial

from ..index.project import Routine
from ..index.syntax import constant, mapping_behind, spelling, unwrap
from ..ir.nodes import CONSTRUCTOR, NONE, RECEIVERS, SPREAD_KEYS, Node
from . import (
    annotations,
    branches,
    calls,
    classes,
    fallbacks,
    heap,
    keyed,
    loops,
    lost_writes,
    members,
    mutations,
    parameters,
    scopes,
    sequences,
)
from .frames import Arguments, Frame, Ref
from .values import (
    UNKNOWN,
    Const,
    Func,
    Rec,
    Taint,
    Unknown,
    Value,
    atoms,
    gap,
    has,
    one,
    riders,
    shapes,
    union,
    via,
    without,
)
from .walk import Evaluator

_WORDS_OF_PROSE = 5
DECLARED_ONLY = gap("a field that is filled out of view")


def _const(frame: Frame, index: int, node: Node) -> Value:
    if isinstance(node.value, str) and node.value.count(" ") >= _WORDS_OF_PROSE:
        frame.walk.met_prose(node.value)
    elif isinstance(node.value, str) and "\n\n" in node.value:  # it sets sections apart
        frame.writes_text = True
    return one(Const(node.value, frame.routine.step(node, "") if isinstance(node.value, str) else None))


def _bind(frame: Frame, index: int, node: Node) -> Value:
    name = str(node.value)
    note = "is returned here" if not name else "" if name.startswith("<") else f"is assigned to `{name}`"
    return via(frame[node.args[0]], frame.routine.step(node, note))


def _typed(frame: Frame, index: int, node: Node) -> Value:
    value, annotation = node.args
    held = frame[value] if value != NONE else DECLARED_ONLY
    if annotations.is_set_of_numbers(frame, annotation):
        return without(held, frozenset({"set", "order"}))
    is_field = frame.routine.function.kind == "statement" and frame.routine.cls is not None
    is_set = is_field and any(taint.kind == "set" for taint in atoms(held, Taint))
    if is_set and not sequences.listing(frame.walk, held).items:  # it is there to be filled, maybe out of view
        return held + annotations.described(frame, annotation)
    made = frame.routine.nodes[value] if value != NONE else node
    if made.op in ("list", "record") and not made.args and frame.routine.name == CONSTRUCTOR:
        return annotations.described(frame, annotation) + held  # what it will hold, wherever that is added
    return annotations.refined(frame, held, annotation)


def member(frame: Frame, index: int, node: Node) -> Value:
    owner, key, step = branches.narrowed(frame, node), str(node.value), frame.routine.step(node)
    return union([members.member(frame.walk, owner, key, step), heap.guessed(frame.walk, owner, key, step)]) or UNKNOWN


def subscript(frame: Frame, index: int, node: Node) -> Value:
    if (entries := keyed.admitted(frame, index)) is not None:
        return entries or UNKNOWN
    return members.subscript(frame.walk, frame[node.args[0]], Ref(frame, node.args[1]), frame.routine.step(node, ""))


def _list(frame: Frame, index: int, node: Node) -> Value:
    entries = [
        (
            partial(frame.walk.semantics.collection, frame, item) if name else Ref(frame, item),
            bool(name),
            sequences.step_of(frame, item, node),
        )
        for item, name in zip(node.args, node.names, strict=True)
    ]
    return sequences.listed(frame.walk, entries)


def _record(frame: Frame, index: int, node: Node) -> Value:
    record = Rec({}, step=frame.routine.step(node, ""))
    for value, key in zip(node.args, node.names, strict=True):
        if key == SPREAD_KEYS:
            record = Rec({}, one(record), spread=Ref(frame, value), step=record.step)
        else:
            record.fields[key] = Ref(frame, value)
    return one(record, record.step)


def _put(frame: Frame, index: int, node: Node) -> Value:
    target, key, value = node.args
    if (copied := _copied_mapping(frame.routine, key, value)) != NONE and has(frame[copied], Rec):
        return one(Rec({}, shapes(frame[target]), spread=Ref(frame, copied))) + riders(frame[copied])
    step = frame.routine.step(node, "is stored here")
    step = fallbacks.fallback(step) if fallbacks.fills_gap(frame, node) else step
    before, cls = frame[target], members.class_of(frame[target])
    if cls and classes.definer(frame.walk, cls, "__setitem__") and spelling(frame.routine, target) not in RECEIVERS:
        given = Arguments(step, [Ref(frame, key), Ref(frame, value)], caller=frame)
        before = mutations.after_method(frame.walk, before, "__setitem__", given)
    elif (
        cls
        and _is_assignment(frame.routine, node)
        and classes.is_method(frame.walk, cls, str(constant(frame.routine, key)))
    ):
        before = lost_writes.after(before, step)  # a property's setter may write any field
    return mutations.put(frame.walk, before, frame[key], Ref(frame, value), step)


def _is_assignment(routine: Routine, store: Node) -> bool:
    """The other stores put a member back after it was changed in place."""
    return routine.nodes[store.args[2]].op not in ("touch", "put")


def _copied_mapping(routine: Routine, key: int, value: int) -> int:
    """The mapping whose entry this stores as it is, as in `{k: v for k, v in mapping.items() if v}`."""
    halves = [routine.nodes[unwrap(routine, half)] for half in (key, value)]
    if any(half.op != "index" for half in halves) or halves[0].args[0] != halves[1].args[0]:
        return NONE
    pair = routine.nodes[unwrap(routine, halves[0].args[0])]
    if pair.op != "element" or [constant(routine, half.args[1]) for half in halves] != [0, 1]:
        return NONE
    return mapping_behind(routine, pair)


def _function(frame: Frame, index: int, node: Node) -> Value:
    return one(Func(frame.routine.siblings[int(str(node.value))], frame))


EVALUATORS: dict[str, Evaluator] = {
    "const": _const,
    "unknown": lambda frame, index, node: UNKNOWN,
    "param": parameters.parameter,
    "name": lambda frame, index, node: scopes.outer_name(frame, str(node.value)),
    "extern": lambda frame, index, node: one(Unknown(str(node.value), is_import=True)),
    "import": lambda frame, index, node: scopes.imported(
        frame.walk, frame.routine.file, str(node.value), "".join(node.names)
    ),
    "super": lambda frame, index, node: frame[node.args[0]],
    "function": _function,
    "bind": _bind,
    "typed": _typed,
    "get": member,
    "index": subscript,
    "slice": sequences.sliced,
    "call": calls.call,
    "list": _list,
    "record": _record,
    "choice": branches.choice,
    "guard": lambda frame, index, node: UNKNOWN,
    "element": loops.element,
    "carried": loops.carried,
    "looped": loops.looped,
    "put": _put,
    "touch": mutations.touch,
}
