"""Operators: text and lists are joined in order, and arithmetic passes on its operands."""

from collections.abc import Iterator
from functools import partial
from math import inf

from ..evaluate import branches, fallbacks, loops, lost_writes, sequences
from ..evaluate.frames import Frame, Ref
from ..evaluate.values import (
    BOOLEAN,
    CLOCK_KINDS,
    ORDER_KINDS,
    SET,
    SHORT,
    Choice,
    Const,
    Rec,
    Seq,
    Taint,
    Template,
    Text,
    Unknown,
    Value,
    atoms,
    constants,
    depending_on,
    has,
    is_number,
    one,
    ready,
    riders,
    shapes,
    taints_of,
    union,
    via,
)
from ..evidence import Evidence
from ..index.project import Routine
from ..index.syntax import constant, is_in_handler, last_name, spelling, unwrap
from ..index.trails import JOINED, ONCE, STORED, Trail
from ..ir.nodes import EDITED, IN_PLACE, NONE, OR_DEFAULT, RECEIVERS, SHARED, Node
from . import clocks, templates, texts

_DIVIDES = ("/", "//")
_TESTS = ("not", "==", "!=", "is", "is not", "in", "not in", "<", "<=", ">", ">=", "matches")


def operate(frame: Frame, index: int, node: Node) -> Value:
    symbol, walk = node.value, frame.walk
    if symbol in _TESTS:
        return depending_on(Ref(frame, operand) for operand in node.args)
    if symbol in ("and", "or"):
        return _short_circuit(frame, node)
    if symbol == OR_DEFAULT:
        return _or_default(frame, node)
    first = frame[node.args[0]]
    if SHARED in node.names:  # first, as its other names hold a key from the user's code
        return lost_writes.through_other_name(frame, node)
    if EDITED in node.names:
        return loops.edited(frame, node)
    if symbol in ("test", "same", "insert"):
        return first
    if symbol == "once":
        return via(first, frame.routine.step(node, "", ONCE))
    if symbol == "enter":  # a context manager made from a generator gives what it yields
        return sequences.element(walk, first) if has(first, Seq) else first
    operands = [
        first,
        *(
            walk.semantics.collection(frame, operand) if symbol == "+" and has(first, Seq) else frame[operand]
            for operand in node.args[1:]
        ),
    ]
    if has(first, Template):  # a chain that starts with a prompt
        return first
    is_text = any(_is_text(operand) for operand in operands)
    if symbol == "%" and _is_text(first):
        return templates.percent(walk, first, operands[1], frame.routine.step(node, "is added here"))
    if symbol == "*" and len(operands) == 2 and (is_text or any(has(operand, Seq) for operand in operands)):
        return _repeated(frame, *(operands if not is_number(first) else operands[::-1]))
    if symbol == "|" and all(has(operand, Rec) for operand in operands):
        return one(Rec({}, shapes(first), spread=Ref(frame, node.args[1]))) + union(map(riders, operands))
    if symbol in ("|", "&", "^", "-") and any(_is_view_of_keys(frame, part) for part in node.args):
        kept = sequences.listed(walk, [(ready(part), True, None) for part in operands])
        return kept + one(Taint("order", frame.routine.step(node, "this set has no fixed order"), cause=SET))
    if any(has(operand, Seq) for operand in operands) and not is_text:
        step = frame.routine.step(node, "is added here") if symbol == "+" else None
        parts = operands[:1] if symbol in ("-", "&") else operands
        return sequences.listed(walk, [(ready(part), True, step) for part in parts]) + _sets(operands)
    steps = tuple(sequences.step_of(frame, part, node) for part in node.args)
    if symbol == "/" and is_text:  # a path
        return one(Text(tuple(part for operand in operands for part in (one(Const("/")), operand))[1:]))
    if symbol == "+" and is_text:
        return one(Text(tuple(operands), steps))
    return _arithmetic(frame, node, operands)


def text(frame: Frame, index: int, node: Node) -> Value:
    """An f-string or a template literal."""
    routine, steps = frame.routine, tuple(sequences.step_of(frame, part, node) for part in node.args)
    parts = tuple(texts.printed(frame.walk, frame[part], step) for part, step in zip(node.args, steps, strict=True))
    doubt = None
    if node.guard != NONE and is_in_handler(routine, node):
        doubt = routine.step(node).doubted(Evidence.RARE_PATH, "the text at {at} is written only after an error")
    elif node.guard != NONE and fallbacks.is_made_up_name(frame, node, parts):
        doubt = fallbacks.fallback(routine.step(node))
    return one(Text(parts, steps), doubt)


def _is_text(value: Value) -> bool:
    return any(
        isinstance(atom, Text)
        or (isinstance(atom, Const) and isinstance(atom.value, str))
        or (isinstance(atom, Taint) and atom.layout is not None)
        for atom, _ in value
    )


def _is_view_of_keys(frame: Frame, index: int) -> bool:
    return frame.routine.nodes[index].op == "call" and last_name(frame.routine, index) == "keys"


def _sets(operands: list[Value]) -> Value:
    return taints_of(operands[0], {"set"})


def _short_circuit(frame: Frame, node: Node) -> Value:
    *tests, last = node.args
    if node.value == "and":
        if any(branches.truth(frame, test) is False for test in tests):
            return BOOLEAN
        step = frame.routine.step(node, "decides this branch")  # as in `flag && "section"`
        return frame[last] + tuple((Choice(Ref(frame, test), (frame[last], ()), step, (last,)), None) for test in tests)
    found = []
    for operand in node.args:
        holds = branches.truth(frame, operand)
        if holds is not False or operand == last:
            found.append(frame[operand])
        if holds:
            break
    return fallbacks.first_present(frame, node, found)


