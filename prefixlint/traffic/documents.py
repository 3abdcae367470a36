"""What logs of requests and logs of responses have in common."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from prefixlint.core.transcripts import MAX_LINE_BYTES

LINE_SUFFIXES = (".jsonl", ".ndjson", ".record")
CONVERSATION_KEYS = ("conversation_id", "conversationId", "conversation", "thread_id", "threadId")
SESSION_KEYS = ("session_id", "sessionId", "session")


class BadFile(Exception):
    """The whole file is unusable, for the reason given."""


def read_document(path: Path) -> Any | None:
    """The file's one JSON value, or None if it is JSON Lines."""
    if not path.is_file() or (path.suffix.lower() in LINE_SUFFIXES and not _opens_a_list(path)):
        return None
    if path.stat().st_size > MAX_LINE_BYTES:
        if path.suffix.lower() == ".json":
            raise BadFile(f"larger than the limit of {MAX_LINE_BYTES // 2**20} MB; write long logs as JSON Lines")
        return None
    data = path.read_bytes()
    try:
        return json.loads(data)
    except RecursionError:
        raise BadFile("nested too deeply") from None
    except ValueError as error:
        several = isinstance(error, json.JSONDecodeError) and error.msg == "Extra data"
        if several or path.suffix.lower() != ".json" or not data.strip():
            return None
        raise BadFile(f"not valid JSON: {error}") from None


def _opens_a_list(path: Path) -> bool:
    with path.open("rb", buffering=0) as file:
        return file.read(1) == b"["


def logged(layers: Sequence[Mapping[str, Any]], keys: tuple[str, ...]) -> str | None:
    values = (layer.get(key) for layer in layers for key in keys)
    return next((str(value) for value in values if isinstance(value, str | int) and value != ""), None)
