"""Slots that a loop fills: `for key, value in values.items(): text = text.replace("{" + key + "}", value)`."""

from ..evaluate import sequences
from ..evaluate.frames import Frame, Ref
from ..evaluate.values import NOTHING, Thunk, Value, constant_text
from ..index.syntax import ingredients
from ..index.trails import Step
from ..ir.nodes import NONE

_MAX_PASSES = 40


def passes(new: Thunk, step: Step) -> list[tuple[str | None, Thunk]]:
    """What the call at `step` replaces on each pass of its loop, and with what. None stands for unknown text."""
    return [(constant_text(old), value) for old, value in each_pass(new, step)]


def each_pass(new: Thunk, step: Step) -> list[tuple[Value, Thunk]]:
    if not isinstance(new, Ref):
        return [(NOTHING, new)]
    frame, routine = new.frame, new.frame.routine
    users = (routine.nodes[user] for user in routine.users.get(new.node, ()))
    call = next((node for node in users if node.op == "call" and node.at == step.place.at and node.args[2:]), None)
    old = call.args[call.args.index(new.node, 2) - 1] if call and new.node in call.args[2:] else NONE
    element = next((part for part in ingredients(routine, old) if routine.nodes[part].op == "element"), NONE)
    guard = routine.nodes[routine.nodes[element].args[0]] if element != NONE else None
    if guard is None or guard.value != "for":
        return [(NOTHING, new)]
    items = sequences.listing(frame.walk, frame.walk.semantics.collection(frame, guard.args[0])).items
    if not 0 < len(items) <= _MAX_PASSES:
        return [(NOTHING, new)]
    found: list[tuple[Value, Thunk]] = []
    for item in items:
        single = Frame(frame.walk, routine, frame.arguments, frame.receiver, frame.closure, frame.outer)
        single.memo[element] = item.read()
        found.append((single[old], Ref(single, new.node)))
    return found
