"""Code that edits or leaves out all but the last few messages, so that the change moves with each turn."""

from collections.abc import Iterator

from ..evaluate import calls
from ..evaluate.frames import Frame
from ..index.project import Routine
from ..index.syntax import constant, guards, ingredients, last_name, loops, unwrap
from ..ir.nodes import LEAVES_EARLY, NONE, SPREAD, Node
from ..requests.context import removes_messages
from .ages import Split, split_by
from .counting import added_by, as_slice, from_end
from .windows import Window

_REMOVES = ("pop", "__delitem__")


def edits_in(frame: Frame) -> Iterator[Window]:
    for index, node in enumerate(frame.routine.nodes):
        if node.op == "guard" and (split := split_by(frame, node)):
            if _picks_length(frame.routine, index):
                yield from _of_older(frame, loops(frame.routine, node)[0], split, is_halved=False)
            elif split.is_older:
                yield from _of_older(frame, index, split, is_halved=node.value == "for")
            else:
                yield from _of_recent(frame, index, split)


def _picks_length(routine: Routine, guard: int) -> bool:
    """`content[: LONG if is_recent else SHORT]`"""
    ends = (parts[2] for node in routine.nodes[guard:] if (parts := as_slice(routine, node)) and parts[2] != NONE)
    choices = (node for end in ends if (node := routine.nodes[unwrap(routine, end)]).op == "choice")
    return routine.nodes[guard].value == "if" and any(
        choice.args[0] in (guard, routine.nodes[guard].args[0]) for choice in choices
    )


def _of_older(frame: Frame, guard: int, split: Split, *, is_halved: bool) -> Iterator[Window]:
    routine, says = frame.routine, frame.walk.models.says
    inside = _under(routine, guard)
    helpers = list(_helpers(frame, inside))
    bodies = [(routine, inside), *((helper, helper.nodes) for helper in helpers)]
    if any(_moves_breakpoints(frame, *body) for body in bodies):
        return
    starts = _lists_built(routine, guard)
    if is_halved and removes_messages(frame, inside) and not any(node.op == "guard" for node in inside):
        yield Window(split.node, starts, split.kept)
        return
    if any(_changes_in_place(frame, owner, node) for owner, nodes in bodies for node in nodes):
        reads = ((index, node) for index, node in enumerate(routine.nodes) if node.op in ("param", "get"))
        starts += [index for index, node in reads if says("history", str(node.value))]
    elif not any(_makes_message(frame, node) for _, nodes in bodies for node in nodes):
        is_filtered = any(node.op == "guard" for node in inside) and any(_keeps(routine, node) for node in inside)
        starts = _rejoined(frame, starts) if is_halved and is_filtered else []
    elif is_halved and not any(_stores_by_position(routine, node) for node in inside):
        starts = _rejoined(frame, starts)
    if starts:
        yield Window(split.node, starts, split.kept, is_edit=True)


def _of_recent(frame: Frame, guard: int, split: Split) -> Iterator[Window]:
    """A message goes into the new list only if it is recent."""
    routine = frame.routine
    loop, inside = loops(routine, routine.nodes[guard])[0], _under(routine, guard)
    growths = [node for node in _under(routine, loop) if added_by(routine, node) != NONE]
    if len(growths) == 1 and any(node is growths[0] for node in inside) and _keeps(routine, growths[0]):
        is_cut = LEAVES_EARLY in routine.nodes[loop].names
        yield Window(split.node, _lists_built(routine, guard), split.kept, is_edit=not is_cut)


def _under(routine: Routine, guard: int) -> list[Node]:
    return [node for node in routine.nodes[guard:] if any(index == guard for index, _ in guards(routine, node))]


def _lists_built(routine: Routine, guard: int) -> list[int]:
    """The variables that the loops around a guard have changed, and the lists whose members they may have."""
    own = {guard, *loops(routine, routine.nodes[guard])}
    return [index for index, node in enumerate(routine.nodes) if node.op == "looped" and node.args[0] in own]


