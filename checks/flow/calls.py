"""Calls. A project's function is entered with its own call's arguments; any other is looked up in the models."""

from dataclasses import replace

from . import classes, decorators, heap, hints, library, members, mutations, named, roles, templates
from .frames import Arguments, Call, Frame
from .ir import CONSTRUCTOR, NONE, Node
from .project import Class, Routine
from .syntax import constant, guards, last_name, spelling, unwrap, words_in
from .trails import LOADED, ONCE, RETURNED, UNPROVEN, Step
from .values import (
    NOTHING,
    UNKNOWN,
    Atom,
    ClassRef,
    EnumMember,
    Func,
    Instance,
    Module,
    Partial,
    Rec,
    Taint,
    Template,
    Unknown,
    Value,
    atoms,
    has,
    lazy,
    one,
    only,
    ready,
    shapes,
    union,
    via,
)
from .walk import Walk, remembered

_NODES_PER_CALL_SITE = 500
_NEARBY_WORDS = 4
_SENDING = ("call", "invoke", "generate", "stream", "query", "response")


def call(frame: Frame, index: int, node: Node) -> Value:
    arguments, written = Arguments.of(frame, index), spelling(frame.routine, node.args[0])
    result = _result(frame, node, arguments, written)
    return result if has(result, Taint) else result + library.retrieved(frame, written, arguments)


def _result(frame: Frame, node: Node, arguments: Arguments, written: str) -> Value:
    routine, walk = frame.routine, frame.walk
    callee = routine.nodes[node.args[0]]
    if (message := library.message(walk, written, arguments)) is not None:
        return message
    if _asks_model(walk, written) and b"usage" not in routine.text:
        return one(Unknown())  # a model's answer is not made from its prompt, and the way down to it is long
    if callee.op != "get":
        result = invoke(frame, frame[node.args[0]], arguments, written)
        return via(result, arguments.step.flagged(UNPROVEN)) if _is_picked_by_type(frame, node) else result
    is_lookup = callee.value == "get" and len(node.args) > 1
    if is_lookup and roles.is_relayed_content(frame, callee.args[0], str(constant(routine, node.args[1]))):
        return UNKNOWN
    method, receiver = str(callee.value), frame[callee.args[0]]
    if (rendered := library.own_template(frame, receiver, method, arguments)) is not None:
        return rendered
    callees, rest = resolve_method(frame, callee, receiver)
    results = [invoke(frame, callees, arguments, written)] if callees else []
    if len(atoms(callees, Func)) > 2 and walk.models.says("dispatches", method):
        results = [via(results[0], arguments.step.flagged(UNPROVEN))]
    if rest or not results:
        results.append(library.method(Call(frame, written, arguments, rest or UNKNOWN)))
    elif (source := library.wherever_defined(frame, written, arguments)) is not None:
        results.append(source)
    result = union(results)
    return named.read_from(frame, callee.args[0], routine.step(node, ""), result) if is_lookup else result


def _is_picked_by_type(frame: Frame, call: Node) -> bool:
    """`if callable(found): found()`, on what a lookup gave. The walk has every function that was ever stored there."""
    routine = frame.routine
    if call.guard == NONE or len(atoms(frame[call.args[0]], Func)) < 2:
        return False
    tests = (guard.args[0] for _, guard in guards(routine, call) if guard.value == "if")
    words = {word for test in tests for word in words_in(routine, test)[:_NEARBY_WORDS]}
    is_iterated = routine.nodes[unwrap(routine, call.args[0])].op == "element"  # then each one is called
    return "isclass" in words or {"isinstance", "type"} <= words or ("callable" in words and not is_iterated)


def _asks_model(walk: Walk, written: str) -> bool:
    *owners, name = written.split(".")
    is_model = bool(owners) and walk.models.says("sender", owners[-1])
    return walk.models.says("replies", name) or (is_model and name.removeprefix("a") in _SENDING)


