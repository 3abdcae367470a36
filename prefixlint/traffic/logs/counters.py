"""Usage counters. Providers and libraries use the same names for different things, so each shape has its own row."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from prefixlint.traffic.logs.values import Json, field, objects

MAX_COUNT = 2**40


class UnknownUsage(ValueError):
    """The counters have a shape that we do not know. They must not be read as zero."""


class BadCounter(ValueError):
    """A counter is not a whole number of tokens."""


class Counters(NamedTuple):
    uncached: int
    written: int
    written_long: int
    """The part of `written` that has the longer lifetime."""
    read: int
    output: int
    overlap: int = 0
    """Tokens that count as both written and read, as when a gateway creates a cache and uses it in one call."""
    reported: bool = True
    """False if the reply says nothing about the cache, so that `read` is unknown."""

    @property
    def prompt(self) -> int:
        return self.uncached + self.written + self.read - self.overlap


class _Shape(NamedTuple):
    """Each counter lists the paths at which it may be. The first that is not zero counts, and `a+b` is a sum."""

    signs: str
    """The shape applies if its prompt counter is present, and one of these too."""
    prompt: str
    output: str
    read: str = ""
    written: str = ""
    long: str = ""
    includes_cached: bool = True
    omits_zeros: bool = False
    """The provider leaves the cache counters out when they are zero."""


_HOUR = "cache_creation.ephemeral_1h_input_tokens"
_CLAUDE_WRITES = f"cache_creation_input_tokens cache_creation.ephemeral_5m_input_tokens+{_HOUR}"
_SHAPES = [
    _Shape(  # OpenAI Chat Completions, and the many that copy it. LiteLLM adds Anthropic's names with this meaning.
        "",
        "prompt_tokens",
        "completion_tokens",
        "prompt_tokens_details.cached_tokens cache_read_input_tokens prompt_cache_hit_tokens num_cached_tokens "
        "cached_tokens prompt_token_details.cached_tokens",
        "prompt_tokens_details.cache_write_tokens cache_creation_input_tokens "
        "prompt_tokens_details.cache_creation_tokens prompt_tokens_details.cache_creation_input_tokens",
        f"{_HOUR} prompt_tokens_details.cache_creation_token_details.ephemeral_1h_input_tokens",
    ),
    _Shape(  # OpenAI Responses
        "input_tokens_details",
        "input_tokens",
        "output_tokens",
        "input_tokens_details.cached_tokens",
        "input_tokens_details.cache_write_tokens",
        "input_tokens_details.cache_write_tokens_details.ttl_12h_tokens",
    ),
    _Shape(  # LangChain, which puts the service tier in front of the name
        "input_token_details",
        "input_tokens",
        "output_tokens",
        " ".join(f"input_token_details.{tier}cache_read" for tier in ("", "priority_", "flex_", "fast_")),
        " ".join(f"input_token_details.{tier}cache_creation" for tier in ("", "priority_", "flex_", "fast_"))
        + " input_token_details.ephemeral_5m_input_tokens+input_token_details.ephemeral_1h_input_tokens",
        "input_token_details.ephemeral_1h_input_tokens",
    ),
    _Shape(  # pydantic-ai
        "cache_read_tokens cache_write_tokens",
        "input_tokens",
        "output_tokens",
        "cache_read_tokens",
        "cache_write_tokens",
    ),
    _Shape(  # Codex
        "cached_input_tokens", "input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens"
    ),
    _Shape(  # Anthropic
        "", "input_tokens", "output_tokens", "cache_read_input_tokens", _CLAUDE_WRITES, _HOUR, includes_cached=False
    ),
    _Shape(  # the AI SDK's provider layer
        "", "inputTokens.total", "outputTokens.total", "inputTokens.cacheRead", "inputTokens.cacheWrite"
    ),
    _Shape(  # the AI SDK, and Copilot CLI
        "inputTokenDetails cachedInputTokens cacheReadTokens",
        "inputTokens",
        "outputTokens",
        "inputTokenDetails.cacheReadTokens cachedInputTokens cacheReadTokens",
        "inputTokenDetails.cacheWriteTokens cacheWriteTokens",
    ),
    _Shape(  # Bedrock Converse
        "",
        "inputTokens",
        "outputTokens",
        "cacheReadInputTokens cacheReadInputTokenCount",
        "cacheWriteInputTokens cacheWriteInputTokenCount",
        includes_cached=False,
        omits_zeros=True,
    ),
    _Shape(  # SDKs that spell Chat Completions in camel case
        "", "promptTokens", "completionTokens", "promptTokensDetails.cachedTokens numCachedTokens"
    ),
    _Shape(  # Gemini, which bills thoughts as output
        "",
        "promptTokenCount+toolUsePromptTokenCount",
        "candidatesTokenCount+thoughtsTokenCount",
        "cachedContentTokenCount",
        omits_zeros=True,
    ),
    _Shape(
        "",
        "prompt_token_count+tool_use_prompt_token_count",
        "candidates_token_count+thoughts_token_count",
        "cached_content_token_count",
        omits_zeros=True,
    ),
    _Shape(  # Gemini's Interactions API
        "",
        "total_input_tokens+total_tool_use_tokens",
        "total_output_tokens+total_thought_tokens",
        "total_cached_tokens",
        omits_zeros=True,
    ),
    _Shape("", "tokens.input_tokens", "tokens.output_tokens", "cached_tokens"),  # Cohere
    _Shape("cached", "input+tool", "output+thoughts", "cached"),  # Gemini CLI
    _Shape("cache", "input", "output+reasoning", "cache.read", "cache.write", includes_cached=False),  # OpenCode
    _Shape(  # Langfuse, which takes each detail out of `input` and `output`
        "",
        "input+input_audio_tokens+input_audio+input_priority",
        "output+output_reasoning_tokens+output_reasoning+output_audio_tokens+output_audio+output_priority",
        "input_cached_tokens input_cache_read cache_read_input_tokens input_priority_cache_read",
        "input_cache_creation cache_creation_input_tokens input_cache_write_tokens",
        includes_cached=False,
    ),
]


def read_counters(usage: Json) -> Counters:
    """Raises UnknownUsage or BadCounter."""
    shape = next((shape for shape in _SHAPES if _fits(usage, shape)), None)
    if shape is None:
        raise UnknownUsage(f"usage in an unknown format, with the keys {', '.join(map(str, list(usage)[:6]))[:200]}")
    prompt, output, read, written, long = (_first(usage, paths) for paths in shape[1:6])
    if not read and (strange := _unread_cache_counter(usage, shape)):
        raise UnknownUsage(f"usage with the unknown cache counter {strange[:80]}")
    hour = [detail for detail in objects(usage.get("cacheDetails")) if detail.get("ttl") == "1h"]
    long = min(long or sum(count(detail, "inputTokens") for detail in hour), written)
    # Some servers copy a shape, but leave the cached tokens out of its prompt counter.
    if not shape.includes_cached or max(read, written) > prompt or (read + written > prompt and read != written):
        uncached, overlap = prompt, 0
    else:
        overlap = written if read + written > prompt else 0
        uncached = prompt - read - written + overlap
    reported = bool(shape.omits_zeros or read or written or any("cach" in name for name, _ in _leaves(usage)))
    return Counters(uncached, written, long, read, output, overlap, reported)


def count(usage: Json, path: str) -> int:
    """A missing or null counter is zero. Raises BadCounter."""
    value = field(usage, path)
    try:
        number = float(value or 0)
    except (TypeError, ValueError, OverflowError):
        number = -1.0
    if not (0 <= number <= MAX_COUNT and number.is_integer()):
        raise BadCounter(f"{path} is {str(value)[:40]!r}, which is not a token count")
    return int(number)


def _fits(usage: Json, shape: _Shape) -> bool:
    if field(usage, shape.prompt.partition("+")[0]) is None:
        return False
    return not shape.signs or any(sign in usage for sign in shape.signs.split())


def _first(usage: Json, alternatives: str) -> int:
    for paths in alternatives.split():
        if total := sum(count(usage, path) for path in paths.split("+")):
            return total
    return 0


def _unread_cache_counter(usage: Json, shape: _Shape) -> str | None:
    """A counter that the shape does not list, and whose name suggests tokens read from a cache."""
    for name, value in _leaves(usage):
        is_other = any(word in name for word in ("miss", "nocache", "uncached", "write", "creation", "cost"))
        is_read = any(word in name for word in ("cach", "reuse", "hit")) and not is_other
        if is_read and isinstance(value, int | float) and value > 0 and name not in shape.read.lower().split():
            return name
    return None


def _leaves(usage: Json, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in usage.items():
        if isinstance(value, dict) and not prefix:
            yield from _leaves(value, f"{key}.")
        else:
            yield f"{prefix}{key}".lower(), value
