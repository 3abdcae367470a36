"""When an item is dormant, what it is taxed, and which ones are evicted."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase

from ..settings import Settings
from .clock import DAY_MS

SESSION_DAYS = 10
"""So many of the idle days must have had a session, or a holiday would look like disuse."""
NOTICE_DAYS = 7
LEAVER_DAYS = 90
"""After so many days without news, a report no longer speaks for the person who made it."""
HEADROOM = 0.1
"""The share of the budget that a team's eviction leaves free, so that the next small edit does not fail the gate."""
_WAKES_PER_WEEK = 3


def is_dormant(idle_days: int, session_days: int, settings: Settings) -> bool:
    return idle_days > settings.idle_threshold_days and session_days >= SESSION_DAYS


def tax(tokens: int, idle_days: int, weight: float, settings: Settings) -> float:
    # The logistic curve, written with tanh because exp overflows on a steep one.
    rise = (1 + math.tanh(settings.decay_steepness * (idle_days - settings.idle_threshold_days) / 2)) / 2
    return tokens * (1 + 9 * rise) * weight


def wake_weight(wakes: Iterable[int]) -> float:
    """A busy week still counts later on: a wake resets the idle time, so the tax cannot matter sooner."""
    times = sorted(wakes)
    busy = any(last - first <= 7 * DAY_MS for first, last in zip(times, times[_WAKES_PER_WEEK:], strict=False))
    return 0.5 if busy else 1.0


def is_pinned(ids: Iterable[str], settings: Settings) -> bool:
    return any(name == pin or fnmatchcase(name, pin) for name in ids for pin in settings.pinned)


def choose_evicted(
    dormant_taxes: Mapping[str, float],
    floor_without: Callable[[list[str]], int],
    settings: Settings,
    headroom: float = 0,
) -> list[str]:
    """Return those over the tax threshold, and as many more as the budget needs, highest tax first."""
    ranked = sorted(dormant_taxes, key=lambda item_id: (-dormant_taxes[item_id], item_id))
    heavy = sum(dormant_taxes[item_id] > settings.tax_threshold for item_id in ranked)
    if heavy == len(ranked):
        return ranked
    limit: float = settings.token_budget
    if headroom and floor_without([]) > limit:
        limit *= 1 - headroom
    enough = bisect_left(range(len(ranked)), True, lo=heavy, key=lambda count: floor_without(ranked[:count]) <= limit)
    return ranked[:enough]


def eviction_reason(idle_days: int, tokens: int, score: float, settings: Settings) -> str:
    over_tax = score > settings.tax_threshold
    over_threshold = (
        f"its tax (size weighted by idle time) of {score:,.0f} is over taxThreshold, {settings.tax_threshold:,g}"
    )
    limit = over_threshold if over_tax else "the floor is over budget"
    return f"dormant: idle for {idle_days} days at {tokens:,} tokens, and {limit}"
