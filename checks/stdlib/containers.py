"""What built-in functions and methods do to lists, sets and mappings."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import inf

from ..evaluate import branches, calls, fallbacks, heap, members, mutations, sequences
from ..evaluate.frames import Arguments, Behaviour, Call, Frame, Ref
from ..evaluate.values import (
    NOTHING,
    NUMBER,
    ORDER_KINDS,
    SET,
    SHORT,
    SHUFFLE,
    UNKNOWN,
    Buffer,
    Choice,
    Const,
    Func,
    Item,
    Listing,
    Rec,
    Seq,
    Taint,
    Text,
    Thunk,
    Unknown,
    Value,
    atoms,
    constant_text,
    constants,
    depending_on,
    has,
    is_number,
    lazy,
    one,
    ready,
    riders,
    shapes,
    taints_of,
    union,
    via,
    without,
)
from ..evidence import Evidence
from ..index.syntax import calls_named, constant, imported_name, last_name, member_read, unwrap
from ..index.trails import ELEMENT, ITERATED, STORED, Step
from ..ir.nodes import CALLS, NONE, Node
from . import clocks, documents, insertion

_UNORDERED = ORDER_KINDS | {"set"}
_OF_VALUES = frozenset({"time", "date", "random", "identity", "user", "profile"})
_MAX_NAMES = 20


def iterated(call: Call, value: Value) -> Listing:
    """A collection's entries, with any disorder marked as taking effect at this call."""
    items, carried = sequences.listing(call.walk, value)
    step = call.step.flagged(ITERATED, "is iterated here")
    ordered = [
        via(one(Taint("order", atom.step, cause=atom.cause), trail), step)
        if isinstance(atom, Taint) and atom.kind in ORDER_KINDS
        else one(atom, trail)
        for atom, trail in without(carried, frozenset({"set"}))
    ]
    return Listing(items, union(ordered))


def _each(call: Call, value: Value, convert: Callable[[Thunk], Value]) -> Value:
    def load() -> Listing:
        items, carried = iterated(call, value)
        return Listing(
            tuple(item._replace(value=lazy(partial(convert, item.read)), trail=None) for item in items), carried
        )

    return one(Seq(load))


def _tuple(call: Call, *parts: Thunk) -> Value:
    return sequences.listed(call.walk, [(part, False, None) for part in parts])


def _list(call: Call) -> Value:
    return one(Seq(lambda: iterated(call, call.subject)))


def _reversed(call: Call) -> Value:
    def load() -> Listing:
        items, carried = iterated(call, call.subject)
        return Listing(items[::-1], carried)

    return one(Seq(load))


def _chain(call: Call) -> Value:
    return sequences.listed(call.walk, [(read, True, None) for read in call.operands])


def _gather(call: Call) -> Value:
    given = [(read, False, None) for read in call.arguments.positional]
    return sequences.listed(call.walk, [*given, *((read, True, None) for read in call.arguments.spread)])


def _flatten(call: Call) -> Value:
    def load() -> Listing:
        inner = sequences.listing(call.walk, sequences.element(call.walk, call.subject))
        items = tuple(item._replace(repeats=inf, is_optional=True) for item in inner.items)
        return Listing(items, union([inner.riders, iterated(call, call.subject).riders]))

    return one(Seq(load))


def _sorted(call: Call) -> Value:
    def load() -> Listing:
        if _leaves_ties(call):
            return iterated(call, call.subject)
        items, carried = sequences.listing(call.walk, call.subject)
        return Listing(items, without(carried, _UNORDERED) + _ranking(call))

    comparers = atoms(call.operand(1), Func) if "random" in _words_of_unit(call) else ()
    draws = (atom for comparer in comparers for atom in atoms(calls.run_open(call.walk, comparer), Taint))
    return shuffled(one(Seq(load)), call.step) if any(atom.kind == "random" for atom in draws) else one(Seq(load))


def _ranking(call: Call) -> Value:
    """A key that reads more than its element, such as a score against a question, decides the order."""
    found = []
    for key in atoms(call.operand(1, "key"), Func):
        routine = key.routine
        callees = {routine.nodes[index].args[0] for index in routine.calls}
        reads_outer = any(node.op == "name" and at not in callees for at, node in enumerate(routine.nodes))
        if reads_outer and routine.function.result != NONE:
            frame = Frame(call.walk, routine, Arguments(call.step, [ready(NUMBER)] * 2), key.receiver, key.closure)
            test = Ref(frame, routine.function.result)
            found.append(one(Choice(test, (call.subject, NOTHING), call.step, is_filter=True)))
    return union(found)


