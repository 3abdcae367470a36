"""Where a list goes: the one question that is asked forwards."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..index.project import Class, File, Routine
from ..index.syntax import constant, holders, imported_name, last_name, loops, spelling, unwrap
from ..ir.nodes import CONSTRUCTOR, NONE, RECEIVERS, SPREAD, WRITES_OWN, Node
from . import callers, calls, classes, heap, members
from .parameters import passed_by
from .walk import Walk

_BUDGET = 40
"""The functions that one search may go through."""
_KEEPS_LIST = ("same", "list", "reverse", "chain", "slice", "filter", "map", "concatenate", "second")
_READ = re.compile(rb"(?!\s*=[^=])")
_ON_OTHER = re.compile(rb"(?<!self)(?<!this)\.\Z")
_ON_OBJECT = re.compile(rb"\.\Z")
_IN_ARGUMENTS = re.compile(rb"(?:[,=]|(?<!def )\b\w+\()\s*\Z")
_HANDED = ("messages", "history")
_REASSIGNED = re.compile(rb" = (?:await )?[\w.]+\(")
_ENDS_ARGUMENT = re.compile(rb"\s*[,)]")


@dataclass(frozen=True)
class Stop:
    routine: Routine
    index: int

    @property
    def node(self) -> Node:
        return self.routine.nodes[self.index]


def uses(
    is_goal: Callable[[Stop, int], bool],
    walk: Walk,
    routine: Routine,
    starts: list[int],
    *,
    may_leave: bool = True,
    is_in_place: bool = False,
    skips_loading: bool = False,
) -> list[Stop]:
    """The shortest way from one of the nodes to a use that `is_goal` accepts, or nothing."""
    came_from: dict[Stop, Stop | None] = {Stop(routine, start): None for start in starts if start != NONE}
    for start in list(came_from) if is_in_place and routine.function.result == NONE else ():
        came_from |= {stop: start for stop in _sharing(walk, start) if stop not in came_from}
    pending, visited = deque(came_from), {routine}
    while pending:
        stop: Stop | None = pending.popleft()
        assert stop
        for user in stop.routine.users.get(stop.index, ()):
            if is_goal(stop, user):
                route = [Stop(stop.routine, user)]
                while stop:
                    route.append(stop)
                    stop = came_from[stop]
                return route[::-1]
        goes_back = stop.index == stop.routine.function.result and _came_as_argument(stop, came_from)
        for following in _onward(walk, stop, may_leave=may_leave and len(visited) < _BUDGET):
            if goes_back and following.routine not in visited:
                continue
            if following not in came_from and not (skips_loading and is_kept_on_loading(walk, stop, following)):
                came_from[following] = stop
                visited.add(following.routine)
                # What stays in the function costs no parsing, so it goes first.
                (pending.appendleft if following.routine is stop.routine else pending.append)(following)
    if len(visited) >= _BUDGET:
        walk.project.cuts["uses"] += 1
    return []


def _came_as_argument(stop: Stop, came_from: dict[Stop, Stop | None]) -> bool:
    """What one caller passes to a function is not returned to its other callers."""
    routine = stop.routine
    while earlier := came_from[stop]:
        if stop.routine is routine and stop.node.op == "param":
            return True
        stop = earlier
    return False


def is_kept_on_loading(walk: Walk, stop: Stop, following: Stop) -> bool:
    """Whether a step is from a constructor or a loader, which stores a list, to a reader of it."""
    is_loader = stop.routine.name == CONSTRUCTOR or walk.models.says("loads", stop.routine.name)
    return is_loader and following.node.op == "get" and following.routine is not stop.routine


def name_in(node: Node, argument: int) -> tuple[str, int]:
    position = node.args.index(argument, node.op == "call") - (node.op == "call")
    return node.names[position], position


def _onward(walk: Walk, stop: Stop, *, may_leave: bool) -> Iterator[Stop]:
    routine, current = stop.routine, stop.index
    for index in routine.users.get(current, ()):
        user = routine.nodes[index]
        if user.op == "call":
            yield from _through_call(walk, stop, index, may_leave)
        elif user.op == "guard" and user.value == "for":
            yield from (*_built_by(routine, index), *_fields_filled_by(walk, routine, index))
        elif user.op == "index" and user.args[0] == current and _is_counter(routine, user):
            yield from _built_by(routine, loops(routine, user)[0])
        elif user.op == "index" and user.args[0] == current and _picks_conversation(walk, routine, user):
            yield Stop(routine, index)
        elif user.op == "put" and user.args[2] == current and isinstance(key := constant(routine, user.args[1]), str):
            yield from _readers(walk, routine, key, may_leave, owner=spelling(routine, user.args[0]))
            if may_leave and walk.models.says("history", key):
                yield from _lenders(walk, Stop(routine, unwrap(routine, user.args[0])), key)
                if spelling(routine, user.args[0]) not in RECEIVERS:
                    yield from _readers_of_other(walk, routine, user, key)
        elif user.op == "get" and walk.models.behaviour(f"?.{user.value}") in _KEEPS_LIST:
            yield from (Stop(routine, call) for call in routine.users.get(index, ()))
        elif _keeps_list(user, current):
            yield Stop(routine, index)
        elif user.op in ("list", "record") and may_leave:
            yield from _unpacked(walk, Stop(routine, index), current)
    if not may_leave:
        return
    if routine.function.kind == "statement":
        names = [name for name, index in routine.function.variables.items() if index == current]
        yield from (reader for name in names for reader in _readers(walk, routine, name, may_leave, op="name"))
    if current == routine.function.result:
        if routine.function.kind == "property":
            yield from _readers(walk, routine, routine.name, may_leave)
        yield from (Stop(site.frame.routine, site.index) for site in callers.callers_of(walk, routine))
        yield from _as_callback(walk, routine)
        yield from _calls_of_object(walk, routine)
    elif current in routine.function.exits.values():
        yield from _after_calls(walk, routine)


def _built_by(routine: Routine, loop: int) -> Iterator[Stop]:
    return (Stop(routine, built) for built in routine.users.get(loop, ()) if routine.nodes[built].op == "looped")


def _fields_filled_by(walk: Walk, routine: Routine, loop: int) -> Iterator[Stop]:
    """`for message in recent: agent.history.append(message)`"""
    for store in (node for node in routine.nodes[loop:] if node.op == "put" and node.guard == loop):
        is_history = walk.models.says("history", str(constant(routine, store.args[1])))
        if is_history and routine.nodes[store.args[2]].op == "touch":
            yield Stop(routine, store.args[2])


def _is_counter(routine: Routine, read: Node) -> bool:
    """`messages[at]`, in the loop that moves `at` on."""
    key = routine.nodes[unwrap(routine, read.args[1])]
    return key.op in ("carried", "element") and [key.args[0]] == loops(routine, read)[:1]


def _picks_conversation(walk: Walk, routine: Routine, read: Node) -> bool:
    """`histories[chat_id]`"""
    is_given = routine.nodes[unwrap(routine, read.args[1])].op == "param"
    is_field = routine.nodes[unwrap(routine, read.args[0])].op == "get"
    return (is_given and is_field) or walk.models.says("key", last_name(routine, read.args[1]))


def _unpacked(walk: Walk, results: Stop, part: int) -> Iterator[Stop]:
    """`return messages, count`: where the callers take that part out again."""
    routine = results.routine
    name, position = name_in(results.node, part)
    if SPREAD in results.node.names or routine.function.result not in holders(routine, results.index):
        return
    for site in callers.callers_of(walk, routine):
        caller = site.frame.routine
        for read in (user for held in holders(caller, site.index) for user in caller.users.get(held, ())):
            node = caller.nodes[read]
            key = constant(caller, node.args[1]) if node.op == "index" else node.value if node.op == "get" else None
            if key == (name or position):
                yield Stop(caller, read)


def _sharing(walk: Walk, edited: Stop) -> Iterator[Stop]:
    """Where else a list is held that a function changes in place."""
    routine, node = edited.routine, edited.node
    if node.op == "param":
        yield from _after_calls(walk, routine)
    elif node.op == "get" and spelling(routine, node.args[0]) in RECEIVERS:
        yield from _readers(walk, routine, str(node.value), may_leave=True)


def _after_calls(walk: Walk, routine: Routine) -> Iterator[Stop]:
    """The callers' arguments, once the function has changed them."""
    for site in callers.callers_of(walk, routine):
        caller = site.frame.routine
        yield from (
            Stop(caller, index)
            for index in caller.users.get(site.index, ())
            if caller.nodes[index].op == "touch" and caller.nodes[index].value
        )


