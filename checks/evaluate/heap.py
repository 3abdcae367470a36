"""Attributes and module variables that outlive a call: what any part of the project may have written there."""

from collections.abc import Iterator

from ..evidence import Evidence
from ..index.project import Class, File, Routine
from ..index.syntax import calls_named, constant, last_name, spelling, stores_of, unwrap
from ..index.trails import FACTORY, ONCE, STORED, WRITTEN, Step, Trail
from ..ir.nodes import CALLS, CONSTRUCTOR, NONE, RECEIVERS, WRITES_ATTRIBUTE, WRITES_OWN, WRITES_VARIABLE, Node
from . import callers, classes, growth, members, parameters, scopes
from .frames import Frame
from .values import (
    NOTHING,
    UNKNOWN,
    Atom,
    ClassRef,
    Const,
    EnumMember,
    Func,
    Instance,
    Rec,
    Seq,
    Unknown,
    Value,
    gap,
    has,
    one,
    ready,
    shapes,
    union,
    via,
)
from .walk import Walk, remembered, resolved

_MOST_FAMILIES = 3
_SET_ANY = ("setattr", "assign")
INITIALISERS = (CONSTRUCTOR, "__post_init__", "model_post_init")


@resolved(NOTHING)
def any_instance(walk: Walk, cls: Class) -> Value:
    return one(Instance(cls))


def attribute(walk: Walk, cls: Class, key: str, is_exact: bool) -> Value:
    """The attribute of an object that the walk did not see being given it."""
    declared = _declared(walk, cls, key, is_exact)
    if has(declared, Func) or (is_exact and declared):
        return declared
    is_known = (_attribute.__wrapped__, cls, key, is_exact) in walk.memos  # type: ignore[attr-defined]
    return _attribute(walk, cls, key, is_exact) if is_known or walk.may_leave_function() else walk.cut_short()


@remembered(NOTHING)
def _declared(walk: Walk, cls: Class, key: str, is_exact: bool) -> Value:
    declared = classes.inherited(walk, classes.lineage(walk, cls), key)
    overrides = [] if is_exact else classes.overriders(walk, cls, key)
    value = union([declared or NOTHING, *(scopes.own_member(walk, other, key) or NOTHING for other in overrides)])
    return tuple((atom, _per_object(trail)) for atom, trail in value)


@remembered(NOTHING)
def _attribute(walk: Walk, cls: Class, key: str, is_exact: bool) -> Value:
    value, takes_fields = _declared(walk, cls, key, is_exact), _takes_fields(walk, cls)
    family = classes.lineage(walk, cls) if is_exact else classes.family(walk, cls)
    initialisers = [writer for writer in _own_writers(walk, family, key)[0] if writer.name in INITIALISERS]
    made = [_after(walk, writer, key, value) for writer in initialisers]
    if value and not is_exact and takes_fields:
        made.append(_given_by_makers(walk, cls, key))
    value = union(made) if initialisers and not takes_fields else union([value, *made])
    return _with_writes(walk, cls, family, key, value) or gap(f"`{cls.name}.{key}` is set out of view")


def class_attribute(walk: Walk, cls: Class, key: str) -> Value:
    value = classes.inherited(walk, classes.lineage(walk, cls), key) or UNKNOWN
    if any(base.endswith("Enum") for base in classes.base_names(walk, cls)):
        return tuple((_enum_member(walk, atom, cls, key), trail) for atom, trail in value)
    is_fixed = has(value, (Func, ClassRef)) or (key.isupper() and not _is_container(value))
    return value if is_fixed else _static(walk, cls, key) or value


def _is_container(value: Value) -> bool:
    return has(value, (Seq, Rec)) and not members.class_of(value)


@remembered(UNKNOWN[0][0])
def _enum_member(walk: Walk, atom: Atom, cls: Class, name: str) -> Atom:
    if isinstance(atom, Const):
        return EnumMember(atom.value, atom.step, cls=cls, name=name)
    is_named = isinstance(atom, Unknown) and atom.name == "enum.auto()" and "StrEnum" in classes.base_names(walk, cls)
    return EnumMember(name.lower(), cls=cls, name=name) if is_named else atom


