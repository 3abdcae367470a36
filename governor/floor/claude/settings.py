"""The client's settings layers, merged as the client merges them."""

import os
import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from prefixlint.core.transcripts import config_directory

from ...dormancy.places import main_checkout
from ...files.documents import mapping, sequence, strings
from ...files.reader import Reader
from . import facts
from .validation import refused_value

_MAX_STATE_BYTES = 128 * 2**20  # the client keeps history in its state file
_OFF = ("false", "0", "no", "off")
_OLDER_MODEL = re.compile(r"claude-3|claude-[a-z]+-4(?!-[7-9]\b)")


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

    def is_disabled(self, variable: str, key: str, when: bool = True) -> bool:
        """Whether a feature is switched off, by `CLAUDE_CODE_DISABLE_<variable>` or by a setting."""
        return self.is_on(f"CLAUDE_CODE_DISABLE_{variable}") or self.value(key) is when

    @property
    def has_auto_memory(self) -> bool:
        return not self.is_disabled("AUTO_MEMORY", "autoMemoryEnabled", when=False)

    @property
    def has_git_instructions(self) -> bool:
        is_forced = self.variable("CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS") in _OFF
        return is_forced or not self.is_disabled("GIT_INSTRUCTIONS", "includeGitInstructions", when=False)

    @property
    def has_workflows(self) -> bool:
        return not self.is_disabled("WORKFLOWS", "disableWorkflows")

    @property
    def has_bundled_skills(self) -> bool:
        return not self.is_disabled("BUNDLED_SKILLS", "disableBundledSkills")

    @property
    def lists_skills(self) -> bool:
        return "Skill" not in self.denied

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
        return int(self.value("skillListingMaxDescChars", facts.MAX_SKILL_TEXT))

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
        never = mode in (*_OFF, "auto:100") or "ToolSearch" in self.denied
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
    if not reader.personal:
        shared = [start / ".claude/settings.json"] if ".claude" in reader.names(start) else []
        return ClientSettings(_layers(reader, shared), {}, {}, {})
    home = project_home(reader.root)
    paths = [
        config_folder() / "settings.json",
        start / ".claude/settings.json",
        start / ".claude/settings.local.json",
        home / ".claude/settings.local.json",
    ]
    state = reader.json_object(state_path(), _MAX_STATE_BYTES) or {}
    own = mapping(mapping(state.get("projects")).get(home.as_posix()))
    return ClientSettings(_layers(reader, paths), state, own, dict(os.environ))


def _layers(reader: Reader, paths: list[Path]) -> list[Layer]:
    read = (Layer(path, reader.settings(path, fault=refused_value)) for path in dict.fromkeys(paths))
    return [layer for layer in read if layer.values]