def _as_callback(walk: Walk, routine: Routine) -> Iterator[Stop]:
    """Where the result goes when a library calls the function: a field's factory, or a hook that edits the history."""
    if (around := routine.parent) and routine.name == "lambda":  # `defaultdict(lambda: deque(maxlen=30))`
        yield from (Stop(around, call) for call in around.calls if last_name(around, call) == "defaultdict")
    if routine.parent and routine.parent.cls and routine.parent.function.kind == "statement":
        yield from (reader for name in routine.unit.binds for reader in _readers(walk, routine.parent, name, True))
    elif routine.function.kind == "function" and not routine.parent and callers.is_uncalled(walk, routine):
        for use in _readers(walk, routine, routine.name, True, op="name"):
            users = use.routine.users.get(use.index, ())
            yield from (use, *(Stop(use.routine, user) for user in users if use.routine.nodes[user].op == "list"))
            takers = (
                user for user in users if user in use.routine.calls and use.index in use.routine.nodes[user].args[1:]
            )
            for given in (parameter for call in takers for parameter in _parameters_given(walk, use, call)):
                nodes = given.routine.nodes
                yield from (Stop(given.routine, at) for at in given.routine.calls if nodes[at].args[0] == given.index)


def _calls_of_object(walk: Walk, method: Routine) -> Iterator[Stop]:
    """`messages = processor(messages)`, where the class of the processor has this as its `__call__`."""
    if method.name != "__call__" or not method.cls:
        return
    kinds = classes.lineage(walk, method.cls)
    files = dict.fromkeys(file for cls in kinds for file in walk.project.mentioning(cls.name, cls.file))
    places = ((file, unit) for file in files for word in _HANDED for unit in file.units_with(word, _REASSIGNED))
    for routine in walk.afford(list(places))[0]:
        for index in routine.calls:
            callee = walk.aside(routine)[routine.nodes[index].args[0]]
            if any(members.class_of((option,)) in kinds for option in callee):
                yield Stop(routine, index)


