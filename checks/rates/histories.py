"""A replayed history is not looked into: each message is judged where it is built, and finding them all is slow."""

from ..evaluate import callers, parameters, sequences
from ..evaluate.frames import Frame, Ref
from ..evaluate.values import Taint, Value, gap, one, ready
from ..index.syntax import last_name, unwrap
from ..ir.nodes import NONE

_WRAPPERS = ("enumerate", "reversed", "list")


def collection(frame: Frame, index: int) -> Value:
    """The value of a node that is iterated or spread."""
    return unread(frame, index) if is_replayed(frame, index) else frame[index]


def unread(frame: Frame, index: int) -> Value:
    history: Value = frame.walk.memos.setdefault((collection, frame.main, index), _history(frame, index))
    return history


def is_replayed(frame: Frame, index: int, hops: int = 2) -> bool:
    routine, says = frame.routine, frame.walk.models.says
    if index == NONE or (source := unwrap(routine, index)) == NONE:
        return False
    node = routine.nodes[source]
    if node.op == "slice" or (node.op == "operator" and node.value == "or"):
        return is_replayed(frame, node.args[0], hops)
    if node.op == "call" and len(node.args) > 1 and last_name(routine, node.args[0]) in _WRAPPERS:
        return is_replayed(frame, node.args[1], hops)
    if node.op == "get":
        return says("history", str(node.value))
    if node.op == "call":
        return (
            not says("opens_conversation", last_name(routine, source))
            and says("history", last_name(routine, index))
            and not says("builds", last_name(routine, source))
        )
    if node.op != "param" or not says("history", str(node.value)):
        return False
    declared, position = parameters.declaration(routine, source)
    calls = (
        [frame.arguments] if frame.arguments else [site.arguments for site in callers.callers_of(frame.walk, routine)]
    )
    given = [arguments.given(declared.name, position) for arguments in calls]
    return not given or not all(isinstance(read, Ref) and _is_literal(read, hops) for read in given)


def _is_literal(read: Ref, hops: int) -> bool:
    node = read.frame.routine.nodes[unwrap(read.frame.routine, read.node)]
    return node.op == "list" or (node.op == "param" and hops > 0 and not is_replayed(read.frame, read.node, hops - 1))


def _history(frame: Frame, index: int) -> Value:
    step = frame.routine.step(frame.routine.nodes[index], "the history is read here")
    return sequences.many(ready(gap("the history") + one(Taint("history", step))))
