"""Code that cuts or edits a history by counting from its end, so that the change moves with each turn."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..flow import calls, sequences
from ..flow.frames import Frame, Ref
from ..flow.ir import NONE, RECEIVERS, Node
from ..flow.project import Routine
from ..flow.syntax import (
    constant,
    guards,
    ingredients,
    keyword,
    last_name,
    loops,
    spelling,
    subscripts,
    unwrap,
    words_in,
)
from ..flow.values import constants

_DROPS_OLDEST = ("popleft", "shift", "__delslice__", "splice", "pop")
_BEFORE: dict[object, tuple[str, ...]] = {"if": ("<", "<="), "unless": (">", ">=")}
_PAST: dict[object, tuple[str, ...]] = {"if": (">", ">="), "unless": ("<", "<=")}
_AMONG: dict[object, str] = {"if": "in", "unless": "not in"}
_EDITED_KEYS = ("content", "text", "output", "parts")
_MOST_HANDOVERS = 6
_TURN = 2


@dataclass
class Window:
    index: int
    """The node that cuts or edits."""
    starts: list[int]
    """The nodes that hold the history afterwards."""
    kept: int = NONE
    """The node that says how many messages are left alone."""
    is_edit: bool = False


def windows_in(frame: Frame) -> Iterator[Window]:
    routine = frame.routine
    for index, node in enumerate(routine.nodes):
        if (parts := _as_slice(routine, node)) and (_is_history(frame, parts[0]) or _is_sent(routine, index)):
            _, start, end = parts
            kept = from_end(frame, start) if end == NONE else None
            if (
                kept is not None
                and not _is_one(frame, kept)
                and not _is_partitioned(frame, parts[0])
                and not _holds_positions(frame, parts[0])
                and not _gives_positions(routine, index)
                and not _is_share(routine, kept)
            ):
                yield Window(index, [index], kept)
        elif node.op == "call" and last_name(routine, node.args[0]) == "deque" and "maxlen" in node.names:
            if routine.nodes[limit := keyword(node, "maxlen")].value != "maxlen":  # a copy's limit is no new cause
                yield Window(index, [index], limit)
        elif node.op == "call" and _drops_oldest(frame, node):
            yield Window(index, [user for user in routine.users.get(index, ()) if routine.nodes[user].op == "touch"])
        if node.op == "guard" and (window := _edit_under(frame, index)):
            yield window


def is_cut_again(frame: Frame, window: Window, later: Frame, index: int) -> bool:
    """Whether a later node keeps a tail that may be as short, which hides the first cut."""
    parts = _as_slice(later.routine, later.routine.nodes[index])
    kept = from_end(later, parts[1]) if parts and parts[2] == NONE else None
    if kept is None or window.is_edit:
        return False
    first, second = _count(frame, window.kept), _count(later, kept)
    return first is None or second is None or second <= first


def _count(frame: Frame, index: int) -> int | None:
    count = (constants(frame[index]) or [None])[0] if index != NONE else None
    return abs(count) if isinstance(count, int) else None


def _as_slice(routine: Routine, node: Node) -> tuple[int, int, int] | None:
    if node.op == "slice":
        return node.args[0], node.args[1], node.args[2]
    if node.op == "call" and (callee := routine.nodes[node.args[0]]).op == "get" and callee.value == "slice":
        start, end, *_ = (*node.args[1:], NONE, NONE)
        return callee.args[0], start, end
    return None


def _is_history(frame: Frame, index: int) -> bool:
    routine, says = frame.routine, frame.walk.models.says
    if any(says("history", word) for word in words_in(routine, index)[:6]):
        return True
    node = routine.nodes[unwrap(routine, index)]
    if node.op == "looped":  # a list that is filtered or converted from the history
        return says("history", last_name(routine, routine.nodes[node.args[0]].args[0]))
    is_own = node.op == "get" and last_name(routine, node.args[0]) in RECEIVERS
    keeper = routine.cls.name if is_own and routine.cls else ""
    return says("keeps_history", keeper) and says("entries", str(node.value))


def _is_sent(routine: Routine, index: int, depth: int = 0) -> bool:
    """Whatever a list is called, it is a history once it is given as `messages`."""
    for at in routine.users.get(index, ()) if depth < _MOST_HANDOVERS else ():
        user = routine.nodes[at]
        if user.op == "call" and "messages" in user.names and keyword(user, "messages") == index:
            return True
        if user.op in ("bind", "choice", "touch") and _is_sent(routine, at, depth + 1):
            return True
    return False


def _holds_positions(frame: Frame, index: int) -> bool:
    """`[at for at, message in enumerate(messages) if ...]` is named after messages, and holds none."""
    routine = frame.routine
    built = routine.nodes[unwrap(routine, index)]
    if built.op != "looped" or (iterable := routine.nodes[built.args[0]].args[0]) == NONE:
        return False
    items = sequences.listing(frame.walk, frame[index]).items if last_name(routine, iterable) == "enumerate" else ()
    return bool(items) and all(isinstance(item.value, Ref) and _is_first_of_pair(item.value) for item in items)


def _gives_positions(routine: Routine, cut: int) -> bool:
    """`for at in marked[-3:]: messages[at]`"""
    keys = subscripts(routine)
    return any(key.op == "element" and unwrap(routine, routine.nodes[key.args[0]].args[0]) == cut for key in keys)


def _is_share(routine: Routine, kept: int) -> bool:
    """Half of the history is no fixed count. It is what is left after a cut in one step."""
    nodes = (routine.nodes[part] for part in ingredients(routine, kept, 12))
    return any(
        node.op == "operator" and node.value in ("/", "//") and _is_length(routine, node.args[0]) for node in nodes
    )


def _is_first_of_pair(value: Ref) -> bool:
    routine = value.frame.routine
    read = routine.nodes[unwrap(routine, value.node)]
    is_first = read.op == "index" and constant(routine, read.args[1]) == 0
    return is_first and routine.nodes[unwrap(routine, read.args[0])].op == "element"


def _is_one(frame: Frame, kept: int) -> bool:
    return kept != NONE and constant(frame.routine, kept) in (1, -1)


def _is_length(routine: Routine, index: int) -> bool:
    node = routine.nodes[unwrap(routine, index)]
    return (node.op == "get" and node.value == "length") or (
        node.op == "call" and last_name(routine, node.args[0]) == "len"
    )


def _is_measured(routine: Routine, count: int) -> bool:
    """Where a loop stopped, as one that adds up sizes does, is no fixed count. Nor is the length of another list."""
    terms = [unwrap(routine, count)]
    for term in terms:
        node = routine.nodes[term]
        parts = node.args if node.op == "operator" else node.args[1:] if node.op == "choice" else ()
        terms += {unwrap(routine, part) for part in parts} - {NONE, *terms}
    return _is_length(routine, count) or any(routine.nodes[term].op == "looped" for term in terms)


def from_end(frame: Frame, index: int, depth: int = 0) -> int | None:
    """If a position is counted from the end, the node of the count (NONE when it lies in another function)."""
    routine = frame.routine
    if index == NONE or (index := unwrap(routine, index)) == NONE or depth > 4:
        return None
    node = routine.nodes[index]
    if node.op == "const":
        return index if isinstance(node.value, int) and node.value < 0 else None
    if node.op == "operator" and node.value == "negate":
        return None if _is_measured(routine, node.args[0]) else node.args[0]
    if node.op == "operator" and node.value == "*" and from_end(frame, node.args[0], depth + 1) is not None:
        return index  # two messages for each turn
    if node.op == "operator" and node.value == "-" and _is_length(routine, node.args[0]):
        # A count that is itself measured, or rounded to a step, does not slide one by one.
        is_plain = not any(
            routine.nodes[part].op in ("looped", "carried") or _is_length(routine, part)
            for part in ingredients(routine, node.args[1])
        )
        return node.args[1] if is_plain else None
    if node.op == "choice" or (node.op == "call" and last_name(routine, node.args[0]) == "max"):
        return next((kept for part in node.args[1:] if (kept := from_end(frame, part, depth + 1)) is not None), None)
    if node.op == "call":
        for function in calls.functions_behind(frame, node.args[0]):
            if from_end(frame.walk.aside(function.routine), function.routine.function.result, depth + 1) is not None:
                return NONE
    return None


def _is_partitioned(frame: Frame, subject: int) -> bool:
    """The older part is taken too, to be summarised or kept, so this is no plain window."""
    routine, name = frame.routine, spelling(frame.routine, subject)
    slices = filter(None, (_as_slice(routine, node) for node in routine.nodes))
    return any(spelling(routine, other) == name and from_end(frame, end) is not None for other, _, end in slices)


def _drops_oldest(frame: Frame, call: Node) -> bool:
    routine, callee = frame.routine, frame.routine.nodes[call.args[0]]
    if callee.op != "get" or callee.value not in _DROPS_OLDEST or not _is_history(frame, callee.args[0]):
        return False
    position = constant(routine, call.args[1]) if len(call.args) > 1 else None
    is_from_start = callee.value == "__delslice__" and position is None and routine.nodes[call.args[1]].op == "const"
    is_front = callee.value in ("popleft", "shift") or position in (0, 1) or is_from_start
    innermost = next((guard for _, guard in guards(routine, call)), None)
    if innermost and innermost.value == "while" and "role" in words_in(routine, innermost.args[0]):
        return False  # it only moves the start of a cut on to a user's message
    limit = count_limit(frame, call) if is_front else None
    return limit is not None and constant(routine, limit) not in (0, 1)  # these only ask whether there is one to drop


def count_limit(frame: Frame, node: Node) -> int | None:
    """The node of N, where the code runs only if `len(history) > N`."""
    routine = frame.routine
    for _, guard in guards(routine, node):
        for index in ingredients(routine, guard.args[0])[:8] if guard.args[0] != NONE and guard.value != "for" else ():
            test = routine.nodes[index]
            if test.op == "operator" and test.value in (">", ">=", "<", "<=") and _is_length(routine, test.args[0]):
                return test.args[1]
    return None


def is_same_count(frame: Frame, first: int, second: int) -> bool:
    """Whether two counts are within a turn of each other, as far as can be told."""
    routine = frame.routine
    counts = _count(frame, first), _count(frame, second)
    if counts[0] is not None and counts[1] is not None:
        return abs(counts[0] - counts[1]) <= _TURN
    if _scalings(routine, first) != _scalings(routine, second) or has_slack(frame, first) > has_slack(frame, second):
        return False
    names = [{word for word in words_in(routine, index)[:2] if word not in RECEIVERS} for index in (first, second)]
    return bool(names[0] & names[1])


def has_slack(frame: Frame, limit: int) -> bool:
    """`LIMIT + SLACK`: more is added to it than a turn or the system message."""
    routine = frame.routine
    node = routine.nodes[unwrap(routine, limit)]
    if node.op != "operator" or node.value != "+":
        return False
    counts = (_count(frame, term) for term in node.args)
    return not any(_is_length(routine, term) for term in node.args) and all(n is None or n > _TURN for n in counts)


def _scalings(routine: Routine, count: int) -> set[str]:
    return {"*", "/", "//"} & {routine.nodes[part].value for part in ingredients(routine, count)[:6]}


def _edit_under(frame: Frame, guard_index: int) -> Window | None:
    """A loop over all but the last N messages that replaces their content."""
    routine, guard = frame.routine, frame.routine.nodes[guard_index]
    if guard.args[0] == NONE or guard.value not in ("for", "if", "unless"):
        return None
    cut, kept = _older_part(frame, guard)
    if kept is None or _is_one(frame, kept) or not (guard.value == "for" or loops(routine, guard)):
        return None
    inside = [
        node for node in routine.nodes[guard_index:] if any(index == guard_index for index, _ in guards(routine, node))
    ]
    edits = (node.op == "put" and constant(routine, node.args[1]) in _EDITED_KEYS for node in inside)
    copies = (
        node.op == "record" and "**" in node.names and not set(_EDITED_KEYS).isdisjoint(node.names) for node in inside
    )
    if not any(edits) and not any(copies):
        return None
    own_loops = {guard_index, *loops(routine, guard)}
    built = [index for index, node in enumerate(routine.nodes) if node.op == "looped" and node.args[0] in own_loops]
    histories = [
        index
        for index, node in enumerate(routine.nodes)
        if node.op in ("param", "get") and frame.walk.models.says("history", str(node.value))
    ]
    return Window(cut, [*built, *histories], kept, is_edit=True)


def _counts_back(frame: Frame, index: int) -> bool:
    """A message's age: its position taken from the length, or a count in a loop from the newest to the oldest."""
    routine = frame.routine
    age = routine.nodes[unwrap(routine, index)]
    if age.op == "operator" and age.value == "-" and _is_length(routine, age.args[0]):
        return any(routine.nodes[part].op == "element" for arg in age.args[1:] for part in ingredients(routine, arg))
    for node in (routine.nodes[part] for part in ingredients(routine, index)[:8]):
        if node.op == "operator" and node.value == "+" and constant(routine, node.args[-1]) == 1:
            iterables = (routine.nodes[loop].args[0] for loop in loops(routine, node))
            return any(last_name(routine, each) == "reversed" and _is_history(frame, each) for each in iterables)
    return False


def _older_part(frame: Frame, guard: Node) -> tuple[int, int | None]:
    routine = frame.routine
    for index in ingredients(routine, guard.args[0])[:8]:
        node = routine.nodes[index]
        if guard.value == "for" and (parts := _as_slice(routine, node)):
            return index, from_end(frame, parts[2])
        if guard.value == "for" and node.op == "call" and last_name(routine, node.args[0]) == "range":
            return index, from_end(frame, node.args[-1])
        if node.op == "operator" and node.value == _AMONG.get(guard.value, ""):  # `position in positions[:-keep]`
            for part in ingredients(routine, node.args[1])[:6]:
                if parts := _as_slice(routine, routine.nodes[part]):
                    return part, from_end(frame, parts[2])
        if node.op == "operator" and node.value in _PAST.get(guard.value, ()) and _counts_back(frame, node.args[0]):
            return index, node.args[1]
        if node.op == "operator" and node.value in _BEFORE.get(guard.value, ()):
            return index, from_end(frame, node.args[1]) if routine.nodes[node.args[1]].op != "const" else None
    return NONE, None
