"""How often a piece of code runs: on each turn, when the model calls a tool, at set-up, or seldom."""

from collections.abc import Iterator

from ..evaluate import callers
from ..evaluate.heap import INITIALISERS
from ..evaluate.walk import Walk, remembered
from ..evidence import Evidence
from ..index.project import Routine
from ..index.syntax import (
    asked_once,
    calls_named,
    constant,
    guards,
    ingredients,
    last_name,
    loops,
    spelling,
    stores_of,
    unwrap,
)
from ..index.trails import ONCE, WRITTEN, Doubt, Place, Step
from ..ir.nodes import NONE, OR_DEFAULT, WRITES_OWN, Node
from ..requests.context import is_graph_node, makes_request, sends_each_pass
from .handovers import calls_given
from .rarity import is_in_compaction, rare_condition
from .roles import is_tool, is_turn_hook

_SUREST_FIRST = (Evidence.TOOL_WRITE, Evidence.UNSEEN_WRITE, Evidence.SETTLED, Evidence.RARE_PATH)


def doubt_about_write(walk: Walk, write: Step) -> Doubt | None:
    """Nothing, if the write is seen to run between two requests of one conversation."""
    assert write.routine
    assert write.node
    return _doubt_at(walk, write.routine, write.node)


def is_between_requests(walk: Walk, write: Step) -> bool:
    doubt = doubt_about_write(walk, write)
    return doubt is None or doubt.kind == Evidence.TOOL_WRITE


def is_set_up(routine: Routine) -> bool:
    """A constructor, or a statement of a module or a class."""
    return routine.name in INITIALISERS or routine.function.kind == "statement"


def writes_among(steps: list[Step]) -> Iterator[Step]:
    """The steps at which a function puts the value in a field, a variable or a file that outlives the call."""
    inside = set()
    for step in steps:
        if step.flags & (WRITTEN | ONCE) == WRITTEN and (step.routine in inside or step.note or _adds_key(step)):
            yield step
        inside.add(step.routine)


def _adds_key(step: Step) -> bool:
    routine, node = step.routine, step.node
    return bool(routine and node and node.op in ("put", "touch") and routine.nodes[node.args[1]].op != "const")


def first_write(steps: list[Step]) -> Step | None:
    return next(writes_among(steps), None)


@asked_once
def memoised_places(routine: Routine) -> frozenset[int]:
    """The offsets of the code that only fills a gap in a map, as in `cache.get(id) ?? load()` before `cache.set`."""
    filled = {spelling(routine, call.args[0]).removesuffix(".set") for call in calls_named(routine, "set")}
    looks = {f"{owner}.{method}" for owner in filled for method in ("get", "has")}

    def asks(test: int) -> bool:
        return any(spelling(routine, part) in looks for part in ingredients(routine, test, 8))

    found: list[Node] = []
    for node in routine.nodes if filled else ():
        if node.op == "operator" and node.value in ("or", OR_DEFAULT) and asks(node.args[0]):
            found += (routine.nodes[part] for part in ingredients(routine, node.args[-1], 8))
        elif any(guard.value in ("if", "unless") and asks(guard.args[0]) for _, guard in guards(routine, node)):
            found.append(node)
    return frozenset(node.at for node in found if node.op == "call")


def _doubt_at(walk: Walk, routine: Routine, node: Node) -> Doubt | None:
    step, frame = routine.step(node), walk.open(routine)
    if cause := rare_condition(walk.models, routine, node):
        return step.doubting(Evidence.RARE_PATH, f"the code at {{at}} runs only {cause}")
    if is_set_up(routine):
        is_in_turn = any(sends_each_pass(frame, loop) for loop in loops(routine, node))
        return None if is_in_turn else step.doubting(Evidence.SETTLED, "the code at {at} runs once, at set-up")
    if any(sends_each_pass(frame, loop) for loop in loops(routine, node)):
        return None
    is_loader = walk.models.says("sets_up", routine.name) and not _is_part_of_turn(walk, routine)
    if is_loader or is_in_compaction(walk.models, step.place):
        return step.doubting(Evidence.SETTLED, f"`{routine.name}` at {{at}} is named for something that is done seldom")
    return _doubt_about_function(walk, routine, step.place)


@remembered(False)
def _is_part_of_turn(walk: Walk, routine: Routine) -> bool:
    """A function that adds one message to a history and sends it calls this one each time."""
    for site in callers.callers_of(walk, routine):
        caller, says = site.frame.routine, walk.models.says
        requests = [caller.nodes[call] for call in caller.calls if makes_request(site.frame, caller.nodes[call])]
        grown = (spelling(caller, call.args[0]).split(".") for call in calls_named(caller, "append", "push"))
        is_turn = any(len(path) > 2 and says("history", path[-2]) for path in grown)
        if is_turn and site.node.guard == NONE and requests and not any(loops(caller, sent) for sent in requests):
            return True
    return False


@remembered(False)
def _doubt_about_function(walk: Walk, routine: Routine, place: Place) -> Doubt | None:
    if is_tool(walk, routine):
        return Doubt(Evidence.TOOL_WRITE, f"the code at {{at}} runs only when the model calls `{routine.title}`", place)
    frame = walk.open(routine)
    if is_graph_node(walk, routine) or is_turn_hook(walk, routine) or _takes_users_message(walk, routine):
        return None
    sends, says = any(makes_request(frame, routine.nodes[call]) for call in routine.calls), walk.models.says
    doubts = []
    for user, call in calls_given(walk, routine):
        if says("turn_event", str(constant(user, call.args[1])).replace(".", "_")):
            return None
        if says("runs_later", last_name(user, call.args[0])) and _doubt_at(walk, user, call) is None:
            return None
    for site in callers.callers_of(walk, routine):
        if sends and not rare_condition(walk.models, site.frame.routine, site.node):
            return None
        if (doubt := _doubt_at(walk, site.frame.routine, site.node)) is None:
            return None
        doubts += [doubt] if doubt else []  # False where the calls go round in a circle
    kind = Evidence.SETTLED if routine.name == "main" else Evidence.UNSEEN_WRITE
    unseen = Doubt(kind, "the code at {at} was not seen to run between two requests", place)
    return min(doubts, key=lambda doubt: _SUREST_FIRST.index(doubt.kind), default=None if sends else unseen)


def _takes_users_message(walk: Walk, routine: Routine) -> bool:
    return any(walk.models.says("users_message", parameter.name) for parameter in routine.function.parameters)


def is_forgotten(walk: Walk, once: Step) -> Doubt | bool:
    """Whether a field that is filled on first use is emptied again between requests, or by a tool."""
    routine = once.routine
    if routine is None or routine.cls is None or once.node is None or once.node.value != "once":
        return False
    made = unwrap(routine, once.node.args[0])
    kept = (node for node in routine.nodes if node.op == "put" and unwrap(routine, node.args[2]) == made)
    if not isinstance(field := next((constant(routine, store.args[1]) for store in kept), None), str):
        return False
    units = [(routine.file, unit) for unit in routine.file.units_referring(WRITES_OWN, field)]
    for writer in (writer for writer in walk.afford(units)[0] if writer.cls is routine.cls):
        for store in stores_of(writer, field):
            emptied = writer.nodes[store.args[2]]
            if emptied.op == "const" and not emptied.value and is_between_requests(walk, write := writer.step(store)):
                return doubt_about_write(walk, write) or True
    return False
