"""List prices, from the data that ships inside the genai-prices package. Nothing is downloaded.

Importing that package takes longer than most commands run, so each answer is kept in the user's cache folder.
"""

import os
import re
import time
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from hashlib import blake2b
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec

from prefixlint import __version__
from prefixlint.core.files import cache_directory, replace_file

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

Amount = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
Service = Literal["standard", "batch", "flex", "priority", "fast", "ultrafast"]

_DAY = 86_400
_CONTEXTS: dict[Service, dict[str, str]] = {
    "standard": {},
    "batch": {"processing": "batch"},
    "flex": {"service_tier": "flex"},
    "priority": {"service_tier": "priority"},
    "fast": {"speed": "fast", "service_tier": "fast"},
    "ultrafast": {"service_tier": "ultrafast"},
}
_PRICE_KEYS = ("input_mtok", "cache_read_mtok", "output_mtok", "cache_write_mtok", "cache_write_1h_mtok")


class Prices(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars per million tokens. With no write price, a write costs what plain input does."""

    input: Amount
    read: Amount
    output: Amount
    write: Amount | None = None
    write_long: Amount | None = None
    """A write with the longer lifetime: one hour on Claude, twelve on OpenAI."""

    def writing(self, long_lived: bool = False) -> float:
        if long_lived and self.write_long is not None:
            return self.write_long
        return self.input if self.write is None else self.write

    def times(self, prompt: float, output: float) -> "Prices":
        writes = self.writing() * prompt, self.writing(long_lived=True) * prompt
        return Prices(self.input * prompt, self.read * prompt, self.output * output, *writes)


Tiers = list[tuple[int, Prices]]
"""Each entry holds the prices of a prompt that is longer than its number of tokens. The first number is -1."""


class Schedule(msgspec.Struct):
    """A model's prices, which can depend on the date, the time of day and the length of the prompt."""

    table: list[list[Tiers]]
    """By period, then by part of the day."""
    dates: list[float] = []
    """When each period after the first starts, in seconds since the epoch."""
    hours: list[float] = []
    """When each part of the day after the first starts, in seconds since midnight UTC."""

    def at(self, prompt_tokens: int = 0, when: float | None = None) -> Prices:
        """With no time, these are today's prices at the dearest time of day."""
        parts = self.table[bisect_right(self.dates, when or time.time())]
        if when is None:
            tiers = max(parts, key=lambda tiers: tiers[0][1].input)
        else:
            tiers = parts[bisect_right(self.hours, when % _DAY)]
        for above, prices in reversed(tiers):
            if prompt_tokens > above:
                return prices
        return tiers[0][1]


class _Answer(msgspec.Struct):
    version: str
    schedule: Schedule | None


def list_prices(name: str, model_id: str, host: str, service: Service = "standard") -> Schedule | None:
    """`name` is the model as the user spells it, and `model_id` is the same without its host and release date."""
    return _answer(name.strip().lower()[:500], model_id, host, service).schedule


def source() -> str:
    return f"genai-prices {_answer('', '', '', 'standard').version}"


@cache
def installation() -> str:
    """A string that changes whenever genai-prices or prefixlint is installed anew."""
    spec = find_spec("genai_prices")
    files = [__file__, *([spec.origin] if spec and spec.origin else [])]
    return repr([__version__, *((file, os.stat(file).st_ctime_ns) for file in files)])


@cache
def _answer(name: str, model_id: str, host: str, service: Service) -> _Answer:
    question = repr((installation(), name, model_id, host, service)).encode()
    file = Path(cache_directory(), "prices", blake2b(question, digest_size=12).hexdigest())
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(file.read_bytes(), type=_Answer)
    import genai_prices

    model = next(_matches(name, model_id, host), None) if name else None
    answer = _Answer(genai_prices.__version__, _schedule(model, service) if model else None)
    with suppress(OSError):  # with a read-only home, the next run asks again
        replace_file(file, msgspec.json.encode(answer))
    return answer


def _matches(name: str, model_id: str, host: str) -> "Iterator[ModelInfo]":
    """The host's own price comes first, then that of the model's maker, then OpenRouter's."""
    from genai_prices import Usage, calc_price

    bare = re.sub(r"\[\w+\]$|^[a-z_-]+:(?=[a-z])", "", name)
    last = bare.rpartition("/")[2]
    seller = {"bedrock": "aws", "vertex": "google"}.get(host, host)
    hosted = [(seller, bare.partition("/")[2]), (seller, last)] if host else []
    for provider, reference in [*hosted, (None, last), (None, model_id), ("openrouter", bare)]:
        with suppress(LookupError, ValueError):
            yield calc_price(Usage(), reference, provider_id=provider).model


def _schedule(model: "ModelInfo", service: Service) -> Schedule | None:
    """Ask genai-prices once for each stretch of time in which its answer cannot change."""
    from genai_prices.types import StartDateConstraint, TimeOfDateConstraint

    constraints = [entry.constraint for entry in model.prices] if isinstance(model.prices, list) else []
    constraints += [variant.constraint for variant in model.price_variants or ()]
    dates: set[float] = set()
    hours: set[float] = set()
    for constraint in constraints:
        if isinstance(constraint, StartDateConstraint):
            dates.add(datetime.combine(constraint.start_date, datetime.min.time(), UTC).timestamp())
        elif isinstance(constraint, TimeOfDateConstraint):
            for edge in (constraint.start_time, constraint.end_time):
                hours.add(datetime.combine(datetime(2000, 1, 1), edge, edge.tzinfo or UTC).timestamp() % _DAY)
    table = [
        [
            _tiers(model.get_prices(datetime.fromtimestamp(day + hour, UTC), _CONTEXTS[service]))
            for hour in (0, *sorted(hours))
        ]
        for day in (0, *sorted(dates))
    ]
    return Schedule(table, sorted(dates), sorted(hours)) if all(map(all, table)) else None


def _tiers(listed: "ModelPrice") -> Tiers:
    """Empty for a model that is not priced by the token."""
    from genai_prices.types import TieredPrices

    steps: list[dict[int, float]] = []
    for price in (getattr(listed, key) for key in _PRICE_KEYS):
        if isinstance(price, TieredPrices):
            steps.append({-1: float(price.base), **{tier.start: float(tier.price) for tier in price.tiers}})
        else:
            steps.append({} if price is None else {-1: float(price)})
    tiers = []
    for above in sorted({start for step in steps for start in step}):
        plain, read, output, *writes = (step[max(s for s in step if s <= above)] if step else None for step in steps)
        if plain is not None:
            tiers.append((above, Prices(plain, plain if read is None else read, output or 0, *writes)))
    return tiers
