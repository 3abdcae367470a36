"""Calls. A project's function is entered with its own call's arguments; any other is looked up in the models."""

from dataclasses import replace

from ..evidence import Evidence
from ..index.project import Class, Routine
from ..index.syntax import guards, last_name, spelling, unwrap, words_in
from ..index.trails import LOADED, ONCE, RETURNED, Step, Trail
from ..ir.nodes import CONSTRUCTOR, NONE, Node
from . import annotations, classes, heap, members, mutations
from .frames import Arguments, Call, Frame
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
    Template,
    Unknown,
    Value,
    atoms,
    gap,
    has,
    lazy,
    one,
    ready,
    shapes,
    union,
    via,
)
from .walk import OUT_OF_BUDGET, Walk, remembered

RECURSIVE = "a recursive call"
_NEARBY_WORDS = 4


def call(frame: Frame, index: int, node: Node) -> Value:
    routine, arguments, written = frame.routine, Arguments.of(frame, index), spelling(frame.routine, node.args[0])
    callee = routine.nodes[node.args[0]]
    if callee.op != "get":
        result = invoke(frame, frame[node.args[0]], arguments, written)
        return _ambiguous(result, arguments.step, written) if _is_picked_by_type(frame, node) else result
    callees, rest = resolve_method(frame, callee, frame[callee.args[0]])
    results = [invoke(frame, callees, arguments, written)] if callees else []
    if len(atoms(callees, Func)) > 2 and frame.walk.models.says("dispatches", str(callee.value)):
        results = [_ambiguous(results[0], arguments.step, written)]
    if rest or not results:
        results.append(frame.walk.semantics.call_method(Call(frame, written, arguments, rest or UNKNOWN)))
    return union(results)


def _ambiguous(result: Value, call: Step, name: str) -> Value:
    return via(result, call.doubted(Evidence.MAY_NOT_ARRIVE, f"`{name}` at {{at}} runs one of many functions"))


def _is_picked_by_type(frame: Frame, call: Node) -> bool:
    """`if callable(found): found()`, on what a lookup gave. The walk has every function that was ever stored there."""
    routine = frame.routine
    if call.guard == NONE or len({each.routine.name for each in atoms(frame[call.args[0]], Func)}) < 2:
        return False
    tests = (guard.args[0] for _, guard in guards(routine, call) if guard.value == "if")
    words = {word for test in tests for word in words_in(routine, test)[:_NEARBY_WORDS]}
    is_iterated = routine.nodes[unwrap(routine, call.args[0])].op == "element"  # then each one is called
    return "isclass" in words or {"isinstance", "type"} <= words or ("callable" in words and not is_iterated)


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
    guessed = _guessed_methods(walk, routine.step(callee), receiver, name)
    return guessed, NOTHING if guessed else receiver


def _is_callable(atom: Atom) -> bool:
    return isinstance(atom, Func | ClassRef | Partial | Template) or (isinstance(atom, Unknown) and atom.is_import)


def _may_hold(walk: Walk, atom: Atom, name: str) -> bool:
    if isinstance(atom, Rec) and atom.cls is None:
        return name in atom.fields or not walk.models.behaviour(f"?.{name}")
    return isinstance(atom, Rec | Instance | ClassRef | Module | EnumMember) or (
        isinstance(atom, Unknown) and atom.is_import
    )


def _guessed_methods(walk: Walk, read: Step, receiver: Value, name: str) -> Value:
    if not any(isinstance(atom, Unknown) and not atom.name for atom, _ in receiver):
        return NOTHING
    if walk.models.behaviour(f"?.{name}") or ((source := walk.models.source(f"?.{name}")) and not source.command):
        return NOTHING
    groups = classes.namesakes(walk, read.place.file, name)
    owners = (cls for group in groups for cls in group if classes.is_method(walk, cls, name))
    methods = {
        method.routine: method
        for cls in reversed(list(owners))
        for method in atoms(members.member(walk, heap.any_instance(walk, cls), name), Func)
    }
    kind = Evidence.NAME_MATCH if len(groups) == 1 else Evidence.AMBIGUOUS_CALL
    step = read.doubted(kind, f"`{name}` at {{at}} was matched by name only")
    return tuple((method, step) for method in methods.values())


