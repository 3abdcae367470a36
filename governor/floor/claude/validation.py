"""The values that make Claude Code ignore a whole settings file.

Each key here was given a wrong value, and the real client then dropped the file. It tolerates unknown keys, and
wrong values of some known ones, such as `theme` and `effortLevel`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...files.documents import mapping, sequence, strings

_SWITCHES = """
    agentPushNotifEnabled allowAllClaudeAiMcps allowClaudeInChromeWithManagedMcp allowManagedHooksOnly
    allowManagedMcpServersOnly allowManagedPermissionRulesOnly allowNestedModelAccessUnderForceLogin
    alwaysThinkingEnabled autoCompactEnabled autoContinueAtUsageLimit autoDreamEnabled autoMemoryEnabled
    autoScrollEnabled autoUploadSessions bashEditDiffEnabled channelsEnabled disableAgentView disableAllHooks
    disableArtifact disableBundledSkills disableClaudeAiConnectors disableCommandPluginSources
    disableRemoteControl disableReplyCheck disableSideloadFlags disableSkillShellExecution
    disableWindowsBashCommandSplit disableWorkflows emojiCompletionEnabled enableAllProjectMcpServers
    enableArtifact enableWorkflows enforceAvailableModels fastMode fastModePerSessionOptIn
    fileCheckpointingEnabled forceRemoteSettingsRefresh idleCompaction includeCoAuthoredBy includeGitInstructions
    inputNeededNotifEnabled isolatePeerMachines precomputeCompactionEnabled prefersReducedMotion
    promptSuggestionEnabled remoteControlAtStartup respectGitignore respondToBashCommands
    showClearContextOnPlanAccept showMessageTimestamps showThinkingSummaries showTurnDuration
    skipAutoPermissionPrompt skipDangerousModePermissionPrompt skipWebFetchPreflight spinnerTipsEnabled
    switchModelsOnFlag syncClaudeAiPlugins syncClaudeAiSkills syntaxHighlightingDisabled
    terminalProgressBarEnabled terminalTitleFromRename todoFeatureEnabled useAutoModeDuringPlan verbose
    voiceEnabled wheelScrollAccelerationEnabled workflowKeywordTriggerEnabled wslInheritsWindowsSettings
"""
_TEXTS = """
    $schema advisorModel agent apiKeyHelper attributionProject autoMemoryDirectory awsAuthRefresh
    awsCredentialExport claudeMd customHeadersHelper downloadsMirrorUrl gcpAuthRefresh language minimumVersion
    model otelHeadersHelper outputStyle plansDirectory pluginTrustMessage prUrlTemplate processWrapper
    proxyAuthHelper requiredMaximumVersion requiredMinimumVersion timeZone timeFormat
"""
_LISTS_OF_TEXT = """
    allowedHttpHookUrls availableModels claudeMdExcludes companyAnnouncements disabledMcpjsonServers
    enabledMcpjsonServers fallbackModel httpHookAllowedEnvVars pluginSuggestionMarketplaces
"""
_OBJECTS = "autoMode env modelOverrides permissions pluginConfigs remote sandbox spinnerVerbs voice worktree"
_LISTS = """
    allowedChannelPlugins allowedMarketplaces blockedMarketplaces sshConfigs strictKnownMarketplaces
    permissions.allow permissions.ask permissions.deny
