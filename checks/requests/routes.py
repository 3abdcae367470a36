"""Follows a list of messages forwards to the request that sends it."""

from ..evaluate import calls
from ..evaluate.frames import Frame
from ..evaluate.uses import Stop, name_in, uses
from ..evaluate.walk import Walk
from ..index.project import Routine
from ..index.syntax import constant, imported_name, is_result_used, last_name, spelling, taker
from ..ir.nodes import AWAITED, CONSTRUCTOR, SPREAD, SPREAD_KEYS, Node
from ..models.schema import listed
from .breakpoints import OPT_IN_PROVIDERS, project_sets_markers
from .context import removes_messages
from .hooks import history_keys
from .layout import Destination
from .library_sinks import ModelledCall, match, modelled_call
from .project_sinks import keeps_records
from .system_messages import is_system_message

_HISTORY_KEYS = ("messages", "contents", "input")
_RUNS_CHAIN = ("invoke", "stream")


def route_to_request(
    walk: Walk,
    routine: Routine,
    starts: list[int],
    *,
    may_leave: bool = True,
    is_in_place: bool = False,
    skips_loading: bool = False,
    skips_uncached: bool = False,
) -> list[Stop]:
    """The shortest way from one of the nodes to a request that replays it, or nothing."""

    def is_goal(stop: Stop, user: int) -> bool:
        return _is_request(walk, stop, user) and not (skips_uncached and sends_uncached(walk, stop.routine))

    def is_handed_over(stop: Stop, user: int) -> bool:
        store = stop.routine.nodes[user]
        return _is_agents_history(walk, stop.routine, store) and store.args[2] == stop.index

    route = uses(
        is_goal, walk, routine, starts, may_leave=may_leave, is_in_place=is_in_place, skips_loading=skips_loading
    )
    if route or skips_loading or skips_uncached or not may_leave:
        return route
    # An agent sends the history that it is given, even where the way through its code is lost.
    return uses(is_handed_over, walk, routine, starts, may_leave=False)


def library_request(walk: Walk, routine: Routine, starts: list[int]) -> Destination | None:
    """The library's call that a list ends in, through the project's wrappers and converters."""

    def call_at(owner: Routine, index: int) -> ModelledCall | None:
        """The call itself, or the one that is given the mapping which holds the list."""
        later = owner.calls if owner.nodes[index].op in ("record", "put") else ()
        spread = (call for call in later if call > index and SPREAD_KEYS in owner.nodes[call].names)
        found = (modelled_call(walk.aside(owner), at) for at in (index, *spread) if owner.nodes[at].op == "call")
        return next((call for call in found if call and call.sink.is_request), None)

    route = uses(lambda stop, user: call_at(stop.routine, user) is not None, walk, routine, starts)
    call = call_at(route[-1].routine, route[-1].index) if route else None
    if call is None:
        return None
    return Destination(call.arguments.step, imported_name(call.frame.routine, call.index), call.sink.provider)


def sends_uncached(walk: Walk, routine: Routine) -> bool:
    """Whether a function calls only providers that wait for a breakpoint, in a project that sets none."""
    frame = walk.aside(routine)
    modelled = filter(None, (modelled_call(frame, call) for call in routine.calls))
    providers = {call.sink.provider for call in modelled if call.sink.is_request}
    return bool(providers) and providers <= set(OPT_IN_PROVIDERS) and not project_sets_markers(frame)


def _is_request(walk: Walk, stop: Stop, index: int) -> bool:
    routine, says = stop.routine, walk.models.says
    if keeps_records(walk, routine):
        return False
    user, frame = routine.nodes[index], walk.aside(routine)
    if user.op == "call" and any(says(use, last_name(routine, user.args[0])) for use in ("records", "counts_tokens")):
        return False
    if user.op == "call" and any(says("embeds", name) for name in spelling(routine, user.args[0]).split(".")):
        return False
    if user.op in ("put", "record") and _answers_host(walk, stop, user):
        return True
    if user.op == "put":
        return (
            user.args[2] == stop.index
            and constant(routine, user.args[1]) in _HISTORY_KEYS
            and says("builds_request", last_name(routine, user.args[0]))
            and not says("snapshot", routine.name)
        )
    if user.op not in ("call", "record", "list") or stop.index not in user.args[user.op == "call" :]:
        return False
    name, position = name_in(user, stop.index)
    if user.op == "list":
        return (
            name == SPREAD
            and routine.nodes[user.args[0]].op in ("record", "call")
            and is_system_message(frame, user.args[0])
        )
    is_request = name in _HISTORY_KEYS and sum(says("request_field", other) for other in user.names) > (
        name == "messages"
    )
    if user.op == "record":
        calls_with = (routine.nodes[at] for at in routine.users.get(index, ()) if routine.nodes[at].op == "call")
        sinks = (sink for call in calls_with for sink in match(frame, call.args[0], walk.models.sinks))
        if walk.models.takes_options and any(
            name in (*listed(sink.messages), *listed(sink.question)) for sink in sinks
        ):
            return True
        if says("history", name) and taker(routine, index).removeprefix("a") in _RUNS_CHAIN:
            return True
        holders = (routine.nodes[holder].value for holder in routine.users.get(index, ()))
        if any(says("snapshot", str(name)) for name in (routine.name, *holders)):
            return False
        if says("answers_client", taker(routine, index)) or any(says("outcome", key) for key in user.names):
            return False
        if name == "messages" and (says("builds_request", routine.name) or removes_messages(frame, routine.nodes)):
            return True
        return is_request or says("model_input", name)
    if is_request and not says("sends", last_name(routine, user.args[0])) and _is_helper(frame, user):
        return False
    if is_request or any(
        (name or position) in listed(sink.messages) for sink in match(frame, user.args[0], walk.models.sinks)
    ):
        return True
    is_history = name == "messages" or (not name and position == 0)
    return (
        is_history
        and _is_answered(routine, index)
        and any(says(meaning, last_name(routine, user.args[0])) for meaning in ("sends", "sender"))
        and not last_name(routine, user.args[0])[:1].isupper()  # a class only holds them
        and not says("summarises", last_name(routine, user.args[0]))
        and all(_is_stub(function.routine) for function in calls.functions_behind(frame, user.args[0]))
    )


def _is_agents_history(walk: Walk, routine: Routine, store: Node) -> bool:
    """`agent.history = recent`"""
    says = walk.models.says
    is_agents = store.op == "put" and says("agent", last_name(routine, store.args[0]))
    return is_agents and says("history", str(constant(routine, store.args[1])))


def _is_stub(routine: Routine) -> bool:
    """An interface's method reads no parameter, and its implementations may be too many to follow."""
    return not any(routine.users.get(parameter.node) for parameter in routine.function.parameters)


def _is_answered(routine: Routine, call: int) -> bool:
    """Nobody sends a request and neither waits for the answer nor takes it."""
    is_taken = is_result_used(routine, call)
    return is_taken or call == routine.function.result or routine.nodes[call].value is AWAITED


def _is_helper(frame: Frame, call: Node) -> bool:
    """A function of the project that takes a model's name may only count tokens. The route goes on inside it."""
    return sum(name != "" for name in call.names) < 3 and any(
        function.routine.name != CONSTRUCTOR for function in calls.functions_behind(frame, call.args[0])
    )


def _answers_host(walk: Walk, stop: Stop, user: Node) -> bool:
    if user.op == "put":
        key = constant(stop.routine, user.args[1]) if user.args[2] == stop.index else None
    else:
        key = name_in(user, stop.index)[0]
    return key in _HISTORY_KEYS and key in history_keys(walk, stop.routine)
