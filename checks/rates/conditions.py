"""A condition gives its rate to the text or the tool that it selects."""

import re

from ..evaluate.calls import functions_behind
from ..evaluate.frames import Frame, Ref
from ..evaluate.parameters import NO_CALLER
from ..evaluate.values import Choice, Taint, Unknown, constants
from ..evaluate.walk import Walk
from ..evidence import Evidence
from ..index.project import Routine
from ..index.syntax import (
    asked_once,
    constant,
    contents,
    ingredients,
    is_in_handler,
    is_length,
    last_name,
    member_read,
    tests_element,
    unwrap,
    words_in,
)
from ..index.trails import ELEMENT, ENTRY, KEY, OPAQUE, Step, Trail
from ..ir.nodes import CONSTRUCTOR, NONE, Node
from ..requests.context import is_history
from ..requests.parts import Selection, measure
from .flows import Flow, Influences, influences, tests_of
from .hints import OF_SESSION
from .rarity import is_command

_PROSE = re.compile(r"[^\W\d_]{2},? [^\W\d_]|[^\x00-\u2e7f]{4}")  # two words, or a script that has no spaces
_ASKS_IF_THERE = ("len", "isinstance", "bool", "Boolean")
_MAKE_IDS = ("uuid", "secrets", "tempfile", "nanoid", "ulid")
_NEARBY_WORDS = 16
_WHOLE_TESTS = ("not", "==", "!=", "in", "not in")
_TRUTH = ("test", "not", "and", "is", "is not")


def selects_text(walk: Walk, choice: Choice) -> bool:
    """Whether a branch picks a section of a prompt, or only works out a value that later ends up in one."""
    if isinstance(choice, Selection):
        return True
    first, second = (measure(walk, side) for side in choice.sides)
    if all(literals := [constants(side) for side in choice.sides]):
        if all(len(side or ()) == 1 and isinstance((side or [None])[0], str) for side in literals):
            return literals[0] != literals[1]  # as in `"[x]" if is_done else "[ ]"`
        differs = literals[0] != literals[1] and first.wording + second.wording > 0
    else:
        is_missing = not min(first.pieces, second.pieces) or first.wording > 0
        differs = first.wording != second.wording or (first.pieces != second.pieces and is_missing)
    return differs and _picks_section(choice)


def _picks_section(choice: Choice) -> bool:
    routine, says = choice.condition.frame.routine, choice.condition.frame.walk.models.says
    if not choice.nodes:
        return not choice.is_filter
    if _own_wording(choice):
        return True
    for node in (routine.nodes[index] for index in _in_one_branch(routine, choice.nodes)):
        if _brings_prose(choice.condition.frame, node):
            return True
        if node.op in ("name", "get", "param") and (str(node.value).isupper() or says("section", str(node.value))):
            return True
        if node.op == "call" and says("section", routine.name) and len(node.args) == 1:  # a section's own builder
            return True
    return False


def _brings_prose(frame: Frame, node: Node) -> bool:
    """`support_note()` or `add_support_note(parts)`: a function with wording of its own, which is given no data."""
    is_added_to = node.op == "touch" and node.value == 1
    call = frame.routine.nodes[node.args[1]] if is_added_to else node
    if call.op != "call" or len(call.args) != 1 + is_added_to or frame.routine.nodes[call.args[0]].op == "get":
        return False
    helpers = (function.routine for function in functions_behind(frame, call.args[0]))
    return any(_prose_in_one_branch(each, (end,)) for each in helpers for end in _outputs(each))


def _outputs(routine: Routine) -> list[int]:
    return [routine.function.result, *routine.function.exits.values()]


def decided_by(choice: Choice, flags: int = ENTRY) -> Influences:
    """What a choice depends on, unless it only inserts a value where that is present."""
    frame, found = choice.condition.frame, Influences()
    routine, entry = frame.routine, choice.step.flagged(flags | KEY)
    prose = _own_wording(choice) if flags else None
    section = routine.step(prose, "this text comes and goes") if prose else None
    tests = tests_of(choice)
    if any(is_in_handler(routine, routine.nodes[test]) or _limits_retries(frame, test) for test in tests):
        entry = entry.doubted(Evidence.RARE_PATH, "the test at {at} runs only after a failure")
    for test in tests:
        if _tests_shape(frame, test) or _is_presence_test(routine, test, choice.nodes):
            continue
        behind = influences(frame.walk, [Ref(frame, part) for part in ([test] if flags else _criteria(frame, test))])
        inputs = [] if tests_element(routine, test) else [_as_input(frame, test, *each) for each in behind.gaps]
        for flow in (*behind.flows, *filter(None, inputs)):
            if _is_about_request(choice, test, flow):
                doubt = _doubt_about_test(routine, test, flow, entry)
                found.flows.append(
                    Flow(
                        Taint("condition", flow.source.step, cause=flow.source),
                        Trail(Trail(flow.trail, doubt), section) if section else Trail(flow.trail, doubt),
                    )
                )
        found.gaps += behind.gaps[:1]
    return found