def callees_behind(frame: Frame, callee: int) -> Value:
    """What calling this node may run; for a class, its constructor too."""
    node, walk = frame.routine.nodes[callee], frame.walk
    value = resolve_method(frame, node, frame[node.args[0]])[0] if node.op == "get" else frame[callee]
    made = (classes.inherited(walk, classes.lineage(walk, ref.cls), CONSTRUCTOR) for ref in atoms(value, ClassRef))
    return union([value, *filter(None, made)])


def functions_behind(frame: Frame, callee: int) -> list[Func]:
    return atoms(callees_behind(frame, callee), Func)


def invoke(frame: Frame, callees: Value, arguments: Arguments, written: str = "?") -> Value:
    walk, results = frame.walk, []
    for atom, trail in walk.each_with_share(shapes(callees) or UNKNOWN):
        if isinstance(atom, Func) and (wrapper := _wrapper_of(frame, atom, arguments)):
            given = replace(arguments, positional=[*map(ready, filter(None, [atom.receiver])), *arguments.positional])
            results.append(enter(walk, wrapper, given))
        elif isinstance(atom, Func):
            declared = walk.semantics.declared(frame, atom.routine, arguments)
            result = enter(walk, atom, arguments) if declared is None else declared
            results.append(via(result, trail if isinstance(trail, Step) and trail.doubt else None))
        elif isinstance(atom, ClassRef):
            results.append(_construct(walk, atom.cls, arguments))
        elif isinstance(atom, Template):  # a compiled template is a function of its data
            results.append(walk.semantics.call_method(Call(frame, "render", arguments, one(atom))))
        elif isinstance(atom, Partial):
            results.append(invoke(frame, atom.callee, atom.arguments.then(arguments), written))
        elif isinstance(atom, Unknown) and atom.is_import:
            results.append(walk.semantics.call_function(Call(frame, atom.name, arguments)))
        elif (cls := members.class_of(one(atom))) and classes.definer(walk, cls, "__call__"):
            results.append(invoke(frame, members.member(walk, one(atom, trail), "__call__"), arguments, written))
        elif not has(callees, (Func, ClassRef)):
            results.append(walk.semantics.call_function(Call(frame, f"?.{written.rpartition('.')[2]}", arguments)))
    return union(results)


def bound_frame(walk: Walk, function: Func, arguments: Arguments) -> Frame | None:
    """The frame of one call, or None where it recurses or the budget is spent."""
    routine, receiver = function.routine, function.receiver
    if _is_recursive(routine, arguments) or not walk.may_enter(arguments.caller):
        return None
    if routine.has_receiver and receiver is None and arguments.positional:  # Base.method(self)
        receiver, arguments = arguments.positional[0](), arguments.after(1)
    frame = Frame(walk, routine, arguments, receiver, function.closure)
    if arguments.all():
        return frame
    # With no arguments every call gives the same result, so the function is read once.
    owners = ((atom, trail and trail.flags) for atom, trail in receiver or ())
    shared: Frame = walk.memos.setdefault((bound_frame, routine, function.closure, *owners), frame)
    return shared


def _not_entered(routine: Routine, arguments: Arguments) -> Value:
    step = arguments.step.flagged(0, f"goes through `{routine.name}`")
    reason = RECURSIVE if _is_recursive(routine, arguments) else OUT_OF_BUDGET
    return one(Unknown(origin=step, keys=arguments.all(), reason=reason))


