"""`floor-over-budget`, `dormant-over-budget` and `item-over-budget`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from prefixlint.core.findings import Finding

from ..advice.summary import best_advice
from ..dormancy.assess import Assessment, Standing
from ..floor.measure import DEFAULT_CLIENT, Floor
from ..floor.table import Table
from ..items import Item
from ..settings import SETTINGS_PATH, Settings
from .base import Change, Comparison
from .limits import Limit, limit_of
from .remedies import describe_dormant, dormant_help, saving_of
from .wording import floor_name, sentence, some, where

_LARGEST = 3


@dataclass(frozen=True)
class BudgetCheck:
    table: Table
    settings: Settings
    assessment: Assessment
    change: Comparison | None
    """What this change did. It leads each message and places the finding. Under the growth gate it also decides."""

    def findings(self) -> list[Finding]:
        return [*self._start_folder(), *self._nested_growth(), *self._folder_limits(), *self._item_limits()]

    def findings_with_advice(self) -> list[Finding]:
        """Add the best advice to the first failing `floor-over-budget`. Each piece takes a measurement to work out."""
        found = self.findings()
        first = next((each for each in found if (each.rule, each.severity) == ("floor-over-budget", "error")), None)
        floor = next((floor for floor in self.table.floors if first and _identity(floor) == first.identity), None)
        if floor is None:
            return found
        advice = best_advice(
            self.table.meter, floor, self.change.new_lines if self.change and self._grown(floor) else {}
        )
        return [replace(each, help=". ".join([each.help, *advice])) if each is first else each for each in found]

    def _start_folder(self) -> Iterator[Finding]:
        table = self.table
        over = [floor for floor in table.at_start if self._is_past_shared_budget(floor)]
        gated = list(filter(table.is_gated, over))
        for floor in gated:
            yield from (self._judged(finding, floor, self._delta(floor)) for finding in self._over_budget(floor))
        # Clients that are not gated share one note, unless a finding above is already about the same item.
        named = {source.item.id for floor in gated for source in floor.awake}
        others = [floor for floor in over if floor not in gated and not (floor.items and floor.items[0].id in named)]
        if others:
            worst = table.worst(others)
            yield self._judged(_and_others(self._floor_finding(worst, []), worst, others), worst, self._delta(worst))

    def _is_past_shared_budget(self, floor: Floor) -> bool:
        return floor.tokens > self.settings.token_budget and limit_of(self.settings, floor.folder) is None

    def _nested_growth(self) -> Iterator[Finding]:
        """A nested folder answers for what it grew by beyond the start folder. Only the growth gate fails on that."""
        inherited = {floor.client: max(self._delta(floor), 0) for floor in self.table.at_start}
        by_cause: dict[str, list[Floor]] = {}
        for floor in self.table.floors:
            if self._is_past_shared_budget(floor) and self._delta(floor) > inherited[floor.client]:
                by_cause.setdefault(next((change.path for change in self._grown(floor)), ""), []).append(floor)
        for floors in by_cause.values():
            worst = self.table.worst(floors)
            finding = self._judged(_and_others(self._floor_finding(worst, []), worst, floors), worst, 1)
            yield finding if self.settings.gate == "growth" else replace(finding, severity="note")

    def _over_budget(self, floor: Floor) -> list[Finding]:
        standings = self.assessment.standings
        dormant = [item for item in floor.items if not item.asleep and self._is_dormant(item)]
        if not dormant:
            return [self._floor_finding(floor, [])]
        is_enough = floor.tokens_without([item.id for item in dormant]) <= self.settings.token_budget
        lead = self._excess(floor, self.settings.token_budget)
        if self._grown(floor) and not is_enough:  # the other finding comes first, and has said what was added
            lead = f"{floor_name(floor)} is over budget"
        message = f"{lead}. {describe_dormant(dormant, standings)}. {saving_of(floor, dormant)}"
        path, line = self._place(floor, dormant)
        finding = Finding(
            "dormant-over-budget", "error", message, dormant_help(floor, dormant), path, line, identity=_identity(floor)
        )
        if is_enough:
            return [finding]
        rest = self._floor_finding(floor, dormant)
        return [rest, finding] if self._grown(floor) else [finding, rest]

    def _is_dormant(self, item: Item) -> bool:
        """An idle item that sleeps in Claude Code is still dormant for a client that goes on sending it."""
        standing = self.assessment.standings.get(item.id, Standing("unknown"))
        is_idle = (standing.idle_days or 0) > self.settings.idle_threshold_days
        return standing.status == "dormant" or (standing.status == "asleep" and is_idle)

    def _floor_finding(self, floor: Floor, dormant: list[Item], limit: Limit | None = None) -> Finding:
        largest = [item for item in floor.items if not item.asleep and item not in dormant][:_LARGEST]
        message = self._excess(floor, limit.tokens if limit else self.settings.token_budget)
        if dormant:
            message += f", and still {floor.tokens_without([item.id for item in dormant]):,} without its dormant items"
        if largest and not self._grown(floor):
            message += f". The largest items are {some(f'{item.id} ({item.tokens:,})' for item in largest)}"
        setting = f'"{limit.pattern}" under "budgets"' if limit else "tokenBudget"
        added = some((f"{each.path}:{each.line} (+{each.delta:,})" for each in self._grown(floor)), _LARGEST)
        target = f"what this change adds at {added}" if added else "the largest items"
        remedy = f"shorten {target}, move details into a skill or a nested file, or raise {setting} in {SETTINGS_PATH}"
        rule = "item-over-budget" if limit else "floor-over-budget"
        return Finding(rule, "error", message, remedy, *self._place(floor, largest), identity=_identity(floor))

    def _folder_limits(self) -> Iterator[Finding]:
        by_folder: dict[tuple[str, Limit], list[Floor]] = {}
        for floor in self.table.floors:
            if (limit := limit_of(self.settings, floor.folder)) and floor.tokens > limit.tokens:
                by_folder.setdefault((floor.folder, limit), []).append(floor)
        for (_, limit), floors in by_folder.items():
            worst = max(floors, key=lambda floor: (self.table.is_gated(floor), self._delta(floor) > 0, floor.tokens))
            finding = _and_others(self._floor_finding(worst, [], limit), worst, floors)
            yield self._judged(finding, worst, self._delta(worst))

    def _item_limits(self) -> Iterator[Finding]:
        limit_for = cache(lambda item_id: limit_of(self.settings, item_id))
        over: dict[tuple[str, Limit], list[tuple[Floor, Item, int]]] = {}
        parts = {part: floor for floor in self.table.floors[::-1] for part in floor.parts if self.settings.budgets}
        for part, floor in parts.items():
            for item in (source.item for source in part.awake):
                if (limit := limit_for(item.id)) and (tokens := part.shares.get(item.id, 0)) > limit.tokens:
                    over.setdefault((item.id, limit), []).append((floor, item, tokens))
        for (item_id, (pattern, most)), found in sorted(over.items()):
            floor, item, tokens = max(
                found[::-1], key=lambda each: (self.table.is_gated(each[0]), bool(self._growth(*each[:2])), each[2])
            )
            growth = self._growth(floor, item)
            message = (
                f"{item_id} is {tokens:,} tokens for {where(floor)}, {tokens - most:,} over its budget of {most:,}"
            )
            message += f". This change adds {growth.delta:,} of them" if growth else ""
            remedy = f'shorten it, or raise "{pattern}" under "budgets" in {SETTINGS_PATH}'
            line = growth.line if growth else 1
            finding = Finding("item-over-budget", "error", message, remedy, item.path, line, identity=item_id)
            yield self._judged(finding, floor, growth.delta if growth else 0)

    def _excess(self, floor: Floor, budget: int) -> str:
        size = f"{floor.tokens:,} tokens, {floor.tokens - budget:,} over the budget of {budget:,}"
        if self._delta(floor) <= 0:
            return f"{floor_name(floor)} is {size}"
        added = some((f"{change.id} (+{change.delta:,})" for change in self._grown(floor)), _LARGEST)
        lead = f"this change adds {self._delta(floor):,} tokens" + (f": {added}" if added else "")
        return f"{lead}. {sentence(floor_name(floor))} is now {size}"

    def _place(self, floor: Floor, items: list[Item]) -> tuple[str, int]:
        if grown := self._grown(floor):
            return grown[0].path, grown[0].line
        is_budget_lowered = self.change is not None and self.settings.token_budget < self.change.budget
        return SETTINGS_PATH if is_budget_lowered or not items else items[0].path, 1

    def _judged(self, finding: Finding, floor: Floor, delta: int) -> Finding:
        if not self.table.is_gated(floor):
            excuse = (
                f'{floor.client.title} is reported only; add "{floor.client.name}" to "clients" to enforce its budget'
            )
            return replace(finding, severity="note", message=f"{finding.message}. {excuse}")
        if self.settings.gate == "growth" and self.change and delta <= 0:
            hint = "; `--base main` judges the whole branch" if self.change.ref == "HEAD" else ""
            excuse = f"No growth since {self.change.ref}{hint}"
            return replace(finding, severity="note", message=f"{finding.message}. {excuse}")
        return finding

    def _delta(self, floor: Floor) -> int:
        return self.change.floors[floor].delta if self.change else 0

    def _grown(self, floor: Floor) -> list[Change]:
        return self.change.floors[floor].grown if self.change and self._delta(floor) > 0 else []

    def _growth(self, floor: Floor, item: Item) -> Change | None:
        grown = self.change.floors[floor].grown if self.change else []
        return next((change for change in grown if change.id == item.id), None)


def _and_others(finding: Finding, named: Floor, floors: list[Floor]) -> Finding:
    others = [f"{where(floor)} ({floor.tokens:,})" for floor in floors if floor is not named]
    return replace(finding, message=f"{finding.message}. Also over: {some(others, _LARGEST)}") if others else finding


def _identity(floor: Floor) -> str:
    is_default = floor.client.name == DEFAULT_CLIENT and floor.folder == "."
    return "floor" if is_default else f"floor:{floor.client.name}:{floor.folder}"
