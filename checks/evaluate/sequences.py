"""Lists. Entries keep their positions, and a list's disorder rides beside it."""

from collections.abc import Iterable, Sequence
from functools import partial
from math import inf

from ..index.trails import ITERATED, Step, joined
from ..ir.nodes import NONE, Node
from . import calls, classes, members
from .frames import Frame
from .values import (
    CLOCK_KINDS,
    LOST,
    NOTHING,
    ORDER_KINDS,
    UNKNOWN,
    Atom,
    Choice,
    Const,
    Instance,
    Item,
    Listing,
    Rec,
    Seq,
    Taint,
    Text,
    Thunk,
    Unknown,
    Value,
    constants,
    has,
    is_shuffle,
    lazy,
    one,
    riders,
    shapes,
    union,
    via,
)
from .walk import Walk, remembered

MAX_ITEMS = 300
_SHARED_NODES = ("bind", "param", "name", "choice", "carried", "looped", "touch", "put", "element")
Entry = tuple[Thunk, bool, Step | None]
"""A value, whether it is spread, and where it goes in."""


def step_of(frame: Frame, part: int, whole: Node) -> Step:
    """Where a part goes into a list or text. A variable's node says where it was assigned, not where it is read."""
    node = frame.routine.nodes[part]
    return frame.routine.step(whole if node.op in _SHARED_NODES else node, "is added here")


def listed(walk: Walk, entries: Sequence[Entry]) -> Value:
    def load() -> Listing:
        items: list[Item] = []
        carried = []
        for read, is_spread, step in entries:
            if is_spread:
                inner = listing(walk, read())
                items += inner.items
                carried.append(via(inner.riders, step.flagged(ITERATED)) if step else inner.riders)
            else:
                items.append(Item(read, object(), step, step))
        return Listing(tuple(items), union(carried))

    return one(Seq(load, width=None if any(is_spread for _, is_spread, _ in entries) else len(entries)))


def many(read: Thunk) -> Value:
    """A list of unknown length."""
    item = Item(lazy(read), object(), repeats=inf, is_optional=True)
    return one(Seq(lambda: Listing((item,))))


def loaded(sequence: Seq) -> Listing:
    if sequence.listing is None:
        sequence.listing = Listing(())  # what a cycle reads
        sequence.listing = sequence.load()
    return sequence.listing


