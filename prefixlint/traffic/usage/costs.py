"""Add up replies, in tokens and in money."""

from functools import cache
from itertools import groupby
from math import inf
from operator import attrgetter
from typing import Any

from prefixlint.core.prices import Prices
from prefixlint.core.providers import Providers
from prefixlint.traffic.usage.records import Reply, Tally

MILLION = 1e6


class Pricer:
    def __init__(self, providers: Providers) -> None:
        self._providers = providers
        self.date = providers.date
        self.model = cache(providers.model)
        self._tiers = cache(self._find_tiers)

    def __reduce__(self) -> tuple[type["Pricer"], tuple[Providers]]:
        return Pricer, (self._providers,)

    def _find_tiers(self, name: str) -> tuple[Prices | None, float, Prices | None]:
        """A model's prices, the longest prompt that pays them, and those of a longer one."""
        schedule = self.model(name).schedule()
        tiers = schedule.table[-1][0] if schedule else []
        limit, long = tiers[1] if len(tiers) > 1 else (inf, None)
        return tiers[0][1] if tiers else None, limit, long

    def prices(self, reply: Reply) -> Prices | None:
        plain, limit, surcharged = self._tiers(reply.model)
        return plain if reply.prompt <= limit else surcharged

    # These two run for every reply, so they add up its prompt themselves: the property would cost a call.
    def read_prices(self, replies: list[Reply]) -> list[float]:
        """What each pays for reads, or zero."""
        found: list[float] = []
        for name, run in groupby(replies, attrgetter("model")):
            plain, limit, surcharged = self._tiers(name)
            low, high = plain.read if plain else 0, surcharged.read if surcharged else 0
            found += [high if high and r.uncached + r.written + r.read > limit else low for r in run]
        return found

    def by_tier(self, replies: list[Reply]) -> list[tuple[Prices | None, list[Reply]]]:
        """Split the replies of one model by their prices."""
        plain, limit, surcharged = self._tiers(replies[0].model)
        long = [r for r in replies if r.uncached + r.written + r.read > limit] if surcharged else []
        short = [reply for reply in replies if reply.prompt <= limit] if long else replies
        return [(prices, tier) for prices, tier in ((plain, short), (surcharged, long)) if tier]


def totals(tallies: list[Tally]) -> dict[str, Any]:
    tokens = {kind: sum(map(attrgetter(kind), tallies)) for kind in ("uncached", "written", "read", "output")}
    costs = dict.fromkeys(tokens, 0.0)
    requests = unpriced = 0
    for tally in tallies:
        requests += tally.requests
        if (prices := tally.prices) is None:
            unpriced += tally.requests
            continue
        long = tally.written_long
        costs["uncached"] += tally.uncached * prices.input
        costs["written"] += (tally.written - long) * prices.writing() + long * prices.writing(long_lived=True)
        costs["read"] += tally.read * prices.read
        costs["output"] += tally.output * prices.output
    prompt = tokens["uncached"] + tokens["written"] + tokens["read"]
    priced = unpriced < requests
    return {
        "requests": requests,
        **{f"{kind}_tokens": count for kind, count in tokens.items()},
        "prompt_tokens": prompt,
        "hit_ratio": tokens["read"] / prompt if prompt else None,
        "cost_usd": dollars(sum(costs.values())) if priced else None,
        "costs_usd": {kind: dollars(cost) for kind, cost in costs.items()} if priced else None,
        "unpriced_requests": unpriced,
    }


def dollars(tokens_times_price: float) -> float:
    return round(tokens_times_price / MILLION, 8)
