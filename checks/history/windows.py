"""Code that cuts a history by counting from its end, so that its first message moves with each turn."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..evaluate.frames import Frame
from ..index.project import Routine
from ..index.syntax import constant, guards, keyword, last_name, spelling, subscripts, unwrap, words_in
from ..ir.nodes import NONE, Node
from ..requests.context import is_history
from .counting import (
    added_by,
    as_slice,
    count_limit,
    count_of,
    from_end,
    holds_positions,
    is_newest_first,
    is_one,
    is_share,
)

_DROPS_OLDEST = ("popleft", "shift", "__delslice__", "splice", "pop")
_MOST_HANDOVERS = 6


@dataclass
class Window:
    index: int
    """The node that cuts or edits."""
    starts: list[int]
    """The nodes that hold the history afterwards."""
    kept: int = NONE
    """The node that says how many messages are left alone."""
    is_edit: bool = False


def windows_in(frame: Frame) -> Iterator[Window]:
    routine = frame.routine
    for index, node in enumerate(routine.nodes):
        if (parts := as_slice(routine, node)) and (is_history(frame, parts[0]) or _is_sent(frame, index)):
            _, start, end = parts
            kept = from_end(frame, start) if end == NONE else _head_of_reversed(frame, parts)
            if (
                kept is not None
                and not is_one(frame, kept)
                and not _is_partitioned(frame, parts[0])
                and not holds_positions(frame, parts[0])
                and not _gives_positions(routine, index)
                and not is_share(routine, kept)
            ):
                yield Window(index, [index], kept)
        elif node.op == "guard" and (kept := _counts_through_tail(frame, node)) is not None:
            yield Window(
                node.args[0], [at for at in routine.users.get(index, ()) if routine.nodes[at].op == "looped"], kept
            )
        elif node.op == "call" and last_name(routine, node.args[0]) == "takeRight" and len(node.args) == 3:
            if is_history(frame, node.args[1]) and not is_one(frame, node.args[2]):
                yield Window(index, [index], node.args[2])
        elif node.op == "call" and last_name(routine, node.args[0]) == "deque" and "maxlen" in node.names:
            if routine.nodes[limit := keyword(node, "maxlen")].value != "maxlen":  # a copy's limit is no new cause
                yield Window(index, [index], limit)
        elif node.op == "call" and (kept := _left_after_drop(frame, node)) is not None:
            changed = [user for user in routine.users.get(index, ()) if routine.nodes[user].op == "touch"]
            yield Window(index, changed, kept)


def _counts_through_tail(frame: Frame, loop: Node) -> int | None:
    """`[messages[at] for at in range(len(messages) - keep, len(messages))]`"""
    routine = frame.routine
    made = routine.nodes[loop.args[0]] if loop.value == "for" else loop
    if made.op != "call" or last_name(routine, made.args[0]) != "range" or len(made.args) != 3:
        return None
    kept = from_end(frame, made.args[1]) if is_history(frame, made.args[2]) else None
    added = (
        added_by(routine, node) for node in routine.nodes if node.guard != NONE and routine.nodes[node.guard] is loop
    )
    is_taken = any(entry != NONE and routine.nodes[entry].op == "index" for entry in added)
    return kept if is_taken and kept is not None and not is_one(frame, kept) else None


def _head_of_reversed(frame: Frame, parts: tuple[int, int, int]) -> int | None:
    subject, start, end = parts
    is_head = (start == NONE or constant(frame.routine, start) == 0) and from_end(frame, end) is None
    return end if is_head and is_newest_first(frame.routine, subject) else None


def is_cut_again(frame: Frame, window: Window, later: Frame, index: int) -> bool:
    """Whether a later node keeps a tail that may be as short, which hides the first cut."""
    parts = as_slice(later.routine, later.routine.nodes[index])
    kept = from_end(later, parts[1]) if parts and parts[2] == NONE else None
    if kept is None or window.is_edit:
        return False
    first, second = count_of(frame, window.kept), count_of(later, kept)
    return first is None or second is None or second <= first


def _is_sent(frame: Frame, index: int, depth: int = 0) -> bool:
    """Whatever a list is called, it is a history once it is given as one."""
    routine = frame.routine
    for at in routine.users.get(index, ()) if depth < _MOST_HANDOVERS else ():
        user = routine.nodes[at]
        if user.op == "call" and any(keyword(user, name) == index for name in ("messages", "history")):
            return True
        if user.op == "call" and frame.walk.models.says("model_input", last_name(routine, at)):
            return keyword(user, "input") == index
        if user.op in ("bind", "choice", "touch") and _is_sent(frame, at, depth + 1):
            return True
    return False


def _gives_positions(routine: Routine, cut: int) -> bool:
    """`for at in marked[-3:]: messages[at]`"""
    keys = subscripts(routine)
    return any(key.op == "element" and unwrap(routine, routine.nodes[key.args[0]].args[0]) == cut for key in keys)


def _is_partitioned(frame: Frame, subject: int) -> bool:
    """The older part is taken too, to be summarised or kept, so this is no plain window."""
    routine, name = frame.routine, spelling(frame.routine, subject)
    read = (node for index, node in enumerate(routine.nodes) if index in routine.users)  # and not only deleted
    slices = filter(None, (as_slice(routine, node) for node in read))
    return any(spelling(routine, other) == name and from_end(frame, end) is not None for other, _, end in slices)


def _left_after_drop(frame: Frame, call: Node) -> int | None:
    """For a call that removes the oldest messages, the node of how many stay (NONE if only its condition says)."""
    routine, callee = frame.routine, frame.routine.nodes[call.args[0]]
    if callee.op != "get" or callee.value not in _DROPS_OLDEST or not is_history(frame, callee.args[0]):
        return None
    position = constant(routine, call.args[1]) if len(call.args) > 1 else None
    is_from_start = callee.value == "__delslice__" and position is None and routine.nodes[call.args[1]].op == "const"
    is_front = callee.value in ("popleft", "shift") or position in (0, 1) or is_from_start
    innermost = next((guard for _, guard in guards(routine, call)), None)
    if innermost and innermost.value == "while" and "role" in words_in(routine, innermost.args[0]):
        return None  # it only moves the start of a cut on to a user's message
    if is_front and len(call.args) == 3 and (kept := _end_of_drop(frame, call.args[2])) is not None:
        is_window = not (is_one(frame, kept) or is_share(routine, kept) or _is_partitioned(frame, callee.args[0]))
        return kept if is_window else None
    limit = count_limit(frame, call) if is_front else None
    # These limits only ask whether there is one to drop.
    return NONE if limit is not None and constant(routine, limit) not in (0, 1) else None


def _end_of_drop(frame: Frame, index: int) -> int | None:
    """`del messages[1 : 1 + excess]` spares the system message."""
    node = frame.routine.nodes[unwrap(frame.routine, index)]
    ends = node.args if node.op == "operator" and node.value == "+" else (index,)
    return next((kept for end in ends if (kept := from_end(frame, end)) is not None), None)
