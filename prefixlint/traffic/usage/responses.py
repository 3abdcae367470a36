"""Logged responses. Each provider's counters are read by their own meaning."""

import json
from typing import Any

from prefixlint.traffic.documents import CONVERSATION_KEYS, SESSION_KEYS, logged
from prefixlint.traffic.usage.records import Reply, moment

Json = dict[str, Any]

_WRAPPERS = ("response", "body", "message", "result", "output", "outputBodyJson", "metadata", "data", "kwargs")
_USAGE_KEYS = ("usage_metadata", "usageMetadata", "usage")
_MODEL_KEYS = ("model", "modelId", "modelVersion", "model_version", "model_name")
_TIME_KEYS = ("timestamp", "time", "ts", "created_at", "created", "createTime", "create_time")
MAX_COUNT = 2**40


class BadCounter(ValueError):
    pass


def read_response(row: Json) -> Reply | None:
    """The reply in a response, a stream event or a log entry around one. None if the row has no counters."""
    layers = [row]
    for layer in layers:
        key = next((key for key in _USAGE_KEYS if isinstance(layer.get(key), dict)), None)
        if key and (counters := _counters(layer[key], key)):
            break
        if len(layers) < 20:
            layers += (layer[name] for name in _WRAPPERS if isinstance(layer.get(name), dict))
    else:
        return None
    beside = [inner[name] for inner in (layer, row) for name in ("response_metadata", "request") if name in inner]
    context = [layer, *layers, *(fields for fields in beside if isinstance(fields, dict))]
    times = (moment(fields.get(name)) for fields in context for name in _TIME_KEYS)
    return Reply(
        # An `id` beside the response may be a user's or a job's.
        logged([layer], ("id", "responseId", "response_id")) or "",
        logged(context, _MODEL_KEYS) or "unknown",
        *counters,
        time=next(filter(None, times), None),
        session=logged(context, CONVERSATION_KEYS + SESSION_KEYS) or "",
    )


def _counters(usage: Json, key: str) -> tuple[int, int, int, int, int] | None:
    """Uncached, written, written for the longer lifetime, read, and output."""

    def count(*paths: str) -> int:
        return next(filter(None, (_count(usage, path) for path in paths)), 0)

    def within(prompt: int, written: int, long: int, read: int, output: int) -> tuple[int, int, int, int, int]:
        if written + read > prompt:
            raise BadCounter(f"{written + read:,} cached tokens in a prompt of {prompt:,}")
        return prompt - written - read, written, min(long, written), read, output

    hour = count("cache_creation.ephemeral_1h_input_tokens")
    if "inputTokens" in usage:  # Bedrock Converse
        details = usage["cacheDetails"] if isinstance(usage.get("cacheDetails"), list) else []
        long = sum(_count(detail, "inputTokens") for detail in details if field(detail, "ttl") == "1h")
        written = count("cacheWriteInputTokens")
        return count("inputTokens"), written, min(long, written), count("cacheReadInputTokens"), count("outputTokens")
    if "prompt_tokens" in usage:  # OpenAI chat, DeepSeek, and LiteLLM even where it uses Anthropic's names
        written = count("prompt_tokens_details.cache_write_tokens", "cache_creation_input_tokens")
        read = count("prompt_tokens_details.cached_tokens", "cache_read_input_tokens", "prompt_cache_hit_tokens")
        hour = hour or count("prompt_tokens_details.cache_creation_token_details.ephemeral_1h_input_tokens")
        return within(count("prompt_tokens"), written, hour, read, count("completion_tokens"))
    if "promptTokenCount" in usage or "prompt_token_count" in usage:  # Gemini bills thoughts as output
        output = count("candidatesTokenCount", "candidates_token_count")
        output += count("thoughtsTokenCount", "thoughts_token_count")
        read = count("cachedContentTokenCount", "cached_content_token_count")
        return within(count("promptTokenCount", "prompt_token_count"), 0, 0, read, output)
    if "total_input_tokens" in usage:  # Gemini's Interactions API
        output = count("total_output_tokens") + count("total_thought_tokens")
        return within(count("total_input_tokens"), 0, 0, count("total_cached_tokens"), output)
    if "input_tokens" not in usage and "output_tokens" not in usage:
        return None
    prompt, output = count("input_tokens"), count("output_tokens")
    if "input_tokens_details" in usage:  # OpenAI Responses
        written, read = count("input_tokens_details.cache_write_tokens"), count("input_tokens_details.cached_tokens")
        long = count("input_tokens_details.cache_write_tokens_details.ttl_12h_tokens")
        return within(prompt, written, long, read, output)
    if key != "usage" or "input_token_details" in usage:  # LangChain
        long = count("input_token_details.ephemeral_1h_input_tokens")
        written = count("input_token_details.cache_creation")
        written = written or long + count("input_token_details.ephemeral_5m_input_tokens")
        return within(prompt, written, long, count("input_token_details.cache_read"), output)
    written = count("cache_creation_input_tokens") or hour + count("cache_creation.ephemeral_5m_input_tokens")
    return prompt, written, min(hour, written), count("cache_read_input_tokens"), output


def field(row: Any, path: str) -> Any:
    """The value at a dotted path, or None."""
    if isinstance(row, dict) and path in row:
        return row[path]
    for key in path.split("."):
        row = row.get(key) if isinstance(row, dict) else None
    return row


def field_text(row: Any, path: str) -> str | None:
    value = field(row, path)
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _count(usage: Json, path: str) -> int:
    value = field(usage, path)
    try:
        number = float(value or 0)
    except (TypeError, ValueError, OverflowError):
        number = -1.0
    if not (0 <= number <= MAX_COUNT and number.is_integer()):
        raise BadCounter(f"{path} is {str(value)[:40]!r}, which is no count")
    return int(number)
