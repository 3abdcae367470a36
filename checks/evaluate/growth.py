"""A change that is made again and again: what one pass or one call adds is added many times, in some order."""

from collections.abc import Iterator
from math import inf

from ..index.project import Routine
from ..index.syntax import calls_named, holders, last_name, loops, unwrap
from ..index.trails import ITERATED
from ..ir.nodes import AWAIT, AWAITED, NONE, Node
from . import callers, members, sequences
from .frames import CallSite
from .values import (
    NOTHING,
    Atom,
    Listing,
    Rec,
    Seq,
    Taint,
    Text,
    Thunk,
    Value,
    atoms,
    constants,
    has,
    lazy,
    one,
    riders,
    shapes,
    union,
    via,
)
from .walk import Walk, remembered

_STARTS_TASKS = ("gather", "create_task", "start_soon")


def grown(
    walk: Walk,
    before: Value,
    after: Value,
    order: Thunk,
    *,
    is_kept: bool,
    is_stored: bool = False,
    passes: float = inf,
    filters: Thunk = tuple,
) -> Value:
    """The value when the change from `before` to `after` is made again and again."""
    old = set(atoms(before, Atom))
    new = tuple(option for option in shapes(after) if option[0] not in old)
    is_object = members.class_of(new) and not has(before, Rec) and members.is_made_in_view(new)
    is_first = is_object or (has(new, Seq) and constants(before) == [None])  # it grew from nothing
    if not new or is_first:
        return union([after, before])
    if _is_one_tuple(shapes(before) + new):
        return union([after, before])

    def load() -> Listing:
        known = {item.key for item in sequences.listing(walk, before).items}
        items, carried = sequences.listing(walk, shapes(after))
        if any(item.key not in known for item in items) and (not known or any(item.key in known for item in items)):
            is_set = any(taint.kind == "set" for taint in atoms(before, Taint))  # it forgets the order of its filling
            carried = union([carried, NOTHING if is_set else order(), filters()])
        return Listing(
            tuple(
                item._replace(is_kept=is_kept or item.is_kept)
                if item.key in known
                else item._replace(
                    repeats=item.repeats * passes,
                    is_optional=item.is_optional or passes == inf,
                    is_kept=is_kept,
                    is_stored=is_stored or item.is_stored,
                )
                for item in items
            ),
            carried,
        )

    def changed(key: str) -> Value:
        earlier, later = members.stored_in(walk, before, key), members.stored_in(walk, after, key)
        return (
            grown(walk, earlier, later, order, is_kept=is_kept, is_stored=is_stored, passes=passes)
            if earlier
            else later
        )

    if has(new, Seq):
        return one(Seq(load)) + riders(after)
    if has(new, Rec):
        record = Rec({}, shapes(after), changed=changed, cls=members.class_of(after))
        keyed = _as_key_order(order()) if _gains_keys(new, old) else NOTHING
        return one(record) + union([riders(after), keyed])
    if has(new, Text) and _extends(new, old):
        return one(Text((after, order()), times=passes))
    return union([after, before])


def _is_one_tuple(versions: Value) -> bool:
    """`cached = (now, text)` in place of `(0, "")`: each position keeps its meaning."""
    widths = {atom.width if isinstance(atom, Seq) else None for atom, _ in versions}
    return len(versions) > 1 and len(widths) == 1 and (widths.pop() or 0) > 1


def _as_key_order(order: Value) -> Value:
    return tuple(
        (Taint("key-order", atom.step, cause=atom.cause), trail) for atom, trail in order if isinstance(atom, Taint)
    )


def _gains_keys(new: Value, old: set[Atom]) -> bool:
    pending, seen = [new], set(old)
    for layer in pending:
        for atom, _ in layer:
            if atom not in seen and isinstance(atom, Rec):
                if atom.entry or atom.spread:
                    return True
                seen.add(atom)
                pending.append(atom.base)
    return False


