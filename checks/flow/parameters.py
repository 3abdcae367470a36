"""What a parameter holds: one call's argument, or in an open frame any caller's."""

from . import callers, heap, hints, histories, members, named, scopes, sequences
from .frames import Arguments, CallSite, Frame, Ref
from .ir import CONSTRUCTOR, NONE, Node, Parameter
from .project import Routine
from .syntax import unwrap
from .trails import ANY_OBJECT, ONE_MAKER
from .values import NOTHING, UNKNOWN, Instance, Rec, Unknown, Value, has, one, shapes, union, via
from .walk import Walk


def parameter(frame: Frame, index: int, node: Node) -> Value:
    routine, walk = frame.routine, frame.walk
    declared, position = declaration(routine, index)
    if routine.has_receiver and declared is routine.function.parameters[0]:
        return frame.receiver or _any_receiver(walk, routine)
    if frame.arguments is not None:
        return _bound(frame, frame.arguments, declared, position)
    if frame.main is not (shared := walk.open(routine, frame.depth)):
        return shared[index]
    if histories.is_replayed(frame, index):
        return histories.unread(frame, index)
    value = hints.described(frame, declared.annotation)
    if has(value, Instance):  # a class of the project says enough, and its callers need not be parsed
        value = via(value, routine.step(node, "", ANY_OBJECT))
    else:
        sites = callers.callers_of(walk, routine)
        given = union(_bound(frame, site.arguments, declared, position) for site in sites)
        if routine.name == CONSTRUCTOR and (
            len(sites) > 1 or any(site.frame.routine.cls is routine.cls for site in sites)
        ):
            given = via(given, routine.step(node, "", ONE_MAKER))
        if sites:
            value = hints.refined(frame, given or UNKNOWN, declared.annotation)
        else:
            value = union([value or one(Unknown()), frame[declared.default]])
    return named.by_name(walk, routine.place(node.at), value, declared.name)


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
    value = hints.refined(frame, value, declared.annotation) if value else NOTHING
    return named.by_name(
        walk, frame.routine.place(frame.routine.nodes[declared.node].at), value or UNKNOWN, declared.name
    )
