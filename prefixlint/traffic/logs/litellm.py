"""LiteLLM's standard logging payload, and the rows of its proxy's spend log."""

from prefixlint.traffic.bodies import is_body
from prefixlint.traffic.logs.exchange import Exchange
from prefixlint.traffic.logs.responses import add_response
from prefixlint.traffic.logs.values import CONVERSATION_KEYS, Json, as_object, logged, logged_time, objects

_MODEL_CALLS = ("completion", "messages", "responses", "generate_content", "pass_through")


def calls(entry: Json) -> list[Exchange] | None:
    if not isinstance(kind := entry.get("call_type"), str) or "model" not in entry:
        return None
    # A hit in LiteLLM's own response cache never reaches the provider.
    if not any(name in kind for name in _MODEL_CALLS) or entry.get("cache_hit") in (True, "True"):
        return []
    body = as_object(entry.get("proxy_server_request"))
    exchange = Exchange(origin="export", failed=entry.get("status") == "failure")
    if not is_body(body):
        body = {**as_object(entry.get("model_parameters")), "messages": objects(entry.get("messages")) or None}
        exchange.dropped = () if "model_parameters" in entry else ("tools", "parameters")
    if is_body(body) and "redacted-by-litellm" not in str(objects(body.get("messages"))[:1]):
        exchange.body = {**body, "model": entry["model"]}
    metadata = as_object(entry.get("metadata"))
    exchange.time = logged_time([entry], ("startTime", "start_time"))
    exchange.host = logged([entry], ("custom_llm_provider",)) or ""
    # Its `session_id` is random for each request unless the caller sets one, so it cannot keep sessions apart.
    exchange.conversation = logged([entry, as_object(metadata.get("requester_metadata"))], CONVERSATION_KEYS)
    known = {"id": entry.get("request_id") or entry.get("id"), "model": entry["model"]}
    totals = {key: entry.get(key) for key in ("prompt_tokens", "completion_tokens")}
    usages = ({**known, "usage": usage} for usage in (as_object(metadata.get("usage_object")), totals))
    return [add_response(exchange, entry.get("response"), *usages)]
