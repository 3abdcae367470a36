"""What the floor costs in a month."""

from pathlib import Path
from typing import NamedTuple

from prefixlint.core import providers

from ..floor import client
from ..settings import Settings


class Cost(NamedTuple):
    """US dollars at list price, for `cl100k_base` tokens. None where the model has no price on record."""

    model: str
    requests_per_month: int
    cached_usd: float | None
    uncached_usd: float | None
    prices_date: str


def monthly_cost(root: Path, settings: Settings, tokens: int) -> Cost:
    data = providers.load(root)
    model = data.model(settings.model or client.DEFAULT_MODEL)
    millions = tokens * settings.requests_per_month / 1e6
    prices = model.prices
    cached, uncached = (round(millions * prices.read, 2), round(millions * prices.input, 2)) if prices else (None, None)
    return Cost(model.id, settings.requests_per_month, cached, uncached, data.date)
