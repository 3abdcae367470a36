from collections.abc import Iterator
from math import inf

from ..analysis import Analysis
from ..requests.breakpoints import OPT_IN_PROVIDERS
from ..requests.layout import Block
from .rule import Candidate, Rule

_MERGED_TYPES = ("tool_use", "tool_result")
"""A run of these is one position."""


def check(analysis: Analysis) -> Iterator[Candidate]:
    lookback = analysis.providers.lookback
    for prompt in analysis.requests:
        histories = [index for index, block in enumerate(prompt.blocks) if block.is_history]
        if prompt.provider not in OPT_IN_PROVIDERS or not histories:
            continue
        # The previous request wrote at the end of the history at the latest.
        start = histories[-1] + 1
        end = next(
            (index for index in prompt.marked if index >= start),
            len(prompt.blocks) - 1 if prompt.marks_last_block else None,
        )
        if end is not None and (positions := _positions(prompt.blocks[start : end + 1])) > lookback:
            marker = prompt.blocks[end].marker
            at = ((marker and marker.step) or prompt.step).flagged(0, "the next breakpoint is here")
            message = f"each turn adds {positions} blocks before its breakpoint, which looks back only {lookback}"
            yield Candidate("warning", message, at, [at, prompt.step.flagged(0, "and the request is sent here")])


def _positions(blocks: list[Block]) -> int:
    count, previous = 0, ""
    for block in blocks:
        if not block.item.is_optional and block.item.repeats not in (0, inf):
            count += (block.type != previous) if block.type in _MERGED_TYPES else int(block.item.repeats)
            previous = block.type
    return count


RULE = Rule(
    id="lookback-overrun",
    summary="Over 20 positions provably lie between two cache writes",
    why="A breakpoint looks back 20 positions for an entry that an earlier request wrote. A turn that adds more "
    "blocks than that never finds the previous one, and the history is written again.",
    help="join the blocks, or add a breakpoint within the first 20 of them",
    quiet_when="the count cannot be proved. Adjacent tool calls are one position, and so are adjacent tool results.",
    bad="""
        def reply(client, history, read_page):
            pages = [{"type": "text", "text": read_page(number)} for number in range(30)]
            return client.messages.create(
                model="claude-sonnet-5", max_tokens=500, cache_control={"type": "ephemeral"},
                messages=[*history, {"role": "user", "content": pages}],
            )
    """,
    good="""
        def reply(client, history, read_page):
            pages = "\\n".join(read_page(number) for number in range(30))
            return client.messages.create(
                model="claude-sonnet-5", max_tokens=500, cache_control={"type": "ephemeral"},
                messages=[*history, {"role": "user", "content": pages}],
            )
    """,
    check=check,
)
