"""Times are epoch milliseconds, and days are whole UTC days since the epoch."""

import time
from datetime import date, timedelta

DAY_MS = 86_400_000
YEAR_DAYS = 365
_EPOCH = date(1970, 1, 1)


def now() -> int:
    return time.time_ns() // 1_000_000


def today() -> int:
    return now() // DAY_MS


def horizon() -> int:
    """Return the latest time that is believed. A day's slack allows for a clock set to the wrong zone."""
    return now() + DAY_MS


def to_date(day: int) -> date:
    return _EPOCH + timedelta(days=day)


def to_day(when: date) -> int:
    return (when - _EPOCH).days