def _own_wording(choice: Choice) -> Node | None:
    """The first prose that only one branch writes. A log line is never evaluated, and so does not count."""
    frame = choice.condition.frame
    own = (index for index in _prose_in_one_branch(frame.routine, choice.nodes) if index in frame.main.memo)
    return next((frame.routine.nodes[index] for index in own), None)


@asked_once
def _in_one_branch(routine: Routine, sides: tuple[int, ...]) -> list[int]:
    first, second = (set(contents(routine, side)) for side in (*sides, NONE, NONE)[:2])
    return sorted(first ^ second)


@asked_once
def _prose_in_one_branch(routine: Routine, sides: tuple[int, ...]) -> list[int]:
    literals = (index for index in _in_one_branch(routine, sides) if routine.nodes[index].op == "const")
    return [index for index in literals if _PROSE.search(str(routine.nodes[index].value))]


def _criteria(frame: Frame, test: int) -> list[int]:
    """What a filter holds its elements against, and the fields that it reads of them. The element picks nothing."""
    routine, found, pending = frame.routine, [], [test]
    for index in pending:
        node = routine.nodes[index]
        is_field = node.op in ("get", "index") and routine.nodes[unwrap(routine, node.args[0])].op == "element"
        if is_field and is_history(frame, routine.nodes[routine.nodes[unwrap(routine, node.args[0])].args[0]].args[0]):
            continue  # a converter sorts messages by their role
        if is_field or not (node.op == "guard" or tests_element(routine, index)):
            found.append(index)
        elif node.op != "element":
            is_function = node.op == "call" and routine.nodes[node.args[0]].op == "name"
            pending += [part for part in node.args[is_function:] if part != NONE and part not in pending]
    return found


def _as_input(frame: Frame, test: int, gap: Unknown, trail: Trail | None) -> Flow | None:
    """A parameter of the function that sends the request, where the project holds no caller."""
    step, says = trail.first() if trail and gap.reason == NO_CALLER else None, frame.walk.models.says
    if (
        not (trail and step and step.node and step.routine)
        or step.routine is not frame.walk.start
        or step.routine.name == CONSTRUCTOR
    ):
        return None
    name = str(step.node.value)
    if says("setting", name) or says("system_text", name):
        return None
    source = step.flagged(0, f"`{name}` comes with each call")
    parts = [frame.routine.nodes[part] for part in ingredients(frame.routine, test, 40)]
    methods = sum(node.op == "call" and len(node.args) == 1 for node in parts)  # such as `lower()`, which only looks
    is_data = sum(node.op in ("get", "index", "call", "looped") for node in parts) > 2 * methods or trail.flags & KEY
    if is_data or says("history", name) or says("builds_request", name):
        source = source.doubted(Evidence.MAY_BE_CONSTANT, f"the callers may always pass the same `{name}` at {{at}}")
    return Flow(Taint("input", source, cause=step.routine), Trail(source, trail))


def _is_about_request(choice: Choice, test: int, flow: Flow) -> bool:
    if flow.kind == "history":  # and not only a test for whether there is one, or whether it has a system message
        is_search = "system" in words_in(choice.condition.frame.routine, test)[:_NEARBY_WORDS]
        return bool(flow.trail.flags & (ELEMENT | KEY)) and not is_search
    if flow.kind == "random" and flow.source.cause == "id":  # `id(item) in seen` asks which object this is
        return False
    if flow.kind == "turn":  # a counter may walk a list, or count the retries of one request
        routine, loop = flow.source.cause
        counters = (
            at for at, node in enumerate(routine.nodes) if node.op in ("carried", "element") and node.args[0] == loop
        )
        tested = set(ingredients(routine, test, 40)) if routine is choice.condition.frame.routine else set()
        return not _counts_retries(choice.condition.frame, test) and not any(
            _is_position(routine, at) for at in counters if at in tested
        )
    return (
        bool(choice.nodes) or isinstance(choice, Selection) or flow.kind != "identity"
    )  # a user's own data is no section


def _doubt_about_test(routine: Routine, test: int, flow: Flow, entry: Step) -> Step:
    source = flow.source
    read = next((at for at in ingredients(routine, test, 40) if routine.nodes[at] is source.step.node), NONE)
    if (
        source.kind == "identity"
        and read != NONE
        and source.step.node
        and source.step.node.op == "get"
        and _is_only_there_or_not(routine, read)
    ):
        return entry.doubted(Evidence.MAY_BE_CONSTANT, "the test at {at} only asks whether there is an id")
    if source.kind == "message" and read != NONE and _is_compared_whole(routine, test, read):
        return entry.doubted(Evidence.RARE_PATH, "the test at {at} looks for a command or an empty message")
    if source.cause == OF_SESSION and flow.trail.flags & (KEY | OPAQUE):
        return entry.doubted(Evidence.LOOKUP_KEY, "what is kept for a session, as at {at}, seldom changes within it")
    if source.kind == "random" and source.cause in _MAKE_IDS:
        return entry.doubted(Evidence.LOOKUP_KEY, "the test at {at} asks about what an id names, and not about the id")
    if source.kind == "time":
        return entry.doubted(Evidence.MAY_BE_CONSTANT, "the test at {at} may seldom change its answer")
    return entry


