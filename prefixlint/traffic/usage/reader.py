"""Read the replies in one file, whether a transcript or a log of responses."""

import re
from collections import defaultdict
from dataclasses import dataclass
from heapq import heapreplace
from pathlib import Path
from typing import Any

import msgspec

from prefixlint.core.transcripts import JsonLines, Project, Skipped, decode_leniently
from prefixlint.traffic.documents import BadFile, read_document
from prefixlint.traffic.usage.rebuilds import trace_conversation
from prefixlint.traffic.usage.records import Conversation, FileUsage, Period, Reply, ToolResult, moment
from prefixlint.traffic.usage.rereads import KEPT_RESULTS, heaviest_results
from prefixlint.traffic.usage.responses import BadCounter, field_text, read_response
from prefixlint.traffic.usage.rows import (
    MAIN_THREAD,
    QUIET_TYPES,
    SIDE_THREAD,
    Message,
    Part,
    ResultPart,
    Row,
    ToolInput,
    Usage,
)
from prefixlint.traffic.usage.skimming import Skimmed, skim_result

_BYTES_PER_TOKEN = 4
_SMALLEST_RESULT_BYTES = 1000
_SHORTEST_SKIMMED = 3000
"""A shorter line is as quick to parse."""
_TRANSCRIPT_TYPES = frozenset({"assistant", "user", "system", "attachment"})
_REPORTED_CALL = re.compile(r"<tool-use-id>([^<]*)")

_decode_row = msgspec.json.Decoder(Row, strict=False).decode
_decode_parts = msgspec.json.Decoder(list[ResultPart]).decode


@dataclass(frozen=True)
class Scope:
    period: Period
    project: Project | None = None
    """Only rows whose working directory is in it count."""
    field: str | None = None


def read_file(path: Path, scope: Scope) -> FileUsage:
    reader = _Reader(path, scope)
    try:
        reader.read()
    except BadFile as error:
        return reader.usage(str(error))
    except OSError as error:
        return reader.usage(f"cannot be read: {error.strerror}")
    return reader.usage()


def _decode_all(lines: list[bytes]) -> list[Row | Skimmed | None]:
    return [(len(line) > _SHORTEST_SKIMMED and skim_result(line)) or _decode_row(line) for line in lines]


def _decode(line: bytes) -> Row | Skimmed | None:
    try:
        return _decode_all([line])[0]
    except msgspec.ValidationError:  # a log's own `message` or `type` need not look like the client's
        msgspec.json.decode(line, type=msgspec.Raw)
        return None


