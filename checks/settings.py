"""The lint's settings: `prefixlint.toml`, or `[tool.prefixlint]` in `pyproject.toml`."""

import re
import tomllib
from pathlib import Path
from typing import Any, Literal

import msgspec

from prefixlint.core.errors import UsageError, unknown_name
from prefixlint.core.findings import Severity
from prefixlint.core.root import SETTINGS_NAME, settings_file

from .models.schema import ModelFile, Sanitizer, Sink, Source

VERSION = 1
_ENTRY_KEYS = {
    "sources": Source.__struct_fields__,
    "sinks": Sink.__struct_fields__,
    "sanitizers": Sanitizer.__struct_fields__,
}


class Settings(msgspec.Struct, forbid_unknown_fields=True):
    version: int = VERSION
    select: list[str] | None = None
    ignore: list[str] = []
    exclude: list[str] = []
    severity: dict[str, Severity] = {}
    provider: Literal["", "anthropic", "bedrock", "openai", "gemini", "deepseek", "mistral", "ollama", "vllm"] = ""
    sources: list[Source] = []
    sinks: list[Sink] = []
    sanitizers: list[Sanitizer] = []

    @property
    def own_models(self) -> ModelFile:
        return ModelFile(sources=self.sources, sinks=self.sinks, sanitizers=self.sanitizers)

    def enables(self, rule: str) -> bool:
        return (self.select is None or rule in self.select) and rule not in self.ignore


def load(root: Path, rule_ids: tuple[str, ...]) -> Settings:
    path = settings_file(root)
    if path is None:
        return Settings()
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if path.name != SETTINGS_NAME or "tool" in table:
            table = table.get("tool", {}).get("prefixlint", {})
        if isinstance(table.get("version"), int) and table["version"] > VERSION:
            raise ValueError(
                f"version {table['version']} needs a newer prefixlint, as this one reads version {VERSION}"
            )
        _require_known_keys(table, Settings.__struct_fields__)
        settings = msgspec.convert(table, Settings)
        require_known_rules([*(settings.select or ()), *settings.ignore, *settings.severity], rule_ids)
        for source in settings.sources:
            re.compile(source.name, re.X)
    except UnicodeError as error:
        raise UsageError(f"{path.name}: {error}; save it as UTF-8") from None
    except (ValueError, re.error, RecursionError, UsageError) as error:
        raise UsageError(f"{path.name}: {error}") from None
    return settings


def require_known_rules(names: list[str], rule_ids: tuple[str, ...]) -> None:
    for name in names:
        if name not in rule_ids:
            raise UsageError(unknown_name("rule", name, rule_ids))


def _require_known_keys(table: dict[str, Any], known: tuple[str, ...]) -> None:
    for key, value in table.items():
        if key not in known:
            raise ValueError(unknown_name("key", key, known))
        for entry in value if key in _ENTRY_KEYS and isinstance(value, list) else ():
            if isinstance(entry, dict):
                _require_known_keys(entry, _ENTRY_KEYS[key])
