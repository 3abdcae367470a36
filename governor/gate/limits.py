"""The `budgets` setting: limits of their own for items and folders."""

from fnmatch import fnmatchcase
from posixpath import normpath
from typing import NamedTuple

from ..floor.measure import Floor
from ..settings import Settings


class Limit(NamedTuple):
    pattern: str
    tokens: int


def matches(pattern: str, name: str) -> bool:
    """A pattern with a colon is for item ids, and any other for folders. Only "." stands for the root."""
    if ":" in pattern or ":" in name:
        return ":" in pattern and (name == pattern or fnmatchcase(name, pattern))
    folder = normpath(pattern.replace("\\", "/")).strip("/") or "."
    return name == folder or (name != "." and fnmatchcase(name, folder))


def limit_of(settings: Settings, name: str) -> Limit | None:
    """Return the entry for an item id or a folder. An exact entry beats a glob, and a longer glob a shorter one."""
    found = [pattern for pattern in settings.budgets if matches(pattern, name)]
    best = max(found, key=lambda pattern: (set(pattern).isdisjoint("*?["), len(pattern)), default=None)
    return None if best is None else Limit(best, settings.budgets[best])


def budget_of(settings: Settings, floor: Floor) -> int:
    own = limit_of(settings, floor.folder)
    return own.tokens if own else settings.token_budget
