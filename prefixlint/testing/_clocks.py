"""Recognise the current time in the cached part of a request."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from prefixlint.core.providers import Providers
from prefixlint.traffic import causes
from prefixlint.traffic.causes import Change
from prefixlint.traffic.misses import Miss
from prefixlint.traffic.request import Request

_LIVE_CLOCK = causes.TIME._replace(what="the cached prefix holds the current time")
_RECENT_SECONDS = 5


class Reading(NamedTuple):
    value: str
    is_fine: bool
    """It has a fraction of a second."""
    miss: Miss


def clock_reading(request: Request, providers: Providers, since: float) -> Reading | None:
    """A time of day in the tools or the system text that the clock showed just before the request was made.

    It must have seconds or today's date, so that opening hours such as `9:00` never match.
    """
    now = int(request.time or 0)
    seconds = range(min(max(int(since), now - _RECENT_SECONDS), now), now + 1)
    spellings = {spelling for second in seconds for spelling in _spellings(second)}
    pattern = re.compile(rf"(?<![\d:])(?:{'|'.join(sorted(spellings))})(?P<fraction>[.,]\d+)?(?![\d:])")
    end = max(request.writes(providers.model(request.model)), default=-1)
    for block in request.blocks[: min(end + 1, request.start("messages"))]:
        if block.text and (found := pattern.search(block.text)):
            change = Change(_LIVE_CLOCK, block.text, None, found.start(), True)
            return Reading(found[0], bool(found["fraction"]), Miss(change, None, request, block.tier, block.where))
    return None


def _spellings(second: int) -> list[str]:
    moments = datetime.fromtimestamp(second), datetime.fromtimestamp(second, UTC)
    layouts = ("%H:%M:%S", "%I:%M:%S", "%Y-%m-%d.%H:%M")
    return [str(second), *(moment.strftime(layout) for moment in moments for layout in layouts)]
