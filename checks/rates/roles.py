"""What a function is to the program that calls it: a web handler, a tool, or a hook that runs on each turn."""

import re

from ..evaluate import callers
from ..evaluate.walk import Walk
from ..index.project import File, Routine
from ..index.syntax import constant, imported_name, last_name, taker
from .handovers import handovers, names_around, takers_of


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
    if any(_takes_tool(walk, around, index, routine) for around, index in takers_of(routine)):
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
    words = (word for user, index in handovers(walk, routine) for word in names_around(user, index))
    return any(walk.models.says("tool_table", word) for word in words if word != routine.name)


def _takes_tool(walk: Walk, around: Routine, index: int, function: Routine) -> bool:
    """`server.tool(name, handler)`, `tool({execute() {}})` or `{name, description, execute() {}}`"""
    says, node = walk.models.says, around.nodes[index]
    if node.op == "call":
        return any(says("adds_tool", last_name(around, operand)) for operand in node.args[:2])
    is_definition = says("adds_tool", taker(around, index)) or sum(says("tool_text", key) for key in node.names) > 1
    return is_definition and says("runs_tool", function.name)


def is_turn_hook(walk: Walk, routine: Routine, topic: str = "turn_event") -> bool:
    """By its name or its decorator's, or by the event in `host.on("tool_result", handler)`."""
    calls = ((around, node) for around, index in takers_of(routine) if (node := around.nodes[index]).op == "call")
    events = (str(constant(around, call.args[1])) for around, call in calls)
    marks = (last_name(routine, index) for index in routine.function.decorators)
    return any(walk.models.says(topic, event.replace(".", "_")) for event in (routine.name, *marks, *events))
