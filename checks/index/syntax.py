"""Questions about nodes that need no evaluation."""

from collections.abc import Callable, Iterator
from functools import wraps
from itertools import filterfalse
from typing import TypeVar, TypeVarTuple

from ..ir.nodes import AWAITED, DEFAULT_EXPORT, LOOPS, NONE, SPREAD, Node
from .project import Routine
from .trails import Step

_TRANSPARENT = ("test", "same", "once", "insert", "enter")
_NAMES = ("bind", "param", "name", "carried", "looped", "choice", "extern")
_SPELLED_THROUGH = ("get", "call", "touch", "put", "typed", "index", "slice")
_R = TypeVar("_R")
_Ts = TypeVarTuple("_Ts")


def asked_once(question: Callable[[Routine, *_Ts], _R]) -> Callable[[Routine, *_Ts], _R]:
    @wraps(question)
    def ask(routine: Routine, *args: *_Ts) -> _R:
        answer: _R | None = routine.answers.get((question, args))
        if answer is None:
            answer = routine.answers[question, args] = question(routine, *args)
        return answer

    return ask


def is_wrapper(node: Node) -> bool:
    """An assignment, an annotation, or a call that may have changed its first operand."""
    return node.op in ("bind", "typed", "touch") or (node.op == "operator" and node.value in _TRANSPARENT)


def unwrap(routine: Routine, index: int) -> int:
    while index != NONE and is_wrapper(node := routine.nodes[index]):
        index = node.args[0]
    return index


def subscripts(routine: Routine) -> list[Node]:
    """What stands between the brackets of each `value[...]`."""
    return [routine.nodes[unwrap(routine, node.args[1])] for node in routine.nodes if node.op == "index"]


@asked_once
def spelling(routine: Routine, index: int) -> str:
    """How an expression is written, as a dotted name without arguments; `?` for any other part."""
    return spelling_of(routine, routine.nodes[index]) if index != NONE else "?"


def spelling_of(routine: Routine, node: Node) -> str:
    parts: list[str] = []
    while not (node.op in _NAMES and node.value):
        if node.op == "get":
            parts.append(str(node.value))
        is_followed = node.op in _SPELLED_THROUGH or node.value in _TRANSPARENT
        if not is_followed or not node.args or node.args[0] == NONE:
            return ".".join(["?", *reversed(parts)])
        node = routine.nodes[node.args[0]]
    return ".".join([str(node.value), *reversed(parts)])


def name_at(step: Step) -> str:
    """How the node of a step is written: the variable that is assigned there, or the function that is called."""
    return spelling_of(step.routine, step.node) if step.routine and step.node else "?"


def first_name(steps: list[Step]) -> str:
    """The first name that the code itself has. A front end makes up those that start with `<` or `$$`."""
    names = (name for name in map(name_at, steps) if not name.endswith("?") and not name.startswith(("<", "$$")))
    return next(names, "").removeprefix("?.")


@asked_once
def last_name(routine: Routine, index: int) -> str:
    return spelling(routine, index).rpartition(".")[2]


@asked_once
def imported_name(routine: Routine, index: int) -> str:
    """The spelling, with an imported first name replaced by what it imports."""
    first, dot, rest = spelling(routine, index).partition(".")
    module, member = routine.file.outline.imports.get(first, ("", ""))
    if node := routine.unit_imports.get(first):
        module, member = str(node.value), "".join(node.names)
    name = f"{'.'.join(filter(None, (module, member))) or first}{dot}{rest}"
    return ".".join(part for part in name.split(".") if part != DEFAULT_EXPORT) if module else name


def guards(routine: Routine, node: Node) -> Iterator[tuple[int, Node]]:
    """The conditions and loops around a node, innermost first."""
    while (index := node.guard) != NONE:
        node = routine.nodes[index]
        yield index, node


def is_in_handler(routine: Routine, node: Node) -> bool:
    return any(guard.value == "except" for _, guard in guards(routine, node))


def loops(routine: Routine, node: Node) -> list[int]:
    return [index for index, guard in guards(routine, node) if guard.value in LOOPS]


def ingredients(routine: Routine, index: int, limit: int = 200) -> list[int]:
    """The nodes of the same function that an expression is computed from, itself first."""
    found: list[int] | None = routine.answers.get((index, limit))
    if found is not None:
        return found
    found, seen = [] if index == NONE else [index], {index, NONE}
    for current in found:
        if len(found) > limit:
            break
        node = routine.nodes[current]
        if node.args and node.op not in ("element", "carried"):
            arguments = node.args[:1] if node.op == "touch" else node.args
            arguments = (_before_other_stores(routine, node),) if node.op == "get" else arguments
            found += filterfalse(seen.__contains__, arguments)
            seen.update(arguments)
    routine.answers[index, limit] = found
    return found


@asked_once
def words_in(routine: Routine, index: int) -> list[str]:
    """The variables, members and strings that an expression is computed from."""
    nodes = (routine.nodes[current] for current in ingredients(routine, index))
    return [node.value for node in nodes if isinstance(node.value, str) and node.op not in ("operator", "guard")]


