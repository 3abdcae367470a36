"""`.claude-code/governance.json`. Kept free of heavy imports, as the recording hook reads it."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from prefixlint.core.errors import UsageError, unknown_name

from .dormancy.places import checkout_root

SETTINGS_PATH = ".claude-code/governance.json"
VERSION = 1
CLIENT_NAMES = ("claude", "codex", "gemini", "opencode", "copilot", "cursor")
_MAX_BYTES = 2**20


class Settings(NamedTuple):
    token_budget: int = 4000
    idle_threshold_days: float = 30
    decay_steepness: float = 0.2
    tax_threshold: float = 4000
    min_contributors: int | None = None
    """None asks for more than half of the people who committed in the idle period."""
    fetch_usage: bool = True
    enforce: bool = True
    gate: str = "budget"
    pinned: tuple[str, ...] = ()
    manifests: tuple[str, ...] = ()
    project: str | None = None
    """The key of a team's shared ledger."""
    model: str | None = None
    """The model whose prices give the monthly cost."""
    requests_per_month: int = 10_000
    clients: tuple[str, ...] | None = None
    """The clients that the gate holds. None stands for Claude Code and each client that has files of its own."""
    budgets: Mapping[str, int] = {}
    """Limits by item id or folder. A key may be a glob."""


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 1e15


def _is_count(value: Any) -> bool:
    return _is_amount(value) and value == int(value)


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and value != ""


def _is_names(value: Any) -> bool:
    return isinstance(value, list) and all(map(_is_name, value))


def _is_clients(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(name in CLIENT_NAMES for name in value)


def _is_budgets(value: Any) -> bool:
    return isinstance(value, dict) and all(name and type(n) is int and _is_count(n) for name, n in value.items())


_KEYS: dict[str, tuple[str, Callable[[Any], bool], str]] = {
    "tokenBudget": ("token_budget", _is_count, "a whole number, 0 or more"),
    "idleThresholdDays": ("idle_threshold_days", _is_amount, "a number, 0 or more"),
    "decaySteepness": ("decay_steepness", _is_amount, "a number, 0 or more"),
    "taxThreshold": ("tax_threshold", _is_amount, "a number, 0 or more"),
    "minContributors": ("min_contributors", _is_count, "a whole number, 0 or more"),
    "fetchUsage": ("fetch_usage", lambda value: isinstance(value, bool), "true or false"),
    "enforce": ("enforce", lambda value: isinstance(value, bool), "true or false"),
    "gate": ("gate", lambda value: value in ("budget", "growth"), '"budget" or "growth"'),
    "clients": ("clients", _is_clients, f"a list of one or more of {', '.join(CLIENT_NAMES)}"),
    "budgets": ("budgets", _is_budgets, 'an object of whole numbers, such as {"skill:*": 100, "web": 6000}'),
    "pinned": ("pinned", _is_names, 'a list of item ids, such as ["skill:incident-*"]'),
    "manifests": ("manifests", _is_names, 'a list of globs or URLs, such as ["plugins/*.json"]'),
    "project": ("project", _is_name, "a name"),
    "model": ("model", _is_name, "a model's name"),
    "requestsPerMonth": ("requests_per_month", _is_count, "a whole number, 0 or more"),
}


def find_root(start: Path | None = None) -> Path:
    """Return the nearest directory with our settings or `.git`, else `start` itself."""
    return Path(checkout_root(start or Path.cwd()))


def load_settings(root: Path) -> Settings:
    path = root / SETTINGS_PATH
    if not (path.exists() or path.is_symlink()):
        return Settings()
    if not path.is_file() or path.stat().st_size > _MAX_BYTES:
        raise UsageError(f"{SETTINGS_PATH}: expected a regular file of at most {_MAX_BYTES // 2**20} MiB")
    return parse_settings(path.read_bytes())


def parse_settings(data: bytes, origin: str = SETTINGS_PATH) -> Settings:
    if not data.strip():  # a file that lost its content must not loosen the budget unseen
        raise UsageError(f"{origin}: is empty; write {{}} for the defaults")
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{origin}: not valid JSON: {error}") from None
    if not isinstance(document, dict):
        raise UsageError(f'{origin}: expected an object, such as {{"tokenBudget": 4000}}')
    document.pop("$schema", None)
    require_version(document.pop("version", VERSION), VERSION, origin)
    fields: dict[str, Any] = {}
    for key, value in document.items():
        if key not in _KEYS:
            raise UsageError(f"{origin}: {unknown_name('key', key, list(_KEYS))}")
        field, is_valid, expected = _KEYS[key]
        if not is_valid(value):
            raise UsageError(f"{origin}: {key} must be {expected}, not {json.dumps(value)[:60]}")
        fields[field] = tuple(value) if isinstance(value, list) else int(value) if is_valid is _is_count else value
    return Settings(**fields)


def require_version(found: object, newest: int, origin: str) -> None:
    if type(found) is not int or found < 1:
        raise UsageError(f"{origin}: version must be a whole number, such as {newest}")
    if found > newest:
        raise UsageError(f"{origin}: format version {found} is newer than {newest}; upgrade prefixlint")
