"""State that a framework keeps for the project, as in `ctx.deps.basket` or `state["plan"]`.

The object goes through the framework's own code, so its reads and writes meet only by the key's name.
"""

import re
from collections.abc import Iterator

from ..evaluate.frames import Frame
from ..evaluate.heap import after_store
from ..evaluate.values import NOTHING, Func, Instance, Rec, Taint, Value, atoms, constants, has, one, union, via
from ..evaluate.walk import Walk, remembered
from ..evidence import Evidence
from ..index.project import File, Routine
from ..index.syntax import calls_named, constant, keyword, last_name, spelling, stores_of, taker, unwrap
from ..index.trails import STORED, WRITTEN, Step
from ..ir.nodes import IN_PLACE, NONE, RECEIVERS, Node
from ..requests.context import is_graph_node
from .frequency import is_between_requests
from .roles import is_turn_hook

HELD = "held"
"""The cause of such state."""
_IS_WRITTEN = re.compile(rb"""["']?(?:\s*[:,]|]?\s*(?:[-+|]?=(?!=)|\.(?:append|extend|add|update|push|set)\(|\[))""")
_IS_CHANGED = re.compile(
    rb"""(?:["']])?(?:\[[^]\n]*])?\s*(?:[-+|]?=(?![=>])|\+\+|\.(?:append|extend|add|update|push|set)\()"""
)
_AS_MEMBER = re.compile(rb"""(?:\.|\[["'])\Z""")
_NOT_BY_NAME = ("commonplace", "message_body", "tool_text", "not_sent", "setting", "history")
_MOST_WRITERS = 8
_IS_SET = re.compile(rb"\.set\(")
_NO_STATE = ("history", "setting", "key", "holds_state", "system_text")
_SETS = ("set", "setState", "set_state", "update_state")


def held_state(frame: Frame, holder: str, key: str) -> Value:
    says = frame.walk.models.says
    is_plain = not any(says(topic, key) for topic in _NO_STATE) and not key.startswith("message")
    return _written(frame.walk, frame.routine.file, _kind_of(holder), key) if is_plain else NOTHING


def with_writes_by_name(frame: Frame, owner: int, key: str, value: Value) -> Value:
    """`session.notes.push(note)`, where the object has no class by which its writers could be found."""
    walk, routine = frame.walk, frame.routine
    is_common = key in ("role", "type") or any(walk.models.says(topic, key) for topic in _NOT_BY_NAME)
    if is_common or has(value, (Func, Instance)):
        return value
    homes = (atom.step.place.file for atom in atoms(frame[owner], Rec) if atom.step)
    stores = _stores_by_name(walk, routine.file, next(homes, routine.file), last_name(routine, owner), key)
    marker = (with_writes_by_name, key)
    if not stores or walk.memos.get(marker):  # a writer reads the member too
        return value
    walk.memos[marker] = True
    elsewhere = ((writer, store) for writer, store in stores if writer is not routine)
    written = [after_store(walk, writer, store, value, is_by_name=True) for writer, store in elsewhere]
    walk.memos[marker] = False
    return union([*written, value])


@remembered([])
def _stores_by_name(walk: Walk, reader: File, home: File, owner: str, key: str) -> list[tuple[Routine, Node]]:
    """Those that run between requests: near the read or the object, or elsewhere on an object of the same name."""
    near = dict.fromkeys((reader, home))
    others = (file for file in walk.project.mentioning(key, reader) if file not in near and file.mentions(owner))
    on_owner = re.compile(re.escape(owner).encode() + rb"""(?:\([^()]*\))?[!?]?(?:\.|\[["'])\Z""")
    units = [(file, unit) for file in near for unit in file.units_with(key, _IS_CHANGED, _AS_MEMBER)]
    units += [(file, unit) for file in others for unit in file.units_with(key, _IS_CHANGED, on_owner)]
    return [
        (writer, store)
        for writer in walk.afford(units[:_MOST_WRITERS])[0]
        for store in stores_of(writer, key)
        if spelling(writer, store.args[0]) not in RECEIVERS and not _is_being_made(writer, store.args[0])
        if writer.file in near or last_name(writer, store.args[0]) == owner
        if is_between_requests(walk, writer.step(store))
    ]


