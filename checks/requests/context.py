"""What the surrounding code gives away about a value: that it is the system message, a tool or a request."""

import re

from ..evaluate import classes
from ..evaluate.frames import Frame
from ..evaluate.walk import Walk, resolved
from ..index.project import Class, File, Routine
from ..index.roles import speakers_under
from ..index.syntax import (
    calls_named,
    constant,
    guards,
    imported_name,
    last_name,
    spelling,
    stores_of,
    taker,
    unwrap,
    words_in,
)
from ..ir.nodes import NONE, RECEIVERS, Node
from .seeds import SINKS

_ANYWHERE = re.compile(b"")
_APPENDS_MESSAGE = re.compile(rb"\.(?:append|push)\([^)]*role")
_WRAPS = ("list", "copy", "deepcopy", "reversed", "enumerate", "structuredClone")
_INPUT_KEYS = ("input", "contents", "prompt", "history", "chat_history")


def is_in_system_branch(routine: Routine, inside: Node, message: str = "") -> bool:
    """Whether a node runs only for a system message: the one of this name, if a name is given."""
    return any(
        known.role == "system" and known.is_so and (not message or message in words_in(routine, known.test))
        for _, known in speakers_under(routine, inside)
    )


def is_built_backwards(routine: Routine, lists: list[int]) -> bool:
    name, turned = last_name(routine, lists[-1]), calls_named(routine, "reverse", "reversed")
    return any(
        name in (*spelling(routine, call.args[0]).split("."), last_name(routine, call.args[-1])) for call in turned
    )


def turns_a_list_round(routine: Routine) -> bool:
    return any("reverse" in str(word).lower() for word in routine.words)


def is_last_addition(frame: Frame, lists: list[int]) -> bool:
    """Of the versions of a list that hold a message, only the first is made by adding something."""
    routine, behaviour = frame.routine, frame.walk.models.behaviour
    return all(
        node.op == "touch" and behaviour(f"?.{last_name(routine, node.args[1])}") not in ("append", "extend")
        for node in (routine.nodes[version] for version in lists[1:])
    )


def is_added_to_kept_list(frame: Frame, change: int) -> bool:
    """`self.state.messages.append(...)`. The walk may see only the empty list that the object began with."""
    routine, node = frame.routine, frame.routine.nodes[change]
    if node.op != "touch" or frame.walk.models.behaviour(f"?.{last_name(routine, node.args[1])}") != "append":
        return False
    held = routine.nodes[unwrap(routine, change)]
    stored = (routine.nodes[store.args[2]] for store in stores_of(routine, str(held.value)))
    is_new = any(
        routine.nodes[each.args[0]].op == "list" if each.op == "typed" else each.op == "list" for each in stored
    )
    is_cleared = any(
        spelling(routine, call.args[0]).endswith(f".{held.value}.clear") for call in calls_named(routine, "clear")
    )
    return held.op == "get" and not is_new and not is_cleared


def is_only_shown(frame: Frame, holders: list[int], users: list[int]) -> bool:
    """A chat window gives its own notices the system's role."""
    routine, says = frame.routine, frame.walk.models.says
    if any(routine.nodes[index].op == "bind" and says("shows", str(routine.nodes[index].value)) for index in holders):
        return True
    wrapped = (taker for user in users if routine.nodes[user].op == "record" for taker in routine.users.get(user, ()))
    takers = (last_name(routine, index) for index in (*users, *wrapped) if routine.nodes[index].op == "call")
    names = [name for name in takers if not frame.walk.models.behaviour(f"?.{name}")]
    return bool(names) and routine.function.result not in holders and all(says("shows", name) for name in names)


def is_in_interface(frame: Frame) -> bool:
    names = frame.routine.file.path.partition(".")[0].split("/")[-2:]
    return any(frame.walk.models.says("shows", name) for name in names)


