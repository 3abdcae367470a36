"""Who calls a function: the index gives the units that call its name, and resolving each call confirms it."""

import re
from typing import NamedTuple

from ..evidence import Evidence
from ..index.project import Class, File, Routine
from ..index.syntax import imported_name, last_name, unwrap
from ..ir.nodes import CALLS, CONSTRUCTOR, NONE
from . import calls, classes
from .frames import Arguments, CallSite, Frame
from .values import ClassRef, Func, Instance, atoms, one, ready
from .walk import Walk, remembered, resolved

HANDS_ON = ("apply", "partial")
"""The behaviours of a library function that calls its first argument, as `to_thread(work, prompt)` does."""
_AS_FIRST_ARGUMENT = re.compile(rb"\s*[,)]")


class Callers(list[CallSite]):
    is_complete = True
    """False where the budget ran out before all were read."""


class _Edge(NamedTuple):
    node: int
    skipped: int = NONE
    """How many leading arguments are not the callee's; NONE where the node is a decorator."""
    is_by_name: bool = False


@remembered(Callers())
def callers_of(walk: Walk, routine: Routine) -> Callers:
    sites = Callers()
    if routine.function.kind in ("statement", "property") or walk.resolver is walk:
        return sites
    units, names = _candidates(walk, routine)
    candidates, sites.is_complete = walk.afford(units)
    for caller in candidates:
        sites += [_site(walk.open(caller), routine, edge) for edge in _edges(walk, routine, caller, names)]
    sites += _decorated_by_factory(walk, routine)
    return sites


def is_uncalled(walk: Walk, routine: Routine) -> bool:
    sites = callers_of(walk, routine)
    return sites.is_complete and not sites


@remembered(Callers())
def makers_of(walk: Walk, cls: Class, field: str, position: int | None) -> Callers:
    """The calls of a class that has no constructor of its own."""
    sites, units = Callers(), walk.project.referring(CALLS, cls.name, cls.file)
    if walk.resolver is walk:
        return sites
    by_keyword = [(file, unit) for file, unit in units if field.encode() in file.text_of(unit)]
    candidates, sites.is_complete = walk.afford(by_keyword + units if position in (0, 1) else by_keyword or units[:3])
    for routine in candidates:
        for index in routine.calls:
            callee = routine.nodes[index].args[0]
            made = atoms(walk.aside(routine)[callee], ClassRef) if _is_named(routine, callee, (cls.name,)) else ()
            if any(ref.cls is cls for ref in made):
                sites.append(CallSite(walk.open(routine), index, Arguments.of(walk.open(routine), index)))
    return sites


@resolved(([], ()))
def _candidates(walk: Walk, routine: Routine) -> tuple[list[tuple[File, int]], tuple[str, ...]]:
    """The units that may call it, the likeliest first, and the names that it is called by."""
    project, home, name = walk.project, routine.file, routine.name
    if routine.parent and (routine.parent.function.kind != "statement" or name == "lambda"):
        outside = project.referring(CALLS, name, home) if _is_handed_out(routine) else []
        return [(home, routine.unit_index), *outside], (name,)
    if name == CONSTRUCTOR and routine.cls:
        heirs = [routine.cls, *classes.descendants(walk, routine.cls)]
        users = [cls for cls in heirs if classes.definer(walk, cls, CONSTRUCTOR) is routine.cls]
        units = [unit for cls in users for unit in project.referring(CALLS, cls.name, cls.file)]
        units += [(cls.file, unit) for cls in heirs[1:] for unit in cls.units_binding(CONSTRUCTOR)]
        return units, (CONSTRUCTOR, *(cls.name for cls in users))
    units = project.referring(CALLS, name, home) + _handing_on(walk, name, home)
    if routine.cls:
        module = home.path.rpartition("/")[2].partition(".")[0]
        family = [module, *(cls.name for cls in classes.family(walk, routine.cls))]
        typed = [(file, unit) for file, unit in units if file is home or any(map(file.mentions, family))]
        units = typed + units if classes.namesakes(walk, home, name) else typed
    else:  # a file that defines the name itself means its own
        units = [(file, unit) for file, unit in units if file is home or (NONE, name) not in file.bindings]
    return units, (name,)


