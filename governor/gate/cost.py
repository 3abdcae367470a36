"""What the floor costs in a month."""

from pathlib import Path
from typing import NamedTuple

from prefixlint.core import providers

from ..floor.claude.facts import DEFAULT_MODEL
from ..settings import Settings

ASSUMED_HIT_RATIO = 0.9


class Cost(NamedTuple):
    """US dollars at list price, for `cl100k_base` tokens. None where the model has no price on record."""

    model: str
    requests_per_month: int
    usd: float | None
    """At `hit_ratio`. What is not read from the cache is written to it."""
    hit_ratio: float
    hit_ratio_measured: bool
    cached_usd: float | None
    uncached_usd: float | None
    prices_date: str


def monthly_cost(root: Path, settings: Settings, tokens: int, hit_ratio: float | None = None) -> Cost:
    data = providers.load(root)
    model = data.model(settings.model or DEFAULT_MODEL)
    ratio = ASSUMED_HIT_RATIO if hit_ratio is None else hit_ratio
    usd = cached = uncached = None
    if prices := model.prices:
        per_million = (ratio * prices.read + (1 - ratio) * prices.writing(), prices.read, prices.input)
        usd, cached, uncached = (round(tokens * settings.requests_per_month / 1e6 * each, 2) for each in per_million)
    return Cost(model.id, settings.requests_per_month, usd, ratio, hit_ratio is not None, cached, uncached, data.date)
