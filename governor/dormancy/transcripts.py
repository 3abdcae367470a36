"""Read what is new in Claude Code's transcripts into the ledger."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from prefixlint.core.client_logs import milliseconds
from prefixlint.core.errors import UsageError
from prefixlint.core.transcripts import JsonLines, find_transcripts

from . import documents, signs
from .attribution import Claim
from .ledger import CLAUDE_CODE
from .reading import Bookmark, Collector

_BATCH = 2000
_MARK_BYTES = 512
_READER = b"2"
"""Change this when the reader learns to find more uses. Every transcript is then read once more."""
_TAGGED_COMMAND = re.compile(r"\s*(?:<command-message>[^<]*</command-message>\s*)?<command-name>([^<]+)</command-name>")
_BARE_COMMAND = re.compile(r"/([\w.:-]+)(?:\s|$)")


class _Row(msgspec.Struct, rename="camel"):
    """Loosely typed, as row types that we do not know may use these names for anything."""

    type: Any = None
    timestamp: Any = None
    cwd: Any = None
    git_branch: Any = None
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


def read_transcripts(collector: Collector, progress: Callable[[int, int], None]) -> None:
    reading, unread = collector.reading, []
    for path in find_transcripts():
        offset, mark = collector.take_bookmark(path)
        try:
            if not path.is_file():
                raise OSError("not a regular file")
            offset = offset if offset and _mark(path, offset) == mark else 0
            if new_bytes := path.stat().st_size - offset:
                unread.append((path, offset, new_bytes))
        except OSError as error:
            reading.cannot_read(path, error)
    total = sum(new_bytes for *_, new_bytes in unread)
    for path, offset, new_bytes in unread:
        try:
            for done in _Transcript(path, offset, collector).read():
                progress(reading.bytes + done, total)
        except OSError as error:
            reading.cannot_read(path, error)
        else:
            reading.changed += 1
            reading.bytes += new_bytes


def _mark(path: Path, offset: int) -> str:
    """Fingerprint both ends of what was read, to notice a file that was rewritten rather than appended to."""
    with path.open("rb") as file:
        head = file.read(min(_MARK_BYTES, offset))
        file.seek(max(offset - _MARK_BYTES, 0))
        return hashlib.sha256(_READER + head + file.read(min(_MARK_BYTES, offset))).hexdigest()[:16]


class _Transcript:
    def __init__(self, path: Path, offset: int, collector: Collector) -> None:
        self.lines = JsonLines(path, offset, collector.reading.skipped)
        self.collector = collector
        # The folder's name is lossy, so it decides only until a row names its working directory.
        is_in_our_folder = re.sub(r"[^A-Za-z0-9]", "-", str(collector.attribution.project.root)) in path.parts
        self.claim = Claim.OURS if is_in_our_folder else Claim.OTHER
        self.agent = None if offset else _sub_agent(path)
        self.after_caveat = False

    def read(self) -> Iterator[int]:
        """Yield the bytes read so far, now and then."""
        start = self.lines.offset
        for count, row in enumerate(self.lines.rows(_decode_row), 1):
            if isinstance(row.cwd, str):
                self.claim = self.collector.attribution.claim(row.cwd, in_git=bool(row.git_branch))
            if row.type == "agent-setting" and isinstance(row.agent_setting, str):  # `claude --agent`; has no time
                self.agent = (f"agent:{row.agent_setting}", [f"session {row.session_id}"])
            elif self.claim is not Claim.OTHER and row.type in ("user", "assistant", "attachment"):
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
        at = milliseconds(row.timestamp)
        if at is None:
            if row.type != "attachment":
                self.lines.skip("no readable timestamp")
            return
        if not self.collector.add_activity(CLAUDE_CODE, at, self.claim):
            return
        if self.agent:
            self.collector.add_use(self.agent[0], at, self.agent[1], self.claim)
            self.agent = None
        if row.type == "attachment":
            for item_id in _listed(_decode_attachment(row.attachment)):
                self.collector.add_listed(item_id, at, self.claim)
            return
        message = _decode_message(row.message)
        content = message.content if isinstance(message, _Message) else message
        for index, block in enumerate([content] if isinstance(content, str) else content or ()):
            block = _Block("text", text=block) if isinstance(block, str) else block
            if sign := (
                signs.of_tool(block.name, block.input) if block.type == "tool_use" else self._typed(row, block)
            ):
                key = block.id or (not row.is_meta and row.prompt_id) or f"{row.uuid or at} {index}"
                self.collector.add_use(sign, at, [str(key)], self.claim)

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
        path, offset = self.lines.path, self.lines.offset
        self.collector.store(path, Bookmark(offset, _mark(path, offset)))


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
