"""What a name or a condition says of code: that it is for prompts, or no part of an ordinary turn."""

from posixpath import basename

from ..flow.ir import NONE, Node
from ..flow.project import File, Routine
from ..flow.sections import is_command
from ..flow.syntax import guards
from ..flow.trails import Place
from ..models import Models


def is_in_compaction(models: Models, place: Place, *, is_count: bool = False) -> bool:
    """The cache is lost there anyway. By the name of its function, class or file."""
    names = _names_around(place)
    return any(models.says("compacts", name) or (is_count and models.says("trims", name)) for name in names)


def is_in_rehearsal(models: Models, place: Place) -> bool:
    """By the name of its function alone, as a simulator's class or file may well call a model."""
    return any(models.says("rehearses", name) for name in _names_around(place)[1:2])


def is_in_prompt_code(models: Models, place: Place) -> bool:
    """By the name of its function, class, file or folder. Text that is written elsewhere often has another use."""
    names = (*_names_around(place), *place.file.path.split("/")[-2:-1])
    return place.file.language == "text" or any(models.says("writes_prompt", name) for name in names)


def is_in_tool_code(file: File, unit: int) -> bool:
    """By the name of its function or class. One tool's own class sorts what that tool finds."""
    names = _names_around(Place(file, file.outline.units[unit].start, 0))[1:]
    return any("tool" in name.lower() and not name.endswith("Tool") for name in names)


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
