from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

from ..analysis import Analysis
from ..evaluate import callers
from ..evaluate.frames import Frame
from ..evaluate.parameters import argument, declaration
from ..evaluate.uses import Stop, is_kept_on_loading
from ..evaluate.values import NOTHING, constants
from ..evaluate.walk import FOR_ROUTES
from ..evidence import Evidence
from ..history.counting import count_limit, has_slack, is_same_count
from ..history.edits import edits_in
from ..history.passing import repeated_system_messages
from ..history.queries import queries_in
from ..history.windows import Window, is_cut_again, windows_in
from ..index.project import Routine
from ..index.syntax import guards, is_in_handler, last_name, taker, words_in
from ..index.trails import Doubt, Step
from ..ir.nodes import NONE
from ..rates.rarity import is_in_compaction, is_in_rehearsal, is_under_command
from ..requests import seeds
from ..requests.breakpoints import UNCACHED
from ..requests.context import removes_messages
from ..requests.library_sinks import modelled_call
from ..requests.routes import route_to_request, sends_uncached
from .rule import Candidate, Rule

_MOST_CALLERS_UP = 2


def check(analysis: Analysis) -> Iterator[Candidate]:
    frame, routine = analysis.frame, analysis.frame.routine
    for steps in repeated_system_messages(frame) if seeds.SINKS in analysis.topics else ():
        message = "each turn puts one more system message ahead of the stored history, so every old message moves"
        yield Candidate("warning", message, steps[1], steps, "store the history without the system message")
    for window in (
        (*windows_in(frame), *edits_in(frame), *queries_in(frame)) if seeds.WINDOWS in analysis.topics else ()
    ):
        frame.walk.grant(FOR_ROUTES)
        route, is_on_loading = _route(frame, window)
        if not route or _is_compacted_once(frame, window, route) or _is_given_no_limit(analysis, window, route):
            continue
        what = "all but the last few messages are edited" if window.is_edit else "the history is cut to a fixed count"
        at = routine.step(routine.nodes[window.index], f"{what} here")
        carried = [stop for stop in route[:-1] if stop.node.op in ("bind", "call", "param")]
        trace = [at, *(stop.routine.step(stop.node, "is carried here") for stop in carried)]
        trace.append(route[-1].routine.step(route[-1].node, "and is replayed in a request here"))
        doubts = list(_doubts(analysis, window, route, at, is_on_loading=is_on_loading))
        yield Candidate("warning", f"{what}, so the old messages change on each turn", at, trace, doubts=doubts)


def _doubts(analysis: Analysis, window: Window, route: list[Stop], at: Step, *, is_on_loading: bool) -> Iterator[Doubt]:
    frame, routine, sent = analysis.frame, analysis.frame.routine, route[-1].routine.step(route[-1].node)
    if not any(modelled_call(frame.walk.aside(route[-1].routine), call) for call in route[-1].routine.calls):
        yield sent.doubting(Evidence.PARTIAL_TEMPLATE, "the messages at {at} were not followed to a library's call")
    if sends_uncached(frame.walk, route[-1].routine):
        yield sent.doubting(Evidence.NOT_CACHED, UNCACHED)
    elif (
        is_on_loading
        or _is_one_off(frame, window)
        or _has_rare_caller(frame, window, route)
        or _asks_for_summary(frame, route[-1])
    ):
        yield at.doubting(Evidence.RARE_PATH, "the code at {at} may run only once in many turns")
    elif _is_hidden(analysis, frame, window, route):
        yield at.doubting(Evidence.MAY_NOT_ARRIVE, "a cut after the one at {at} may keep less, and is reported itself")
    elif _waits_for_overflow(analysis, [Stop(routine, window.index), *route[:-1]]) or _is_called_on_overflow(
        analysis, routine, route, _MOST_CALLERS_UP
    ):
        yield at.doubting(Evidence.RARE_PATH, "the code at {at} runs only when the history no longer fits")


def _route(frame: Frame, window: Window) -> tuple[list[Stop], bool]:
    """The way to a request, and whether each way there starts where the history is loaded."""
    find = partial(route_to_request, frame.walk, frame.routine, window.starts, is_in_place=window.is_edit)
    route = find()
    if route and sends_uncached(frame.walk, route[-1].routine) and (cached := find(skips_uncached=True)):
        route, find = cached, partial(find, skips_uncached=True)
    is_lasting = "maxlen" in frame.routine.nodes[window.index].names
    if is_lasting or not any(is_kept_on_loading(frame.walk, *step) for step in pairwise(route)):
        return route, False
    other = find(skips_loading=True)
    return other or route, not other


def _is_compacted_once(frame: Frame, window: Window, route: list[Stop]) -> bool:
    """Cut well below the limit that sets it off, and kept that way: stable until it has grown again."""
    routine = frame.routine
    limit = count_limit(frame, routine.nodes[window.index])
    if limit is None or window.kept == NONE or is_same_count(frame, limit, window.kept):
        return False
    local = [stop.index for stop in route if stop.routine is routine]
    users = (routine.nodes[user].op for index in local for user in routine.users.get(index, ()))
    is_stored = any(frame.walk.models.says("stores", taker(routine, index)) for index in local)
    is_stored |= removes_messages(frame, routine.nodes)
    handed_back = {routine.function.result, *routine.function.exits.values()}
    return is_stored or not {"put", "carried"}.isdisjoint(users) or not handed_back.isdisjoint(local)


