from collections.abc import Iterator

from ..analysis import Analysis
from .rule import Candidate, Rule, candidate_of, conditions_in


def check(analysis: Analysis) -> Iterator[Candidate]:
    for placed, subject in conditions_in(analysis, "system"):
        yield candidate_of(placed, "warning", f"{subject} decides what the system prompt says")


RULE = Rule(
    id="conditional-prefix",
    summary="A condition on the request decides whether a section of the system prompt appears",
    why="Each combination of sections is a prefix of its own. When the condition flips in the middle of a "
    "conversation, the whole history is processed again.",
    help="always send the section, or append it to the newest message when it applies",
    quiet_when="the condition is a setting fixed at the start, or a parameter's text is merely inserted.",
    bad="""
        def reply(client, history, question):
            instructions = "You are a support agent."
            if "refund" in question:
                instructions += " Refunds take five days."
            newest = {"role": "user", "content": question}
            return client.responses.create(model="gpt-5.5", instructions=instructions, input=[*history, newest])
    """,
    good="""
        def reply(client, history, question):
            instructions = "You are a support agent. Refunds take five days."
            newest = {"role": "user", "content": question}
            return client.responses.create(model="gpt-5.5", instructions=instructions, input=[*history, newest])
    """,
    check=check,
)
