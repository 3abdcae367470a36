"""Open a log, whether it is a file, a gzip file or standard input, and find its entries."""

import gzip
import io
import json
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from prefixlint.core.errors import UsageError
from prefixlint.core.files import files_below
from prefixlint.core.transcripts import MAX_LINE_BYTES, JsonLines, Skipped
from prefixlint.traffic.logs.streams import is_event_stream, server_sent_events, split_replies

_LINE_SUFFIXES = (".jsonl", ".ndjson", ".record")
_SUFFIXES = (*_LINE_SUFFIXES[:2], ".jsonl.record", ".json", ".har", ".yaml", ".yml", ".sse")
_LARGEST_DOCUMENT = 1024 * 2**20
_CASSETTE = re.compile(r"^(?:http_)?interactions:", re.MULTILINE)
_SPACE = re.compile(r"\s*")


class BadFile(Exception):
    """The whole file is unusable, for the reason given."""


class UnknownFormat(BadFile):
    def __init__(self, skipped: Skipped | None = None) -> None:
        first = f" ({skipped.named[0]})" if skipped and skipped.named else ""
        super().__init__(
            f"not in a known format{first}: expected request bodies or replies as JSON, a VCR cassette, a HAR file, "
            "an event stream, OpenTelemetry spans, or an export of Langfuse, LangSmith or LiteLLM"
        )


class LogFile(NamedTuple):
    path: Path
    named: bool = True
    """The user named this file. One that was found in a folder may be passed over if it is no log."""
    content: bytes | None = None
    """What came through a pipe, which cannot be read twice."""

    @property
    def holds_lines(self) -> bool:
        return self.path.name.lower().removesuffix(".gz").endswith(_LINE_SUFFIXES)

    def open(self) -> io.BufferedIOBase:
        file = self.path.open("rb") if self.content is None else io.BufferedReader(io.BytesIO(self.content))
        if file.peek(2)[:2] != b"\x1f\x8b":
            return file
        file.close()
        return gzip.open(self.path if self.content is None else io.BytesIO(self.content))

    def lines(self, skipped: Skipped | None = None) -> JsonLines:
        return JsonLines(self.path, skipped=skipped, opener=self.open)

    def document(self) -> list[Any] | None:
        """The file's entries, or None if it is JSON Lines, which `lines` streams. Raises BadFile."""
        with self.open() as file:
            if self.holds_lines:
                if not re.match(rb"\[|\{\r?\n", file.read(3)):
                    return None
            elif _is_json(file.readline(MAX_LINE_BYTES)) and file.read(4096).strip():
                return None
            file.seek(0)
            data = file.read(_LARGEST_DOCUMENT + 1)
        if len(data) > _LARGEST_DOCUMENT:
            raise BadFile(f"larger than the limit of {_LARGEST_DOCUMENT // 2**20:,} MB; write long logs as JSON Lines")
        text = data.decode(json.detect_encoding(data), "replace")
        if is_event_stream(text):
            return list(split_replies(server_sent_events(text)))
        if text.lstrip()[:1] not in ("{", "[") and _CASSETTE.search(text):
            from prefixlint.traffic.logs.yaml_files import load_cassette

            return [load_cassette(text)]
        try:
            return list(_json_values(text))
        except json.JSONDecodeError as error:
            if re.search(r"^\{.*\}\r?$", text, re.MULTILINE):  # JSON Lines with a damaged line
                return None
            if text.lstrip()[:1] in ("{", "[") or self.path.suffix.lower() in (".json", ".har"):
                raise BadFile(f"not valid JSON: {error}") from None
            raise UnknownFormat from None


def find_logs(paths: list[Path]) -> list[LogFile]:
    """The named files, the logs in the named folders, and standard input for `-`."""
    logs = []
    for path in paths:
        if str(path) == "-":
            logs.append(LogFile(Path("<stdin>"), content=sys.stdin.buffer.read()))
        elif not os.path.lexists(path):
            raise UsageError(f"{path}: no such file or folder")
        elif path.is_dir():
            found = files_below(path, *_SUFFIXES, *(f"{suffix}.gz" for suffix in _SUFFIXES))
            # Claude Code keeps the output of tools beside its transcripts, and that can hold anything.
            unwanted = {"tool-results", "node_modules", ".git", ".venv"}
            logs += (LogFile(file, False) for file in found if unwanted.isdisjoint(file.relative_to(path).parts))
        else:
            logs.append(LogFile(path, content=path.read_bytes() if path.is_fifo() else None))
    return logs


@contextmanager
def reading() -> Iterator[None]:
    """Turn each way in which reading a file can fail into BadFile."""
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise BadFile("the gzip data is damaged or cut off") from None
    except OSError as error:
        raise BadFile(f"cannot be read: {error.strerror or error}") from None
    except RecursionError:
        raise BadFile("nested too deeply") from None


def _is_json(line: bytes) -> bool:
    with suppress(ValueError):
        return isinstance(json.loads(line), dict)
    return False


def _json_values(text: str) -> Iterator[Any]:
    """One value, the items of a list, or values that follow each other, as OpenTelemetry's console exporter prints."""
    decoder, position = json.JSONDecoder(), 0
    while (position := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        value, position = decoder.raw_decode(text, position)
        yield from value if isinstance(value, list) else [value]
