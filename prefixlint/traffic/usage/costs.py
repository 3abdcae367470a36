"""Add up replies, in tokens and in money."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

from prefixlint.core.providers import Prices, Providers
from prefixlint.traffic.usage.records import Reply

MILLION = 1e6


class Pricer:
    def __init__(self, providers: Providers) -> None:
        self.date = providers.date
        self.model = cache(providers.model)

    def prices(self, reply: Reply) -> Prices | None:
        model = self.model(reply.model)
        return model.prices_at(reply.prompt) if model.surcharge else model.prices

    def batches(self, replies: Iterable[Reply]) -> dict[tuple[str, Prices | None], list[Reply]]:
        """By model and prices. Replies that are billed alike can be summed before they are priced."""
        by_model: defaultdict[str, list[Reply]] = defaultdict(list)
        for reply in replies:
            by_model[reply.model].append(reply)
        batches: defaultdict[tuple[str, Prices | None], list[Reply]] = defaultdict(list)
        for name, members in by_model.items():
            if self.model(name).surcharge is None:
                batches[name, self.model(name).prices] = members
                continue
            for reply in members:
                batches[name, self.prices(reply)].append(reply)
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
