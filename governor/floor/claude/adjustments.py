"""How a project's settings and names change the client's own text. These belong to no item."""

from collections.abc import Iterator

from ..layout import Adjustment
from ..survey import Source
from . import facts
from .settings import ClientSettings
from .survey import ClaudeSurvey


def bundled_skills(survey: ClaudeSurvey, sources: list[Source]) -> dict[str, facts.Bundled]:
    """Return the client's own entries that remain in the listing."""
    settings = survey.settings
    taken = {source.item.name for source in sources if source.item.kind in ("skill", "command")}
    remaining = {}
    for name, entry in facts.BUNDLED_SKILLS.items():
        state = settings.skill_overrides.get(name, "on")
        if name in taken or not _is_listed(settings, name):
            continue
        if state in ("on", "name-only"):
            width = min(entry.width, len(f"- {name}: ") + settings.skill_text_limit) if state == "on" else len(name) + 2
            remaining[name] = facts.Bundled(width, round(entry.tokens * width / entry.width))
    return remaining


def _is_listed(settings: ClientSettings, name: str) -> bool:
    is_enabled = settings.has_bundled_skills or name == facts.ALWAYS_BUNDLED
    return settings.lists_skills and is_enabled and (settings.has_workflows or name != facts.WORKFLOW_SKILL)


def read_adjustments(survey: ClaudeSurvey, sources: list[Source]) -> list[Adjustment]:
    found = (*_from_names(survey, sources), *_from_settings(survey), _attribution(survey))
    return [adjustment for adjustment in found if adjustment.tokens]


def _from_names(survey: ClaudeSurvey, sources: list[Source]) -> Iterator[Adjustment]:
    remaining = sum(entry.tokens for entry in bundled_skills(survey, sources).values())
    whole = sum(entry.tokens for entry in facts.BUNDLED_SKILLS.values())
    yield Adjustment("bundled skills replaced, cut or switched off", remaining - whole)
    ids = {source.item.id for source in sources}
    for name, tokens in facts.BUILT_IN_AGENTS.items():
        if f"agent:{name}" in ids or survey.settings.denies_agent(name):
            yield Adjustment(f"the built-in agent {name} replaced or denied", -tokens)


def _from_settings(survey: ClaudeSurvey) -> Iterator[Adjustment]:
    settings = survey.settings
    if not settings.has_auto_memory:
        yield Adjustment("autoMemoryEnabled", -facts.AUTO_MEMORY_TOKENS)
    if not settings.has_git_instructions:
        yield Adjustment("includeGitInstructions", -facts.GIT_INSTRUCTION_TOKENS)
    if "Workflow" not in settings.denied and not settings.has_workflows:
        yield Adjustment("disableWorkflows", -facts.DENIED_TOOL_SAVINGS["Workflow"])
    elif "Workflow" not in settings.denied and not _is_listed(settings, facts.WORKFLOW_SKILL):
        yield Adjustment("the guide to workflows moved from its skill into its tool", facts.WORKFLOW_GUIDE_TOKENS)
    yield from (Adjustment(name, tokens) for name, tokens in facts.VARIABLE_EFFECTS.items() if settings.is_on(name))
    for tool in sorted({"Agent" if rule == "Task" else rule for rule in settings.denied}):
        yield Adjustment(f"the {tool} tool denied", -facts.DENIED_TOOL_SAVINGS.get(tool, 0))
    if settings.table("permissions").get("defaultMode") == "plan":
        yield Adjustment("plan mode", facts.PLAN_MODE_TOKENS)
    if settings.value("language"):
        yield Adjustment("language", facts.LANGUAGE_TOKENS)


def _attribution(survey: ClaudeSurvey) -> Adjustment:
    lines = survey.settings.table("attribution")
    if not lines and False in (survey.settings.value("includeCoAuthoredBy"), survey.settings.value("attribution")):
        lines = dict.fromkeys(facts.ATTRIBUTION_LINES, "")
    if all(lines.get(key) == "" for key in facts.ATTRIBUTION_LINES):
        return Adjustment("attribution", -facts.ATTRIBUTION_TOKENS)
    change = 0
    for key, (heading, default) in facts.ATTRIBUTION_LINES.items():
        if isinstance(text := lines.get(key), str):
            change += (survey.count(f"{text}\n") if text else -heading) - default
    return Adjustment("attribution", change)
