"""Everybody's contributions, and the one idleness per item that they add up to."""

import datetime
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from prefixlint.core.findings import FileError
from prefixlint.core.terminal import plural

from ..items import Item
from ..settings import Settings
from . import clock, redis_store, usage_files
from .contribution import Contribution, Idleness
from .database import LedgerFault
from .installation import read_account
from .ledger import Ledger
from .policy import LEAVER_DAYS, SESSION_DAYS
from .quiet_git import GitFailure
from .repository import recent_committers
from .usage_refs import UsageRefs

_SHARE = "prefixlint governor sync --push"


@dataclass
class Evidence:
    source: str
    min_contributors: int | None = 1
    """None asks for a majority of the recent committers."""
    period_days: float = 30
    """The idle period. Only a contribution from that period counts toward a majority."""
    committers: int = 0
    contributions: list[Contribution] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What is missing or left out, such as a Redis that is down. Reports print each one."""
    errors: list[FileError] = field(default_factory=list)
    """Usage files and sleep records that cannot be read."""
    missing: list[str] = field(default_factory=list)
    """Other sources that the team is known to use, and that cannot be read now. A use may be hidden there."""
    resets: dict[str, int] = field(default_factory=dict)
    """Days of wakes that no contribution may show yet."""

    @property
    def contributors(self) -> int:
        return len(self.contributions)

    @property
    def needed(self) -> int:
        return self.committers // 2 + 1 if self.min_contributors is None else max(self.min_contributors, 1)

    @property
    def voices(self) -> int:
        """How many of the contributors count toward `needed`."""
        return self.contributors if self.min_contributors is not None else _people(self._recent)

    @cached_property
    def no_data(self) -> bool:
        return self.voices < self.needed

    @cached_property
    def _recent(self) -> list[Contribution]:
        newest = max((found.day for found in self.contributions), default=0)
        return [found for found in self.contributions if newest - found.day <= self.period_days]

    def has_quorum(self, item: Item) -> bool:
        """Whether enough people have reported on this item. Somebody who synced before it was added has not."""
        reports = (found for found in self._recent if item.id in found.items)
        return self.min_contributors is not None or _people(reports) >= self.needed

    @property
    def hit_ratio(self) -> float | None:
        """The mean of the contributors' cache hit ratios."""
        ratios = [found.hit_ratio for found in self._recent if found.hit_ratio is not None]
        return round(sum(ratios) / len(ratios), 2) if ratios else None

    @property
    def newest(self) -> datetime.date | None:
        return max((contribution.date for contribution in self.contributions), default=None)

    @property
    def age_days(self) -> int | None:
        return None if self.newest is None else max(clock.today() - clock.to_day(self.newest), 0)

    def describe(self) -> str:
        people = f"{plural(self.contributors, 'contributor')} ({self.source})"
        if not self.no_data:
            return f"Usage from {people}, newest {self.newest}."
        if not self.contributors:
            is_unread = self.notes or self.errors
            cause = "no shared usage could be used" if is_unread else "nobody has shared usage yet"
            return f"NO DATA on usage: {cause}, so no item counts as unused. To share yours, run `{_SHARE}`."
        if self.min_contributors is not None:
            return f"NO DATA on usage: {people}, but minContributors is {self.needed}. Others can run `{_SHARE}`."
        return (
            f"NO DATA on usage: {people}. {self.committers:,} people committed in the last {self.period_days:g} days, "
            f"so {self.needed:,} must share recent usage before an item counts as unused, and {self.voices:,} did. "
            f"Each of them can run `{_SHARE}`."
        )

    def as_json(self) -> dict[str, Any]:
        newest = self.newest and self.newest.isoformat()
        counts = {"source": self.source, "contributors": self.contributors, "newest": newest}
        quorum = {"committers": self.committers, "needed": self.needed}
        return {**counts, **quorum, "no_data": self.no_data, "summary": self.describe(), "notes": self.notes}

    def admit(self, contributions: Mapping[str, Contribution]) -> None:
        """Call this once, before anything else."""
        believed = {name: found for name, found in contributions.items() if not found.from_the_future}
        newest = max((found.day for found in believed.values()), default=0)
        for name, found in contributions.items():
            if name not in believed:
                self.notes.append(f"The usage of {name} is ignored: its date, {found.date}, is in the future.")
            elif newest - found.day > LEAVER_DAYS:
                self.notes.append(f"The usage of {name} is ignored: over {LEAVER_DAYS} days older than the newest.")
            else:
                self.contributions.append(found)
                self.committers = max(self.committers, found.committers)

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
    """Read the usage files, the usage refs and Redis, and with `personal` the local ledger too.

    A use in any of them is a use. Nothing is written, except that git updates its copies of the usage refs.
    """
    evidence = Evidence("", settings.min_contributors, settings.idle_threshold_days)
    files, evidence.errors = usage_files.read_all(root)
    may_fetch = settings.fetch_usage and any(item.observable for item in items) and not _is_blocking_a_commit()
    sources = {"usage files": files, "usage refs": _from_refs(root, evidence, may_fetch)}
    if redis_store.is_configured(settings):
        try:
            sources["Redis"], faults = redis_store.fetch(settings)
            evidence.errors += [FileError(*fault.split(": ", 1)) for fault in faults]
        except redis_store.RedisDown as fault:
            evidence.notes.append(f"The team's usage could not be read. {fault}")
            sources = {"Redis": {}}
    evidence.source = " and ".join(name for name in sources if sources[name] or name == "Redis") or "usage files"
    found: dict[str, Contribution] = {}
    for contributions in sources.values():
        _add(found, contributions)
    if personal:
        evidence.source += " and the local ledger"
        try:
            _add(found, _from_ledger(root, items, evidence))
        except LedgerFault as fault:
            evidence.notes.append(f"Your own usage could not be read, so the team's is not used either. {fault}")
            found = {}
    evidence.admit(found)
    if found and evidence.min_contributors is None:
        evidence.committers = max(evidence.committers, recent_committers(root, settings.idle_threshold_days).total)
    return evidence


