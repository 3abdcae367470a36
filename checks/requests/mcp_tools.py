"""A loop that makes the project's own tools from an MCP server's list.

The way on to a request leads through registries and toolsets that a walk seldom gets through. So the loop itself is
the sink. It fails only in a project that is seen to cache its prompts, and not to sort its tools.
"""

import re
from collections.abc import Iterator

from ..evaluate import sequences
from ..evaluate.frames import Frame
from ..evaluate.values import MCP_LISTING, Atom, Taint, via
from ..evaluate.walk import Walk, resolved
from ..evidence import Evidence
from ..index.project import File, Routine
from ..index.syntax import (
    calls_named,
    constant,
    ingredients,
    keyword,
    last_name,
    loops,
    member_read,
    spelling,
    taker,
    unwrap,
    words_in,
)
from ..index.trails import ITERATED
from ..ir.nodes import CALLS, LEAVES_EARLY, NONE, Node
from . import context
from .breakpoints import project_sets_markers
from .layout import NAMED, Block, RequestTemplate
from .parts import Content

UNFOLLOWED = "the tools at {at} were not followed to a request, and the project sets no cache breakpoint"
SORTED_ELSEWHERE = "the project sorts tools somewhere, which may be those at {at}"
_OF_TOOLS = re.compile(
    r"(?i)(?:tools|tool_?(?:list|map|registry|name\w*|defs)|definitions|schemas|specs|functions)(?:_list)?\Z"
)
_SCHEMA_FIELDS = ("inputSchema", "input_schema")
_ONLY_LOOKS = ("str", "repr", "print", "len", "isinstance")
_CACHE_UNASKED = ("OpenAI", "AsyncOpenAI", "ChatOpenAI", "litellm")
_SORTS = ("sorted", "sort", "toSorted")


def prompts_in(frame: Frame) -> Iterator[RequestTemplate]:
    routine, walk = frame.routine, frame.walk
    uses = [(loop, index) for index, node in enumerate(routine.nodes) for loop in loops(routine, node)]
    makers = {loop: routine.nodes[index] for loop, index in reversed(uses) if _makes_tool(frame, index, loop)}
    for loop, maker in makers.items():
        guard = routine.nodes[loop]
        listed = tuple(option for option in sequences.order_of(walk, frame[guard.args[0]]) if _is_mcp(option[0]))
        if listed and not context.is_in_interface(frame):
            order = via(listed[:1], routine.step(guard, "is iterated here", ITERATED))  # one sort mends them all
            prompt = RequestTemplate(frame, routine.step(maker), NAMED, blocks=[Block("tools", Content(order))])
            if not project_sets_markers(frame) and not _has_automatic_cache(frame):
                prompt.doubt = prompt.step.doubting(Evidence.NOT_CACHED, UNFOLLOWED)
            elif _sorts_tools(walk, routine.file):
                prompt.doubt = prompt.step.doubting(Evidence.MAY_BE_CONSTANT, SORTED_ELSEWHERE)
            yield prompt


def _has_automatic_cache(frame: Frame) -> bool:
    return any(frame.walk.project.mentioning(client, frame.routine.file) for client in _CACHE_UNASKED)


def _is_mcp(atom: Atom) -> bool:
    return isinstance(atom, Taint) and atom.cause == MCP_LISTING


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


@resolved(False)
def _sorts_tools(walk: Walk, home: File) -> bool:
    units = (unit for name in _SORTS for unit in walk.project.referring(CALLS, name, home))
    about_tools = ((file, unit) for file, unit in units if _may_be_about_tools(file, unit))
    routines = (routine for unit in about_tools for routine in walk.project.routines(*unit))
    return any(map(sorts_tools_in, routines))


def sorts_tools_in(routine: Routine) -> bool:
    return any(_is_sort_of_tools(routine, call) for call in calls_named(routine, *_SORTS))


def _may_be_about_tools(file: File, unit: int) -> bool:
    owner = file.outline.units[unit].owner
    return b"tool" in file.text_of(unit).lower() or (owner != NONE and "Tool" in file.classes[owner].name)


def _is_sort_of_tools(routine: Routine, call: Node) -> bool:
    """By what is sorted, or by a key in code that is named for tools. A ranking, or a line of text, is for people."""
    index = next(index for index in routine.calls if routine.nodes[index] is call)
    is_shown = taker(routine, index) == "join" or any(
        routine.nodes[at].value == "insert" for at in routine.users.get(index, ())
    )
    if is_shown or constant(routine, keyword(call, "reverse")) is True:
        return False
    subject = call.args[1] if last_name(routine, index) == "sorted" and call.args[1:] else call.args[0]
    is_comprehension = routine.nodes[subject].op == "operator"
    if is_comprehension and "name" in (routine.nodes[part].value for part in ingredients(routine, subject, 10)):
        return False  # it gives the names alone
    keys = (
        routine.siblings[int(str(node.value))] for at in call.args[1:] if (node := routine.nodes[at]).op == "function"
    )
    is_by_name = any("name" in str(word).lower() for key in keys for word in key.words) or "_key" in last_name(
        routine, keyword(call, "key")
    )
    is_tool_code = any("tool" in name.lower() and not name.endswith("Tool") for name in routine.title.split("."))
    return any(map(_OF_TOOLS.search, words_in(routine, subject)[:8])) or (is_by_name and is_tool_code)
