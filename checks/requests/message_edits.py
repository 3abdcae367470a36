"""New text for an opening message of a history that was built somewhere else, as a hook or a middleware gives it."""

import re
from typing import NamedTuple

from ..evaluate.frames import Frame
from ..evidence import Evidence
from ..index.project import Routine
from ..index.roles import is_from_end, message_asked, searched_from_front, speakers_under
from ..index.syntax import (
    constant,
    guards,
    ingredients,
    is_in_handler,
    is_length,
    keyword,
    last_name,
    list_copied_by,
    loops,
    member_read,
    unwrap,
    words_in,
)
from ..index.trails import Doubt
from ..ir.nodes import LEAVES_EARLY, NONE, SPREAD_KEYS, Node
from .context import is_history, is_in_system_branch, turns_a_list_round

_MOST_COPIES = 4
_NEARBY_NODES = 12
_FINDS = ("next", "find", "findIndex")
_NEWEST = re.compile(r"(?:\b|_)(?:last|latest|newest)|Last")


class Edit(NamedTuple):
    role: str
    content: int
    """The node of the new text."""
    doubt: Doubt | None = None


def edit_at(frame: Frame, index: int) -> Edit | None:
    """What a store, an update or a changed copy gives to the system message, or to the user's first."""
    routine, node = frame.routine, frame.routine.nodes[index]
    if node.op == "put" and constant(routine, node.args[1]) == "content":
        message, content = node.args[0], _added_by(routine, node)
    elif node.op == "put" and constant(routine, node.args[1]) == "text":
        message, content = _message_of_block(routine, node.args[0]), node.args[2]
    elif node.op in ("record", "call") and "content" in node.names:
        message, content = _original(frame, index), keyword(node, "content")
    else:
        return None
    if message == NONE:
        return None
    step = routine.step(node)
    after_error = step.doubting(Evidence.RARE_PATH, "the message at {at} is rewritten only after an error")
    doubt = after_error if is_in_handler(routine, node) else None
    role = _opening_role(frame, message)
    if role == "system" or is_in_system_branch(routine, node, last_name(routine, message)):
        return Edit("system", content, doubt)
    if role == "user" or _is_at_first_user(frame, node):
        once = step.doubting(Evidence.SETTLED, "the edit at {at} may be made only once")
        return Edit("user", content, once if _may_run_once(frame, node) else doubt)
    return None


def _message_of_block(routine: Routine, block: int) -> int:
    """The `message` of `message.content[0]` or of `for block in message.content`, or NONE."""
    node = routine.nodes[unwrap(routine, block)]
    blocks = (
        node.args[0] if node.op == "index" else routine.nodes[node.args[0]].args[0] if node.op == "element" else NONE
    )
    owner, key = member_read(routine, routine.nodes[unwrap(routine, blocks)]) if blocks != NONE else (NONE, None)
    return owner if key == "content" else NONE


def _is_at_first_user(frame: Frame, inside: Node) -> bool:
    """A loop from the front of a history acts on a user's message, and stops."""
    routine = frame.routine
    loop = routine.nodes[at] if (at := next(iter(loops(routine, inside)), NONE)) != NONE else None
    if not loop or loop.value != "for" or LEAVES_EARLY not in loop.names or not is_history(frame, loop.args[0]):
        return False
    is_user = any(guard > at and known[:2] == ("user", True) for guard, known in speakers_under(routine, inside))
    is_backwards = is_from_end(routine, ingredients(routine, loop.args[0], _NEARBY_NODES))
    return is_user and not is_backwards and not _may_seek_newest(routine)


def _may_run_once(frame: Frame, inside: Node) -> bool:
    """It waits for a history of a certain length, for text that is not there yet, or for a flag."""
    routine = frame.routine
    tests = (guard.args[0] for _, guard in guards(routine, inside) if guard.value in ("if", "unless"))
    for node in (routine.nodes[part] for test in tests for part in ingredients(routine, test, _NEARBY_NODES)):
        is_comparison = node.op == "operator" and bool(node.args[1:])
        if is_comparison and node.value in ("==", "!=", "<=") and is_length(routine, node.args[0]):
            return constant(routine, node.args[1]) != 0
        if is_comparison and node.value in ("in", "not in") and "content" in words_in(routine, node.args[1])[:3]:
            return True
        if node.op in ("get", "param", "name") and frame.walk.models.says("once", str(node.value)):
            return True
    return False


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


def _opening_role(frame: Frame, message: int, copies: int = _MOST_COPIES) -> str:
    routine = frame.routine
    if frame.walk.models.says("system_message", last_name(routine, message)):
        return "system"
    node = routine.nodes[source := unwrap(routine, message)]
    if (original := _copied_by(frame, node)) != NONE:
        return _opening_role(frame, original, copies - 1) if copies else ""
    if _is_at(frame, node, 0):
        return "system"  # or else it opens the history
    if _is_at(frame, node, 1) and routine.nodes[unwrap(routine, node.args[0])].op != "list":
        return "user"
    is_picked = node.op == "index" or (node.op == "call" and last_name(routine, source) in _FINDS)
    wanted = searched_from_front(routine, choice := _choice_in(routine, node)) if is_picked else set()
    if ("user", True) in wanted:
        is_first = node.op == "call" or choice == node.args[0] or _is_first_match(routine, choice)
        return "user" if is_first and not _may_seek_newest(routine) else ""
    return "system" if ("system", True) in wanted else ""


def _is_first_match(routine: Routine, position: int) -> bool:
    node = routine.nodes[source := unwrap(routine, position)]
    if node.op == "looped":
        return LEAVES_EARLY in routine.nodes[node.args[0]].names
    return constant(routine, node.args[1]) == 0 if node.op == "index" else last_name(routine, source) in _FINDS


def _may_seek_newest(routine: Routine) -> bool:
    """The newest message is the right place for what changes, so any sign of it in the function is enough."""
    names = (word for word in (routine.name, *routine.words) if isinstance(word, str) and word.isidentifier())
    from_end = (node for node in routine.nodes if node.op == "index" or (node.op, node.value) == ("operator", "-"))
    is_counted = any(constant(routine, node.args[-1]) == (-1 if node.op == "index" else 1) for node in from_end)
    return turns_a_list_round(routine) or is_counted or any(map(_NEWEST.search, names))


def _choice_in(routine: Routine, pick: Node) -> int:
    """What decides the entry that `next(found)`, `found[0]` or `messages[at]` gives."""
    if pick.op == "call":
        return pick.args[1] if pick.args[1:] else NONE
    position = constant(routine, pick.args[1])
    return pick.args[1] if position is None else pick.args[0] if position == 0 else NONE


def _is_at(frame: Frame, node: Node, position: int) -> bool:
    """`messages[position]` or `messages.pop(position)`"""
    routine = frame.routine
    callee = routine.nodes[node.args[0]] if node.op == "call" and len(node.args) == 2 else None
    is_taken = callee is not None and callee.op == "get" and callee.value == "pop"
    if not (node.op == "index" or is_taken) or constant(routine, node.args[1]) != position:
        return False
    messages = (callee or node).args[0]
    made = routine.nodes[unwrap(routine, messages)]
    if made.op in ("index", "element"):  # a pair's half
        return False
    is_grown = made.op == "list" and len(made.args) > 1
    is_mapped = made.op == "looped" and not turns_a_list_round(routine)
    original = routine.nodes[made.args[0]].args[0] if is_mapped else list_copied_by(routine, made)
    named = (messages, NONE if is_grown else original)
    says, names = frame.walk.models.says, (last_name(routine, each) for each in named)
    return any(says("history", name) and not says("incoming", name) for name in names)
