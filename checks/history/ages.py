"""Loops and branches that tell the last few messages of a history from the older ones."""

from collections.abc import Iterator
from typing import NamedTuple

from ..evaluate.frames import Frame
from ..index.syntax import constant, guards, ingredients, is_length, last_name, loops, stores_of, unwrap
from ..ir.nodes import NONE, Node
from .counting import as_slice, from_end, is_one, is_share, is_tally

_HOLDS = ("has", "includes")
_IS_GREATER: dict[object, bool] = {">": True, ">=": True, "<": False, "<=": False}


class Split(NamedTuple):
    node: int
    """The slice or the comparison."""
    kept: int
    """The node that says how many messages are recent."""
    is_older: bool
    """Which side the guard takes."""


def split_by(frame: Frame, guard: Node) -> Split | None:
    routine = frame.routine
    if guard.args[0] == NONE:
        return None
    if guard.value == "for":
        found = (split for split in _parts_in(frame, guard.args[0]) if split.is_older)
    elif guard.value in ("if", "unless") and loops(routine, guard):
        found = (split for split in _tests_in(frame, guard.args[0], holds=guard.value == "if"))
    else:
        return None
    return next(
        (split for split in found if _is_fixed_count(frame, split.kept) or _edits_rest(frame, guard, split)), None
    )


def _edits_rest(frame: Frame, guard: Node, split: Split) -> bool:
    """Most loops over all but the newest message only convert them. One that blanks their content is an edit."""
    routine = frame.routine
    if not split.is_older or not is_one(frame, split.kept):
        return False
    stores = (
        store for store in stores_of(routine, "content") if any(each is guard for _, each in guards(routine, store))
    )
    return any(isinstance(constant(routine, store.args[2]), str) for store in stores)


def _is_fixed_count(frame: Frame, kept: int) -> bool:
    return not is_one(frame, kept) and constant(frame.routine, kept) != 0 and not is_share(frame.routine, kept)


def _parts_in(frame: Frame, index: int) -> Iterator[Split]:
    """`messages[:-keep]`, `messages[-keep:]` or `range(len(messages) - keep)`, under any wrapper."""
    routine = frame.routine
    for part in ingredients(routine, _unpacked(frame, index))[:8]:
        node = routine.nodes[part]
        if sliced := as_slice(routine, node):
            _, start, end = sliced
        elif node.op == "call" and last_name(routine, node.args[0]) == "range" and len(node.args) in (2, 3):
            start, end = NONE, node.args[-1]
        else:
            continue
        if (kept := from_end(frame, start if end == NONE else end)) is not None:
            yield Split(part, kept, is_older=end != NONE)
        return


def _members_of(frame: Frame, index: int) -> Iterator[Split]:
    """A part of the list, what is picked from a part, or all but a part, as in `set(ids) - set(ids[-keep:])`."""
    routine = frame.routine
    node = routine.nodes[unwrap(routine, index)]
    if node.op == "call" and len(node.args) == 2 and last_name(routine, node.args[0]) in ("set", "frozenset", "Set"):
        yield from _members_of(frame, node.args[1])
    elif node.op == "operator" and node.value == "-":
        yield from (split._replace(is_older=not split.is_older) for split in _members_of(frame, node.args[1]))
    elif node.op == "looped" and routine.nodes[node.args[0]].value == "for":
        yield from _parts_in(frame, routine.nodes[node.args[0]].args[0])
    else:
        yield from _parts_in(frame, index)


def _unpacked(frame: Frame, index: int) -> int:
    """`older, recent = messages[:-keep], messages[-keep:]`"""
    routine = frame.routine
    node = routine.nodes[unwrap(routine, index)]
    if node.op == "index" and (pair := routine.nodes[unwrap(routine, node.args[0])]).op == "list":
        position = constant(routine, node.args[1])
        if isinstance(position, int) and 0 <= position < len(pair.args):
            return pair.args[position]
    return index


def _tests_in(frame: Frame, index: int, *, holds: bool) -> Iterator[Split]:
    routine = frame.routine
    node = routine.nodes[index := unwrap(routine, index)]
    if node.op == "call" and (method := routine.nodes[node.args[0]]).op == "get" and method.value in _HOLDS:
        yield from (split._replace(is_older=split.is_older == holds) for split in _members_of(frame, method.args[0]))
    if node.op != "operator":
        return
    if node.value in ("and", "or", "not"):
        for operand in node.args:
            yield from _tests_in(frame, operand, holds=holds != (node.value == "not"))
    elif node.value in ("in", "not in"):
        for split in _members_of(frame, node.args[1]):
            yield split._replace(is_older=split.is_older == (holds == (node.value == "in")))
    elif node.value in _IS_GREATER and len(node.args) == 2:
        is_greater = _IS_GREATER[node.value] == holds
        yield from _compared(frame, index, node.args[0], node.args[1], is_greater=is_greater)
        yield from _compared(frame, index, node.args[1], node.args[0], is_greater=not is_greater)


def _compared(frame: Frame, test: int, moving: int, bound: int, *, is_greater: bool) -> Iterator[Split]:
    routine = frame.routine
    if not any(routine.nodes[part].op in ("element", "carried") for part in ingredients(routine, moving, 12)):
        return
    if _is_age(frame, moving, routine.nodes[test]):
        yield Split(test, bound, is_older=is_greater)
    elif constant(routine, bound) == 0 and (kept := _counted_down(frame, moving)) is not None:
        yield Split(test, kept, is_older=is_greater)
    elif routine.nodes[bound].op != "const" and (kept := from_end(frame, bound)) is not None:
        yield Split(test, kept, is_older=not is_greater)


def _is_age(frame: Frame, index: int, test: Node) -> bool:
    """A position taken from the length, or a count in a loop from the newest message to the oldest."""
    routine = frame.routine
    age = routine.nodes[unwrap(routine, index)]
    taken: list[int] = []
    while age.op == "operator" and age.value == "-":
        taken += age.args[1:]
        if is_length(routine, age.args[0]):
            return any(constant(routine, part) is None for part in taken)  # `len(messages) - 1` is no position's age
        age = routine.nodes[unwrap(routine, age.args[0])]
    return any(is_tally(frame, index, loop) for loop in loops(routine, test))


def _counted_down(frame: Frame, index: int) -> int | None:
    """`surplus = len(images) - keep`, from which a loop takes one for each that it removes."""
    routine = frame.routine
    start = unwrap(routine, index)
    while routine.nodes[start].op == "carried":
        start = unwrap(routine, routine.nodes[start].args[1])
    is_plain = start != unwrap(routine, index) and routine.nodes[start].op not in ("choice", "const")
    return from_end(frame, start) if is_plain else None