"""
_CHOICES = {
    "autoUpdatesChannel": ("latest", "stable", "rc"),
    "daemonColdStart": ("transient", "ask"),
    "defaultShell": ("bash", "powershell"),
    "defaultView": ("chat", "transcript"),
    "disableAutoMode": ("disable",),
    "disableDeepLinkRegistration": ("disable",),
    "feedbackDrafts": ("notify", "quiet", "off"),
    "managedSourcesBehavior": ("first-wins", "merge"),
    "parentSettingsBehavior": ("first-wins", "merge"),
    "permissions.defaultMode": ("acceptEdits", "auto", "bypassPermissions", "default", "dontAsk", "manual", "plan"),
    "permissions.disableBypassPermissionsMode": ("disable",),
    "tui": ("default", "fullscreen"),
    "workflowSizeGuideline": ("unrestricted", "small", "medium", "large"),
}
_OVERRIDES = ("on", "name-only", "user-invocable-only", "off")
# The client skips a malformed hook, except for the events at which a hook can block a tool.
_BLOCKING_EVENTS = ("PreToolUse", "PermissionRequest")


class _Rule(NamedTuple):
    accepts: Callable[[Any], bool]
    expected: str


def _of_type(expected: str, *types: type) -> _Rule:
    return _Rule(lambda value: type(value) in types, expected)


def _one_of(choices: tuple[str, ...]) -> _Rule:
    return _Rule(lambda value: value in choices, " or ".join(f'"{choice}"' for choice in choices))


def _object_of(values: _Rule) -> _Rule:
    expected = f"an object whose values are {values.expected}"
    return _Rule(lambda value: isinstance(value, dict) and all(map(values.accepts, value.values())), expected)


def _is_command(value: Any) -> bool:
    return mapping(value).get("type") == "command" and isinstance(value.get("command"), str)


def _are_hook_groups(value: Any) -> bool:
    groups = [mapping(group).get("hooks") for group in sequence(value)]
    hooks = [mapping(hook) for group in groups for hook in sequence(group)]
    are_complete = all("type" in hook and (hook["type"] != "command" or _is_command(hook)) for hook in hooks)
    return isinstance(value, list) and all(isinstance(group, list) for group in groups) and are_complete


_SWITCH, _TEXT = _of_type("true or false", bool), _of_type("a string", str)
_LIST_OF_TEXT = _Rule(lambda value: value == strings(value), "a list of strings")
_POSITIVE = _Rule(lambda value: type(value) in (int, float) and value > 0 and value % 1 == 0, "a whole number over 0")
_RULES: dict[str, _Rule] = {
    **dict.fromkeys([*_SWITCHES.split(), "sandbox.enabled"], _SWITCH),
    **dict.fromkeys([*_TEXTS.split(), "attribution.commit", "attribution.pr"], _TEXT),
    **dict.fromkeys([*_LISTS_OF_TEXT.split(), "permissions.additionalDirectories"], _LIST_OF_TEXT),
    **dict.fromkeys(_OBJECTS.split(), _of_type("an object", dict)),
    **dict.fromkeys(_LISTS.split(), _of_type("a list", list)),
    **{key: _one_of(choices) for key, choices in _CHOICES.items()},
    **dict.fromkeys(("cleanupPeriodDays", "skillListingMaxDescChars"), _POSITIVE),
    **dict.fromkeys(("desktopSessionCleanupPeriodDays", "feedbackSurveyRate"), _of_type("a number", int, float)),
    **dict.fromkeys(("statusLine", "fileSuggestion"), _Rule(_is_command, '{"type": "command", "command": "..."}')),
    **{
        f"hooks.{event}": _Rule(_are_hook_groups, '[{"hooks": [{"type": "command", "command": "..."}]}]')
        for event in _BLOCKING_EVENTS
    },
    "attribution": _of_type("an object, true or false", dict, bool),
    "enabledPlugins": _object_of(_of_type("true or false", bool, list)),
    "forceLoginOrgUUID": _of_type("a string or a list", str, list),
    "skillListingBudgetFraction": _Rule(
        lambda value: type(value) in (int, float) and 0 < value <= 1, "a number over 0 and at most 1"
    ),
    "skillOverrides": _object_of(_one_of(_OVERRIDES)),
}


def refused_value(values: dict[str, Any]) -> str | None:
    """Describe the first value for which the client drops the file, if there is one."""
    inner = {f"{key}.{name}": value for key, table in values.items() for name, value in mapping(table).items()}
    for key, value in (values | inner).items():
        if key in _RULES and not _RULES[key].accepts(value):
            return f"{key} must be {_RULES[key].expected}"
    return None