def _helpers(frame: Frame, inside: list[Node]) -> Iterator[Routine]:
    """The functions that only older messages are given to. One that all go through is a converter."""
    routine = frame.routine
    called = [last_name(routine, routine.nodes[index].args[0]) for index in routine.calls]
    own = [(last_name(routine, node.args[0]), node) for node in inside if node.op == "call"]
    for name, call in own:
        is_given_one = len(call.args) > 1 and _is_member(routine, call.args[1])
        if is_given_one and called.count(name) == sum(name == other for other, _ in own):
            functions = calls.functions_behind(frame, call.args[0])
            yield from (function.routine for function in functions[:1] if not name[:1].isupper())


def _is_member(routine: Routine, index: int) -> bool:
    """The loop's variable, a part of its pair, or what it is the position of."""
    node = routine.nodes[unwrap(routine, index)]
    parts = [node, *(routine.nodes[unwrap(routine, part)] for part in node.args if node.op == "index")]
    return any(part.op == "element" for part in parts)


def _moves_breakpoints(frame: Frame, routine: Routine, nodes: list[Node]) -> bool:
    """A breakpoint is no part of what is cached, so older messages may lose theirs."""
    words = [word for node in nodes for word in (node.value, *node.names) if isinstance(word, str)]
    callees = (last_name(routine, node.args[0]) for node in nodes if node.op == "call")
    says = frame.walk.models.says
    return any(says("marker", word) for word in words) or any(says("handles_marker", name) for name in callees)


def _changes_in_place(frame: Frame, routine: Routine, node: Node) -> bool:
    says = frame.walk.models.says
    if node.op == "put":
        return says("message_body", str(constant(routine, node.args[1])))
    if node.op != "call" or (method := routine.nodes[node.args[0]]).op != "get":
        return False
    if method.value in _REMOVES and len(node.args) > 1:
        return says("message_body", str(constant(routine, node.args[1])))
    given = (routine.nodes[argument] for argument in node.args[1:])
    return method.value == "update" and any(_makes_message(frame, part) for part in (node, *given))


def _makes_message(frame: Frame, node: Node) -> bool:
    return node.op in ("record", "call") and any(frame.walk.models.says("message_body", name) for name in node.names)


def _stores_by_position(routine: Routine, node: Node) -> bool:
    return node.op == "put" and _is_member(routine, node.args[1])


def _keeps(routine: Routine, node: Node) -> bool:
    """It adds a message as it is, and not its position."""
    if (added := added_by(routine, node)) == NONE or not _is_member(routine, added):
        return False
    read = routine.nodes[unwrap(routine, added)]
    if read.op == "element":
        return last_name(routine, routine.nodes[read.args[0]].args[0]) != "range"
    return constant(routine, read.args[1]) != 0


def _rejoined(frame: Frame, lists: list[int]) -> list[int]:
    """Where the older part meets the recent one again. On its own it is what a summary is made from."""
    routine = frame.routine
    slices = ((index, as_slice(routine, node)) for index, node in enumerate(routine.nodes))
    tails = {index for index, parts in slices if parts and parts[2] == NONE and from_end(frame, parts[1]) is not None}
    found = []
    for index, node in enumerate(routine.nodes):
        if node.op == "touch" and last_name(routine, routine.nodes[node.args[1]].args[0]) == "extend":
            joined = (node.args[0], *routine.nodes[node.args[1]].args[1:])
        elif (node.op == "operator" and node.value == "+") or (node.op == "list" and SPREAD in node.names):
            joined = node.args
        else:
            continue
        has_tail = any(not tails.isdisjoint(ingredients(routine, part)[:6]) for part in joined[1:])
        if has_tail and not set(lists).isdisjoint(_terms(routine, joined)):
            found.append(index)
    return found


def _terms(routine: Routine, joined: tuple[int, ...]) -> Iterator[int]:
    """The lists in `first + older + recent`."""
    for part in (unwrap(routine, part) for part in joined):
        node = routine.nodes[part]
        yield from _terms(routine, node.args) if node.op == "operator" and node.value == "+" else (part,)
