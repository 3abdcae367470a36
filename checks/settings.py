"""The lint's settings: `prefixlint.toml`, or `[tool.prefixlint]` in `pyproject.toml`."""

import re
import tomllib
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec

from prefixlint.core.errors import UsageError, unknown_name
from prefixlint.core.findings import Severity
from prefixlint.core.root import SETTINGS_NAME, has_our_table

from .models.schema import ClearedKind, ModelFile, Sanitizer, Sink, Source, SourceKind, listed
from .snapshots import Snapshot

VERSION = 1
FILE_NAMES = (SETTINGS_NAME, "pyproject.toml")
MinConfidence = Literal["medium", "high"]
_ENTRY_KEYS = {
    "sources": Source.__struct_fields__,
    "sinks": Sink.__struct_fields__,
    "sanitizers": Sanitizer.__struct_fields__,
}
_KINDS = {"kind": get_args(SourceKind), "clears": get_args(ClearedKind)}
_SINK_PARTS = ("system", "tools", "tool", "messages", "question", "cache_key", "options", "advice")
_DOTTED_NAME = re.compile(r"[\w*$@/-]+(?:(?:\(\))?\.[\w*$@/-]+)*")


class Settings(msgspec.Struct, forbid_unknown_fields=True):
    version: int = VERSION
    select: list[str] | None = None
    ignore: list[str] = []
    exclude: list[str] = []
    severity: dict[str, Severity] = {}
    min_confidence: MinConfidence = "medium"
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
    return read(Snapshot(root), "", rule_ids) or Settings()


def read(snapshot: Snapshot, folder: str, rule_ids: tuple[str, ...]) -> Settings | None:
    """The settings that a folder itself holds. Its path ends with a slash, or is empty for the root."""
    for name in FILE_NAMES:
        if snapshot.has_file(path := f"{folder}{name}"):
            data = snapshot.read(path)
            if name == SETTINGS_NAME or has_our_table(data):
                return _parsed(path, data, rule_ids)
    return None


def _parsed(path: str, data: bytes, rule_ids: tuple[str, ...]) -> Settings:
    try:
        table = tomllib.loads(TextIOWrapper(BytesIO(data), "utf-8-sig").read())
        if not path.endswith(SETTINGS_NAME) or "tool" in table:
            table = table.get("tool", {}).get("prefixlint", {})
        table = {key.replace("-", "_"): value for key, value in table.items()}  # as the flags are spelled
        if isinstance(table.get("version"), int) and table["version"] > VERSION:
            raise ValueError(
                f"version {table['version']} needs a newer prefixlint, as this one reads version {VERSION}"
            )
        _require_known_keys(table, Settings.__struct_fields__)
        settings = msgspec.convert(table, Settings)
        require_known_rules([*(settings.select or ()), *settings.ignore, *settings.severity], rule_ids)
        _require_usable_models(settings, rule_ids)
    except UnicodeError as error:
        raise UsageError(f"{path}: {error}; save it as UTF-8") from None
    except (ValueError, RecursionError, UsageError) as error:
        raise UsageError(f"{path}: {error}") from None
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
                _require_known_kinds(entry)


def _require_known_kinds(entry: dict[str, Any]) -> None:
    for key, known in _KINDS.items():
        given = entry.get(key, [])
        for kind in given if isinstance(given, list) else [given]:
            if kind not in known:
                raise ValueError(f"unknown kind {kind!r} in `{key}`; use one of {', '.join(known)}")


def _require_usable_models(settings: Settings, rule_ids: tuple[str, ...]) -> None:
    """An entry that can never apply would let its flows pass in silence."""
    for group in _ENTRY_KEYS:
        for position, entry in enumerate(getattr(settings, group)):
            if fault := _fault_of(entry):
                raise ValueError(f"{group}[{position}] {fault}")
    for sink in settings.sinks:
        require_known_rules([option.rule for option in (*sink.options, sink.advice) if option], rule_ids)


def _fault_of(entry: Source | Sink | Sanitizer) -> str:
    names = [*listed(entry.call), *(listed(entry.decorator) if isinstance(entry, Sink) else ())]
    if malformed := [name for name in names if not _DOTTED_NAME.fullmatch(name)]:
        return f"has {malformed[0]!r}, which is no dotted name such as 'package.module.function'"
    if isinstance(entry, Source):
        for key in ("name", "command", "unless_beside"):
            try:
                re.compile(getattr(entry, key), re.X if key == "name" else 0)
            except re.error as error:
                return f"has a `{key}` that is no regular expression: {error}"
        return "" if names or entry.name else "needs a `call` or a `name`"
    if not names:
        return "needs a `call` or a `decorator`" if isinstance(entry, Sink) else "needs a `call`"
    if isinstance(entry, Sink) and entry.call and all(getattr(entry, key) in ([], None) for key in _SINK_PARTS):
        return "names no part of the prompt; give `system`, `tools`, `tool`, `messages` or `cache_key`"
    return ""
