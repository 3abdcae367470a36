"""New text for the system message of a history that was built somewhere else, as a hook or a middleware gives it."""

from ..flow.frames import Frame
from ..flow.ir import NONE, SPREAD_KEYS, Node
from ..flow.project import Routine
from ..flow.roles import is_found_as_system, message_asked
from ..flow.syntax import constant, keyword, last_name, list_copied_by, member_read, unwrap
from .clues import is_in_system_branch

_MOST_COPIES = 4


def new_content(frame: Frame, index: int) -> int:
    """The node of the text that a store, an update or a changed copy gives to the system message, or NONE."""
    routine, node = frame.routine, frame.routine.nodes[index]
    if node.op == "put" and constant(routine, node.args[1]) == "content":
        message, content = node.args[0], _added_by(routine, node)
    elif node.op in ("record", "call") and "content" in node.names:
        message, content = _original(frame, index), keyword(node, "content")
    else:
        return NONE
    is_system = message != NONE and (
        _is_opening(frame, message) or is_in_system_branch(routine, node, last_name(routine, message))
    )
    return content if is_system else NONE


def _added_by(routine: Routine, store: Node) -> int:
    """What `messages[0]["content"] += ...` adds. The old text would be read as that of any message in the list."""
    value = routine.nodes[store.args[2]]
    is_named = routine.nodes[unwrap(routine, store.args[0])].op in ("param", "name", "get", "record")
    if value.op != "operator" or value.value != "+" or len(value.args) != 2 or is_named:
        return store.args[2]
    return value.args[1] if member_read(routine, routine.nodes[value.args[0]])[1] == "content" else store.args[2]


def _original(frame: Frame, index: int) -> int:
    """The message whose other fields go with this content."""
    routine, node = frame.routine, frame.routine.nodes[index]
    if "role" in node.names:
        return message_asked(routine, routine.nodes[unwrap(routine, keyword(node, "role"))])
    if node.op == "call" or node.names[0] == SPREAD_KEYS:
        return _copied_by(frame, node)
    users = (routine.nodes[user] for user in routine.users.get(index, ()))
    return next((found for user in users if (found := _copied_by(frame, user)) not in (NONE, index)), NONE)


def _copied_by(frame: Frame, node: Node) -> int:
    """The `message` of `{**message}`, `message | more`, `dict(message)` or `message.copy()`, or NONE."""
    routine = frame.routine
    if node.op == "put" or (node.op, node.value) == ("operator", "|"):
        return node.args[0]
    if node.op == "record":
        return node.args[0] if node.names[:1] == (SPREAD_KEYS,) else NONE
    if node.op != "call" or not frame.walk.models.says("copies", last_name(routine, node.args[0])):
        return NONE
    callee = routine.nodes[node.args[0]]
    if node.names[:1] == ("",) and routine.nodes[node.args[1]].op != "record":
        return node.args[1]
    return callee.args[0] if callee.op == "get" else NONE


def _is_opening(frame: Frame, message: int, copies: int = _MOST_COPIES) -> bool:
    routine = frame.routine
    if frame.walk.models.says("system_message", last_name(routine, message)):
        return True
    node = routine.nodes[source := unwrap(routine, message)]
    if (original := _copied_by(frame, node)) != NONE:
        return copies > 0 and _is_opening(frame, original, copies - 1)
    is_picked = node.op == "index" or (node.op == "call" and last_name(routine, source) in ("next", "find"))
    return _is_first(frame, node) or (is_picked and is_found_as_system(routine, _choice_in(routine, node)))


def _choice_in(routine: Routine, pick: Node) -> int:
    """What decides the entry that `next(found)`, `found[0]` or `messages[at]` gives."""
    if pick.op == "call":
        return pick.args[1] if pick.args[1:] else NONE
    position = constant(routine, pick.args[1])
    return pick.args[1] if position is None else pick.args[0] if position == 0 else NONE


def _is_first(frame: Frame, node: Node) -> bool:
    """`messages[0]` or `messages.pop(0)`, which is the system message or else opens the history."""
    routine = frame.routine
    callee = routine.nodes[node.args[0]] if node.op == "call" and len(node.args) == 2 else None
    is_taken = callee is not None and callee.op == "get" and callee.value == "pop"
    if not (node.op == "index" or is_taken) or constant(routine, node.args[1]) != 0:
        return False
    messages = (callee or node).args[0]
    made = routine.nodes[unwrap(routine, messages)]
    if made.op in ("index", "element"):  # a pair's half
        return False
    is_grown = made.op == "list" and len(made.args) > 1
    named = (messages, NONE if is_grown else list_copied_by(routine, made))
    return any(frame.walk.models.says("history", last_name(routine, each)) for each in named)
