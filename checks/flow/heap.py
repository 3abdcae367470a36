"""Attributes and module variables that outlive a call: what any part of the project may have written there."""

import re
from collections.abc import Iterator

from . import callers, classes, loops, members, parameters, scopes, sequences
from .frames import CallSite, Frame
from .ir import CONSTRUCTOR, NONE, Node
from .project import MAX_SEARCHED_FILES, Class, File, Routine
from .syntax import constant, last_name, unwrap
from .syntax import loops as loops_around
from .trails import FACTORY, ITERATED, ONCE, ONE_MAKER, STORED, Step, Trail
from .values import (
    NOTHING,
    UNKNOWN,
    Atom,
    Const,
    EnumMember,
    Func,
    Instance,
    Rec,
    Seq,
    Taint,
    Unknown,
    Value,
    has,
    lazy,
    one,
    ready,
    union,
    via,
)
from .walk import HOP, Walk, remembered

MAX_WRITERS = 10
MAX_OUTSIDE_WRITERS = 3
_INITIALISERS = (CONSTRUCTOR, "__post_init__", "model_post_init")
_CHANGED = (
    rb"(?:\[[^\n]*\])*\.(?:append|extend|insert|add|update|setdefault|push|unshift|set|appendleft)\("
    rb"|\[\s*[^\n]*\s*\]\s*\+?=(?!=)"
)
_STARTS_TASKS = re.compile(rb"\b(?:gather|create_task|start_soon)\(")
_MUTATED = re.compile(_CHANGED)
_ASSIGNED = re.compile(rb"\s*(?::[^=\n]+)?[-+|]?=(?!=)|\+\+|,[\w., ]+=(?!=)")
_WRITTEN = re.compile(_CHANGED + b"|" + _ASSIGNED.pattern)
_ON_SELF = re.compile(rb"\b(?:self|this|cls)\.\Z")
_ANYTHING = re.compile(b"")
_AS_PARAMETER_PROPERTY = re.compile(rb"[(,]\s*(?:(?:private|protected|public|readonly) )+\Z")
_ON_OTHER = re.compile(rb"(?<!self)(?<!this)\.\Z")
_DECLARED_OUTER = re.compile(rb"\bglobal [\w, ]*\Z|\n[ \t]+\Z")


@remembered(NOTHING)
def any_instance(walk: Walk, cls: Class) -> Value:
    return one(Instance(cls))


@remembered(NOTHING, by_depth=True)
def attribute(walk: Walk, cls: Class, key: str, is_exact: bool) -> Value:
    """The attribute of an object that the walk did not see being given it."""
    chain = classes.lineage(walk, cls)
    declared = classes.inherited(walk, chain, key)
    overrides = [] if is_exact else classes.overriders(walk, cls, key)
    value = union([declared or NOTHING, *(scopes.own_member(walk, other, key) or NOTHING for other in overrides)])
    if has(value, Func) or (is_exact and declared is not None):
        return _per_object(value)
    if not walk.may_leave_function():
        return UNKNOWN
    family = chain if is_exact else chain + classes.descendants(walk, cls)
    value = _per_object(value)
    writers = [routine for routine in _writers(walk, family, key) if routine.name in _INITIALISERS]
    made = [_after(walk, routine, key, value) for routine in writers]
    if declared is not None and not is_exact and _takes_fields(walk, cls):
        made.append(_given_by_makers(walk, cls, key))
    value = union(made) if writers and not _takes_fields(walk, cls) else union([value, *made])
    return _with_writes(walk, cls, family, key, value) or UNKNOWN


def class_attribute(walk: Walk, cls: Class, key: str) -> Value:
    value = classes.inherited(walk, classes.lineage(walk, cls), key) or UNKNOWN
    if any(base.endswith("Enum") for base in classes.base_names(walk, cls)):
        value = tuple((_enum_member(walk, atom, cls, key), trail) for atom, trail in value)
    return _registry(walk, cls, key) or value if has(value, (Seq, Rec)) and not members.class_of(value) else value


@remembered(UNKNOWN[0][0])
def _enum_member(walk: Walk, atom: Atom, cls: Class, name: str) -> Atom:
    if isinstance(atom, Const):
        return EnumMember(atom.value, atom.step, cls=cls, name=name)
    is_named = isinstance(atom, Unknown) and atom.name == "enum.auto()" and "StrEnum" in classes.base_names(walk, cls)
    return EnumMember(name.lower(), cls=cls, name=name) if is_named else atom


@remembered(NOTHING, by_depth=True)
def _registry(walk: Walk, cls: Class, key: str) -> Value:
    """A list or mapping in a class's body, which its class methods may fill."""
    chain = classes.lineage(walk, cls)
    value = classes.inherited(walk, chain, key) or UNKNOWN
    writers = _writers(walk, chain, key) if walk.may_leave_function() else []
    own = (routine for routine in writers if routine.function.kind == "classmethod")
    return union(_grown(walk, routine, value, _after(walk, routine, key, value)) for routine in own)