@remembered(NOTHING)
def _static(walk: Walk, cls: Class, key: str) -> Value:
    """A variable in a class's body, which its class methods and other code may write."""
    lineage = classes.lineage(walk, cls)
    value = classes.inherited(walk, lineage, key) or UNKNOWN
    writers, rest = _own_writers(walk, lineage, key)
    own = (writer for writer in writers if writer.function.kind == "classmethod")
    outcomes = [growth.kept(walk, writer, value, _after(walk, writer, key, value)) for writer in own]
    units = [unit for unit in walk.project.referring(WRITES_ATTRIBUTE, key, cls.file) if unit[0].mentions(cls.name)]
    for writer in _affordable(walk, units)[0]:
        stores = (store for store in stores_of(writer, key) if last_name(writer, store.args[0]) == cls.name)
        outcomes += (after_store(walk, writer, store, value) for store in stores)
    return union([*outcomes, rest])


@remembered(NOTHING)
def with_later_writes(walk: Walk, record: Rec, key: str) -> Value:
    """The attribute of a known object that was stored, so that any of its methods may have run since."""
    assert record.cls
    value = members.stored_member(walk, record, key)
    return _with_writes(walk, record.cls, classes.lineage(walk, record.cls), key, value)


def with_module_writes(walk: Walk, file: File, name: str, value: Value) -> Value:
    if has(value, Func):
        return value
    units = [(file, unit) for unit in file.units_referring(WRITES_VARIABLE, name)]
    if _is_container(value):
        others = walk.project.referring(WRITES_VARIABLE, name, file)
        units += [(other, unit) for other, unit in others if name in other.outline.imports]
    writers, rest = _affordable(walk, units)
    outcomes = []
    for writer in writers:
        if name in writer.function.exits and (writer.function.kind != "statement" or writer.file is not file):
            frame = Frame(walk, writer, closure=walk.open(writer).closure, outer={name: value}.get)
            outcomes.append(_after_variable(frame, name, value))
    return union([*(outcomes or [value]), rest])


def with_closure_writes(scope: Frame, name: str, reader: Routine) -> Value:
    """An enclosing function's variable, which its other closures may have changed."""
    walk, owner = scope.walk, scope.routine
    value, key = scope[owner.function.variables[name]], (with_closure_writes, scope, name, reader)
    writers = [routine for routine in owner.closure_writers.get(name, ()) if routine is not reader]
    if members.class_of(value):
        is_shared = any(
            name in other.words for other in owner.siblings if other.parent is owner and other is not reader
        )
        held = owner.step(owner.nodes[owner.function.variables[name]], "", STORED)
        return via(value, held if is_shared else None)
    if not writers or has(value, Func):
        return value
    if key not in walk.memos:
        walk.memos[key] = value
        frames = (Frame(walk, writer, closure=scope, outer={name: value}.get) for writer in writers)
        walk.memos[key] = union(_after_variable(frame, name, value) for frame in frames)
    found: Value = walk.memos[key]
    return found


def _after_variable(writer: Frame, name: str, before: Value) -> Value:
    routine, last = writer.routine, writer.routine.function.exits[name]
    return growth.kept(
        writer.walk, routine, before, via(writer[last], routine.step(routine.nodes[last], "", STORED | WRITTEN))
    )


def _per_object(trail: Trail | None) -> Trail | None:
    """A field's factory runs for each object, though it is written in the class body."""
    return trail.halves[0] if trail and trail.halves and trail.flags & FACTORY else trail


def _takes_fields(walk: Walk, cls: Class) -> bool:
    return cls.outline.takes_fields and classes.definer(walk, cls, CONSTRUCTOR) is None


def _affordable(walk: Walk, units: list[tuple[File, int]]) -> tuple[list[Routine], Value]:
    """The functions that the budget pays for, and an unknown value for the rest."""
    found, is_complete = walk.afford(units) if not units or walk.may_leave_function() else ([], False)
    return found, NOTHING if is_complete else walk.cut_short()


def _own_writers(walk: Walk, family: list[Class], key: str) -> tuple[list[Routine], Value]:
    found, rest = _writing_own(walk, family, key)
    return [routine for routine in found if routine.cls and routine.has_receiver and stores_of(routine, key)], rest


