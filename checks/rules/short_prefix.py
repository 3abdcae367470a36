from collections.abc import Iterator
from math import ceil

from ..analysis import Analysis
from ..evaluate.values import constants
from ..requests.breakpoints import OPT_IN_PROVIDERS, may_hide_markers
from .rule import Candidate, Rule

_FEWEST_BYTES_PER_TOKEN = 3
"""For `cl100k_base`; prose has over four."""
_TOOL_PREAMBLE_TOKENS = 500


def check(analysis: Analysis) -> Iterator[Candidate]:
    for prompt in analysis.requests:
        if prompt.provider not in OPT_IN_PROVIDERS or not prompt.marked or prompt.has_unread_arguments:
            continue
        # A short first breakpoint is harmless when a later one is long enough.
        if prompt.marks_last_block or may_hide_markers(prompt):
            continue
        prefix = prompt.blocks[: prompt.marked[-1] + 1]
        size = sum(
            block.content.size * block.item.repeats for block in prefix if block.item.repeats and block.content.size
        )
        models = [analysis.providers.model(str(name)) for name in constants(prompt.read_model()) or ["claude"]]
        minimum = min(model.minimum_tokens or analysis.providers.lowest_minimum("anthropic") for model in models)
        tokens = size / _FEWEST_BYTES_PER_TOKEN * max(model.token_ratio[1] for model in models)
        tokens += _TOOL_PREAMBLE_TOKENS if any(block.tier == "tools" for block in prefix) else 0
        if tokens < minimum:
            marker = prefix[-1].marker
            at = ((marker and marker.step) or prompt.step).flagged(0, "the last breakpoint is here")
            message = (
                f"the marked prefix has at most {ceil(tokens):,} tokens, and the model caches none under {minimum:,}"
            )
            yield Candidate("warning", message, at, [at, prompt.step.flagged(0, "and the request is sent here")])


RULE = Rule(
    id="short-prefix",
    summary="A marked prefix is provably under the model's minimum",
    why="Below the model's minimum a breakpoint is ignored. No error says so: both cache counters just stay at zero.",
    help="put the breakpoint after more of the stable content, or remove it",
    quiet_when="the size of the prefix is unknown, or a later breakpoint may be long enough.",
    bad="""
        def reply(client, manual, question):
            system = [
                {"type": "text", "text": "Answer from the manual.", "cache_control": {"type": "ephemeral"}},
                {"type": "text", "text": manual},
            ]
            messages = [{"role": "user", "content": question}]
            return client.messages.create(model="claude-sonnet-5", max_tokens=500, system=system, messages=messages)
    """,
    good="""
        def reply(client, manual, question):
            system = [
                {"type": "text", "text": "Answer from the manual."},
                {"type": "text", "text": manual, "cache_control": {"type": "ephemeral"}},
            ]
            messages = [{"role": "user", "content": question}]
            return client.messages.create(model="claude-sonnet-5", max_tokens=500, system=system, messages=messages)
    """,
    check=check,
)
