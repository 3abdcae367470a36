"""A system message in the project's own terms: the list that it is in, and whether it opens a conversation."""

import re
from dataclasses import replace

from ..evaluate import callers, calls, sequences
from ..evaluate.frames import Frame
from ..evaluate.values import Atom, Rec, Seq, Value, atoms, has, shapes
from ..evaluate.walk import FOR_NOTES, FOR_TEXT
from ..evidence import Evidence
from ..index.project import Routine
from ..index.roles import role_named
from ..index.syntax import constant, given_names, keyword, last_name, loops, spelling, unwrap, words_in
from ..index.trails import Doubt, Step
from ..ir.nodes import NONE, SPREAD, Node
from . import context
from .layout import WRITTEN, Block, RequestTemplate, as_message, content_blocks, message_blocks

_PERSONA = re.compile(r"\s*You(?: are|'re) (?:an? |the |[A-Z{$]|\Z)")
APPENDED = "the system message at {at} may be appended to the conversation, where it costs nothing"
SHOWN = "a chat window may only show the message at {at}"
_MOST_PLACERS = 3
"""A helper with more callers makes notices for any of them."""
_CARRIERS = ("bind", "typed", "choice", "looped", "carried", "list")
_ADDS = ("append", "prepend", "insert", "extend", "splice")
_MAKES_LIST = ("list", "touch", "put", "operator", "call")


def outside_prefix(step: Step, text: str = APPENDED) -> Doubt:
    return step.doubting(Evidence.NOT_IN_PREFIX, text)


def is_appended(prompt: RequestTemplate) -> bool:
    return prompt.doubt == outside_prefix(prompt.step)


def is_system_message(frame: Frame, index: int) -> bool:
    routine, node = frame.routine, frame.routine.nodes[index]
    if node.op == "list":
        return (
            len(node.args) == 2
            and constant(routine, node.args[0]) == "system"
            and routine.nodes[node.args[1]].op != "const"
        )
    if node.op == "call" and (model := frame.walk.models.message(spelling(routine, node.args[0]))):
        if model.role:
            return model.role == "system"
        if "role" not in node.names:
            return len(node.args) > 1 and role_named(routine, node.args[1]) == "system"
    if node.op == "call" and node.names[:2] == ("", "") and constant(routine, node.args[1]) == "system":
        return frame.walk.models.says("adds_message", last_name(routine, node.args[0]))
    role = keyword(node, "role")
    return role != NONE and role_named(routine, role) == "system"


