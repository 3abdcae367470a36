"""The token counters in the session logs of Codex, Gemini CLI, OpenCode and Copilot CLI."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from prefixlint.core.client_logs import Client, Record, read_records
from prefixlint.core.transcripts import Skipped
from prefixlint.traffic.logs.counters import BadCounter, UnknownUsage, read_counters
from prefixlint.traffic.logs.values import Json, as_object, field, field_text
from prefixlint.traffic.usage.records import Reply
from prefixlint.traffic.usage.threads import Threads


class _Call(NamedTuple):
    record: Record
    id: str
    """The same in a forked session's copy of the record."""
    model: object
    usage: Json
    in_thread: bool = True
    after_compaction: bool = False


def read_session(
    client: Client, log: Path, threads: Threads, group_by: str | None, skipped: Skipped, unknown: Skipped
) -> None:
    """Add each request of the log to `threads`. Raises OSError."""
    for call in _READERS[client](read_records(client, log, skipped)):
        record = call.record
        if not threads.wants(record.cwd or ""):
            continue
        try:
            counters = read_counters(call.usage)
        except (BadCounter, UnknownUsage) as error:
            (unknown if isinstance(error, UnknownUsage) else skipped).add(f"{log}, record {record.id}", str(error))
            continue
        if counters.prompt or counters.output:  # a request that failed or was stopped has only zeros
            reply = Reply(call.id, str(call.model or "unknown"), *counters, session=record.session)
            reply.time, reply.cwd, reply.subagent = record.at and record.at / 1000, record.cwd or "", record.subagent
            reply.group = field_text(record.data, group_by) if group_by else None
            reply.compacted, reply.finished = call.after_compaction, False
            threads.add(reply, record.session if call.in_thread else "")


def _codex(records: Iterable[Record]) -> Iterator[_Call]:
    """`token_count` events repeat the usage records, and are all that older versions wrote."""
    model, total, is_counted, compacted = None, None, False, False
    for record in records:
        data = record.data
        if record.kind == "turn_context":
            model = data.get("model")
        elif record.kind == "compacted":
            compacted = True
        elif record.kind == "token_usage_record":
            key = f"{data.get('turn_id') or record.session} {data.get('response_id') or record.id}"
            yield _Call(record, key, data.get("model") or model, as_object(data.get("usage")), True, compacted)
            is_counted, compacted = True, False
        elif data.get("type") == "token_count" and (info := as_object(data.get("info"))):
            if not is_counted and info.get("total_token_usage") != total:
                key = f"{record.session} {record.id}"
                yield _Call(record, key, model, as_object(info.get("last_token_usage")), True, compacted)
                compacted = False
            total = info.get("total_token_usage")


def _gemini(records: Iterable[Record]) -> Iterator[_Call]:
    for record in records:
        if record.kind == "gemini" and record.data.get("tokens"):
            yield _Call(record, record.id, record.data.get("model"), as_object(record.data["tokens"]))


def _opencode(records: Iterable[Record]) -> Iterator[_Call]:
    compacted: set[str] = set()
    for record in records:
        if record.kind != "message":  # the parts come last, and repeat their messages' counters
            return
        data = record.data
        if data.get("role") == "assistant" and (tokens := as_object(data.get("tokens"))):
            key = f"{field(data, 'time.created')} {field(data, 'time.completed') or record.id}"
            is_summary = data.get("summary") is True
            yield _Call(record, key, data.get("modelID"), tokens, not is_summary, record.session in compacted)
            (compacted.add if is_summary else compacted.discard)(record.session)


def _copilot(records: Iterable[Record]) -> Iterator[_Call]:
    has_records = compacted = False
    for record in records:
        if record.kind == "session.usage_record":
            usage = as_object(record.data.get("usage"))
            is_main = not record.subagent and usage.get("interactionType", "conversation-agent") == "conversation-agent"
            counters = {key: value for key, value in usage.items() if key.endswith("Tokens")}
            yield _Call(record, record.id, usage.get("model"), counters, is_main, compacted and is_main)
            has_records, compacted = True, compacted and not is_main
        elif record.kind == "session.compaction_complete":
            compacted = True
        elif record.kind == "session.shutdown" and not has_records:
            # Older versions wrote only a total for each model.
            for model, metrics in as_object(record.data.get("modelMetrics")).items():
                yield _Call(record, f"{record.id} {model}", model, as_object(field(metrics, "usage")), False)


_READERS = {"codex": _codex, "gemini": _gemini, "opencode": _opencode, "copilot": _copilot}