def resolve_method(frame: Frame, callee: Node, receiver: Value) -> tuple[Value, Value]:
    """Split a receiver into the callables that it has under the name, and the options that are plain data."""
    walk, routine, name = frame.walk, frame.routine, str(callee.value)
    if routine.nodes[callee.args[0]].op == "super":
        owner = routine.siblings[0].cls
        found = classes.inherited(walk, classes.lineage(walk, owner)[1:], name) if owner else None
        return tuple((Func(method.routine, None, receiver), None) for method in atoms(found or (), Func)), NOTHING
    callees, rest = [], []
    for option in receiver:
        found = members.member(walk, (option,), name) if _may_hold(walk, option[0], name) else NOTHING
        if found := tuple(part for part in found if _is_callable(part[0])):
            callees.append(found)
        else:
            rest.append(option)
    if callees:  # a typed option explains an unknown one
        return union(callees), tuple(option for option in shapes(tuple(rest)) if not isinstance(option[0], Unknown))
    guessed = _guessed_methods(walk, routine, receiver, name)
    return guessed, NOTHING if guessed else receiver


def _is_callable(atom: Atom) -> bool:
    return isinstance(atom, Func | ClassRef | Partial | Template) or (isinstance(atom, Unknown) and atom.is_import)


def _may_hold(walk: Walk, atom: Atom, name: str) -> bool:
    if isinstance(atom, Rec) and atom.cls is None:
        return name in atom.fields or not walk.models.behaviour(f"?.{name}")
    return isinstance(atom, Rec | Instance | ClassRef | Module | EnumMember) or (
        isinstance(atom, Unknown) and atom.is_import
    )


def _guessed_methods(walk: Walk, routine: Routine, receiver: Value, name: str) -> Value:
    if not any(isinstance(atom, Unknown) and not atom.name for atom, _ in receiver):
        return NOTHING
    if walk.models.behaviour(f"?.{name}") or ((source := walk.models.source(f"?.{name}")) and not source.command):
        return NOTHING
    owners = classes.guessed_owners(walk, routine.file, name)
    methods = union(
        members.member(walk, heap.any_instance(walk, cls), name) for cls in owners if classes.is_method(walk, cls, name)
    )
    return only(methods, Func)


def functions_behind(frame: Frame, callee: int) -> list[Func]:
    """The project's functions that calling this node may run; for a class, its constructor."""
    node, walk = frame.routine.nodes[callee], frame.walk
    value = resolve_method(frame, node, frame[node.args[0]])[0] if node.op == "get" else frame[callee]
    made = (classes.inherited(walk, classes.lineage(walk, ref.cls), CONSTRUCTOR) for ref in atoms(value, ClassRef))
    return atoms(union([value, *filter(None, made)]), Func)


def invoke(frame: Frame, callees: Value, arguments: Arguments, written: str = "?") -> Value:
    walk, results = frame.walk, []
    for atom, trail in shapes(callees) or UNKNOWN:
        if isinstance(atom, Func) and (wrapper := decorators.wrapper_of(frame, atom, arguments)):
            given = replace(arguments, positional=[*map(ready, filter(None, [atom.receiver])), *arguments.positional])
            results.append(enter(walk, wrapper, given, frame.depth + 1))
        elif isinstance(atom, Func):
            declared = library.declared(frame, atom.routine, arguments)
            results.append(enter(walk, atom, arguments, frame.depth + 1) if declared is None else declared)
        elif isinstance(atom, ClassRef):
            results.append(_construct(walk, atom.cls, arguments, frame.depth + 1))
        elif isinstance(atom, Template):  # a compiled template is a function of its data
            results.append(templates.fill(walk, Template(atom.source, atom.syntax, (arguments,)), arguments.step))
        elif isinstance(atom, Partial):
            results.append(invoke(frame, atom.callee, atom.arguments.then(arguments), written))
        elif isinstance(atom, Unknown) and atom.is_import:
            results.append(library.function(Call(frame, atom.name, arguments)))
        elif (cls := members.class_of(one(atom))) and classes.definer(walk, cls, "__call__"):
            results.append(invoke(frame, members.member(walk, one(atom, trail), "__call__"), arguments, written))
        elif not has(callees, (Func, ClassRef)):
            results.append(library.function(Call(frame, f"?.{written.rpartition('.')[2]}", arguments)))
    return union(results)


