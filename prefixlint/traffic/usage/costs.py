"""Add up replies, in tokens and in money."""

from functools import cache
from operator import attrgetter
from typing import Any

from prefixlint.core.prices import Prices, Schedule, Service
from prefixlint.core.providers import Providers
from prefixlint.traffic.usage.records import Reply, Tally

MILLION = 1e6


class Pricer:
    def __init__(self, providers: Providers) -> None:
        self.providers = providers
        self.model = providers.model
        self._schedule = cache(self._find_schedule)

    def __reduce__(self) -> tuple[type["Pricer"], tuple[Providers]]:
        return Pricer, (self.providers,)

    def _find_schedule(self, name: str, service: Service) -> Schedule | None:
        return self.model(name).schedule(service)

    def prices(self, reply: Reply) -> Prices | None:
        """The list prices at the time of the reply, scaled to the charge where a gateway states one."""
        if (schedule := self._schedule(reply.model, reply.service)) is None:
            return None
        prices = schedule.at(reply.prompt, reply.time)
        if reply.billed and not self.model(reply.model).own_prices and (listed := sum(_costs(reply, prices).values())):
            factor = round(reply.billed * MILLION / listed, 7)
            return prices.times(factor, factor)
        return prices


def _costs(counts: Reply | Tally, prices: Prices) -> dict[str, float]:
    long = counts.written_long
    return {
        "uncached": counts.uncached * prices.input,
        "written": (counts.written - long) * prices.writing() + long * prices.writing(long_lived=True),
        "read": counts.read * prices.read,
        "output": counts.output * prices.output,
    }


def totals(tallies: list[Tally]) -> dict[str, Any]:
    tokens = {kind: sum(map(attrgetter(kind), tallies)) for kind in ("uncached", "written", "read", "output")}
    costs = dict.fromkeys(tokens, 0.0)
    requests = unpriced = 0
    for tally in tallies:
        requests += tally.requests
        if (prices := tally.prices) is None:
            unpriced += tally.requests
            continue
        for kind, cost in _costs(tally, prices).items():
            costs[kind] += cost
    reported = sum(tally.prompt for tally in tallies if tally.reported)
    priced = any(tally.prices for tally in tallies)
    return {
        "requests": requests,
        **{f"{kind}_tokens": count for kind, count in tokens.items()},
        "prompt_tokens": sum(tally.prompt for tally in tallies),
        "hit_ratio": tokens["read"] / reported if reported else None,
        "cost_usd": dollars(sum(costs.values())) if priced else None,
        "costs_usd": {kind: dollars(cost) for kind, cost in costs.items()} if priced else None,
        "unpriced_requests": unpriced,
        "unreported_requests": sum(tally.requests for tally in tallies if not tally.reported),
    }


def dollars(tokens_times_price: float) -> float:
    return round(tokens_times_price / MILLION, 8)
