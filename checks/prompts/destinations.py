"""Where a list of messages goes: the one question that is asked forwards, from few starts."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from ..flow import callers, calls, classes, members
from ..flow.frames import Frame
from ..flow.ir import AWAITED, CONSTRUCTOR, NONE, RECEIVERS, SPREAD, Node
from ..flow.parameters import passed_by
from ..flow.project import Class, Routine
from ..flow.syntax import constant, imported_name, is_wrapper, last_name, loops, spelling, taker, unwrap
from ..flow.walk import Walk
from ..models.schema import listed
from .clues import removes_messages
from .exposures import OPT_IN_PROVIDERS, project_sets_markers
from .hooks import history_keys
from .markers import keeps_records
from .modelled import match, modelled_call
from .system_messages import is_system_message

MAX_FUNCTIONS = 30
_KEEPS_LIST = ("same", "list", "reverse", "chain", "slice", "filter", "map", "concatenate", "second")
_HISTORY_KEYS = ("messages", "contents", "input")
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


def route_to_request(
    walk: Walk,
    routine: Routine,
    starts: list[int],
    *,
    may_leave: bool = True,
    is_in_place: bool = False,
    skips_loading: bool = False,
    skips_uncached: bool = False,
) -> list[Stop]:
    """The shortest way from one of the nodes to a request that replays it, or nothing."""

    def is_goal(stop: Stop, user: int) -> bool:
        return _is_request(walk, stop, user) and not (skips_uncached and sends_uncached(walk, stop.routine))

    return route_to(
        is_goal, walk, routine, starts, may_leave=may_leave, is_in_place=is_in_place, skips_loading=skips_loading
    )


def route_to(
    is_goal: Callable[[Stop, int], bool],
    walk: Walk,
    routine: Routine,
    starts: list[int],
    *,
    may_leave: bool = True,
    is_in_place: bool = False,
    skips_loading: bool = False,
) -> list[Stop]:
    """`is_goal` is asked about each holder of the list, with each node that uses it."""
    came_from: dict[Stop, Stop | None] = {Stop(routine, start): None for start in starts if start != NONE}
    for start in list(came_from) if is_in_place and routine.function.result == NONE else ():
        came_from |= {stop: start for stop in _sharing(walk, start) if stop not in came_from}
    pending, visited = deque(came_from), {routine}
    while pending:
        stop: Stop | None = pending.popleft()
        assert stop
        for user in () if keeps_records(walk, stop.routine) else stop.routine.users.get(stop.index, ()):
            if is_goal(stop, user):
                route = [Stop(stop.routine, user)]
                while stop:
                    route.append(stop)
                    stop = came_from[stop]
                return route[::-1]
        for following in _onward(walk, stop, may_leave=may_leave and len(visited) < MAX_FUNCTIONS):
            if following not in came_from and not (skips_loading and is_kept_on_loading(walk, stop, following)):
                came_from[following] = stop
                visited.add(following.routine)
                # What stays in the function costs no parsing, so it goes first.
                (pending.appendleft if following.routine is stop.routine else pending.append)(following)
    if len(visited) >= MAX_FUNCTIONS:
        walk.project.cuts["destinations"] += 1
    return []


def is_kept_on_loading(walk: Walk, stop: Stop, following: Stop) -> bool:
    """Whether a step is from a constructor or a loader, which stores a list, to a reader of it."""
    is_loader = stop.routine.name == CONSTRUCTOR or walk.models.says("loads", stop.routine.name)
    return is_loader and following.node.op == "get" and following.routine is not stop.routine


def sends_uncached(walk: Walk, routine: Routine) -> bool:
    """Whether a function calls only providers that wait for a breakpoint, in a project that sets none."""
    frame = walk.aside(routine)
    modelled = filter(None, (modelled_call(frame, call) for call in routine.calls))
    providers = {call.sink.provider for call in modelled if call.sink.is_request}
    return bool(providers) and providers <= set(OPT_IN_PROVIDERS) and not project_sets_markers(frame)


def _name_in(node: Node, argument: int) -> tuple[str, int]:
    position = node.args.index(argument, node.op == "call") - (node.op == "call")
    return node.names[position], position


def _is_request(walk: Walk, stop: Stop, index: int) -> bool:
    routine, says = stop.routine, walk.models.says
    user, frame = routine.nodes[index], walk.aside(routine)
    if user.op == "call" and any(says(use, last_name(routine, user.args[0])) for use in ("records", "counts_tokens")):
        return False
    if user.op == "call" and any(says("embeds", name) for name in spelling(routine, user.args[0]).split(".")):
        return False
    if user.op in ("put", "record") and _answers_host(walk, stop, user):
        return True
    if user.op == "put":
        return (
            user.args[2] == stop.index
            and constant(routine, user.args[1]) in _HISTORY_KEYS
            and says("builds_request", last_name(routine, user.args[0]))
            and not says("snapshot", routine.name)
        )
    if user.op not in ("call", "record", "list") or stop.index not in user.args[user.op == "call" :]:
        return False
    name, position = _name_in(user, stop.index)
    if user.op == "list":
        return (
            name == SPREAD
            and routine.nodes[user.args[0]].op in ("record", "call")
            and is_system_message(frame, user.args[0])
        )
    is_request = name in _HISTORY_KEYS and sum(says("request_field", other) for other in user.names) > (
        name == "messages"
    )
    if user.op == "record":
        holders = (routine.nodes[holder].value for holder in routine.users.get(index, ()))
        if any(says("snapshot", str(name)) for name in (routine.name, *holders)):
            return False
        if says("answers_client", taker(routine, index)) or any(says("outcome", key) for key in user.names):
            return False
        if name == "messages" and (says("builds_request", routine.name) or removes_messages(frame, routine.nodes)):
            return True
        return is_request or says("model_input", name)
    if is_request and not says("sends", last_name(routine, user.args[0])) and _is_helper(frame, user):
        return False
    if is_request or any(
        (name or position) in listed(sink.messages) for sink in match(frame, user.args[0], walk.models.sinks)
    ):
        return True
    is_history = name == "messages" or (not name and position == 0)
    return (
        is_history
        and _is_answered(routine, index)
        and any(says(meaning, last_name(routine, user.args[0])) for meaning in ("sends", "sender"))
        and not last_name(routine, user.args[0])[:1].isupper()  # a class only holds them
        and not says("summarises", last_name(routine, user.args[0]))
        and all(_is_stub(function.routine) for function in calls.functions_behind(frame, user.args[0]))
    )


def _is_stub(routine: Routine) -> bool:
    """An interface's method reads no parameter, and its implementations may be too many to follow."""
    return not any(routine.users.get(parameter.node) for parameter in routine.function.parameters)


