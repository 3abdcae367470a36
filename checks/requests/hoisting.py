"""A system message behind the history is harmless, unless an adapter moves all system messages to the front."""

from functools import partial

from ..evaluate.uses import Stop, uses
from ..evaluate.values import Atom, atoms, shapes
from ..evaluate.walk import Walk
from ..evidence import Evidence
from ..index.project import Routine
from ..index.roles import speakers
from ..index.syntax import constant, ingredients, is_length, is_wrapper, last_name
from ..ir.nodes import LEAVES_EARLY, NONE, SPREAD
from . import context
from .breakpoints import OPT_IN_PROVIDERS, UNCACHED, project_sets_markers
from .layout import WRITTEN, RequestTemplate, content_blocks
from .parts import has_source
from .system_messages import carriers_of, content_of, is_appended, lists_among

_NEARBY_NODES = 30
_ONLY_SYSTEM, _ONLY_OTHERS = (True, False), (False, True)


def hoisted(prompt: RequestTemplate) -> RequestTemplate | None:
    """The system text that a late system message becomes."""
    frame, routine, walk = prompt.frame, prompt.frame.routine, prompt.frame.walk
    if prompt.message == NONE or not (is_appended(prompt) or _is_behind_history(prompt)):
        return None
    lists = lists_among(routine, carriers_of(frame, prompt.message))
    if not lists or context.is_added_to_kept_list(frame, lists[0]):  # a notice that is written once
        return None
    blocks = content_blocks(walk, content_of(frame, prompt.message), "system")
    may_vary = any(has_source(walk, block.content.value) for block in blocks)
    if not (route := may_vary and uses(partial(_hoists, walk), walk, routine, lists)):
        return None
    adapter = route[-1]
    step = adapter.routine.step(adapter.node, "")
    is_uncached = _waits_for_marker(adapter.routine) and not project_sets_markers(frame)
    doubt = step.doubting(Evidence.NOT_CACHED, UNCACHED) if is_uncached else None
    return RequestTemplate(frame, step, WRITTEN, blocks=blocks, is_conversation=True, doubt=doubt, is_hoisted=True)


def _is_behind_history(prompt: RequestTemplate) -> bool:
    own = set(atoms(shapes(prompt.frame[prompt.message]), Atom))
    late = (block for block in prompt.blocks if block.tier == "messages" and block.role == "system")
    return prompt.has_turns and any(not own.isdisjoint(atoms(block.item.read(), Atom)) for block in late)


def _waits_for_marker(adapter: Routine) -> bool:
    names = f"{adapter.file.path} {adapter.cls.name if adapter.cls else ''} {adapter.name}".lower()
    return any(name in names for name in (*OPT_IN_PROVIDERS, "claude"))


def _hoists(walk: Walk, stop: Stop, user: int) -> bool:
    """Whether this loop or filter gathers the system messages, in a function that gathers the others apart."""
    routine, node = stop.routine, stop.routine.nodes[user]
    if node.value not in ("for", "filter") or LEAVES_EARLY in node.names:
        return False
    if any(walk.models.says(use, routine.name) for use in ("counts_tokens", "rehearses", "compacts", "trims")):
        return False
    takes = {index: _takes(routine, index) for index in range(len(routine.nodes))}
    gathered = (index for index in routine.users.get(user, ()) if takes[index] == _ONLY_SYSTEM)
    return _ONLY_OTHERS in takes.values() and any(_is_sent_apart(routine, index) for index in gathered)


def _takes(routine: Routine, index: int) -> tuple[bool, bool] | None:
    """Whether what a loop or a filter builds has each system message, and whether it has any other."""
    node = routine.nodes[index]
    if node.op == "looped":
        return _adds(routine, node.args[2], is_system=True), _adds(routine, node.args[2], is_system=False)
    if node.op != "call" or last_name(routine, index) != "filter" or routine.nodes[node.args[-1]].op != "function":
        return None
    test = routine.siblings[int(str(routine.nodes[node.args[-1]].value))]
    if len(test.function.parameters) != 1:  # it asks for a position too
        return None
    return _may_hold(test, test.function.result, is_system=True), _may_hold(test, test.function.result, is_system=False)


def _adds(routine: Routine, after_pass: int, *, is_system: bool) -> bool:
    """Whether a pass of a loop adds such a message to a variable. A system message must be added wherever it is."""
    if after_pass == NONE or (node := routine.nodes[after_pass]).op == "carried":
        return False
    if node.op != "choice":
        return bool(node.args) and _is_from_message(routine, node.args[-1])
    condition, *sides = node.args
    outcomes = zip(sides, (True, False), strict=True)
    possible = [side for side, holds in outcomes if _may_hold(routine, condition, is_system=is_system, holds=holds)]
    is_by_position = is_system and _asks_position(routine, condition)
    return (all if is_by_position else any)(_adds(routine, side, is_system=is_system) for side in possible)


def _may_hold(routine: Routine, condition: int, *, is_system: bool, holds: bool = True) -> bool:
    if condition != NONE and (guard := routine.nodes[condition]).op == "guard":  # where a `continue` meets the rest
        if guard.value not in ("if", "unless"):
            return True
        condition, holds = guard.args[0], holds == (guard.value == "if")
    known = speakers(routine, condition, holds=holds)
    if is_system:
        return all((each.role == "system") == each.is_so for each in known)
    return not any(each.role == "system" and each.is_so for each in known)


def _asks_position(routine: Routine, condition: int) -> bool:
    """It reads the loop's counter, or what earlier passes left."""
    nodes = [routine.nodes[part] for part in ingredients(routine, condition, _NEARBY_NODES)]
    counters = (routine.nodes[node.args[0]] for node in nodes if node.op == "index")
    is_counted = any(pair.op == "element" for pair in counters) and any(node.value == 0 for node in nodes)
    return is_counted or any(node.op == "carried" for node in nodes)


def _is_from_message(routine: Routine, value: int) -> bool:
    """A flag or a count holds none of its text."""
    parts = ingredients(routine, value, _NEARBY_NODES)
    return any(routine.nodes[part].op == "element" for part in parts) and not any(
        is_length(routine, part) for part in parts
    )


def _is_sent_apart(routine: Routine, gathered: int) -> bool:
    """`next(found)` and `found[0]` drop the later ones. `found + rest` is a trimmer's, which runs on overflow."""
    holders, built = [gathered], routine.nodes[gathered]
    is_text = built.op == "looped" and isinstance(constant(routine, built.args[1]), str)
    for holder in holders:
        for index in routine.users.get(holder, ()):
            user = routine.nodes[index]
            is_picked = user.op == "index" and constant(routine, user.args[1]) == 0
            is_rejoined = SPREAD in user.names or (user.op == "operator" and user.value == "+")
            if (
                is_picked
                or (user.op == "call" and last_name(routine, index) == "next")
                or (is_rejoined and not is_text)
            ):
                return False
            if is_wrapper(user):
                holders.append(index)
    return True