def is_only_filed(frame: Frame, holders: list[int], users: list[int]) -> bool:
    """A list is neither passed nor returned, and the mappings that hold it have no key for a request's messages."""
    routine, says, lists = frame.routine, frame.walk.models.says, set(holders[1:])
    takers = [node for user in users if (node := routine.nodes[user]).op != "get" and not lists.isdisjoint(node.args)]
    if not takers or routine.function.result in lists or any(node.op != "record" for node in takers):
        return False
    keys = (key for node in takers for key, held in zip(node.names, node.args, strict=True) if held in lists)
    return not any(says("request_field", key) or key in _INPUT_KEYS for key in keys)


def is_answer_to_client(frame: Frame, record: int) -> bool:
    """Whether a mapping, or one that it is written in, goes to a web page."""
    routine = frame.routine
    around = (user for user in routine.users.get(record, ()) if routine.nodes[user].op == "record")
    return any(
        frame.walk.models.says("answers_client", taker(routine, each)) or _is_route_result(routine, each)
        for each in (record, *around)
    )


def _is_route_result(routine: Routine, record: int) -> bool:
    """It is what a function under a decorator such as `@app.get("/prompt")` returns."""
    function = routine.function
    if function.result == NONE:
        return False
    result = routine.nodes[function.result]
    returned = [unwrap(routine, each) for each in (result.args[1:] if result.op == "choice" else [function.result])]
    decorators = (node for index in function.decorators if (node := routine.nodes[index]).op == "call")
    paths = (constant(routine, given) for node in decorators for given in node.args[1:2])
    return record in returned and any(isinstance(path, str) and path.startswith("/") for path in paths)


def is_message_maker(frame: Frame) -> bool:
    """A method such as `Message.system`, whose calls are judged where they are made."""
    routine = frame.routine
    return routine.cls is not None and frame.walk.models.message(f"{routine.cls.name}.{routine.name}") is not None


def is_logged(frame: Frame, record: int) -> bool:
    """It is written, alone or inside other records, as an argument of a call that keeps a log."""
    routine = frame.routine
    for index in routine.users.get(record, ()):
        user = routine.nodes[index]
        if user.op == "record" and is_logged(frame, index):
            return True
        names = spelling(routine, user.args[0]).split(".")[-2:] if user.op == "call" else ()
        if any(frame.walk.models.says("records", name) for name in names):
            return True
    return False


def is_overwritten(routine: Routine, index: int, key: str) -> bool:
    guard = routine.nodes[index].guard
    later = (node for node in routine.nodes[index + 1 :] if node.op == "put" and node.guard in (NONE, guard))
    return any(constant(routine, node.args[1]) == key for node in later)


def is_tool(frame: Frame, name: str, key: str) -> bool:
    """Whether the file calls a variable a tool, or makes one of it."""
    if key not in ("description", "__doc__") or not name.isidentifier():
        return False
    file = frame.routine.file
    routines = (
        routine for unit in file.units_with(name, _ANYWHERE) for routine in frame.walk.project.routines(file, unit)
    )
    return "tool" in name.lower() or any(_makes_tool_of(routine, name) for routine in routines)


def _makes_tool_of(routine: Routine, name: str) -> bool:
    if routine.name == name:
        return any(last_name(routine, decorator).endswith("tool") for decorator in routine.function.decorators)
    for call in (routine.nodes[index] for index in routine.calls):
        given = [call.args[1]] if call.args[1:] and "tool" in last_name(routine, call.args[0]).lower() else []
        listed = (each for key, each in zip(call.names, call.args[1:], strict=True) if "tool" in key)
        given += (entry for each in listed for entry in routine.nodes[each].args)
        if any(spelling(routine, each) == name for each in given):
            return True
    return False


def is_tool_class(frame: Frame) -> bool:
    cls, walk, outer = frame.routine.cls, frame.walk, frame.routine.parent
    if outer and frame.routine.has_receiver:  # a class inside a function, whose bases are among that function's words
        return any(walk.models.says("tool_base", word) for word in map(str, outer.words) if word[:1].isupper())
    return cls is not None and any(walk.models.says("tool_base", name) for name in classes.base_names(walk, cls))


def removes_messages(frame: Frame, nodes: list[Node]) -> bool:
    callees = (last_name(frame.routine, node.args[0]) for node in nodes if node.op == "call")
    return any(name[:1].isupper() and frame.walk.models.says("removes_message", name) for name in callees)


