"""Everybody's contributions, and the one idleness per item that they add up to."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from prefixlint.core.findings import FileError

from ..items import Item
from ..settings import Settings
from . import clock, redis_store, usage_files
from .contribution import Contribution, Idleness
from .database import LedgerFault
from .installation import read_account
from .ledger import Ledger
from .policy import SESSION_DAYS

LEAVER_DAYS = 90


@dataclass
class Evidence:
    source: str
    needed: int = 1
    contributions: list[Contribution] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What is missing or left out, such as a Redis that is down. Reports print each one."""
    errors: list[FileError] = field(default_factory=list)
    """Usage files and sleep records that cannot be read."""
    resets: dict[str, int] = field(default_factory=dict)
    """Days of wakes that no contribution may show yet."""

    @property
    def contributors(self) -> int:
        return len(self.contributions)

    @property
    def no_data(self) -> bool:
        return self.contributors < max(self.needed, 1)

    @property
    def newest(self) -> datetime.date | None:
        return max((contribution.date for contribution in self.contributions), default=None)

    @property
    def age_days(self) -> int | None:
        return None if self.newest is None else max(clock.today() - clock.to_day(self.newest), 0)

    def describe(self) -> str:
        people = f"{self.contributors} contributor{'' if self.contributors == 1 else 's'}"
        if not self.no_data:
            return f"Usage from {people} ({self.source}), newest {self.newest}."
        if self.contributors:
            return f"NO DATA on usage: {people} ({self.source}), and minContributors is {self.needed}."
        return f"NO DATA on usage: {people} ({self.source}), so nothing is called dormant."

    def as_json(self) -> dict[str, Any]:
        newest = self.newest and self.newest.isoformat()
        counts = {"source": self.source, "contributors": self.contributors, "newest": newest}
        return {**counts, "no_data": self.no_data, "summary": self.describe(), "notes": self.notes}

    def admit(self, contributions: Mapping[str, Contribution]) -> None:
        believed = {name: found for name, found in contributions.items() if not found.from_the_future}
        newest = max((found.day for found in believed.values()), default=0)
        for name, found in contributions.items():
            if name not in believed:
                self.notes.append(f"The usage of {name} is ignored: its date, {found.date}, is in the future.")
            elif newest - found.day > LEAVER_DAYS:
                self.notes.append(f"The usage of {name} is left out: over {LEAVER_DAYS} days older than the newest.")
            else:
                self.contributions.append(found)

    def reset(self, item_id: str, day: int) -> None:
        if day <= clock.horizon() // clock.DAY_MS:
            self.resets[item_id] = max(day, self.resets.get(item_id, day))

    def idleness(self, item: Item) -> Idleness | None:
        """Return None where nothing can be said."""
        found = self._reported(item)
        if found is None or item.id not in self.resets:
            return found
        days = max(max(each.day for each in self.contributions) - self.resets[item.id], 0)
        return Idleness(True, min(found.idle_days, days), min(found.session_days, days), found.weight)

    def _reported(self, item: Item) -> Idleness | None:
        if self.no_data or not item.observable:
            return None
        accounts = [found.items[item.id] for found in self.contributions if item.id in found.items]
        if not accounts:
            return Idleness(False, 0, 0) if self._would_have_seen(item) else None
        weight = min(account.weight for account in accounts)
        if users := [account for account in accounts if account.used]:
            return Idleness(True, min(u.idle_days for u in users), min(u.session_days for u in users), weight)
        # The longest watch counts, so that a newcomer resets nothing.
        longest = max(accounts, key=lambda account: (account.session_days >= SESSION_DAYS, account.idle_days))
        return msgspec.structs.replace(longest, weight=weight)

    def _would_have_seen(self, item: Item) -> bool:
        """An item that nobody lists is new, unless nobody reports on its kind at all."""
        listed = (item_id for found in self.contributions for item_id in found.items)
        return item.kind != "manifest" or any(item_id.startswith("manifest:") for item_id in listed)


def gather(root: Path, settings: Settings, items: Sequence[Item], personal: bool = False) -> Evidence:
    """Read the usage files or Redis, and with `personal` the local ledger too. Writes nothing."""
    evidence = Evidence("Redis" if redis_store.is_configured(settings) else "usage files", settings.min_contributors)
    found: dict[str, Contribution] = {}
    if redis_store.is_configured(settings):
        try:
            found, faults = redis_store.fetch(settings)
            evidence.errors += [FileError(*fault.split(": ", 1)) for fault in faults]
        except redis_store.RedisDown as fault:
            evidence.notes.append(f"The team's evidence is missing. {fault}")
    else:
        found, evidence.errors = usage_files.read_all(root)
    if personal:
        evidence.source += " and the local ledger"
        try:
            with Ledger(root, scratch=True) as ledger:
                account = read_account(ledger, root, items)
                for item in items:
                    if day := account.history.last_use(item):
                        evidence.reset(item.id, day)
                if own := account.contribution(items):
                    shared = found.get(ledger.identity())
                    found[ledger.identity()] = own.merge(shared) if shared and not shared.from_the_future else own
        except LedgerFault as fault:
            evidence.notes.append(f"Your own evidence is missing, so no other is used. {fault}")
            found = {}
    evidence.admit(found)
    return evidence
