"""`dormant-over-budget` and `floor-over-budget`."""

from collections.abc import Iterator
from dataclasses import replace

from prefixlint.core.findings import Finding

from ..dormancy.assess import Assessment
from ..floor.measure import Floor
from ..items import Item
from ..settings import SETTINGS_PATH, Settings
from .base import Comparison
from .remedies import remedies

_MAX_NAMED = 40
_LARGEST = 3


def budget_findings(floor: Floor, settings: Settings, assessment: Assessment, base: Comparison | None) -> list[Finding]:
    if floor.tokens <= settings.token_budget:
        return []
    findings = list(_over_budget(floor, settings.token_budget, assessment))
    if settings.gate != "growth" or base is None:
        return findings
    if base.delta <= 0:
        excuse = f". This change does not raise it since {base.ref}"
        return [replace(finding, severity="note", message=finding.message + excuse) for finding in findings]
    grown = [f"{change.id} (+{change.delta:,})" for change in base.changes if change.delta > 0]
    blame = f". This change adds {base.delta:,} since {base.ref}" + (f": {_some(grown)}" if grown else "")
    return [replace(finding, message=finding.message + blame) for finding in findings]


def _over_budget(floor: Floor, budget: int, assessment: Assessment) -> Iterator[Finding]:
    excess = f"the floor is {floor.tokens:,} tokens, {floor.tokens - budget:,} over the budget of {budget:,}"
    awake = [item for item in floor.items if not item.asleep]
    dormant = [item for item in awake if assessment.standings[item.id].status == "dormant"]
    rest = floor.tokens_without([item.id for item in dormant]) if dormant else floor.tokens
    if dormant:
        named = [f"{i.id} ({i.tokens:,} tokens, idle {assessment.standings[i.id].idle_days} days)" for i in dormant]
        saving = f"saves {floor.tokens - rest:,} tokens" if rest < floor.tokens else "makes room in the skill listing"
        yield Finding(
            "dormant-over-budget",
            "error",
            f"{excess}. Dormant: {_some(named)}. Sleeping {'it' if len(named) == 1 else 'them'} {saving}",
            _dormant_help(floor, dormant),
            dormant[0].path,
            identity="floor",
        )
    if rest > budget:
        largest = [item for item in awake if item not in dormant][:_LARGEST]
        still = f", and still {rest:,} without its dormant items" if dormant else ""
        named = [f"{item.id} ({item.tokens:,})" for item in largest]
        yield Finding(
            "floor-over-budget",
            "error",
            excess + still + (f". The largest: {', '.join(named)}" if named else ""),
            f"shorten the largest, scope rules with `paths:`, or raise tokenBudget in {SETTINGS_PATH}",
            largest[0].path if largest else SETTINGS_PATH,
            identity="floor",
        )


def _dormant_help(floor: Floor, dormant: list[Item]) -> str:
    command, by_command, by_hand = remedies(floor, dormant)
    is_shared = not floor.survey.reader.personal
    steps = [f"run `{command}`" + (" and commit the result" if is_shared else "")] if by_command else []
    if by_hand:
        places = _some([f"{item.id} ({item.path})" for item in by_hand])
        steps.append(f"remove or shorten {places}, which `{command}` skips")
    if is_shared:
        steps.append("a personal sleep does not lower this floor")
    return "; ".join([*steps, f'to keep an item, add it to "pinned" in {SETTINGS_PATH}'])


def _some(names: list[str]) -> str:
    more = len(names) - _MAX_NAMED
    return ", ".join(names[:_MAX_NAMED]) + (f" and {more:,} more" if more > 0 else "")