def _is_answered(routine: Routine, call: int) -> bool:
    """Nobody sends a request and neither waits for the answer nor takes it."""
    is_taken = any(routine.nodes[user].op != "touch" for user in routine.users.get(call, ()))
    return is_taken or call == routine.function.result or routine.nodes[call].value is AWAITED


def _is_helper(frame: Frame, call: Node) -> bool:
    """A function of the project that takes a model's name may only count tokens. The route goes on inside it."""
    return sum(name != "" for name in call.names) < 3 and any(
        function.routine.name != CONSTRUCTOR for function in calls.functions_behind(frame, call.args[0])
    )


def _answers_host(walk: Walk, stop: Stop, user: Node) -> bool:
    if user.op == "put":
        key = constant(stop.routine, user.args[1]) if user.args[2] == stop.index else None
    else:
        key = _name_in(user, stop.index)[0]
    return key in _HISTORY_KEYS and key in history_keys(walk, stop.routine)


def _onward(walk: Walk, stop: Stop, *, may_leave: bool) -> Iterator[Stop]:
    routine, current = stop.routine, stop.index
    for index in routine.users.get(current, ()):
        user = routine.nodes[index]
        if user.op == "call":
            yield from _through_call(walk, stop, index, may_leave)
        elif user.op == "guard" and user.value == "for":
            yield from _built_by(routine, index)
        elif user.op == "index" and user.args[0] == current and _is_counter(routine, user):
            yield from _built_by(routine, loops(routine, user)[0])
        elif user.op == "put" and user.args[2] == current and isinstance(key := constant(routine, user.args[1]), str):
            yield from _readers(walk, routine, key, may_leave)
            if may_leave and walk.models.says("history", key):
                yield from _lenders(walk, Stop(routine, unwrap(routine, user.args[0])), key)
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


