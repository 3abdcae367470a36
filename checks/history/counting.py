"""Positions in a history that are counted from its end, and the counts behind them."""

from ..evaluate import calls, sequences
from ..evaluate.frames import Frame, Ref
from ..evaluate.values import constants
from ..index.project import Routine
from ..index.syntax import constant, guards, ingredients, is_length, last_name, loops, unwrap, words_in
from ..ir.nodes import LEAVES_EARLY, NONE, RECEIVERS, SPREAD, Node
from ..requests.context import is_history

_REVERSES = ("reversed", "reverse", "toReversed")
_TURN = 2
_MOST_STEPS = 4


def from_end(frame: Frame, index: int, depth: int = 0) -> int | None:
    """If a position is counted from the end, the node of the count (NONE when it lies in another function)."""
    routine = frame.routine
    if index == NONE or (index := unwrap(routine, index)) == NONE or depth > _MOST_STEPS:
        return None
    node = routine.nodes[index]
    if node.op == "const":
        return index if isinstance(node.value, int) and node.value < 0 else None
    if node.op == "operator" and node.value == "negate":
        return None if _is_measured(routine, node.args[0]) else node.args[0]
    if node.op == "operator" and node.value == "*" and from_end(frame, node.args[0], depth + 1) is not None:
        return index  # two messages for each turn
    if node.op == "operator" and node.value == "-" and is_length(routine, node.args[0]):
        # A count that is itself measured, or rounded to a step, does not slide one by one.
        is_plain = not any(
            routine.nodes[part].op in ("looped", "carried") or is_length(routine, part)
            for part in ingredients(routine, node.args[1])
        )
        return node.args[1] if is_plain else None
    if node.op == "index":  # `starts_of_turns[-3]`
        kept = from_end(frame, node.args[1], depth + 1)
        return kept if kept is not None and not is_one(frame, kept) and holds_positions(frame, node.args[0]) else None
    if node.op in ("looped", "element"):
        return _stopping_count(frame, node.args[0])
    if node.op == "choice" or (node.op == "call" and last_name(routine, node.args[0]) == "max"):
        return next((kept for part in node.args[1:] if (kept := from_end(frame, part, depth + 1)) is not None), None)
    if node.op == "call":
        for function in calls.functions_behind(frame, node.args[0]):
            if from_end(frame.walk.aside(function.routine), function.routine.function.result, depth + 1) is not None:
                return NONE
    return None


def _is_measured(routine: Routine, count: int) -> bool:
    """Where a loop stopped, as one that adds up sizes does, is no fixed count. Nor is the length of another list."""
    terms = [unwrap(routine, count)]
    for term in terms:
        node = routine.nodes[term]
        parts = node.args if node.op == "operator" else node.args[1:] if node.op == "choice" else ()
        terms += {unwrap(routine, part) for part in parts} - {NONE, *terms}
    return is_length(routine, count) or any(routine.nodes[term].op == "looped" for term in terms)


def _stopping_count(frame: Frame, loop: int) -> int | None:
    """The node of N, where a loop from the newest message to the oldest stops at the Nth."""
    routine = frame.routine
    if LEAVES_EARLY not in routine.nodes[loop].names:
        return None
    tests = (node for node in routine.nodes[loop:] if node.op == "operator" and node.value in (">", ">=", "=="))
    counts = (test.args[1] for test in tests if loop in loops(routine, test) and is_tally(frame, test.args[0], loop))
    return next((count for count in counts if constant(routine, count) != 0), None)


def is_tally(frame: Frame, index: int, loop: int) -> bool:
    """Whether a number says how many messages a loop from the newest to the oldest has met."""
    routine = frame.routine
    if not _runs_backwards(frame, loop):
        return False
    node = routine.nodes[unwrap(routine, index)]
    if node.op == "call" and is_length(routine, index):
        return any(part.op == "carried" and part.args[0] == loop for part in _versions(routine, node.args[-1]))
    if _is_first_of_element(routine, index):
        return last_name(routine, iterable := routine.nodes[loop].args[0]) == "enumerate" and (
            last_name(routine, routine.nodes[unwrap(routine, iterable)].args[1]) == "reversed"
        )
    if node.op == "carried":
        return any(_is_increment(routine, part) for part in _versions(routine, node.args[2]))
    return any(_is_increment(routine, part) for part in _versions(routine, index))


def _is_increment(routine: Routine, node: Node) -> bool:
    is_one_more = node.op == "operator" and node.value == "+" and constant(routine, node.args[-1]) == 1
    return is_one_more and any(part.op == "carried" for part in _versions(routine, node.args[0]))


def _versions(routine: Routine, index: int) -> list[Node]:
    """What a variable may hold after branches and inner loops."""
    found = [unwrap(routine, index)]
    for current in found:
        if (node := routine.nodes[current]).op in ("choice", "looped"):
            found += {unwrap(routine, side) for side in node.args[1:]} - {NONE, *found}
    return [routine.nodes[current] for current in found]


