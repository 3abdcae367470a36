"""The session logs of Codex, Gemini CLI, OpenCode and Copilot CLI: where they are, and their records in order.

`governor sync` reads uses from these records, and `usage` reads token counters. Claude Code's logs are in
`transcripts`. The formats were observed in Codex 0.177, Gemini CLI 0.72, OpenCode 1.19 and Copilot CLI 1.0.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import msgspec

from .files import files_below
from .transcripts import JsonLines, Skipped, decode_leniently

Client = Literal["codex", "gemini", "opencode", "copilot"]
CLIENTS: tuple[Client, ...] = get_args(Client)

_decode = msgspec.json.Decoder(dict[str, Any]).decode
_OPENCODE_ROWS = """
    SELECT row.id, row.session_id, session.parent_id, session.directory, row.time_created, CAST(row.data AS BLOB)
    FROM {table} AS row JOIN session ON session.id = row.session_id
    WHERE row.time_updated >= ? ORDER BY row.time_created, row.id"""


class Record(NamedTuple):
    kind: str
    """The row's `type`. For OpenCode it is the table: `message` or `part`."""
    data: dict[str, Any]
    """Codex's `payload`, Copilot's `data`, Gemini's whole row, or OpenCode's `data` column."""
    id: str
    """Unique in its session. Gemini writes a row again under the same id as its tool calls progress."""
    at: int | None
    """Epoch milliseconds."""
    session: str
    cwd: str | None
    """The folder in which the session was running. Test it with `cwd in transcripts.Project(root)`."""
    subagent: bool


def log_folder(client: Client) -> Path:
    def folder(variable: str, default: str) -> Path:
        return Path(os.environ.get(variable) or default).expanduser()

    match client:
        case "codex":
            return folder("CODEX_HOME", "~/.codex")
        case "gemini":
            return folder("GEMINI_CLI_HOME", "~") / ".gemini/tmp"
        case "opencode":
            return folder("XDG_DATA_HOME", "~/.local/share") / "opencode"
        case "copilot":
            return folder("COPILOT_HOME", "~/.copilot") / "session-state"


def find_logs(client: Client) -> list[Path]:
    """Return the client's logs of every project, in a stable order."""
    folder = log_folder(client)
    match client:
        case "codex":
            folders = (folder / "sessions", folder / "archived_sessions")
            return [log for each in folders for log in files_below(each, ".jsonl", ".jsonl.zst")]
        case "gemini":
            return [log for chats in sorted(folder.glob("*/chats")) for log in files_below(chats, ".jsonl")]
        case "opencode":  # each release channel has a database of its own
            chosen = folder / os.environ.get("OPENCODE_DB", "opencode.db")
            return sorted(log for log in {chosen, *folder.glob("opencode*.db")} if log.is_file())
        case "copilot":
            return sorted(folder.glob("*/events.jsonl"))


def read_records(client: Client, log: Path, skipped: Skipped, *, changed_since: int = 0) -> Iterator[Record]:
    """Yield one log's records, and add those that cannot be decoded to `skipped`. Raises OSError.

    OpenCode keeps all sessions in one database. `changed_since`, in epoch milliseconds, leaves out its older rows.
    """
    if not log.is_file():
        raise OSError("not a regular file")
    if log.suffix == ".zst":
        skipped.add(str(log), "compressed Codex sessions are not read")
        return iter(())
    if client == "opencode":
        return _opencode(log, skipped, changed_since)
    rows = JsonLines(log, skipped=skipped).rows(_decode)
    return {"codex": _codex, "gemini": _gemini, "copilot": _copilot}[client](log, rows)


def milliseconds(timestamp: object) -> int | None:
    """Convert an ISO time to epoch milliseconds. A time without a zone is UTC."""
    try:
        moment = datetime.fromisoformat(str(timestamp))
        at = round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)
    except (ValueError, OverflowError):
        return None
    return at if at > 0 else None


def _codex(log: Path, rows: Iterator[dict[str, Any]]) -> Iterator[Record]:
    session, cwd, subagent = "", None, False
    for number, row in enumerate(rows):
        kind, data = str(row.get("type")), _object(row.get("payload"))
        if kind == "session_meta" and not session:  # a forked session repeats its parent's after its own
            session, subagent = _text(data.get("id")) or "", "subagent" in _object(data.get("source"))
        if kind in ("session_meta", "turn_context"):
            cwd = _text(data.get("cwd")) or cwd
        yield Record(kind, data, str(number), milliseconds(row.get("timestamp")), session or log.stem, cwd, subagent)


def _gemini(log: Path, rows: Iterator[dict[str, Any]]) -> Iterator[Record]:
    session, cwd, subagent = log.stem, None, False
    with suppress(OSError, StopIteration):
        project = next(folder.parent for folder in log.parents if folder.name == "chats")
        cwd = os.fsdecode((project / ".project_root").read_bytes()).strip()
    for row in rows:
        if "sessionId" in row:
            session, subagent = str(row["sessionId"]), row.get("kind") == "subagent"
        if "type" in row:
            at = milliseconds(row.get("timestamp"))
            yield Record(str(row["type"]), row, str(row.get("id")), at, session, cwd, subagent)


def _copilot(log: Path, rows: Iterator[dict[str, Any]]) -> Iterator[Record]:
    cwd = None
    for row in rows:
        kind, data = str(row.get("type")), _object(row.get("data"))
        if kind in ("session.start", "session.resume", "session.context_changed"):
            cwd = _text(_object(data.get("context", data)).get("cwd")) or cwd
        at = milliseconds(row.get("timestamp"))
        yield Record(kind, data, str(row.get("id")), at, log.parent.name, cwd, "agentId" in row)


def _opencode(log: Path, skipped: Skipped, changed_since: int) -> Iterator[Record]:
    try:
        with closing(sqlite3.connect(f"{log.absolute().as_uri()}?mode=ro", uri=True)) as database:
            for table in ("message", "part"):
                rows = database.execute(_OPENCODE_ROWS.format(table=table), (changed_since,))
                for key, session, parent, cwd, at, content in rows:
                    try:
                        data = decode_leniently(_decode, content or b"")
                    except (msgspec.DecodeError, ValueError, RecursionError):
                        skipped.add(f"{log}, {table} {key}", "not a JSON object")
                        continue
                    created = at if isinstance(at, int) else None
                    yield Record(table, data, str(key), created, str(session), _text(cwd), parent is not None)
    except sqlite3.Error as error:
        raise OSError(f"not a readable OpenCode database: {error}") from None


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None
