"""Langfuse's observations, from its API or an export, alone or inside their trace."""

from prefixlint.traffic.logs.exchange import Exchange
from prefixlint.traffic.logs.responses import add_response
from prefixlint.traffic.logs.values import Json, as_object, logged, logged_time, objects, parsed

_OTHER_TYPES = ("SPAN", "EVENT", "AGENT", "TOOL", "CHAIN", "RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL")


def observations(entry: Json) -> list[Exchange] | None:
    if isinstance(entry.get("observations"), list):
        return [_generation(each) for each in objects(entry["observations"]) if each.get("type") == "GENERATION"]
    if entry.get("type") in _OTHER_TYPES:
        return []
    is_generation = entry.get("type") == "GENERATION" or "usageDetails" in entry or "usage_details" in entry
    return [_generation(entry)] if is_generation else None


def from_span(attributes: Json, time: float | None) -> Exchange:
    """Langfuse's SDK sends an observation as a span, with its fields as attributes."""
    fields = {key.removeprefix("langfuse.observation.").replace(".", "_"): value for key, value in attributes.items()}
    return _generation({**fields, "startTime": time})


def _generation(row: Json) -> Exchange:
    model = logged([row], ("model", "providedModelName", "provided_model_name", "model_name"))
    given = parsed(row.get("input"))
    fields = given if isinstance(given, dict) else {"messages": given}
    messages = objects(fields.get("messages"))
    # The LangChain integration appends each tool's definition as if it were a message.
    tools = [m for m in messages if m.get("role") == "tool" and isinstance(m.get("content"), dict) and len(m) == 2]
    parameters = as_object(row.get("modelParameters") or row.get("model_parameters"))
    body = {
        **{key: parsed(value) for key, value in parameters.items()},
        "tools": [tool["content"] for tool in tools],
        **fields,
        "model": model,
        "messages": [message for message in messages if message not in tools],
    }
    exchange = Exchange(body if messages else None, origin="export", failed=row.get("level") == "ERROR")
    exchange.time = logged_time([row], ("startTime", "start_time"))
    exchange.session = logged([row], ("sessionId", "session_id"))
    exchange.dropped = ("breakpoints", "parameters") if body["tools"] else ("breakpoints", "parameters", "tools")
    usages = (as_object(row.get(key)) for key in ("usageDetails", "usage_details", "usage"))
    return add_response(exchange, {"id": row.get("id"), "model": model, "usage": next(filter(None, usages), None)})
