"""What tool results cost after they arrive: the next request writes one, and each later one reads it again."""

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import accumulate

from prefixlint.traffic.usage.costs import MILLION, Pricer
from prefixlint.traffic.usage.records import Conversation, Period, Reply, ToolResult

_KEPT_PER_CONVERSATION = 10
"""Twice what the report lists, as a fork adds to the count of a result that it copied."""


@dataclass(slots=True)
class Reread:
    result: ToolResult
    count: int = 0
    cost: float = 0


def heaviest_results(conversation: Conversation, period: Period) -> list[ToolResult]:
    replies, results = conversation.replies, conversation.results
    if len(results) <= _KEPT_PER_CONVERSATION:
        return results
    reads = _later_sums(replies, [1] * len(replies) if period == Period() else [r.time in period for r in replies])
    return nlargest(_KEPT_PER_CONVERSATION, results, key=lambda result: result.tokens * reads[result.position])


def charge_rereads(conversation: Conversation, counted: list[bool], pricer: Pricer, rereads: dict[str, Reread]) -> None:
    """Only `counted` replies are charged: the others are copies, or outside the period."""
    if not conversation.results:
        return
    replies = conversation.replies
    prices = (pricer.prices(reply) if counts else None for reply, counts in zip(replies, counted, strict=True))
    reads, costs = _later_sums(replies, counted), _later_sums(replies, [p.read if p else 0 for p in prices])
    for result in conversation.results:
        if reads[result.position]:
            reread = rereads.setdefault(result.id, Reread(result))
            reread.count += int(reads[result.position])
            reread.cost += costs[result.position] * result.tokens / MILLION


def _later_sums(replies: list[Reply], values: Sequence[float]) -> list[float]:
    """For each position, the sum over the replies after it, up to the next compaction."""
    starts = [index for index, reply in enumerate(replies) if reply.compacted]
    sums = [0.0] * (len(replies) + 1)
    for start, end in zip([0, *starts], [*starts, len(replies)], strict=True):
        if end - start > 1:
            sums[start : end - 1] = reversed(list(accumulate(reversed(values[start + 1 : end]))))
    for start in starts:  # what came just before a compaction went into the summary
        sums[start] = 0
    return sums