def _is_counter(routine: Routine, read: Node) -> bool:
    """`messages[at]`, in the loop that moves `at` on."""
    key = routine.nodes[unwrap(routine, read.args[1])]
    return key.op in ("carried", "element") and [key.args[0]] == loops(routine, read)[:1]


def _unpacked(walk: Walk, results: Stop, part: int) -> Iterator[Stop]:
    """`return messages, count`: where the callers take that part out again."""
    routine = results.routine
    name, position = _name_in(results.node, part)
    if SPREAD in results.node.names or routine.function.result not in _holders(results):
        return
    for site in callers.callers_of(walk, routine):
        caller = site.frame.routine
        for read in (user for held in _holders(Stop(caller, site.index)) for user in caller.users.get(held, ())):
            node = caller.nodes[read]
            key = constant(caller, node.args[1]) if node.op == "index" else node.value if node.op == "get" else None
            if key == (name or position):
                yield Stop(caller, read)


def _holders(value: Stop) -> list[int]:
    """A node, and the variables and branches of its function that may be the same object."""
    routine, found = value.routine, [value.index]
    for current in found:
        users = (user for user in routine.users.get(current, ()) if user not in found)
        found += [user for user in users if _is_same(routine.nodes[user], current)]
    return found


def _is_same(user: Node, current: int) -> bool:
    return current in user.args[1:] if user.op == "choice" else is_wrapper(user) and user.args[0] == current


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
    if routine.parent and routine.parent.cls and routine.parent.function.kind == "statement":
        yield from (reader for name in routine.unit.binds for reader in _readers(walk, routine.parent, name, True))
    elif routine.function.kind == "function" and not routine.parent and callers.is_uncalled(walk, routine):
        for use in _readers(walk, routine, routine.name, True, op="name"):
            users = use.routine.users.get(use.index, ())
            yield from (use, *(Stop(use.routine, user) for user in users if use.routine.nodes[user].op == "list"))


def _calls_of_object(walk: Walk, method: Routine) -> Iterator[Stop]:
    """`messages = processor(messages)`, where the class of the processor has this as its `__call__`."""
    if method.name != "__call__" or not method.cls:
        return
    kinds = classes.lineage(walk, method.cls)
    files = dict.fromkeys(file for cls in kinds for file in walk.project.mentioning(cls.name, cls.file))
    places = ((file, unit) for file in files for word in _HANDED for unit in file.units_with(word, _REASSIGNED))
    for file, unit in islice(places, callers.MAX_CALLING_UNITS):
        for routine in walk.project.routines(file, unit):
            for index in routine.calls:
                callee = walk.aside(routine)[routine.nodes[index].args[0]]
                if any(members.class_of((option,)) in kinds for option in callee):
                    yield Stop(routine, index)


def _keeps_list(user: Node, current: int) -> bool:
    if user.op in ("choice", "looped", "carried"):
        return current in user.args[1:]
    if user.op == "list":
        return _name_in(user, current)[0] == SPREAD
    if user.op == "operator":
        return user.value in ("+", "or", "same")
    return user.op in ("bind", "typed", "touch", "slice", "put") and user.args[0] == current


