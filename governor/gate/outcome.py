"""Measure, judge and report. Nothing here prints or writes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prefixlint.core.findings import Finding, Report
from prefixlint.core.terminal import plural
from prefixlint.core.tokens import REMEDY, TOKENIZER

from ..dormancy.assess import Assessment, Standing, assess
from ..files.git import commit_of, fork_point
from ..floor import client
from ..floor.measure import Floor, measure_floor
from ..items import Item
from ..rule_help import RULES
from ..settings import Settings
from .base import Comparison, compare
from .budget import budget_findings
from .cost import Cost, monthly_cost
from .coverage import not_indexed_findings, stale_usage_findings, unmeasured_findings
from .drift import drift_findings, worst_first


@dataclass(frozen=True)
class Outcome:
    settings: Settings
    floor: Floor
    assessment: Assessment
    base: Comparison | None
    cost: Cost
    dry_run: bool
    """The findings stand, and the caller exits 0."""

    @property
    def saving(self) -> int:
        """What evicting would take off the floor."""
        return self.floor.tokens - self.floor.tokens_without(self.assessment.evicted) if self.assessment.evicted else 0

    def findings(self) -> list[Finding]:
        found = [
            *budget_findings(self.floor, self.settings, self.assessment, self.base),
            *drift_findings(self.floor, formula_severity="note"),
            *unmeasured_findings(self.floor),
            *not_indexed_findings(self.floor, self.base),
            *stale_usage_findings(self.assessment),
        ]
        return worst_first(found)

    def report(self, *, verdict: bool = True) -> Report:
        floor, evidence = self.floor, self.assessment.evidence
        summary = [f"{plural(len(floor.awake), 'item')} in a floor of {floor.tokens:,} tokens.", evidence.describe()]
        if not floor.exact:
            summary.append(f"Counts are estimates, as the {TOKENIZER} vocabulary could not be loaded: {REMEDY}.")
        if verdict and self.dry_run:
            summary.append("Dry run: nothing fails and nothing was changed.")
        return Report(
            floor.survey.reader.root,
            self.findings() if verdict else [],
            floor.errors + evidence.errors,
            {
                "items": len(floor.items),
                "asleep": len(floor.items) - len(floor.awake),
                "dormant": len(self.assessment.dormant),
            },
            self._as_json(),
            RULES,
            " ".join(summary),
        )

    def _as_json(self) -> dict[str, Any]:
        floor, reader = self.floor, self.floor.survey.reader
        return {
            "budget": self.settings.token_budget,
            "floor": {
                "tokens": floor.tokens,
                "complete": floor.complete,
                "tokenizer": TOKENIZER if floor.exact else "estimate",
                "scope": "personal" if reader.personal else "shared",
                "start": reader.shown(floor.survey.start),
                "client_version": client.VERSION,
                "adjustments": [adjustment._asdict() for adjustment in floor.layout.adjustments],
            },
            "items": [_item_json(item, self.assessment.standings[item.id]) for item in floor.items],
            "evidence": self.assessment.evidence.as_json(),
            "eviction": {"items": self.assessment.evicted, "saving": self.saving},
            "gate": self.settings.gate,
            "dry_run": self.dry_run,
            "base": self.base and self.base.as_json(),
            "cost": self.cost._asdict(),
            "remarks": [{"path": remark.path, "message": remark.message} for remark in floor.remarks],
        }


def run_gate(
    root: Path,
    settings: Settings,
    *,
    personal: bool = False,
    start: Path | None = None,
    base: str | None = None,
    dry_run: bool = False,
) -> Outcome:
    floor = measure_floor(root, settings, personal=personal, start=start)
    comparison = None
    if base is not None:
        comparison = compare(floor, settings, base, fork_point(root, base))
    elif settings.gate == "growth":
        comparison = compare(floor, settings, "HEAD", commit_of(root, "HEAD"))
    assessment = assess(root, settings, floor.items, floor.tokens_without, personal=personal)
    cost = monthly_cost(root, settings, floor.tokens)
    return Outcome(settings, floor, assessment, comparison, cost, dry_run or not settings.enforce)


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
