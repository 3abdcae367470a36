from collections.abc import Iterator

from ..analysis import Analysis
from ..prompts.exposures import request_conditions
from .rule import Alarm, Rule, alarm_of, fetched_per_turn


def check(analysis: Analysis) -> Iterator[Alarm]:
    for exposure, subject in request_conditions(analysis.exposed("condition"), "tools"):
        yield alarm_of(exposure, "warning", f"{subject} decides which tools are sent")
    for exposure in fetched_per_turn(analysis):
        if exposure.tier == "tools":
            yield alarm_of(exposure, "warning", "the user's message decides which tools are sent")


RULE = Rule(
    id="dynamic-tools",
    summary="The tool list depends on the user or the turn",
    why="Tools come first in the prefix, so another list loses the system prompt and the history too.",
    help="send one fixed list and refuse a forbidden call when it is made, or mark optional tools as deferred",
    quiet_when="the list is fixed at the start, or the tools that come and go have `defer_loading`.",
    bad="""
        from toolbox import REFUND, SEARCH

        def reply(client, history, user):
            tools = [SEARCH]
            if user.is_admin:
                tools.append(REFUND)
            return client.responses.create(model="gpt-5.5", tools=tools, input=history)
    """,
    good="""
        from toolbox import REFUND, SEARCH

        def reply(client, history, user):
            return client.responses.create(model="gpt-5.5", tools=[SEARCH, REFUND], input=history)
    """,
    check=check,
)