def enter(walk: Walk, function: Func, arguments: Arguments) -> Value:
    routine = function.routine

    @lazy
    def result() -> Value:
        frame = bound_frame(walk, function, arguments)
        if frame is None:
            return _not_entered(routine, arguments)
        seen = frame[routine.function.result] or _no_result(routine)
        if _is_decorated(walk, routine, "overloads"):
            seen += gap(f"`{routine.title}` has other bodies for other types", arguments.step)
        returned = annotations.refined(frame, seen, routine.function.result_annotation)
        if has(returned, Instance) and not members.class_of(seen):  # only the annotation gives its class
            returned = via(returned, Step(arguments.step.place, "", LOADED))
        flags = RETURNED | ONCE * _is_decorated(walk, routine, "memoises")
        return via(returned, arguments.step.flagged(flags, "comes back here"))

    promised = annotations.described(walk.open(routine), routine.function.result_annotation)
    if (
        len(promised) != 1
        or not isinstance(instance := promised[0][0], Instance)
        or classes.definer(walk, instance.cls, "role")
    ):
        return result()

    # The annotation resolves methods, so the body is read only if a field is.
    def field(key: str) -> Value | None:
        return None if classes.is_method(walk, instance.cls, key) else members.member(walk, _known(result()), key)

    return one(Rec({}, promised, spread=lambda: _known(result()), changed=field, cls=instance.cls))


def _no_result(routine: Routine) -> Value:
    return gap(f"`{routine.title}` returns nothing that is in view")


def special_method(walk: Walk, atom: Atom, name: str, note: str, trail: Trail | None = None) -> Value | None:
    """The result of a method that the language itself calls; None if the object has no such method."""
    for method in atoms(members.member(walk, one(atom, trail), name), Func)[:1]:
        return enter(walk, method, Arguments(method.routine.step(method.routine.nodes[0], note)))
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
def _is_decorated(walk: Walk, routine: Routine, topic: str) -> bool:
    return any(walk.models.says(topic, last_name(routine, node)) for node in routine.function.decorators)


def _construct(walk: Walk, cls: Class, arguments: Arguments) -> Value:
    blank = one(Rec({}, one(Instance(cls, is_exact=True, arguments=arguments)), cls=cls, step=arguments.step))
    if classes.definer(walk, cls, CONSTRUCTOR):
        return mutations.after_method(walk, blank, CONSTRUCTOR, arguments)
    names = heap.field_names(walk, cls)
    given = {**dict(zip(names, arguments.positional, strict=False)), **arguments.keywords}
    for read in arguments.spread_keys:
        blank = one(Rec({}, via(blank, Step(arguments.step.place, "", LOADED)), spread=read, cls=cls))
    made = one(Rec(given, blank, cls=cls, step=arguments.step), arguments.step)
    for hook in ("__post_init__", "model_post_init"):
        if classes.definer(walk, cls, hook):
            made = mutations.after_method(walk, made, hook, Arguments(arguments.step))
    return made


def run_open(walk: Walk, function: Func) -> Value:
    """What a callback returns when a framework calls it."""
    routine = function.routine
    is_plain = function.receiver is None and function.closure is None
    frame = walk.open(routine) if is_plain else Frame(walk, routine, None, function.receiver, function.closure)
    return frame[routine.function.result]


def _wrapper_of(caller: Frame, function: Func, arguments: Arguments) -> Func | None:
    """The function that runs in place of a decorated one. Only a decorator that adds text is followed."""
    decorator = _adding_text(caller.walk, function.routine) if function.routine.function.decorators else None
    if decorator is None or caller.routine.parent is decorator.routine:  # the wrapper calls the function itself
        return None
    given = Arguments(arguments.step, [ready(one(Func(function.routine, function.closure)))])
    return next(iter(atoms(enter(caller.walk, decorator, given), Func)), None)


@remembered(None)
def _adding_text(walk: Walk, routine: Routine) -> Func | None:
    for index in routine.function.decorators:
        is_plain = "." not in spelling(routine, index)
        for decorator in atoms(walk.open(routine)[index], Func) if is_plain else ():
            wrapped = [parameter.name for parameter in decorator.routine.function.parameters[:1]]
            wrappers = (inner for inner in decorator.routine.siblings if inner.parent is decorator.routine)
            if any(_joins_result(wrapper, wrapped) for wrapper in wrappers):
                return decorator
    return None


def _joins_result(wrapper: Routine, wrapped: list[str]) -> bool:
    if not wrapper.nodes or (result := unwrap(wrapper, wrapper.function.result)) < 0:
        return False
    node = wrapper.nodes[result]
    parts = (unwrap(wrapper, part) for part in node.args) if node.op == "text" or node.value == "+" else ()
    return any(wrapper.nodes[part].op == "call" and last_name(wrapper, part) in wrapped for part in parts)
