from collections.abc import Iterator

from ..analysis import Analysis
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
    for placed in analysis.in_prefix("turn"):
        if placed.prompt.is_turn_of(placed.flow.source):
            yield candidate_of(placed, "error", "a turn counter changes {tier} on every turn")


def _may_have_turns(placed: PlacedFlow) -> bool:
    """A one-shot call is given its question and its data in the system text too often for that to be worth a note."""
    if placed.flow.root.kind == "turn":
        return placed.prompt.is_turn_of(placed.flow.root)
    return placed.prompt.is_declared_stable or not placed.prompt.is_one_shot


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
