"""Breakpoints that are written into the kept history on each turn, and never taken out again."""

import re
from collections.abc import Iterator

from ..flow import callers
from ..flow.frames import Frame
from ..flow.ir import CONSTRUCTOR, NONE, Node
from ..flow.parameters import passed_by
from ..flow.project import Routine
from ..flow.syntax import (
    constant,
    guards,
    ingredients,
    last_name,
    list_copied_by,
    loops,
    member_read,
    spelling,
    unwrap,
    words_in,
)
from ..flow.trails import Step
from .counting import is_length

_MARKER = "cache_control"
_IS_SET, _IS_KEPT = "a breakpoint is set here", "in a history that is kept"
_MOST_CALLERS_UP = 2
_REMOVED = re.compile(
    rb"""(?:pop\(\s*|\bdel(?:ete)? [^\n]{0,200}|!==? ?|not in [^\n]{0,200})["'.]cache_control|cache_control\W*= None"""
)


def lingering_markings(frame: Frame) -> Iterator[list[Step]]:
    """For each, the steps from the marker to the history that keeps it."""
    found = dict(_through_shared_list(frame)) | dict(_beside_append(frame))
    files = frame.walk.project.mentioning(_MARKER, frame.routine.file) if found else ()
    if not any(_REMOVED.search(file.source) for file in files):
        yield from found.values()


def _beside_append(frame: Frame) -> Iterator[tuple[int, list[Step]]]:
    routine = frame.routine
    for append in (routine.nodes[index] for index in routine.calls):
        history = _kept_history(frame, append)
        for node in _markings(routine, append, history) if history else ():
            yield node.at, [routine.step(node, _IS_SET), routine.step(append, _IS_KEPT)]


def _through_shared_list(frame: Frame) -> Iterator[tuple[int, list[Step]]]:
    """The last message is marked in place, in a list that is the history or holds the same messages."""
    routine = frame.routine
    for node in (node for node in routine.nodes if _stores_marker(routine, node)):
        marked = _list_ended_by(routine, node.args[0])
        if marked != NONE and (steps := _way_to_history(frame, node, marked, _MOST_CALLERS_UP)):
            yield node.at, [routine.step(node, _IS_SET), *steps]


def _way_to_history(frame: Frame, use: Node, messages: int, hops: int) -> list[Step]:
    routine = frame.routine
    origin = _origin(routine, messages)
    source, name = routine.nodes[origin], spelling(routine, origin)
    if not _is_on_each_turn(frame, use, name):
        return []
    if source.op == "param":
        for site in callers.callers_of(frame.walk, routine) if hops else ():
            given = passed_by(site, routine, origin)
            if given != NONE and (steps := _way_to_history(site.frame, site.node, given, hops - 1)):
                return steps
        return []
    is_carried = source.op == "carried" and source.args[0] in loops(routine, use) and not _is_reset(routine, source)
    grows = re.search(rf"{re.escape(name)}\.(append|push)\(".encode(), routine.file.source)
    return [routine.step(use, _IS_KEPT)] if grows and (is_carried or _is_attribute(routine, name)) else []


def _origin(routine: Routine, index: int) -> int:
    """The list whose messages these are: a shallow copy shares them, until one is replaced."""
    is_replaced = False
    while True:
        node = routine.nodes[index := unwrap(routine, index)]
        if node.op == "put":
            index, is_replaced = node.args[0], True
        elif not is_replaced and (copied := list_copied_by(routine, node)) != NONE:
            index = copied
        else:
            return index


def _is_reset(routine: Routine, carried: Node) -> bool:
    """After a pass the variable holds another list, and not the same one grown."""
    return any(
        node.op == "bind" and node.value == carried.value and carried.args[0] in loops(routine, node)
        for node in routine.nodes
    )


def _is_on_each_turn(frame: Frame, use: Node, history: str) -> bool:
    """Its conditions ask only whether caching is on, or what the last message is like."""
    routine, says, name = frame.routine, frame.walk.models.says, history.rpartition(".")[2]
    tests = (guard.args[0] for _, guard in guards(routine, use) if guard.value in ("if", "unless"))
    return all(
        any(word == name or says("handles_marker", word) for word in words_in(routine, test))
        and not any(_counts(routine, routine.nodes[part]) for part in ingredients(routine, test))
        for test in tests
    )


def _counts(routine: Routine, node: Node) -> bool:
    """`len(messages) > 0` only asks whether there is a message."""
    if node.op != "operator" or node.value not in ("%", "<", "<=", ">", ">=", "==", "!="):
        return False
    bound = constant(routine, node.args[-1])
    return not isinstance(bound, str) and not (bound == 0 and is_length(routine, node.args[0]))


def _is_attribute(routine: Routine, name: str) -> bool:
    is_own = name.startswith(("self.", "this.")) and routine.name != CONSTRUCTOR
    return is_own and not re.search(rf"{re.escape(name)}\s*=[^=]".encode(), routine.text)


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
        is_carried = any(node.op == "carried" and node.value == name for node in routine.nodes)
        is_carried &= not set(loops(routine, call)).isdisjoint(loops(routine, request))
        if is_carried or _is_attribute(routine, name):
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
        if _stores_marker(routine, node) and loops(routine, node) == loops(routine, append):
            marked = _list_ended_by(routine, node.args[0])
            found += [node] if marked != NONE and history == _name_of(routine, marked) else []
    for node in found:
        tests = (guard.args[0] for _, guard in guards(routine, node) if guard.value in ("if", "unless"))
        if all(last_name(routine, test) == "isinstance" for test in tests):
            yield node


def _stores_marker(routine: Routine, node: Node) -> bool:
    return node.op == "put" and constant(routine, node.args[1]) == _MARKER and constant(routine, node.args[2]) is None


def _list_ended_by(routine: Routine, index: int) -> int:
    """The list in `messages[-1]["content"][-1]`, or NONE."""
    found = NONE
    while index != NONE:
        node = routine.nodes[unwrap(routine, index)]
        owner = node.args[0] if node.op == "index" else member_read(routine, node)[0]
        if node.op == "index":
            found = owner if constant(routine, node.args[1]) == -1 else NONE
        index = owner
    return found
