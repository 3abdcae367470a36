"""Add up replies, in tokens and in money."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from math import inf
from operator import attrgetter
from typing import Any

from prefixlint.core.providers import Prices, Providers
from prefixlint.traffic.usage.records import Reply

MILLION = 1e6


class Pricer:
    def __init__(self, providers: Providers) -> None:
        self.date = providers.date
        self.model = cache(providers.model)
        self._tiers = cache(self._find_tiers)

    def _find_tiers(self, name: str) -> tuple[Prices | None, float, Prices | None]:
        """A model's prices, the longest prompt that pays them, and those of a longer one."""
        model = self.model(name)
        if model.prices is None or model.surcharge is None:
            return model.prices, inf, None
        return model.prices, model.surcharge.above, model.prices_at(model.surcharge.above + 1)

    def prices(self, reply: Reply) -> Prices | None:
        plain, limit, surcharged = self._tiers(reply.model)
        return plain if reply.uncached + reply.written + reply.read <= limit else surcharged

    def read_prices(self, replies: list[Reply]) -> list[float]:
        """What each pays for reads, or zero."""
        found: list[float] = []
        for name, run in groupby(replies, attrgetter("model")):
            plain, limit, surcharged = self._tiers(name)
            low, high = plain.read if plain else 0, surcharged.read if surcharged else 0
            found += [high if high and r.uncached + r.written + r.read > limit else low for r in run]
        return found

    def batches(self, replies: Iterable[Reply]) -> dict[tuple[str, Prices | None], list[Reply]]:
        """By model and prices. Replies that are billed alike can be summed before they are priced."""
        by_model: defaultdict[str, list[Reply]] = defaultdict(list)
        for name, run in groupby(replies, attrgetter("model")):
            by_model[name] += run
        batches: defaultdict[tuple[str, Prices | None], list[Reply]] = defaultdict(list)
        for name, members in by_model.items():
            plain, limit, surcharged = self._tiers(name)
            if surcharged and (long := [r for r in members if r.uncached + r.written + r.read > limit]):
                batches[name, surcharged] = long
                members = [r for r in members if r.uncached + r.written + r.read <= limit]
            if members:
                batches[name, plain] += members
        return batches


def totals(replies: list[Reply], pricer: Pricer) -> dict[str, Any]:
    tokens = dict.fromkeys(("uncached", "written", "read", "output"), 0)
    costs = dict.fromkeys(tokens, 0.0)
    unpriced = 0
    for (_, prices), members in pricer.batches(replies).items():
        sums = {
            "uncached": sum([reply.uncached for reply in members]),
            "written": sum([reply.written for reply in members]),
            "read": sum([reply.read for reply in members]),
            "output": sum([reply.output for reply in members]),
        }
        for kind, count in sums.items():
            tokens[kind] += count
        if prices is None:
            unpriced += len(members)
        else:
            long = sum([reply.written_long for reply in members])
            costs["uncached"] += sums["uncached"] * prices.input
            costs["written"] += (sums["written"] - long) * prices.writing() + long * prices.writing(long_lived=True)
            costs["read"] += sums["read"] * prices.read
            costs["output"] += sums["output"] * prices.output
    prompt = tokens["uncached"] + tokens["written"] + tokens["read"]
    priced = unpriced < len(replies)
    return {
        "requests": len(replies),
        **{f"{kind}_tokens": count for kind, count in tokens.items()},
        "prompt_tokens": prompt,
        "hit_ratio": tokens["read"] / prompt if prompt else None,
        "cost_usd": dollars(sum(costs.values())) if priced else None,
        "costs_usd": {kind: dollars(cost) for kind, cost in costs.items()} if priced else None,
        "unpriced_requests": unpriced,
    }


def dollars(tokens_times_price: float) -> float:
    return round(tokens_times_price / MILLION, 8)