def _items(call: Call) -> Value | None:
    return _view(call, lambda key, value: partial(_tuple, call, key, value))


def _words_of_unit(call: Call) -> set[object]:
    return {word for routine in call.frame.routine.siblings for word in routine.words}


def _leaves_ties(call: Call) -> bool:
    """A sort by what many elements share, such as a priority, keeps those in the order that they came in."""
    key = call.arguments.keywords.get("key")
    if not isinstance(key, Ref):
        return False
    routine, index = key.frame.routine, key.node
    if (node := routine.nodes[index]).op == "function":
        routine = routine.siblings[int(str(node.value))]
        index = unwrap(routine, routine.function.result)
    while (node := routine.nodes[index]).op == "operator" and node.value in ("negate", "not"):
        index = unwrap(routine, node.args[0])
    return call.walk.models.says("shared_by_many", str(member_read(routine, node)[1] or last_name(routine, index)))


def _as_set(call: Call, value: Value) -> Value:
    """Integers hash to themselves, and one element has only one order."""
    found = sequences.listing(call.walk, value)
    plain = one(Seq(lambda: Listing(found.items, without(found.riders, _UNORDERED))))
    step = call.step.flagged(0, "this set has no fixed order")
    if _converts_any_data(call.frame):
        step = step.doubted(Evidence.MAY_NOT_ARRIVE, "the set at {at} is made only for data that already holds one")
    is_harmless = sum(item.repeats for item in found.items) <= 1 or all(is_number(item.read()) for item in found.items)
    return plain + one(Taint("set" if is_harmless else "order", step, cause=SET))


def _converts_any_data(frame: Frame) -> bool:
    """A function that tests a value's type and calls itself on the parts makes a set only of data that held one."""
    routine = frame.routine
    return "isinstance" in routine.words and bool(calls_named(routine, routine.name))


def _length(call: Call) -> Value:
    subject = call.operands[0] if call.receiver is None and call.operands else None
    return counted(subject.frame, subject.node) if isinstance(subject, Ref) else NUMBER


def counted(frame: Frame, node: int) -> Value:
    name = last_name(frame.routine, node)
    text = constant_text(frame[node]) if name.isupper() else constant(frame.routine, node)
    return one(Const(len(text))) if isinstance(text, str) else depending_on([Ref(frame, node)], "int")


def _number(call: Call) -> Value:
    if call.last_name == "sum" and has(call.operand(1), Seq):  # `sum(lists, [])`
        return _flatten(call)
    taints = union(without(riders(read()), _UNORDERED) for read in call.operands[:1])
    return one(Unknown("int", tuple(call.operands), size=SHORT, clears=ORDER_KINDS)) + taints


def _test(call: Call) -> Value:
    return depending_on((*call.operands, *call.arguments.keywords.values()))


def _pick(call: Call) -> Value:
    """`min`, `max` and `next` give one element, or one of their arguments."""
    values = [read() for read in call.operands]
    return (
        union(
            [
                sequences.element(call.walk, values[0]) if has(values[0], Seq) else without(values[0], _UNORDERED),
                *values[1:],
            ]
        )
        if values
        else UNKNOWN
    )


def _range(call: Call) -> Value:
    bounds = [(constants(read()) or [None])[0] for read in call.operands]
    numbers = [bound for bound in bounds if isinstance(bound, int)]
    if not bounds or len(numbers) != len(bounds) or len(numbers) > 2:
        return sequences.many(ready(NUMBER))
    count = max(numbers[-1] - (numbers[0] if len(numbers) == 2 else 0), 0)
    return one(Seq(lambda: Listing((Item(ready(NUMBER), call, repeats=count),))))


def _zip(call: Call) -> Value:
    others = [lazy(lambda read=read: sequences.element(call.walk, read())) for read in call.operands[1:]]  # type: ignore[misc]
    return _each(call, call.subject, lambda read: _tuple(call, read, *others))


def _list_and_callback(call: Call) -> tuple[Value, Value]:
    first, second = call.operand(0), call.operand(1)
    return (first, second) if call.receiver is not None else (second, first)


def _apply(call: Call, callback: Value, read: Thunk) -> Value:
    return calls.invoke(
        call.frame, callback, Arguments(call.step, [read, ready(NUMBER)][: 1 + (call.receiver is not None)])
    )


