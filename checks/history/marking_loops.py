"""Loops that put a cache breakpoint on every element that they meet."""

from collections.abc import Iterator

from ..evaluate import branches, callers, sequences
from ..evaluate.frames import CallSite, Frame
from ..evaluate.parameters import passed_by
from ..index.project import Routine
from ..index.syntax import (
    constant,
    guards,
    ingredients,
    last_name,
    spelling,
    subscripts,
    tests_element,
    unwrap,
    words_in,
)
from ..index.trails import Step
from ..ir.nodes import LEAVES_EARLY, LOOPS, NONE, RECEIVERS, SPREAD, Node
from ..requests.context import is_in_system_branch, is_request, sends_each_pass
from .counting import from_end

_MAX_CALLERS_UP = 3
_HOLDS = ("record", "list", "bind", "typed", "choice")
_BETWEEN_PASSES = ("carried", "looped")


def unbounded_markings(frame: Frame, limit: int) -> Iterator[list[Step]]:
    """For each, the steps from the marker up to the loop."""
    routine, says = frame.routine, frame.walk.models.says
    if routine.cls and says("marker_class", routine.cls.name):  # it writes out a breakpoint that was placed before
        return
    for index, node in enumerate(routine.nodes):
        if node.op == "put" and isinstance(key := constant(routine, node.args[1]), str) and says("rationed", key):
            values = [node.args[2]]
        elif node.op == "call" and len(node.args) == 3 and last_name(routine, node.args[0]) == "setdefault":
            values = [node.args[2]] if says("rationed", str(constant(routine, node.args[1]))) else []
        elif node.op in ("record", "call"):
            values = [
                value
                for value, name in zip(node.args[node.op == "call" :], node.names, strict=True)
                if says("rationed", name)
            ]
        else:
            continue
        values = [value for value in values if not _is_text(routine, value) and not _is_test(routine, value)]
        if values and branches.truth(frame, values[0]) is not False and not _is_request_option(frame, node):
            steps = [routine.step(node, "a breakpoint is set here")]
            yield from _climb(frame, index, values, steps, limit, marker=values[0])


def _is_text(routine: Routine, index: int) -> bool:
    """An HTTP `Cache-Control` is a string, and a breakpoint is an object."""
    versions = _versions(routine, index)
    return any(node.op == "text" or (node.op == "const" and isinstance(node.value, str)) for node in versions)


def _is_test(routine: Routine, index: int) -> bool:
    """`cache_control=part.tier in CACHED` says which elements are marked."""
    node = routine.nodes[unwrap(routine, index)]
    return node.op == "operator" and node.value in ("in", "not in", "==", "!=")


def _is_request_option(frame: Frame, node: Node) -> bool:
    """A marker beside `model` or `messages` belongs to a whole request, and a loop makes many of those."""
    return any(frame.walk.models.says("request_field", name) for name in node.names)


def _climb(
    frame: Frame, index: int, deciders: list[int], steps: list[Step], limit: int, *, marker: int
) -> Iterator[list[Step]]:
    routine, node = frame.routine, frame.routine.nodes[index]
    if is_in_system_branch(routine, node):  # a request has few system messages
        return
    for guard_index, guard in guards(routine, node):
        if guard.value not in LOOPS:
            deciders = [*deciders, guard.args[0]]
            continue
        is_unbounded = guard.value == "for" and LEAVES_EARLY not in guard.names and not _is_short(frame, guard, limit)
        if (
            is_unbounded
            and not _is_selective(frame, _varying(routine, deciders), guard_index)
            and not _lists_positions(routine, guard_index)
            and not sends_each_pass(frame, guard_index)
            and not (len(steps) == 1 and _is_overwritten(routine, index))
        ):
            yield [*steps, routine.step(guard, "for every element of this loop")]
        return
    if len(steps) > _MAX_CALLERS_UP or _is_selective(frame, deciders, NONE) or _marks_one_of_many(routine, node):
        return
    if any(is_request(frame, other) for other in routine.nodes):  # each call of it makes a request of its own
        return
    for site in callers.callers_of(frame.walk, routine):
        step = site.frame.routine.step(site.node, "which runs from here")
        bound = Frame(frame.walk, routine, site.arguments, closure=frame.closure)
        is_left_out = any(branches.truth(bound, needed) is False for needed in (node.guard, marker))
        if not is_left_out and not _asks_each_object(routine, deciders, site):
            flags, given = _flags(site.frame.routine, site.node), passed_by(site, routine, marker)
            yield from _climb(site.frame, site.index, flags, [*steps, step], limit, marker=given)