def _before_other_stores(routine: Routine, read: Node) -> int:
    """What was stored in an object's other members is no part of the one that is read."""
    owner = read.args[0]
    while (store := routine.nodes[owner]).op == "put" and constant(routine, store.args[1]) not in (None, read.value):
        owner = store.args[0]
    return owner


def member_read(routine: Routine, node: Node) -> tuple[int, object]:
    """The owner and the key of `owner.key`, `owner["key"]` or `owner.get("key")`; NONE for any other node."""
    if node.op == "get":
        return node.args[0], node.value
    callee = routine.nodes[node.args[0]] if node.op == "call" and len(node.args) > 1 else None
    if callee and callee.op == "get" and callee.value == "get":
        return callee.args[0], constant(routine, node.args[1])
    return NONE, None


def mapping_behind(routine: Routine, pair: Node) -> int:
    """The `mapping` of `for pair in mapping.items()`, or NONE."""
    call = routine.nodes[unwrap(routine, routine.nodes[pair.args[0]].args[0])]
    view = routine.nodes[call.args[0]] if call.op == "call" else call
    return view.args[0] if view.op == "get" and view.value == "items" else NONE


def list_copied_by(routine: Routine, node: Node) -> int:
    """The list of which this node is a shallow copy, or NONE."""
    if node.op == "list" and node.names[-1:] == (SPREAD,):
        return node.args[-1]
    if node.op == "slice" and node.args[1:] == (NONE, NONE):
        return node.args[0]
    name = last_name(routine, node.args[0]) if node.op == "call" else ""
    if name in ("list", "copy") and len(node.args) == 2:
        return node.args[1]
    is_method = name in ("copy", "slice") and len(node.args) == 1 and routine.nodes[node.args[0]].op == "get"
    return routine.nodes[node.args[0]].args[0] if is_method else NONE


def taker(routine: Routine, index: int) -> str:
    """The name of the call that an object is passed to."""
    for user in (routine.nodes[user] for user in routine.users.get(index, ())):
        if user.op == "call":
            return last_name(routine, user.args[0])
    return ""


def is_result_used(routine: Routine, call: int) -> bool:
    """A "touch" only names the call, as what may have changed an object."""
    return any(routine.nodes[user].op != "touch" for user in routine.users.get(call, ()))


def keyword(node: Node, name: str) -> int:
    """The node of a call's keyword argument or a record's entry, or NONE."""
    if name not in node.names:
        return NONE
    return node.args[node.names.index(name) + (node.op == "call")]


def given_names(routine: Routine, call: Node) -> list[str]:
    """A call's keywords, with the keys of the object literals that stand for them in JavaScript."""
    literals = (routine.nodes[argument] for argument in call.args[1:])
    return [*call.names, *(name for node in literals if node.op == "record" for name in node.names)]


def constant(routine: Routine, index: int) -> object:
    """The literal behind a node, or None."""
    index = unwrap(routine, index)
    return routine.nodes[index].value if index != NONE and routine.nodes[index].op == "const" else None


def calls_named(routine: Routine, *names: str) -> list[Node]:
    """Its calls of a function or a method with one of these names."""
    return [routine.nodes[index] for index in routine.calls if last_name(routine, index) in names]


def is_length(routine: Routine, index: int) -> bool:
    node = routine.nodes[unwrap(routine, index)]
    return (node.op == "get" and node.value == "length") or (
        node.op == "call" and last_name(routine, node.args[0]) == "len"
    )


@asked_once
def stores_of(routine: Routine, key: str) -> list[Node]:
    """Its writes to a member of this name, on any object."""
    return [node for node in routine.nodes if node.op == "put" and constant(routine, node.args[1]) == key]


def holders(routine: Routine, index: int) -> list[int]:
    """A node, and the variables and branches of its function that may be the same object."""
    found = [index]
    for current in found:
        for user in routine.users.get(current, ()):
            node = routine.nodes[user]
            is_same = current in node.args[1:] if node.op == "choice" else is_wrapper(node) and node.args[0] == current
            if is_same and user not in found:
                found.append(user)
    return found


@asked_once
def contents(routine: Routine, index: int) -> list[int]:
    """What a value is made from, leaving out the conditions that picked it."""
    nodes, found, seen = routine.nodes, [index] if index != NONE else [], {index, NONE}
    for current in found:
        node = nodes[current]
        if node.op == "call" and node.value is AWAITED and nodes[node.args[0]].op == "get":
            continue  # an answer from outside is not made from the question
        parts = node.args[1:] if node.op == "choice" else node.args[:2] if node.op == "carried" else node.args
        found += [part for part in parts if part not in seen]
        seen.update(parts)
    return found


@asked_once
def tests_element(routine: Routine, condition: int) -> bool:
    """Whether a condition is a filter on what a loop goes over."""
    return any(routine.nodes[part].op == "element" for part in ingredients(routine, condition, 40))
