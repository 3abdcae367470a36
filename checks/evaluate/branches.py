"""Branches: one that a constant rules out is dropped, and any other remembers its condition."""

from ..index.syntax import guards, last_name, unwrap
from ..ir.nodes import AFTER_EXIT, CONSTRUCTOR, NONE, OR_DEFAULT, Constant, Node, Parameter
from . import callers, classes, fallbacks, members, parameters
from .frames import Frame, Ref
from .values import Choice, ClassRef, Module, Option, Rec, Value, constants, has, one, shapes, union

_SOMETHING = "<not None>"
_MAX_HOPS = 4


def choice(frame: Frame, index: int, node: Node) -> Value:
    condition, then, otherwise = node.args
    holds = _exit_is_taken(frame, condition) if _is_exit(frame, condition) else truth(frame, condition)
    if holds is not None:
        return frame[then if holds else otherwise]
    sides = frame[then], frame[otherwise]
    if condition == NONE or sides[0] is sides[1] or _are_alike(*sides):
        return union(sides)
    sides = fallbacks.either(frame, node, sides)
    return union(
        [
            *sides,
            one(
                Choice(Ref(frame, condition), sides, frame.routine.step(node, "decides this branch"), (then, otherwise))
            ),
        ]
    )


def _are_alike(first: Value, second: Value) -> bool:
    return len(first) == len(second) and all(left[0] is right[0] for left, right in zip(first, second, strict=True))


def _is_exit(frame: Frame, condition: int) -> bool:
    return condition != NONE and frame.routine.nodes[condition].op == "guard"


def _exit_is_taken(frame: Frame, index: int) -> bool | None:
    """Each early exit is chosen in turn, so this one need not ask whether those before it were passed."""
    own = frame.routine.nodes[index]
    outer = ((guard, _guard_truth(frame, guard)) for _, guard in guards(frame.routine, own))
    asked = [holds for guard, holds in outer if holds is not None or AFTER_EXIT not in guard.names]
    return _all([_guard_truth(frame, own), *asked])


def truth(frame: Frame, index: int) -> bool | None:
    """Whether a condition holds, where constants alone decide it."""
    return _truth(frame, index, {NONE: None})


def _truth(frame: Frame, index: int, known: dict[int, bool | None]) -> bool | None:
    if index not in known:  # operands may share their past, so the ways back double with each one
        known[index] = _decided(frame, index, known)
    return known[index]


def _decided(frame: Frame, index: int, known: dict[int, bool | None]) -> bool | None:
    node = frame.routine.nodes[index]
    if node.op == "guard":
        chain = [node, *(guard for _, guard in guards(frame.routine, node))]
        return _all([_guard_truth(frame, guard) for guard in chain])
    if node.op == "bind" or (node.op == "operator" and node.value == "test"):
        return _truth(frame, node.args[0], known)
    if node.op != "operator" or node.value == OR_DEFAULT:
        values = _literals(frame, index, _MAX_HOPS)
        return None if values is None or _SOMETHING in values else _agreed([bool(value) for value in values])
    if node.value == "not":
        return _negated(_truth(frame, node.args[0], known))
    if node.value == "and":
        return _all([_truth(frame, operand, known) for operand in node.args])
    if node.value == "or":
        return _negated(_all([_negated(_truth(frame, operand, known)) for operand in node.args]))
    if node.value in ("==", "is", "!=", "is not") and len(node.args) == 2:
        rights = _literals(frame, node.args[1], _MAX_HOPS)
        lefts = rights and _literals(frame, node.args[0], _MAX_HOPS)
        if lefts and rights and (rights == [None] or _SOMETHING not in (*lefts, *rights)):
            equal = _agreed([left == right for left in lefts for right in rights])
            return equal if node.value in ("==", "is") else _negated(equal)
    return None


def narrowed(frame: Frame, read: Node) -> Value:
    """The owner of a member that is read, without the elements that a test of their own flag keeps out."""
    routine, owner = frame.routine, read.args[0]
    value = frame[owner]
    if len(value) < 2 or routine.nodes[unwrap(routine, owner)].op != "element":
        return value
    for _, guard in guards(routine, read):
        if guard.value in ("if", "unless"):
            ruled_out = guard.value == "unless"
            value = tuple(option for option in value if truth_for(frame, guard.args[0], owner, option) is not ruled_out)
    return value


def _is_instance(frame: Frame, option: Option, kind: int) -> bool | None:
    """For an object that the walk saw being made, and a single class of the project."""
    cls, wanted = members.class_of((option,)), frame[kind]
    if not cls or len(wanted) != 1 or not isinstance(ref := wanted[0][0], ClassRef):
        return None
    return ref.cls in classes.lineage(frame.walk, cls) if members.is_made_in_view((option,)) else None