def _map(call: Call) -> Value:
    value, callback = _list_and_callback(call)
    return _each(call, value, partial(_apply, call, callback))


def _flat_map(call: Call) -> Value:
    return _flatten(Call(call.frame, call.name, Arguments(call.step), _map(call)))


def _filter(call: Call) -> Value | None:
    value, callback = _list_and_callback(call)
    if call.receiver is not None and not has(value, Seq) and not has(callback, Func):
        return None

    def load() -> Listing:
        items, carried = iterated(call, value)
        element = call.step.flagged(ELEMENT)
        for test in atoms(callback, Func):
            each = Arguments(call.step, [lazy(lambda: via(sequences.element(call.walk, value), element))])
            frame = Frame(call.walk, test.routine, each, closure=test.closure)
            if test.routine.function.result != NONE:
                items = tuple(item for item in items if not _is_flagged_out(frame, item))
                carried += one(
                    Choice(Ref(frame, test.routine.function.result), (value, NOTHING), call.step, is_filter=True)
                )
        return Listing(tuple(item._replace(is_optional=True) for item in items), carried)

    return one(Seq(load))


def _is_flagged_out(test: Frame, item: Item) -> bool:
    """`sections.filter((section) => section.isStable)`, for an entry that was just written with that flag."""
    function = test.routine.function
    entry = item.read() if function.parameters and item.repeats == 1 and not item.is_kept else NOTHING
    if len(entry) != 1 or (entry[0][1] and entry[0][1].flags & STORED):
        return False
    return branches.truth_for(test, function.result, function.parameters[0].node, entry[0]) is False


def _slice(call: Call) -> Value:
    if has(call.subject, Text) and call.operand(1) and not constants(call.operand(1)):
        return via(call.subject, call.step.doubted(Evidence.MAY_NOT_ARRIVE, "the text may be cut off at {at}"))
    return sequences.slice_of(call.walk, call.subject, call.operand(1) or None, call.operand(2) or None)


def _at(call: Call) -> Value:
    return members.subscript(call.walk, call.subject, ready(call.operand(1)), call.step)


def _mapping(call: Call) -> Value:
    source = call.subject
    if has(source, Seq):
        pair = lazy(lambda: sequences.element(call.walk, source))
        key, value = (lazy(lambda at=at: sequences.at_position(call.walk, pair(), at)) for at in (0, 1))  # type: ignore[misc]
        order = union(
            one(Taint("key-order", atom.step, cause=atom.cause), trail)
            for atom, trail in iterated(call, source).riders
            if isinstance(atom, Taint) and atom.kind == "order"
        )
        source = one(Rec({}, entry=(key, value))) + order
    return _updated(source, call.rest if call.operands else call.arguments)


def _updated(target: Value, arguments: Arguments) -> Value:
    record, carried = shapes(target), [riders(target)]
    for read in (*arguments.positional, *arguments.spread_keys):
        record = one(Rec({}, record, spread=read, cls=members.class_of(record)))
    layer = Rec(dict(arguments.keywords), record, cls=members.class_of(record), step=arguments.step)
    return one(layer, arguments.step.flagged(0, "")) + union(carried)


def _changed_copy(call: Call) -> Value:
    """`replace(record, key=...)` or `record.model_copy(update={...})`"""
    given = call.arguments
    if call.last_name != "model_copy":
        return _updated(call.subject, Arguments(call.step, keywords=given.keywords, spread_keys=given.spread_keys))
    update = given.keywords.get("update")
    return _updated(call.subject, Arguments(call.step, [update])) if update else call.subject


def _view(call: Call, pick: Callable[[Thunk, Thunk], Thunk]) -> Value | None:
    value = call.subject
    if not has(value, Rec):
        return None if not has(value, Seq) else _list(call)

    def load() -> Listing:
        items = (
            Item(
                pick(sequences.key_reader(key), read), key, repeats=1 if isinstance(key, str) else inf, is_optional=True
            )
            for key, read in members.entries(call.walk, value).items()
        )
        return Listing(tuple(items), iterated(call, riders(value) + members.merged_order(value)).riders)

    return one(Seq(load))


def _unknown_keys(call: Call) -> Value:
    """What a mapping's values were made from is not in its keys."""
    return one(Unknown(inputs=(ready(call.subject),), clears=_OF_VALUES)) + without(riders(call.subject), _OF_VALUES)


