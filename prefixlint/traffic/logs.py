"""Read requests from files: one body, a list of them, or JSON Lines; bare, wrapped or as fingerprints."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from prefixlint.core.transcripts import JsonLines, Skipped
from prefixlint.traffic.bodies import is_body, read_body
from prefixlint.traffic.documents import CONVERSATION_KEYS, SESSION_KEYS, BadFile, logged
from prefixlint.traffic.fingerprints import VERSION_KEY, NewerFingerprint, read_fingerprint
from prefixlint.traffic.request import NotARequest, Request

_WRAPPERS = ("request", "body", "request_body", "params", "kwargs", "json", "fingerprint", "input", "inputBodyJson")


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


def _unwrapped(value: object) -> Mapping[str, Any] | None:
    if isinstance(value, str) and value.startswith("{"):  # a body logged as it went over the wire
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, Mapping) else None
