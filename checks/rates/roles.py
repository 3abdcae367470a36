"""What a function is to the program that calls it: a web handler, a tool, or a hook that runs on each turn."""

import re
from collections.abc import Iterator

from ..evaluate import callers
from ..evaluate.uses import name_in
from ..evaluate.walk import Walk, remembered
from ..index.project import File, Routine
from ..index.syntax import constant, holders, imported_name, last_name, spelling, taker
from ..ir.nodes import CONSTRUCTOR, Node

_IS_LISTED = re.compile(rb"""["']?\s*(?:[,)}\]]|\n|\.bind\b)""")
_AFTER_SEPARATOR = re.compile(rb"""[,:=(\[{]\s*(?:["']|(?:\w+\.)*)\Z""")
_TAKES = re.compile(rb"(?i)tool|functions|handlers|dispatch|actions|regist|thread|timer|submit|task|agent\(|_end\b")
_MOST_TABLES = 4


def is_entry_point(walk: Walk, routine: Routine) -> bool:
    names = (imported_name(routine, index) for index in routine.function.decorators)
    return any(walk.models.entry_points.first(name) for name in names)


def is_tool(walk: Walk, routine: Routine) -> bool:
    """Whether the model calls this function."""
    says, cls = walk.models.says, routine.cls
    if any(says("marks_tool", last_name(routine, index)) for index in routine.function.decorators):
        return True
    if any(says("tools_context", parameter.name) for parameter in routine.function.parameters):
        return not says("section", routine.name) and not routine.parent and callers.is_uncalled(walk, routine)
    if any(_takes_tool(walk, around, index, routine) for around, index in _takers(routine)):
        return True
    is_prefixed = says("dispatched_tool", routine.name) or routine.file.mentions(
        re.sub(r"(?<=[a-z]_).*", "", routine.name)
    )
    if cls and "_" in routine.name.strip("_") and is_prefixed and routine.file.mentions("getattr"):
        return True
    if cls is None or not says("runs_tool", routine.name.strip("_")):
        return _is_in_table(walk, routine)
    kinds = (cls.name, *(base.rpartition(".")[2] for base in cls.outline.bases))
    given = [bool(cls.units_binding(key)) for key in ("name", "description")]
    is_model = any(says("history", parameter.name) for parameter in routine.function.parameters)
    is_described = all(given) or (any(given) and _speaks_of_tools(cls.file) and not is_model)
    return is_described or any(says("tool_base", kind) for kind in kinds)


def _speaks_of_tools(file: File) -> bool:
    return any(map(file.mentions, ("tool", "tools", "Tool")))


def _is_in_table(walk: Walk, routine: Routine) -> bool:
    """`TOOLS = {"jot": jot}`, `Agent(tools=[jot])` or `Tool(func=jot)`"""
    words = (word for user, index in handovers(walk, routine) for word in _names_around(user, index))
    return any(walk.models.says("tool_table", word) for word in words if word != routine.name)


@remembered([])
def handovers(walk: Walk, routine: Routine) -> list[tuple[Routine, int]]:
    """The nodes that hold a function as a value, if nothing is seen to call it."""
    name, around = routine.name, routine.parent
    if routine.function.kind == "statement" or name == CONSTRUCTOR:
        return []
    files = [] if around else walk.project.mentioning(name, routine.file)
    units = [(file, unit) for file in files for unit in file.units_with(name, _IS_LISTED, _AFTER_SEPARATOR, _TAKES)]
    if not (around or units) or (name != "lambda" and not callers.is_uncalled(walk, routine)):
        return []
    users = (user for file, unit in units[:_MOST_TABLES] for user in walk.project.routines(file, unit))
    named = [(user, at) for user in users for at, node in enumerate(user.nodes) if _is_named(node, name)]
    return [(around, index) for index in _nodes_of(routine, around)] if around else named


def _is_named(node: Node, name: str) -> bool:
    return node.op in ("name", "get", "const") and node.value == name


def calls_given(walk: Walk, routine: Routine) -> Iterator[tuple[Routine, Node]]:
    """The calls that are handed a function, which nothing else is seen to call."""
    for user, index in handovers(walk, routine):
        for held in holders(user, index):
            takers = (user.nodes[at] for at in user.users.get(held, ()))
            yield from ((user, node) for node in takers if node.op == "call" and held in node.args[1:])


def _names_around(routine: Routine, entry: int) -> Iterator[str]:
    """The variables, keys and calls that a value is handed to, through the lists and mappings that hold it."""
    held = [entry]
    for index in held:
        for at in routine.users.get(index, ()):
            user = routine.nodes[at]
            if user.op in ("record", "call") and index in user.args[user.op == "call" :]:
                yield name_in(user, index)[0]
            if user.op in ("list", "record", "typed", "bind"):
                held.append(at)
            if user.op == "bind":
                yield str(user.value) or routine.name
            elif user.op == "put" and user.args[2] == index:
                yield from (last_name(routine, user.args[0]), str(constant(routine, user.args[1])))
            elif user.op == "call" and index in user.args[1:]:
                yield from spelling(routine, at).split(".")[-2:]
                is_second_list = routine.nodes[index].op == "list" and name_in(user, index) == ("", 1)
                yield "tools" if is_second_list else ""  # as in `create_agent(model, [search])`


def _takes_tool(walk: Walk, around: Routine, index: int, function: Routine) -> bool:
    """`server.tool(name, handler)`, `tool({execute() {}})` or `{name, description, execute() {}}`"""
    says, node = walk.models.says, around.nodes[index]
    if node.op == "call":
        return any(says("adds_tool", last_name(around, operand)) for operand in node.args[:2])
    is_definition = says("adds_tool", taker(around, index)) or sum(says("tool_text", key) for key in node.names) > 1
    return is_definition and says("runs_tool", function.name)


def is_turn_hook(walk: Walk, routine: Routine, topic: str = "turn_event") -> bool:
    """By its name or its decorator's, or by the event in `host.on("tool_result", handler)`."""
    calls = ((around, node) for around, index in _takers(routine) if (node := around.nodes[index]).op == "call")
    events = (str(constant(around, call.args[1])) for around, call in calls)
    marks = (last_name(routine, index) for index in routine.function.decorators)
    return any(walk.models.says(topic, event.replace(".", "_")) for event in (routine.name, *marks, *events))


def _takers(routine: Routine) -> Iterator[tuple[Routine, int]]:
    """The calls and records in which a nested function is written."""
    if around := routine.parent:
        for index in _nodes_of(routine, around):
            for user in around.users.get(index, ()):
                node = around.nodes[user]
                if node.op == "record" or (node.op == "call" and index in node.args[1:]):
                    yield around, user


def _nodes_of(inner: Routine, around: Routine) -> list[int]:
    own = inner.siblings.index(inner)
    return [index for index, node in enumerate(around.nodes) if node.op == "function" and node.value == own]
