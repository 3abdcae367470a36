from collections.abc import Iterator

from ..analysis import Analysis
from ..rates.positions import is_too_short
from ..requests.breakpoints import caches_nothing
from .rule import Candidate, Rule


def check(analysis: Analysis) -> Iterator[Candidate]:
    for prompt in analysis.requests:
        size = sum(block.content.size for block in prompt.blocks if block.tier != "messages" or block.is_history)
        if caches_nothing(prompt) and not is_too_short(size, analysis.providers):
            at = prompt.step.flagged(0, "the request is sent here")
            yield Candidate("note", "this provider caches only up to a breakpoint, and the request has none", at, [at])


RULE = Rule(
    id="missing-breakpoint",
    summary="A long prefix is resent to an opt-in provider with no breakpoint",
    why="Anthropic and Bedrock cache only what a request asks them to. With no breakpoint, the same tools, system "
    "prompt and history are billed in full on every request.",
    help="add `cache_control` to the request, or to the last block that requests share",
    quiet_when="this rule is always a note, because a prefix that is sent once gains nothing from a write.",
    bad="""
        def reply(client, manual, history):
            return client.messages.create(model="claude-sonnet-5", max_tokens=500, system=manual, messages=history)
    """,
    good="""
        def reply(client, manual, history):
            return client.messages.create(
                model="claude-sonnet-5", max_tokens=500, system=manual, messages=history,
                cache_control={"type": "ephemeral"},
            )
    """,
    check=check,
)
