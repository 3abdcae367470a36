"""What about a request an expression depends on.

Conditions are many and their values are seldom wanted, so this follows names and arguments alone and enters no call.
"""

from collections.abc import Iterator

from . import callers, parameters, roles
from .frames import Frame, Ref
from .ir import AFTER_EXIT, AWAITED, CONSTRUCTOR, NONE, Node
from .project import Routine
from .syntax import asked_once, constant, guards, imported_name, ingredients, last_name, member_read, unwrap, words_in
from .trails import UNPROVEN, Trail
from .values import Taint

_MAX_HOPS = 3
_MAX_CALLS = 2
"""Past this, a result is more likely to depend on something else that it was computed from."""
_UNRELATED = 1000
_LOOKS = ("len", "bool", "str", "any", "all", "String", "Boolean")
_ASKS_IF_THERE = ("len", "isinstance", "bool", "Boolean")
_WHOLE_TESTS = ("not", "==", "!=", "in", "not in")
_TRUTH = ("test", "not", "and", "is", "is not")
_COUNTING = ("range", "count", "enumerate")
Cause = tuple[Taint, Trail]


def conditions_of(frame: Frame, index: int) -> list[int]:
    """A condition itself, or for a guard those that its own branch tests."""
    node = frame.routine.nodes[index]
    if node.op != "guard":
        return [index]
    outer = [guard for _, guard in guards(frame.routine, node) if AFTER_EXIT not in guard.names]
    return [guard.args[0] for guard in (node, *outer) if guard.value in ("if", "unless")]


def causes_of(frame: Frame, index: int, hops: int = _MAX_HOPS, calls: int = 0) -> Iterator[Cause]:
    routine, models = frame.routine, frame.walk.models
    for part, distance in _tested(frame, index, calls):
        node = routine.nodes[part]
        name = str(node.value) if node.op in ("param", "get") and not _is_callee(routine, part) else ""
        owner = last_name(routine, node.args[0]) if node.op == "get" else ""
        if kind := models.named_source(name, owner) if name else _kind_of(frame, part, node):
            if kind == "turn" and (_is_position(routine, part) or _counts_retries(frame, index)):
                continue
            if kind == "message" and models.says("reply", owner):
                continue
            if node.op != "param" or not _is_given_literal(frame, part):
                if kind == "identity" and models.says("place" if distance else "session", f"{owner}_{name}"):
                    kind = "state"  # what is kept under a session's id seldom changes within it
                if kind in ("identity", "user") and distance and _compares_amounts(routine, index):
                    kind = "state"  # so is a count or a score that is looked up for a user
                origin = (routine, node.args[0]) if kind == "turn" else name
                note = f"`{name}` comes with the request" if name else "this differs between requests"
                is_mode = kind == "identity" and node.op == "get" and _is_only_there_or_not(routine, part)
                is_mode |= kind == "message" and _is_compared_whole(routine, index, part)
                is_other_text = name == "message" and bool(owner) and not models.says("serves", owner)
                step = routine.step(node, note, UNPROVEN if distance > _MAX_CALLS or is_mode or is_other_text else 0)
                yield Taint(kind, step, cause=origin), step
        elif node.op == "param" and hops and not models.says("system_text", name):
            yield from _through_parameter(frame, part, hops - 1, distance, index)


def plain_causes_of(frame: Frame, index: int) -> Iterator[Cause]:
    """The same, but proven only where at most one call lies between."""
    return causes_of(frame, index, calls=_MAX_CALLS - 1)


def _tested(frame: Frame, index: int, calls: int) -> list[tuple[int, int]]:
    key, answers = (_tested, index, calls), frame.routine.answers
    if key not in answers:
        answers[key] = list(_distances(frame, index, calls))
    return list(answers[key])


def _distances(frame: Frame, index: int, calls: int) -> Iterator[tuple[int, int]]:
    """What an expression is computed from, each with how much computing lies between."""
    routine, distances = frame.routine, {index: calls}
    for part in ingredients(routine, index, 40):
        node, distance = routine.nodes[part], distances.get(part, _MAX_CALLS + 1)
        if distance < _UNRELATED:
            yield part, distance
        if roles.asks_listed_message(routine, node) or (node.op == "get" and _is_fixed(frame, str(node.value))):
            distance += _MAX_CALLS + 1
        elif _looks_inside_result(routine, node):
            distance += 1
        if node.op == "call":  # a method of the value itself, such as `lower`, only looks at it
            given = [argument for argument in node.args[1:] if routine.nodes[argument].op != "const"]
            is_asked = any(routine.nodes[argument].op == "param" for argument in given)  # as a store is
            distances.setdefault(node.args[0], distance + is_asked)
            distance += 0 if last_name(routine, part) in _LOOKS else max(len(given), 1)
        elif node.op == "choice" and not _picks_literal(routine, node):
            # An object that one branch touched is merged too, and owes nothing to that branch's test.
            distances.setdefault(node.args[0], _UNRELATED)
        elif node.op in ("record", "put", "looped", "list", "text"):
            distance += 1 if node.op in ("looped", "list", "text") else _MAX_CALLS + 1
        for argument in node.args:
            distances.setdefault(argument, distance)


