"""Measure, judge and report. Nothing here prints or writes."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from prefixlint.core.findings import FileError, Finding, Report
from prefixlint.core.terminal import plural
from prefixlint.core.tokens import REMEDY, TOKENIZER

from ..dormancy.assess import Assessment, Standing, assess
from ..files.reader import Reader
from ..floor.measure import Floor, Meter, open_reader
from ..floor.table import Table, measure_table
from ..items import Item
from ..rule_help import RULES
from ..settings import SETTINGS_PATH, Settings
from .base import Comparison, compare
from .budget import BudgetCheck
from .cost import Cost, monthly_cost
from .coverage import coverage_findings, stale_usage_findings
from .drift import drift_findings, worst_first
from .instructions import instruction_findings
from .limits import budget_of, matches
from .refs import implicit_base, local_base, named_base, uncommitted_paths
from .remedies import still_sent

NO_BASE = (
    "The growth gate found no base commit in this CI job, so any floor over budget fails. "
    "Pass --base REF, and fetch that commit first."
)


@dataclass(frozen=True)
class Outcome:
    settings: Settings
    table: Table
    assessment: Assessment
    base: Comparison | None
    cost: Cost
    dry_run: bool
    """The findings stand, and the caller exits 0."""

    @property
    def floor(self) -> Floor:
        return self.table.primary

    @property
    def budget(self) -> int:
        return budget_of(self.settings, self.floor)

    @property
    def saving(self) -> int:
        """What putting the evicted items to sleep would take off the floor."""
        return self.floor.tokens - self.floor.tokens_without(self.assessment.evicted) if self.assessment.evicted else 0

    @cached_property
    def findings(self) -> list[Finding]:
        only_new = self.settings.gate == "growth"
        found = [
            *self._budget_check().findings_with_advice(),
            *instruction_findings(self.table, self.base, only_new),
            *drift_findings(self.table.gated_at_start, formula_severity="note"),
            *coverage_findings(self.table, self.base),
            *stale_usage_findings(self.assessment),
        ]
        return worst_first(found)

    def _budget_check(self) -> BudgetCheck:
        check = BudgetCheck(self.table, self.settings, self.assessment, self.base)
        if self.base or self.settings.gate == "growth" or all(each.severity == "note" for each in check.findings()):
            return check
        # With no base, as in a hook, a failure still leads with what the next commit adds.
        reader = self.floor.survey.reader
        if not any(map(reader.tree.has_looked_at, uncommitted_paths(reader.root))):
            return check
        held = [each for each in self.table.floors if each in self.table.at_start or self.settings.budgets]
        table, last = replace(self.table, floors=held), local_base(reader.root)
        change = compare(table, last, with_emptied=False) if last.commit else None
        return BudgetCheck(table, self.settings, self.assessment, change)

    @property
    def remarks(self) -> list[FileError]:
        """Those of the primary floor, then those of the other gated clients, then budgets that match nothing."""
        remarks = {remark: remark for remark in self.floor.remarks}
        for floor in self.table.gated_at_start:
            for remark in floor.remarks:
                remarks.setdefault(remark, FileError(remark.path, f"{remark.message} ({floor.client.title})"))
        is_whole = self.settings.budgets and self.floor.folder == "." and len(self.table.clients) > 1
        floors = self.table.floors if is_whole else []
        names = {floor.folder for floor in floors} | {source.item.id for floor in floors for source in floor.sources}
        unused = [key for key in self.settings.budgets if is_whole and not any(matches(key, name) for name in names)]
        return [*remarks.values(), *(FileError(SETTINGS_PATH, f"the budget {key!r} matches nothing") for key in unused)]

    def report(self, *, verdict: bool = True) -> Report:
        floor, evidence = self.floor, self.assessment.evidence
        details = [evidence.describe()]
        if not floor.exact:
            details.append(f"Counts are estimates, as the {TOKENIZER} vocabulary could not be loaded: {REMEDY}.")
        if verdict and self.settings.gate == "growth" and self.base is None:
            details.append(NO_BASE)
        if verdict and self.dry_run:
            details.append("Dry run: nothing fails and nothing was changed.")
        errors = {error: None for each in (self.table.gated_at_start if verdict else [floor]) for error in each.errors}
        return Report(
            floor.survey.reader.root,
            self.findings if verdict else [],
            [*errors, *evidence.errors],
            {
                "items": len(floor.items),
                "asleep": len(floor.items) - len(floor.awake),
                "dormant": len(self.assessment.dormant),
            },
            self._as_json(),
            RULES,
            f"{plural(len(floor.awake), 'item')} in a floor of {floor.tokens:,} tokens.",
            details=details,
        )

    def _as_json(self) -> dict[str, Any]:
        floor, table = self.floor, self.table
        sleeping = {*(item.id for item in floor.items if item.asleep), *self.assessment.evicted}
        return {
            "budget": self.budget,
            "floor": {
                "tokens": floor.tokens,
                "complete": floor.complete,
                "tokenizer": TOKENIZER if floor.exact else "estimate",
                "scope": "personal" if floor.survey.reader.personal else "shared",
                "start": floor.folder,
                "client": floor.client.name,
                "client_version": floor.client.version,
                "verified": floor.client.version is not None,
                "adjustments": [adjustment._asdict() for adjustment in floor.adjustments],
            },
            "items": [_item_json(item, self.assessment.standings[item.id]) for item in floor.items],
            "clients": [
                {
                    **each.place,
                    "tokens": each.tokens,
                    "complete": each.complete,
                    "gated": table.is_gated(each),
                    "verified": each.client.version is not None,
                }
                for each in table.floors
            ],
            "evidence": self.assessment.evidence.as_json(),
            "eviction": {"items": self.assessment.evicted, "saving": self.saving},
            "still_sent": [
                {"client": other.client.name, "id": item.id, "tokens": item.tokens, "switch": other.client.switch(item)}
                for other, items in still_sent(table.at_start, sleeping)
                for item in items
            ],
            "gate": self.settings.gate,
            "dry_run": self.dry_run,
            "base": self.base and self.base.as_json(),
            "cost": self.cost._asdict(),
            "remarks": [{"path": remark.path, "message": remark.message} for remark in self.remarks],
        }


def run_gate(
    root: Path,
    settings: Settings,
    *,
    personal: bool = False,
    start: Path | None = None,
    client: str | None = None,
    base: str | None = None,
    reader: Reader | None = None,
    dry_run: bool = False,
) -> Outcome:
    """Measure every client, or only `client`. `reader` replaces the work tree, as for staged files."""
    table = measure_table(Meter(reader or open_reader(root, personal), settings), start or root, client)
    chosen = named_base(root, base) if base is not None else implicit_base(root) if settings.gate == "growth" else None
    floor = table.primary
    assessment = assess(root, settings, floor.items, floor.tokens_without, personal=personal)
    cost = monthly_cost(root, settings, floor.tokens, assessment.evidence.hit_ratio)
    return Outcome(
        settings, table, assessment, chosen and compare(table, chosen), cost, dry_run or not settings.enforce
    )


def _item_json(item: Item, standing: Standing) -> dict[str, Any]:
    return {
        "id": item.id,
        "kind": item.kind,
        "name": item.name,
        "path": item.path,
        "tokens": item.tokens,
        "status": standing.status,
        "idle_days": standing.idle_days,
        "tax": standing.tax,
        "scope": item.scope,
        "measured": item.measured,
        "estimate": item.estimate,
        "parts": item.parts,
        "reason": standing.reason,
        "wake_command": standing.wake_command,
    }