def _through_call(walk: Walk, stop: Stop, index: int, may_leave: bool) -> Iterator[Stop]:
    routine, call = stop.routine, stop.routine.nodes[index]
    if stop.index not in call.args[1:]:
        return
    written = imported_name(routine, call.args[0])
    behaviour = walk.models.behaviour(written)
    if behaviour in _KEEPS_LIST:
        yield Stop(routine, index)
    elif behaviour == "extend" or (behaviour == "append" and _name_in(call, stop.index)[0] == SPREAD):
        yield from (Stop(routine, user) for user in routine.users.get(index, ()) if routine.nodes[user].op == "touch")
    elif not behaviour and may_leave:
        yield from _parameters_given(walk, stop, index)
        name = _name_in(call, stop.index)[0]
        is_data_class = name and written.rpartition(".")[2][:1].isupper()
        if is_data_class and not calls.functions_behind(walk.aside(routine), call.args[0]):
            yield from _readers(walk, routine, name, may_leave)


def _parameters_given(walk: Walk, argument: Stop, index: int) -> Iterator[Stop]:
    call = argument.routine.nodes[index]
    name, position = _name_in(call, argument.index)
    for function in calls.functions_behind(walk.aside(argument.routine), call.args[0]):
        for at, parameter in enumerate(function.routine.function.parameters[function.routine.has_receiver :]):
            if parameter.name == name if name else at == position:
                yield Stop(function.routine, parameter.node)


def _readers(walk: Walk, writer: Routine, key: str, may_leave: bool, op: str = "get") -> Iterator[Stop]:
    """Reads of an attribute or module variable in the same file, which is as far as a name alone can be trusted."""
    units = (
        writer.file.units_with(key, _READ, _ON_OBJECT if op == "get" else None) if may_leave else [writer.unit_index]
    )
    for unit in units[: callers.MAX_CALLING_UNITS * 2]:
        if op == "name" or writer.unit.owner in (NONE, writer.file.outline.units[unit].owner):
            for routine in walk.project.routines(writer.file, unit):
                yield from (
                    Stop(routine, index)
                    for index, node in enumerate(routine.nodes)
                    if node.op == op and node.value == key
                )
    if may_leave and op == "get" and writer.cls and walk.models.says("history", key):
        yield from _typed_readers(walk, writer.cls, key)
        yield from _borrowers(walk, writer, key)
        yield from _heirs(walk, writer.cls, key)


def _heirs(walk: Walk, cls: Class, key: str) -> Iterator[Stop]:
    """Reads in the subclasses, such as one for each provider."""
    for heir in classes.descendants(walk, cls)[: classes.MAX_OVERRIDES]:
        for unit in heir.file.units_with(key, _READ, _ON_OBJECT)[: callers.MAX_CALLING_UNITS]:
            for routine in walk.project.routines(heir.file, unit):
                if routine.cls is heir and routine.has_receiver:
                    yield from _reads_of(Stop(routine, routine.function.parameters[0].node), key)


def _borrowers(walk: Walk, writer: Routine, key: str) -> Iterator[Stop]:
    """Reads in a function to which a method hands its whole object, as in `run_turn(self)`."""
    file = writer.file
    units = [unit for word in RECEIVERS for unit in file.units_with(word, _ENDS_ARGUMENT, _IN_ARGUMENTS)]
    own = [unit for unit in units if file.outline.units[unit].owner == writer.unit.owner]
    methods = (routine for unit in own[: callers.MAX_CALLING_UNITS] for routine in walk.project.routines(file, unit))
    for method in methods:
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
    files = walk.project.mentioning(cls.name, cls.file)[: callers.MAX_CALLING_UNITS]
    places = [(file, unit) for file in files for unit in file.units_with(key, _READ, _ON_OTHER)]
    for file, unit in places[: callers.MAX_CALLING_UNITS]:
        for routine in walk.project.routines(file, unit):
            reads = (index for index, node in enumerate(routine.nodes) if node.op == "get" and node.value == key)
            for index in reads:
                if members.class_of(walk.aside(routine)[routine.nodes[index].args[0]]) is cls:
                    yield Stop(routine, index)
