"""Find the counters and the cache diagnosis in a reply."""

from collections.abc import Iterable
from typing import Any, cast, get_args

from prefixlint.core.prices import Service
from prefixlint.traffic.logs.counters import BadCounter, UnknownUsage, count, read_counters
from prefixlint.traffic.logs.exchange import Exchange, Response
from prefixlint.traffic.logs.streams import USAGE_KEYS, is_event_stream, merged, server_sent_events
from prefixlint.traffic.logs.values import Json, as_object, as_text, field, logged, logged_time, objects, parsed

MODEL_KEYS = ("model", "modelId", "modelVersion", "model_version", "model_name")
_WRAPPERS = (
    *("response", "response_body", "body", "message", "result", "output", "outputBodyJson", "modelOutput"),
    *("metadata", "data", "kwargs"),
)
_MOST_LAYERS = 20
_SPECIAL_SERVICES = tuple(name for name in get_args(Service) if name != "standard")


def add_response(exchange: Exchange, *candidates: Any) -> Exchange:
    """Give the exchange the first reply that has counters. A candidate may be wrapped, JSON text or a stream."""
    for candidate in candidates:
        try:
            exchange.response = _find(candidate)
        except (BadCounter, UnknownUsage) as error:
            exchange.fault = exchange.fault or error
        if exchange.response:
            exchange.fault = None
            exchange.time = exchange.time or exchange.response.time
            break
    return exchange


def miss_diagnosis(reply: Json) -> tuple[str, int]:
    """The reason for a miss as Anthropic or OpenAI gives it, and the tokens that it cost."""
    claude = as_object(field(reply, "diagnostics.cache_miss_reason"))
    if str(claude.get("type")).endswith("_changed"):
        return as_text(claude["type"]), count(claude, "cache_missed_input_tokens")
    openai = as_object(reply.get("prompt_cache_diagnostics"))
    if openai.get("type") == "cache_miss" and openai.get("reason"):
        return as_text(openai["reason"]), count(openai, "cache_missed_tokens")
    return "", 0


def is_side_iteration(kind: object) -> bool:
    """Whether the top-level counters leave out this type of entry in Anthropic's `usage.iterations`."""
    return kind not in (None, "message", "fallback_message")


def service_of(names: Iterable[Any]) -> Service:
    for name in names:
        if name in _SPECIAL_SERVICES:
            return cast(Service, name)
    return "standard"


def _find(candidate: Any) -> Response | None:
    layers = [_whole(candidate)]
    for layer in layers:
        for key in USAGE_KEYS:
            if isinstance(usage := layer.get(key), dict) and any(usage.values()):
                is_delta = layer.get("type") == "message_delta"  # this event may hold the output count alone
                return _read(layer, {"input_tokens": 0, **usage} if is_delta else usage, layers)
        if len(layers) < _MOST_LAYERS:
            layers += filter(None, (_whole(layer[name]) for name in _WRAPPERS if name in layer))
    return None


def _whole(value: Any) -> Json:
    """A reply as one object, whether it came whole, as an event stream or as a list of chunks."""
    if isinstance(value, str) and is_event_stream(value):
        return merged(server_sent_events(value))
    value = parsed(value)
    return value if isinstance(value, dict) else merged(objects(value))


def _read(reply: Json, usage: Json, layers: list[Json]) -> Response:
    beside = (as_object(inner.get(name)) for inner in (reply, layers[0]) for name in ("response_metadata", "request"))
    context = [reply, *layers, *beside]
    model = logged(context, MODEL_KEYS) or ""
    iterations, cost = objects(usage.get("iterations")), usage.get("cost")
    sides = [entry for entry in iterations if is_side_iteration(entry.get("type"))]
    tiers = (fields.get(name) for fields in (usage, *context) for name in ("speed", "service_tier"))
    return Response(
        read_counters(usage),
        logged([reply], ("id", "responseId", "response_id")) or "",  # an `id` beside the reply may be a user's
        model,
        logged_time(context),
        [(logged([side], MODEL_KEYS) or model, read_counters(side)) for side in sides],
        len(iterations) > 1 or bool(usage.get("server_tool_use") or usage.get("toolUsePromptTokenCount")),
        service_of(tiers),
        cost if isinstance(cost, float) and 0 < cost < 1e6 and not usage.get("is_byok") else None,
        *next((found for found in map(miss_diagnosis, context) if found[0]), ("", 0)),
    )