def sends_each_pass(frame: Frame, loop: int) -> bool:
    routine = frame.routine
    inside = (node for node in routine.nodes[loop:] if any(guard == loop for guard, _ in guards(routine, node)))
    return any(makes_request(frame, node) for node in inside)


def makes_request(frame: Frame, node: Node) -> bool:
    """It is a request, or calls a function of the project that holds one."""
    if is_request(frame, node):
        return True
    routine, walk = frame.routine, frame.walk
    owner, _, name = spelling(routine, node.args[0]).rpartition(".") if node.op == "call" else ("?", "", "")
    if owner and owner not in RECEIVERS:
        return False
    module, member = (not owner and routine.file.outline.imports.get(name)) or ("", name)
    home = walk.project.module(routine.file, module) if module else routine.file
    return home is not None and _holds_request(walk, home, member)


@resolved(False)
def _holds_request(walk: Walk, file: File, function: str) -> bool:
    seeded = (unit for unit in file.functions.get(function, ()) if unit in file.seeds.get(SINKS, ()))
    helpers = (routine for unit in seeded for routine in walk.project.routines(file, unit)[:1])
    return any(is_request(walk.open(helper), helper.nodes[call]) for helper in helpers for call in helper.calls)


def is_request(frame: Frame, node: Node) -> bool:
    """A library's request, or a call or a mapping that looks like one."""
    routine, models = frame.routine, frame.walk.models
    if node.op in ("call", "record") and "messages" in node.names:
        return True
    name = imported_name(routine, node.args[0]) if node.op == "call" else ""
    sinks = (sink for spelled in (name, f"?.{name}") for _, sink in models.sinks.matches(spelled))
    return bool(name) and (models.says("sends", name.rpartition(".")[2]) or any(sink.is_request for sink in sinks))


def is_history(frame: Frame, index: int) -> bool:
    routine, says = frame.routine, frame.walk.models.says
    if any(says("history", word) for word in words_in(routine, index)[:6]):
        return True
    node = routine.nodes[unwrap(routine, index)]
    if node.op == "looped":  # a list that is filtered or converted from the history
        iterable = routine.nodes[node.args[0]].args[0]
        return says("history", last_name(routine, iterable)) or (iterable != NONE and _is_own_history(frame, iterable))
    if node.op == "carried" or (node.op == "call" and last_name(routine, node.args[0]) in _WRAPS and node.args[1:]):
        return is_history(frame, node.args[1])
    return _is_own_history(frame, index)


def _is_own_history(frame: Frame, index: int) -> bool:
    routine, says = frame.routine, frame.walk.models.says
    node = routine.nodes[unwrap(routine, index)]
    is_own = node.op == "get" and last_name(routine, node.args[0]) in RECEIVERS
    keeper = routine.cls.name if is_own and routine.cls else ""
    if says("keeps_history", keeper) and says("entries", str(node.value)):
        return True
    return bool(routine.cls and keeper and _gathers_messages(frame.walk, routine.cls, str(node.value)))


@resolved(False)
def _gathers_messages(walk: Walk, cls: Class, field: str) -> bool:
    """Whatever a field is called, it is a history if its class appends messages to it."""
    file = cls.file
    for unit in file.units_with(field, _APPENDS_MESSAGE):
        for routine in walk.project.routines(file, unit) if file.outline.units[unit].owner == cls.index else ():
            added = (call.args[-1] for call in calls_named(routine, "append", "push") if _is_on(routine, call, field))
            if any("role" in routine.nodes[message].names for message in added):
                return True
    return False


def _is_on(routine: Routine, call: Node, field: str) -> bool:
    return spelling(routine, call.args[0]).split(".")[-2:-1] == [field]


def is_graph_node(walk: Walk, routine: Routine) -> bool:
    """A function that takes the state of a LangGraph graph."""
    first = routine.function.parameters[routine.has_receiver :][:1]
    is_in_graph = routine.file.mentions("langgraph") or routine.file.mentions("StateGraph")
    return is_in_graph and any(walk.models.says("graph_state", each.name) for each in first)
