"""Breakpoints that are written into the kept history on each turn, and never taken out again."""

import re
from collections.abc import Iterator

from ..flow.frames import Frame
from ..flow.ir import CONSTRUCTOR, NONE, Node
from ..flow.project import Routine
from ..flow.syntax import constant, guards, ingredients, last_name, loops, spelling, unwrap
from ..flow.trails import Step

_MARKER = "cache_control"
_REMOVED = re.compile(
    rb"""(?:pop\(\s*|\bdel(?:ete)? [^\n]{0,200}|!==? ?|not in [^\n]{0,200})["'.]cache_control|cache_control\W*= None"""
)


def lingering_markings(frame: Frame) -> Iterator[list[Step]]:
    """For each, the step of the marker and that of the turn's new message."""
    routine = frame.routine
    for append in (routine.nodes[index] for index in routine.calls):
        history = _kept_history(frame, append)
        for node in _markings(routine, append, history) if history else ():
            files = frame.walk.project.mentioning(_MARKER, routine.file)
            if not any(_REMOVED.search(file.source) for file in files):
                yield [
                    routine.step(node, "a breakpoint is set here"),
                    routine.step(append, "in a history that is kept"),
                ]


def _kept_history(frame: Frame, call: Node) -> str:
    """The name of the history that a call appends to, if it outlives the turn and is sent as it is."""
    routine, callee = frame.routine, frame.routine.nodes[call.args[0]]
    if callee.op != "get" or frame.walk.models.behaviour(f"?.{callee.value}") != "append" or len(call.args) != 2:
        return ""
    name = _name_of(routine, callee.args[0])
    for request in (routine.nodes[index] for index in routine.calls):
        sent = request.args[request.names.index("messages") + 1] if "messages" in request.names else NONE
        if sent == NONE or name != _name_of(routine, sent):
            continue
        is_attribute = name.startswith(("self.", "this.")) and routine.name != CONSTRUCTOR
        is_attribute &= not re.search(rf"{re.escape(name)}\s*=[^=]".encode(), routine.text)
        is_carried = any(node.op == "carried" and node.value == name for node in routine.nodes)
        if is_attribute or (is_carried and not set(loops(routine, call)).isdisjoint(loops(routine, request))):
            return name
    return ""


def _name_of(routine: Routine, index: int) -> str:
    """A variable's name, or that of the one that it is another name for."""
    while routine.nodes[index].op in ("put", "touch"):
        index = routine.nodes[index].args[0]
    source = unwrap(routine, index)
    is_alias = source != NONE and routine.nodes[source].op in ("get", "carried", "param")
    return spelling(routine, source if is_alias else index)


def _markings(routine: Routine, append: Node, history: str) -> Iterator[Node]:
    """Markers in the new message itself, or stored into the last one, with no condition that could thin them out."""
    written = (routine.nodes[index] for index in ingredients(routine, append.args[1], 20))
    found = [node for node in written if node.op == "record" and _MARKER in node.names and node.guard == append.guard]
    for node in routine.nodes:
        if node.op == "put" and constant(routine, node.args[1]) == _MARKER and constant(routine, node.args[2]) is None:
            is_each_turn = loops(routine, node) == loops(routine, append)
            found += [node] if is_each_turn and history == _list_ended_by(routine, node.args[0]) else []
    for node in found:
        tests = (guard.args[0] for _, guard in guards(routine, node) if guard.value in ("if", "unless"))
        if all(last_name(routine, test) == "isinstance" for test in tests):
            yield node


def _list_ended_by(routine: Routine, index: int) -> str:
    """The name of the list in `messages[-1]["content"][-1]`."""
    name = ""
    while index != NONE and (node := routine.nodes[unwrap(routine, index)]).op in ("get", "index"):
        if node.op == "index":
            name = _name_of(routine, node.args[0]) if constant(routine, node.args[1]) == -1 else ""
        index = node.args[0]
    return name
