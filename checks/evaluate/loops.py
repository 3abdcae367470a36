"""Loops: what one pass adds is added many times, in the order of what is iterated."""

from collections.abc import Callable
from math import inf

from ..index.project import Routine
from ..index.roles import speakers
from ..index.syntax import calls_named, is_wrapper, last_name, loops, tests_element, unwrap, words_in
from ..index.trails import ELEMENT, ITERATED
from ..ir.nodes import NONE, Node
from . import growth, lost_writes, members, sequences
from .frames import Frame, Ref
from .values import (
    NOTHING,
    NUMBER,
    UNKNOWN,
    Choice,
    Item,
    Listing,
    Rec,
    Seq,
    Taint,
    Value,
    has,
    is_number,
    is_shuffle,
    lazy,
    one,
    ready,
    riders,
    shapes,
    via,
)

_COUNTING = ("range", "count")
_KEEPS_NAME = ("name", "lower", "upper", "casefold", "toLowerCase")
_MAX_CHANGES = 20
_MOST_SYSTEM_MESSAGES = 2


def element(frame: Frame, index: int, node: Node) -> Value:
    routine, guard = frame.routine, frame.routine.nodes[node.args[0]]
    if guard.value != "for":
        return UNKNOWN
    value = sequences.element(frame.walk, frame.walk.semantics.collection(frame, guard.args[0])) or UNKNOWN
    value = via(tuple(option for option in value if not is_shuffle(option[0])), routine.step(guard, "", ELEMENT))
    iterable = routine.nodes[unwrap(routine, guard.args[0])]
    if frame.main is frame and iterable.op == "call" and last_name(routine, iterable.args[0]) in _COUNTING:
        says, words = frame.walk.models.says, words_in(routine, guard.args[0])
        is_of_turns = not any(says("retries", word) or says("counts_things", word) for word in words)
        return value + _turn(frame, iterable, node.args[0]) if is_of_turns else value
    return value


def carried(frame: Frame, index: int, node: Node) -> Value:
    if frame.main is not frame:
        is_of_outer = frame.inner and frame.inner.value != node.value and node.args[0] < frame.inner.args[0]
        return (is_of_outer and frame.main[index]) or frame[node.args[1]]
    value = _after_passes(frame, node, is_kept=True)
    first = frame.on_first_pass()
    if is_number(first[node.args[1]]) and is_number(first[node.args[2]]):
        return NUMBER + _turn(frame, frame.routine.nodes[node.args[2]], node.args[0])
    return value


def looped(frame: Frame, index: int, node: Node) -> Value:
    return _after_passes(frame, node, is_kept=False)


def edited(frame: Frame, node: Node) -> Value:
    """A list whose elements a loop has changed. Messages stay as they were, or one's text would pass to the others."""
    walk, before = frame.walk, frame[node.args[0]]
    if not has(before, Seq) or walk.models.says("history", last_name(frame.routine, node.args[0])):
        return before

    def load() -> Listing:
        items, carried = sequences.listing(walk, shapes(before))
        if not items or "role" in members.entries(walk, frame[node.args[1]]):
            return Listing(items, carried)
        return Listing((*items, Item(Ref(frame, node.args[1]), object(), repeats=inf, is_optional=True)), carried)

    is_of_tools = any(walk.models.says("tool_text", word) for word in words_in(frame.routine, node.args[1]))
    if is_of_tools:
        return one(Seq(load)) + riders(before)
    return lost_writes.after(before, frame.routine.step(frame.routine.nodes[node.args[1]]))


def _turn(frame: Frame, node: Node, loop: int) -> Value:
    return one(Taint("turn", frame.routine.step(node, "the turn is counted here"), cause=(frame.routine, loop)))


def _after_passes(frame: Frame, node: Node, *, is_kept: bool) -> Value:
    walk, guard = frame.walk, frame.routine.nodes[node.args[0]]
    is_inner = not is_kept and frame.main is frame and loops(frame.routine, guard)
    first = frame.within(node) if is_inner else frame.on_first_pass()
    iterable = guard.args[0] if guard.value == "for" else NONE
    step = frame.routine.step(guard, "is iterated here", ITERATED)

    def order() -> Value:
        if iterable == NONE or _fills_slots(frame, node) or _adds_one_thing(frame.routine, node):
            return NOTHING
        if _only_replaces(frame.routine, node.args[2]) or _looks_for_one(frame.routine, node):
            return NOTHING
        return via(sequences.order_of(walk, walk.semantics.collection(first, iterable)), step)

    def filters() -> Value:
        """What picked the entries of a list also picks those of the one that is made from it."""
        carried = sequences.listing(walk, walk.semantics.collection(first, iterable)).riders
        return tuple(option for option in carried if isinstance(option[0], Choice) and _picks_entries(option[0]))

    passes = (
        sequences.length(walk, walk.semantics.collection(first, iterable))
        if iterable != NONE and not is_kept and not guard.names
        else inf
    )
    if not is_kept and _keeps_system_messages(frame.routine, node):
        passes = min(passes, _MOST_SYSTEM_MESSAGES)
    value = growth.grown(
        walk, first[node.args[1]], first[node.args[2]], lazy(order), is_kept=is_kept, passes=passes, filters=filters
    )
    if is_kept or not has(value, Rec) or not _groups(frame.routine, node):
        return value
    each_group = one(Seq(lambda: Listing((), order())))
    return one(Rec({}, shapes(value), entry=(ready(UNKNOWN), ready(each_group)))) + riders(value)


