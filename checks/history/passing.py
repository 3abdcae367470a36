"""Messages that are sent once and then left out of the history, and a system message that is kept in it again."""

from collections.abc import Iterator

from ..evaluate import members, sequences
from ..evaluate.frames import Frame
from ..evaluate.values import Rec, Value, atoms
from ..index.project import Routine
from ..index.syntax import constant, guards, last_name, spelling, unwrap, words_in
from ..index.trails import Place, Step
from ..ir.nodes import IN_PLACE, NONE, Node
from ..requests.layout import Block, RequestTemplate
from ..requests.system_messages import carriers_of, is_system_message, lists_among

_ADDS = ("append", "extend", "push")


def is_left_out(prompt: RequestTemplate, block: Block) -> bool:
    """Whether the function goes on to add the answer to a history that does not hold this message."""
    frame, routine, says = prompt.frame, prompt.frame.routine, prompt.frame.walk.models.says
    later = range(prompt.node + 1, len(routine.nodes)) if prompt.node != NONE else ()
    grown = [
        at
        for at in later
        if _grows(routine, routine.nodes[at]) and says("history", last_name(routine, routine.nodes[at].args[0]))
    ]
    own = _written_at(block.item.read())
    kept = [item.read() for at in grown for item in sequences.listing(frame.walk, frame[at]).items]
    kept += [sequences.element(frame.walk, members.stored_in(frame.walk, message, "content")) for message in kept]
    return bool(grown and own) and all(own.isdisjoint(_written_at(message)) for message in kept)


def _grows(routine: Routine, node: Node) -> bool:
    return IN_PLACE in node.names or (
        node.op == "touch" and node.value == 0 and last_name(routine, node.args[1]) in _ADDS
    )


def _written_at(message: Value) -> set[Place]:
    """The places of the literals that it was made from, before any edit."""
    layers = atoms(message, Rec)
    for layer in layers:
        layers += [base for base in atoms(layer.base, Rec) if base not in layers]
    return {layer.step.place for layer in layers if layer.step and not layer.base}


def repeated_system_messages(frame: Frame) -> Iterator[list[Step]]:
    """A system message is put ahead of a stored history, and the longer list is stored as that history."""
    routine = frame.routine
    for index, node in enumerate(routine.nodes):
        if node.op not in ("record", "call") or not is_system_message(frame, index):
            continue
        carriers = carriers_of(frame, index)
        lists = lists_among(routine, carriers)
        for store, name in _stores_as_history(frame, [held for held in carriers if lists and held >= min(lists)]):
            read = _read_behind(routine, lists, name, index)
            if read and not _asks_about(
                routine, node, {name.rpartition(".")[2], *(last_name(routine, at) for at in lists)}
            ):
                yield [
                    routine.step(node, "a system message is put first here"),
                    routine.step(read, "ahead of the stored history"),
                    routine.step(store, "and both are stored as the history here"),
                ]
                return


def _stores_as_history(frame: Frame, lists: list[int]) -> Iterator[tuple[Node, str]]:
    """`self.history = messages` or `self.history.set(messages)`"""
    routine, says = frame.routine, frame.walk.models.says
    for user in (routine.nodes[user] for held in lists for user in routine.users.get(held, ())):
        if user.op == "put" and user.args[2] in lists and says("history", key := str(constant(routine, user.args[1]))):
            yield user, f"{spelling(routine, user.args[0])}.{key}"
        elif user.op == "call" and says("stores", last_name(routine, user.args[0])):
            owner = spelling(routine, user.args[0]).rpartition(".")[0]
            yield from [(user, owner)] if "." in owner and says("history", owner.rpartition(".")[2]) else []


def _read_behind(routine: Routine, lists: list[int], history: str, message: int) -> Node | None:
    """The whole history, where it is added to the list after the message. A slice or a filter may drop the old one."""
    for made in (routine.nodes[at] for at in lists):
        added = routine.nodes[made.args[1]].args[1:] if made.op == "touch" else made.args[1:]
        for index in (unwrap(routine, at) for at in added if at > message):
            node = routine.nodes[index]
            is_whole = node.op == "get" or (node.op == "call" and len(node.args) == 1)
            if is_whole and spelling(routine, index) in (history, f"{history}.get"):
                return node
    return None


def _asks_about(routine: Routine, message: Node, names: set[str]) -> bool:
    """`if not self.history:` adds it only once."""
    tests = (guard.args[0] for _, guard in guards(routine, message) if guard.value in ("if", "unless"))
    return any(not names.isdisjoint(words_in(routine, test)[:12]) for test in tests)
