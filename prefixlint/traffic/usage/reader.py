"""Read the replies in one file, whether it is a transcript, another client's session log or any other log."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec

from prefixlint.core.transcripts import JsonLines, Skipped, decode_leniently
from prefixlint.traffic.logs.files import BadFile, LogFile, UnknownFormat, reading
from prefixlint.traffic.logs.values import field_text
from prefixlint.traffic.usage.claude_code import Transcript
from prefixlint.traffic.usage.rebuilds import trace_conversation
from prefixlint.traffic.usage.records import FileUsage, Scope
from prefixlint.traffic.usage.rereads import heaviest_results
from prefixlint.traffic.usage.rows import Row
from prefixlint.traffic.usage.threads import Threads

_decode_row = msgspec.json.Decoder(Row, strict=False).decode


def read_file(log: LogFile, scope: Scope) -> FileUsage:
    reader = _Reader(log, scope)
    try:
        with reading():
            reader.read()
    except UnknownFormat as error:
        reader.lines.skipped = Skipped()  # one message says it all
        return reader.usage(str(error) if log.named else None)
    except BadFile as error:
        return reader.usage(str(error))
    return reader.usage()


def _decode(line: bytes) -> Row | None:
    try:
        return _decode_row(line)
    except msgspec.ValidationError:  # a log's own `message` or `type` need not look like the client's
        msgspec.json.decode(line, type=msgspec.Raw)
        return None


class _Reader:
    def __init__(self, log: LogFile, scope: Scope) -> None:
        self.log, self.scope = log, scope
        self.lines = log.lines()
        self.threads = Threads(scope.project)
        self.transcript = Transcript(self.threads, "subagents" in log.path.parts[-3:], self._group)
        self.unknown_rows = self.known_rows = self.uncounted = 0
        self.unknown_usage = Skipped()

    def read(self) -> None:
        if self.scope.client:
            from prefixlint.traffic.usage.other_clients import read_session

            read_session(
                self.scope.client, self.log.path, self.threads, self.scope.field, self.lines.skipped, self.unknown_usage
            )
            return
        entries = self.log.document()
        if entries and any(isinstance(entry, dict) and entry.get("type") == "assistant" for entry in entries):
            content = "\n".join(map(json.dumps, entries)).encode()  # a transcript that was saved as a list
            self.lines, entries = self.log._replace(content=content).lines(), None
        others = self._other_rows() if entries is None else iter(entries)
        if (first := next(others, self)) is not self:
            self._read_exchanges(first, others, self.lines if entries is None else None)
        is_recognised = self.known_rows or self.transcript.rows
        if not is_recognised and (self.unknown_rows or (self.log.named and self.lines.skipped.count)):
            raise UnknownFormat(None if self.unknown_rows else self.lines.skipped)

    def _other_rows(self) -> Iterator[Any]:
        """Pass the rows of a transcript to its reader, which decodes only what it needs, and yield the others whole."""
        take = self.transcript.take
        for row in self.lines.rows(_decode):
            try:
                if row is not None and take(row):
                    continue
                whole = self._whole_row()
                if not isinstance(whole, dict):
                    raise ValueError("not a JSON object")
                if whole.get("type") == "assistant" and "sessionId" in whole:
                    _decode_row(self.lines.line)  # for the message that says what is wrong with it
            except (ValueError, msgspec.DecodeError, RecursionError) as error:
                self.lines.skip(str(error))
                continue
            if self.transcript.has_session or self.scope.project is not None:
                self.unknown_rows += 1
            else:
                yield whole

    def _read_exchanges(self, first: Any, rest: Iterator[Any], lines: JsonLines | None) -> None:
        # A run over transcripts alone never loads the adapters.
        from prefixlint.traffic.logs.counters import UnknownUsage
        from prefixlint.traffic.logs.entries import exchanges_in, in_order
        from prefixlint.traffic.logs.exchange import Exchange
        from prefixlint.traffic.usage.exchanges import ExchangeLog

        def exchanges() -> Iterator[Exchange]:
            for entry in chain([first], rest):
                found = exchanges_in(entry, f"{self.log.path}:{lines.number}" if lines else str(self.log.path))
                self.unknown_rows += found is None
                self.known_rows += found is not None
                yield from found or ()

        log = ExchangeLog(self.threads, self.scope.field)
        for exchange in in_order(exchanges()):
            self.uncounted += not (exchange.response or exchange.fault or exchange.failed)
            if (fault := exchange.fault) is None:
                log.add(exchange)
            else:
                left_out = self.unknown_usage if isinstance(fault, UnknownUsage) else self.lines.skipped
                left_out.add(exchange.label, str(fault))

    def _whole_row(self) -> Any:
        return decode_leniently(msgspec.json.decode, self.lines.line)

    def _group(self) -> str | None:
        return field_text(self._whole_row(), self.scope.field) if self.scope.field else None

    def usage(self, error: str | None = None) -> FileUsage:
        folders = self.threads.folders
        if folders and not any(folders.values()):  # another project's damaged lines are not this report's business
            return FileUsage([], Skipped(), Skipped(), folders, error=error)
        conversations = self.threads.finished()
        for name, conversation in conversations.items():
            trace_conversation(conversation.replies, self.scope.providers, is_linked=bool(name))
            conversation.results = heaviest_results(conversation, self.scope.period)
            self.transcript.name_tools(conversation.results)
        found = list(conversations.values())
        return FileUsage(
            found, self.lines.skipped, self.unknown_usage, folders, self.unknown_rows, self.uncounted, error
        )