def _from_refs(root: Path, evidence: Evidence, may_fetch: bool) -> dict[str, Contribution]:
    refs, failure = UsageRefs(root), None
    if remote := refs.remote() if may_fetch else None:
        try:
            refs.fetch(remote)
        except GitFailure as cause:
            failure = f"The team's usage could not be fetched from git, because {cause}."
    found, faults = refs.read()
    evidence.notes += [f"Some shared usage could not be read: {fault}" for fault in faults]
    evidence.missing += [fault.partition(": ")[0] for fault in faults]
    if failure:
        evidence.notes.append(failure + (" This clone's older copies are used." if found else ""))
        evidence.missing += ["the usage refs that could not be fetched"] if found else []
    return found


def _from_ledger(root: Path, items: Sequence[Item], evidence: Evidence) -> dict[str, Contribution]:
    with Ledger(root, scratch=True) as ledger:
        account = read_account(ledger, root, items)
        for item in items:
            if day := account.history.last_use(item):
                evidence.reset(item.id, day)
        own = account.contribution(items)
        if own and evidence.min_contributors is None:  # a personal sleep affects nobody else, so it needs no majority
            evidence.min_contributors = 1
        return {ledger.identity(): own} if own else {}


def _add(found: dict[str, Contribution], more: Mapping[str, Contribution]) -> None:
    """One contributor can be in several sources."""
    for name, contribution in more.items():
        if name not in found or found[name].from_the_future:
            found[name] = contribution
        elif not contribution.from_the_future:
            found[name] = contribution.merge(found[name])


def _people(contributions: Iterable[Contribution]) -> int:
    return len({found.person or index for index, found in enumerate(contributions)})


def _is_blocking_a_commit() -> bool:
    """A commit must not wait for the network. git sets the first variable for its hooks, and pre-commit the second."""
    return bool(os.environ.get("GIT_INDEX_FILE") or os.environ.get("PRE_COMMIT")) and not os.environ.get("CI")
