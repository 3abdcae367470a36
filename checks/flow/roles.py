"""Code that asks who speaks in a message. It sorts messages that were built, and are judged, somewhere else."""

from .frames import Frame
from .ir import NONE, Node
from .project import Routine
from .syntax import constant, ingredients, last_name, member_read, unwrap
from .walk import Walk, remembered

CONTENT = ("content", "parts")
_NEARBY_NODES = 25
_FROM_END = ("-", "reversed", "reverse", "toReversed", "findLast", "findLastIndex")


def message_asked(routine: Routine, node: Node) -> int:
    """The message whose role this node reads, or NONE."""
    owner, key = member_read(routine, node)
    return owner if key == "role" else NONE


def asks_listed_message(routine: Routine, node: Node) -> bool:
    """Who speaks at a place in a list does not depend on what is said there."""
    message = message_asked(routine, node)
    return message != NONE and routine.nodes[unwrap(routine, message)].op == "index"


def is_found_as_system(routine: Routine, index: int, *, or_as_other: bool = False) -> bool:
    """Whether it comes from a search for the first system message, or else from one for the first that is none."""
    nodes = [routine.nodes[part] for part in ingredients(routine, index, _NEARBY_NODES)]
    callbacks = [routine.siblings[int(str(node.value))] for node in nodes if node.op == "function"]
    tests = _tests(routine, nodes).union(*(_tests(callback, callback.nodes) for callback in callbacks))
    is_from_end = any(node.value in _FROM_END for node in nodes) or ("==", "user") in tests
    return not is_from_end and (("==", "system") in tests or (or_as_other and ("!=", "system") in tests))


def _tests(routine: Routine, nodes: list[Node]) -> set[tuple[object, object]]:
    return {(node.value, constant(routine, node.args[-1])) for node in nodes if node.op == "operator"}


def is_relayed_content(frame: Frame, message: int, key: str) -> bool:
    """Whether this reads the content of a message whose role is read too."""
    routine = frame.routine
    if key not in CONTENT or (op := routine.nodes[unwrap(routine, message)].op) not in ("element", "index", "param"):
        return False
    asked = _messages_asked(frame.walk, routine)
    if op == "index" and any(_is_first(routine, other) for other in asked):
        return frame.walk.models.says("history", last_name(routine, message))
    return message in asked


@remembered(frozenset())
def _messages_asked(walk: Walk, routine: Routine) -> frozenset[int]:
    return frozenset(message_asked(routine, node) for node in routine.nodes) - {NONE}


def _is_first(routine: Routine, message: int) -> bool:
    node = routine.nodes[message]
    return node.op == "index" and constant(routine, node.args[1]) == 0
