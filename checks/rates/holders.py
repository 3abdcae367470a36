"""State that a framework keeps for the project, as in `ctx.deps.basket` or `state["plan"]`.

The object goes through the framework's own code, so its reads and writes meet only by the key's name.
"""

import re
from collections.abc import Iterator

from ..evaluate.frames import Frame
from ..evaluate.values import NOTHING, Taint, Value, constants, one, union, via
from ..evaluate.walk import Walk, remembered
from ..evidence import Evidence
from ..index.project import File, Routine
from ..index.syntax import calls_named, constant, keyword, last_name, spelling, stores_of, taker, unwrap
from ..index.trails import STORED, WRITTEN, Step
from ..ir.nodes import IN_PLACE, NONE, WRITES_ATTRIBUTE, Node
from ..requests.context import is_graph_node
from .frequency import is_between_requests
from .roles import is_turn_hook

HELD = "held"
"""The cause of such state."""
_IS_WRITTEN = re.compile(rb"""["']?(?:\s*[:,]|]?\s*(?:[-+|]?=(?!=)|\.(?:append|extend|add|update|push|set)\(|\[))""")
_IS_SET = re.compile(rb"\.set\(")
_NO_STATE = ("history", "setting", "key", "holds_state", "system_text")
_SETS = ("set", "setState", "set_state", "update_state")


def held_state(frame: Frame, holder: str, key: str) -> Value:
    says = frame.walk.models.says
    is_plain = not any(says(topic, key) for topic in _NO_STATE) and not key.startswith("message")
    return _written(frame.walk, frame.routine.file, _kind_of(holder), key) if is_plain else NOTHING


@remembered(NOTHING)
def flags_set(walk: Walk, file: File, key: str) -> Value:
    """`skill.active = ...`, for a kept mapping that starts with a constant there, or an object of no known class."""
    says = walk.models.says
    is_common = any(says(topic, key) for topic in ("commonplace", "message_body", "tool_text", "not_sent", "setting"))
    units = [] if is_common or key == "role" else file.units_referring(WRITES_ATTRIBUTE, key)
    found = []
    for writer in walk.afford([(file, unit) for unit in units])[0]:
        for store in stores_of(writer, key):
            step = writer.step(store, f"is stored in `{key}`", STORED | WRITTEN)
            if is_between_requests(walk, step):
                found.append(via(walk.open(writer)[store.args[2]], _by_name(step, key)))
    return union(found)


@remembered(NOTHING)
def context_values(walk: Walk, near: File, variable: str) -> Value:
    """What `variable.set(value)` puts in a context variable."""
    files = walk.project.mentioning(variable, near)
    found = []
    for writer in walk.afford([(file, unit) for file in files for unit in file.units_with(variable, _IS_SET)])[0]:
        for call in calls_named(writer, "set"):
            if call.args[1:] and spelling(writer, call.args[0]).split(".")[-2:] == [variable, "set"]:
                step = writer.step(call, f"is set in `{variable}`")
                found.append(via(walk.open(writer)[call.args[1]], _by_name(step, variable)))
    return union(found)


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
