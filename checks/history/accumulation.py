"""Breakpoints that are written into the kept history on each turn, and never taken out again."""

from collections.abc import Iterator

from ..evaluate import callers
from ..evaluate.frames import Frame
from ..evaluate.parameters import passed_by
from ..index.project import Routine
from ..index.syntax import (
    constant,
    guards,
    ingredients,
    is_length,
    last_name,
    list_copied_by,
    loops,
    member_read,
    spelling,
    stores_of,
    unwrap,
    words_in,
)
from ..index.trails import Step
from ..ir.nodes import CALLS, CONSTRUCTOR, IN_PLACE, NONE, Node
from ..requests.breakpoints import routines_with_markers
from ..requests.context import sends_each_pass

_MARKER = "cache_control"
_IS_SET, _IS_KEPT = "a breakpoint is set here", "in a history that is kept"
_MOST_CALLERS_UP = 2


def accumulating_markings(frame: Frame) -> Iterator[list[Step]]:
    """For each, the steps from the marker to the history that keeps it."""
    found = dict(_through_shared_list(frame)) | dict(_beside_append(frame))
    routines = routines_with_markers(frame.walk, frame.routine.file) if found else ()
    if not any(removes_marker(routine, node) for routine in routines for node in routine.nodes):
        yield from found.values()


def removes_marker(routine: Routine, node: Node) -> bool:
    """`pop`, `del`, a store of None, or a copy that leaves the key out."""
    if node.op == "put" and constant(routine, node.args[1]) == _MARKER:
        return routine.nodes[node.args[2]].op == "const" and not routine.nodes[node.args[2]].value
    if (
        node.op == "bind" and node.value != _MARKER and str(node.value).startswith("_")
    ):  # `{ cache_control: _, ...rest }`
        return member_read(routine, routine.nodes[node.args[0]])[1] == _MARKER
    is_removal = node.op == "call" and last_name(routine, node.args[0]) in ("pop", "delete")
    is_filter = node.op == "operator" and node.value in ("!=", "not in")
    given = node.args[1:2] if is_removal or is_filter else ()
    return any(_MARKER in words_in(routine, each)[:6] for each in given)


def _is_appended_to(frame: Frame, name: str) -> bool:
    """Anywhere in the same file."""
    file, wanted = frame.routine.file, (f"{name}.append", f"{name}.push")
    units = (unit for method in ("append", "push") for unit in file.units_referring(CALLS, method))
    naming = (unit for unit in units if name.rpartition(".")[2].encode() in file.text_of(unit))
    routines = (routine for unit in naming for routine in frame.walk.project.routines(file, unit))
    return any(spelling(routine, call) in wanted for routine in routines for call in routine.calls)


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
    is_carried = is_carried and sends_each_pass(frame, source.args[0])  # and is no loop that converts messages
    return (
        [routine.step(use, _IS_KEPT)]
        if (is_carried or _is_attribute(routine, name)) and _is_appended_to(frame, name)
        else []
    )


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
    stored = (routine.nodes[store.args[2]] for store in stores_of(routine, name.rpartition(".")[2]))
    return is_own and all(value.op in ("touch", "put") or IN_PLACE in value.names for value in stored)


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
