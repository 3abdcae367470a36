from collections.abc import Iterator

from ..analysis import Analysis
from .rule import Alarm, Rule, alarm_of, fetched_per_turn


def check(analysis: Analysis) -> Iterator[Alarm]:
    for exposure in analysis.exposed("state"):
        yield alarm_of(exposure, "warning", "state that changes between turns is rendered into {tier}")
    for exposure in fetched_per_turn(analysis):
        if exposure.tier != "tools" and exposure.prompt.replays_earlier_turns:
            yield alarm_of(exposure, "warning", "what is fetched or measured for each turn is rendered into {tier}")
    for exposure in analysis.exposed("turn"):
        if exposure.prompt.is_turn_of(exposure.flow.taint):
            yield alarm_of(exposure, "error", "a turn counter changes {tier} on every turn")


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
