"""The request parameters that are part of a cache key, and the tier that a change to each loses."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from prefixlint.core.providers import Model
from prefixlint.traffic.request import Block, Tier


class Option(NamedTuple):
    paths: tuple[str, ...]
    loses: dict[str, Tier]
    """By provider. One that is not listed keeps its cache, or does not say."""
    rule: str
    help: str
    defaults: tuple[Any, ...] = ()
    avoidable: bool = True


_KEEP = "keep it the same for the whole conversation"
_EFFORT = f"{_KEEP}, or change it with an appended message where the model allows that"

OPTIONS = {
    "prompt_cache_key": Option(
        ("prompt_cache_key",), {"openai": "tools"}, "volatile-random", "use one key per user or per conversation"
    ),
    "service_tier": Option(("service_tier",), {"openai": "tools"}, "model-switch", _KEEP, ("auto", "default")),
    "speed": Option(("speed",), {"anthropic": "system"}, "model-switch", _KEEP, ("standard",)),
    "web search or fetch": Option((), {"anthropic": "system"}, "dynamic-tools", "offer it on every turn or on none"),
    "prompt": Option(("prompt",), {"openai": "system"}, "volatile-state", "keep the stored prompt's variables fixed"),
    "verbosity": Option(("text.verbosity", "verbosity"), {"openai": "system"}, "model-switch", _KEEP, ("medium",)),
    "effort": Option(
        ("output_config.effort", "outputConfig.effort", "reasoning.effort", "reasoning_effort"),
        {"anthropic": "messages", "openai": "system"},
        "model-switch",
        _EFFORT,
    ),
    "output format": Option(
        ("output_config.format", "output_format", "text.format", "response_format", "outputConfig.textFormat"),
        {"anthropic": "messages", "openai": "system"},
        "conditional-prefix",
        f"{_KEEP}, or ask for the structured answer through a tool that is always offered",
        ({"type": "text"},),
    ),
    "tool_choice": Option(
        ("tool_choice", "toolConfig.toolChoice"),
        {"anthropic": "messages", "amazon": "tools"},
        "dynamic-tools",
        f"{_KEEP}, and ask for the tool in the newest message",
        ("auto", {"type": "auto"}, {"auto": {}}, {"type": "auto", "disable_parallel_tool_use": False}),
    ),
    "thinking": Option(("thinking.type",), {"anthropic": "messages"}, "model-switch", _KEEP),
    "budget_tokens": Option(("thinking.budget_tokens",), {"anthropic": "messages"}, "model-switch", _KEEP),
    "context_management": Option(("context_management",), {"anthropic": "messages"}, "conditional-prefix", _KEEP),
    "citations": Option(
        (), {"anthropic": "system"}, "conditional-prefix", "send cited documents from the first turn", avoidable=False
    ),
    "images": Option(
        (),
        {"anthropic": "messages"},
        "conditional-prefix",
        "only the first image in a conversation causes this miss",
        avoidable=False,
    ),
}


_SYNONYMS = {("service_tier", "fast"): "priority"}
_PATHS = [(name, option, path.split(".")) for name, option in OPTIONS.items() for path in option.paths]


def read_options(body: Mapping[str, Any], blocks: list[Block], search_tools: list[str], model: Model) -> dict[str, str]:
    """The parameters that differ from this model's defaults."""
    if isinstance(passed_on := body.get("additionalModelRequestFields"), Mapping):  # Bedrock hands these to the model
        body = {**body, **passed_on}
        body.setdefault("thinking", passed_on.get("reasoning_config"))
    structured = [block.text or "" for block in blocks if block.media]
    values: dict[str, Any] = {
        "web search or fetch": sorted(search_tools) or None,
        "citations": any('"citations":{"enabled":true}' in text for text in structured) or None,
        "images": any('"type":"image' in text or '{"image":{' in text for text in structured) or None,
    }
    for name, option, path in _PATHS:
        if path[0] not in body or not (value := _at(body, path)) or value in option.defaults:
            continue
        usual_effort = model.default_effort or ("high" if path[0].startswith("output") else "medium")
        if (name, value) not in (("effort", usual_effort), ("thinking", model.default_thinking)):
            values[name] = _SYNONYMS.get((name, value), value) if isinstance(value, str) else value
    return {name: _spelled(name, value) for name, value in values.items() if value is not None}


def _at(value: Any, path: list[str]) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def _spelled(name: str, value: Any) -> str:
    # A schema's key order reaches the prompt.
    return json.dumps(value, ensure_ascii=False, sort_keys=name != "output format", default=str)
