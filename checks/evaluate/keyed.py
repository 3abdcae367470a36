"""Sections in a mapping that are split by key: `sections[name] for name in sections if name not in PER_TURN`."""

from collections.abc import Iterator

from ..index.project import Routine
from ..index.syntax import constant, guards, last_name, loops, mapping_behind, unwrap
from ..ir.nodes import NONE, SPREAD, Node
from . import members, sequences
from .frames import Frame
from .values import Rec, Value, constants, has, shapes, union

_ADMITS: dict[object, bool] = {"in": True, "==": True, "not in": False, "!=": False}
_WRITTEN = ("name", "list", "const")
_Filter = tuple[frozenset[object], bool]
"""Some keys, and whether those are the ones that pass."""


def admitted(frame: Frame, read: int) -> Value | None:
    """The entries that a read under a loop's key can give, if literals filter that key."""
    mapping, key = _mapping_and_key(frame.routine, frame.routine.nodes[read])
    filters = list(_filters(frame, read, key)) if mapping != NONE else []
    if not filters or not has(frame[mapping], Rec):
        return None
    if listed := constants(frame[key]):
        filters.append((frozenset(listed), True))
    return union(
        entry()
        for name, entry in members.entries(frame.walk, frame[mapping]).items()
        if not isinstance(name, str) or all((name in keys) == passes for keys, passes in filters)
    )


def _mapping_and_key(routine: Routine, read: Node) -> tuple[int, int]:
    """For `mapping[key]`, or for the value of `for key, value in mapping.items()`. The key is the loop's element."""
    owner, key = (unwrap(routine, part) for part in read.args)
    if routine.nodes[key].op == "element":
        return read.args[0], key
    if routine.nodes[owner].op == "element" and constant(routine, key) == 1:
        return mapping_behind(routine, routine.nodes[owner]), owner
    return NONE, NONE


def _filters(frame: Frame, read: int, key: int) -> Iterator[_Filter]:
    routine = frame.routine
    yield from _tests_around(frame, _use_of(routine, read), key)
    iterable = routine.nodes[routine.nodes[key].args[0]].args[0]
    listed = routine.nodes[unwrap(routine, iterable)]
    if listed.op == "looped":  # the keys were picked by an earlier loop
        loop = listed.args[0]
        adding = [node for node in routine.nodes[loop:] if _adds_one(routine, node) and loop in loops(routine, node)]
        if len(adding) == 1:
            yield from _tests_around(frame, adding[0], unwrap(routine, adding[0].args[1]))


def _adds_one(routine: Routine, node: Node) -> bool:
    if node.op == "call":
        return len(node.args) == 2 and last_name(routine, node.args[0]) in ("append", "push")
    return node.op == "list" and node.names == (SPREAD, "")  # a comprehension


def _use_of(routine: Routine, read: int) -> Node:
    """A pair is unpacked before its key is tested, so the tests stand around the one use of its value."""
    bound = [at for at in routine.users.get(read, ()) if routine.nodes[at].op == "bind"]
    uses = [routine.nodes[at] for at in routine.users.get(bound[0], ())] if bound else []
    uses = [use for use in uses if use.op not in ("carried", "looped")]
    return uses[0] if len(uses) == 1 else routine.nodes[read]


def _tests_around(frame: Frame, node: Node, key: int) -> Iterator[_Filter]:
    routine = frame.routine
    for _, guard in guards(routine, node):
        test = routine.nodes[unwrap(routine, guard.args[0])] if guard.value in ("if", "unless") else guard
        if test.op != "operator" or test.value not in _ADMITS or not _is_key(routine, test.args[0], key):
            continue
        if routine.nodes[unwrap(routine, test.args[1])].op not in _WRITTEN:
            continue
        other = frame[test.args[1]]
        keys = constants(other if test.value in ("==", "!=") else shapes(sequences.element(frame.walk, other)))
        if keys and (len(keys) == 1 or test.value in ("in", "not in")):
            yield frozenset(keys), _ADMITS[test.value] == (guard.value == "if")


def _is_key(routine: Routine, index: int, element: int) -> bool:
    node = routine.nodes[index := unwrap(routine, index)]
    is_first_half = node.op == "index" and constant(routine, node.args[1]) == 0
    return index == element or (is_first_half and unwrap(routine, node.args[0]) == element)
