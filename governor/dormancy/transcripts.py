"""Read what is new in the client's transcripts into the ledger."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from prefixlint.core.errors import UsageError
from prefixlint.core.transcripts import JsonLines, Project, Skipped, find_transcripts

from . import clock, documents, signs
from .ledger import CLAUDE_CODE, Ledger, storable

_BATCH = 2000
_MARK_BYTES = 512
_TAGGED_COMMAND = re.compile(r"\s*(?:<command-message>[^<]*</command-message>\s*)?<command-name>([^<]+)</command-name>")
_BARE_COMMAND = re.compile(r"/([\w.:-]+)(?:\s|$)")


class _Row(msgspec.Struct, rename="camel"):
    """Loosely typed, as row types that we do not know may use these names for anything."""

    type: Any = None
    timestamp: Any = None
    cwd: Any = None
    uuid: Any = None
    session_id: Any = None
    prompt_id: Any = None
    is_meta: Any = None
    agent_setting: Any = None
    message: msgspec.Raw = msgspec.Raw(b"null")
    attachment: msgspec.Raw = msgspec.Raw(b"null")


class _Block(msgspec.Struct):
    type: Any = None
    id: Any = None
    name: Any = None
    text: Any = None
    input: Any = None


class _Message(msgspec.Struct):
    content: str | list[_Block | str] | None = None


class _Attachment(msgspec.Struct, rename="camel"):
    type: Any = None
    names: Any = None
    added_types: Any = None
    added_names: Any = None


_decode_row = msgspec.json.Decoder(_Row).decode
_decode_message: Callable[[msgspec.Raw], _Message | str | None] = msgspec.json.Decoder(_Message | str | None).decode
_decode_attachment: Callable[[msgspec.Raw], _Attachment | None] = msgspec.json.Decoder(_Attachment | None).decode


@dataclass
class Reading:
    transcripts: int = 0
    changed: int = 0
    bytes: int = 0
    uses: int = 0
    from_the_future: int = 0
    skipped: Skipped = field(default_factory=Skipped)
    unreadable: list[str] = field(default_factory=list)

    def warnings(self) -> list[str]:
        said = [f"cannot read {fault}" for fault in self.unreadable] + [f"skipped {at}" for at in self.skipped.named]
        if unnamed := self.skipped.count - len(self.skipped.named):
            said.append(f"skipped {unnamed:,} more lines")
        if self.from_the_future:
            said.append(f"ignored transcript rows dated in the future: {self.from_the_future:,}")
        return said


def read_transcripts(ledger: Ledger, root: Path, progress: Callable[[int, int], None] = lambda *_: None) -> Reading:
    with ledger.transaction(write=False):
        known = ledger.db.execute("SELECT path, offset, mark FROM transcripts WHERE project = ?", (ledger.project,))
        bookmarks = {path: (offset, mark) for path, offset, mark in known}
    reading, project, unread = Reading(), Project(root), []
    for path in find_transcripts():
        reading.transcripts += 1
        offset, mark = bookmarks.pop(storable(str(path)), (0, ""))
        try:
            if not path.is_file():
                raise OSError("not a regular file")
            offset = offset if offset and _mark(path, offset) == mark else 0
            if new_bytes := path.stat().st_size - offset:
                unread.append((path, offset, new_bytes))
        except OSError as error:
            reading.unreadable.append(f"{path}: {error.strerror or error}")
    total = sum(new_bytes for *_, new_bytes in unread)
    for path, offset, new_bytes in unread:
        try:
            for done in _Transcript(path, offset, ledger, project, reading).read():
                progress(reading.bytes + done, total)
        except OSError as error:
            reading.unreadable.append(f"{path}: {error.strerror or error}")
        else:
            reading.changed += 1
            reading.bytes += new_bytes
    with ledger.transaction():
        deleted = [(ledger.project, path) for path in bookmarks]
        ledger.db.executemany("DELETE FROM transcripts WHERE project = ? AND path = ?", deleted)
    return reading


def _mark(path: Path, offset: int) -> str:
    """Fingerprint both ends of what was read, to notice a file that was rewritten rather than appended to."""
    with path.open("rb") as file:
        head = file.read(min(_MARK_BYTES, offset))
        file.seek(max(offset - _MARK_BYTES, 0))
        return hashlib.sha256(head + file.read(min(_MARK_BYTES, offset))).hexdigest()[:16]


class _Transcript:
    def __init__(self, path: Path, offset: int, ledger: Ledger, project: Project, reading: Reading) -> None:
        self.lines = JsonLines(path, offset, reading.skipped)
        self.ledger, self.project, self.reading = ledger, project, reading
        self.horizon = clock.horizon()
        # The folder's name is lossy, so it decides only until a row names its working directory.
        self.ours = re.sub(r"[^A-Za-z0-9]", "-", str(project.root)) in path.parts
        self.agent = None if offset else _sub_agent(path)
        self.after_caveat = False
        self.uses: list[tuple[str, int, list[str]]] = []
        self.days: set[int] = set()
        self.listed: dict[str, int] = {}

    def read(self) -> Iterator[int]:
        """Yield the bytes read so far, now and then."""
        start = self.lines.offset
        for count, row in enumerate(self.lines.rows(_decode_row), 1):
            if isinstance(row.cwd, str):
                self.ours = row.cwd in self.project
            if row.type == "agent-setting" and isinstance(row.agent_setting, str):  # `claude --agent`; has no time
                self.agent = (f"agent:{row.agent_setting}", [f"session {row.session_id}"])
            elif self.ours and row.type in ("user", "assistant", "attachment"):
                try:
                    self._take(row)
                except (msgspec.DecodeError, ValueError, RecursionError) as error:
                    self.lines.skip(f"not the expected shape: {error}")
            if count % _BATCH == 0:
                self._store()
                yield self.lines.offset - start
        self._store()
        yield self.lines.offset - start

    def _take(self, row: _Row) -> None:
        at = _milliseconds(row.timestamp)
        if at is None:
            if row.type != "attachment":
                self.lines.skip("no readable timestamp")
            return
        if at > self.horizon:
            self.reading.from_the_future += 1
            return
        self.days.add(at // clock.DAY_MS)
        if self.agent:
            self.uses.append((self.agent[0], at, self.agent[1]))
            self.agent = None
        if row.type == "attachment":
            for item_id in _listed(_decode_attachment(row.attachment)):
                self.listed.setdefault(item_id, at // clock.DAY_MS)
            return
        message = _decode_message(row.message)
        content = message.content if isinstance(message, _Message) else message
        for index, block in enumerate([content] if isinstance(content, str) else content or ()):
            block = _Block("text", text=block) if isinstance(block, str) else block
            if sign := (
                signs.of_tool(block.name, block.input) if block.type == "tool_use" else self._typed(row, block)
            ):
                key = block.id or (not row.is_meta and row.prompt_id) or f"{row.uuid or at} {index}"
                self.uses.append((sign, at, [str(key)]))

    def _typed(self, row: _Row, block: _Block) -> str | None:
        """A command counts only at the start of what was typed: prompts and tool results quote them too."""
        if row.type != "user" or block.type != "text" or not isinstance(block.text, str):
            return None
        # A skill that runs in a fork is written untagged, like an unknown command, but after this caveat.
        pattern = _BARE_COMMAND if self.after_caveat and block.text.startswith("/") else _TAGGED_COMMAND
        self.after_caveat = block.text.startswith("<local-command-caveat>")
        preloaded = "<skill-format>true<" in block.text  # by an agent's `skills`, which a sleep would silently break
        match = pattern.match(block.text) if preloaded or not row.is_meta else None
        return signs.of_command(match[1]) if match else None

    def _store(self) -> None:
        """Save the bookmark with what was read up to it, so that an interrupted run loses nothing."""
        path, offset, ledger = self.lines.path, self.lines.offset, self.ledger
        bookmark = (ledger.project, storable(str(path)), offset, _mark(path, offset))
        with ledger.transaction():
            self.reading.uses += sum(ledger.add_use(*use) for use in self.uses)
            for day in self.days:
                ledger.add_session(CLAUDE_CODE, day)
            for item_id, day in self.listed.items():
                ledger.add_installed(item_id, day)
            ledger.db.execute("INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?, ?)", bookmark)
        self.uses, self.days, self.listed = [], set(), {}


def _milliseconds(timestamp: object) -> int | None:
    try:
        moment = datetime.fromisoformat(str(timestamp))
        at = round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)
    except (ValueError, OverflowError):
        return None
    return at if at > 0 else None


def _listed(attachment: _Attachment | None) -> list[str]:
    """A listing is no use, but it shows that an item was installed, which git cannot for a personal one."""
    match attachment:
        case _Attachment(type="skill_listing", names=list(names)):
            return [f"skill:{name}" for name in names]
        case _Attachment(type="agent_listing_delta", added_types=list(names)):
            return [f"agent:{name}" for name in names]
        case _Attachment(type="deferred_tools_delta", added_names=list(names)):
            return [sign for name in names if (sign := signs.of_tool(name, None))]
        case _Attachment(type="mcp_instructions_delta", added_names=list(names)):
            return [signs.of_server(str(name)) for name in names]
    return []


def _sub_agent(transcript: Path) -> tuple[str, list[str]] | None:
    """An agent that a skill starts has no tool call, so this side file is the only sign of it."""
    file = transcript.with_suffix(".meta.json")
    try:
        meta = json.loads(documents.read_limited(file, file.name))
        keys = [transcript.stem.removeprefix("agent-"), meta.get("toolUseId")]
        return f"agent:{meta['agentType']}", [str(key) for key in keys if key]
    except (OSError, UsageError, ValueError, RecursionError, LookupError, AttributeError):
        return None
