"""Read requests from files: one body, a list of them, or JSON Lines; bare, wrapped or as fingerprints."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from prefixlint.core.transcripts import MAX_LINE_BYTES, JsonLines, Skipped
from prefixlint.traffic.bodies import is_body, read_body
from prefixlint.traffic.fingerprints import VERSION_KEY, NewerFingerprint, read_fingerprint
from prefixlint.traffic.request import NotARequest, Request

_WRAPPERS = ("request", "body", "request_body", "params", "kwargs", "json", "fingerprint", "input", "inputBodyJson")
CONVERSATION_KEYS = ("conversation_id", "conversationId", "conversation", "thread_id", "threadId")
SESSION_KEYS = ("session_id", "sessionId", "session")


class BadFile(Exception):
    """The whole file is unusable, for the reason given."""


def read_document(path: Path) -> Any | None:
    """The file's one JSON value, or None if it is JSON Lines."""
    if path.suffix.lower() in (".jsonl", ".ndjson") or not path.is_file():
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


def read_requests(path: Path, document: Any | None, label: str, skipped: Skipped) -> Iterator[Request]:
    """Raises BadFile or OSError. Entries of a log that are no requests go to `skipped`."""
    lines = JsonLines(path, skipped=skipped)
    listed = isinstance(document, list)
    entries = lines.rows(msgspec.json.decode) if document is None else document if listed else [document]
    for index, entry in enumerate(entries):
        place = f"{label}[{index}]" if listed else label
        try:
            request = read_entry(entry)
        except NotARequest as error:
            if isinstance(error, NewerFingerprint) or entry is document:
                raise BadFile(str(error)) from None
            skipped.add(place if listed else f"{path}:{lines.number}", str(error))
            continue
        request.path, request.label = label, f"{label}:{lines.number}" if document is None else place
        request.line = lines.number or 1
        yield request


def read_entry(entry: object) -> Request:
    """Find the body or fingerprint in a log entry, with the ids that were logged beside it."""
    layers = [entry] if isinstance(entry, Mapping) else []
    for layer in layers:
        if VERSION_KEY in layer or is_body(layer):
            request = read_fingerprint(dict(layer)) if VERSION_KEY in layer else read_body(layer)
            request.model = request.model or logged(layers, ("model", "modelId")) or ""
            request.conversation = logged(layers, CONVERSATION_KEYS)
            request.session = logged(layers, SESSION_KEYS)
            return request
        if len(layers) < 20:
            layers += filter(None, (_unwrapped(layer.get(key)) for key in _WRAPPERS))
    raise NotARequest("not a request body: it has no `messages`, `input` or `contents`")


def logged(layers: Sequence[Mapping[str, Any]], keys: tuple[str, ...]) -> str | None:
    values = (layer.get(key) for layer in layers for key in keys)
    return next((str(value) for value in values if isinstance(value, str | int) and value != ""), None)


def _unwrapped(value: object) -> Mapping[str, Any] | None:
    if isinstance(value, str) and value.startswith("{"):  # a body logged as it went over the wire
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, Mapping) else None