def prompt_of_message(frame: Frame, index: int, modelled: set[int]) -> RequestTemplate | None:
    routine, walk = frame.routine, frame.walk
    carriers = carriers_of(frame, index)
    users = [user for carrier in carriers for user in routine.users.get(carrier, ()) if user not in carriers]
    if not modelled.isdisjoint(users) or context.is_only_shown(frame, carriers, users):
        return None
    prompt = RequestTemplate(frame, routine.step(routine.nodes[index], ""), WRITTEN, message=index)
    consumers = [routine.nodes[user] for user in users if routine.nodes[user].op == "call"]
    lists = lists_among(routine, carriers)
    if lists and context.is_only_filed(frame, carriers, users):
        return None
    walk.grant(FOR_TEXT)
    is_added = bool(lists) and context.is_added_to_kept_list(frame, lists[0])
    if is_added:
        is_opening = opens_conversation(frame, _content_node(routine.nodes[index]), _names(frame, carriers))
        walk.grant(FOR_TEXT if is_opening else FOR_NOTES)
        return replace(
            prompt,
            blocks=content_blocks(walk, content_of(frame, index), "system"),
            doubt=None if is_opening else outside_prefix(prompt.step),
        )
    if routine.function.yields and not opens_conversation(
        frame, _content_node(routine.nodes[index]), _names(frame, carriers)
    ):
        walk.grant(FOR_NOTES)  # a generator's system messages are notices, unless one is the first of a request
    is_backwards = bool(lists) and context.is_built_backwards(routine, lists)
    if lists and not is_backwards:
        prompt.blocks = message_blocks(frame, frame[max(carriers)])
        if not _has_system(prompt.blocks):
            # After a loop, each pass's message looks like one more entry of the history.
            handed_on = [
                given for call in consumers for given in call.args[1:] if given in carriers and given >= min(lists)
            ]
            on_one_pass = [min(lists)] if loops(routine, routine.nodes[min(lists)]) else []
            layouts = (message_blocks(frame, frame[each]) for each in (*on_one_pass, *handed_on[:1]))
            prompt.blocks = next(filter(_has_system, layouts), prompt.blocks)
    senders = [call for call in consumers if walk.models.says("sends", last_name(routine, call.args[0]))]
    is_yielded = routine.function.yields and routine.function.result in carriers
    if lists and any(block.tier == "messages" and (block.role == "user" or not is_yielded) for block in prompt.blocks):
        if _grows_after_sending(frame, carriers, users):
            for block in prompt.blocks:
                block.item = block.item._replace(is_kept=block.item.is_kept or block.tier == "messages")
        prompt.is_request = not any("tools" in given_names(routine, call) for call in consumers)
        prompt.is_conversation = any(routine.nodes[user].op == "put" for user in users)
        prompt.starts_agent = any(
            walk.models.says("runs_agent", last_name(routine, call.args[0])) for call in consumers
        )
        prompt.loops = tuple(loop for call in senders for loop in loops(routine, call))
        prompt.settles = prompt.step if senders and prompt.is_request else None
        if not senders and not _has_system(prompt.blocks):
            prompt.doubt = outside_prefix(prompt.step)
        return prompt
    names = _names(frame, carriers)
    is_first = any(_puts_first(frame, index, routine.nodes[each]) for each in (*carriers, *users))
    if is_first and (turns := tuple(loop for call in senders for loop in loops(routine, call))):
        prompt.loops, prompt.is_request, prompt.is_conversation = turns, True, True
    message = routine.nodes[index]
    is_opening = opens_conversation(frame, _content_node(message), names) and not _is_stored_notice(frame, message)
    is_opening |= is_backwards and context.is_last_addition(frame, lists)
    if not is_first and not is_opening and not _is_put_first_by_caller(frame, index, carriers):
        prompt.doubt = outside_prefix(prompt.step)
    elif not senders and routine.nodes[index].op == "call" and context.is_in_interface(frame):
        prompt.doubt = outside_prefix(prompt.step, SHOWN)
    if not _has_system(prompt.blocks):
        walk.grant(FOR_NOTES if prompt.doubt else FOR_TEXT)
        prompt.blocks = content_blocks(walk, content_of(frame, index), "system")
    return prompt


def _is_put_first_by_caller(frame: Frame, message: int, carriers: list[int]) -> bool:
    """A helper returns the message, and a caller's list has only system messages in front of it."""
    routine, walk = frame.routine, frame.walk
    if routine.function.result not in carriers or routine.function.yields or context.is_message_maker(frame):
        return False
    made, sites = routine.place(routine.nodes[message].at), callers.callers_of(walk, routine)
    for site in sites if len(sites) <= _MOST_PLACERS else ():
        lists = lists_among(site.frame.routine, carriers_of(site.frame, site.index))
        for item in sequences.listing(walk, site.frame[lists[0]]).items if lists else ():
            if item.repeats != 1 or item.is_kept or as_message(walk, entry := item.read())[0] != "system":
                break
            if any(record.step and record.step.place == made for record in atoms(entry, Rec)):
                return True
    return False


def _names(frame: Frame, carriers: list[int]) -> list[str]:
    """What the function and its variables call a message."""
    routine = frame.routine
    is_for_any = frame.walk.models.says("adds_notice", routine.name) or context.is_message_maker(frame)
    variables = (str(routine.nodes[carrier].value) for carrier in carriers if routine.nodes[carrier].op == "bind")
    return [*([] if is_for_any else [routine.name]), *variables]


def _puts_first(frame: Frame, message: int, node: Node) -> bool:
    """A list with the message is stored, or the message itself is: at a position, or as the system message."""
    if node.op != "put":
        return False
    key = constant(frame.routine, node.args[1])
    is_alone = unwrap(frame.routine, node.args[2]) == message and isinstance(key, str)
    return not is_alone or frame.walk.models.says("opens_conversation", str(key))


