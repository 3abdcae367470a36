"""Each item's status, and what would be evicted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from prefixlint.core.errors import UsageError
from prefixlint.core.findings import FileError

from ..items import Item
from ..settings import Settings
from . import clock, policy
from .evidence import Evidence, gather
from .signs import spellings
from .sleep_record import VERSION, SleepRecord, command_for, read_record, record_path

Status = Literal["active", "dormant", "asleep", "pinned", "unknown"]
FloorWithout = Callable[[list[str]], int]


@dataclass(frozen=True)
class Standing:
    status: Status
    idle_days: int | None = None
    tax: int | None = None
    reason: str | None = None
    """Why it is asleep."""
    wake_command: str | None = None
    """None when it was not we who switched it off."""


@dataclass(frozen=True)
class Assessment:
    standings: dict[str, Standing]
    """By item id, for every item."""
    evidence: Evidence
    evicted: list[str]
    """Highest tax first."""
    stale: bool
    """Whether the newest evidence is older than the idle threshold."""

    @property
    def dormant(self) -> list[str]:
        return [item_id for item_id, standing in self.standings.items() if standing.status == "dormant"]


def assess(
    root: Path, settings: Settings, items: Sequence[Item], floor_without: FloorWithout, *, personal: bool = False
) -> Assessment:
    """Judge the items on the team's evidence. `floor_without(ids)` is the floor as if those were asleep."""
    evidence = gather(root, settings, items, personal)
    team = _record_or_error(root, True, evidence)
    local = _record_or_error(root, False, evidence) if personal else SleepRecord(VERSION)
    return judge(settings, items, floor_without, evidence, team, local, headroom=0 if personal else policy.HEADROOM)


def judge(
    settings: Settings,
    items: Sequence[Item],
    floor_without: FloorWithout,
    evidence: Evidence,
    team: SleepRecord,
    local: SleepRecord,
    days_ahead: int = 0,
    headroom: float = 0,
) -> Assessment:
    """With `days_ahead`, judge as if there were a session and no use on each of so many more days."""
    for item_id, date in team.woken.items():
        evidence.reset(item_id, clock.to_day(date))
    standings, dormant_taxes, no_data = {}, {}, evidence.no_data
    # An agent starts without a skill that is asleep, and nothing tells its user.
    needed = {name for item in items for skill in item.needs for name in spellings(skill)}
    for item in items:
        idleness = evidence.idleness(item)
        idle = tax = None
        status: Status = "unknown" if no_data or (item.observable and idleness is None) else "active"
        if idleness is not None:
            idle = idleness.idle_days + days_ahead
            score = policy.tax(item.tokens, idle, idleness.weight, settings)
            tax = round(score)
            if policy.is_dormant(idle, idleness.session_days + days_ahead, settings) and needed.isdisjoint(
                (item.id, *item.aliases)
            ):
                status = "dormant" if evidence.has_quorum(item) else "unknown"
        if item.asleep:
            standings[item.id] = Standing("asleep", idle, tax, *_why_asleep(item, team, local))
            continue
        if is_pinned(item, settings):
            status = "pinned"
        elif status == "dormant":
            dormant_taxes[item.id] = score
        standings[item.id] = Standing(status, idle, tax)
    evicted = policy.choose_evicted(dormant_taxes, floor_without, settings, headroom)
    return Assessment(standings, evidence, evicted, (evidence.age_days or 0) > settings.idle_threshold_days)


def is_pinned(item: Item, settings: Settings) -> bool:
    names = [item.id, *item.aliases, *item.parts]
    if item.kind == "manifest":
        names += [item.id.removeprefix("manifest:"), *spellings(item.id)]
    return policy.is_pinned(names, settings)


def _why_asleep(item: Item, team: SleepRecord, local: SleepRecord) -> tuple[str, str | None]:
    sleep = local.asleep.get(item.id) or team.asleep.get(item.id)
    if sleep is None:
        return "switched off in the client's settings", None
    whose = "" if item.id in local.asleep else " for the team"
    return f"put to sleep{whose} on {sleep.date}: {sleep.reason}", command_for("wake", item.id)


def _record_or_error(root: Path, team: bool, evidence: Evidence) -> SleepRecord:
    try:
        return read_record(root, team)
    except (UsageError, OSError) as error:
        evidence.errors.append(FileError(record_path(team), str(error).removeprefix(f"{record_path(team)}: ")))
        return SleepRecord(VERSION)
