"""Where a function is handed over as a value: to a table of tools, a thread or a host that calls it later."""

import re
from collections.abc import Iterator

from ..evaluate import callers
from ..evaluate.uses import name_in
from ..evaluate.walk import Walk, remembered
from ..index.project import Routine
from ..index.syntax import constant, holders, last_name, spelling
from ..ir.nodes import CONSTRUCTOR, Node

_IS_LISTED = re.compile(rb"""["']?\s*(?:[,)}\]]|\n|\.bind\b)""")
_AFTER_SEPARATOR = re.compile(rb"""[,:=(\[{]\s*(?:["']|(?:\w+\.)*)\Z""")
_TAKES = re.compile(rb"(?i)tool|functions|handlers|dispatch|actions|regist|thread|timer|submit|task|agent\(|_end\b")
_MOST_TABLES = 4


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


def names_around(routine: Routine, entry: int) -> Iterator[str]:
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


def takers_of(routine: Routine) -> Iterator[tuple[Routine, int]]:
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
