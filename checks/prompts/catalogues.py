"""A loop that makes the project's own tools from an MCP server's list.

The way on to a request leads through registries and toolsets that a walk seldom gets through. So the loop itself is
the sink. It fails only in a project that is seen to cache its prompts, and not to sort its tools.
"""

import re
from collections.abc import Iterator

from ..flow import sequences
from ..flow.frames import Frame
from ..flow.ir import LEAVES_EARLY, NONE
from ..flow.project import File, Routine
from ..flow.render import Flow, Rendering, render
from ..flow.syntax import ingredients, last_name, loops, member_read, spelling, unwrap
from ..flow.trails import ITERATED, functions_in
from ..flow.values import Atom, Taint, via
from ..flow.walk import Walk
from . import clues
from .distances import MOST_OTHERWISE, ROUNDABOUT
from .exposures import project_sets_markers
from .layout import NAMED, Block, Prompt
from .occasions import is_in_tool_code

UNFOLLOWED = "they were not followed to a request, and the project sets no cache breakpoint"
SORTED_ELSEWHERE = "the project sorts tools somewhere, which may be these"
_SCHEMA_FIELDS = ("inputSchema", "input_schema")
_ONLY_LOOKS = ("str", "repr", "print", "len", "isinstance")
_SORTS = ("sorted", "sort", "toSorted")
_TOOLS = rb"(?i:tools|tool_?(?:list|map|registry|name\w*|defs)|definitions|schemas|specs|functions)(?:_list)?\b"
_FOR_OTHER_USE = rb"(?![\s(]*\w+\.name\s+for\s|(?:[^()]|\([^()]*\))*reverse\s*=\s*True)"
"""Names alone go into a message, and a ranking is for people."""
_OF_TOOLS = re.compile(rb"\(\s*" + _FOR_OTHER_USE + rb"(?:[^\n]* in )?[\w.(\[ ]*" + _TOOLS)
_ON_TOOLS = re.compile(_TOOLS + rb"[\w.()\]]*\s*\.\Z")
_CALLED = re.compile(rb"\(" + _FOR_OTHER_USE)
_BY_NAME = re.compile(rb"(?s)\(.{0,100}?(?:key=|=>).{0,80}?(?:name|Name|_key)")
_NOT_IN_MESSAGE = re.compile(rb"(?<!join\()(?<!\{)\Z")


def prompts_in(frame: Frame) -> Iterator[Prompt]:
    routine, walk = frame.routine, frame.walk
    uses = [(loop, index) for index, node in enumerate(routine.nodes) for loop in loops(routine, node)]
    makers = {loop: routine.nodes[index] for loop, index in reversed(uses) if _makes_tool(frame, index, loop)}
    for loop, maker in makers.items():
        guard = routine.nodes[loop]
        listed = tuple(option for option in sequences.order_of(walk, frame[guard.args[0]]) if _is_mcp(option[0]))
        flows = render(walk, via(listed, routine.step(guard, "is iterated here", ITERATED))).flows
        if flows and not clues.is_in_interface(frame):
            nearest = min(flows, key=_distance)  # one sort in this loop mends them all
            prompt = Prompt(frame, routine.step(maker, ""), NAMED, blocks=[Block("tools", Rendering((nearest,)))])
            if _distance(nearest) > MOST_OTHERWISE:
                prompt.doubt = ROUNDABOUT
            elif not project_sets_markers(frame):
                prompt.doubt = UNFOLLOWED
            elif _sorts_tools(walk, routine.file):
                prompt.doubt = SORTED_ELSEWHERE
            yield prompt


def _distance(flow: Flow) -> int:
    return functions_in(flow.trail.steps())


def _is_mcp(atom: Atom) -> bool:
    return isinstance(atom, Taint) and "MCP" in atom.step.note


def _makes_tool(frame: Frame, index: int, loop: int) -> bool:
    """The element is handed to something that makes a tool, or its schema is kept, which is for a model."""
    routine = frame.routine
    node, guard = routine.nodes[index], routine.nodes[loop]
    if guard.value != "for" or guard.args[0] == NONE or LEAVES_EARLY in guard.names:  # that one looks a tool up
        return False
    owner, key = member_read(routine, node)
    if key in _SCHEMA_FIELDS:
        return _is_element(routine, owner, loop) and _is_kept(frame, index)
    callee = spelling(routine, node.args[0]).split(".")[-2:] if node.op == "call" else []
    names = callee[-1:] + [name for name in callee[:-1] if name[:1].isupper()]
    return any(frame.walk.models.says("makes_tool", name) for name in names) and any(
        _is_element(routine, part, loop) for given in node.args[1:] for part in ingredients(routine, given)
    )


def _is_kept(frame: Frame, schema: int) -> bool:
    """It goes into an object, and not only into text or a test."""
    routine, holders = frame.routine, [schema]
    for holder in holders:
        for index in routine.users.get(holder, ()):
            user = routine.nodes[index]
            callee = last_name(routine, user.args[0]) if user.op == "call" else ""
            is_shown = callee in _ONLY_LOOKS or frame.walk.models.says("prints", callee)
            if user.op in ("record", "put") or (user.op == "call" and not is_shown):
                return True
            if user.op in ("bind", "typed", "choice", "operator", "get") and index not in holders:
                holders.append(index)
    return False


def _is_element(routine: Routine, index: int, loop: int) -> bool:
    node = routine.nodes[unwrap(routine, index)]
    return node.op == "element" and node.args[0] == loop


def _sorts_tools(walk: Walk, home: File) -> bool:
    """By what is sorted, or by a key that is a name, in code that is named for tools."""
    return any(
        file.units_with(word, _OF_TOOLS, _NOT_IN_MESSAGE)
        or file.units_with(word, _CALLED, _ON_TOOLS)
        or any(is_in_tool_code(file, unit) for unit in file.units_with(word, _BY_NAME))
        for word in _SORTS
        for file in walk.project.mentioning(word, home)
    )