def _is_given_no_limit(analysis: Analysis, window: Window, route: list[Stop]) -> bool:
    """`get_messages(limit)` cuts nothing for a caller whose limit, given or left out, is None or 0."""
    routine, walk = route[0].routine, analysis.walk
    if window.kept == NONE or routine.nodes[window.kept].op != "param":
        return False
    declared, position = declaration(routine, window.kept)
    default = walk.aside(routine)[declared.default] if declared.default != NONE else NOTHING
    sites = callers.callers_of(walk, routine)
    is_on_route = any(Stop(site.frame.routine, site.index) in route for site in sites)
    limits = (constants(argument(walk, site.arguments, declared.name, position) or default) for site in sites)
    limited = [site for site, limit in zip(sites, limits, strict=True) if limit is None or any(limit)]
    return is_on_route and not any(route_to_request(walk, site.frame.routine, [site.index]) for site in limited)


def _is_one_off(frame: Frame, window: Window) -> bool:
    """An edit of old messages is the exception: under any name, it is usually made for each request."""
    routine, models, node = frame.routine, frame.walk.models, frame.routine.nodes[window.index]
    names = [routine.name, *([last_name(routine, window.kept)] if window.kept != NONE else [])]
    if is_in_handler(routine, node) or any(models.says("branches_off", name) for name in names):
        return True
    if is_under_command(models, routine, node) or is_in_rehearsal(models, routine.place(node.at)):
        return True
    is_compaction = is_in_compaction(models, routine.place(node.at)) or models.says("puts_summary", routine.name)
    return not window.is_edit and is_compaction


def _has_rare_caller(frame: Frame, window: Window, route: list[Stop]) -> bool:
    """A helper's cut is made as seldom as the call that takes its result."""
    call = next((stop for stop in route if stop.routine is not route[0].routine), None)
    if call is None or call.node.op != "call":
        return False
    return _is_one_off(frame.walk.aside(call.routine), replace(window, index=call.index, kept=NONE))


def _asks_for_summary(frame: Frame, request: Stop) -> bool:
    """`summary = llm.generate(...)`"""
    holders = (request.routine.nodes[user] for user in request.routine.users.get(request.index, ()))
    return any(node.op == "bind" and frame.walk.models.says("summarises", str(node.value)) for node in holders)


def _is_hidden(analysis: Analysis, frame: Frame, window: Window, route: list[Stop]) -> bool:
    later = (stop for stop in route[1:-1] if stop.node.op in ("slice", "call"))
    return any(is_cut_again(frame, window, analysis.walk.aside(stop.routine), stop.index) for stop in later)


def _waits_for_overflow(analysis: Analysis, stops: list[Stop]) -> bool:
    says = analysis.walk.models.says
    holders = (stops[-1].routine.nodes[user] for user in _holders(stops[-1]))
    if any(holder.op == "bind" and says("compacted", str(holder.value)) for holder in holders):
        return True
    return any(_is_under_overflow(analysis, stop) for stop in stops if stop is stops[0] or stop.node.op == "call")


def _is_called_on_overflow(analysis: Analysis, routine: Routine, route: list[Stop], hops: int) -> bool:
    """A function that changes the history in place does not return it, so its callers are not on the route."""
    if not hops or Stop(routine, routine.function.result) in route:
        return False
    sites = [Stop(site.frame.routine, site.index) for site in callers.callers_of(analysis.walk, routine)]
    on_overflow = (
        _is_under_overflow(analysis, site) or _is_called_on_overflow(analysis, site.routine, route, hops - 1)
        for site in sites
    )
    is_cut_for_request = route[0].routine is route[-1].routine  # so one ordinary caller is enough to send it
    return bool(sites) and (all if is_cut_for_request else any)(on_overflow)


def _is_under_overflow(analysis: Analysis, stop: Stop) -> bool:
    routine, frame = stop.routine, analysis.walk.aside(stop.routine)
    if stop.node.op == "call" and (limit := count_limit(frame, stop.node)) is not None and has_slack(frame, limit):
        return True
    tests = [guard.args[0] for _, guard in guards(routine, stop.node) if guard.args[0] != NONE and guard.value != "for"]
    words = (word for test in tests for word in words_in(routine, test)[:12])
    return any(analysis.walk.models.says("overflow", word) for word in words)


def _holders(stop: Stop) -> list[int]:
    """The list that a node is put in, and the variable that this is given to."""
    users = stop.routine.users
    return [holder for user in users.get(stop.index, ()) for holder in (user, *users.get(user, ()))]


RULE = Rule(
    id="history-rewrite",
    summary="A fixed-count window or an edit moves old messages on each turn",
    why="Once a conversation is longer than the window, its first replayed message is another one on every turn, so "
    "none of the history is ever read from the cache. Blanking all but the last few tool results does the same, and so "
    "does a query for a chat's newest rows.",
    help="let the history grow, and when it overflows cut it well below the limit in one step",
    quiet_when="the history is cut once: on overflow, on loading, after an error, or to start another agent on it.",
    bad="""
        class Chat:
            def __init__(self, client):
                self.client, self.history = client, []

            def reply(self, question):
                self.history.append({"role": "user", "content": question})
                return self.client.responses.create(model="gpt-5.5", input=self.history[-20:])
    """,
    good="""
        class Chat:
            def __init__(self, client):
                self.client, self.history = client, []

            def reply(self, question):
                self.history.append({"role": "user", "content": question})
                if len(self.history) > 100:
                    self.history = self.history[-20:]
                return self.client.responses.create(model="gpt-5.5", input=self.history)
    """,
    check=check,
)
