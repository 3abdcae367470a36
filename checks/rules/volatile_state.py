from collections.abc import Iterator

from ..analysis import Analysis
from ..index.syntax import constant, unwrap
from ..index.trails import ELEMENT, ENTRY, Step, until
from ..rates.flows import Flow
from ..rates.positions import PlacedFlow
from .rule import Candidate, Rule, candidate_of


def check(analysis: Analysis) -> Iterator[Candidate]:
    for placed in analysis.in_prefix("state"):
        yield candidate_of(placed, "warning", "state that changes between turns is rendered into {tier}")
    for placed in analysis.in_prefix("message", "reply", "retrieved"):
        is_fetched = placed.kind == "retrieved"
        what = "what is fetched or measured for each turn" if is_fetched else "text from the newest turn"
        if (placed.tier != "tools" or not is_fetched) and _may_have_turns(placed):
            yield candidate_of(placed, "warning", what + " is rendered into {tier}")
    for placed in analysis.in_prefix("history"):
        if placed.tier == "system" and _is_transcript(placed.flow) and _may_have_turns(placed):
            yield candidate_of(placed, "warning", "the conversation so far is rendered into {tier}")
    for placed in analysis.in_prefix("turn"):
        if placed.prompt.is_turn_of(placed.flow.source):
            yield candidate_of(placed, "error", "a turn counter changes {tier} on every turn")


def _is_transcript(flow: Flow) -> bool:
    """Each message is put into wording, where an adapter would only hand one on."""
    writer = flow.entry and flow.entry.routine
    steps = until(flow.steps, ENTRY)
    return any(step.routine is writer and step.flags & ELEMENT for step in steps) and not any(map(_takes_first, steps))


def _takes_first(step: Step) -> bool:
    """`first = messages[0]`, which stays the same as the history grows."""
    routine, node = step.routine, step.node
    if routine is None or node is None:
        return False
    read = routine.nodes[unwrap(routine, node.args[0])] if node.op == "bind" else node
    return read.op == "index" and constant(routine, read.args[1]) == 0


def _may_have_turns(placed: PlacedFlow) -> bool:
    """A one-shot call is given its question and its data in the system text too often for that to be worth a note."""
    if placed.flow.root.kind == "turn":
        return placed.prompt.is_turn_of(placed.flow.root)
    return placed.prompt.is_declared_stable or bool(placed.prompt.marked) or not placed.prompt.is_one_shot


RULE = Rule(
    id="volatile-state",
    summary="Counters, to-do lists or retrieved memories are rendered into the cached prefix",
    why="State in the system prompt changes as the agent works, and each change loses the history behind it, just "
    "when that history is longest.",
    help="send the state in the newest message, or let a tool return it",
    quiet_when="the state is in the newest message or a tool's result.",
    bad="""
        def reply(client, history):
            instructions = f"You are a tutor. {len(history)} messages have been exchanged."
            return client.responses.create(model="gpt-5.5", instructions=instructions, input=history)
    """,
    good="""
        def reply(client, history):
            status = {"role": "user", "content": f"{len(history)} messages have been exchanged."}
            return client.responses.create(model="gpt-5.5", instructions="You are a tutor.", input=[*history, status])
    """,
    check=check,
)