def _keeps_list(user: Node, current: int) -> bool:
    if user.op in ("choice", "looped", "carried"):
        return current in user.args[1:]
    if user.op == "list":
        return name_in(user, current)[0] == SPREAD
    if user.op == "operator":
        return user.value in ("+", "or", "same")
    return user.op in ("bind", "typed", "touch", "slice", "put") and user.args[0] == current


def _through_call(walk: Walk, stop: Stop, index: int, may_leave: bool) -> Iterator[Stop]:
    routine, call = stop.routine, stop.routine.nodes[index]
    if stop.index not in call.args[1:]:
        return
    written = imported_name(routine, call.args[0])
    behaviour = walk.models.behaviour(written)
    if behaviour in _KEEPS_LIST or behaviour == "enumerate":
        yield Stop(routine, index)
    elif behaviour == "extend" or (behaviour == "append" and name_in(call, stop.index)[0] == SPREAD):
        yield from (Stop(routine, user) for user in routine.users.get(index, ()) if routine.nodes[user].op == "touch")
    elif not behaviour and may_leave:
        yield from _parameters_given(walk, stop, index)
        name = name_in(call, stop.index)[0]
        is_data_class = name and written.rpartition(".")[2][:1].isupper()
        if is_data_class and not calls.functions_behind(walk.aside(routine), call.args[0]):
            yield from _readers(walk, routine, name, may_leave)


def _parameters_given(walk: Walk, argument: Stop, index: int) -> Iterator[Stop]:
    call = argument.routine.nodes[index]
    name, position = name_in(call, argument.index)
    for function in calls.functions_behind(walk.aside(argument.routine), call.args[0]):
        for at, parameter in enumerate(function.routine.function.parameters[function.routine.has_receiver :]):
            if parameter.name == name if name else at == position:
                yield Stop(function.routine, parameter.node)


