"""Code that asks who speaks in a message. It sorts messages that were built, and are judged, somewhere else."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from ..ir.nodes import NONE, SPREAD_KEYS, Node
from ..models import Models
from .project import Routine
from .syntax import asked_once, constant, guards, ingredients, last_name, member_read, spelling, unwrap

SYSTEM_ROLES = ("system", "developer")
_OTHER_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant", "tool": "tool"}
CONTENT = ("content", "parts")
_NEARBY_NODES = 25
_FROM_END = ("-", "reversed", "reverse", "toReversed", "findLast", "findLastIndex")
_AFFIRMS: dict[object, bool] = {
    **dict.fromkeys(("==", "is", "in", "matches", "isinstance"), True),
    **dict.fromkeys(("!=", "is not", "not in"), False),
}


class Speaker(NamedTuple):
    role: str
    is_so: bool
    test: int
    """The node that asks."""


def message_asked(routine: Routine, node: Node) -> int:
    """The message whose role this node reads, or NONE."""
    owner, key = member_read(routine, node)
    return owner if key == "role" else NONE


def role_named(routine: Routine, index: int) -> str:
    """The role that a string, a constant or a message's class stands for, or nothing."""
    written = str(constant(routine, index) or spelling(routine, index).removesuffix(".value").rpartition(".")[2])
    words = written.removesuffix("Message").lower().split("_")
    if any(name in words for name in SYSTEM_ROLES):
        return "system"
    is_variable = written.islower() and routine.nodes[unwrap(routine, index)].op not in ("const", "get")
    return "" if is_variable else _OTHER_ROLES.get("_".join(words), "")


def speakers(routine: Routine, condition: int, *, holds: bool = True) -> list[Speaker]:
    """What is known of who speaks, where a condition holds or where it does not."""
    if (condition := unwrap(routine, condition)) == NONE:
        return []
    node = routine.nodes[condition]
    symbol = node.value if node.op == "operator" else last_name(routine, condition) if node.op == "call" else None
    if symbol == "not":
        return speakers(routine, node.args[0], holds=not holds)
    if symbol in ("and", "or"):
        first, *others = (speakers(routine, part, holds=holds) for part in node.args)
        if (symbol == "and") == holds:
            return [*first, *chain(*others)]
        return [known for known in first if all(known[:2] in (each[:2] for each in other) for other in others)]
    if symbol not in _AFFIRMS or not node.args[1:]:
        return []
    wanted = routine.nodes[unwrap(routine, node.args[-1])]
    if wanted.op == "call" and last_name(routine, wanted.args[0]) == "set" and wanted.args[1:]:
        wanted = routine.nodes[wanted.args[1]]
    options = wanted.args if wanted.op == "list" else () if symbol in ("in", "not in") else node.args[-1:]
    found, is_so = {role_named(routine, option) for option in options}, _AFFIRMS[symbol] == holds
    if is_so and len(found) > 1 and found.isdisjoint(("", "system")):
        return [Speaker("system", False, condition)]
    return [Speaker(found.pop(), is_so, condition)] if len(found) == 1 and all(found) else []


def speakers_under(routine: Routine, inside: Node) -> Iterator[tuple[int, Speaker]]:
    """What the conditions around a node say of who speaks, each with its guard."""
    for index, guard in guards(routine, inside):
        if guard.value in ("if", "unless"):
            yield from ((index, known) for known in speakers(routine, guard.args[0], holds=guard.value == "if"))


def searched_from_front(routine: Routine, index: int) -> set[tuple[str, bool]]:
    """The roles that a search behind this node asks for, or against. One from the end asks for none."""
    parts = ingredients(routine, index, _NEARBY_NODES)
    if is_from_end(routine, parts):
        return set()
    callbacks = [routine.siblings[int(str(node.value))] for at in parts if (node := routine.nodes[at]).op == "function"]
    tests = [(routine, at) for at in parts] + [(each, at) for each in callbacks for at in range(len(each.nodes))]
    return {known[:2] for owner, at in tests for known in speakers(owner, at) if known.test == at}


def is_from_end(routine: Routine, parts: list[int]) -> bool:
    return any(routine.nodes[part].value in _FROM_END for part in parts)


def is_relayed_content(models: Models, routine: Routine, message: int, key: str) -> bool:
    """Whether this reads the content of a message whose role is read too."""
    if key not in CONTENT or (op := routine.nodes[unwrap(routine, message)].op) not in ("element", "index", "param"):
        return False
    asked = _messages_asked(routine)
    if op == "index" and any(_is_first(routine, other) for other in asked):
        return models.says("history", last_name(routine, message))
    return message in asked


@asked_once
def is_singled_out(routine: Routine, message: int) -> bool:
    """Whether the function picks this message by its role, or gives it new content. Its text is then no transcript."""
    if message in _messages_asked(routine) or ("system", True) in searched_from_front(routine, message):
        return True
    users = (routine.nodes[user] for user in routine.users.get(message, ()))
    return any(
        constant(routine, user.args[1]) in CONTENT if user.op == "put" else SPREAD_KEYS in user.names
        for user in users
        if user.op in ("put", "record") and user.args[0] == message
    )


@asked_once
def _messages_asked(routine: Routine) -> frozenset[int]:
    """A role that is only printed, as in a transcript, sorts nothing."""
    asked = (node for index, node in enumerate(routine.nodes) if not _is_only_printed(routine, index))
    return frozenset(message_asked(routine, node) for node in asked) - {NONE}


def _is_only_printed(routine: Routine, index: int) -> bool:
    users = [routine.nodes[user] for user in routine.users.get(index, ())]
    return bool(users) and all(user.op == "text" or user.value == "insert" for user in users)


def _is_first(routine: Routine, message: int) -> bool:
    node = routine.nodes[message]
    return node.op == "index" and constant(routine, node.args[1]) == 0
