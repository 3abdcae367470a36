"""Writes that the walk cannot follow. They leave the value as it was, with a mark that makes an `unknown` part."""

from ..index.syntax import imported_name, is_result_used
from ..index.trails import LOST_WRITE, Step
from ..ir.nodes import NONE, Node
from . import calls, members, sequences
from .frames import Frame
from .values import Buffer, Rec, Seq, Value, atoms, gap, has, lazy, one, ready, riders, shapes, via

REASON = "a write that could not be followed"
_ONLY_READS = ("reports", "records", "observes", "shows", "saves", "stores", "sends", "prints")


def after(before: Value, write: Step) -> Value:
    """An empty list or mapping has no entry to carry the mark, so it gets an unknown one."""
    mark = Step(write.place, "", LOST_WRITE, write.routine, write.node)
    marked, filling = via(before, mark), gap(REASON, mark)
    if any(each.width == 0 for each in atoms(before, Seq)):
        return marked + sequences.many(ready(filling))
    if any(not (each.fields or each.base or each.spread or each.entry) for each in atoms(before, Rec)):
        return marked + one(Rec({}, filling))
    return marked


def may_fill(frame: Frame, call: int, argument: Value) -> bool:
    """Whether a call that is out of view is made for what it does to an argument, as its result is dropped."""
    routine = frame.routine
    if has(argument, Buffer):
        return True
    names = imported_name(routine, call).split(".")
    only_reads = (frame.walk.models.says(topic, name) for topic in _ONLY_READS for name in names[-2:])
    return not (is_result_used(routine, call) or members.class_of(argument) or any(only_reads))


def through_other_name(frame: Frame, node: Node) -> Value:
    before, key, call, write = frame[node.args[0]], node.names[1], int(node.names[2]), frame.routine.step(node)
    if call != NONE and not _changes_arguments(frame, call, before):
        return before
    if not key:
        return after(before, write)
    member = lazy(lambda: after(members.stored_in(frame.walk, before, key), write))
    return one(Rec({key: member}, shapes(before), cls=members.class_of(before))) + riders(before)


def _changes_arguments(frame: Frame, call: int, inside: Value) -> bool:
    """A function of the project that writes to none of its parameters leaves what is inside them alone."""
    functions = calls.functions_behind(frame, frame.routine.nodes[call].args[0])
    if not functions:
        return may_fill(frame, call, inside)
    return any(
        parameter.name in each.routine.function.exits
        for each in functions
        for parameter in each.routine.function.parameters[each.routine.has_receiver :]
    )
