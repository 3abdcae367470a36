"""Made-up answers in each provider's wire format, whole or streamed."""

import base64
import json
import re
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

Json = dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    """A scripted answer that calls a tool."""

    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)


Part = str | ToolCall
Reply = Part | Sequence[Part]


def endpoint_of(url: str, body: Json) -> tuple[str, bool] | None:
    """The format in which to answer, and whether as a stream. None for an API that has no made-up answers."""
    path = urlsplit(url).path.rstrip("/")
    streamed = bool(body.get("stream")) or "stream" in re.split("[/:]", path)[-1].lower()
    if named := re.search(r"/(messages|chat/completions|responses|converse)(?:-stream)?$", path):
        return named[1], streamed
    if path.lower().endswith("generatecontent"):
        return "gemini", streamed
    return ("messages", streamed) if "anthropic_version" in body else None  # Claude on Bedrock or Vertex


def compose(endpoint: str, body: Json, reply: Reply, number: int, streamed: bool) -> Json | list[Json]:
    """The whole answer, or the events of its stream."""
    listed = [reply] if isinstance(reply, str | ToolCall) else reply
    parts = {f"call_{number}_{index}": part for index, part in enumerate(listed)}
    build, stream = _ENDPOINTS[endpoint]
    whole = build(parts)
    if endpoint not in ("converse", "gemini"):
        whole = {"id": f"reply_{number}", "model": body.get("model", ""), **whole}
    return list(stream(whole)) if streamed else whole


def encode(url: str, answer: Json | list[Json]) -> tuple[str, bytes]:
    """Return a content type and the content."""
    if isinstance(answer, dict):
        return "application/json", json.dumps(answer).encode()
    if (path := urlsplit(url).path).endswith("-stream"):  # Bedrock
        if not path.endswith("converse-stream"):
            answer = [{"chunk": {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}} for event in answer]
        return "application/vnd.amazon.eventstream", b"".join(_aws_frame(*event.popitem()) for event in answer)
    events = ((f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n" for e in answer)
    return "text/event-stream", "".join(events).encode()


def _aws_frame(kind: str, event: Json) -> bytes:
    fields = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()  # 7 means text
        for name, value in fields.items()
    )
    payload = json.dumps(event).encode()
    frame = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame += struct.pack(">I", zlib.crc32(frame)) + headers + payload
    return frame + struct.pack(">I", zlib.crc32(frame))


def _message(parts: dict[str, Part]) -> Json:
    content = [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "tool_use", "id": call_id, "name": part.name, "input": dict(part.arguments)}
        for call_id, part in parts.items()
    ]
    stop = "tool_use" if any(isinstance(part, ToolCall) for part in parts.values()) else "end_turn"
    usage = {"input_tokens": 1, "output_tokens": 1}
    return {"type": "message", "role": "assistant", "content": content, "stop_reason": stop, "usage": usage}


def _message_events(message: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    yield {"type": "message_stop"}


def _function(call: ToolCall) -> Json:
    return {"name": call.name, "arguments": json.dumps(dict(call.arguments))}


def _completion(parts: dict[str, Part]) -> Json:
    text = "".join(part for part in parts.values() if isinstance(part, str))
    calls = [
        {"id": call_id, "type": "function", "function": _function(part)}
        for call_id, part in parts.items()
        if isinstance(part, ToolCall)
    ]
    message = {"role": "assistant", "content": text or None, **({"tool_calls": calls} if calls else {})}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return {"object": "chat.completion", "created": 0, "choices": [choice], "usage": usage}


def _completion_events(completion: Json) -> Iterator[Json]:
    choice = completion["choices"][0]
    delta = dict(choice["message"])
    if "tool_calls" in delta:
        delta["tool_calls"] = [{**call, "index": index} for index, call in enumerate(delta["tool_calls"])]
    for piece, finish in ((delta, None), ({}, choice["finish_reason"])):
        choices = [{"index": 0, "delta": piece, "finish_reason": finish}]
        yield {**completion, "object": "chat.completion.chunk", "choices": choices}


def _response(parts: dict[str, Part]) -> Json:
    output = []
    for call_id, part in parts.items():
        if isinstance(part, str):
            content = [{"type": "output_text", "text": part, "annotations": []}]
            item: Json = {"type": "message", "role": "assistant", "content": content}
        else:
            item = {"type": "function_call", "call_id": call_id, **_function(part)}
        output.append({**item, "id": f"item_{call_id}", "status": "completed"})
    usage = {
        "input_tokens": 1,
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens": 1,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": 2,
    }
    return {"object": "response", "created_at": 0, "status": "completed", "output": output, "usage": usage}


def _response_events(response: Json) -> Iterator[Json]:
    yield {"type": "response.created", "response": {**response, "status": "in_progress", "output": []}}
    for index, item in enumerate(response["output"]):
        place: Json = {"output_index": index, "item_id": item["id"]}
        empty: Json = {"content": []} if "content" in item else {"arguments": ""}
        yield {"type": "response.output_item.added", **place, "item": {**item, **empty}}
        for part in item.get("content", ()):
            place["content_index"] = 0
            yield {"type": "response.content_part.added", **place, "part": {**part, "text": ""}}
            yield {"type": "response.output_text.delta", **place, "delta": part["text"], "logprobs": []}
        if "arguments" in item:
            yield {"type": "response.function_call_arguments.delta", **place, "delta": item["arguments"]}
        yield {"type": "response.output_item.done", **place, "item": item}
    yield {"type": "response.completed", "response": response}


def _numbered_response_events(response: Json) -> Iterator[Json]:
    return ({**event, "sequence_number": number} for number, event in enumerate(_response_events(response)))


def _converse(parts: dict[str, Part]) -> Json:
    content = [
        {"text": part}
        if isinstance(part, str)
        else {"toolUse": {"toolUseId": call_id, "name": part.name, "input": dict(part.arguments)}}
        for call_id, part in parts.items()
    ]
    return {
        "output": {"message": {"role": "assistant", "content": content}},
        "stopReason": "tool_use" if any("toolUse" in block for block in content) else "end_turn",
        "usage": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2},
        "metrics": {"latencyMs": 1},
    }


def _converse_events(reply: Json) -> Iterator[Json]:
    yield {"messageStart": {"role": "assistant"}}
    for index, block in enumerate(reply["output"]["message"]["content"]):
        if call := block.get("toolUse"):
            start = {"toolUse": {"toolUseId": call["toolUseId"], "name": call["name"]}}
            yield {"contentBlockStart": {"contentBlockIndex": index, "start": start}}
            block = {"toolUse": {"input": json.dumps(call["input"])}}
        yield {"contentBlockDelta": {"contentBlockIndex": index, "delta": block}}
        yield {"contentBlockStop": {"contentBlockIndex": index}}
    yield {"messageStop": {"stopReason": reply["stopReason"]}}
    yield {"metadata": {"usage": reply["usage"], "metrics": reply["metrics"]}}


def _gemini(parts: dict[str, Part]) -> Json:
    content = [
        {"text": part} if isinstance(part, str) else {"functionCall": {"name": part.name, "args": dict(part.arguments)}}
        for part in parts.values()
    ]
    return {
        "candidates": [{"content": {"role": "model", "parts": content}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    }


_ENDPOINTS: dict[str, tuple[Callable[[dict[str, Part]], Json], Callable[[Json], Iterable[Json]]]] = {
    "converse": (_converse, _converse_events),
    "gemini": (_gemini, lambda reply: [reply]),
    "messages": (_message, _message_events),
    "chat/completions": (_completion, _completion_events),
    "responses": (_response, _numbered_response_events),
}
