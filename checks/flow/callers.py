"""Who calls a function: found by text search, then confirmed by resolving each call."""

import re
from typing import NamedTuple

from . import calls, classes
from .frames import Arguments, CallSite, Frame
from .ir import CONSTRUCTOR, NONE
from .project import MAX_SEARCHED_FILES, Class, File, Routine
from .syntax import imported_name, last_name
from .values import ClassRef, Func, Instance, atoms, one, ready
from .walk import Walk, remembered

MAX_CALLING_UNITS = 10
MAX_MAKERS = 3
MAX_CALLER_BYTES = 40_000
"""A function of a thousand lines takes longer to parse than a whole small project takes to check."""
_USED = re.compile(rb"\s*[(,)<]|\n")
_CALLED = re.compile(rb"\)?\s*(?:<[^()\n]*>)?\(")
_NOT_DEFINED = re.compile(rb"(?<!def )(?<!function )\Z")


class _Found(NamedTuple):
    caller: Routine
    node: int
    skipped: int = NONE
    """How many leading arguments are not the callee's; NONE where the node is a decorator."""
    is_entered: bool = True
    """A call of an interface with too many implementations leads a walk into none of them."""


@remembered([], by_depth=True)
def callers_of(walk: Walk, routine: Routine) -> list[CallSite]:
    if routine.function.kind in ("statement", "property") or not walk.may_leave_function():
        return []
    sites = []
    for caller, index, skipped, _ in _calls_of(walk, routine):
        frame = walk.outward(caller)
        sites.append(
            _decoration(frame, index)
            if skipped == NONE
            else CallSite(frame, index, Arguments.of(frame, index).after(skipped))
        )
    return sites


def is_uncalled(walk: Walk, routine: Routine) -> bool:
    return not any(found.is_entered for found in _calls_of(walk, routine))


@remembered([])
def _calls_of(walk: Walk, routine: Routine) -> list[_Found]:
    if routine.parent and routine.parent.function.kind == "statement" and routine.name != "lambda":
        places = [(routine.file, routine.unit_index), *_places(walk, routine.file, routine.name, _CALLED)]
        return _sites(walk, routine, _nearest(walk, places, routine.file, None), {routine.name})
    if routine.parent:
        naming = [sibling for sibling in routine.siblings if routine.name in sibling.words]
        return _sites(walk, routine, naming, {routine.name}) + _decorated_by_factory(walk, routine)
    if routine.name == CONSTRUCTOR and routine.cls:
        heirs = [routine.cls, *classes.descendants(walk, routine.cls)]
        users = [cls for cls in heirs if classes.definer(walk, cls, CONSTRUCTOR) is routine.cls]
        places = [place for cls in users for place in _places(walk, cls.file, cls.name, _CALLED)]
        places += [(cls.file, unit) for cls in heirs[1:] for unit in cls.units_binding(CONSTRUCTOR)]
        names = {CONSTRUCTOR, *(cls.name for cls in users)}
    else:
        places, names = _places(walk, routine.file, routine.name, _USED), {routine.name}
    return _sites(walk, routine, _nearest(walk, places, routine.file, routine.cls), names)


@remembered([], by_depth=True)
def makers_of(walk: Walk, cls: Class, field: str) -> list[CallSite]:
    """The calls of a class that has no constructor of its own."""
    places = _places(walk, cls.file, cls.name, _CALLED)
    if len(places) > MAX_MAKERS:  # a class that is made in many places is given its fields by name
        word = re.escape(field.encode())
        given = re.compile(rb"%b(?<=\b%b)\s*[=:]" % (word, word))  # a leading `\b` would be tried at every byte
        places = [(file, unit) for file, unit in places if given.search(file.text_of(unit))]
    if len(places) > MAX_MAKERS:  # and then the object at hand may well come from any of them
        walk.project.cuts["makers"] += 1
        return []
    return [
        CallSite(frame, index, Arguments.of(frame, index))
        for frame in map(walk.outward, _nearest(walk, places, cls.file, cls))
        for index, node in enumerate(frame.routine.nodes)
        if node.op == "call" and last_name(frame.routine, node.args[0]) == cls.name
        if any(ref.cls is cls for ref in atoms(frame[node.args[0]], ClassRef))
    ]