@remembered(NOTHING, by_depth=True)
def with_later_writes(walk: Walk, record: Rec, key: str) -> Value:
    """The attribute of a known object that was stored, so that any of its methods may have run since."""
    value = members.stored_member(walk, record, key)
    assert record.cls
    return _with_writes(walk, record.cls, classes.lineage(walk, record.cls), key, value)


def with_module_writes(walk: Walk, file: File, name: str, value: Value) -> Value:
    if has(value, Func) or not walk.may_leave_function():
        return value
    places = [(file, unit) for unit in file.units_with(name, _ASSIGNED, _DECLARED_OUTER) if _rebinds(file, unit, name)]
    if has(value, (Seq, Rec)) and not members.class_of(value):
        sharers = [file, *(other for other in walk.project.mentioning(name, file) if name in other.outline.imports)]
        places += [(other, unit) for other in sharers for unit in other.units_with(name, _MUTATED)]
    outcomes = [value]
    for routine in _capped(walk, places):
        is_function = routine.function.kind != "statement"
        if name in routine.function.exits and (is_function or routine.file is not file):
            closure, depth = walk.aside(routine).closure, max(walk.depth, HOP) + HOP
            frame = Frame(walk, routine, closure=closure, depth=depth, outer={name: value}.get)
            written = via(frame[routine.function.exits[name]], Step(routine.place(routine.function.at), "", STORED))
            outcomes.append(_grown(walk, routine, value, written))
    return union(outcomes[1:]) if len(outcomes) > 1 else value


def with_closure_writes(scope: Frame, name: str, reader: Routine) -> Value:
    """An enclosing function's variable, which its other closures may have changed."""
    walk, owner = scope.walk, scope.routine
    value, key = scope[owner.function.variables[name]], (with_closure_writes, scope, name, reader)
    writers = [routine for routine in owner.closure_writers.get(name, ()) if routine is not reader]
    if not writers or has(value, Func) or members.class_of(value) or not walk.may_leave_function():
        return value
    if key not in walk.memos:
        walk.memos[key], outcomes = value, []
        for writer in writers[:MAX_WRITERS]:
            written = Frame(walk, writer, closure=scope, depth=scope.depth + HOP, outer={name: value}.get)[
                writer.function.exits[name]
            ]
            stored = via(written, Step(writer.place(writer.function.at), "", STORED))
            outcomes.append(_grown(walk, writer, value, stored))
        walk.memos[key] = union(outcomes)
    found: Value = walk.memos[key]
    return found


def _rebinds(file: File, unit: int, name: str) -> bool:
    return file.language != "python" or re.search(rb"\bglobal [\w, ]*" + name.encode(), file.text_of(unit)) is not None


def _per_object(value: Value) -> Value:
    """A field's factory runs for each object, though it is written in the class body."""
    return tuple((atom, _without_once(trail)) for atom, trail in value)


def _without_once(trail: Trail | None) -> Trail | None:
    if trail and trail.halves and trail.flags & FACTORY:
        return trail.halves[0]
    return trail


def _takes_fields(walk: Walk, cls: Class) -> bool:
    return cls.outline.takes_fields and classes.definer(walk, cls, CONSTRUCTOR) is None


def _capped(walk: Walk, places: list[tuple[File, int]]) -> Iterator[Routine]:
    if len(places) > MAX_WRITERS:
        walk.project.cuts["writers"] += 1
    for file, unit in list(dict.fromkeys(places))[:MAX_WRITERS]:
        yield from walk.project.routines(file, unit)


def _writers(walk: Walk, family: list[Class], key: str) -> list[Routine]:
    places = [
        (cls.file, unit)
        for cls in family
        if cls.file.mentions(key)
        for patterns in ((_WRITTEN, _ON_SELF), (_ANYTHING, _AS_PARAMETER_PROPERTY))[
            : 1 + (cls.file.language != "python")
        ]
        for unit in cls.file.units_with(key, *patterns)
        if cls.file.outline.units[unit].owner == cls.index
    ]
    return [routine for routine in _capped(walk, places) if routine.cls and routine.has_receiver]


def _after(walk: Walk, routine: Routine, key: str, before: Value) -> Value:
    """The attribute when a method has run on an object that held `before`."""
    receiver_name = routine.function.parameters[0].name
    if receiver_name not in routine.function.exits:
        return before
    assert routine.cls
    receiver = one(Rec({key: ready(before)}, any_instance(walk, routine.cls), cls=routine.cls))
    final = Frame(walk, routine, receiver=receiver, depth=walk.depth + HOP)[routine.function.exits[receiver_name]]
    flags = STORED | ONCE if routine.name in _INITIALISERS else STORED
    return via(members.stored_in(walk, final, key), Step(routine.place(routine.function.at), "", flags))


