"""How each model's cache works, from one data file that users can override, and what the model costs."""

import json
import os
import re
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, UnsetType

from prefixlint.core.errors import UsageError, unknown_name
from prefixlint.core.prices import Amount, Prices, Schedule, Service, Tiers, list_prices

VERSION = 1
OVERRIDE_FILE = "prefixlint-providers.json"
OVERRIDE_VARIABLE = "PREFIXLINT_PROVIDERS"

_Count = Annotated[int, msgspec.Meta(ge=0)]

_HOST_PREFIX = re.compile(r"^(?:.*/|[a-z_-]+:(?=[a-z]))?(?:(?:[a-z-]+\.)?(?:anthropic|openai|amazon)\.)?")
_RELEASE_SUFFIX = re.compile(r"(?:-\d{8}|-\d{4}-\d\d-\d\d|-latest|-00\d|-v\d+|:\d+|@[\w-]+|\[\w+\])+$")
_SNAPSHOT = re.compile(r"[-@](\d{8}|\d{4}-\d\d-\d\d|00\d)\b")
_BEDROCK_ID = re.compile(r"^(?:bedrock|arn:aws)|^(?:[a-z-]+\.)?(?:anthropic|openai|amazon|meta|mistral|deepseek)\.")
_MAKERS = ("anthropic", "openai", "google", "google-gla", "gemini", "models", "deepseek")
# OpenRouter writes `claude-4.6-sonnet` for `claude-sonnet-4-6`.
_VERSION_FIRST = re.compile(r"^claude-([4-9](?:-\d)?)-([a-z]+)")


