"""What a model class or a signature advertises in its schema: descriptions, defaults, and lists of choices."""

from functools import partial

from ..evaluate import annotations, classes, expressions
from ..evaluate.frames import Arguments, Behaviour, Call, Frame, Ref
from ..evaluate.values import (
    ORDER_KINDS,
    ClassRef,
    Func,
    Instance,
    Thunk,
    Unknown,
    Value,
    atoms,
    one,
    only,
    taints_of,
    union,
    via,
)
from ..evaluate.walk import Walk, remembered
from ..index.project import Class, Routine
from ..index.syntax import ingredients, last_name
from ..index.trails import ONCE
from ..ir.nodes import Node
from . import containers

TELLING_TYPES = ("Literal", "Annotated")
_SCHEMA_ARGUMENTS = ("description", "default", "examples", "enum", "title", "desc", "json_schema_extra")
_MAY_BE_TYPE = ("name", "bind", "index")
_MADE_CLASS = "<class>"
"""The name of a class that is made at run time. Its arguments are its fields."""
_TELLING_TYPE = "<type>"
"""The name of a type that adds words of its own to a schema. They are its inputs."""


def _named(value: Value, name: str) -> Value:
    return tuple(option for option in value if isinstance(option[0], Unknown) and option[0].name == name)


def with_schema(walk: Walk, part: Value) -> Value:
    """A part of a tool's definition is its wording, or the class of its arguments."""
    return part + schema_of(walk, only(part, ClassRef) + _named(part, _MADE_CLASS))


def schema_of(walk: Walk, value: Value) -> Value:
    """Of the options that are a class or a function."""
    found = []
    for atom, trail in value:
        if isinstance(atom, ClassRef):
            found.append(via(_of_class(walk, atom.cls), trail))
        elif isinstance(atom, Func):  # a project's own layer may leave out a plain default
            found.append(via(_of_parameters(walk, atom.routine), trail))
        elif isinstance(atom, Unknown) and atom.name == _MADE_CLASS and atom.arguments:
            fields = (read for read in atom.arguments.all() if isinstance(read, Ref))
            found += [via(_of_field(field.frame, field.node), trail) for field in fields]
    return union(found)


def of_signature(frame: Frame) -> Value:
    """Of a function that a library makes a tool of."""
    defaults = (frame[parameter.default] for parameter in frame.routine.function.parameters)
    return union([*defaults, _of_parameters(frame.walk, frame.routine)])


@remembered(())
def _of_parameters(walk: Walk, routine: Routine) -> Value:
    frame, found = walk.open(routine), []
    for parameter in routine.function.parameters:
        found += [_of_field(frame, written, nests=False) for written in (parameter.annotation, parameter.default)]
        found += [
            _of_class(walk, model.cls) for model in atoms(annotations.described(frame, parameter.annotation), Instance)
        ]
    return union(found)


@remembered(())
def _of_class(walk: Walk, cls: Class) -> Value:
    found = []
    for owner in classes.lineage(walk, cls):
        file, is_model = owner.file, "BaseModel" in classes.base_names(walk, owner)
        for index, unit in enumerate(file.outline.units):
            if unit.owner == owner.index and not unit.is_function and (is_model or b"desc" in file.text_of(index)):
                for routine in walk.project.routines(file, index)[:1]:
                    fields = (at for name, at in routine.function.variables.items() if not name.startswith("_"))
                    found += [_of_field(walk.open(routine), field, nests=is_model) for field in fields]
    return union(found)


def _of_field(frame: Frame, field: int, *, nests: bool = True) -> Value:
    """With `nests`, a class in its type is part of the schema. In a signature it may be the host's context."""
    routine, found = frame.routine, []
    for index in ingredients(routine, field):
        node = routine.nodes[index]
        if node.op == "call":
            given = zip(node.args[1:], node.names, strict=True)
            parts = union(frame[argument] for argument, name in given if name in _SCHEMA_ARGUMENTS)
        elif node.op in _MAY_BE_TYPE:
            parts = _named(frame[index], _TELLING_TYPE)
            parts += schema_of(frame.walk, only(frame[index], ClassRef)) if nests else ()
        else:
            continue
        found.append(via(parts, routine.step(node, "describes a parameter here", ONCE)))
    return union(found)


def telling_type(frame: Frame, index: int) -> Value:
    """`Literal[*names]`, or `Annotated[str, "wording", Field(...)]`"""
    routine, node = frame.routine, frame.routine.nodes[index]
    if (name := last_name(routine, node.args[0])) == "Literal":
        return _choices(Call(frame, name, Arguments(routine.step(node, ""))), Ref(frame, node.args[1]))
    wordings = (Ref(frame, part) for part in routine.nodes[node.args[1]].args[1:] if routine.nodes[part].op == "text")
    return one(Unknown(_TELLING_TYPE, (*wordings, partial(_of_field, frame, node.args[1], nests=False))))


def subscript(frame: Frame, index: int, node: Node) -> Value:
    is_type = last_name(frame.routine, node.args[0]) in TELLING_TYPES
    return telling_type(frame, index) if is_type else expressions.subscript(frame, index, node)


def _choices(call: Call, read: Thunk) -> Value:
    return one(Unknown(_TELLING_TYPE, (lambda: taints_of(containers.iterated(call, read()).riders, ORDER_KINDS),)))


def _schema(call: Call) -> Value:
    return one(Unknown(inputs=(partial(schema_of, call.walk, call.subject),), clears=frozenset({"json"})))


BEHAVIOURS: dict[str, Behaviour] = {
    "model_class": lambda call: one(Unknown(_MADE_CLASS, arguments=call.arguments)),
    "enumeration": lambda call: _choices(call, partial(call.operand, 1)),
    "schema": _schema,
}
