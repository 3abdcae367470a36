"""How a project's settings and names change the client's own text. These belong to no item."""

from collections.abc import Iterator
from typing import NamedTuple

from . import client
from .survey import Source, Survey


class Adjustment(NamedTuple):
    cause: str
    tokens: int


def bundled_skills(survey: Survey, sources: list[Source]) -> dict[str, client.Bundled]:
    """Return the client's own entries that remain in the listing."""
    settings = survey.settings
    taken = {source.item.name for source in sources if source.item.kind in ("skill", "command")}
    remaining = {}
    for name, entry in client.BUNDLED_SKILLS.items():
        state = settings.skill_overrides.get(name, "on")
        if name in taken or (settings.value("disableBundledSkills") and name != client.ALWAYS_BUNDLED):
            continue
        if state in ("on", "name-only"):
            width = min(entry.width, len(f"- {name}: ") + settings.skill_text_limit) if state == "on" else len(name) + 2
            remaining[name] = client.Bundled(width, round(entry.tokens * width / entry.width))
    return remaining


def read_adjustments(survey: Survey, sources: list[Source]) -> list[Adjustment]:
    found = (*_from_names(survey, sources), *_from_settings(survey), _attribution(survey))
    return [adjustment for adjustment in found if adjustment.tokens]


def _from_names(survey: Survey, sources: list[Source]) -> Iterator[Adjustment]:
    remaining = sum(entry.tokens for entry in bundled_skills(survey, sources).values())
    whole = sum(entry.tokens for entry in client.BUNDLED_SKILLS.values())
    yield Adjustment("bundled skills replaced, cut or switched off", remaining - whole)
    ids = {source.item.id for source in sources}
    for name, tokens in client.BUILT_IN_AGENTS.items():
        if f"agent:{name}" in ids or survey.settings.denies_agent(name):
            yield Adjustment(f"the built-in agent {name} replaced or denied", -tokens)


def _from_settings(survey: Survey) -> Iterator[Adjustment]:
    settings = survey.settings
    for (key, value), tokens in client.SETTING_EFFECTS.items():
        by_variable = key == "autoMemoryEnabled" and settings.is_on("CLAUDE_CODE_DISABLE_AUTO_MEMORY")
        if by_variable or settings.value(key) is value:
            yield Adjustment(key, tokens)
    yield from (Adjustment(name, tokens) for name, tokens in client.VARIABLE_EFFECTS.items() if settings.is_on(name))
    for tool in sorted({"Agent" if rule == "Task" else rule for rule in settings.denied}):
        yield Adjustment(f"the {tool} tool denied", -client.DENIED_TOOL_SAVINGS.get(tool, 0))
    if settings.table("permissions").get("defaultMode") == "plan":
        yield Adjustment("plan mode", client.PLAN_MODE_TOKENS)
    if settings.value("language"):
        yield Adjustment("language", client.LANGUAGE_TOKENS)


def _attribution(survey: Survey) -> Adjustment:
    lines = survey.settings.table("attribution")
    if not lines and survey.settings.value("includeCoAuthoredBy") is False:
        lines = dict.fromkeys(client.ATTRIBUTION_LINES, "")
    if all(lines.get(key) == "" for key in client.ATTRIBUTION_LINES):
        return Adjustment("attribution", -client.ATTRIBUTION_TOKENS)
    change = 0
    for key, (heading, default) in client.ATTRIBUTION_LINES.items():
        if isinstance(text := lines.get(key), str):
            change += (survey.count(f"{text}\n") if text else -heading) - default
    return Adjustment("attribution", change)
