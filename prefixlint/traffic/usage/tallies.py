"""Sum a file's replies where it is read, so that the report handles a few records for each file, not thousands."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from datetime import date
from itertools import compress, groupby
from operator import itemgetter

from prefixlint.core.prices import Prices
from prefixlint.traffic.expectations import FIVE_MINUTES, HOUR
from prefixlint.traffic.usage.costs import Pricer
from prefixlint.traffic.usage.records import Conversation, Period, Reply, Summary, Tally
from prefixlint.traffic.usage.rereads import charge_rereads

GROUPINGS: dict[str, Callable[[Reply], str | None]] = {
    "day": lambda reply: None if reply.time is None else date.fromtimestamp(reply.time).isoformat(),
    "model": lambda reply: reply.model,
    "session": lambda reply: reply.session or None,
}


@dataclass(frozen=True)
class Summarizer:
    pricer: Pricer
    period: Period
    by: str | None = None
    compare_at: float | None = None

    def add(self, summary: Summary, conversation: Conversation, new: list[bool] | None = None) -> None:
        """`new` marks the replies that no earlier file holds, if some do."""
        replies = conversation.replies
        counted = new or [True] * len(replies)
        if self.period != Period():
            summary.undated += sum(reply.time is None for reply in compress(replies, counted))
            counted = [counts and reply.time in self.period for reply, counts in zip(replies, counted, strict=True)]
        paid = list(map(self.pricer.prices, replies))
        summary.rereads += charge_rereads(conversation, counted, paid)
        summary.rebuilds += [reply for reply in compress(replies, counted) if reply.cause]
        for prices, run in groupby(compress(zip(paid, replies, strict=True), counted), itemgetter(0)):
            for alike in _split(map(itemgetter(1), run), _kind):
                parts = _split(alike, self._labels) if self.by or self.compare_at is not None else [alike]
                summary.tallies += (self._tally(part, prices) for part in parts)

    def _labels(self, reply: Reply) -> tuple[str | None, bool | None]:
        group = GROUPINGS[self.by](reply) if self.by in GROUPINGS else reply.group
        return group, None if self.compare_at is None or reply.time is None else reply.time >= self.compare_at

    def _tally(self, replies: list[Reply], prices: Prices | None) -> Tally:
        sample, floor = replies[0], replies[0].floor
        tally = Tally(sample.model, prices, sample.cwd, sample.subagent, sample.first, *self._labels(sample))
        tally.reported, tally.requests = sample.reported, len(replies) * sample.is_request
        tally.overlap = sum([reply.overlap for reply in replies])
        tally.uncached = sum([reply.uncached for reply in replies])
        tally.written = sum([reply.written for reply in replies])
        tally.written_long = sum([reply.written_long for reply in replies])
        tally.read = sum([reply.read for reply in replies])
        tally.output = sum([reply.output for reply in replies])
        if times := sorted([reply.time for reply in replies if reply.time is not None]):
            tally.span = times[0], times[-1]
        if floor is not None:
            tally.floor = sum([floor if floor <= reply.read else min(floor, reply.prompt) for reply in replies])
            pauses = [reply for reply in replies if reply.gap is not None and FIVE_MINUTES < reply.gap <= HOUR]
            tally.gaps, tally.pauses = len([reply for reply in replies if reply.gap is not None]), len(pauses)
            tally.saved = sum([min(reply.lost, reply.written) for reply in pauses if reply.cause == "expiry"])
            tally.expired = sum([reply.read for reply in pauses if reply.long_lived])
        return tally


def _kind(reply: Reply) -> Hashable:
    return reply.model, reply.cwd, reply.subagent, reply.first, reply.time is None, reply.reported, reply.is_request


def _split(replies: Iterable[Reply], key: Callable[[Reply], Hashable]) -> Iterable[list[Reply]]:
    parts: defaultdict[Hashable, list[Reply]] = defaultdict(list)
    for label, run in groupby(replies, key):
        parts[label] += run
    return parts.values()
