"""The rows that Claude Code writes to its transcripts, and that the Agent SDK streams."""

import re
from collections import defaultdict
from collections.abc import Callable
from heapq import heapreplace

import msgspec

from prefixlint.traffic.logs.responses import is_side_iteration, miss_diagnosis, service_of
from prefixlint.traffic.logs.values import moment
from prefixlint.traffic.usage.records import Reply, ToolResult
from prefixlint.traffic.usage.rereads import KEPT_RESULTS
from prefixlint.traffic.usage.rows import QUIET_TYPES, Message, Part, ResultPart, Row, ToolInput, Usage
from prefixlint.traffic.usage.threads import Threads

_BYTES_PER_TOKEN = 4
_SMALLEST_RESULT_BYTES = 1000
_TRANSCRIPT_TYPES = frozenset({"assistant", "user", "system", "attachment"})
_REPORTED_CALL = re.compile(r"<tool-use-id>([^<]*)")

_decode_parts = msgspec.json.Decoder(list[ResultPart]).decode


class Transcript:
    def __init__(self, threads: Threads, is_subagent: bool, group: Callable[[], str | None]) -> None:
        """`group` gives the current row's value of the field to group by."""
        self.rows = 0
        self.has_session = False
        self._threads, self._is_subagent, self._group = threads, is_subagent, group
        self._calls: dict[str, Part] = {}
        self._largest: defaultdict[str, list[int]] = defaultdict(lambda: [_SMALLEST_RESULT_BYTES - 1] * KEPT_RESULTS)
        """For each thread, a heap of its results' sizes since the last compaction."""
        self._cwd, self._wanted = "", False
        self._side_model = "unknown"
        self._last = Message()
        self._since_result: dict[int, Reply] = {}

    def take(self, row: Row) -> bool:
        """Return False for a row that is not the client's. Raises ValueError for a damaged one."""
        kind = row.type
        if kind not in _TRANSCRIPT_TYPES:
            if kind == "result" and row.sdk_session and row.usage:
                self._result_row(row.usage)
            self.rows += kind in QUIET_TYPES
            return kind in QUIET_TYPES
        self.rows += 1
        if row.cwd != self._cwd or not row.cwd:
            self.has_session |= row.session_id is not None or row.sdk_session is not None
            self._cwd = row.cwd or self._cwd
            self._wanted = self._threads.wants(self._cwd)
        if not self._wanted:
            pass
        elif kind == "assistant":
            self._assistant(row)
        elif kind == "user":
            self._user(row)
        elif row.subtype == "compact_boundary":
            self._threads.compacted.add(_thread(row))
            self._largest.pop(_thread(row), None)
        elif row.attachment and row.attachment.type == "model_call":
            self._side_call(row)
        return True

    def name_tools(self, results: list[ToolResult]) -> None:
        for result in results:
            if call := self._calls.get(result.call_id):
                result.tool, result.subject = call.name, _subject(call.input)

    def _assistant(self, row: Row) -> None:
        message = row.message
        if message is None or message.usage is None:
            raise ValueError("a reply with no usage counters")
        if type(content := message.content) is list:
            for part in content:
                if type(part) is Part and part.name:
                    self._calls[part.id] = part
        if message.id and message.id == self._last.id and message.usage == self._last.usage:
            return  # each content block has a row of its own
        self._last = message
        if message.model == "<synthetic>":  # the client's own error notices
            return
        reply_id = message.id or row.request_id or row.uuid
        reply = self._reply(row, reply_id, message.model, message.usage)
        reply.finished = message.stop_reason is not None
        if message.diagnostics:
            reply.miss_reason, reply.missed = miss_diagnosis({"diagnostics": message.diagnostics})
        reply = self._threads.add(reply, _thread(row))
        if row.sdk_session and not reply.subagent:
            self._since_result[id(reply)] = reply
        for index, iteration in enumerate(message.usage.iterations or ()):
            if is_side_iteration(iteration.type):
                side = self._reply(row, reply_id and f"{reply_id}+{index}", iteration.model or message.model, iteration)
                side.is_request = False
                self._threads.add(side, "")

    def _result_row(self, total: Usage) -> None:
        """The Agent SDK sends each reply before its output is counted. Only the run's last row has the true sum."""
        if replies := list(self._since_result.values()):
            replies[-1].output += max((total.output_tokens or 0) - sum(reply.output for reply in replies), 0)
        self._since_result.clear()

    def _side_call(self, row: Row) -> None:
        """Compaction is billed too, but recorded apart from the conversation."""
        assert row.attachment is not None
        sent, came = row.attachment.sent, row.attachment.came
        self._side_model = (sent and sent.model) or self._side_model
        if came and came.usage:
            reply = self._reply(row, row.uuid, self._side_model, came.usage)
            reply.subagent = False
            self._threads.add(reply, "")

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
            time=moment(row.timestamp),
            session=row.session_id or row.sdk_session or "",
            cwd=self._cwd,
            subagent=bool(row.is_sidechain or row.parent_call) or self._is_subagent,
            group=self._group(),
            service=service_of((usage.speed, usage.service_tier)),
            is_sum=len(usage.iterations or ()) > 1,
        )

    def _user(self, row: Row) -> None:
        content = row.message and row.message.content
        if type(content) is list:
            for part in content:
                if type(part) is Part and len(part.content) >= _SMALLEST_RESULT_BYTES:
                    self._tool_result(_thread(row), part.tool_use_id, part.tool_use_id, _text_bytes(part.content))
        elif type(content) is str and content.startswith("<task-notification>"):  # a background sub-agent's report
            call = _REPORTED_CALL.search(content)
            self._tool_result(_thread(row), row.uuid or "", call[1] if call else "", len(content.encode()))

    def _tool_result(self, thread: str, result_id: str, call_id: str, size: int) -> None:
        """Keep a result unless enough larger ones precede it, as those are read again at least as often."""
        largest = self._largest[thread]
        if size > largest[0]:
            heapreplace(largest, size)
            conversation = self._threads.conversations[thread]
            result = ToolResult(result_id, size // _BYTES_PER_TOKEN, len(conversation.replies), call_id)
            conversation.results.append(result)


def _thread(row: Row) -> str:
    if row.is_sidechain:
        return row.agent_id or "sidechain"
    return row.parent_call or ("main" if row.session_id else row.sdk_session or "main")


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