def _writing_own(walk: Walk, family: list[Class], key: str) -> tuple[list[Routine], Value]:
    units = [
        (cls.file, unit)
        for cls in family
        if cls.file.mentions(key)
        # In TypeScript, `constructor(private key)` writes it too.
        for unit in (*cls.file.units_referring(WRITES_OWN, key), *_naming_constructor(cls, key))
        if cls.file.outline.units[unit].owner == cls.index
    ]
    return _affordable(walk, units)


def _naming_constructor(cls: Class, key: str) -> list[int]:
    return [unit for unit in cls.units_binding(CONSTRUCTOR) if key.encode() in cls.file.text_of(unit)]


def _after(walk: Walk, writer: Routine, key: str, before: Value) -> Value:
    """The attribute when a method has run on an object that held `before`."""
    receiver_name = writer.function.parameters[0].name
    if receiver_name not in writer.function.exits:
        return before
    assert writer.cls
    receiver = one(Rec({key: ready(before)}, any_instance(walk, writer.cls), cls=writer.cls))
    final = Frame(walk, writer, receiver=receiver)[writer.function.exits[receiver_name]]
    flags = STORED | ONCE if writer.name in INITIALISERS else STORED | WRITTEN
    return via(members.stored_in(walk, final, key), writer.step(stores_of(writer, key)[-1], "", flags))


def _with_writes(walk: Walk, cls: Class, family: list[Class], key: str, value: Value) -> Value:
    if has(value, Instance):  # another object of the same class would tell the walk nothing new
        return value
    writers, rest = _own_writers(walk, family, key)
    later = (writer for writer in writers if writer.name not in INITIALISERS)
    outcomes = [growth.kept(walk, writer, value, _after(walk, writer, key, value)) for writer in later]
    outside = NOTHING if members.class_of(value) else _written_from_outside(walk, cls, key, value)
    by_any_name = NOTHING if members.class_of(value) else union(_set_by_any_name(walk, member) for member in family)
    return union([*(outcomes or [value]), *_written_by_closures(walk, family, key, value), outside, by_any_name, rest])


@resolved(NOTHING)
def _set_by_any_name(walk: Walk, cls: Class) -> Value:
    """After `setattr(self, name, value)` in a method, no field is known to keep what it held."""
    units = [unit for name in _SET_ANY for unit in cls.file.units_referring(CALLS, name)]
    own = (unit for unit in units if cls.file.outline.units[unit].owner == cls.index)
    for writer in (routine for unit in own for routine in walk.project.routines(cls.file, unit)):
        for call in calls_named(writer, *_SET_ANY) if writer.name not in (*INITIALISERS, "__setattr__") else ():
            is_own = len(call.args) > 2 and spelling(writer, call.args[1]) in RECEIVERS
            if is_own and constant(writer, call.args[2]) is None:
                return gap("a field that is set by a computed name", writer.step(call))
    return NOTHING


def _written_by_closures(walk: Walk, family: list[Class], key: str, before: Value) -> Iterator[Value]:
    """`bus.on("usage", () => { this.spent += 1 })`"""
    for writer in _writing_own(walk, family, key)[0]:
        for store in stores_of(writer, key) if writer.parent else ():
            if spelling(writer, store.args[0]) in RECEIVERS:
                yield after_store(walk, writer, store, before)


def _written_from_outside(walk: Walk, cls: Class, key: str, before: Value) -> Value:
    """`other.key = value`, where `other` is of the class, or is unknown while no other class has such a field."""
    family, units = classes.family(walk, cls), walk.project.referring(WRITES_ATTRIBUTE, key, cls.file)
    own = walk.project.referring(WRITES_OWN, key, cls.file)  # a function outside a class may name a parameter `self`
    units = units + [(file, unit) for file, unit in own if file.outline.units[unit].owner == NONE]
    is_own_name = bool(units) and is_only_owner(walk, cls, key)
    typed = [(file, unit) for file, unit in units if any(file.mentions(each.name) for each in family)]
    writers, found = _affordable(walk, typed + units if is_own_name else typed)
    for writer in writers:
        for store in stores_of(writer, key):
            target = members.class_of(walk.aside(writer)[unwrap(writer, store.args[0])])
            is_by_name = target is None and is_own_name and _is_of_unknown_type(walk, writer, store)
            if is_by_name or (target in family and not (writer.cls in family and _is_own(writer, store))):
                found = union([found, after_store(walk, writer, store, before, is_by_name=is_by_name)])
    return found


