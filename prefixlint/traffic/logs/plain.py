"""Bodies and replies that a program logged itself, bare or under a key, and the providers' batch files."""

from prefixlint.traffic.bodies import is_body
from prefixlint.traffic.fingerprints import VERSION_KEY
from prefixlint.traffic.logs.exchange import Exchange
from prefixlint.traffic.logs.responses import MODEL_KEYS, add_response
from prefixlint.traffic.logs.values import (
    CONVERSATION_KEYS,
    SESSION_KEYS,
    Json,
    as_object,
    logged,
    logged_time,
    objects,
)

_WRAPPERS = (
    *("request", "body", "request_body", "params", "kwargs", "json", "fingerprint"),
    *("input", "inputBodyJson", "modelInput"),  # Bedrock's invocation logs and batches
)
_MOST_LAYERS = 20


def batch(entry: Json) -> list[Exchange] | None:
    """The body of a call to Anthropic's Message Batches. Other batch files have one request on each line."""
    requests = objects(entry.get("requests"))
    return [exchange for each in requests for exchange in logged_call(each) or ()] or None


def logged_call(entry: Json) -> list[Exchange] | None:
    layers, body = [entry], None
    for layer in layers:
        if VERSION_KEY in layer or is_body(layer):
            body = layer
            break
        if len(layers) < _MOST_LAYERS:
            layers += filter(None, (as_object(layer[key]) for key in _WRAPPERS if key in layer))
    model = logged(layers, MODEL_KEYS)
    if body is not None and model and not (body.get("model") or body.get("modelId")):
        body = {**body, "model": model}
    exchange = add_response(Exchange(body, time=logged_time(layers)), entry)
    if body is None and exchange.response is None and exchange.fault is None:
        return None
    layers += (entry[key] for key in ("response", "metadata") if body is None and isinstance(entry.get(key), dict))
    exchange.conversation, exchange.session = logged(layers, CONVERSATION_KEYS), logged(layers, SESSION_KEYS)
    status = entry.get("status", entry.get("status_code"))
    exchange.failed = (isinstance(status, int) and status >= 400) or bool(entry.get("errorCode"))
    if response := exchange.response:
        response.model = response.model or model or ""
        if "custom_id" in entry or "recordId" in entry:
            response.service = "batch"
    return [exchange]
