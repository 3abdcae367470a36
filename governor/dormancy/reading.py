"""What the readers of all clients' logs share: their totals, their bookmarks, and how they store what they find."""

from collections.abc import Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from prefixlint.core.transcripts import Skipped

from . import clock
from .attribution import Attribution, Claim
from .ledger import UNOBSERVED, Ledger, storable


class Bookmark(NamedTuple):
    """How far a log has been read, and a mark by which to notice that it has changed."""

    offset: int = 0
    mark: str = ""


@dataclass
class Reading:
    """The totals of one run."""

    logs: int = 0
    changed: int = 0
    bytes: int = 0
    uses: int = 0
    from_the_future: int = 0
    skipped: Skipped = field(default_factory=Skipped)
    unreadable: list[str] = field(default_factory=list)

    def cannot_read(self, log: Path, error: OSError) -> None:
        self.unreadable.append(f"{log}: {error.strerror or error}")

    def warnings(self) -> list[str]:
        said = [f"cannot read {fault}" for fault in self.unreadable] + [f"skipped {at}" for at in self.skipped.named]
        if unnamed := self.skipped.count - len(self.skipped.named):
            said.append(f"skipped {unnamed:,} more lines")
        if self.from_the_future:
            said.append(f"ignored log rows that are dated in the future: {self.from_the_future:,}")
        return said


class Collector:
    """Gathers the sessions and uses of one log at a time, and stores them with that log's bookmark."""

    def __init__(self, ledger: Ledger, root: Path, installed: Set[str]) -> None:
        """`installed` holds every id under which a use of one of the project's items can be noted."""
        self.ledger, self.installed = ledger, installed
        self.attribution = Attribution(ledger, root)
        self.reading = Reading()
        with ledger.transaction(write=False):
            rows = ledger.db.execute("SELECT path, offset, mark FROM transcripts WHERE project = ?", (ledger.project,))
            self._bookmarks = {path: Bookmark(offset, mark) for path, offset, mark in rows}
        self._horizon = clock.horizon()
        self._uses: list[tuple[str, int, list[str]]] = []
        self._sessions: set[tuple[str, int]] = set()
        self._listed: dict[str, int] = {}

    def take_bookmark(self, log: Path) -> Bookmark:
        self.reading.logs += 1
        return self._bookmarks.pop(storable(str(log)), Bookmark())

    def bookmark_of(self, deleted: Path) -> Bookmark:
        return self._bookmarks.get(storable(str(deleted)), Bookmark())

    def add_activity(self, client: str, at: int, claim: Claim) -> bool:
        """Note that a session was running. Return false for a time in the future, which proves nothing."""
        if at > self._horizon:
            self.reading.from_the_future += 1
            return False
        if claim is Claim.OURS:
            self._sessions.add((client, at // clock.DAY_MS))
        return True

    def add_use(self, item_id: str, at: int, keys: list[str], claim: Claim) -> None:
        if claim is Claim.OURS or item_id in self.installed:
            self._uses.append((item_id, at, keys))

    def add_listed(self, item_id: str, at: int, claim: Claim) -> None:
        if claim is Claim.OURS:
            self._listed.setdefault(item_id, at // clock.DAY_MS)

    def note_unobserved(self, day: int) -> None:
        """Any item may have been used up to this day, in a log that we never read."""
        with self.ledger.transaction():
            self.ledger.set_mark(UNOBSERVED, max(day, self.ledger.marks().get(UNOBSERVED, 0)))

    def store(self, log: Path, bookmark: Bookmark) -> None:
        """Save the bookmark with what was read up to it, so that an interrupted run loses nothing."""
        ledger = self.ledger
        with ledger.transaction():
            self.reading.uses += sum(ledger.add_use(*use) for use in self._uses)
            for client, day in self._sessions:
                ledger.add_session(client, day)
            for item_id, day in self._listed.items():
                ledger.add_installed(item_id, day)
            row = (ledger.project, storable(str(log)), *bookmark)
            ledger.db.execute("INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?, ?)", row)
        self._uses, self._sessions, self._listed = [], set(), {}

    def forget_deleted_logs(self) -> list[str]:
        """Drop the bookmarks that no reader has taken, and return their paths."""
        with self.ledger.transaction():
            deleted = [(self.ledger.project, path) for path in self._bookmarks]
            self.ledger.db.executemany("DELETE FROM transcripts WHERE project = ? AND path = ?", deleted)
        return list(self._bookmarks)
