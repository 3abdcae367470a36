from collections.abc import Iterator

from ..analysis import Analysis
from .rule import Candidate, Rule, candidate_of, conditions_in


def check(analysis: Analysis) -> Iterator[Candidate]:
    for placed, subject in conditions_in(analysis, "tools"):
        yield candidate_of(placed, "warning", f"{subject} decides which tools are sent")
    # Where the walk saw the very condition that picks them, that is the finding.
    explained = {
        id(placed.prompt) for placed, _ in conditions_in(analysis, "tools") if placed.flow.root.kind == "message"
    }
    for placed in analysis.in_prefix("retrieved"):
        is_of_turns = placed.flow.root.kind != "turn" or placed.prompt.is_turn_of(placed.flow.root)
        if placed.tier == "tools" and is_of_turns and id(placed.prompt) not in explained:
            yield candidate_of(placed, "warning", "what happens in a turn decides which tools are sent")


RULE = Rule(
    id="dynamic-tools",
    summary="The tool list depends on the user or the turn",
    why="Tools come first in the prefix, so another list loses the system prompt and the history too.",
    help="send one fixed list, and limit its use with `tool_choice` or by refusing a call; or defer the optional tools",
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