def _asks_each_object(method: Routine, deciders: list[int], site: CallSite) -> bool:
    """`for block in blocks: block.to_request()`, where the block's own state says whether it is marked."""
    caller = site.frame.routine
    callee = caller.nodes[site.node.args[0]]
    if not method.has_receiver or callee.op != "get" or spelling(caller, callee.args[0]).startswith(RECEIVERS):
        return False
    receiver = method.function.parameters[0].node
    is_loop_variable = caller.nodes[unwrap(caller, callee.args[0])].op in ("element", "param")
    return is_loop_variable and any(receiver in ingredients(method, decider) for decider in deciders)


def _flags(routine: Routine, call: Node) -> list[int]:
    """The arguments that may say whether to mark: all but the first, which is what gets marked."""
    return list(call.args[2:])


def _marks_one_of_many(routine: Routine, node: Node) -> bool:
    """`messages[-1][...] = marker` on a parameter: the caller's loop, if any, is over requests."""
    target = node.args[0] if node.op == "put" else NONE
    while target != NONE and routine.nodes[target := unwrap(routine, target)].op in ("get", "index"):
        step = routine.nodes[target]
        if step.op == "index" and routine.nodes[unwrap(routine, step.args[0])].op != "get":
            return True
        target = step.args[0]
    return False


def _is_selective(frame: Frame, deciders: list[int], loop: int) -> bool:
    """Whether a position, a count, a one-off role or the element's own flag decides."""
    routine = frame.routine
    for decider, index in ((each, index) for each in deciders for index in ingredients(routine, each)):
        node, is_per_element = routine.nodes[index], tests_element(routine, decider)
        if node.op == "carried" or (node.op == "operator" and node.value in ("<", "<=", ">", ">=")):
            return True
        if (
            node.op == "operator"
            and node.value in ("is", "is not")
            and constant(routine, node.args[1]) is None
            and routine.nodes[node.args[1]].op != "const"
        ):
            return True
        if node.op == "operator" and node.value == "==" and _singles_out(routine, node):
            return True
        if node.op == "element" and _counts(routine, node) and _position_is_read(routine, index, deciders):
            return True
        if node.op == "call" and "cache" in last_name(routine, index).lower() and _reads_element(frame, node):
            return True
        if node.op == "name" and _is_marked_kind(frame, str(node.value)):
            return True
        if node.op == "bind" and "cache" in str(node.value).lower() and _is_unpacked(routine, index):
            return True
        if node.op in ("get", "const") and isinstance(node.value, str):
            is_of_each = _is_of_element(routine, node) if node.op == "get" else loop == NONE or is_per_element
            is_own_flag = "cache" in node.value.lower() and is_of_each
            if is_own_flag or node.value.lower() in ("system", "developer"):
                return True
    return False


def _is_marked_kind(frame: Frame, name: str) -> bool:
    """The element is itself a marker, or of a class such as `CachedBlock`."""
    return frame.walk.models.says("marker", name) or name.startswith(("Cached", "Cacheable"))


def _is_unpacked(routine: Routine, index: int) -> bool:
    """`for text, cacheable in sections`"""
    part = routine.nodes[unwrap(routine, index)]
    return part.op in ("index", "get") and routine.nodes[unwrap(routine, part.args[0])].op == "element"


def _singles_out(routine: Routine, comparison: Node) -> bool:
    """The element itself, and no field that many may share, must equal something."""
    return any(routine.nodes[unwrap(routine, side)].op == "element" for side in comparison.args)


def _reads_element(frame: Frame, call: Node) -> bool:
    """`cache_point_of(block)` hands on a marker that the element already has."""
    routine, says = frame.routine, frame.walk.models.says
    return any(
        routine.nodes[part].op == "element" or says("message_part", last_name(routine, part))
        for given in call.args[1:2]
        for part in ingredients(routine, given, 6)
    )


def _counts(routine: Routine, element: Node) -> bool:
    iterable = routine.nodes[element.args[0]].args[0]
    return iterable != NONE and any(
        routine.nodes[index].op == "call"
        and last_name(routine, routine.nodes[index].args[0]) in ("enumerate", "range", "entries")
        for index in ingredients(routine, iterable)[:6]
    )


def _lists_positions(routine: Routine, loop: int) -> bool:
    """`for at in picked: mark(messages[at])`, where other code did the picking."""
    keys = subscripts(routine)
    paired = [routine.nodes[unwrap(routine, key.args[0])] for key in keys if key.op == "index"]  # `for at, why in`
    if any(version.op in ("looped", "slice") for version in _versions(routine, routine.nodes[loop].args[0])):
        return any(pair.op == "element" and pair.args[0] == loop for pair in paired)
    return any(key.op == "element" and key.args[0] == loop and not _counts(routine, key) for key in (*paired, *keys))


