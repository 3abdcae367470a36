"""What a type annotation says about a value that the walk knows nothing else of."""

import re
from dataclasses import replace
from math import inf

from ..evidence import Evidence
from ..index.syntax import last_name
from ..ir.nodes import NONE
from . import classes, heap, scopes
from .frames import Frame
from .values import (
    NOTHING,
    NUMBER,
    SET,
    SHORT,
    UNKNOWN,
    ClassRef,
    Instance,
    Item,
    Listing,
    Rec,
    Seq,
    Taint,
    Thunk,
    Unknown,
    Value,
    atoms,
    has,
    is_number,
    lazy,
    one,
    ready,
    union,
    via,
)


def refined(frame: Frame, value: Value, annotation: int) -> Value:
    """Add the annotation's shape beside an unknown option."""
    if annotation == NONE or not any(isinstance(atom, Unknown) for atom, _ in value):
        return value
    shape = described(frame, annotation)
    if has(value, Taint) and has(shape, Taint):
        shape = tuple(option for option in shape if not isinstance(option[0], Taint))
    if is_number(shape):
        return tuple((_as_number(atom) if isinstance(atom, Unknown) else atom, trail) for atom, trail in value)
    return union([value, shape])


def is_set_of_numbers(frame: Frame, annotation: int) -> bool:
    """Numbers hash to themselves, so `set[int]` has one order whatever is put in it."""
    node = frame.routine.nodes[annotation] if annotation != NONE else None
    if node is None or node.op != "index":
        return False
    return [frame.walk.models.type_kind(last_name(frame.routine, part)) for part in node.args] == ["set", "number"]


def _as_number(unknown: Unknown) -> Unknown:
    return replace(unknown, name="int", size=SHORT, is_import=False, found={})


def described(frame: Frame, annotation: int) -> Value:
    """Any value of the type; nothing where the type says nothing useful."""
    if annotation == NONE:
        return NOTHING
    frame = frame.walk.open(frame.routine) if frame.outer is None else frame
    key = (described, frame, annotation)
    if key not in frame.walk.memos:
        frame.walk.memos[key] = NOTHING
        frame.walk.memos[key] = _described(frame, annotation)
    found: Value = frame.walk.memos[key]
    return found


def _described(frame: Frame, annotation: int) -> Value:
    routine, node = frame.routine, frame.routine.nodes[annotation]
    if node.op == "const":
        names = re.findall(r"\w+", node.value) if isinstance(node.value, str) else []
        is_plain = set(names[1:]) <= {"None"} or names[0] == "Optional"
        return union(_instances(frame, scopes.outer_name(frame, name)) for name in names) if is_plain else NOTHING
    if node.op == "operator":
        return _any_of(frame, node.args)
    inner: tuple[int, ...] = ()
    generic = annotation
    if node.op == "index":
        generic, parameters = node.args[0], routine.nodes[node.args[1]]
        inner = parameters.args if parameters.op == "list" else node.args[1:]
    kind = frame.walk.models.type_kind(last_name(routine, generic))
    if node.op == "get" and not kind and (kind := frame.walk.models.type_kind(last_name(routine, node.args[0]))):
        quoted = lazy(lambda: _instances(frame, scopes.outer_name(frame, str(node.value))) or UNKNOWN)  # list["Name"]
        return quoted() if kind in ("union", "wrapper") else _sequence(quoted)
    element = lazy(lambda: (described(frame, inner[-1 if kind == "mapping" else 0]) if inner else NOTHING) or UNKNOWN)
    if kind == "number":
        return NUMBER
    if kind in ("union", "wrapper"):
        return _any_of(frame, inner if kind == "union" else inner[:1])
    if kind == "class":
        return union(scopes.class_ref(frame.walk, found.cls) for found in atoms(element(), Instance))
    if kind == "set" and not is_number(element()):
        return _sequence(element) + one(Taint("order", routine.step(node, "this is declared as a set"), cause=SET))
    if kind in ("set", "sequence", "mapping"):
        if not has(element(), (Instance, Taint, Seq)):
            return NOTHING
        return one(Rec({}, entry=(ready(UNKNOWN), element))) if kind == "mapping" else _sequence(element)
    return NOTHING if kind else _instances(frame, frame[generic]) or _of_alias(frame, frame[generic])


def _of_alias(frame: Frame, named: Value) -> Value:
    """`Part = Banner | Policy`: the annotation is what the name was assigned."""
    for step in (step for _, trail in named[:1] if trail for step in trail.steps()):
        if step.routine and step.node and step.node.op == "bind" and step.routine.function.kind == "statement":
            return described(frame.walk.open(step.routine), step.node.args[0])
    return NOTHING


def _any_of(frame: Frame, members: tuple[int, ...]) -> Value:
    """`list[str] | set[str]` allows a set, and does not say that one comes."""
    found = union(described(frame, member) for member in members)
    kinds = {frame.walk.models.type_kind(last_name(frame.routine, member)) for member in members}
    if "sequence" not in kinds:
        return found
    text = "the type at {at} allows a list as well as a set"
    return union(
        via(((atom, trail),), atom.step.doubted(Evidence.MAY_BE_CONSTANT, text) if isinstance(atom, Taint) else None)
        for atom, trail in found
    )


def _sequence(element: Thunk) -> Value:
    return one(Seq(lambda: Listing((Item(element, element, repeats=inf, is_optional=True),))))


def _instances(frame: Frame, types: Value) -> Value:
    """A `TypedDict` only describes a plain mapping, which is followed as any other is."""
    named = (ref.cls for ref in atoms(types, ClassRef) if "TypedDict" not in classes.base_names(frame.walk, ref.cls))
    return union(heap.any_instance(frame.walk, cls) for cls in named)