def _or_default(frame: Frame, node: Node) -> Value:
    found = []
    for operand in node.args:
        literals = branches.literals(frame, operand)
        found += [frame[operand]] if literals != [None] or operand == node.args[-1] else []
        if literals and None not in literals:
            break
    return fallbacks.first_present(frame, node, found)


def _repeated(frame: Frame, value: Value, count: Value) -> Value:
    counts = [number for number in constants(count) or () if isinstance(number, int)]
    times = max(counts, default=inf)
    if not has(value, Seq):
        return one(Text((value,), times=times))
    return one(Seq(partial(sequences.repeated, frame.walk, value, times)))


def _arithmetic(frame: Frame, node: Node, operands: list[Value]) -> Value:
    numbers = [constants(operand) for operand in operands]
    if node.value == "*" and all(number and len(number) == 1 and type(number[0]) is int for number in numbers):
        product = 1
        for number in numbers:
            product = min(product * int(str(number and number[0])), 2**62)
        return one(Const(product))
    readings = [[atom for atom in atoms(operand, Taint) if atom.kind in CLOCK_KINDS] for operand in operands]
    if any(readings):
        return clocks.calculated(str(node.value), [*operands, *_earlier_divisors(frame, node)])
    inputs = tuple(Ref(frame, operand) for operand in node.args)
    if node.value == "+" and not any(map(is_number, operands)):
        # Text, lists or numbers: which is not known, and either way both sides are in it.
        step = frame.routine.step(node, "is added here")
        sides = (operands[0], *(via(operand, step.flagged(JOINED)) for operand in operands[1:]))
        return one(Unknown(inputs=tuple(map(ready, sides)))) + _counter(frame, node, operands)
    if node.value in ("|", "&", "^") or (node.value == "-" and not any(map(is_number, operands))):
        return one(Unknown(inputs=inputs)) + union(map(riders, operands))
    draws = union((part,) for side in operands for part in side if _is_draw(part[0]))
    return one(Unknown("int", inputs, size=SHORT, clears=ORDER_KINDS)) + _counter(frame, node, operands) + draws


def _earlier_divisors(frame: Frame, node: Node) -> Iterator[Value]:
    """`hours = minutes / 60` divides by 3,600 if `minutes = seconds / 60`."""
    while node.op == "operator" and node.value in _DIVIDES:
        node = frame.routine.nodes[unwrap(frame.routine, node.args[0])]
        if node.op == "operator" and node.value in _DIVIDES:
            yield from (frame[divisor] for divisor in node.args[1:])


def _is_draw(atom: object) -> bool:
    """It rides on through arithmetic, as the result may pick an element."""
    return isinstance(atom, Taint) and atom.kind == "random"


def _counter(frame: Frame, node: Node, operands: list[Value]) -> Value:
    """`self.calls += 1`: a number that outlives the call and grows."""
    target = frame.routine.nodes[node.args[0]]
    if _adds_to_own_entry(frame.routine, node):
        return one(Taint("state", frame.routine.step(node, "an entry is counted here"), cause=IN_PLACE))
    if IN_PLACE not in node.names or target.op not in ("get", "name", "index") or not any(map(is_number, operands)):
        return ()
    if target.op == "index" and not any(trail and trail.flags & STORED for _, trail in frame[target.args[0]]):
        return ()
    if target.op == "get" and all(_is_passing(*option) for option in shapes(frame[target.args[0]])):
        return ()
    if target.op == "get" and _is_local_tally(frame, target.args[0]):
        return ()
    name = last_name(frame.routine, node.args[0])
    step = frame.routine.step(node, f"`{name}` is counted here")
    if frame.walk.models.says("retries", name):
        return one(
            Taint("state", step, cause=IN_PLACE), step.doubted(Evidence.RARE_PATH, "the code at {at} counts retries")
        )
    doubt = step.doubted(Evidence.NAME_HINT, f"`{name}` at {{at}} is named for a size, and not for turns")
    return one(Taint("state", step, cause=IN_PLACE), doubt if frame.walk.models.says("measures_data", name) else None)


def _adds_to_own_entry(routine: Routine, addition: Node) -> bool:
    """`self.calls[name] = self.calls.get(name, 0) + 1`"""
    owner, _, method = spelling(routine, addition.args[0]).rpartition(".")
    if method != "get" or constant(routine, addition.args[-1]) != 1 or owner.partition(".")[0] not in RECEIVERS:
        return False
    stores = (node for node in routine.nodes if node.op == "put" and routine.nodes[node.args[2]] is addition)
    return any(spelling(routine, store.args[0]) == owner for store in stores)


def _is_local_tally(frame: Frame, holder: int) -> bool:
    """An entry that the function makes when it is missing, as in `tally.get(key) ?? {count: 0}`."""
    node = frame.routine.nodes[unwrap(frame.routine, holder)]
    is_either = node.op == "choice" or (node.op == "operator" and node.value in ("or", "??"))
    sides = (frame.routine.nodes[unwrap(frame.routine, side)] for side in node.args if is_either and side != NONE)
    return any(side.op == "record" for side in sides) and not any(
        trail and trail.flags & STORED for _, trail in frame[holder]
    )


def _is_passing(atom: object, trail: Trail | None) -> bool:
    """A plain object that was made on the way here, and that nothing keeps."""
    while isinstance(atom, Rec) and atom.cls is None and not (trail and trail.flags & STORED):
        if not atom.base:
            return True
        atom, trail = atom.base[0]
    return False
