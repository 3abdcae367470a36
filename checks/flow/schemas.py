"""What a model class or a signature advertises in its schema: descriptions, defaults, and lists of choices."""

from functools import partial

from . import classes, containers, hints
from .frames import Arguments, Behaviour, Call, Frame, Ref
from .ir import NONE, Node
from .project import Class
from .syntax import ingredients
from .trails import ONCE
from .values import ORDER_KINDS, Atom, ClassRef, Instance, Taint, Unknown, Value, atoms, one, union, via
from .walk import Walk, remembered

_SCHEMA_ARGUMENTS = ("description", "default", "examples", "enum", "title", "desc")
_MAY_BE_TYPE = ("name", "bind", "index")
_MADE_CLASS = "<class>"
"""The name of a class that is made at run time. Its arguments are its fields."""
_CHOICES = "<choices>"
"""The name of a type that lists its values. Its input is their disorder."""


def is_class(value: Value) -> bool:
    return any(isinstance(atom, ClassRef) or _is_named(atom, _MADE_CLASS) for atom, _ in value)


def _is_named(atom: Atom, name: str) -> bool:
    return isinstance(atom, Unknown) and atom.name == name


def of_class(walk: Walk, value: Value) -> Value:
    """Nothing for the options that are no class."""
    found = []
    for atom, trail in value:
        if isinstance(atom, ClassRef):
            found.append(via(_of_defined(walk, atom.cls), trail))
        elif isinstance(atom, Unknown) and atom.name == _MADE_CLASS and atom.arguments:
            fields = (read for read in atom.arguments.all() if isinstance(read, Ref))
            found += [via(_advertised(field.frame, field.node), trail) for field in fields]
    return union(found)


def of_signature(frame: Frame) -> Value:
    found = []
    for parameter in frame.routine.function.parameters:
        found += [frame[parameter.default], _advertised(frame, parameter.annotation)]
        found.append(_advertised(frame, parameter.default))
        models = atoms(hints.described(frame, parameter.annotation), Instance)
        found += [_of_defined(frame.walk, model.cls) for model in models]
    return union(found)


@remembered((), by_depth=True)
def _of_defined(walk: Walk, cls: Class) -> Value:
    found = []
    for owner in classes.lineage(walk, cls):
        file = owner.file
        lists_choices = file.mentions("Literal") or file.mentions("Enum")  # a field may use them under another name
        for index, unit in enumerate(file.outline.units):
            if unit.owner == owner.index and not unit.is_function and (lists_choices or b"desc" in file.text_of(index)):
                for routine in walk.project.routines(file, index)[:1]:
                    found += [_advertised(walk.open(routine), field) for field in routine.function.variables.values()]
    return union(found)


def _advertised(frame: Frame, field: int) -> Value:
    routine, found = frame.routine, []
    for index in ingredients(routine, field) if field != NONE else ():
        node = routine.nodes[index]
        if node.op == "call":
            given = zip(node.args[1:], node.names, strict=True)
            parts = union(frame[argument] for argument, name in given if name in _SCHEMA_ARGUMENTS)
        elif node.op in _MAY_BE_TYPE:
            parts = tuple(option for option in frame[index] if _is_named(option[0], _CHOICES))
        else:
            continue
        found.append(via(parts, routine.step(node, "describes a parameter here", ONCE)))
    return union(found)


def literal(frame: Frame, node: Node) -> Value:
    """`Literal[*names]` or `Literal[tuple(names)]`"""
    arguments = Arguments(frame.routine.step(node, ""))
    return _choices(Call(frame, "Literal", arguments), frame[node.args[1]])


def _choices(call: Call, values: Value) -> Value:
    def disorder() -> Value:
        carried = containers.iterated(call, values).riders
        return tuple(option for option in carried if isinstance(option[0], Taint) and option[0].kind in ORDER_KINDS)

    return one(Unknown(_CHOICES, (disorder,)))


def _schema(call: Call) -> Value:
    return one(Unknown(inputs=(partial(of_class, call.walk, call.subject),), clears=frozenset({"json"})))


BEHAVIOURS: dict[str, Behaviour] = {
    "model_class": lambda call: one(Unknown(_MADE_CLASS, arguments=call.arguments)),
    "enumeration": lambda call: _choices(call, call.operand(1)),
    "schema": _schema,
}
