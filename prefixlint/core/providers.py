"""What each model's cache needs and costs, from one dated data file that users can override."""

import json
import os
import re
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from prefixlint.core.errors import UsageError, unknown_name

VERSION = 1
OVERRIDE_FILE = "prefixlint-providers.json"
OVERRIDE_VARIABLE = "PREFIXLINT_PROVIDERS"

_Amount = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
_Count = Annotated[int, msgspec.Meta(ge=0)]

_HOST_PREFIX = re.compile(r"^(?:.*/|[a-z_-]+:(?=[a-z]))?(?:(?:[a-z-]+\.)?anthropic\.|(?:[a-z-]+\.)?openai\.)?")
_RELEASE_SUFFIX = re.compile(r"(?:-\d{8}|-\d{4}-\d\d-\d\d|-latest|-00\d|-v\d+|:\d+|@[\w-]+|\[\w+\])+$")


class Prices(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars per million tokens. With no write price, a write costs what plain input does."""

    input: _Amount
    read: _Amount
    output: _Amount
    write: _Amount | None = None
    write_long: _Amount | None = None
    """A write with the longer lifetime: one hour on Claude, twelve on OpenAI."""

    def writing(self, long_lived: bool = False) -> float:
        if long_lived and self.write_long is not None:
            return self.write_long
        return self.input if self.write is None else self.write


class Surcharge(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The factors on a request whose prompt is longer than `above` tokens."""

    above: _Count
    prompt: _Amount = 1
    output: _Amount = 1


class Model(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """None means unknown."""

    id: str
    provider: str | None = None
    caching: Literal["opt-in", "breakpoints", "prefix"] | None = None
    """Written only at markers; at message ends without being asked; or for any shared prefix."""
    minimum_tokens: _Count | None = None
    prices: Prices | None = None
    surcharge: Surcharge | None = None
    token_ratio: tuple[_Amount, _Amount] = (0.7, 1.8)
    """The fewest and the most of this model's tokens per `cl100k_base` token."""

    def prices_at(self, prompt_tokens: int) -> Prices | None:
        """The prices of one request, with any surcharge for its length."""
        prices, extra = self.prices, self.surcharge
        if prices is None or extra is None or prompt_tokens <= extra.above:
            return prices
        return Prices(
            input=prices.input * extra.prompt,
            read=prices.read * extra.prompt,
            output=prices.output * extra.output,
            write=prices.writing() * extra.prompt,
            write_long=prices.writing(long_lived=True) * extra.prompt,
        )


class Providers(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    version: int
    date: str
    max_breakpoints: _Count
    lookback: _Count
    """How many positions a breakpoint tests for an earlier entry, itself included."""
    families: dict[str, dict[str, Any]]
    models: dict[str, dict[str, Any]]

    def model(self, name: str) -> Model:
        """Look up an id as any host spells it. An unlisted model gets its family's facts and no price."""
        model_id = _plain_id(name)
        if model_id not in self.models:
            # Only a release suffix is dropped: `gpt-4.1-mini` must not get the price of `gpt-4.1`.
            model_id = _RELEASE_SUFFIX.sub("", model_id)
        facts: dict[str, Any] = {}
        for prefix in sorted(filter(model_id.startswith, self.families), key=len):
            facts |= self.families[prefix]
        return msgspec.convert({**facts, **self.models.get(model_id, {}), "id": model_id}, Model)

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
        return _shipped()
    try:
        return _overlay(_shipped(), json.loads(override.read_bytes()))
    except OSError as error:
        raise UsageError(f"{override}: cannot read the provider data: {error.strerror}") from error
    except RecursionError as error:
        raise UsageError(f"{override}: the provider data is nested too deeply") from error
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{override}: not valid JSON: {error}") from error
    except (msgspec.ValidationError, ValueError) as error:
        raise UsageError(f"{override}: {error}") from error


@cache
def _shipped() -> Providers:
    return msgspec.json.decode(Path(__file__).with_suffix(".json").read_bytes(), type=Providers)


def _plain_id(name: str) -> str:
    name = _HOST_PREFIX.sub("", name.strip().lower()[:500])
    return name.replace(".", "-") if name.startswith("claude") else name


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
    for key in given:
        if key not in shape.__struct_fields__:
            raise ValueError(unknown_name("key", key, shape.__struct_fields__))