class _Reader:
    def __init__(self, path: Path, scope: Scope) -> None:
        self.path, self.scope = path, scope
        self.lines = JsonLines(path)
        self.conversations: defaultdict[str, Conversation] = defaultdict(Conversation)
        self.replies: dict[str, Reply] = {}
        self.calls: dict[str, Part] = {}
        self.largest: defaultdict[str, list[int]] = defaultdict(lambda: [_SMALLEST_RESULT_BYTES - 1] * KEPT_RESULTS)
        """For each thread, a heap of its results' sizes since the last compaction."""
        self.compacted: set[str] = set()
        self.in_subagent_file = "subagents" in path.parts[-3:]
        self.is_transcript = False
        self.cwd = ""
        self.wanted = self.ours = self.theirs = False
        self.unknown_rows = 0
        self.side_model = "unknown"
        self.last = Message()
        self.streaming: Reply | None = None

    def read(self) -> None:
        document = read_document(self.path)
        if document is not None:
            self.lines = JsonLines.of_values(self.path, document if isinstance(document, list) else [document])
        for row in self.lines.rows(_decode, _decode_all):
            if row is None:
                self._other()
                continue
            if type(row) is Skimmed:
                if row.cwd != self.cwd:
                    self._enter(row.cwd, has_session=True)
                if self.wanted:
                    self._result(row.thread, row.call_id, row.call_id, row.size)
                continue
            kind = row.type
            if kind not in _TRANSCRIPT_TYPES:
                if kind not in QUIET_TYPES:
                    self._other()
                continue
            if row.cwd != self.cwd or not row.cwd:
                self._enter(row.cwd, has_session=row.session_id is not None)
            if not self.wanted:
                continue
            if kind == "assistant":
                self._assistant(row)
            elif kind == "user":
                self._user(row)
            elif row.subtype == "compact_boundary":
                self.compacted.add(_thread(row))
            elif row.attachment and row.attachment.type == "model_call":
                self._side_call(row)

    def _enter(self, cwd: str | None, *, has_session: bool) -> None:
        """Follow the session into a row's directory, which may be out of scope."""
        self.is_transcript |= has_session
        self.cwd = cwd or self.cwd
        self.wanted = self.scope.project is None or self.cwd in self.scope.project
        self.ours |= self.wanted
        self.theirs |= not self.wanted

    def usage(self, error: str | None = None) -> FileUsage:
        if self.theirs and not self.ours:  # another project's damaged lines are not this report's business
            return FileUsage([], Skipped(), error=error)
        for name, conversation in self.conversations.items():
            if name:
                trace_conversation(conversation.replies)
            conversation.results = heaviest_results(conversation, self.scope.period)
            for result in conversation.results:
                if call := self.calls.get(result.call_id):
                    result.tool, result.subject = call.name, _subject(call.input)
        return FileUsage(list(self.conversations.values()), self.lines.skipped, self.unknown_rows, error)

    def _assistant(self, row: Row) -> None:
        message = row.message
        if message is None or message.usage is None:
            self.lines.skip("a reply with no usage counters")
            return
        if type(content := message.content) is list:
            for part in content:
                if type(part) is Part and part.name:
                    self.calls[part.id] = part
        if message.id and message.id == self.last.id and message.usage == self.last.usage:
            return  # each content block has a row of its own
        self.last = message
        if message.model != "<synthetic>":  # the client's own error notices
            reply = self._reply(row, message.id or row.request_id or row.uuid, message.model, message.usage)
            self._add(reply, _thread(row))

    def _side_call(self, row: Row) -> None:
        """Compaction is billed too, but recorded apart from the conversation."""
        assert row.attachment is not None
        sent, came = row.attachment.sent, row.attachment.came
        self.side_model = (sent and sent.model) or self.side_model
        if came and came.usage:
            reply = self._reply(row, row.uuid, self.side_model, came.usage)
            reply.subagent = False
            self._add(reply, "")

    def _reply(self, row: Row, reply_id: str | None, model: str | None, usage: Usage) -> Reply:
        split = usage.cache_creation
        long = (split.long or 0) if split else 0
        written = usage.cache_creation_input_tokens or (long + (split.short or 0) if split else 0)
        return Reply(
            reply_id or "",
            model or "unknown",
            usage.input_tokens or 0,
            written,
            long if long < written else written,
            usage.cache_read_input_tokens or 0,
            usage.output_tokens or 0,
            moment(row.timestamp),
            row.session_id or "",
            self.cwd,
            row.is_sidechain or self.in_subagent_file,
        )

    def _add(self, reply: Reply, thread: str) -> Reply:
        """An empty `thread` holds the replies whose conversation is unknown."""
        if reply.id and (known := self.replies.setdefault(reply.id, reply)) is not reply:
            known.absorb(reply)
            return known
        if self.scope.field:
            reply.group = field_text(self._whole_row(), self.scope.field)
        if thread in self.compacted:
            self.compacted.remove(thread)
            reply.compacted = True
            self.largest.pop(thread, None)
        self.conversations[thread].replies.append(reply)
        return reply

    def _user(self, row: Row) -> None:
        content = row.message and row.message.content
        if type(content) is list:
            for part in content:
                if type(part) is Part and len(part.content) >= _SMALLEST_RESULT_BYTES:
                    self._result(_thread(row), part.tool_use_id, part.tool_use_id, _text_bytes(part.content))
        elif type(content) is str and content.startswith("<task-notification>"):  # a background sub-agent's report
            call = _REPORTED_CALL.search(content)
            self._result(_thread(row), row.uuid or "", call[1] if call else "", len(content.encode()))

    def _result(self, thread: str, result_id: str, call_id: str, size: int) -> None:
        """Keep a result unless enough larger ones precede it, as those are read again at least as often."""
        largest = self.largest[thread]
        if size > largest[0]:
            heapreplace(largest, size)
            conversation = self.conversations[thread]
            result = ToolResult(result_id, size // _BYTES_PER_TOKEN, len(conversation.replies), call_id)
            conversation.results.append(result)

    def _whole_row(self) -> Any:
        return decode_leniently(msgspec.json.decode, self.lines.line)

    def _other(self) -> None:
        try:
            row = self._whole_row()
            if not isinstance(row, dict):
                self.lines.skip("not a JSON object")
            elif row.get("type") == "assistant" and "sessionId" in row:
                _decode_row(self.lines.line)
            elif self.is_transcript or self.scope.project is not None or not (reply := read_response(row)):
                self.unknown_rows += 1
            elif row.get("type") == "message_delta" and self.streaming:  # it has the final counts, and no id
                self.streaming.absorb(reply)
            else:
                self.streaming = self._add(reply, reply.session)
        except (BadCounter, msgspec.DecodeError, RecursionError) as error:
            self.lines.skip(str(error))


def _thread(row: Row) -> str:
    return (row.agent_id or SIDE_THREAD) if row.is_sidechain else MAIN_THREAD


def _text_bytes(content: msgspec.Raw) -> int:
    """An image's bytes say nothing about its tokens, so only text counts."""
    if memoryview(content)[0] != ord("["):
        return len(content)
    try:
        return sum(len(part.text) for part in _decode_parts(content))
    except msgspec.DecodeError:
        return 0


def _subject(given: object) -> str:
    if not isinstance(given, ToolInput):
        return ""
    return str(given.file_path or given.description or given.skill or "")[-120:]
