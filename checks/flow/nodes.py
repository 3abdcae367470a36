"""What each kind of node evaluates to."""

import re
from functools import partial

from . import (
    calls,
    conditions,
    containers,
    fallbacks,
    hints,
    histories,
    keyed,
    loops,
    members,
    mutations,
    named,
    operators,
    parameters,
    roles,
    schemas,
    scopes,
    sequences,
    texts,
)
from .frames import Frame, Ref
from .ir import NONE, SPREAD_KEYS, Node
from .project import Routine
from .syntax import constant, is_in_handler, last_name, mapping_behind, unwrap
from .trails import UNPROVEN
from .values import UNKNOWN, Const, Func, Rec, Text, Unknown, Value, has, one, riders, shapes, via, without
from .walk import Evaluator

_WORDS_OF_PROSE = 7
_OTHER_ROLE = re.compile(rb"""(?:\[|\.get\()["'](?:assistant|agent|ai|bot)["']|\w\.assistant\b""")


def _const(frame: Frame, index: int, node: Node) -> Value:
    if isinstance(node.value, str) and node.value.count(" ") >= _WORDS_OF_PROSE:
        frame.walk.met_prose()
    return one(Const(node.value, frame.routine.step(node, "") if isinstance(node.value, str) else None))


def _bind(frame: Frame, index: int, node: Node) -> Value:
    name = str(node.value)
    note = "is returned here" if not name else "" if name.startswith("<") else f"is assigned to `{name}`"
    return via(frame[node.args[0]], frame.routine.step(node, note))


def _typed(frame: Frame, index: int, node: Node) -> Value:
    value, annotation = node.args
    held = frame[value] if value != NONE else UNKNOWN
    if hints.is_set_of_numbers(frame, annotation):
        return without(held, frozenset({"set", "order"}))
    is_field = frame.routine.function.kind == "statement" and frame.routine.cls is not None
    if is_field and containers.is_empty_set(frame.walk, held):  # it is there to be filled, maybe out of view
        return held + hints.described(frame, annotation)
    return hints.refined(frame, held, annotation)


def _get(frame: Frame, index: int, node: Node) -> Value:
    routine, key = frame.routine, str(node.value)
    if roles.is_relayed_content(frame, node.args[0], key):
        return UNKNOWN
    if key == "length":
        return containers.counted(frame, routine.step(node, ""), node.args[0])
    step = routine.step(node, "")
    value = members.member(frame.walk, conditions.narrowed(frame, node), key, step) or UNKNOWN
    if key == "user" and _OTHER_ROLE.search(routine.text):  # one half of an exchange
        return value
    value = named.by_name(frame.walk, step.place, value, key, last_name(routine, node.args[0]))
    return named.read_from(frame, node.args[0], step, value)


def _index(frame: Frame, index: int, node: Node) -> Value:
    if last_name(frame.routine, node.args[0]) in schemas.TELLING_TYPES:
        return schemas.telling_type(frame, index)
    if (entries := keyed.admitted(frame, index)) is not None:
        return entries or UNKNOWN
    return members.subscript(frame.walk, frame[node.args[0]], Ref(frame, node.args[1]), frame.routine.step(node, ""))


def _text(frame: Frame, index: int, node: Node) -> Value:
    steps = tuple(sequences.step_of(frame, part, node) for part in node.args)
    parts = tuple(texts.printed(frame.walk, frame[part], step) for part, step in zip(node.args, steps, strict=True))
    is_fallback = node.guard != NONE and (
        is_in_handler(frame.routine, node) or fallbacks.is_made_up_name(frame, node, parts)
    )
    return one(Text(parts, steps), frame.routine.step(node, "", UNPROVEN) if is_fallback else None)


def _list(frame: Frame, index: int, node: Node) -> Value:
    entries = [
        (
            partial(histories.collection, frame, item) if name else Ref(frame, item),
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
    step = frame.routine.step(node, "is stored here", UNPROVEN * fallbacks.fills_gap(frame, node))
    return mutations.put(frame.walk, frame[target], frame[key], Ref(frame, value), step)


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
    "get": _get,
    "index": _index,
    "slice": sequences.sliced,
    "call": calls.call,
    "text": _text,
    "list": _list,
    "record": _record,
    "operator": operators.operate,
    "choice": conditions.choice,
    "guard": lambda frame, index, node: UNKNOWN,
    "element": loops.element,
    "carried": loops.carried,
    "looped": loops.looped,
    "put": _put,
    "touch": mutations.touch,
}
