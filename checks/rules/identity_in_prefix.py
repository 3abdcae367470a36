from collections.abc import Iterator

from ..analysis import Analysis
from ..rates.hints import OF_TURN
from .rule import Candidate, Rule, candidate_of


def check(analysis: Analysis) -> Iterator[Candidate]:
    for placed in analysis.in_prefix("identity", "user"):
        if placed.flow.source.cause == OF_TURN:
            yield candidate_of(placed, "warning", "a message's id changes {tier} on each turn")
        else:
            yield candidate_of(placed, "warning", "an identity in {tier} gives each user or session a cache of its own")
    for placed in analysis.in_prefix("profile"):
        yield candidate_of(placed, "note", "data about the user in {tier} splits the cache between users")


RULE = Rule(
    id="identity-in-prefix",
    summary="A user, session, chat or tenant identity is in the shared system text or tools",
    why="Everything from the identity on is cached apart for each user or session, so each of them pays to write "
    "the instructions that they all share.",
    help="send it in a message, or in a system block after the shared part's breakpoint",
    quiet_when="it follows the breakpoint of the shared part, or is in a message, metadata or a cache key.",
    bad="""
        def reply(client, history, user_id):
            instructions = f"You are a support agent. The customer is {user_id}."
            return client.responses.create(model="gpt-5.5", instructions=instructions, input=history)
    """,
    good="""
        def reply(client, history, user_id):
            about = {"role": "user", "content": f"I am customer {user_id}."}
            return client.responses.create(
                model="gpt-5.5", instructions="You are a support agent.", input=[about, *history]
            )
    """,
    check=check,
)