def _with_writes(walk: Walk, cls: Class, family: list[Class], key: str, value: Value) -> Value:
    # Another object of the same class would tell the walk nothing new.
    if has(value, Instance) or not walk.may_leave_function():
        return value
    outcomes = [
        _grown(walk, routine, value, _after(walk, routine, key, value))
        for routine in _writers(walk, family, key)
        if routine.name not in _INITIALISERS
    ]
    is_near = walk.depth <= HOP and not members.class_of(value)
    return union([*(outcomes or [value]), _written_from_outside(walk, cls, key) if is_near else NOTHING])


def _grown(walk: Walk, writer: Routine, before: Value, after: Value) -> Value:
    """A writer may run any number of times, in the order of the loops that call it."""

    def order() -> Value:
        return union(
            via(
                sequences.order_of(walk, site.frame[iterable]),
                site.frame.routine.step(guard, "is iterated here", ITERATED),
            )
            for site in callers.callers_of(walk, writer)
            for guard in _loops_sharing_receiver(site)
            if guard.value == "for" and (iterable := guard.args[0]) != NONE
        )

    return loops.grown(walk, before, after, lazy(lambda: order() + race(walk, writer)), is_kept=True)


def _loops_sharing_receiver(site: CallSite) -> Iterator[Node]:
    """A loop that makes or picks the object on each pass puts the objects in order, and not the entries of one."""
    routine = site.frame.routine
    callee = routine.nodes[site.node.args[0]] if site.node.op == "call" else site.node  # else a decorator
    receiver = routine.nodes[unwrap(routine, callee.args[0])] if callee.op == "get" else callee
    is_made = receiver.op == "call" and last_name(routine, receiver.args[0])[:1].isupper()
    if receiver.op == "index":  # `for name, client in clients.items()`
        receiver = routine.nodes[unwrap(routine, receiver.args[0])]
    own = loops_around(routine, receiver) if is_made or receiver.op == "element" else ()
    return (routine.nodes[loop] for loop in loops_around(routine, site.node) if loop not in own)


def race(walk: Walk, writer: Routine) -> Value:
    """Tasks that are started together, and wait for something before they write, write as they finish."""
    for site in callers.callers_of(walk, writer) if b"await " in writer.text and b"yield" not in writer.text else ():
        caller = site.frame.routine
        if any(_loops_sharing_receiver(site)) and not _is_waited_for(site) and _STARTS_TASKS.search(caller.text):
            step = caller.step(site.node, "these tasks finish in no fixed order")
            return one(Taint("order", step), step.flagged(ITERATED))
    return NOTHING


def _is_waited_for(site: CallSite) -> bool:
    """At once, or as a task that a plain variable holds, which can only be one at a time."""
    text = site.frame.routine.text.decode()
    before, after = text[: site.node.at][-200:], text[site.node.at :]
    if task := re.search(r"\s(\w+) = \S*create_task\(\s*\Z", before):
        is_collected = re.search(rf"(\.(append|add)\(|] = ){task[1]}\b", after)
        return not is_collected and re.search(rf"await {task[1]}\b", after) is not None
    return re.search(r"await (\S*wait_for\(\s*)?\Z", before) is not None


@remembered(NOTHING, by_depth=True)
def _written_from_outside(walk: Walk, cls: Class, key: str) -> Value:
    """`other.key = value`, where `other` is known to be of the class."""
    files = [file for file in walk.project.mentioning(cls.name, cls.file) if file.mentions(key)]
    if len(files) > MAX_SEARCHED_FILES:
        files = [cls.file]
    places = [(file, unit) for file in files for unit in file.units_with(key, _WRITTEN, _ON_OTHER)]
    if len(places) > MAX_OUTSIDE_WRITERS:
        walk.project.cuts["writers"] += 1
        return NOTHING
    found = []
    for routine in _capped(walk, places):
        frame = walk.outward(routine)
        for node in routine.nodes:
            if node.op == "put" and constant(routine, node.args[1]) == key:
                target = members.class_of(frame[node.args[0]])
                is_plain_store = routine.nodes[unwrap(routine, node.args[2])].op != "get"
                if target and is_plain_store and cls in classes.lineage(walk, target):
                    found.append(via(frame[node.args[2]], routine.step(node, f"is stored in `{key}`", STORED)))
    return union(found)


def field_names(walk: Walk, cls: Class) -> list[str]:
    """A data class's fields, in the order that its constructor takes them."""
    chain = reversed(classes.lineage(walk, cls))
    return list(dict.fromkeys(name for ancestor in chain if cls.outline.takes_fields for name in ancestor.field_names))


def _given_by_makers(walk: Walk, cls: Class, key: str) -> Value:
    """What the calls that make a data class pass for one field."""
    if classes.definer(walk, cls, "role") and key != "role":  # each message is judged where it is built
        return UNKNOWN
    sites = callers.makers_of(walk, cls, key)
    names = field_names(walk, cls)
    position = names.index(key) if key in names else None
    flags = STORED | ONE_MAKER * (len(sites) > 2) | ONCE * walk.models.says("loaded_once", cls.name)
    given = (
        via(parameters.argument(walk, site.arguments, key, position), site.arguments.step.flagged(flags))
        for site in sites
    )
    return union(given) or UNKNOWN