def _position_is_read(routine: Routine, element: int, deciders: list[int]) -> bool:
    """The counter is compared, rather than only used to fetch the element."""
    nodes = [routine.nodes[index] for decider in deciders if decider != NONE for index in ingredients(routine, decider)]
    compared = (operand for node in nodes if node.op in ("operator", "list") for operand in node.args)
    for operand in (unwrap(routine, operand) for operand in compared):
        part = routine.nodes[operand]
        if operand == element or (
            part.op == "index" and part.args[0] == element and constant(routine, part.args[1]) == 0
        ):
            return True
    return False


def _is_of_element(routine: Routine, node: Node) -> bool:
    owner = routine.nodes[unwrap(routine, node.args[0])]
    return not (owner.op == "name" or (owner.op in ("param", "carried") and owner.value in (*RECEIVERS, "cls")))


def _is_short(frame: Frame, loop: Node, limit: int) -> bool:
    routine = frame.routine
    says = frame.walk.models.says
    versions = _versions(routine, loop.args[0])
    if says("few", last_name(routine, loop.args[0])) and all(version.op != "looped" for version in versions):
        return True
    if any(says("marker", word) for word in _words_behind(routine, loop.args[0])):
        return True  # those that have a breakpoint already
    pending = [unwrap(routine, loop.args[0])]
    for index in pending:
        node = routine.nodes[index]
        if (
            node.op == "call"
            and len(node.args) > 1
            and last_name(routine, node.args[0]) in ("reversed", "enumerate", "sorted", "list")
        ):
            pending.append(unwrap(routine, node.args[1]))
        elif node.op == "looped" and LEAVES_EARLY in routine.nodes[node.args[0]].names:
            return True  # filled until there are enough
        elif node.op == "choice" and node.args[0] != NONE and {"len", "length"} & set(words_in(routine, node.args[0])):
            pending += _new_sides(routine, node, pending)  # cut only if it is too long
        elif _is_slice(frame, node):
            return True
    items = sequences.listing(frame.walk, frame.walk.semantics.collection(frame, loop.args[0])).items
    return 0 < sum(item.repeats for item in items) <= limit  # with none, the callers that fill it were not found


def _is_slice(frame: Frame, node: Node) -> bool:
    """`range(len(messages) - 2, len(messages))` is one too, but not `range(len(messages) - 1, -1, -1)`."""
    callee = last_name(frame.routine, node.args[0]) if node.op == "call" else ""
    if callee == "range":
        return len(node.args) == 3 and from_end(frame, node.args[1]) is not None
    return "slice" in (node.op, callee)


def _versions(routine: Routine, index: int) -> Iterator[Node]:
    """What a variable may hold after the branches that assign it."""
    pending = [unwrap(routine, index)]
    for current in pending:
        if (node := routine.nodes[current]).op == "choice":
            pending += _new_sides(routine, node, pending)
        else:
            yield node


def _new_sides(routine: Routine, choice: Node, known: list[int]) -> list[int]:
    sides = dict.fromkeys(unwrap(routine, side) for side in choice.args[1:])
    return [side for side in sides if side != NONE and side not in known]


def _words_behind(routine: Routine, iterable: int) -> Iterator[str]:
    """The words of an expression, and of the filters of the lists that it is made from."""
    yield from words_in(routine, iterable)
    for index in ingredients(routine, iterable):
        if routine.nodes[index].op == "choice":
            yield from words_in(routine, routine.nodes[index].args[0])


def _is_overwritten(routine: Routine, block: int) -> bool:
    """A new block that only a variable holds is replaced by the next pass's."""
    holders, is_carried = [block], False
    for current in holders:
        node = routine.nodes[current]
        if node.op not in _HOLDS or SPREAD in node.names:
            return False
        users = [user for user in routine.users.get(current, ()) if user not in holders]
        is_carried |= any(routine.nodes[user].op in _BETWEEN_PASSES for user in users)
        holders += [user for user in users if routine.nodes[user].op not in _BETWEEN_PASSES]
    return is_carried


def _varying(routine: Routine, deciders: list[int]) -> list[int]:
    """What is settled before a loop cannot pick among its elements."""
    return [
        decider
        for decider in deciders
        if decider != NONE
        and any(routine.nodes[at].op in ("element", "carried") for at in ingredients(routine, decider))
    ]
