"""What a parameter holds: one call's argument, or in an open frame any caller's."""

from ..evidence import Evidence
from ..index.project import Routine
from ..index.syntax import unwrap
from ..index.trails import ANY_OBJECT
from ..ir.nodes import CONSTRUCTOR, NONE, Node, Parameter
from . import annotations, callers, heap, members, scopes, sequences
from .frames import Arguments, CallSite, Frame, Ref
from .values import NOTHING, UNKNOWN, Instance, Rec, Unknown, Value, gap, has, one, shapes, union, via
from .walk import Walk

NO_CALLER = "a parameter with no caller in the project"


def parameter(frame: Frame, index: int, node: Node) -> Value:
    routine, walk = frame.routine, frame.walk
    declared, position = declaration(routine, index)
    if routine.has_receiver and declared is routine.function.parameters[0]:
        return frame.receiver or _any_receiver(walk, routine)
    if frame.arguments is not None:
        return _bound(frame, frame.arguments, declared, position)
    if frame.main is not (shared := walk.open(routine)):
        return shared[index]
    step, described = routine.step(node), annotations.described(frame, declared.annotation)
    if has(described, Instance):  # a class of the project says enough, and its callers need not be parsed
        return via(described, step.flagged(ANY_OBJECT))
    if walk.resolver is not walk and not walk.may_leave_function():
        return union([described, walk.cut_short(step)])
    sites = callers.callers_of(walk, routine)
    rest = NOTHING if sites.is_complete else walk.cut_short(step)
    if not sites:
        outside = annotations.refined(frame, rest or gap(NO_CALLER, step), declared.annotation)
        return union([outside, frame[declared.default]])
    given = union([*(_bound(frame, site.arguments, declared, position) for site in sites), rest])
    if routine.name == CONSTRUCTOR and (len(sites) > 1 or sites[0].frame.routine.cls is routine.cls):
        text = f"`{declared.name}` at {{at}} is given by one of several callers, and may not be this object's"
        given = via(given, step.doubted(Evidence.MERGED_OBJECTS, text))
    return annotations.refined(frame, given or UNKNOWN, declared.annotation)


def declaration(routine: Routine, index: int) -> tuple[Parameter, int | None]:
    """A parameter's declaration, and its position among a call's arguments."""
    for position, declared in enumerate(routine.function.parameters):
        if declared.node == index:
            return declared, position - routine.has_receiver if declared.kind in ("plain", "rest") else None
    raise AssertionError("a param node has no declaration")


def passed_by(site: CallSite, routine: Routine, index: int) -> int:
    """The caller's node, if this one is a parameter."""
    if index == NONE or routine.nodes[index := unwrap(routine, index)].op != "param":
        return NONE
    declared, position = declaration(routine, index)
    given = site.arguments.given(declared.name, position)
    return given.node if isinstance(given, Ref) and given.frame.routine is site.frame.routine else NONE


def argument(walk: Walk, arguments: Arguments, name: str | None, position: int | None = None) -> Value:
    """What a call passes for a parameter, spread arguments included; nothing if it provably passes none."""
    if given := arguments.given(name, position):
        return given()
    found = [members.member(walk, read(), name) for read in arguments.spread_keys] if name else []
    if position is not None:
        found += [
            sequences.at_position(walk, read(), position - len(arguments.positional)) for read in arguments.spread
        ]
    return union(found)


def _any_receiver(walk: Walk, routine: Routine) -> Value:
    if routine.cls is None:
        return UNKNOWN
    return (
        scopes.class_ref(walk, routine.cls)
        if routine.function.kind == "classmethod"
        else heap.any_instance(walk, routine.cls)
    )


def _bound(frame: Frame, arguments: Arguments, declared: Parameter, position: int | None) -> Value:
    walk = frame.walk
    if declared.kind == "rest":
        rest = [(read, False, None) for read in arguments.positional[position:]]
        return via(sequences.listed(walk, [*rest, *((read, True, None) for read in arguments.spread)]), arguments.step)
    if declared.kind == "keywords":
        own = {other.name for other in frame.routine.function.parameters}
        extra = one(Rec({name: read for name, read in arguments.keywords.items() if name not in own}))
        for read in arguments.spread_keys:
            extra = one(Rec({}, extra, spread=read))
        return via(extra, arguments.step)
    value = via(argument(walk, arguments, declared.name, position), arguments.step)
    is_certain = arguments.given(declared.name, position) or (shapes(value) and not has(value, Unknown))
    if not is_certain and declared.default != NONE:
        value = union([value, frame[declared.default]])
    if frame.arguments is None:
        return value
    return annotations.refined(frame, value, declared.annotation) or UNKNOWN
