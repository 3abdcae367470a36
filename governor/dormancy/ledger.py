"""One project's part of the ledger, and the writes that the recording hook needs."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from . import clock
from .database import LedgerFault, connect
from .places import ledger_path, project_key
from .signs import canonical

CLAUDE_CODE = "claude-code"
OWN_AGENT = "own-agent"
UNOBSERVED = "unobserved until"
"""The mark of the last day whose logs a client deleted or compressed before we had read them."""


class Ledger:
    """Raises `LedgerFault` on opening and from `transaction`, inside which every other method is called."""

    def __init__(
        self, folder: "str | os.PathLike[str]", path: str | None = None, *, patience: float = 5, scratch: bool = False
    ) -> None:
        self.path = path or ledger_path()
        self.project = storable(project_key(folder))
        self.scratch = scratch
        try:
            self.db = connect(self.path, patience, scratch=scratch)
        except (sqlite3.Error, OSError) as error:
            raise LedgerFault(self.path, error) from None

    def __enter__(self) -> "Ledger":
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        try:
            with self.db:
                self.db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield
        except sqlite3.Error as error:
            raise LedgerFault(self.path, error) from None

    def wait_at_most(self, seconds: float) -> None:
        self.db.execute(f"PRAGMA busy_timeout = {round(seconds * 1000)}")

    def identity(self) -> str:
        return str(self.db.execute("SELECT ledger_id FROM identity").fetchone()[0])

    def add_use(self, item_id: str, at: int, keys: Sequence[str] = ()) -> int:
        """Note an invocation, and return the change in the count. Reports that share a key are of one use."""
        row = self.row_of(item_id)
        added = self._newly_seen(row, at, [storable(key) for key in keys]) if keys else 1
        self._touch(row, at, added)
        return added

    def add_wake(self, item_id: str, at: int) -> None:
        """Reset the idle time without counting an invocation."""
        row = self.row_of(item_id)
        self._touch(row, at, 0)
        self.db.execute("INSERT INTO wakes VALUES (?, ?)", (row, at))

    def add_session(self, client: str, day: int) -> None:
        self.db.execute("INSERT OR IGNORE INTO sessions VALUES (?, ?, ?)", (self.project, client, day))

    def add_estimate(self, item_id: str, tokens: int) -> None:
        self.db.execute(
            """INSERT INTO plugin_usage (plugin_id, last_invoked, invoke_count, token_estimate) VALUES (?, 0, 0, ?)
            ON CONFLICT (plugin_id) DO UPDATE SET token_estimate = excluded.token_estimate""",
            (self.row_of(item_id), tokens),
        )

    def add_installed(self, item_id: str, since: int, seen: int | None = None) -> None:
        self.db.execute(
            """INSERT INTO installed VALUES (?, ?, ?, ?) ON CONFLICT (project, item_id)
            DO UPDATE SET since = min(since, excluded.since), seen = coalesce(excluded.seen, seen)""",
            (self.project, storable(canonical(item_id)), since, seen),
        )

    def set_mark(self, name: str, day: int) -> None:
        """Remember the day of something, such as the last push. Releases that lack this table ignore it."""
        self.db.execute(
            "CREATE TABLE IF NOT EXISTS marks (project TEXT, name TEXT, day INTEGER, PRIMARY KEY (project, name))"
        )
        self.db.execute("INSERT OR REPLACE INTO marks VALUES (?, ?, ?)", (self.project, storable(name), day))

    def marks(self) -> dict[str, int]:
        if not self.db.execute("SELECT 1 FROM sqlite_master WHERE name = 'marks'").fetchone():
            return {}
        return dict(self.db.execute("SELECT name, day FROM marks WHERE project = ?", (self.project,)))

    def row_of(self, item_id: str) -> str:
        """Return the item's key in `plugin_usage`: its plain id, unless another project got there first."""
        given = storable(item_id)
        item_id = canonical(given)
        owned = "SELECT plugin_id FROM owners WHERE project = ? AND item_id = ?"
        if found := self.db.execute(owned, (self.project, item_id)).fetchone():
            return str(found[0])
        plain = dict.fromkeys((given, item_id, item_id.removeprefix("manifest:")))
        free = [key for key in plain if not self._has("owners", key)]
        adopted = (key for key in free if self._has("plugin_usage", key))
        row = next(adopted, given if given in free else f"{item_id} in {self.project}")
        self.db.execute("INSERT INTO owners VALUES (?, ?, ?)", (self.project, item_id, row))
        return row

    def _has(self, table: str, row: str) -> bool:
        return self.db.execute(f"SELECT 1 FROM {table} WHERE plugin_id = ?", (row,)).fetchone() is not None

    def _touch(self, row: str, at: int, invocations: int) -> None:
        self.db.execute(
            """INSERT INTO plugin_usage (plugin_id, last_invoked, invoke_count, token_estimate)
            VALUES (:row, :at, :n, 0)
            ON CONFLICT (plugin_id) DO UPDATE SET invoke_count = coalesce(invoke_count, 0) + :n,
                last_invoked = CASE WHEN last_invoked BETWEEN :at AND :horizon THEN last_invoked ELSE :at END""",
            {"row": row, "at": at, "n": invocations, "horizon": clock.horizon()},
        )

    def _newly_seen(self, row: str, at: int, keys: Sequence[str]) -> int:
        """Return the change in the count: 1, 0, or less when these keys show that two counted uses were one."""
        lookup = "SELECT use FROM sightings WHERE plugin_id = ? AND key = ?"
        known = sorted({use for key in keys for (use,) in self.db.execute(lookup, (row, key))})
        use = known[0] if known else keys[0]
        for twin in known[1:]:
            self.db.execute("UPDATE sightings SET use = ? WHERE plugin_id = ? AND use = ?", (use, row, twin))
        self.db.executemany("INSERT OR IGNORE INTO sightings VALUES (?, ?, ?, ?)", [(row, k, use, at) for k in keys])
        return 1 - len(known)


def storable(text: str) -> str:
    """SQLite refuses the lone surrogates that a file name or a JSON escape can hold."""
    return text.encode(errors="backslashreplace").decode()
