"""Decide what `apply` does, and do it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ..dormancy import policy
from ..dormancy.assess import Assessment, assess, is_pinned, judge
from ..dormancy.contribution import Account
from ..dormancy.evidence import Evidence
from ..dormancy.inventory import items_of, measure_clients
from ..dormancy.ledger import Ledger
from ..dormancy.places import ledger_path
from ..dormancy.sleep_record import read_record
from ..dormancy.upkeep import update_ledger
from ..floor.measure import Floor
from ..items import Item
from ..settings import Settings
from ..telemetry import Telemetry
from . import sleep, switches
from .settings_file import SettingsFile, require_shareable


@dataclass
class Plan:
    root: Path
    settings: Settings
    team: bool
    floors: list[Floor]
    """Every client's. Sleep changes only the first, which is Claude Code's."""
    assessment: Assessment
    account: Account | None = None
    """The local ledger's, which a personal plan goes by."""
    to_sleep: dict[Item, str] = field(default_factory=dict)
    to_wake: list[str] = field(default_factory=list)
    """What we put to sleep and has been pinned since."""
    skipped: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @property
    def floor(self) -> Floor:
        return self.floors[0]

    @property
    def floor_after(self) -> int:
        return self.floor.tokens_without([item.id for item in self.to_sleep])

    def carry_out(self, dry_run: bool, *, untold: bool = False) -> None:
        if not dry_run and self.to_sleep:
            sleep.put_to_sleep(self.root, self.to_sleep, self.team, untold=untold)
        if not dry_run and self.to_wake:
            sleep.wake(self.root, self.settings, self.to_wake, self.team)
        judged = [item.id for item in self.floor.items if item.observable and not item.asleep]
        idle_days = {item_id: self.assessment.standings[item_id].idle_days for item_id in judged}
        telemetry = Telemetry(self.root, self.settings, ledger_path())
        telemetry.filtered(judged, idle_days, {item.id: why for item, why in self.to_sleep.items()}, dry_run=dry_run)
        telemetry.flush()

    def foresee(self, account: Account, days: int) -> Assessment:
        return _judge_own(self.root, self.settings, self.floor, account, days)


def plan_for_team(root: Path, settings: Settings) -> Plan:
    floors = measure_clients(root, settings, personal=False)
    assessment = assess(root, settings, floors[0].items, floors[0].tokens_without)
    return _filled(Plan(root, settings, True, floors, assessment))


def plan_for_me(
    root: Path, settings: Settings, *, scratch: bool = False, progress: Callable[[int, int], None] = lambda *_: None
) -> Plan:
    """The ledger is brought up to date first, so that nothing sleeps which was used since the last sync."""
    floors = measure_clients(root, settings, personal=True)
    with Ledger(root, scratch=scratch) as ledger:
        account, reading = update_ledger(ledger, root, items_of(floors), progress)
    plan = Plan(root, settings, False, floors, _judge_own(root, settings, floors[0], account), account)
    plan.warnings += reading.warnings()
    if reading.unreadable:
        plan.assessment.evidence.missing.append("a session log that cannot be read")
    return _filled(plan)


def floor_warnings(floor: Floor) -> list[str]:
    said = [f"{error.path} is left out: {error.message}" for error in floor.errors]
    return said if floor.exact else [*said, "the tokenizer is not available, so token counts are estimates"]


def _judge_own(root: Path, settings: Settings, floor: Floor, account: Account, days_ahead: int = 0) -> Assessment:
    evidence = Evidence("the local ledger")
    if own := account.contribution(floor.items):
        evidence.admit({"this ledger": own})
    records = read_record(root, True), read_record(root, False)
    return judge(settings, floor.items, floor.tokens_without, evidence, *records, days_ahead)


def _filled(plan: Plan) -> Plan:
    items = {item.id: item for item in plan.floor.items}
    file = SettingsFile(plan.root, plan.team)
    plan.warnings += floor_warnings(plan.floor)
    evidence = plan.assessment.evidence
    unreadable = ", ".join([*(error.path for error in evidence.errors), *evidence.missing])
    for item_id in plan.assessment.evicted:
        item, standing = items[item_id], plan.assessment.standings[item_id]
        if obstacle := switches.obstacle(item, plan.team):
            plan.skipped[item_id] = obstacle
        elif unreadable:
            plan.skipped[item_id] = f"it may have been used, because some usage could not be read ({unreadable})"
        else:
            idle_days, tax = standing.idle_days or 0, standing.tax or 0
            plan.to_sleep[item] = policy.eviction_reason(idle_days, item.tokens, tax, plan.settings)
    plan.to_wake = [key for key in file.record.asleep if key in items and is_pinned(items[key], plan.settings)]
    if plan.team and plan.to_sleep:
        require_shareable(plan.root)
    return plan