class Surcharge(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The factors on a request whose prompt is longer than `above` tokens."""

    above: _Count
    prompt: Amount = 1
    output: Amount = 1


class Model(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """None means unknown. Only the members that give prices load the price list."""

    id: str
    name: str = ""
    """The model as the request spells it."""
    provider: str | None = None
    caching: Literal["opt-in", "breakpoints", "prefix"] | None = None
    """Written only at markers; at message ends without being asked; or for any shared prefix."""
    minimum_tokens: _Count | None = None
    token_ratio: tuple[Amount, Amount] = (0.7, 1.8)
    """The fewest and the most of this model's tokens per `cl100k_base` token."""
    default_effort: str | None = None
    default_thinking: str = "disabled"
    tools_after_system: bool = False
    """The model's chat template puts the tools behind the system text."""
    long_write_factor: Amount | None = None
    """What a long-lived write costs, as a multiple of the input price, where the price list does not say."""
    own_prices: Prices | UnsetType | None = msgspec.field(default=UNSET, name="prices")
    """Prices that replace those of the price list."""
    surcharge: Surcharge | UnsetType | None = UNSET

    @property
    def host(self) -> str:
        """Who serves the model, if its name says that it is not the maker. Two hosts share no cache."""
        name = self.name.strip().lower()
        named = re.match(r"[a-z_-]+(?=/|:[a-z])", name)
        if _BEDROCK_ID.search(name):
            return "bedrock"
        if "vertex" in name or re.search(r"@\d{8}", name):
            return "vertex"
        return named[0] if named and named[0] not in _MAKERS else ""

    def shares_cache_with(self, other: "Model") -> bool:
        """A name with no date may be an alias of any snapshot, but two dated snapshots are two models."""
        if self.name == other.name:
            return True
        snapshots = {found[1].replace("-", "") for model in (self, other) if (found := _SNAPSHOT.search(model.name))}
        return (self.id, self.host) == (other.id, other.host) and len(snapshots) < 2

    @property
    def prices(self) -> Prices | None:
        """Today's prices for a short prompt."""
        schedule = self.schedule()
        return schedule.at() if schedule else None

    def schedule(self, service: Service = "standard") -> Schedule | None:
        if self.own_prices is None:
            return None
        listed = list_prices(self.name or self.id, self.id, self.host, service)
        if self.own_prices is not UNSET:
            tiers = listed.table[-1][0] if listed else []
            base = tiers[0][1] if tiers else self.own_prices
            surcharged = [
                (above, self.own_prices.times(high.input / base.input, high.output / base.output))
                for above, high in tiers[1:]
                if base.input and base.output
            ]
            return Schedule([[self._with_surcharge([(-1, self.own_prices), *surcharged])]])
        if listed is None:
            return None
        table = [[self._with_surcharge(self._with_long_writes(tiers)) for tiers in parts] for parts in listed.table]
        return msgspec.structs.replace(listed, table=table)

    def _with_long_writes(self, tiers: Tiers) -> Tiers:
        if (factor := self.long_write_factor) is None:
            return tiers
        return [(above, msgspec.structs.replace(p, write_long=p.write_long or p.input * factor)) for above, p in tiers]

    def _with_surcharge(self, tiers: Tiers) -> Tiers:
        if (extra := self.surcharge) is UNSET:
            return tiers
        return [tiers[0], (extra.above, tiers[0][1].times(extra.prompt, extra.output))] if extra else tiers[:1]


class Providers(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    version: int
    date: str
    max_breakpoints: _Count
    lookback: _Count
    """How many positions a breakpoint tests for an earlier entry, itself included."""
    families: dict[str, dict[str, Any]]
    models: dict[str, dict[str, Any]]

    def model(self, name: str) -> Model:
        """Look up an id as any host spells it. An unlisted model gets its family's facts."""
        if name not in self._looked_up:
            self._looked_up[name] = self._look_up(name)
        return self._looked_up[name]

    def input_prices(self, name: str) -> tuple[float, float] | None:
        """Today's price of a million input tokens in US dollars: uncached, and read from the cache. None if unknown."""
        prices = self.model(name).prices
        return (prices.input, prices.read) if prices else None

    @cached_property
    def _looked_up(self) -> dict[str, Model]:
        return {}

    def _look_up(self, name: str) -> Model:
        model_id = _plain_id(name)
        if model_id not in self.models:
            # Only a release suffix is dropped: `gpt-4.1-mini` must not get the price of `gpt-4.1`.
            model_id = _RELEASE_SUFFIX.sub("", model_id)
        facts: dict[str, Any] = {}
        for prefix in sorted(filter(model_id.startswith, self.families), key=len):
            facts |= self.families[prefix]
        return msgspec.convert({**facts, **self.models.get(model_id, {}), "id": model_id, "name": name}, Model)

    @property
    def claude_token_ratio(self) -> tuple[float, float]:
        """Claude tokens per `cl100k_base` token, over all generations."""
        return self.model("claude").token_ratio

    def lowest_minimum(self, provider: str | None = None) -> int:
        """No listed model (of this provider) caches a shorter prefix. Zero if none is listed."""
        models = (self.model(name) for name in self.models)
        return min((m.minimum_tokens for m in models if m.minimum_tokens and provider in (None, m.provider)), default=0)


def load(root: Path | None = None, override: Path | None = None) -> Providers:
    """The shipped data under `override`, else `$PREFIXLINT_PROVIDERS`, else the project's own file at `root`."""
    if override is None and (named := os.environ.get(OVERRIDE_VARIABLE)):
        override = Path(named)
    if override is None and root is not None and (root / OVERRIDE_FILE).is_file():
        override = root / OVERRIDE_FILE
    if override is None:
        return shipped()
    try:
        return _overlay(shipped(), json.loads(override.read_bytes()))
    except OSError as error:
        raise UsageError(f"{override}: cannot read the provider data: {error.strerror}") from error
    except RecursionError as error:
        raise UsageError(f"{override}: the provider data is nested too deeply") from error
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{override}: not valid JSON: {error}") from error
    except (msgspec.ValidationError, ValueError) as error:
        raise UsageError(f"{override}: {error}") from error


@cache
def shipped() -> Providers:
    return msgspec.json.decode(Path(__file__).with_suffix(".json").read_bytes(), type=Providers)


def _plain_id(name: str) -> str:
    name = _HOST_PREFIX.sub("", name.strip().lower()[:500])
    return _VERSION_FIRST.sub(r"claude-\2-\1", name.replace(".", "-")) if name.startswith("claude") else name


def _overlay(base: Providers, changes: object) -> Providers:
    if not isinstance(changes, dict):
        raise ValueError('expected an object such as {"version": 1, "models": {...}}')
    if isinstance(version := changes.get("version"), int | float) and version != VERSION:
        raise ValueError(f"provider data of version {version!r}, but this prefixlint reads version {VERSION}")
    _require_known(changes, Providers)
    given = msgspec.convert({**msgspec.structs.asdict(base), **changes}, Providers)
    return msgspec.structs.replace(
        given, families=_merged(base.families, given.families), models=_merged(base.models, given.models)
    )


def _merged(base: dict[str, dict[str, Any]], changes: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    rows = dict(base)
    for name, facts in changes.items():
        model_id = _plain_id(name)
        rows[model_id] = {**rows.get(model_id, {}), **facts}
        try:
            _require_known(facts, Model)
            msgspec.convert({**rows[model_id], "id": model_id}, Model)
        except (msgspec.ValidationError, ValueError) as error:
            raise ValueError(f"{name}: {error}") from error
    return rows


def _require_known(given: dict[str, Any], shape: type[msgspec.Struct]) -> None:
    known = [field.encode_name for field in msgspec.structs.fields(shape) if field.name != "name"]
    for key in given:
        if key not in known:
            raise ValueError(unknown_name("key", key, known))