def _is_handed_out(inner: Routine) -> bool:
    """`return {add, render}`: a factory's closures are the methods of the object that it makes."""
    factory = inner.parent
    if factory is None or factory.function.result == NONE:
        return False
    made = factory.nodes[unwrap(factory, factory.function.result)]
    return made.op == "record" and inner.name in made.names


def _handing_on(walk: Walk, name: str, home: File) -> list[tuple[File, int]]:
    return [
        (file, unit)
        for helper in walk.models.names_behaving(*HANDS_ON)
        for file in walk.project.mentioning(helper, home)
        if file.mentions(name)
        for unit in file.units_referring(CALLS, helper)
        if unit in file.units_with(name, _AS_FIRST_ARGUMENT)
    ]


@resolved([])
def _edges(walk: Walk, target: Routine, caller: Routine, names: tuple[str, ...]) -> list[_Edge]:
    found = []
    for index in caller.calls:
        node = caller.nodes[index]
        for place, callee in enumerate(node.args[:2]):
            if caller.nodes[callee].op in ("const", "call") or not _is_named(caller, callee, names):
                continue
            if place and walk.models.behaviour(imported_name(caller, node.args[0])) not in HANDS_ON:
                continue
            for function, trail in calls.callees_behind(walk.aside(caller), callee):
                if isinstance(function, Func) and (function.routine is target or _is_base_of(walk, function, target)):
                    found.append(_Edge(index, place, is_by_name=bool(trail and trail.evidence)))
                    break
    decorators = (index for index in caller.function.decorators if caller.nodes[index].op != "call")
    return found + [_Edge(index) for index in decorators if _is_named(caller, index, names)]


def _site(frame: Frame, target: Routine, edge: _Edge) -> CallSite:
    if edge.skipped == NONE:
        return _decoration(frame, edge.node)
    arguments = Arguments.of(frame, edge.node).after(edge.skipped)
    if edge.is_by_name:
        text = f"`{target.name}` at {{at}} was matched by name only"
        arguments.step = arguments.step.doubted(Evidence.NAME_MATCH, text)
    return CallSite(frame, edge.node, arguments)


def _is_base_of(walk: Walk, called: Func, target: Routine) -> bool:
    """A call of an interface's method is a caller of each implementation."""
    if not target.cls or called.routine.name != target.name or target.name == CONSTRUCTOR:
        return False
    bases = classes.lineage(walk, target.cls)[1:]
    return any(not held.is_exact and held.cls in bases for held in atoms(called.receiver or (), Instance))


def _is_named(routine: Routine, index: int, names: tuple[str, ...]) -> bool:
    node = routine.nodes[index]
    if node.op == "get":
        return node.value in names
    return imported_name(routine, index).rpartition(".")[2] in names or last_name(routine, index) in names


def _decoration(frame: Frame, decorator: int) -> CallSite:
    step = frame.routine.step(frame.routine.nodes[decorator], "is registered here")
    return CallSite(frame, decorator, Arguments(step, [ready(one(Func(frame.routine, frame.closure)))]))


def _decorated_by_factory(walk: Walk, inner: Routine) -> list[CallSite]:
    """`@register("name")` calls the function that `register` returns."""
    factory = inner.parent
    if not factory or factory.parent or len(inner.function.parameters) != 1:
        return []
    if not any(function.routine is inner for function in atoms(walk.aside(factory)[factory.function.result], Func)):
        return []
    uses = callers_of(walk, factory)
    return [_decoration(use.frame, use.index) for use in uses if use.index in use.frame.routine.function.decorators]
