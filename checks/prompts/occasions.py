"""Code whose name says that it runs once in many turns, at a point where the cache is lost anyway."""

from posixpath import basename

from ..flow.ir import NONE
from ..flow.trails import Place
from ..models import Models


def is_in_compaction(models: Models, place: Place, *, is_count: bool = False) -> bool:
    """By the name of its function, class or file."""
    file, outline = place.file, place.file.outline
    names = [basename(file.path).partition(".")[0]]
    if (index := file.unit_at(place.unit_start)) != NONE:
        unit = outline.units[index]
        names += [*unit.binds[:1], *([outline.classes[unit.owner].name] if unit.owner != NONE else [])]
    return any(models.says("compacts", name) or (is_count and models.says("trims", name)) for name in names)