def _is_fixed(frame: Frame, member: str) -> bool:
    """A part of a request that stays the same for its conversation."""
    return frame.walk.models.says("setting", member) or frame.walk.models.says("sort_of_chat", member)


def _picks_literal(routine: Routine, choice: Node) -> bool:
    sides = (routine.nodes[unwrap(routine, side)] for side in choice.args[1:] if side != NONE)
    return any(side.op in ("const", "text", "list", "name") for side in sides)


def _looks_inside_result(routine: Routine, node: Node) -> bool:
    """A part of what a call gave may owe nothing to any one of its arguments."""
    is_search = node.op == "operator" and node.value in ("in", "not in")
    whole = node.args[-1] if is_search else node.args[0] if node.op in ("get", "index") else NONE
    made = routine.nodes[unwrap(routine, whole)] if whole != NONE else node
    return whole != NONE and made.op == "call" and len(made.args) > 1


def _compares_amounts(routine: Routine, condition: int) -> bool:
    nodes = (routine.nodes[part] for part in ingredients(routine, condition, 6))
    return any(node.op == "operator" and node.value in ("<", "<=", ">", ">=") for node in nodes)


def _is_compared_whole(routine: Routine, condition: int, message: int) -> bool:
    """A message that must be empty, or equal a word, is a command or the answer to a question of the program's."""
    if condition == message or routine.nodes[condition].op != "operator":  # it is an argument, and no test
        return False
    index = condition
    while (index := unwrap(routine, index)) != message:
        node = routine.nodes[index]
        if node.op == "call" and len(node.args) == 1 and routine.nodes[node.args[0]].op == "get":
            index = routine.nodes[node.args[0]].args[0]  # `lower()`
        elif node.op == "operator" and node.value in _WHOLE_TESTS:
            if any(routine.nodes[other].op not in ("const", "list", "name") for other in node.args[1:]):
                return False
            index = node.args[0]
        else:
            return False
    return True


def _is_opened(routine: Routine, condition: int, parameter: int) -> bool:
    """Whether a member of a parameter is tested. Such a record holds data as often as options."""
    reads = (part for part in ingredients(routine, condition, 40) if not _is_callee(routine, part))
    return any(unwrap(routine, member_read(routine, routine.nodes[part])[0]) == parameter for part in reads)


def _is_callee(routine: Routine, index: int) -> bool:
    users = (routine.nodes[user] for user in routine.users.get(index, ()))
    return routine.nodes[index].op == "get" and any(user.op == "call" and user.args[0] == index for user in users)


def _is_position(routine: Routine, counter: int) -> bool:
    """A counter that picks elements walks a list, and counts no turns."""
    return any(node.op == "index" and unwrap(routine, node.args[1]) == counter for node in routine.nodes)


def _counts_retries(frame: Frame, condition: int) -> bool:
    """A request that is sent again after a failure is no new turn."""
    return any(frame.walk.models.says("retries", word) for word in words_in(frame.routine, condition))


def _is_only_there_or_not(routine: Routine, read: int) -> bool:
    """Whether a record has an id at all tells what sort of conversation this is, and not whose."""
    users = (routine.nodes[user] for user in routine.users.get(read, ()))
    return all(user.op in ("guard", "choice") or (user.op == "operator" and user.value in _TRUTH) for user in users)


def _kind_of(frame: Frame, index: int, node: Node) -> str | None:
    routine, models = frame.routine, frame.walk.models
    if node.op == "call":
        if last_name(routine, node.args[0]) == "len" and len(node.args) > 1:
            return "state" if models.says("history", last_name(routine, node.args[1])) else None
        source = models.source(imported_name(routine, node.args[0]))
        return source.kind if source and source.kind not in ("order", "date", "retrieved") else None
    if node.op == "index" and constant(routine, node.args[1]) == -1:
        return "message" if models.says("history", last_name(routine, node.args[0])) else None
    if node.op == "carried":
        step = routine.nodes[unwrap(routine, node.args[2])]
        return (
            "turn" if step.op == "operator" and step.value == "+" and routine.nodes[step.args[-1]].value == 1 else None
        )
    if node.op == "element" and (iterable := routine.nodes[node.args[0]].args[0]) != NONE:
        counter = routine.nodes[unwrap(routine, iterable)]
        is_counted = counter.op == "call" and last_name(routine, counter.args[0]) in _COUNTING[:2]
        return "turn" if is_counted and "len" not in words_in(routine, iterable) else None
    return None