def _is_stored_notice(frame: Frame, message: Node) -> bool:
    """A row for a conversation that has an id already is added to it, unless it is made from the system prompt."""
    says, words = frame.walk.models.says, words_in(frame.routine, _content_node(message))[:12]
    return any(says("place", name) for name in message.names) and not any(says("section", word) for word in words)


def _has_system(blocks: list[Block]) -> bool:
    return any(block.tier == "system" for block in blocks)


def _grows_after_sending(frame: Frame, carriers: list[int], users: list[int]) -> bool:
    """An agent's loop: the opening messages are built once, and all history is what their answers add."""
    routine, says = frame.routine, frame.walk.models.says
    later = (user for user in users if user > carriers[0] and routine.nodes[user].op == "call")
    sent = min((call for call in later if says("takes_turn", last_name(routine, call))), default=None)
    if sent is None:
        return False
    turns = set(loops(routine, routine.nodes[sent])) - set(loops(routine, routine.nodes[carriers[0]]))
    opening = max(carrier for carrier in carriers if carrier < min(turns, default=sent))
    return not any(block.is_history for block in message_blocks(frame, frame[opening]))


def opens_conversation(frame: Frame, content: int, names: list[str]) -> bool:
    """Whether a lone system message is the first, by what it is made from or by the names around it."""
    routine, says = frame.routine, frame.walk.models.says
    return (
        any(says("system_source", word) for word in words_in(routine, content)[:12])
        or has_persona(routine)
        or any(says("opens_conversation", name) for name in names)
    )


def has_persona(routine: Routine) -> bool:
    return any(_PERSONA.match(str(word)) for word in routine.words)


def content_of(frame: Frame, index: int) -> Value:
    given = _content_node(frame.routine.nodes[index])
    return frame[given] if given != NONE else as_message(frame.walk, frame[index])[1]()


def _content_node(message: Node) -> int:
    by_position = message.args[2] if message.op == "call" and message.names[:2] == ("", "") else NONE
    return next((given for key in ("content", "text") if (given := keyword(message, key)) != NONE), by_position)


def carriers_of(frame: Frame, message: int) -> list[int]:
    """The message, and the nodes of the same function that hold it or a list with it."""
    routine, found, lists = frame.routine, [message], set[int]()
    for current in found:
        for index in routine.users.get(current, ()):
            user, reached = routine.nodes[index], [index]
            if user.op == "call":
                method = last_name(routine, user.args[0])
                is_added = frame.walk.models.behaviour(f"?.{method}") in _ADDS
                touches = routine.users.get(index, ()) if is_added else ()
                reached = [
                    touch for touch in touches if routine.nodes[touch].op == "touch" and routine.nodes[touch].value == 0
                ]
                if not is_added and _is_put_in_list(frame, message, current, index):
                    reached = [index]
            elif user.op == "put":
                reached = [index] if user.args[0] == current or constant(routine, user.args[1]) == 0 else []
            elif user.op == "touch":
                reached = [index] if user.args[0] == current else []
            elif user.op == "list" and current in lists:  # `return messages, count` makes no longer list
                reached = [index] if (SPREAD, current) in zip(user.names, user.args, strict=False) else []
            elif user.op not in _CARRIERS and not (user.op == "operator" and user.value in ("+", "same")):
                reached = []
            lists.update(node for node in reached if current in lists or routine.nodes[node].op in _MAKES_LIST)
            found += [node for node in reached if node not in found]
    return found


def lists_among(routine: Routine, carriers: list[int]) -> list[int]:
    return [carrier for carrier in carriers[1:] if routine.nodes[carrier].op in _MAKES_LIST]


def _is_put_in_list(frame: Frame, message: int, given: int, call: int) -> bool:
    """`sent = with_opening(opening, sent)`: a helper of the project takes the lone message, and returns its list."""
    routine = frame.routine
    while (held := routine.nodes[given := unwrap(routine, given)]).op == "carried":
        given = held.args[1]
    if given != message or not calls.functions_behind(frame, routine.nodes[call].args[0]):
        return False
    own = set(atoms(shapes(frame[message]), Atom))
    items = sequences.listing(frame.walk, frame[call]).items if has(frame[call], Seq) else ()
    return any(not own.isdisjoint(atoms(item.value(), Atom)) for item in items)