def _runs_backwards(frame: Frame, loop: int) -> bool:
    routine = frame.routine
    iterable = routine.nodes[loop].args[0]
    if routine.nodes[loop].value != "for" or iterable == NONE or not is_history(frame, iterable):
        return False
    parts = (routine.nodes[part] for part in ingredients(routine, iterable)[:8])
    made = [(last_name(routine, part.args[0]), part.args[1:]) for part in parts if part.op == "call"]
    return any(
        name in _REVERSES or (name == "range" and len(given) == 3 and constant(routine, given[2]) == -1)
        for name, given in made
    )


def as_slice(routine: Routine, node: Node) -> tuple[int, int, int] | None:
    if node.op == "slice":
        return node.args[0], node.args[1], node.args[2]
    if node.op == "call" and (callee := routine.nodes[node.args[0]]).op == "get" and callee.value == "slice":
        start, end, *_ = (*node.args[1:], NONE, NONE)
        return callee.args[0], start, end
    if node.op == "call" and last_name(routine, node.args[0]) == "islice" and len(node.args) in (3, 4):
        start, end = (NONE, *node.args[2:])[-2:]
        return node.args[1], start, NONE if routine.nodes[end].op == "const" and constant(routine, end) is None else end
    return None


def added_by(routine: Routine, node: Node) -> int:
    """What a node adds to a list, or NONE."""
    if node.op == "list" and node.names[:1] == (SPREAD,) and routine.nodes[node.args[0]].op == "carried":
        return node.args[-1]
    is_method = node.op == "call" and len(node.args) > 1 and routine.nodes[node.args[0]].op == "get"
    adds = is_method and last_name(routine, node.args[0]) in ("append", "appendleft", "insert", "push", "unshift")
    return node.args[-1] if adds else NONE


def is_newest_first(routine: Routine, index: int) -> bool:
    """Whether a list was just turned round."""
    node = routine.nodes[source := unwrap(routine, index)]
    name = last_name(routine, source) if node.op == "call" else ""
    if name in ("list", "tuple") and len(node.args) == 2:
        return is_newest_first(routine, node.args[1])
    return name in _REVERSES


def holds_positions(frame: Frame, index: int) -> bool:
    """`[at for at, message in enumerate(messages) if ...]` is named after messages, and holds none."""
    routine = frame.routine
    built = routine.nodes[unwrap(routine, index)]
    if built.op != "looped" or (iterable := routine.nodes[built.args[0]].args[0]) == NONE:
        return False
    items = sequences.listing(frame.walk, frame[index]).items if last_name(routine, iterable) == "enumerate" else ()
    reads = [item.value for item in items]
    return bool(reads) and all(isinstance(at, Ref) and _is_first_of_element(at.frame.routine, at.node) for at in reads)


def _is_first_of_element(routine: Routine, index: int) -> bool:
    read = routine.nodes[unwrap(routine, index)]
    is_first = read.op == "index" and constant(routine, read.args[1]) == 0
    return is_first and routine.nodes[unwrap(routine, read.args[0])].op == "element"


def is_share(routine: Routine, kept: int) -> bool:
    """Half of the history is no fixed count. It is what is left after a cut in one step."""
    nodes = (routine.nodes[part] for part in ingredients(routine, kept, 12))
    return any(
        node.op == "operator" and node.value in ("/", "//") and is_length(routine, node.args[0]) for node in nodes
    )


def is_one(frame: Frame, kept: int) -> bool:
    return kept != NONE and constant(frame.routine, kept) in (1, -1)


def count_of(frame: Frame, index: int) -> int | None:
    count = (constants(frame[index]) or [None])[0] if index != NONE else None
    return abs(count) if isinstance(count, int) else None


def count_limit(frame: Frame, node: Node) -> int | None:
    """The node of N, where the code runs only if `len(history) > N`."""
    routine = frame.routine
    for _, guard in guards(routine, node):
        for index in ingredients(routine, guard.args[0])[:8] if guard.args[0] != NONE and guard.value != "for" else ():
            test = routine.nodes[index]
            if test.op == "operator" and test.value in (">", ">=", "<", "<=") and is_length(routine, test.args[0]):
                return test.args[1]
    return None


def is_same_count(frame: Frame, first: int, second: int) -> bool:
    """Whether two counts are within a turn of each other, as far as can be told."""
    routine = frame.routine
    counts = count_of(frame, first), count_of(frame, second)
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
    counts = (count_of(frame, term) for term in node.args)
    return not any(is_length(routine, term) for term in node.args) and all(n is None or n > _TURN for n in counts)


def _scalings(routine: Routine, count: int) -> set[str]:
    return {"*", "/", "//"} & {routine.nodes[part].value for part in ingredients(routine, count)[:6]}
