"""A user's message that is put in front of a given history, with no system message in view to find the list by."""

from collections.abc import Iterator

from ..flow.frames import Frame
from ..flow.ir import RECEIVERS, SPREAD, Node
from ..flow.roles import role_named
from ..flow.syntax import constant, is_in_handler, keyword, last_name, spelling, unwrap
from .clues import turns_a_list_round
from .counting import is_history
from .destinations import Stop, route_to_request
from .layout import WRITTEN, Prompt, message_blocks


def prompts_in(frame: Frame) -> Iterator[Prompt]:
    routine = frame.routine
    for index, node in () if turns_a_list_round(routine) else enumerate(routine.nodes):
        if not any(
            _is_of_user(frame, message) and is_history(frame, rest) for message, rest in _put_first(frame, node)
        ):
            continue
        blocks = message_blocks(frame, frame[index])
        has_source = any(block.rendering.flows for block in blocks)
        if (
            has_source
            and not is_in_handler(routine, node)
            and (route := route_to_request(frame.walk, routine, [index]))
        ):
            doubt = "the list is kept, so this may be done only once" if _is_kept(route) else ""
            step = route[-1].routine.step(route[-1].node, "")
            yield Prompt(frame, step, WRITTEN, blocks=blocks, is_conversation=True, doubt=doubt)


def _is_kept(route: list[Stop]) -> bool:
    """It is stored in the method's own object, or gets to the request through some other attribute."""
    first = route[0]
    users = (first.routine.nodes[user] for user in first.routine.users.get(first.index, ()))
    is_own = any(user.op == "put" and spelling(first.routine, user.args[0]) in RECEIVERS for user in users)
    return is_own or any(stop.node.op in ("get", "name") for stop in route)


def _put_first(frame: Frame, node: Node) -> list[tuple[int, int]]:
    """The message and the rest in `[message, *rest]`, `[message] + rest` and `rest.insert(0, message)`."""
    routine = frame.routine
    if node.op == "list" and node.names[:1] == ("",):
        return [(node.args[0], rest) for name, rest in zip(node.names, node.args, strict=True) if name == SPREAD]
    if (
        node.op == "operator"
        and node.value == "+"
        and (head := routine.nodes[unwrap(routine, node.args[0])]).op == "list"
    ):
        return [(message, rest) for message in head.args[:1] for rest in node.args[1:]]
    if node.op == "touch" and node.value == 0:
        call = routine.nodes[node.args[1]]
        behaviour = frame.walk.models.behaviour(f"?.{last_name(routine, call.args[0])}")
        is_at_front = behaviour == "insert" and len(call.args) == 3 and constant(routine, call.args[1]) == 0
        return [(call.args[-1], node.args[0])] if is_at_front or behaviour == "prepend" else []
    return []


def _is_of_user(frame: Frame, message: int) -> bool:
    routine = frame.routine
    node = routine.nodes[unwrap(routine, message)]
    if node.op not in ("record", "call"):
        return False
    model = frame.walk.models.message(spelling(routine, node.args[0])) if node.op == "call" else None
    return ((model and model.role) or role_named(routine, keyword(node, "role"))) == "user"