def _lookup(call: Call) -> Value | None:
    target, key = call.subject, call.operand(1)
    name = constant_text(key)
    if not key and call.last_name in ("shift", "pop") and has(target, Seq) and not riders(target):
        return sequences.at_position(call.walk, target, 0 if call.last_name == "shift" else -1)
    if not key:
        return sequences.element(call.walk, target) if has(target, Seq) else None
    if name is None and call.last_name == "getattr" and (picked := _by_computed_name(call, target, key)):
        return picked
    if name is None and not has(target, (Rec, Seq)):
        return None
    found = members.subscript(call.walk, target, call.operands[1], call.step)
    is_certain = name is not None and all(isinstance(atom, Rec) and name in atom.fields for atom, _ in shapes(target))
    owner, default = call.name.split(".")[-2:][0], call.operand(2)
    is_made_up = any(taint.kind == "random" or not has(target, Rec) for taint in atoms(default, Taint))
    is_made_up = is_made_up or fallbacks.is_stamp(call.walk, owner, name)
    if name is not None and is_made_up and members.member(call.walk, target, name):  # only if the data lacks the key
        default = via(default, fallbacks.fallback(call.step))
    return found if is_certain else union([found, default])


def _by_computed_name(call: Call, target: Value, key: Value) -> Value:
    """`getattr(self, f"_section_{name}")`, where each part of the name is one of a few constants."""
    names = documents.spellings(key, _MAX_NAMES) if members.class_of(target) else []
    return union(members.member(call.walk, target, name, call.step) for name in names if name.isidentifier())


def _empty_mapping(call: Call) -> Value:
    if not any(atom.is_import and atom.name == "set" for atom in atoms(call.subject, Unknown)):
        return one(Rec({}))
    return one(Rec({}, entry=(ready(UNKNOWN), ready(_as_set(call, sequences.listed(call.walk, []))))))


def _fields(call: Call) -> Value:
    """An object as a mapping, in the order of its class."""
    value = call.subject
    if cls := members.class_of(value):
        # An object that was made in view shows its defaults too, unless the call picks fields.
        is_whole = not call.arguments.keywords.keys() & {"include", "exclude", "exclude_unset", "exclude_defaults"}
        names = heap.field_names(call.walk, cls) if is_whole and members.is_made_in_view(value) else []
        return one(Rec({name: partial(members.stored_in, call.walk, value, name) for name in names}, shapes(value)))
    return value if has(value, Rec) else one(Unknown(inputs=(ready(value),), clears=frozenset({"json"})))


def mutated(call: Call) -> Value:
    """The receiver after a method whose result is dropped."""
    assert call.receiver is not None
    change = MUTATORS.get(call.walk.models.behaviour(call.name) or "")
    return change(call, call.receiver) if change else call.receiver


def _grow(call: Call, before: Value, reads: list[Thunk], *, is_spread: bool = False, at: int | None = None) -> Value:
    step = call.step.flagged(0, "is added here")
    old = [(ready(without(before, _UNORDERED)), True, None)]
    reads = [
        partial(call.walk.semantics.collection, read.frame, read.node) if is_spread and isinstance(read, Ref) else read
        for read in reads
    ]
    new = [(read, is_spread, step) for read in reads] + [(read, True, step) for read in call.arguments.spread]
    if at is None:
        grown = sequences.listed(call.walk, [*old, *new])
    else:
        grown = insertion.inserted(call.walk, sequences.listed(call.walk, old), sequences.listed(call.walk, new), at)
    unordered = taints_of(before, _UNORDERED)
    return grown + unordered


def _insert(call: Call, before: Value, reads: list[Thunk]) -> Value:
    return _grow(call, before, reads, at=insertion.from_front(call.operands[1]) if call.operands[1:] else None)


def _add(call: Call, before: Value, *, is_spread: bool = False) -> Value:
    sets = [atom for atom in atoms(before, Taint) if atom.kind in _UNORDERED]
    if not sets:
        return before
    grown = _grow(call, before, call.operands[1:], is_spread=is_spread)
    if is_number(sequences.element(call.walk, grown)):
        return grown
    return without(grown, _UNORDERED) + one(Taint("order", sets[0].step, cause=SET))


def _update(call: Call, before: Value) -> Value:
    return _add(call, before, is_spread=True) if has(before, Seq) else _updated(before, call.arguments)


def _store(call: Call, before: Value) -> Value:
    if len(call.operands) < 3:
        return before
    stored = mutations.put(call.walk, before, call.operand(1), call.operands[2], call.step.flagged(0, "is stored here"))
    return union([stored, before]) if call.last_name == "setdefault" else stored