def _is_given_literal(frame: Frame, index: int) -> bool:
    declared, position = parameters.declaration(frame.routine, index)
    if frame.arguments is None:
        return False
    given = frame.arguments.given(declared.name, position)
    if not isinstance(given, Ref):
        return given is None
    op = given.frame.routine.nodes[given.node].op
    return op == "const" or (op == "param" and _is_given_literal(given.frame, given.node))


def _through_parameter(frame: Frame, index: int, hops: int, distance: int, condition: int) -> Iterator[Cause]:
    routine, walk = frame.routine, frame.walk
    declared, position = parameters.declaration(routine, index)
    if position == -1 or routine.name == CONSTRUCTOR or walk.models.says("setting", declared.name):
        return
    calls = [frame.arguments] if frame.arguments else [site.arguments for site in callers.callers_of(walk, routine)]
    if not calls and not frame.depth and callers.is_uncalled(walk, routine):
        is_data = (
            distance > 0
            or _is_opened(routine, condition, index)
            or walk.models.says("history", declared.name)
            or walk.models.says("builds_request", declared.name)
        )
        step = routine.step(routine.nodes[index], f"`{declared.name}` comes with each call", UNPROVEN * is_data)
        yield Taint("input", step, cause=routine), step
    for arguments in calls:
        given = arguments.given(declared.name, position)
        if isinstance(given, Ref):
            cost = 0 if frame.arguments else 1
            for taint, trail in causes_of(given.frame, given.node, max(hops - cost, 0), distance):
                yield taint, Trail(trail, arguments.step)


def tests_element(frame: Frame, condition: int) -> bool:
    return any(frame.routine.nodes[part].op == "element" for part in ingredients(frame.routine, condition, 40))


def is_presence_test(frame: Frame, condition: int, section: list[int]) -> bool:
    """Whether a condition only asks if the values that the section inserts are there."""
    routine = frame.routine
    node = routine.nodes[condition]
    if node.op == "operator" and node.value in ("test", "not"):
        return is_presence_test(frame, node.args[0], section)
    if node.op == "operator" and node.value in ("and", "or"):
        return any(is_presence_test(frame, operand, section) for operand in node.args)
    if node.op == "operator" and node.value == "in" and isinstance(key := constant(routine, node.args[0]), str):
        reads = (routine.nodes[part] for side in section if side != NONE for part in contents(routine, side))
        return any(member_read(routine, read)[1] == key for read in reads)
    if node.op == "operator":
        is_empty = (
            len(node.args) == 2 and routine.nodes[node.args[1]].op == "const" and not routine.nodes[node.args[1]].value
        )
        is_sentinel = node.value in ("is", "is not") and last_name(routine, node.args[-1]).isupper()
        return (is_empty or is_sentinel) and is_presence_test(frame, node.args[0], section)
    if node.op == "call" and last_name(routine, node.args[0]) in _ASKS_IF_THERE and len(node.args) > 1:
        return is_presence_test(frame, node.args[1], section)
    held = routine.nodes[node.args[0]] if node.op == "bind" and node.args[0] != NONE else node
    if held.op == "operator" and held.value == "and" and is_presence_test(frame, node.args[0], section):
        return True
    if node.op == "call" and (method := routine.nodes[node.args[0]]).op == "get" and method.value in ("strip", "trim"):
        return is_presence_test(frame, method.args[0], section)
    if node.op == "get" and node.value == "length":
        return is_presence_test(frame, node.args[0], section)
    inserted = {part for side in section if side != NONE for part in contents(frame.routine, side)}
    if not inserted.isdisjoint((condition, unwrap(routine, condition))):
        return True
    # Each read of a member is a node of its own.
    is_same_read = (
        routine.nodes[part].op == node.op == "get" and routine.nodes[part].value == node.value for part in inserted
    )
    return any(is_same_read) or (node.op == "call" and any(_reads_key(frame, node, part) for part in inserted))


def _reads_key(frame: Frame, lookup: Node, index: int) -> bool:
    nodes = frame.routine.nodes
    return len(lookup.args) > 1 and isinstance(key := nodes[lookup.args[1]].value, str) and nodes[index].value == key


@asked_once
def contents(routine: Routine, index: int) -> list[int]:
    """What a value is made from, leaving out the conditions that picked it."""
    nodes, found, seen = routine.nodes, [index] if index != NONE else [], {index, NONE}
    for current in found:
        node = nodes[current]
        if node.op == "call" and node.value is AWAITED and nodes[node.args[0]].op == "get":
            continue  # an answer from outside is not made from the question
        parts = node.args[1:] if node.op == "choice" else node.args[:2] if node.op == "carried" else node.args
        found += [part for part in parts if part not in seen]
        seen.update(parts)
    return found