def truth_for(frame: Frame, index: int, owner: int, option: Option) -> bool | None:
    """Whether `owner.flag` or `owner.kind == "literal"` holds for one of the things that the owner may be."""
    routine = frame.routine
    node = routine.nodes[unwrap(routine, index)]
    if node.op == "operator" and node.value == "not":
        return _negated(truth_for(frame, node.args[0], owner, option))
    if node.op == "call" and node.args[1:2] == (owner,) and last_name(routine, node.args[0]) == "isinstance":
        return _is_instance(frame, option, node.args[-1])
    is_comparison = node.op == "operator" and node.value in ("==", "!=") and len(node.args) == 2
    read = routine.nodes[node.args[0]] if is_comparison else node
    if read.op != "get" or read.args[0] != owner or not isinstance(option[0], Rec):
        return None
    held = constants(members.stored_member(frame.walk, option[0], str(read.value)))
    if not is_comparison:
        return _agreed([bool(each) for each in held or ()])
    equal = _agreed([left == right for left in held or () for right in literals(frame, node.args[1]) or ()])
    return equal if node.value == "==" else _negated(equal)


def _guard_truth(frame: Frame, guard: Node) -> bool | None:
    if guard.value not in ("if", "unless"):
        return None
    holds = truth(frame, guard.args[0])
    return holds if guard.value == "if" else _negated(holds)


def _negated(holds: bool | None) -> bool | None:
    return None if holds is None else not holds


def _all(parts: list[bool | None]) -> bool | None:
    return False if False in parts else None if None in parts else True


def _agreed(outcomes: list[bool]) -> bool | None:
    return outcomes[0] if len(set(outcomes)) == 1 else None


def literals(frame: Frame, index: int) -> list[Constant] | None:
    return _literals(frame, index, _MAX_HOPS)


def _literals(frame: Frame, index: int, hops: int) -> list[Constant] | None:
    """The constants that a node may be, found without following any call."""
    routine, node = frame.routine, frame.routine.nodes[index]
    if node.op == "const":
        return [node.value]
    if node.op in ("bind", "typed", "touch") and node.args[0] != NONE:
        return _literals(frame, node.args[0], hops)
    if node.op in ("text", "list", "record"):
        return [_SOMETHING]
    if node.op == "operator" and node.value == OR_DEFAULT:
        given = _literals(frame, node.args[0], hops)
        if given is None or None not in given:
            return given
        default = _literals(frame, node.args[-1], hops) if len(node.args) == 2 else None
        return default and [*(value for value in given if value is not None), *default]
    if node.op == "name":
        return constants(frame[index])
    if node.op == "get" and routine.nodes[node.args[0]].op in ("name", "param"):
        owner = routine.nodes[node.args[0]]
        if owner.op == "param" and not _is_options_object(frame, owner) and not _is_made_in_view(frame, node.args[0]):
            return None
        owners = shapes(frame[node.args[0]])
        if owners and _is_options_object(frame, owner) and not members.stored_in(frame.walk, owners, str(node.value)):
            return [None]
        is_known = owners and all(isinstance(atom, ClassRef | Module | Rec) for atom, _ in owners)
        return constants(frame[index]) if is_known and not has(owners, Choice) else None
    return _arguments(frame, index, hops - 1) if node.op == "param" and hops else None


def _is_made_in_view(frame: Frame, index: int) -> bool:
    """Whether a parameter is an object that this very chain of calls made, so that its fields cost little to read."""
    declared, position = parameters.declaration(frame.routine, index)
    if frame.arguments is None:
        return False
    if position == -1:
        return members.is_made_in_view(frame.receiver or ())
    given = frame.arguments.given(declared.name, position)
    if not isinstance(given, Ref) or (source := unwrap(given.frame.routine, given.node)) == NONE:
        return False
    made = given.frame.routine.nodes[source]
    return made.op == "record" or (made.op == "call" and last_name(given.frame.routine, source)[:1].isupper())


def _is_options_object(frame: Frame, node: Node) -> bool:
    """A parameter that does the work of keyword arguments."""
    models = frame.walk.models
    is_setting = models.takes_options and node.op == "param" and models.says("setting", str(node.value))
    return is_setting and frame.routine.name != CONSTRUCTOR


def _is_flag(frame: Frame, declared: Parameter) -> bool:
    is_typed = declared.annotation != NONE and last_name(frame.routine, declared.annotation) in ("bool", "boolean")
    return is_typed or (declared.default != NONE and isinstance(frame.routine.nodes[declared.default].value, bool))


def _arguments(frame: Frame, index: int, hops: int) -> list[Constant] | None:
    routine = frame.routine
    declared, position = parameters.declaration(routine, index)
    if declared.kind in ("rest", "keywords") or position == -1:
        return None
    if frame.arguments is not None:
        calls = [frame.arguments]
    elif routine is not frame.walk.start or not _is_flag(frame, declared):
        return None
    elif routine.name == CONSTRUCTOR or hops < _MAX_HOPS - 1:
        return None  # a library's users set its options, whatever the library itself passes
    else:
        sites = callers.callers_of(frame.walk, routine)
        calls = [site.arguments for site in sites] if sites.is_complete else []
    found: list[Constant] = []
    for arguments in calls:
        given = arguments.given(declared.name, position)
        if given is None and declared.default != NONE and not (arguments.spread or arguments.spread_keys):
            given = Ref(frame, declared.default)
        values = _literals(given.frame, given.node, hops) if isinstance(given, Ref) else None
        if values is None:
            return None
        found += values
    return found or None
