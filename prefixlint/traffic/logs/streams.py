"""Streamed replies: server-sent events, and the binary event stream of AWS."""

import base64
import re
import struct
from collections.abc import Iterable, Iterator

from prefixlint.traffic.logs.values import Json, as_object

USAGE_KEYS = ("usage_metadata", "usageMetadata", "usage")
_STREAM_START = re.compile(r"\s*(?:(?:event|data|id|retry)?:.*[\r\n]+)*?(?:event|data):")
_EVENT_PARTS = ("message", "response", "interaction", "metadata", "delta", "x_groq")
_FIRST_EVENTS = ("message_start", "response.created", "message-start")


def is_event_stream(text: str) -> bool:
    return _STREAM_START.match(text, 0, 2000) is not None


def server_sent_events(text: str) -> Iterator[Json]:
    """Each event's JSON. An event that is not JSON, such as `[DONE]`, comes as an empty object."""
    pending = ""
    for line in [*re.split(r"\r\n|\r|\n", text), ""]:
        if line.startswith("data:"):
            pending += line[5:]
        # People who log a stream often leave out the blank lines, so a whole object ends an event too.
        if pending and ((event := as_object(pending)) or not line or pending.strip() == "[DONE]"):
            yield event
            pending = ""


def aws_events(data: bytes) -> Iterator[Json]:
    """A frame holds its length, the length of its headers, a checksum, the headers, the payload and a checksum."""
    start = 0
    while start + 16 <= len(data):
        length, headers = struct.unpack_from(">II", data, start)
        if length < 16:
            return
        event = as_object(data[start + 12 + headers : start + length - 4].decode(errors="replace"))
        if isinstance(event.get("bytes"), str):  # InvokeModel wraps the model's own event
            event = as_object(base64.b64decode(event["bytes"]).decode(errors="replace"))
        yield event
        start += length


def merged(events: Iterable[Json]) -> Json:
    """Join the events of one reply. A later counter replaces an earlier one, unless it is null or zero."""
    reply: Json = {}
    for event in events:
        for part in (event, *map(event.get, _EVENT_PARTS)):
            for key, value in part.items() if isinstance(part, dict) else ():
                if key in USAGE_KEYS and isinstance(value, dict):
                    known = as_object(reply.get(key))
                    # After a compaction, a zero is meant: the first event's counters have moved to `iterations`.
                    ignored = (None,) if value.get("iterations") else (None, 0)
                    reply[key] = known | {k: v for k, v in value.items() if v not in ignored or k not in known}
                elif value and key != "type":
                    reply[key] = value
    return reply


def split_replies(events: Iterable[Json]) -> Iterator[Json]:
    """Join the events of a file that may hold several streams, one after the other."""
    batch: list[Json] = []
    for event in events:
        ids = [each.get("id") or each.get("responseId") for each in (*batch[-1:], event)]
        is_next = not event or event.get("type") in _FIRST_EVENTS or (all(ids) and ids[0] != ids[-1])
        if is_next and batch:
            yield merged(batch)
            batch = []
        batch += [event] if event else []
    if batch:
        yield merged(batch)
