"""A clock or a fresh id that only stands in for a value that is missing, and so is seldom what gets sent."""

from ..evidence import Evidence
from ..index.project import Routine
from ..index.syntax import calls_named, constant, guards, ingredients, last_name, loops, member_read, unwrap, words_in
from ..index.trails import Step
from ..ir.nodes import NONE, OR_DEFAULT, RECEIVERS, Node
from .frames import Frame
from .values import Taint, Text, Unknown, Value, atoms, has, union, via
from .walk import Walk

_NEARBY_NODES = 12
_FILE_TESTS = ("exists", "is_file", "isfile", "existsSync")
_ABSENT = ("not", "not in", "is")


def fallback(step: Step) -> Step:
    return step.doubted(Evidence.FALLBACK, "the value at {at} is used only when another is missing")


def is_stamp(walk: Walk, owner: str, key: object) -> bool:
    """Whether a member is a record's own id, name or time, and not an option that callers may leave out."""
    says = walk.models.says
    return says("stamp", str(key)) and owner not in RECEIVERS and not says("setting", owner)


def first_present(frame: Frame, node: Node, found: list[Value]) -> Value:
    """`call.id or new_id()`, `name or new_id()`, and `key_of(messages) or new_id()`."""
    routine, default = frame.routine, union(found[1:])
    first = unwrap(routine, node.args[0])
    given = routine.nodes[first]
    is_derived = given.op == "call" and len(given.args) > 1 and member_read(routine, given)[0] == NONE
    is_named = frame.walk.models.says("usually_given", last_name(routine, first)) and has(found[0], Unknown)
    is_own = any(_stamp_read(frame, _untidied(routine, operand)) for operand in node.args[:-1])
    if default and (is_own or is_named or (is_derived and _holds(default, "random"))):
        return union([found[0], via(default, fallback(routine.step(node)))])
    return union(found)


def either(frame: Frame, choice: Node, sides: tuple[Value, Value]) -> tuple[Value, Value]:
    """`parse(row["created_at"]) if "created_at" in row else now()`"""
    routine, (condition, then, otherwise) = frame.routine, choice.args
    if _follows_tries(routine, condition) and _holds(_with_printed(sides[1]), "random"):
        return sides[0], via(sides[1], fallback(routine.step(choice)))
    is_first, is_second = (_holds(side, "time", "random") for side in sides)
    if is_first == is_second and has(sides[1], Text) and _stamp_read(frame, unwrap(routine, then)):
        is_first, is_second = False, True  # the source may lie inside the text
    if is_first == is_second:
        return sides
    stored = {_stamp_read(frame, part) for part in ingredients(routine, otherwise if is_first else then, _NEARBY_NODES)}
    is_stamp_missing = not stored.isdisjoint(words_in(routine, condition)[:_NEARBY_NODES])
    if not is_stamp_missing and not (is_second and _is_last_resort(routine, choice, sides[1])):
        return sides
    step = fallback(routine.step(choice))
    return (via(sides[0], step), sides[1]) if is_first else (sides[0], via(sides[1], step))


def _follows_tries(routine: Routine, condition: int) -> bool:
    """`for number in range(1000): if is_free(number): return number`, and what comes after it."""
    tried = loops(routine, routine.nodes[condition]) if routine.nodes[condition].op == "guard" else ()
    return any(last_name(routine, routine.nodes[loop].args[0]) == "range" for loop in tried)


def _with_printed(value: Value) -> Value:
    return union([value, *(part for text in atoms(value, Text) for part in text.parts)])


def _is_last_resort(routine: Routine, choice: Node, last: Value) -> bool:
    """`if seed: return derived_from(seed)`, and only after that a draw."""
    condition, then, _ = choice.args
    test = routine.nodes[condition]
    tested = unwrap(routine, test.args[0] if test.op == "guard" else condition)
    if then == NONE or not _holds(last, "random") or routine.nodes[tested].op != "param":
        return False
    return unwrap(routine, then) != tested and tested in ingredients(routine, then)


def fills_gap(frame: Frame, store: Node) -> bool:
    """`if not call.get("id"): call["id"] = new_id()`"""
    routine, key = frame.routine, constant(frame.routine, store.args[1])
    guard = routine.nodes[store.guard] if store.guard != NONE else None
    if guard is None or guard.value != "if" or not is_stamp(frame.walk, last_name(routine, store.args[0]), key):
        return False
    test = routine.nodes[unwrap(routine, guard.args[0])]
    return test.op == "operator" and test.value in _ABSENT and key in words_in(routine, guard.args[0])[:_NEARBY_NODES]


def is_made_up_name(frame: Frame, text: Node, parts: tuple[Value, ...]) -> bool:
    """`if not tool_name: tool_name = f"tool_{new_id()}"`"""
    routine = frame.routine
    guard = routine.nodes[text.guard] if text.guard != NONE else None
    if guard is None or guard.value not in ("if", "unless"):
        return False
    if not any(_holds(_with_printed(part), "random") for part in parts):
        return False
    test, holds = guard.args[0], guard.value == "if"
    while (node := routine.nodes[test]).op == "operator" and node.value in ("test", "not", "or" if holds else "and"):
        test, holds = node.args[0], holds != (node.value == "not")
    is_missing = not holds and frame.walk.models.says("names_thing", last_name(routine, test))
    return is_missing and has(frame[test], Unknown)


def stands_in_for_file(frame: Frame, made: Step) -> bool:
    """`if not path.exists(): return State(id=new_id())`, and the same in an `else`, or where reading fails."""
    return made.routine is frame.routine and made.node is not None and is_for_missing_file(frame.routine, made.node)


def is_for_missing_file(routine: Routine, node: Node) -> bool:
    for _, guard in guards(routine, node) if calls_named(routine, *_FILE_TESTS) else ():
        tests = ingredients(routine, guard.args[0], 6) if guard.value == "if" else ()
        negated = (test for at in tests if (test := routine.nodes[at]).op == "operator" and test.value == "not")
        if guard.value == "except" or any(last_name(routine, test.args[0]) in _FILE_TESTS for test in negated):
            return True
        if guard.value == "unless" and last_name(routine, guard.args[0]) in _FILE_TESTS:
            return True
    return False


def _untidied(routine: Routine, index: int) -> int:
    """The node inside `str(...).strip()`, or before an `or ""`."""
    node = routine.nodes[index := unwrap(routine, index)]
    name = last_name(routine, node.args[0]) if node.op == "call" else ""
    if name in ("strip", "trim") and (method := routine.nodes[node.args[0]]).op == "get":
        return _untidied(routine, method.args[0])
    if name in ("str", "String") and len(node.args) == 2:
        return _untidied(routine, node.args[1])
    is_blank_default = (
        node.op == "operator" and node.value in ("or", OR_DEFAULT) and constant(routine, node.args[-1]) == ""
    )
    return _untidied(routine, node.args[0]) if is_blank_default else index


def _holds(value: Value, *kinds: str) -> bool:
    return any(taint.kind in kinds for taint in atoms(value, Taint))


def _stamp_read(frame: Frame, index: int) -> object:
    """The key, if the node reads a record's stamp."""
    owner, key = member_read(frame.routine, frame.routine.nodes[index])
    return key if owner != NONE and is_stamp(frame.walk, last_name(frame.routine, owner), key) else None
