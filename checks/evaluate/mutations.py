"""An object after a store, or after a call that may have changed it."""

from functools import partial

from ..index.project import Class, Routine
from ..index.syntax import last_name, spelling
from ..index.trails import STORED, Step
from ..ir.nodes import CALLS, CONSTRUCTOR, WRITES_OWN, Node
from . import calls, classes, growth, lost_writes, members, sequences
from .frames import Arguments, Call, Frame
from .values import (
    Buffer,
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
    is_number,
    lazy,
    one,
    ready,
    riders,
    shapes,
    union,
    via,
)
from .walk import Walk, resolved


def put(walk: Walk, target: Value, key: Value, read: Thunk, step: Step) -> Value:
    value = lazy(lambda: via(read(), step))
    name = constant_text(key)
    if name is None and (has(target, Seq) or (is_number(key) and not has(target, Rec))):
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
        place = int(str(node.value))
        after = walk.semantics.mutate_argument(frame, node, place, before)
        return _as_argument(frame, node.args[1], place, before, arguments) if after is None else after
    name, cls = str(callee.value), members.class_of(before)
    if cls is None or not (classes.definer(walk, cls, name) or name == CONSTRUCTOR):
        return walk.semantics.mutate(Call(frame, f"?.{name}", arguments, before))
    if frame.routine.nodes[callee.args[0]].op == "super":
        methods = lazy(lambda: calls.resolve_method(frame, callee, shapes(before))[0])
        return _changed_by(walk, before, methods, name, arguments)
    return after_method(walk, before, name, arguments)


def _by_closure(frame: Frame, callee: Value, name: str, before: Value, arguments: Arguments) -> Value:
    walk = frame.walk
    changed = []
    for closure in atoms(callee, Func):
        if name in (routine := closure.routine).function.exits and walk.may_leave_function():
            inner = Frame(walk, routine, arguments, None, closure.closure, {name: before}.get)
            after, race = inner[routine.function.exits[name]], growth.race(walk, routine)
            changed.append(growth.grown(walk, before, after, ready(race), is_kept=False) if race else after)
    return union(changed) or before


def after_method(walk: Walk, receiver: Value, name: str, arguments: Arguments) -> Value:
    methods = lazy(lambda: members.member(walk, shapes(receiver), name))
    return _changed_by(walk, receiver, methods, name, arguments)


def _changed_by(walk: Walk, before: Value, methods: Thunk, name: str, arguments: Arguments) -> Value:
    """The method is read only when a member that it may write is asked for."""

    @lazy
    def after() -> Value:
        own = (method for method in atoms(methods(), Func) if method.routine.has_receiver)
        exits = (_exit(walk, method, method.routine.function.parameters[0].name, arguments, before) for method in own)
        return union(exits) or before

    def changed(key: str) -> Value | None:
        if key.startswith("__") or (cls and classes.is_method(walk, cls, key)):
            return None
        # The writers of an object of which only the class is known are all found through that class.
        if cls and name != CONSTRUCTOR and not _may_write(walk, cls, name, key, not has(before, Instance)):
            return None
        return members.stored_in(walk, after(), key)

    cls = members.class_of(before)
    return one(Rec({}, shapes(before), changed=changed, cls=cls)) + riders(before)


@resolved(False)
def _may_write(walk: Walk, cls: Class, method: str, key: str, follows_calls: bool) -> bool:
    """Whether a method writes an attribute, or calls another of its class that does."""
    lineage = classes.lineage(walk, cls)
    writing = [(owner, owner.file.units_referring(WRITES_OWN, key)) for owner in lineage if owner.file.mentions(key)]
    pending = [(owner.file, unit) for owner, units in writing for unit in units]
    files = dict.fromkeys(owner.file for owner in lineage)
    for file, unit in pending:
        for name in file.outline.units[unit].binds[:1]:
            if name == method:
                return True
            callers = ((other, caller) for other in files for caller in other.units_referring(CALLS, name))
            pending += [caller for caller in callers if follows_calls and caller not in pending]
    return False


def _exit(walk: Walk, function: Func, name: str, arguments: Arguments, before: Value) -> Value:
    """A parameter's object when the call ends."""
    exits = function.routine.function.exits
    if name not in exits:
        return before
    frame = calls.bound_frame(walk, function, arguments)
    return (frame[exits[name]] or before) if frame else union([before, walk.cut_short(arguments.step)])


def _as_argument(frame: Frame, index: int, place: int, before: Value, arguments: Arguments) -> Value:
    walk, call = frame.walk, frame.routine.nodes[index]
    is_listing = any(taint.kind == "order" for taint in atoms(before, Taint))  # the callee may sort it in place
    is_schema = walk.models.says("may_be_schema", last_name(frame.routine, call.args[place]))
    is_followed = is_listing or is_schema or has(before, (Seq, Rec, Buffer))
    if not is_followed or (_is_receiver(frame, call, place) and not _is_new(before)):
        return before

    def after() -> Value:
        found = []
        for function in calls.functions_behind(frame, call.args[0]):
            name = _parameter_name(function.routine, call, place)
            found.append(_exit(walk, function, name, arguments, before))
        if not found and lost_writes.may_fill(frame, index, before):
            return lost_writes.after(before, arguments.step)
        return union(found) or before

    if not has(before, Seq):  # an object's members are read one by one, so the callee can wait
        result = lazy(after)
        cls = members.class_of(before)

        def changed(key: str) -> Value | None:
            return None if cls and classes.is_method(walk, cls, key) else members.stored_in(walk, result(), key)

        return one(Rec({}, shapes(before), changed=changed, cls=cls)) + riders(before) if cls else after()
    return after()


def _is_receiver(frame: Frame, call: Node, place: int) -> bool:
    """`register(self)` hands a lasting object on; what is written to it then is found through its class."""
    routine = frame.routine
    name = spelling(routine, call.args[place])
    return routine.has_receiver and name == routine.function.parameters[0].name


def _is_new(value: Value) -> bool:
    """The walk saw the object being made, and nothing keeps it, so nobody searches for its writers."""
    return members.is_made_in_view(value) and not any(trail and trail.flags & STORED for _, trail in value)


def _parameter_name(routine: Routine, call: Node, place: int) -> str:
    if call.names[place - 1]:
        return call.names[place - 1]
    parameters = routine.function.parameters[routine.has_receiver :]
    return parameters[place - 1].name if place <= len(parameters) else ""
