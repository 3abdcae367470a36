"""Breakpoints that one function sets in separate statements, and that add up to more than a request may hold."""

from ..evaluate import calls
from ..evaluate.frames import Frame
from ..index.project import Routine
from ..index.syntax import constant, guards, last_name
from ..index.trails import Step
from ..ir.nodes import NONE, Node
from ..requests.context import makes_request
from .accumulation import removes_marker


def too_many_markings(frame: Frame, limit: int) -> list[Step]:
    """The markings that can all run for one request, if there are more than the limit and none is taken out again."""
    routine = frame.routine
    requests = [node for node in routine.nodes if node.op == "call" and makes_request(frame, node)]
    own = [each for each in routine.siblings if each is routine or each.parent is routine]
    if not requests or any(removes_marker(each, node) for each in own for node in each.nodes):
        return []
    together: list[Node] = []
    for node in (node for node in routine.nodes if _marks(frame, node) and node.at < requests[-1].at):
        if not any(_exclude_each_other(routine, node, other) for other in together):
            together.append(node)
    is_one_request = len({request.guard for request in requests}) == len(requests)
    return (
        [routine.step(node, "a breakpoint is set here") for node in together]
        if len(together) > limit and is_one_request
        else []
    )


def _marks(frame: Frame, node: Node) -> bool:
    routine = frame.routine
    if node.op == "function":  # a callback that marks one entry of a list
        callback = routine.siblings[int(str(node.value))]
        return callback.name == "lambda" and any(_sets_marker(frame, callback, inner) for inner in callback.nodes)
    if node.op == "call" and frame.walk.models.says("handles_marker", last_name(routine, node.args[0])):
        helpers = [function.routine for function in calls.functions_behind(frame, node.args[0])]
        return any(inner.op == "put" and _sets_marker(frame, each, inner) for each in helpers for inner in each.nodes)
    return _sets_marker(frame, routine, node)


def _sets_marker(frame: Frame, routine: Routine, node: Node) -> bool:
    keys = [constant(routine, node.args[1])] if node.op == "put" else node.names if node.op == "record" else ()
    return any(isinstance(key, str) and frame.walk.models.says("rationed", key) for key in keys)


def _exclude_each_other(routine: Routine, first: Node, second: Node) -> bool:
    """They lie in the two arms of one branch."""
    arms = [
        {(guard.args[0], guard.value) for _, guard in guards(routine, node) if guard.args[0] != NONE}
        for node in (first, second)
    ]
    return any(
        (test, "if" if arm == "unless" else "unless") in arms[1] for test, arm in arms[0] if arm in ("if", "unless")
    )