def _extends(value: Value, old: set[Atom]) -> bool:
    """Whether text starts or ends with its own earlier value."""
    pending = [value]
    seen: set[Atom] = set()
    for part in pending:
        for atom, _ in part:
            if atom in old:
                return True
            if isinstance(atom, Text) and atom.parts and atom not in seen:
                seen.add(atom)
                pending += [atom.parts[0], atom.parts[-1]]
    return False


def kept(walk: Walk, writer: Routine, before: Value, after: Value) -> Value:
    """A writer of a field may run any number of times, in the order of the loops that call it."""
    return grown(
        walk,
        before,
        after,
        lazy(lambda: _order_of_calls(walk, writer) + race(walk, writer)),
        is_kept=True,
        is_stored=True,
    )


@remembered(NOTHING)
def _order_of_calls(walk: Walk, writer: Routine) -> Value:
    if not walk.may_leave_function():
        return NOTHING
    found = []
    for site in callers.callers_of(walk, writer):
        caller, around = site.frame.routine, list(_loops_sharing_receiver(site))
        for guard in (guard for guard in around if guard.value == "for" and guard.args[0] != NONE):
            order = sequences.order_of(walk, site.frame[guard.args[0]])
            found.append(via(order, caller.step(guard, "is iterated here", ITERATED)))
        if not around and _hands_on_parameter(site):
            found.append(_order_of_calls(walk, caller))
    return union(found)


def _hands_on_parameter(site: CallSite) -> bool:
    """`def add_tool(self, tool): self.registry.add(tool)`"""
    caller = site.frame.routine
    given = site.node.args[1:] if site.node.op == "call" else ()
    return any(caller.nodes[unwrap(caller, argument)].op == "param" for argument in given)


def _loops_sharing_receiver(site: CallSite) -> Iterator[Node]:
    """A loop that makes or picks the object on each pass puts the objects in order, and not the entries of one."""
    routine = site.frame.routine
    callee = routine.nodes[site.node.args[0]] if site.node.op == "call" else site.node  # else a decorator
    receiver = routine.nodes[unwrap(routine, callee.args[0])] if callee.op == "get" else callee
    is_made = receiver.op == "call" and last_name(routine, receiver.args[0])[:1].isupper()
    if receiver.op == "index":  # `for name, client in clients.items()`
        receiver = routine.nodes[unwrap(routine, receiver.args[0])]
    own = loops(routine, receiver) if is_made or receiver.op == "element" else ()
    return (routine.nodes[loop] for loop in loops(routine, site.node) if loop not in own)


def race(walk: Walk, writer: Routine) -> Value:
    """Tasks that are started together, and wait for something before they write, write as they finish."""
    waits = any(writer.nodes[call].value is AWAITED for call in writer.calls) and not writer.function.yields
    return _started_together(walk, writer, False) if waits else NOTHING


@remembered(NOTHING)
def _started_together(walk: Walk, routine: Routine, is_task: bool) -> Value:
    """The loop and the call that starts each task may be in different functions."""
    for site in callers.callers_of(walk, routine):
        caller = site.frame.routine
        if any(sort.at > site.node.at for sort in calls_named(caller, "sort")):
            continue
        is_started = (is_task or bool(calls_named(caller, *_STARTS_TASKS))) and not _is_waited_for(site)
        if not any(_loops_sharing_receiver(site)):
            if _hands_on_parameter(site) and (found := _started_together(walk, caller, is_started)):
                return found
        elif is_started:
            step = caller.step(site.node, "these tasks finish in no fixed order")
            return one(Taint("order", step), step.flagged(ITERATED))
    return NOTHING


def _is_waited_for(site: CallSite) -> bool:
    """At once, or as a task that a plain variable holds, which can only be one at a time."""
    routine = site.frame.routine
    wrappers = (at for at in routine.users.get(site.index, ()) if last_name(routine, at) in ("wait_for", "create_task"))
    task = next(wrappers, site.index)
    users = [routine.nodes[user] for held in holders(routine, task) for user in routine.users.get(held, ())]
    is_collected = any(user.op == "put" or last_name(routine, user.args[0]) in ("append", "add") for user in users)
    return routine.nodes[task].value is AWAITED or (not is_collected and any(user.value == AWAIT for user in users))