def _groups(routine: Routine, loop: Node) -> bool:
    """`groups[kind].append(each)` leaves each group in the loop's order, unless they are sorted in place later."""
    changes = _changes(routine, loop.args[2], lambda node: node.args[0] if node.op == "put" else None) or ()
    stores = (node for node in changes if node.op == "put" and routine.nodes[node.args[1]].op != "const")
    stored = (routine.nodes[store.args[2]] for store in stores)
    return not calls_named(routine, "sort") and any(_appends(routine, node) for node in stored)


def _appends(routine: Routine, node: Node) -> bool:
    return node.op == "touch" and last_name(routine, routine.nodes[node.args[1]].args[0]) in ("append", "push")


def _changes(routine: Routine, after_pass: int, earlier: Callable[[Node], int | None]) -> list[Node] | None:
    """What one pass does to a variable, on any branch, with the loops that carry it.

    `earlier` gives the value that a change starts from. The result is None if it knows no such for one of them.
    """
    pending, found = [after_pass], []
    for index in pending:
        if index == NONE or len(pending) > _MAX_CHANGES:
            return None
        node = routine.nodes[index]
        found.append(node)
        if node.op == "choice":
            pending += node.args[1:]
        elif (changed := earlier(node)) is not None:
            pending.append(changed)
        elif node.op != "carried":
            return None
    return found


def _fills_slots(frame: Frame, loop: Node) -> bool:
    """`results[at] = ...` on a list leaves each in its own place, whichever comes first."""
    stores = _changes(frame.routine, loop.args[2], lambda node: node.args[0] if node.op == "put" else None)
    return stores is not None and has(frame.on_first_pass()[loop.args[1]], Seq)


def _only_replaces(routine: Routine, after_pass: int) -> bool:
    """`text = text.replace(slot, value)` puts each value where its slot is, whichever comes first."""

    def earlier(node: Node) -> int | None:
        if is_wrapper(node):
            return unwrap(routine, node.args[0])
        method = routine.nodes[node.args[0]] if node.op == "call" else None
        return method.args[0] if method and method.op == "get" and method.value in ("replace", "replaceAll") else None

    return any(node.op == "call" for node in _changes(routine, after_pass, earlier) or ())


def _adds_one_thing(routine: Routine, loop: Node) -> bool:
    """`for pattern in patterns: if ...: found.append(name)`. The elements decide how often, and not what."""

    def earlier(node: Node) -> int | None:
        return node.args[0] if _appends(routine, node) else None

    changes = _changes(routine, loop.args[2], earlier) or []
    if any(node.op == "carried" and node.args[0] != loop.args[0] for node in changes):
        return False
    added = {node.args[1] for node in changes if node.op == "touch"}
    given = [each for call in added for each in routine.nodes[call].args[1:]]
    return len(given) == 1 and _is_same_on_each_pass(routine, given[0], loop.args[0])


def _filter_of(routine: Routine, loop: Node) -> Node | None:
    """The test without which a pass changes nothing."""
    choice = routine.nodes[loop.args[2]]
    if choice.op != "choice" or choice.args[0] == NONE or routine.nodes[choice.args[2]].op != "carried":
        return None
    return routine.nodes[unwrap(routine, choice.args[0])]


def _keeps_system_messages(routine: Routine, loop: Node) -> bool:
    """They are few, so what follows them is still in front of the history."""
    known = speakers(routine, routine.nodes[loop.args[2]].args[0]) if _filter_of(routine, loop) else []
    return any(each.role == "system" and each.is_so for each in known)


def _looks_for_one(routine: Routine, loop: Node) -> bool:
    """`for entry in entries: if entry.name == wanted: ...` acts on one entry at most."""
    if (test := _filter_of(routine, loop)) is None:
        return False
    tests = [routine.nodes[unwrap(routine, each)] for each in test.args] if test.value == "and" else [test]
    compared = (each.args[0] for each in tests if each.op == "operator" and each.value == "==")
    return any(_is_own_name(routine, side, loop.args[0]) for side in compared)


def _is_own_name(routine: Routine, index: int, loop: int) -> bool:
    """The loop's element or its `name`, in any case."""
    node = routine.nodes[unwrap(routine, index)]
    if (node.op == "call" and len(node.args) == 1) or (node.op == "get" and node.value in _KEEPS_NAME):
        return _is_own_name(routine, node.args[0], loop)
    return node.op == "element" and node.args[0] == loop


def _is_same_on_each_pass(routine: Routine, index: int, loop: int) -> bool:
    """A constant, or a variable that the loop does not assign."""
    node = routine.nodes[index]
    if node.op != "carried":
        return node.op == "const"
    return not any(
        other.op == "bind" and other.value == node.value and loop in loops(routine, other) for other in routine.nodes
    )


def _picks_entries(choice: Choice) -> bool:
    return choice.is_filter or tests_element(choice.condition.frame.routine, choice.condition.node)
