"""Signs that code runs seldom: the conditions that it stands under, and what it is named for."""

from posixpath import basename

from ..evaluate.fallbacks import is_for_missing_file
from ..index.project import Routine
from ..index.syntax import (
    constant,
    guards,
    ingredients,
    is_in_handler,
    is_length,
    last_name,
    stores_of,
    unwrap,
    words_in,
)
from ..index.trails import Place
from ..ir.nodes import NONE, Node
from ..models import Models

_CLOCKS = ("time", "monotonic", "now", "utcnow")


def rare_condition(models: Models, routine: Routine, node: Node) -> str:
    if is_in_handler(routine, node):
        return "after an error"
    if is_under_command(models, routine, node):
        return "when the user gives a command"
    if is_for_missing_file(routine, node):
        return "when a file is missing"
    if any(_is_first_turn(models, routine, guard) for _, guard in guards(routine, node)):
        return "on the first turn"
    if any(_is_latched(routine, index, guard) for index, guard in guards(routine, node)):
        return "the first time"
    for test in (guard.args[0] for _, guard in guards(routine, node) if guard.value in ("if", "unless")):
        parts = [routine.nodes[part] for part in ingredients(routine, test, 12)]
        if any(part.op == "operator" and part.value in ("<", "<=", ">", ">=") for part in parts):
            if any(part.op == "call" and last_name(routine, part.args[0]) in _CLOCKS for part in parts):
                return "when a lease has expired"
            sizes = (part for part in ingredients(routine, test, 12) if is_length(routine, part))
            if any(models.says("history", word) for size in sizes for word in words_in(routine, size)[:6]):
                return "when the history has grown past a limit"
        if any(models.says("overflow", word) for word in words_in(routine, test)[:12]):
            return "when the history no longer fits"
    return ""


def _is_first_turn(models: Models, routine: Routine, guard: Node) -> bool:
    """`if not self.messages:`"""
    test = routine.nodes[unwrap(routine, guard.args[0])] if guard.value == "if" else guard
    if test.op != "operator" or test.value not in ("not", "==", "<="):
        return False
    if any(constant(routine, at) not in (0, 1) for at in test.args[1:]):
        return False
    return any(models.says("history", word) for word in words_in(routine, test.args[0])[:2])


def _is_latched(routine: Routine, index: int, guard: Node) -> bool:
    """`if not self.is_ready:`, in a branch that sets `self.is_ready = True`."""
    test = routine.nodes[unwrap(routine, guard.args[0])] if guard.value in ("if", "unless") else guard
    is_negated = test.op == "operator" and test.value == "not"
    if (guard.value, is_negated) not in (("if", True), ("unless", False)):
        return False
    flag = last_name(routine, test.args[0] if is_negated else guard.args[0])
    return any(store.guard == index and constant(routine, store.args[2]) is True for store in stores_of(routine, flag))


def is_command(models: Models, routine: Routine, condition: int) -> bool:
    """`line == "/reset"`, which starts the conversation afresh whatever the prompt then says."""
    nodes = (routine.nodes[part] for part in ingredients(routine, condition, 6))
    return any(node.op == "const" and models.says("command", str(node.value)) for node in nodes)


def is_in_compaction(models: Models, place: Place, *, is_count: bool = False) -> bool:
    """The cache is lost there anyway. By the name of its function, class or file."""
    names = _names_around(place)
    return any(models.says("compacts", name) or (is_count and models.says("trims", name)) for name in names)


def is_in_rehearsal(models: Models, place: Place) -> bool:
    """By the name of its function alone, as a simulator's class or file may well call a model."""
    return any(models.says("rehearses", name) for name in _names_around(place)[1:2])


def _names_around(place: Place) -> list[str]:
    file, outline = place.file, place.file.outline
    names = [basename(file.path).partition(".")[0]]
    if (index := file.unit_at(place.unit_start)) != NONE:
        unit = outline.units[index]
        names += [*unit.binds[:1], *([outline.classes[unit.owner].name] if unit.owner != NONE else [])]
    return names


def is_under_command(models: Models, routine: Routine, node: Node) -> bool:
    """`if line == "/compact":` runs when the user asks."""
    tests = (guard.args[0] for _, guard in guards(routine, node) if guard.value == "if")
    return any(is_command(models, routine, test) for test in tests)


def is_in_harness(models: Models, place: Place) -> bool:
    return any(models.says("harness", name) for name in place.file.path.rpartition(".")[0].split("/"))
