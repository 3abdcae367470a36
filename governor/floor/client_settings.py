"""The client's settings layers, merged as the client merges them."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from prefixlint.core.transcripts import config_directory

from ..dormancy.places import main_checkout
from ..files.documents import mapping, sequence, strings
from ..files.reader import Reader
from . import client

_MAX_STATE_BYTES = 128 * 2**20  # the client keeps history in its state file
_OVERRIDES = ("on", "name-only", "user-invocable-only", "off")
_MODES = ("acceptEdits", "auto", "bypassPermissions", "default", "dontAsk", "plan")
_OLDER_MODEL = re.compile(r"claude-3|claude-[a-z]+-4(?!-[7-9]\b)")


def _is(*types: type) -> Callable[[Any], bool]:
    return lambda value: type(value) in types


def _valid_permissions(value: Any) -> bool:
    rules_are_lists = all(isinstance(mapping(value).get(key, []), list) for key in ("allow", "ask", "deny"))
    return isinstance(value, dict) and rules_are_lists and value.get("defaultMode", "default") in _MODES


# One value that fails here makes the client ignore the whole file.
_VALID: dict[str, Callable[[Any], bool]] = {
    "skillOverrides": lambda value: isinstance(value, dict) and all(state in _OVERRIDES for state in value.values()),
    "enabledPlugins": lambda value: isinstance(value, dict) and all(map(_is(bool, list), value.values())),
    "permissions": _valid_permissions,
    "claudeMdExcludes": lambda value: value == strings(value),
    "skillListingBudgetFraction": lambda value: type(value) in (int, float) and 0 < value <= 1,
    "skillListingMaxDescChars": lambda value: type(value) is int and value > 0,
    "cleanupPeriodDays": _is(int, float),
    **dict.fromkeys(("model", "outputStyle", "language"), _is(str)),
    **dict.fromkeys(("disableAllHooks", "disableBundledSkills", "includeCoAuthoredBy"), _is(bool)),
}


class Layer(NamedTuple):
    path: Path
    values: dict[str, Any]


def config_folder() -> Path:
    return config_directory().absolute()


@dataclass(frozen=True)
class ClientSettings:
    layers: list[Layer]
    """Weakest first."""
    user_state: dict[str, Any]
    """The client's `.claude.json`. Empty in the shared scope, like `project_state` and `process_variables`."""
    project_state: dict[str, Any]
    process_variables: dict[str, str]

    def value(self, key: str, default: Any = None) -> Any:
        return next((layer.values[key] for layer in reversed(self.layers) if key in layer.values), default)

    def table(self, key: str) -> dict[str, Any]:
        return {name: value for layer in self.layers for name, value in mapping(layer.values.get(key)).items()}

    def entries(self, key: str) -> list[Any]:
        return [entry for layer in self.layers for entry in sequence(layer.values.get(key))]

    @cached_property
    def declared_variables(self) -> dict[str, str]:
        table = self.table("env")
        return {name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in table.items()}

    def variable(self, name: str) -> str:
        return self.declared_variables.get(name, self.process_variables.get(name, "")).strip().lower()

    def is_on(self, variable: str) -> bool:
        return self.variable(variable) in ("1", "true", "yes", "on")

    @cached_property
    def denied(self) -> frozenset[str]:
        permissions = (mapping(layer.values.get("permissions")) for layer in self.layers)
        return frozenset(rule for each in permissions for rule in strings(each.get("deny")))

    def denies_agent(self, name: str) -> bool:
        return not self.denied.isdisjoint((f"Agent({name})", f"Task({name})"))

    def denies_tool(self, server_prefix: str, tool: str) -> bool:
        patterns = (rule for rule in self.denied if rule.startswith("mcp__") and "(" not in rule)
        return any(rule == server_prefix or fnmatchcase(tool, rule) for rule in patterns)

    @cached_property
    def skill_overrides(self) -> dict[str, str]:
        return self.table("skillOverrides")

    @property
    def skill_text_limit(self) -> int:
        return int(self.value("skillListingMaxDescChars", client.MAX_SKILL_TEXT))

    @property
    def _model(self) -> str:
        return self.variable("ANTHROPIC_MODEL") or self.value("model", "")

    @property
    def context_window(self) -> int:
        is_small = _OLDER_MODEL.search(self._model) and "[1m]" not in self._model
        return 200_000 if is_small or self.is_on("CLAUDE_CODE_DISABLE_1M_CONTEXT") else 1_000_000

    @property
    def listing_budget(self) -> int:
        """The width of the skill listing, past which descriptions are dropped."""
        chosen = self.variable("SLASH_COMMAND_TOOL_CHAR_BUDGET")
        if re.fullmatch(r"[1-9][0-9]{0,11}", chosen):
            return int(chosen)
        characters_per_token = 4 if _OLDER_MODEL.search(self._model) else 3
        return round(self.context_window * characters_per_token * float(self.value("skillListingBudgetFraction", 0.01)))

    @property
    def deferral_percent(self) -> float:
        """Tool schemas are deferred once they fill this share of the context window."""
        mode = self.variable("ENABLE_TOOL_SEARCH")
        never = mode in ("false", "0", "no", "off", "auto:100") or "ToolSearch" in self.denied
        if never or self.is_on("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS"):
            return float("inf")
        automatic = re.fullmatch(r"auto(?::([0-9]{1,2}))?", mode)
        return int(automatic[1] or 10) if automatic else 0


def state_path() -> Path:
    return (config_folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"


def project_home(root: Path) -> Path:
    """The folder under which the client keeps what is personal, for all of a repository's worktrees and subfolders."""
    return Path(main_checkout(root) or root)


def read_client_settings(reader: Reader, start: Path) -> ClientSettings:
    """Shared settings come from the start folder alone. Local ones come from the project's home too, and those win."""
    home = project_home(reader.root)
    paths = [
        config_folder() / "settings.json",
        start / ".claude/settings.json",
        start / ".claude/settings.local.json",
        home / ".claude/settings.local.json",
    ]
    if not reader.personal:
        paths = paths[1:2]
    layers = [Layer(path, values) for path in dict.fromkeys(paths) if (values := _valid_values(reader, path))]
    if not reader.personal:
        return ClientSettings(layers, {}, {}, {})
    state = reader.json_object(state_path(), _MAX_STATE_BYTES) or {}
    own = mapping(mapping(state.get("projects")).get(home.as_posix()))
    return ClientSettings(layers, state, own, dict(os.environ))


def _valid_values(reader: Reader, path: Path) -> dict[str, Any]:
    values = reader.json_object(path) or {}
    for key, is_valid in _VALID.items():
        if key in values and not is_valid(values[key]):
            reader.error(path, f"{key} has a value that the client refuses, so it ignores the whole file")
            return {}
    return values
