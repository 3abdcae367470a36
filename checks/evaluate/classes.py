"""The class hierarchy, and members found by name where the receiver is unknown."""

from ..index.project import Class, File
from . import members, scopes
from .values import ClassRef, Module, Unknown, Value, atoms, has, union
from .walk import Walk, resolved

_MOST_NAMESAKES = 3
"""With more unrelated classes to choose from, a name says nothing, and the call is left as unknown."""


@resolved(())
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


@resolved([])
def lineage(walk: Walk, cls: Class) -> list[Class]:
    """The class and its ancestors in the project, nearest first."""
    chain = [cls, *(ancestor for base in atoms(_bases(walk, cls), ClassRef) for ancestor in lineage(walk, base.cls))]
    return list(reversed(dict.fromkeys(reversed(chain))))


def base_names(walk: Walk, cls: Class) -> list[str]:
    """The last name of every base, a library's included."""
    return [base.rpartition(".")[2] for ancestor in lineage(walk, cls) for base in ancestor.outline.bases]


@resolved([])
def descendants(walk: Walk, cls: Class) -> list[Class]:
    files = walk.project.mentioning(cls.name, cls.file)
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


def family(walk: Walk, cls: Class) -> list[Class]:
    """The classes whose code may run on an object that is known only to be of this one."""
    return lineage(walk, cls) + descendants(walk, cls)


def overriders(walk: Walk, cls: Class, name: str) -> list[Class]:
    """The subclasses that define the member anew, and their mixins; for a protocol, the classes that have it."""
    definers = (definer(walk, other, name) for other in descendants(walk, cls))
    found = [other for other in dict.fromkeys(definers) if other and other not in lineage(walk, cls)]
    if not found and any(base.endswith("Protocol") for base in cls.outline.bases):
        wanted = [member for (owner, member) in cls.file.bindings if owner == cls.index]
        others = (other for other in _defining(walk, cls.file, name) if other is not cls)
        found = [other for other in others if is_method(walk, other, name) and _has_methods(walk, other, cls, wanted)]
    return found


def _has_methods(walk: Walk, cls: Class, protocol: Class, names: list[str]) -> bool:
    return all(definer(walk, cls, name) for name in names if is_method(walk, protocol, name))


def _defining(walk: Walk, near: File, name: str) -> list[Class]:
    return [cls for file in walk.project.mentioning(name, near) for cls in file.classes if cls.units_binding(name)]


@resolved([])
def namesakes(walk: Walk, near: File, name: str) -> list[list[Class]]:
    """The classes that an unknown receiver with this member may be, grouped by their common base."""
    groups: dict[Class, list[Class]] = {}
    for cls in [] if walk.models.says("commonplace", name) else _defining(walk, near, name):
        groups.setdefault(lineage(walk, cls)[-1], []).append(cls)
        if len(groups) > _MOST_NAMESAKES:
            return []
    return list(groups.values())
