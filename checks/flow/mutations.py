"""An object after a store, or after a call that may have changed it."""

from functools import partial

from . import calls, classes, containers, heap, loops, members, sequences
from .frames import Arguments, Call, Frame
from .ir import CONSTRUCTOR, Node
from .project import Routine
from .syntax import imported_name, last_name, spelling
from .trails import Step
from .values import (
    NOTHING,
    Func,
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
    constant_text,
    constants,
    has,
    lazy,
    one,
    ready,
    riders,
    shapes,
    union,
    via,
)
from .walk import Walk


def put(walk: Walk, target: Value, key: Value, read: Thunk, step: Step) -> Value:
    value = lazy(lambda: via(read(), step))
    name = constant_text(key)
    if name is None and has(target, Seq):
        return one(Seq(partial(_replaced, walk, shapes(target), constants(key), value))) + riders(target)
    cls = members.class_of(target)
    record = Rec({name: value} if name is not None else {}, shapes(target), cls=cls, step=step)
    record.entry = (ready(key), value) if name is None else None
    return one(record) + riders(target)


def _replaced(walk: Walk, target: Value, positions: object, value: Thunk) -> Listing:
    items, carried = sequences.listing(walk, target)
    new = Item(value, object())
    if not items or positions not in ([0], [-1]):
        return Listing((*items, new._replace(repeats=float("inf"), is_optional=True)), carried)
    edge = items[0 if positions == [0] else -1]
    rest = items if edge.repeats != 1 else items[1:] if positions == [0] else items[:-1]
    new = new._replace(is_kept=edge.is_kept or edge.repeats != 1)
    return Listing((new, *rest) if positions == [0] else (*rest, new), carried)


def touch(frame: Frame, index: int, node: Node) -> Value:
    walk, before = frame.walk, frame[node.args[0]]
    call = frame.routine.nodes[node.args[1]]
    callee = frame.routine.nodes[call.args[0]]
    if all(isinstance(atom, Unknown) and atom.is_import for atom, _ in before):
        return before
    arguments = Arguments.of(frame, node.args[1])
    if isinstance(node.value, str):
        return _by_closure(frame, frame[call.args[0]], node.value, before, arguments)
    if node.value != 0:
        return _as_argument(frame, call, int(str(node.value)), before, arguments)
    name, cls = str(callee.value), members.class_of(before)
    if cls is None or not (classes.definer(walk, cls, name) or name == CONSTRUCTOR):
        return containers.mutated(Call(frame, f"?.{name}", arguments, before))
    if frame.routine.nodes[callee.args[0]].op == "super":
        methods = lazy(lambda: calls.resolve_method(frame, callee, shapes(before))[0])
        return _changed_by(walk, before, methods, None, arguments, frame.depth + 1)
    return after_method(walk, before, name, arguments, frame.depth + 1)


def _by_closure(frame: Frame, callee: Value, name: str, before: Value, arguments: Arguments) -> Value:
    walk, depth = frame.walk, frame.depth + 1
    changed = []
    for closure in atoms(callee, Func):
        if name in (routine := closure.routine).function.exits and walk.may_reach(depth):
            inner = Frame(walk, routine, arguments, None, closure.closure, depth, {name: before}.get)
            after, race = inner[routine.function.exits[name]], heap.race(walk, routine)
            changed.append(loops.grown(walk, before, after, ready(race), is_kept=False) if race else after)
    return union(changed) or before


def after_method(walk: Walk, receiver: Value, name: str, arguments: Arguments, depth: int) -> Value:
    cls = members.class_of(receiver)
    owner = cls and classes.definer(walk, cls, name)
    assert cls
    text = b"".join(map(owner.file.text_of, owner.units_binding(name))) if owner else b""
    methods = lazy(lambda: members.member(walk, shapes(receiver), name))
    is_exact = name == CONSTRUCTOR or not has(receiver, Instance)
    return _changed_by(
        walk, receiver, methods, None if name == CONSTRUCTOR else text, arguments, depth, follows=is_exact
    )


def _changed_by(
    walk: Walk,
    before: Value,
    methods: Thunk,
    text: bytes | None,
    arguments: Arguments,
    depth: int,
    *,
    follows: bool = False,
) -> Value:
    """The method is read only when a member that it may write is asked for."""

    @lazy
    def after() -> Value:
        found = []
        for method in atoms(methods(), Func):
            if method.routine.has_receiver:
                found.append(
                    _exit(walk, method, method.routine.function.parameters[0].name, arguments, depth) or before
                )
        return union(found) or before

    def changed(key: str) -> Value | None:
        if key.startswith("__") or (cls and classes.is_method(walk, cls, key)):
            return None
        if text is not None and f".{key}".encode() not in text and not (follows and len(text) < _SHORT_METHOD):
            return None
        return members.stored_in(walk, after(), key)

    cls = members.class_of(before)
    return one(Rec({}, shapes(before), changed=changed, cls=cls)) + riders(before)


_SHORT_METHOD = 400
"""A method this short may only hand on to another that does the writing."""


def _exit(walk: Walk, function: Func, name: str, arguments: Arguments, depth: int) -> Value:
    exits = function.routine.function.exits
    frame = calls.bound_frame(walk, function, arguments, depth) if name in exits else None
    return frame[exits[name]] if frame else NOTHING


def _as_argument(frame: Frame, call: Node, place: int, before: Value, arguments: Arguments) -> Value:
    walk = frame.walk
    if imported_name(frame.routine, call.args[0]).endswith("random.shuffle"):
        return before if b"seed(" in frame.routine.file.source else containers.shuffled(before, arguments.step)
    if call.names[place - 1] == "file" and imported_name(frame.routine, call.args[0]) == "print":
        return containers.written(before, arguments.positional, arguments.step)
    is_listing = any(taint.kind == "order" for taint in atoms(before, Taint))  # the callee may sort it in place
    is_schema = walk.models.says("may_be_schema", last_name(frame.routine, call.args[place]))
    is_followed = is_listing or is_schema or has(before, (Seq, Rec))
    if not is_followed or (has(before, Rec) and _is_receiver(frame, call, place)):
        return before
    callee = frame.routine.nodes[call.args[0]]
    if callee.op == "get" and walk.models.behaviour(f"?.{callee.value}") in containers.MUTATORS:
        return before

    def after() -> Value:
        found = []
        for function in calls.functions_behind(frame, call.args[0]):
            name = _parameter_name(function.routine, call, place)
            found.append(_exit(walk, function, name, arguments, frame.depth + 1) or before)
        return union(found) or before

    if not has(before, Seq):  # an object's members are read one by one, so the callee can wait
        result = lazy(after)
        cls = members.class_of(before)

        def changed(key: str) -> Value | None:
            return None if cls and classes.is_method(walk, cls, key) else members.stored_in(walk, result(), key)

        return one(Rec({}, shapes(before), changed=changed, cls=cls)) + riders(before) if cls else after()
    return after()


def _is_receiver(frame: Frame, call: Node, place: int) -> bool:
    """`register(self)` hands the object on; what is written to it then is found through its class."""
    routine = frame.routine
    name = spelling(routine, call.args[place])
    return routine.has_receiver and name == routine.function.parameters[0].name


def _parameter_name(routine: Routine, call: Node, place: int) -> str:
    if call.names[place - 1]:
        return call.names[place - 1]
    parameters = routine.function.parameters[routine.has_receiver :]
    return parameters[place - 1].name if place <= len(parameters) else ""
