from collections.abc import Iterator

from ..analysis import Analysis
from .rule import Candidate, Rule, candidate_of


def check(analysis: Analysis) -> Iterator[Candidate]:
    for placed in analysis.in_prefix("order", "key-order"):
        candidate = candidate_of(
            placed, "warning", "items reach {tier} in an order that can differ between runs", at_iteration=True
        )
        candidate.is_fixable = True
        yield candidate


RULE = Rule(
    id="unstable-order",
    summary="The order of a set, a directory, finished tasks or an MCP tool listing reaches the cached prefix",
    why="Python orders a set of strings differently in each process, and nothing promises the order of a directory "
    "listing or of an MCP server's tools. Each worker and each restart then has a prefix of its own.",
    help="sort the items before they go into the prompt",
    quiet_when="the items are sorted first, or the set provably holds integers.",
    bad="""
        ALLOWED = {"math", "json", "re"}

        def reply(client, history):
            instructions = "You write Python. You may import: " + ", ".join(ALLOWED)
            return client.responses.create(model="gpt-5.5", instructions=instructions, input=history)
    """,
    good="""
        ALLOWED = {"math", "json", "re"}

        def reply(client, history):
            instructions = "You write Python. You may import: " + ", ".join(sorted(ALLOWED))
            return client.responses.create(model="gpt-5.5", instructions=instructions, input=history)
    """,
    check=check,
)
