"""The ledger's SQLite file: its schema, its version, and its faults."""

import os
import sqlite3
import time

from prefixlint.core.errors import UsageError

VERSION = 1
_TABLES = (
    """plugin_usage (plugin_id TEXT PRIMARY KEY, last_invoked INTEGER NOT NULL DEFAULT 0,
        invoke_count INTEGER NOT NULL DEFAULT 0, token_estimate INTEGER NOT NULL DEFAULT 0)""",
    "identity (ledger_id TEXT NOT NULL)",
    "owners (project TEXT, item_id TEXT, plugin_id TEXT NOT NULL UNIQUE, PRIMARY KEY (project, item_id))",
    "sightings (plugin_id TEXT, key TEXT, use TEXT, at INTEGER, PRIMARY KEY (plugin_id, key)) WITHOUT ROWID",
    "wakes (plugin_id TEXT, at INTEGER)",
    "sessions (project TEXT, client TEXT, day INTEGER, PRIMARY KEY (project, client, day)) WITHOUT ROWID",
    "open_sessions (project TEXT, transcript TEXT, PRIMARY KEY (project, transcript))",
    "installed (project TEXT, item_id TEXT, since INTEGER, seen INTEGER, PRIMARY KEY (project, item_id))",
    "transcripts (project TEXT, path TEXT, offset INTEGER, mark TEXT, PRIMARY KEY (project, path))",
    "teammates (project TEXT, contributor TEXT, document TEXT, PRIMARY KEY (project, contributor))",
)


class LedgerFault(UsageError):
    """The ledger cannot be used now. Its file is never replaced or repaired."""

    def __init__(self, path: str, cause: BaseException | str) -> None:
        self.locked = _is_busy(cause)
        advice = "try again" if self.locked else "the file is kept; move it away to start a new one"
        super().__init__(f"ledger {path}: {cause}" + ("" if isinstance(cause, str) else f" ({advice})"))


def connect(path: str, patience: float, *, scratch: bool = False) -> sqlite3.Connection:
    """Open the ledger, creating or completing it. A `scratch` one is a copy in memory, for changing nothing."""
    if not scratch:
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    target = ":memory:" if scratch else path
    connection = sqlite3.connect(target, timeout=patience, isolation_level=None, check_same_thread=False)
    try:
        if scratch and os.path.exists(path):
            _copy(path, connection, patience)
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            raise LedgerFault(path, f"format version {version} is newer than {VERSION}; upgrade prefixlint")
        if version < VERSION:
            _create(connection, patience)
        connection.execute("PRAGMA synchronous = NORMAL")
    except BaseException:
        connection.close()
        raise
    return connection


def _copy(path: str, target: sqlite3.Connection, patience: float) -> None:
    source = sqlite3.connect(path, timeout=patience, isolation_level=None)
    try:
        # A backup waits for a lock for ever; a read takes the lock first, and gives up in time.
        source.execute("BEGIN")
        source.execute("SELECT count(*) FROM sqlite_master").fetchone()
        source.backup(target)
    finally:
        source.close()


def _create(connection: sqlite3.Connection, patience: float) -> None:
    deadline = time.monotonic() + patience
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:  # SQLite does not always wait for this lock
            if not _is_busy(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.005)
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        for table in _TABLES:
            connection.execute(f"CREATE TABLE IF NOT EXISTS {table}")
        connection.execute(
            "INSERT INTO identity SELECT ? WHERE NOT EXISTS (SELECT * FROM identity)", (os.urandom(8).hex(),)
        )
        connection.execute(f"PRAGMA user_version = {VERSION}")


def _is_busy(error: object) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