def _readers(
    walk: Walk, writer: Routine, key: str, may_leave: bool, op: str = "get", owner: str = ""
) -> Iterator[Stop]:
    """Reads of an attribute or module variable in the same file, which is as far as a name alone can be trusted."""
    file = writer.file
    units = file.units_with(key, _READ, _ON_OBJECT if op == "get" else None) if may_leave else [writer.unit_index]
    own = (unit for unit in units if op == "name" or writer.unit.owner in (NONE, file.outline.units[unit].owner))
    for routine in walk.afford([(file, unit) for unit in own])[0]:
        reads = (at for at, node in enumerate(routine.nodes) if node.op == op and node.value == key)
        is_plain = "." not in owner and (routine is not writer or not owner)  # elsewhere it may have another name
        yield from (Stop(routine, at) for at in reads if is_plain or _is_same_owner(routine, at, owner))
    if may_leave and op == "get" and writer.cls and walk.models.says("history", key):
        yield from _typed_readers(walk, writer.cls, key)
        yield from _borrowers(walk, writer, key)
        yield from _own_readers(walk, classes.descendants(walk, writer.cls), key)


def _is_same_owner(routine: Routine, read: int, owner: str) -> bool:
    """`entry.row.messages` is not `event.messages`."""
    return spelling(routine, routine.nodes[read].args[0]).rpartition(".")[2] == owner.rpartition(".")[2]


def _readers_of_other(walk: Walk, writer: Routine, store: Node, key: str) -> Iterator[Stop]:
    """After `agent.history = recent`, the reads in the agent's own class, known by its type or by the name."""
    typed = members.class_of(walk.aside(writer)[unwrap(writer, store.args[0])])
    files = walk.project.mentioning(key, writer.file)
    owners = [typed] if typed else [cls for file in files for cls in _classes_setting(file, key)]
    for cls in owners if typed or (owners and heap.is_only_owner(walk, owners[0], key)) else ():
        yield from _own_readers(walk, classes.family(walk, cls), key)


def _classes_setting(file: File, key: str) -> Iterator[Class]:
    owners = (file.outline.units[unit].owner for unit in file.units_referring(WRITES_OWN, key))
    return (file.classes[owner] for owner in dict.fromkeys(owners) if owner != NONE)


def _own_readers(walk: Walk, owners: list[Class], key: str) -> Iterator[Stop]:
    units = [(cls.file, unit) for cls in owners for unit in cls.file.units_with(key, _READ, _ON_OBJECT)]
    for routine in walk.afford(units)[0]:
        if routine.cls in owners and routine.has_receiver:
            yield from _reads_of(Stop(routine, routine.function.parameters[0].node), key)


def _borrowers(walk: Walk, writer: Routine, key: str) -> Iterator[Stop]:
    """Reads in a function to which a method hands its whole object, as in `run_turn(self)`."""
    file = writer.file
    units = [unit for word in RECEIVERS for unit in file.units_with(word, _ENDS_ARGUMENT, _IN_ARGUMENTS)]
    own = [unit for unit in units if file.outline.units[unit].owner == writer.unit.owner]
    for method in walk.afford([(file, unit) for unit in own])[0]:
        for index, node in enumerate(method.nodes):
            for argument in node.args[1:] if node.op == "call" else ():
                if spelling(method, argument) in RECEIVERS:
                    for taken in _parameters_given(walk, Stop(method, argument), index):
                        yield from _reads_of(taken, key)


def _lenders(walk: Walk, owner: Stop, key: str) -> Iterator[Stop]:
    """Reads of the caller's own object, after it was handed over as in `manager.apply(self)`."""
    if owner.node.op != "param" or owner.node.value in RECEIVERS:
        return
    for site in callers.callers_of(walk, owner.routine):
        if spelling(site.frame.routine, passed_by(site, owner.routine, owner.index)) in RECEIVERS:
            yield from _readers(walk, site.frame.routine, key, may_leave=True)


def _reads_of(holder: Stop, key: str) -> Iterator[Stop]:
    routine = holder.routine
    for index, node in enumerate(routine.nodes):
        if node.op == "get" and node.value == key and spelling(routine, node.args[0]) == holder.node.value:
            yield Stop(routine, index)


def _typed_readers(walk: Walk, cls: Class, key: str) -> Iterator[Stop]:
    """Reads from outside the class, on an object that is known to be of it."""
    files = walk.project.mentioning(cls.name, cls.file)
    for routine in walk.afford([(file, unit) for file in files for unit in file.units_with(key, _READ, _ON_OTHER)])[0]:
        for index, node in enumerate(routine.nodes):
            if node.op == "get" and node.value == key and members.class_of(walk.aside(routine)[node.args[0]]) is cls:
                yield Stop(routine, index)
