"""OpenTelemetry spans with the GenAI attributes, as the SDK prints them or in OTLP's JSON."""

import re
from typing import Any

from prefixlint.traffic.logs import langfuse
from prefixlint.traffic.logs.exchange import Exchange
from prefixlint.traffic.logs.responses import add_response
from prefixlint.traffic.logs.values import Json, as_object, logged, logged_time, objects, parsed

# The span of an agent repeats the sum of its calls' counters, so only these count.
_MODEL_CALLS = ("chat", "completion", "text_completion", "generate_content")
# Instrumentations still use the names of several versions of the conventions.
_COUNTERS = {
    "input_tokens": ("input_tokens", "prompt_tokens"),
    "output_tokens": ("output_tokens", "completion_tokens"),
    "cache_read_tokens": (
        *("cache_read.input_tokens", "cache_read_input_tokens", "input_tokens.cached"),
        "details.cache_read_tokens",
    ),
    "cache_write_tokens": (
        *("cache_creation.input_tokens", "cache_write.input_tokens", "cache_creation_input_tokens"),
        *("input_tokens.cache_write", "details.cache_write_tokens"),
    ),
}
_PART_TYPES = {"tool_call": "tool_use", "tool_call_response": "tool_result"}


def spans(entry: Json) -> list[Exchange] | None:
    if "resourceSpans" in entry or "resource_spans" in entry:
        resources = objects(entry.get("resourceSpans") or entry.get("resource_spans"))
        scopes = [scope for each in resources for scope in objects(each.get("scopeSpans") or each.get("scope_spans"))]
        found = [span for scope in scopes for span in objects(scope.get("spans"))]
    elif "attributes" in entry and not entry.keys().isdisjoint(("context", "spanId", "span_id", "traceId", "name")):
        found = [entry]
    else:
        return None
    return [exchange for span in found if (exchange := _span(span))]


def _span(span: Json) -> Exchange | None:
    values: Json = {}
    for holder in (*objects(span.get("events")), span):
        values |= _attributes(holder.get("attributes"))
    time = logged_time([span], ("start_time", "startTimeUnixNano", "start_time_unix_nano", "startTime", "timestamp"))
    if values.get("langfuse.observation.type") == "generation" and "gen_ai.request.model" not in values:
        return langfuse.from_span(values, time)
    model = logged([values], ("gen_ai.request.model", "gen_ai.response.model"))
    if not model or (logged([values], ("gen_ai.operation.name", "llm.request.type")) or "chat") not in _MODEL_CALLS:
        return None
    body = _body(values, model)
    exchange = Exchange(body, time=time, origin="export", failed="error.type" in values)
    exchange.conversation = logged([values], ("gen_ai.conversation.id",))
    exchange.session = logged([values], ("session.id",))
    exchange.dropped = (
        ("breakpoints", "parameters") if body and body["tools"] else ("breakpoints", "parameters", "tools")
    )
    usage = {
        key.removeprefix("gen_ai.usage."): value for key, value in values.items() if key.startswith("gen_ai.usage.")
    }
    for name, spellings in _COUNTERS.items():
        if given := [usage.pop(spelling) for spelling in spellings if spelling in usage]:
            usage[name] = given[0]
    reply = {"id": values.get("gen_ai.response.id"), "model": values.get("gen_ai.response.model") or model}
    return add_response(exchange, {**reply, "usage": usage})


def _body(values: Json, model: str) -> Json | None:
    """None if the instrumentation was not told to record content."""
    messages = [
        {"role": message.get("role"), "content": _parts(message.get("parts", message.get("content")))}
        for message in objects(values.get("gen_ai.input.messages"))
    ] or _numbered(values, "gen_ai.prompt")
    if not messages:
        return None
    tools = objects(values.get("gen_ai.tool.definitions")) or _numbered(values, "llm.request.functions")
    system = _parts(values.get("gen_ai.system_instructions"))
    return {"model": model, "tools": tools, "messages": [{"role": "system", "content": system}, *messages]}


def _parts(content: Any) -> Any:
    parts = objects(content)
    return [
        {"type": "text", "text": part.get("content", part.get("text"))}
        if part.get("type") == "text"
        else {**part, "type": _PART_TYPES.get(str(part.get("type")), part.get("type"))}
        for part in parts
    ] or content


def _numbered(values: Json, prefix: str) -> list[Json]:
    """The older layout, with one attribute for each field: `gen_ai.prompt.0.role`."""
    items: dict[int, Json] = {}
    for key, value in values.items():
        if found := re.fullmatch(rf"{re.escape(prefix)}\.(\d{{1,6}})\.(.+)", key):
            items.setdefault(int(found[1]), {})[found[2]] = value
    return [items[number] for number in sorted(items)]


def _attributes(given: Any) -> Json:
    if isinstance(given := parsed(given), dict):
        return {str(key): value for key, value in given.items()}
    return {str(pair.get("key")): _any_value(pair.get("value")) for pair in objects(given)}


def _any_value(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    kind, inner = next(iter(as_object(value).items()), ("", value))
    if kind in ("arrayValue", "array_value"):
        return [_any_value(item) for item in objects(as_object(inner).get("values"))]
    return _attributes(as_object(inner).get("values")) if kind in ("kvlistValue", "kvlist_value") else inner
