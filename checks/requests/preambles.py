"""A user's message that is put in front of a given history, with no system message in view to find the list by."""

from collections.abc import Iterator

from ..evaluate.frames import Frame
from ..evaluate.uses import Stop
from ..evidence import Evidence
from ..index.roles import role_named
from ..index.syntax import constant, is_in_handler, keyword, last_name, spelling, unwrap
from ..ir.nodes import RECEIVERS, SPREAD, Node
from .context import is_history, turns_a_list_round
from .layout import WRITTEN, RequestTemplate, message_blocks
from .parts import has_source
from .routes import route_to_request


def prompts_in(frame: Frame) -> Iterator[RequestTemplate]:
    routine = frame.routine
    for index, node in () if turns_a_list_round(routine) else enumerate(routine.nodes):
        if not any(
            _is_of_user(frame, message) and is_history(frame, rest) for message, rest in _put_first(frame, node)
        ):
            continue
        blocks = message_blocks(frame, frame[index])
        may_vary = any(has_source(frame.walk, block.content.value) for block in blocks)
        if may_vary and not is_in_handler(routine, node) and (route := route_to_request(frame.walk, routine, [index])):
            once = routine.step(node).doubting(Evidence.SETTLED, "the list at {at} is kept, so this may be done once")
            doubt = once if _is_kept(route) else None
            step = route[-1].routine.step(route[-1].node, "")
            yield RequestTemplate(frame, step, WRITTEN, blocks=blocks, is_conversation=True, doubt=doubt)


def _is_kept(route: list[Stop]) -> bool:
    """It is stored in the method's own object, or gets to the request through some other attribute."""
    first = route[0]
    users = (first.routine.nodes[user] for user in first.routine.users.get(first.index, ()))
    is_own = any(user.op == "put" and spelling(first.routine, user.args[0]) in RECEIVERS for user in users)
    return is_own or any(stop.node.op in ("get", "name") for stop in route)


def _put_first(frame: Frame, node: Node) -> list[tuple[int, int]]:
    """The message and the rest in `[message, *rest]`, `[message] + rest` and `rest.insert(0, message)`.

    Position 1 is the front too, behind a system message.
    """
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
        is_at_front = behaviour in ("insert", "splice") and call.args[2:] and constant(routine, call.args[1]) in (0, 1)
        return [(call.args[-1], node.args[0])] if is_at_front or behaviour == "prepend" else []
    return []


def _is_of_user(frame: Frame, message: int) -> bool:
    routine = frame.routine
    node = routine.nodes[unwrap(routine, message)]
    if node.op not in ("record", "call"):
        return False
    model = frame.walk.models.message(spelling(routine, node.args[0])) if node.op == "call" else None
    return ((model and model.role) or role_named(routine, keyword(node, "role"))) == "user"
