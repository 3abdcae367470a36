"""One contributor's evidence, as a usage file, a usage ref and Redis hold it."""

import datetime
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Annotated, NamedTuple

import msgspec

from ..items import Item
from . import clock, documents
from .history import History
from .ledger import CLAUDE_CODE, OWN_AGENT
from .policy import LEAVER_DAYS, SESSION_DAYS
from .repository import Committers

VERSION = 1
_Days = Annotated[int, msgspec.Meta(ge=0, le=100_000)]


class Idleness(msgspec.Struct, frozen=True):
    used: bool
    idle_days: _Days
    session_days: _Days
    """On how many of the idle days there was a session. It stops at what dormancy needs, to show no calendar."""
    weight: Annotated[float, msgspec.Meta(gt=0, le=1)] = 1.0


class Contribution(msgspec.Struct, frozen=True, omit_defaults=True):
    version: int
    date: datetime.date
    """The last day with a session, to which the idle days run."""
    items: dict[str, Idleness]
    committers: Annotated[int, msgspec.Meta(ge=0, le=10**9)] = 0
    """How many people had committed in the idle period. A shallow clone cannot count them itself."""
    person: str = ""
    """The same in the contributions of one person's machines, so that they are one voice in the quorum."""
    hit_ratio: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    """The share of input tokens that recent sessions read from the cache."""

    @classmethod
    def parse(cls, data: bytes | str, origin: str) -> "Contribution":
        return documents.decode(data, cls, VERSION, origin)

    @property
    def day(self) -> int:
        return clock.to_day(self.date)

    @property
    def from_the_future(self) -> bool:
        return self.day > clock.horizon() // clock.DAY_MS

    def only(self, item_ids: Iterable[str]) -> "Contribution":
        return msgspec.structs.replace(self, items={key: self.items[key] for key in item_ids if key in self.items})

    def signed(self, committers: Committers, hit_ratio: float | None) -> "Contribution":
        person = committers.me or ""
        return msgspec.structs.replace(self, committers=committers.total, person=person, hit_ratio=hit_ratio)

    def over(self, earlier: "Contribution | None") -> "Contribution":
        """Return what to publish in place of `earlier`, which another clone of this contributor may have written.

        A recent use stays even if this checkout lacks the item, because the item may be on another branch.
        """
        if earlier is None or earlier.from_the_future:
            return self
        merged = self.merge(earlier)
        recent = (key for key, each in merged.items.items() if each.used and each.idle_days <= LEAVER_DAYS)
        return merged.only({*self.items, *recent})

    def merge(self, other: "Contribution") -> "Contribution":
        """Join two accounts by one contributor, such as those of two clones. Order and repetition do not matter."""
        date = max(self.date, other.date)
        items = {}
        for item_id in sorted(self.items.keys() | other.items.keys()):
            accounts = [_aged(side, item_id, date) for side in (self, other) if item_id in side.items]
            # The last use, or with none the first sight.
            best = max(accounts, key=lambda it: (it.used, -it.idle_days if it.used else it.idle_days, it.session_days))
            items[item_id] = msgspec.structs.replace(best, weight=min(account.weight for account in accounts))
        committers = max((side.date, side.committers) for side in (self, other))[1]
        ratios = [(side.date, side.hit_ratio) for side in (self, other) if side.hit_ratio is not None]
        hit_ratio = max(ratios)[1] if ratios else None
        return Contribution(VERSION, date, items, committers, max(self.person, other.person), hit_ratio)


class Account(NamedTuple):
    """A history, with the day on which each item was installed."""

    history: History
    installed: Mapping[str, int]

    def contribution(self, items: Iterable[Item]) -> Contribution | None:
        """Return None when no session was ever observed."""
        last_session = self.history.last_session()
        if last_session is None:
            return None
        sessions = {client: days for client, days in self.history.sessions.items() if client != OWN_AGENT}

        @cache
        def days_in(clients: tuple[str, ...]) -> list[int]:
            return sorted({day for c in clients for day in sessions.get(CLAUDE_CODE if c == "claude" else c, ())})

        all_days = days_in(tuple(sessions))
        manifest_days, found = self._manifest_days(all_days), {}
        for item in items:
            days = manifest_days if item.kind == "manifest" else all_days
            if not item.observable or not days:
                continue
            used = self.history.last_use(item)
            if used is None and item.kind != "manifest":  # only a client that offers the item can show disuse
                days = days_in(item.clients) or [last_session]
            since = max(self.installed.get(item.id, last_session), days[0]) if used is None else used
            if item.kind != "manifest" and since < self.history.unobserved_until:
                since = used = self.history.unobserved_until
            session_days = min(len(days) - bisect_right(days, since), SESSION_DAYS)
            idle = max(last_session - since, 0)
            found[item.id] = Idleness(used is not None, idle, session_days, self.history.weight(item.id))
        return Contribution(VERSION, clock.to_date(last_session), found)

    def _manifest_days(self, client_days: list[int]) -> list[int]:
        """The client's sessions say nothing of manifests until something is known to report their use."""
        agent_days = self.history.sessions.get(OWN_AGENT, [])
        uses = [day for name, day in self.history.last_used.items() if name.startswith("manifest:")]
        first_report = min([*agent_days, *uses], default=None)
        return [] if first_report is None else sorted(d for d in {*client_days, *agent_days} if d >= first_report)


def _aged(contribution: Contribution, item_id: str, date: datetime.date) -> Idleness:
    idleness = contribution.items[item_id]
    return msgspec.structs.replace(idleness, idle_days=idleness.idle_days + (date - contribution.date).days)