def _tests_shape(frame: Frame, condition: int) -> bool:
    """Code that asks what sort of thing it holds is converting data, not deciding on a request."""
    routine, models = frame.routine, frame.walk.models
    node = routine.nodes[unwrap(routine, condition)]
    if models.says("sort_of_chat", last_name(routine, condition)) or is_command(models, routine, condition):
        return True
    holder, key = member_read(routine, node)
    if key in ("type", "kind"):
        return models.named_source(last_name(routine, holder)) != "user"
    if key in ("role", "status"):
        return models.says("message_part", last_name(routine, holder))
    if node.op == "call":
        return last_name(routine, node.args[0]) in ("isinstance", "isArray")
    if node.op != "operator":
        return False
    if node.value in ("and", "or"):
        return all(_tests_shape(frame, operand) for operand in node.args)
    return node.value == "matches" or _tests_shape(frame, node.args[0])


@asked_once
def _is_presence_test(routine: Routine, condition: int, section: tuple[int, ...]) -> bool:
    """Whether a condition only asks if the values that the section inserts are there."""
    node = routine.nodes[condition]
    if node.op == "operator" and node.value in ("test", "not"):
        return _is_presence_test(routine, node.args[0], section)
    if node.op == "operator" and node.value in ("and", "or"):
        return any(_is_presence_test(routine, operand, section) for operand in node.args)
    if node.op == "operator" and node.value == "in" and isinstance(key := constant(routine, node.args[0]), str):
        reads = (routine.nodes[part] for side in section if side != NONE for part in contents(routine, side))
        return any(member_read(routine, read)[1] == key for read in reads)
    if node.op == "operator":
        is_empty = (
            len(node.args) == 2 and routine.nodes[node.args[1]].op == "const" and not routine.nodes[node.args[1]].value
        )
        is_sentinel = node.value in ("is", "is not") and last_name(routine, node.args[-1]).isupper()
        is_cut = node.value in ("<", "<=", ">", ">=") and is_length(routine, node.args[0])  # a long text is shortened
        return (is_empty or is_sentinel or is_cut) and _is_presence_test(routine, node.args[0], section)
    if node.op == "call" and last_name(routine, node.args[0]) in _ASKS_IF_THERE and len(node.args) > 1:
        return _is_presence_test(routine, node.args[1], section)
    held = routine.nodes[node.args[0]] if node.op == "bind" and node.args[0] != NONE else node
    if held.op == "operator" and held.value == "and" and _is_presence_test(routine, node.args[0], section):
        return True
    if node.op == "call" and (method := routine.nodes[node.args[0]]).op == "get" and method.value in ("strip", "trim"):
        return _is_presence_test(routine, method.args[0], section)
    if node.op == "get" and node.value == "length":
        return _is_presence_test(routine, node.args[0], section)
    inserted = {part for side in section if side != NONE for part in contents(routine, side)}
    if not inserted.isdisjoint((condition, unwrap(routine, condition))):
        return True
    # Each read of a member is a node of its own.
    is_same_read = (
        routine.nodes[part].op == node.op == "get" and routine.nodes[part].value == node.value for part in inserted
    )
    return any(is_same_read) or (node.op == "call" and any(_reads_key(routine, node, part) for part in inserted))


def _reads_key(routine: Routine, lookup: Node, index: int) -> bool:
    nodes = routine.nodes
    return len(lookup.args) > 1 and isinstance(key := nodes[lookup.args[1]].value, str) and nodes[index].value == key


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


def _is_position(routine: Routine, counter: int) -> bool:
    """A counter that picks elements walks a list, and counts no turns."""
    return any(node.op == "index" and unwrap(routine, node.args[1]) == counter for node in routine.nodes)


def _counts_retries(frame: Frame, condition: int) -> bool:
    """A request that is sent again after a failure is no new turn."""
    return any(frame.walk.models.says("retries", word) for word in words_in(frame.routine, condition))


def _limits_retries(frame: Frame, condition: int) -> bool:
    """`attempt < max_retries`"""
    node = frame.routine.nodes[unwrap(frame.routine, condition)]
    if node.op == "operator" and node.value == "and":
        return any(_limits_retries(frame, operand) for operand in node.args)
    operands = node.args if node.op == "operator" and node.value in ("<", "<=", ">", ">=") else ()
    return any(frame.walk.models.says("retries", last_name(frame.routine, operand)) for operand in operands)


def _is_only_there_or_not(routine: Routine, read: int) -> bool:
    """Whether a record has an id at all tells what sort of conversation this is, and not whose."""
    users = (routine.nodes[user] for user in routine.users.get(read, ()))
    return all(user.op in ("guard", "choice") or (user.op == "operator" and user.value in _TRUTH) for user in users)