@remembered(NOTHING)
def context_values(walk: Walk, near: File, variable: str) -> Value:
    """What `variable.set(value)` puts in a context variable."""
    files = walk.project.mentioning(variable, near)
    found = []
    for writer in walk.afford([(file, unit) for file in files for unit in file.units_with(variable, _IS_SET)])[0]:
        for call in calls_named(writer, "set"):
            if call.args[1:] and spelling(writer, call.args[0]).split(".")[-2:] == [variable, "set"]:
                value = walk.open(writer)[call.args[1]]
                step = writer.step(call, f"is set in `{variable}`", STORED * has(value, Rec))
                found.append(via(value, _by_name(step, variable)))
    return union(found)


def _is_being_made(routine: Routine, index: int) -> bool:
    """A mapping that this function wrote out is only being filled."""
    node = routine.nodes[unwrap(routine, index)]
    while node.op in ("put", "choice"):
        node = routine.nodes[unwrap(routine, node.args[0 if node.op == "put" else 1])]
    return node.op == "record" and routine.function.kind != "statement"


def _by_name(write: Step, key: str) -> Step:
    return write.doubted(Evidence.NAME_MATCH, f"the write to `{key}` at {{at}} was matched by name only")


def _kind_of(holder: str) -> str:
    """`getState`, `session_state` and `state` are one."""
    return "state" if holder.lower().endswith("state") else holder


@remembered(NOTHING)
def _written(walk: Walk, near: File, holder: str, key: str) -> Value:
    beside = re.compile(b"[sS]tate|return" if holder == "state" else re.escape(holder.encode()))
    files = walk.project.mentioning(key, near)
    units = [(file, unit) for file in files for unit in file.units_with(key, _IS_WRITTEN, nearby=beside)]
    found = []
    for writer in walk.afford(units)[0] if walk.may_leave_function() else ():
        for node, given, is_new in _writes(walk, writer, holder, key):
            step = writer.step(node, f"`{key}` is written between two requests", STORED | WRITTEN)
            is_with_message = "messages" in node.names  # so it is written whenever the history grows
            if is_with_message or is_between_requests(walk, step):
                value = walk.open(writer)[given]
                found.append(via(value, step))
                if is_with_message and constants(value) is None:
                    found.append(one(Taint("state", step.flagged(0))))
                elif is_new:
                    found.append(one(Taint("state", step, cause=HELD), _by_name(step, key)))
    return union(found)


def _writes(walk: Walk, writer: Routine, holder: str, key: str) -> Iterator[tuple[Node, int, bool]]:
    """Each write, the node of its value, and whether it surely makes a change."""
    nodes = writer.nodes
    for store in stores_of(writer, key):
        if _kind_of(last_name(writer, store.args[0])) == holder:
            given = nodes[store.args[2]]
            yield store, store.args[2], given.op in ("touch", "put") or IN_PLACE in given.names or given.value == "+"
    for call in (nodes[index] for index in writer.calls):
        callee = nodes[call.args[0]]
        is_set = callee.op == "get" and callee.value in _SETS and _kind_of(last_name(writer, callee.args[0])) == holder
        if is_set and len(call.args) == 3 and constant(writer, call.args[1]) == key:
            yield call, call.args[2], False
    returned = _returned(writer)
    for index, record in enumerate(nodes) if holder == "state" else ():
        if record.op == "record" and key in record.names:
            is_of_graph = "messages" in record.names and walk.project.mentioning("langgraph", writer.file)
            is_update = is_of_graph or is_graph_node(walk, writer) or is_turn_hook(walk, writer)
            if taker(writer, index) in _SETS or (index in returned and is_update):
                yield record, keyword(record, key), False


def _returned(routine: Routine) -> set[int]:
    """What it may return, and the arguments of a class that is made for that, as in `Command(update={...})`."""
    found = [unwrap(routine, routine.function.result)]
    for node in (routine.nodes[index] for index in found if index != NONE):
        is_class = node.op == "call" and last_name(routine, node.args[0])[:1].isupper()
        sides = node.args[1:] if node.op == "choice" or is_class else node.args[:1] if node.op == "put" else ()
        found += {unwrap(routine, side) for side in sides} - {*found}
    return set(found)
