"""The class hierarchy, and members found by name where the receiver is unknown."""

from . import members, scopes
from .project import MAX_SEARCHED_FILES, Class, File
from .values import ClassRef, Module, Unknown, Value, atoms, has, union
from .walk import Walk, remembered

MAX_NAMESAKES = 3
MAX_OVERRIDES = 8


@remembered(())
def _bases(walk: Walk, cls: Class) -> Value:
    found = []
    for base in cls.outline.bases:
        first, *rest = base.split(".")
        if first == cls.name and first in cls.file.outline.imports:
            value = scopes.imported(walk, cls.file, *cls.file.outline.imports[first])
        else:
            value = scopes.module_name(walk, cls.file, first)
        for name in rest:
            value = members.member(walk, value, name) if has(value, (Module, Unknown)) else ()
        found.append(value)
    return union(found)


@remembered([])
def lineage(walk: Walk, cls: Class) -> list[Class]:
    """The class and its ancestors in the project, nearest first."""
    chain = [cls, *(ancestor for base in atoms(_bases(walk, cls), ClassRef) for ancestor in lineage(walk, base.cls))]
    return list(reversed(dict.fromkeys(reversed(chain))))


def base_names(walk: Walk, cls: Class) -> list[str]:
    """The last name of every base, a library's included."""
    return [base.rpartition(".")[2] for ancestor in lineage(walk, cls) for base in ancestor.outline.bases]


@remembered([])
def descendants(walk: Walk, cls: Class) -> list[Class]:
    files = walk.project.mentioning(cls.name, cls.file)
    if len(files) > MAX_SEARCHED_FILES:
        walk.project.cuts["subclasses"] += 1
        files = [cls.file]
    children = [
        child
        for file in files
        for child in file.classes
        if any(base.rpartition(".")[2] == cls.name for base in child.outline.bases) and cls in lineage(walk, child)[1:]
    ]
    return list(dict.fromkeys(member for child in children for member in (child, *descendants(walk, child))))


def inherited(walk: Walk, chain: list[Class], name: str) -> Value | None:
    return next((value for cls in chain if (value := scopes.own_member(walk, cls, name)) is not None), None)


def definer(walk: Walk, cls: Class, name: str) -> Class | None:
    return next((ancestor for ancestor in lineage(walk, cls) if ancestor.units_binding(name)), None)


def is_method(walk: Walk, cls: Class, name: str) -> bool:
    owner = definer(walk, cls, name)
    return owner is not None and owner.file.outline.units[owner.units_binding(name)[-1]].is_function


def overriders(walk: Walk, cls: Class, name: str) -> list[Class]:
    """The subclasses that define the member anew, and their mixins; for a protocol, the few classes that have it."""
    definers = (definer(walk, other, name) for other in descendants(walk, cls))
    found = [other for other in dict.fromkeys(definers) if other and other not in lineage(walk, cls)]
    if not found and any(base.endswith("Protocol") for base in cls.outline.bases):
        found = [other for other in guessed_owners(walk, cls.file, name) if other is not cls]
    if len(found) > MAX_OVERRIDES:
        walk.project.cuts["overrides"] += 1
        return []
    return found


@remembered([])
def guessed_owners(walk: Walk, near: File, name: str) -> list[Class]:
    """The few classes that an unknown receiver with this member may be; none for a name that any library uses."""
    files = [] if walk.models.says("commonplace", name) else walk.project.mentioning(name, near)
    if len(files) > MAX_SEARCHED_FILES:
        return []
    found = [cls for file in files for cls in file.classes if cls.units_binding(name)]
    return found if len(found) <= MAX_NAMESAKES else []
