"""What tool results cost after they arrive: the next request writes one, and each later one reads it again."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate

from prefixlint.core.prices import Prices
from prefixlint.traffic.usage.costs import MILLION
from prefixlint.traffic.usage.records import Conversation, Period, Reply, Reread, ToolResult

KEPT_RESULTS = 10
"""For each conversation. Twice what the report lists, as a fork adds to the count of a result that it copied."""


def heaviest_results(conversation: Conversation, period: Period) -> list[ToolResult]:
    replies, results = conversation.replies, conversation.results
    if len(results) <= KEPT_RESULTS:
        return results
    starts = _compactions(replies)
    asked = range(len(replies) + 1) if period == Period() else [0, *accumulate(r.time in period for r in replies)]

    def weight(result: ToolResult) -> int:
        first, end = _readers(result, starts)
        return result.tokens * (asked[end] - asked[first]) if first < end else 0

    return sorted(results, key=weight, reverse=True)[:KEPT_RESULTS]


def charge_rereads(conversation: Conversation, counted: list[bool], paid: list[Prices | None]) -> Iterator[Reread]:
    """Only `counted` replies are charged: the others are copies, or outside the period."""
    if not conversation.results:
        return
    replies = conversation.replies
    prices = [each.read if each and counts else 0 for each, counts in zip(paid, counted, strict=True)]
    starts = _compactions(replies)
    for result in conversation.results:
        readers = slice(*_readers(result, starts))
        if count := counted[readers].count(True):
            yield Reread(result, count, sum(prices[readers]) * result.tokens / MILLION)


def _compactions(replies: list[Reply]) -> list[int]:
    """The positions at which the history starts afresh, and the end."""
    return [*(index for index, reply in enumerate(replies) if reply.compacted), len(replies)]


def _readers(result: ToolResult, compactions: list[int]) -> tuple[int, int]:
    """The span of replies that read a result again. What came just before a compaction went into the summary."""
    return result.position + 1, compactions[bisect_left(compactions, result.position)]