def bound_frame(walk: Walk, function: Func, arguments: Arguments, depth: int) -> Frame | None:
    """The frame of one call, or None where a cap forbids entering."""
    routine, receiver = function.routine, function.receiver
    if _is_recursive(routine, arguments) or not walk.may_reach(depth):
        return None
    # One call is read again for each way of getting to it, but a long function only for the first few.
    site = (routine, arguments.step.place)
    walk.entries[site] += 1
    if walk.entries[site] > max(_NODES_PER_CALL_SITE // (len(routine.nodes) + 1), 3):
        walk.project.cuts["contexts"] += 1
        return None
    if routine.has_receiver and receiver is None and arguments.positional:  # Base.method(self)
        receiver, arguments = arguments.positional[0](), arguments.after(1)
    if arguments.all():
        return Frame(walk, routine, arguments, receiver, function.closure, depth)
    # With no arguments every call gives the same result, so the function is read once.
    key = (
        bound_frame,
        depth,
        routine,
        function.closure,
        *((atom, trail and trail.flags) for atom, trail in receiver or ()),
    )
    frame: Frame = walk.memos.setdefault(key, Frame(walk, routine, arguments, receiver, function.closure, depth))
    return frame


def enter(walk: Walk, function: Func, arguments: Arguments, depth: int) -> Value:
    routine = function.routine

    @lazy
    def result() -> Value:
        frame = bound_frame(walk, function, arguments, depth)
        if frame is None:
            return one(Unknown(inputs=library.plain_sources(arguments, arguments.step.flagged(UNPROVEN))))
        seen = frame[routine.function.result] or UNKNOWN
        returned = hints.refined(frame, seen, routine.function.result_annotation)
        if has(returned, Instance) and not members.class_of(seen):  # only the annotation gives its class
            returned = via(returned, Step(arguments.step.place, "", LOADED))
        return via(returned, arguments.step.flagged(RETURNED | ONCE * _is_memoised(walk, routine), "comes back here"))

    promised = hints.described(walk.aside(routine), routine.function.result_annotation)
    if (
        len(promised) != 1
        or not isinstance(instance := promised[0][0], Instance)
        or classes.definer(walk, instance.cls, "role")
    ):
        return result()

    # The annotation resolves methods, so the body is read only if a field is.
    def field(key: str) -> Value | None:
        return None if classes.is_method(walk, instance.cls, key) else members.stored_in(walk, _known(result()), key)

    return one(Rec({}, promised, spread=lambda: _known(result()), changed=field, cls=instance.cls))


def special_method(walk: Walk, atom: Atom, name: str, note: str, depth: int) -> Value | None:
    """The result of a method that the language itself calls; None if the object has no such method."""
    for method in atoms(members.member(walk, one(atom), name), Func)[:1]:
        return enter(walk, method, Arguments(method.routine.step(method.routine.nodes[0], note)), depth)
    return None


def _known(value: Value) -> Value:
    return tuple(option for option in value if not isinstance(option[0], Unknown))


def _is_recursive(routine: Routine, arguments: Arguments | None) -> bool:
    while arguments and arguments.caller:
        if arguments.caller.routine is routine:
            return True
        arguments = arguments.caller.arguments
    return False


@remembered(False)
def _is_memoised(walk: Walk, routine: Routine) -> bool:
    return any(walk.models.says("memoises", last_name(routine, node)) for node in routine.function.decorators)


def _construct(walk: Walk, cls: Class, arguments: Arguments, depth: int) -> Value:
    blank = one(Rec({}, one(Instance(cls, is_exact=True, arguments=arguments)), cls=cls, step=arguments.step))
    if classes.definer(walk, cls, CONSTRUCTOR):
        return mutations.after_method(walk, blank, CONSTRUCTOR, arguments, depth)
    names = heap.field_names(walk, cls)
    given = {**dict(zip(names, arguments.positional, strict=False)), **arguments.keywords}
    for read in arguments.spread_keys:
        blank = one(Rec({}, via(blank, Step(arguments.step.place, "", LOADED)), spread=read, cls=cls))
    made = one(Rec(given, blank, cls=cls, step=arguments.step), arguments.step)
    for hook in ("__post_init__", "model_post_init"):
        if classes.definer(walk, cls, hook):
            made = mutations.after_method(walk, made, hook, Arguments(arguments.step), depth)
    return made


def run_open(walk: Walk, function: Func) -> Value:
    """What a callback returns when a framework calls it."""
    routine = function.routine
    if routine.function.result == NONE:
        return NOTHING
    is_plain = function.receiver is None and function.closure is None
    frame = (
        walk.open(routine, walk.depth)
        if is_plain
        else Frame(walk, routine, None, function.receiver, function.closure, walk.depth)
    )
    return frame[routine.function.result]
