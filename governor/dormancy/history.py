"""What the ledger knows of one project, read into memory."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..items import Item
from . import clock
from .ledger import UNOBSERVED, Ledger
from .policy import wake_weight
from .signs import canonical, spellings


@dataclass(frozen=True)
class History:
    last_used: dict[str, int]
    """The day of the last use or wake, by the id under which it was noted."""
    wakes: dict[str, list[int]]
    sessions: dict[str, list[int]]
    """Each client's days, in order."""
    installed: dict[str, int]
    seen: dict[str, int]
    """The last day on which an item was found installed."""
    unobserved_until: int = 0
    """Any item may have been used up to this day, because transcripts were deleted before they were read."""

    @classmethod
    def read(cls, ledger: Ledger, *, with_sessions: bool = True) -> "History":
        def rows(query: str) -> list[tuple[str, int]]:
            return ledger.db.execute(query, {"project": ledger.project, "horizon": clock.horizon()}).fetchall()

        last_used: dict[str, int] = {}
        # A row that nobody owns was written by another tool, and holds for any project until one adopts it.
        for item_id, at in rows(
            """SELECT coalesce(item_id, plugin_id), last_invoked FROM plugin_usage LEFT JOIN owners USING (plugin_id)
            WHERE coalesce(project, :project) = :project AND last_invoked BETWEEN 1 AND :horizon ORDER BY 2"""
        ):
            last_used[canonical(str(item_id))] = int(at) // clock.DAY_MS
        wakes = rows(
            f"""SELECT item_id, at FROM wakes JOIN owners USING (plugin_id)
            WHERE project = :project AND at BETWEEN :horizon - {clock.YEAR_DAYS * clock.DAY_MS} AND :horizon"""
        )
        past = f"SELECT client, day FROM sessions WHERE project = :project AND day <= :horizon / {clock.DAY_MS}"
        return cls(
            last_used,
            _grouped(wakes),
            _grouped(rows(f"{past} ORDER BY day") if with_sessions else ()),
            dict(rows("SELECT item_id, since FROM installed WHERE project = :project")),
            dict(rows("SELECT item_id, seen FROM installed WHERE project = :project AND seen IS NOT NULL")),
            ledger.marks().get(UNOBSERVED, 0) if with_sessions else 0,
        )

    def last_session(self) -> int | None:
        return max((days[-1] for days in self.sessions.values() if days), default=None)

    def last_use(self, item: Item) -> int | None:
        return max((self.last_used[name] for name in names_of(item) if name in self.last_used), default=None)

    def first_seen(self, item: Item) -> int | None:
        return min((self.installed[name] for name in names_of(item) if name in self.installed), default=None)

    def weight(self, item_id: str) -> float:
        return wake_weight(self.wakes.get(canonical(item_id), ()))

    def until(self, day: int) -> "History":
        """Return this history without the sessions after `day`."""
        sessions = {client: days[: bisect_right(days, day)] for client, days in self.sessions.items()}
        return replace(self, sessions=sessions)


def names_of(item: Item) -> set[str]:
    """Return the ids under which a use of the item, or of any part of it, may have been noted."""
    return {name for item_id in (item.id, *item.aliases, *item.parts) for name in spellings(item_id)}


def _grouped(pairs: Iterable[tuple[str, int]]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)
