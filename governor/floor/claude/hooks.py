"""Hooks that run when a session starts. What they print is known from the index alone."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ...files.documents import mapping, sequence, strings
from ...files.reader import Reader
from ...lock import digest
from ..survey import Probe, Source, counted
from .survey import ClaudeSurvey

_SCRIPT = re.compile(r"(?:^|[\s/\\\"'])([\w-]+)\.(?:sh|bash|py|js|mjs|cjs|ts|rb|ps1|cmd|bat|md|txt)(?![\w.])")
_PROGRAM = re.compile(r"\s*(?:\w+=(?:\"[^\"]*\"|'[^']*'|\S*)\s+)*(?:\S*[/\\])?[\"']?([\w-]+)")


class Hook(NamedTuple):
    name: str
    path: Path
    settings: str
    config: Mapping[str, Any]


def read_hooks(survey: ClaudeSurvey) -> list[Source]:
    # Shared hooks are named first, so that personal ones do not change their ids.
    layers = sorted(survey.settings.layers, key=lambda layer: survey.reader.scope(layer.path) != "shared")
    sources = []
    for hook in start_hooks(survey.reader, [(layer.path, layer.values.get("hooks")) for layer in layers]):
        source = Source(survey.item("hook", hook.name, hook.path, observable=False))
        add_hook(survey, source, hook)
        sources += [source] if source.probes else []
    return sources


def start_hooks(reader: Reader, tables: Iterable[tuple[Path, object]]) -> list[Hook]:
    hooks: dict[str, Hook] = {}
    names: dict[str, int] = {}
    for path, table in tables:
        if any(not _is_ours(config, path) for config in _configs(mapping(table).get("UserPromptSubmit"))):
            reader.remark(path, "what UserPromptSubmit hooks print depends on the prompt, and is not counted")
        for config in _configs(mapping(table).get("SessionStart")):
            if config.get("type") != "command" or not isinstance(config.get("command"), str):
                reader.remark(path, "a SessionStart hook that is not a command is not counted")
                continue
            settings = digest([config["command"], config.get("args"), bool(config.get("async"))])
            if settings not in hooks and not _is_ours(config, path):
                name = _name(config)
                names[name] = names.get(name, 0) + 1
                hooks[settings] = Hook(name if names[name] == 1 else f"{name}.{names[name]}", path, settings, config)
    return list(hooks.values())


def add_hook(survey: ClaudeSurvey, source: Source, hook: Hook, plugin_root: Path | None = None) -> None:
    if survey.settings.value("disableAllHooks"):
        return
    owner = source.item
    key = survey.index_key(hook.name, survey.start)
    entries = survey.lock.hooks
    # Numbered names move when hooks are reordered, so the command decides first.
    family = key.rpartition(":")[0] if owner.kind == "plugin" else ""
    same = (entry for name, entry in entries.items() if entry.settings == hook.settings and name.startswith(family))
    entry = entries.get(key)
    if entry is None or entry.settings != hook.settings:
        entry = next(same, entry)
    hook_id = f"hook:{hook.name}"
    probe = Probe("hooks", key, hook_id, owner.path, owner.scope, hook.settings, entry, hook.config, plugin_root)
    source.probes.append(replace(probe, variables=survey.settings.declared_variables))
    if entry and entry.estimated_tokens:
        source.pieces.append(counted("hooks", entry.estimated_tokens, f"the output of {hook_id}"))


def _configs(groups: object) -> list[dict[str, Any]]:
    starting = (group for group in map(mapping, sequence(groups)) if _matches_startup(group.get("matcher")))
    return [mapping(config) for group in starting for config in sequence(group.get("hooks"))]


def _matches_startup(matcher: object) -> bool:
    if not isinstance(matcher, str) or matcher in ("", "*"):
        return True
    if re.fullmatch(r"[\w|, -]+", matcher):
        return "startup" in re.split(r"[|, ]+", matcher)
    try:
        return re.search(matcher, "startup") is not None
    except (re.error, RecursionError, OverflowError):
        return False


def command_line(config: Mapping[str, Any]) -> str:
    return " ".join([*strings(config.get("command")), *strings(config.get("args"))])


def _is_ours(config: dict[str, Any], path: Path) -> bool:
    """What `governor install` adds writes only to the channel that the model does not see."""
    if path.name != "settings.local.json":
        return False
    from ...enforcement.hooks import is_ours

    return is_ours(config)


def _name(config: Mapping[str, Any]) -> str:
    """Name a hook after its script, else its program. Other arguments may hold a secret."""
    line = command_line(config)[:1000]
    named = _SCRIPT.search(line) or _PROGRAM.match(line)
    return named[1] if named else "command"