def _places(walk: Walk, home: File, name: str, after: re.Pattern[bytes]) -> list[tuple[File, int]]:
    found, files = [], walk.project.mentioning(name, home)
    if len(files) > MAX_SEARCHED_FILES:
        walk.project.cuts["callers"] += 1
        files = [home]
    for file in files:
        renamed = file.renamed_imports.get(name, ())
        found += [(file, unit) for word in (name, *renamed) for unit in file.units_with(word, after, _NOT_DEFINED)]
    return found


def _nearest(walk: Walk, places: list[tuple[File, int]], home: File, cls: Class | None) -> list[Routine]:
    places = list(dict.fromkeys(places))
    if any(len(file.text_of(unit)) > MAX_CALLER_BYTES for file, unit in places if file is not home):
        walk.project.cuts["callers"] += 1
        places = [(file, unit) for file, unit in places if file is home or len(file.text_of(unit)) <= MAX_CALLER_BYTES]
    if len(places) > MAX_CALLING_UNITS:
        walk.project.cuts["callers"] += 1
        names = [kind.name for kind in classes.lineage(walk, cls)] if cls else []
        for known in (names, names[:1], []):
            if len(places) > MAX_CALLING_UNITS:
                places = [(file, unit) for file, unit in places if file is home or any(map(file.mentions, known))]
    return [routine for file, unit in places[:MAX_CALLING_UNITS] for routine in walk.project.routines(file, unit)]


def _sites(walk: Walk, target: Routine, candidates: list[Routine], names: set[str]) -> list[_Found]:
    found = []
    for routine in candidates:
        frame = walk.aside(routine)
        for index in routine.calls:
            node = routine.nodes[index]
            # A function may also be handed to another that calls it: `to_thread(work, prompt)`.
            for place, callee in enumerate(node.args[:2]):
                if routine.nodes[callee].op in ("const", "call") or not _is_named(routine, callee, names):
                    continue
                if place and walk.models.behaviour(imported_name(routine, node.args[0])) not in ("apply", "partial"):
                    continue
                behind = calls.functions_behind(frame, callee)
                is_entered = any(function.routine is target for function in behind)
                if is_entered or any(_is_interface_of(walk, function, target) for function in behind):
                    found.append(_Found(routine, index, place, is_entered))
        found += [
            _Found(routine, index)
            for index in routine.function.decorators
            if routine.nodes[index].op != "call" and _is_named(routine, index, names)
        ]
    return found


def _is_interface_of(walk: Walk, called: Func, target: Routine) -> bool:
    """A call of an interface's method is not followed into a dozen providers, yet it is a caller of each."""
    if not target.cls or called.routine.name != target.name or target.name == CONSTRUCTOR:
        return False
    bases = classes.lineage(walk, target.cls)[1:]
    return any(not held.is_exact and held.cls in bases for held in atoms(called.receiver or (), Instance))


def _is_named(routine: Routine, index: int, names: set[str]) -> bool:
    node = routine.nodes[index]
    if node.op == "get":
        return node.value in names
    return imported_name(routine, index).rpartition(".")[2] in names or last_name(routine, index) in names


def _decoration(frame: Frame, decorator: int) -> CallSite:
    step = frame.routine.step(frame.routine.nodes[decorator], "is registered here")
    return CallSite(frame, decorator, Arguments(step, [ready(one(Func(frame.routine, frame.closure)))]))


def _decorated_by_factory(walk: Walk, inner: Routine) -> list[_Found]:
    """`@register("name")` calls the function that `register` returns."""
    assert inner.parent
    if len(inner.function.parameters) != 1 or inner.parent.function.result == NONE or inner.parent.parent:
        return []
    if not any(
        function.routine is inner for function in atoms(walk.aside(inner.parent)[inner.parent.function.result], Func)
    ):
        return []
    uses = _calls_of(walk, inner.parent)
    return [_Found(use.caller, use.node) for use in uses if use.node in use.caller.function.decorators]
