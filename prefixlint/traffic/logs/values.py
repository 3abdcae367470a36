"""Helpers for reading JSON values whose shape we do not control."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

Json = dict[str, Any]

CONVERSATION_KEYS = ("conversation_id", "conversationId", "conversation", "thread_id", "threadId")
SESSION_KEYS = ("session_id", "sessionId", "session")
_TIME_KEYS = ("timestamp", "time", "ts", "created_at", "created", "createTime", "create_time")
_parse_iso = datetime.fromisoformat


def field(row: Any, path: str) -> Any:
    """The value at a dotted path, or None."""
    if isinstance(row, dict) and path in row:
        return row[path]
    for key in path.split("."):
        row = row.get(key) if isinstance(row, dict) else None
    return row


def field_text(row: Any, path: str) -> str | None:
    value = field(row, path)
    if value is None:
        return None
    return as_text(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str))


def as_text(value: object) -> str:
    """JavaScript cuts strings inside an emoji, and the half that is left cannot be encoded."""
    return str(value).encode(errors="replace").decode()


def parsed(value: Any) -> Any:
    """Decode JSON that was logged as a string. Any other value is returned as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def as_object(value: Any) -> Json:
    return value if isinstance(value := parsed(value), dict) else {}


def objects(value: Any) -> list[Json]:
    """The objects in a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value := parsed(value), list) else []


def logged(layers: Sequence[Mapping[str, Any]], keys: tuple[str, ...]) -> str | None:
    """The first id or name that any of the objects has under any of the keys."""
    for layer in layers:
        for key in keys:
            if key in layer and isinstance(value := layer[key], str | int) and value != "":
                return as_text(value)
    return None


def logged_time(layers: Sequence[Mapping[str, Any]], keys: tuple[str, ...] = _TIME_KEYS) -> float | None:
    return next(filter(None, (moment(layer[key]) for layer in layers for key in keys if key in layer)), None)


def moment(value: object) -> float | None:
    """Seconds since the epoch, from ISO 8601 or from a count of seconds, milliseconds, or smaller units.

    A time with no zone is local.
    """
    try:
        if isinstance(value, str) and "-" in value:
            seconds = _parse_iso(value).timestamp()
        elif isinstance(value, datetime):  # YAML has a type for it
            seconds = value.timestamp()
        elif isinstance(value, (str, float, int)):
            seconds = float(value)
            seconds /= 1e9 if seconds > 1e17 else 1e6 if seconds > 1e14 else 1e3 if seconds > 1e11 else 1
        else:
            return None
        return seconds if 1e6 < seconds < 1e11 else None
    except (ValueError, OverflowError, OSError):
        return None