def _remove(call: Call, before: Value) -> Value:
    name = constant_text(call.operand(1))
    if name is not None and not has(before, Seq):
        return one(Rec({name: ready(one(Const(None)))}, shapes(before), cls=members.class_of(before))) + riders(before)
    rest = sequences.slice_of(call.walk, before, UNKNOWN, None)
    key = call.arguments.given(None, 0)
    if not isinstance(key, Ref) or constants(key()) or call.last_name in ("splice", "__delslice__"):
        return rest
    return rest + one(Choice(key, (shapes(before), NOTHING), call.step.flagged(0, "is removed here"), is_filter=True))


def written(before: Value, reads: list[Thunk], step: Step) -> Value:
    if not has(before, Text):
        return before
    steps = [step.flagged(0, "is added here")] * len(reads)
    kind = Buffer if has(before, Buffer) else Text
    return one(kind((before, *(read() for read in reads)), (None, *steps)))


def shuffled(before: Value, step: Step) -> Value:
    return before + one(Taint("random", step.flagged(0, "the order is shuffled here"), cause=SHUFFLE))


MUTATORS: dict[str, Callable[[Call, Value], Value]] = {
    "append": lambda call, before: _grow(call, before, call.operands[1:]),
    "prepend": lambda call, before: _grow(call, before, call.operands[1:], at=0),
    "extend": lambda call, before: _grow(call, before, call.operands[1:], is_spread=True),
    "insert": lambda call, before: _insert(call, before, call.operands[2:]),
    "add": _add,
    "update": _update,
    "store": _store,
    "sort": lambda call, before: _sorted(call),
    "reverse": lambda call, before: _reversed(call),
    "clear": lambda call, before: sequences.listed(call.walk, []) if has(before, Seq) else one(Rec({})),
    "remove": _remove,
    "write": lambda call, before: written(before, call.operands[1:2], call.step),
    "splice": lambda call, before: _insert(call, _remove(call, before), call.operands[3:]),
    "set_hour": lambda call, before: clocks.all_daily(ready(before)) if len(call.operands) > 3 else before,
}
BEHAVIOURS: dict[str, Behaviour] = {
    **dict.fromkeys(MUTATORS, lambda call: None),
    "list": _list,
    "reverse": _reversed,
    "chain": _chain,
    "gather": _gather,
    "flatten": _flatten,
    "sort": _sorted,
    "set": lambda call: _as_set(call, call.subject),
    "set_algebra": lambda call: _as_set(call, _chain(call)),
    "length": _length,
    "number": _number,
    "test": _test,
    "pick": _pick,
    "range": _range,
    "enumerate": lambda call: _each(call, call.subject, partial(_tuple, call, ready(NUMBER))),
    "zip": _zip,
    "map": _map,
    "flat_map": _flat_map,
    "filter": _filter,
    "slice": _slice,
    "at": _at,
    "mapping": _mapping,
    "changed_copy": _changed_copy,
    "empty_mapping": _empty_mapping,
    "keys": lambda call: _view(call, lambda key, value: key) or _unknown_keys(call),
    "values": lambda call: _view(call, lambda key, value: value),
    "items": _items,
    "sorted_items": lambda call: _sorted(
        replace(call, arguments=Arguments(call.step, [ready(_items(call) or UNKNOWN)]))
    ),
    "lookup": _lookup,
    "store": _lookup,
    "remove": _lookup,
    "fields": _fields,
}


def mutated_argument(frame: Frame, touch: Node, place: int, before: Value) -> Value | None:
    """An argument after a call of a library; None for any other call."""
    routine, call = frame.routine, frame.routine.nodes[touch.args[1]]
    name, arguments = imported_name(routine, call.args[0]), Arguments.of(frame, touch.args[1])
    if name.endswith("random.shuffle"):
        return before if is_seeded(frame, "seed") else shuffled(before, arguments.step)
    if name == "print" and call.names[place - 1] == "file":
        return written(before, arguments.positional, arguments.step)
    callee = routine.nodes[call.args[0]]
    return before if callee.op == "get" and frame.walk.models.behaviour(f"?.{callee.value}") in MUTATORS else None


def is_seeded(frame: Frame, seeder: str) -> bool:
    """Whether the file calls the function that makes a generator repeat itself."""
    file = frame.routine.file
    return file.mentions(seeder) and bool(file.units_referring(CALLS, seeder))