def _is_own(writer: Routine, store: Node) -> bool:
    return writer.has_receiver and unwrap(writer, store.args[0]) == writer.function.parameters[0].node


def _is_of_unknown_type(walk: Walk, writer: Routine, store: Node) -> bool:
    return any(isinstance(atom, Unknown) and not atom.name for atom, _ in walk.aside(writer)[store.args[0]])


def after_store(walk: Walk, writer: Routine, store: Node, before: Value, *, is_by_name: bool = False) -> Value:
    """`other.items.append(item)` starts from what the field held, without asking for it again."""
    frame, key = Frame(walk, writer, closure=walk.open(writer).closure), writer.nodes[store.args[1]].value
    step = writer.step(store, f"is stored in `{key}`", STORED | WRITTEN)
    if is_by_name:
        step = step.doubted(Evidence.NAME_MATCH, f"the write to `{key}` at {{at}} was matched by name only")
    for index, node in enumerate(writer.nodes):
        if node.op == "get" and node.value == key and node.args[0] == store.args[0]:
            frame.memo[index] = before
    return growth.kept(walk, writer, before, via(frame[store.args[2]], step))


@resolved(False)
def is_only_owner(walk: Walk, cls: Class, key: str) -> bool:
    """Whether no class outside its family declares or sets an attribute of this name."""
    family = classes.family(walk, cls)
    return not walk.models.says("commonplace", key) and all(other in family for other in _owners(walk, cls.file, key))


def guessed(walk: Walk, owner: Value, key: str, read: Step) -> Value:
    """A text of an object of unknown type, where few families of classes have a field of that name."""
    is_untyped = all(isinstance(atom, Unknown) and not atom.is_import for atom, _ in shapes(owner))
    if not is_untyped or "_" not in key or not walk.start or not walk.models.says("section", key):
        return NOTHING
    roots = _first_owners(walk, walk.start.file if read.place.file.language == "text" else read.place.file, key)
    kind = Evidence.NAME_MATCH if len(roots) == 1 else Evidence.AMBIGUOUS_CALL
    step = read.doubted(kind, f"`{key}` at {{at}} was matched by name only")
    return via(union(attribute(walk, cls, key, False) for cls in roots), step)


@resolved([])
def _first_owners(walk: Walk, near: File, key: str) -> list[Class]:
    """Of each family, the class that brings the field in."""
    owners = dict.fromkeys(_owners(walk, near, key))
    roots = [cls for cls in owners if owners.keys().isdisjoint(classes.lineage(walk, cls)[1:])]
    return [cls for cls in roots if not classes.is_method(walk, cls, key)] if len(roots) <= _MOST_FAMILIES else []


def _owners(walk: Walk, near: File, key: str) -> Iterator[Class]:
    """The classes that declare or set an attribute of this name."""
    for file in walk.project.mentioning(key, near):
        yield from (cls for cls in file.classes if cls.units_binding(key))
        setting = (file.outline.units[unit].owner for unit in file.units_referring(WRITES_OWN, key))
        yield from (file.classes[owner] for owner in setting if owner >= 0)


def field_names(walk: Walk, cls: Class) -> list[str]:
    """A data class's fields, in the order that its constructor takes them."""
    bases = reversed(classes.lineage(walk, cls))
    return list(dict.fromkeys(name for ancestor in bases if cls.outline.takes_fields for name in ancestor.field_names))


def _given_by_makers(walk: Walk, cls: Class, key: str) -> Value:
    """What the calls that make a data class pass for one field."""
    if classes.definer(walk, cls, "role") and key != "role":  # each message is judged where it is built
        return UNKNOWN
    names = field_names(walk, cls)
    position = names.index(key) if key in names else None
    sites = callers.makers_of(walk, cls, key, position)
    found = [NOTHING if sites.is_complete else walk.cut_short()]
    for site in sites:
        step = site.arguments.step.flagged(STORED | ONCE * walk.models.says("loaded_once", cls.name))
        if len(sites) > 1:
            text = f"`{cls.name}` is created in several places, and the one at {{at}} may not reach the prompt"
            step = step.doubted(Evidence.MERGED_OBJECTS, text)
        found.append(via(parameters.argument(walk, site.arguments, key, position), step))
    return union(found) or gap(f"`{cls.name}.{key}` is filled out of view")