def listing(walk: Walk, value: Value) -> Listing:
    """The entries of all the lists that a value may be, merged."""
    versions, carried = [], [riders(value)]
    for atom, trail in shapes(value):
        inner = loaded(atom) if isinstance(atom, Seq) else _iterated(walk, atom)
        items = inner.items
        versions.append([item._replace(trail=joined(item.trail, trail)) for item in items] if trail else list(items))
        carried.append(via(inner.riders, trail))
    if not versions and (taints := _of_elements(value)):
        versions.append([Item(lambda: taints, object(), repeats=inf, is_optional=True)])
    items = _merged(versions)
    if len(items) > MAX_ITEMS:
        walk.project.cuts["items"] += 1
        items = (*items[: MAX_ITEMS // 2], Item(lambda: UNKNOWN, object(), repeats=inf), *items[-MAX_ITEMS // 2 :])
    return Listing(items, union(carried))


@remembered(Listing(()))
def _iterated(walk: Walk, atom: Atom) -> Listing:
    """What iterating over anything but a list gives."""
    if isinstance(atom, Rec) and not atom.cls:
        found = members.entries(walk, one(atom))
        keys = tuple(Item(key_reader(key), key, repeats=1 if isinstance(key, str) else inf) for key in found)
        return Listing(keys, members.merged_order(one(atom)))
    if isinstance(atom, Rec | Instance) and atom.cls and classes.is_method(walk, atom.cls, "__iter__"):
        given = calls.special_method(walk, atom, "__iter__", f"is iterated by `{atom.cls.name}`")
        if given is not None:
            return listing(walk, given)
    if not isinstance(atom, Unknown):
        read = (lambda: one(atom)) if isinstance(atom, Text | Const) else (lambda: UNKNOWN)
        return Listing((Item(read, atom, repeats=inf, is_optional=True),))
    inputs = tuple(partial(_elements_of_input, walk, read) for read in atom.inputs)
    part = one(
        Unknown(
            inputs=inputs,
            origin=atom.origin,
            clears=atom.clears | ORDER_KINDS,
            keys=atom.keys,
            reason=atom.reason or (LOST if atom.is_import else ""),
        )
    )
    order = NOTHING if atom.clears >= ORDER_KINDS else union(order_of(walk, read()) for read in atom.inputs)
    return Listing((Item(lambda: part, atom, repeats=inf, is_optional=True),), order)


def _elements_of_input(walk: Walk, read: Thunk) -> Value:
    value = read()
    return element(walk, value) if has(value, Seq) else value


def key_reader(key: object) -> Thunk:
    """Reads one of the keys that `members.entries` gives."""
    if callable(key):
        return key
    value = one(Const(key)) if isinstance(key, str) else UNKNOWN
    return lambda: value


def _merged(versions: list[list[Item]]) -> tuple[Item, ...]:
    if len(versions) < 2:
        return tuple(versions[0]) if versions else ()
    sides: dict[object, int] = {}
    for side, items in enumerate(versions):
        for item in items:
            sides[item.key] = sides.get(item.key, 0) | 1 << side
    merge, all_sides = object(), (1 << len(versions)) - 1
    return tuple(
        item if own == all_sides else item._replace(is_optional=True, branches=(*item.branches, (merge, own)))
        for item in _interleaved(versions)
        for own in [sides[item.key]]
    )


def _interleaved(versions: list[list[Item]]) -> Iterable[Item]:
    """Each entry once. What one version puts before a shared entry stays before it."""
    merged: dict[object, Item] = {}
    for items in sorted(versions, key=len, reverse=True):
        new: list[Item] = []
        in_front: dict[object, list[Item]] = {}
        for item in items:
            if item.key not in merged:
                new.append(item)
            elif new and item.key not in in_front:
                in_front[item.key], new = new, []
        if in_front:
            new = [*(item for key, shared in merged.items() for item in (*in_front.get(key, ()), shared)), *new]
            merged = {}
        for item in new:
            merged.setdefault(item.key, item)
    return merged.values()


def can_coexist(first: Item, second: Item) -> bool:
    sides = dict(first.branches)
    return all(sides.get(merge, own) & own for merge, own in second.branches)


def _of_elements(value: Value) -> Value:
    """The taints that a collection shares with its elements."""
    return tuple(
        option for option in value if isinstance(option[0], Taint) and option[0].kind not in (*ORDER_KINDS, "set")
    )


def element(walk: Walk, value: Value) -> Value:
    found = listing(walk, value)
    return union([*(item.read() for item in found.items), _of_elements(found.riders)])


def order_of(walk: Walk, value: Value) -> Value:
    return tuple(option for option in listing(walk, value).riders if _is_disorder(option[0]))


def _is_disorder(atom: Atom) -> bool:
    return isinstance(atom, Taint) and (atom.kind in ORDER_KINDS or is_shuffle(atom))


def length(walk: Walk, value: Value) -> float:
    """How many entries a list certainly has, or infinity if that is not known."""
    items = listing(walk, value).items
    return inf if not shapes(value) or any(item.is_optional for item in items) else sum(item.repeats for item in items)


def is_open_ended(walk: Walk, value: Value) -> bool:
    return any(item.repeats == inf for item in listing(walk, value).items) if has(value, (Seq, Rec)) else False


def at_position(walk: Walk, value: Value, position: int, doubt: Step | None = None) -> Value:
    """`doubt` marks an entry that is there only if an open-ended run in front of it is empty."""
    found = []
    for atom, trail in value:
        if isinstance(atom, Seq):
            items = loaded(atom).items if position >= 0 else loaded(atom).items[::-1]
            skipped, wanted = 0, position if position >= 0 else -position - 1
            is_behind_run = False
            for item in items:
                is_certain = item.repeats == 1 and not item.is_optional
                if skipped == wanted or not is_certain or any(other.is_optional for other in items[: wanted + 1]):
                    found.append(via(via(item.read(), trail), doubt if is_behind_run else None))
                is_behind_run |= item.repeats == inf
                skipped += is_certain
                if skipped > wanted:
                    break
        elif isinstance(atom, Taint) and atom.kind in CLOCK_KINDS:
            found.append(one(atom, trail))
        elif not isinstance(atom, Choice):
            found.append(element(walk, one(atom, trail)))
    return union(found)


def sliced(frame: Frame, index: int, node: Node) -> Value:
    return slice_of(
        frame.walk, frame[node.args[0]], *(frame[bound] if bound != NONE else None for bound in node.args[1:])
    )


def slice_of(walk: Walk, value: Value, start: Value | None, end: Value | None) -> Value:
    bounds = [None if bound is None else (constants(bound) or ["unknown"])[0] for bound in (start, end)]
    span: slice | None = slice(*bounds) if all(bound is None or isinstance(bound, int) for bound in bounds) else None
    found = []
    for atom, trail in value:
        if isinstance(atom, Seq):
            found.append(one(Seq(partial(_cut, atom, span)), trail))
        elif isinstance(atom, Taint) and atom.kind in CLOCK_KINDS and span:
            found.append(via(walk.semantics.slice_of_source(atom, span), trail))
        elif isinstance(atom, Const) and isinstance(atom.value, str) and span:
            found.append(one(Const(atom.value[span], atom.step), trail))
        else:
            found.append(one(atom, trail))
    return union(found)


def _cut(sequence: Seq, span: slice | None) -> Listing:
    items, carried = loaded(sequence)
    if span and all(item.repeats == 1 and not item.is_optional for item in items):
        return Listing(items[span], carried)
    is_tail = span and span.stop is None and 0 <= (span.start or 0) <= len(items)
    if span and is_tail and all(item.repeats == 1 and not item.is_optional for item in items[: span.start]):
        return Listing(items[span], carried)
    most = span.stop if span and span.stop in (1, 2) else inf  # the opening messages, and no history
    return Listing(tuple(item._replace(is_optional=True, repeats=min(item.repeats, most)) for item in items), carried)


def repeated(walk: Walk, value: Value, times: float) -> Listing:
    items, carried = listing(walk, value)
    return Listing(tuple(item._replace(repeats=item.repeats * times) for item in items), carried)
