"""Render a request body of any of the five formats as blocks in cache order."""

import json
import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from prefixlint.core.providers import Providers, shipped
from prefixlint.traffic.options import read_options
from prefixlint.traffic.request import Api, Block, Lifetime, NotARequest, Request, Tier, digest

_MARKER_KEYS = ("cache_control", "prompt_cache_breakpoint")
# The provider parses the fields of its own API, but writes these values into the prompt in the order given.
_VERBATIM_KEYS = frozenset(
    [
        "input",
        "input_schema",
        "inputSchema",
        "input_examples",
        "parameters",
        "parametersJsonSchema",
        "parameters_json_schema",
        "json",
        "args",
        "response",
        "schema",
    ]
)
_PLAIN_TEXT_KEYS = frozenset({"type", "text", "annotations", "logprobs"})
_MEDIA_KEYS = frozenset(
    [
        "source",
        "image",
        "document",
        "video",
        "file",
        "image_url",
        "input_audio",
        "file_data",
        "file_id",
        "file_url",
        "inlineData",
        "inline_data",
        "fileData",
    ]
)
_ENCODED_DATA = re.compile(r"(?:data:[\w/+.;-]+,)?[A-Za-z0-9+/=_-]{1000,}")
_BEDROCK_KEYS = ("modelId", "toolConfig", "inferenceConfig", "additionalModelRequestFields", "outputConfig")
_ANTHROPIC_KEYS = ("system", "anthropic_version", "cache_control", "thinking")
# Claude Code sends this line first in `system`. It varies and is not part of the prompt.
_BILLING_LINE = "x-anthropic-billing-header:"


def is_body(value: object) -> bool:
    if not isinstance(value, Mapping) or value.get("object") == "response":
        return False
    if value.get("messages") is not None or value.get("contents") is not None:
        return True
    return isinstance(value.get("input"), str | list | tuple) and ("model" in value or "instructions" in value)


def read_body(body: object, providers: Providers | None = None) -> Request:
    if not isinstance(body, Mapping) or not is_body(body):
        raise NotARequest("not a request body: it has no `messages`, `input` or `contents`")
    try:
        return _read(_fields(body), providers or shipped())
    except RecursionError:
        raise NotARequest("nested too deeply") from None


def _read(body: dict[str, Any], providers: Providers) -> Request:
    body = {**body, **_fields(body.get("extra_body") or {}, "extra_body")}
    if "contents" in body:  # the SDK nests under `config` what the wire has at the top
        body |= _fields(body.get("config") or {}, "config")
    api = _api(body)
    reader = _Reader()
    reader.tools(body)
    for key in ("system", "instructions", "systemInstruction", "system_instruction"):
        reader.system(key, body.get(key))
    key = next(key for key in ("contents", "messages", "input") if key in body)
    turns = body[key]
    if key == "messages" and not isinstance(turns, list | tuple):
        raise NotARequest("`messages` is not a list")
    turns, points = _listed(turns), _listed(body.get("cache_control_injection_points"))
    for index, message in enumerate(turns):
        reader.message(f"{key}[{index}]", message)
        for point in points:  # LiteLLM adds these markers itself
            if _is_injected(_fields(point, "an injection point"), message, index, len(turns)):
                reader.mark(_lifetime(point.get("control")) or "5m")
    model, thread = str(body.get("model") or body.get("modelId") or ""), body.get("thread")
    previous = thread.get("previous_message_id") if isinstance(thread, Mapping) else body.get("previous_response_id")
    return Request(
        api,
        model,
        reader.blocks,
        options=read_options(body, reader.blocks, reader.search_tools, providers.model(model)),
        automatic=_lifetime(body.get("cache_control")),
        explicit_only=_fields(body.get("prompt_cache_options") or {}, "prompt_cache_options").get("mode") == "explicit",
        server_history=bool(body.get("previous_response_id") or body.get("conversation") or _continues_thread(body)),
        previous_id=str(previous or ""),
    )


def _is_injected(point: dict[str, Any], message: Any, index: int, count: int) -> bool:
    if point.get("index") is not None:
        return str(point["index"]) in (str(index), str(index - count))
    return isinstance(message, Mapping) and "role" in point and point["role"] == message.get("role")


def _api(body: dict[str, Any]) -> Api:
    if "contents" in body:
        return "gemini"
    if "messages" not in body:
        return "openai-responses"
    first = next(iter(_listed(body["messages"])), None)
    parts = _listed(first.get("content")) if isinstance(first, Mapping) else []
    if any(key in body for key in _BEDROCK_KEYS) or any(isinstance(p, Mapping) and "type" not in p for p in parts):
        return "bedrock"
    tools = [tool for tool in _listed(body.get("tools")) if isinstance(tool, Mapping)]
    if any(key in body for key in _ANTHROPIC_KEYS) or any("input_schema" in tool for tool in tools):
        return "anthropic"
    return "openai-chat"


def _continues_thread(body: dict[str, Any]) -> bool:
    return isinstance(thread := body.get("thread"), Mapping) and thread.get("type") == "continue"


class _Reader:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.search_tools: list[str] = []
        self._in_history = False

    def tools(self, body: dict[str, Any]) -> None:
        for where, tool in _tools(body):
            if self._cache_point(tool) or tool.get("defer_loading"):
                continue
            if re.match(r"web_(search|fetch)_\d{8}", kind := str(tool.get("type"))):
                self.search_tools.append(kind)  # Anthropic renders these in the system tier
                self.mark(_marker(tool))
                continue
            named = next((tool[key] for key in ("function", "custom", "toolSpec") if key in tool), tool)
            self._add("tools", where, "", "tool", tool)
            name = _fields(named, where).get("name") or tool.get("type") or next(iter(tool), "")
            self.blocks[-1].name = str(name)

    def system(self, key: str, content: Any) -> None:
        if hasattr(content, "model_dump") or (isinstance(content, Mapping) and "parts" in content):
            key, content = f"{key}.parts", _fields(content).get("parts")
        self._content("system", key, "system", content)

    def message(self, where: str, message: Any) -> None:
        fields = {"role": "user", "content": message} if isinstance(message, str) else _fields(message, where)
        kind = str(fields.get("type", "message"))
        role = str(fields.pop("role", "") or _role_of_item(kind))
        role = {"model": "assistant", "developer": "system", "function": "tool"}.get(role, role)
        self._in_history |= role != "system"
        tier: Tier = "messages" if self._in_history else "system"
        if kind != "message" or not fields.keys() & {"content", "parts", "tool_calls"}:
            self._add(tier, where, role, kind, fields)
            return
        key = "parts" if "parts" in fields else "content"
        content, calls, marker = fields.pop(key, None), fields.pop("tool_calls", None), _marker(fields)
        ignored = ("type", "id", "status", *_MARKER_KEYS)
        if rest := {name: value for name, value in fields.items() if name not in ignored and value != []}:
            self._add(tier, where, role, "fields", rest)
        self._content(tier, f"{where}.{key}", role, content)
        for index, call in enumerate(_listed(calls)):
            self._add(tier, f"{where}.tool_calls[{index}]", role, "tool_use", _fields(call, where))
        self.mark(marker)

    def _content(self, tier: Tier, where: str, role: str, content: Any) -> None:
        for index, part in enumerate(_listed(content)):
            place = where if part is content else f"{where}[{index}]"
            fields = {"text": part} if isinstance(part, str) else _fields(part, place)
            if self._cache_point(fields) or (tier == "system" and str(fields.get("text")).startswith(_BILLING_LINE)):
                continue
            kind = str(fields.get("type") or next((key for key in fields if key not in _MARKER_KEYS), ""))
            kind = {"toolUse": "tool_use", "toolResult": "tool_result"}.get(kind, kind)
            self._add(tier, place, role, "tool_result" if role == "tool" else kind, fields)

    def _add(self, tier: Tier, where: str, role: str, kind: str, fields: dict[str, Any]) -> None:
        seen: set[str] = set()
        plain = _canonical(fields, seen)
        if isinstance(text := plain.get("text"), str) and plain.keys() <= _PLAIN_TEXT_KEYS:
            kind = kind if kind == "tool_result" else "text"
        else:
            text = json.dumps(plain, ensure_ascii=False, separators=(",", ":"), default=jsonable)
        block = Block(
            tier,
            sys.intern(where),
            role,
            kind,
            sys.intern(digest(f"{role}\0{text}")),
            len(text.encode(errors="surrogatepass")),
            sys.intern(text),  # a log repeats its history in every request
            marker=_marker(fields) or next(filter(None, map(_marker, _listed(fields.get("content")))), None),
            media=tier != "tools" and not seen.isdisjoint(_MEDIA_KEYS),
        )
        self.blocks.append(block)

    def _cache_point(self, fields: dict[str, Any]) -> bool:
        """Bedrock's marker is a list element of its own, and covers what precedes it."""
        if "cachePoint" in fields:
            self.mark(_lifetime(fields["cachePoint"]))
        return "cachePoint" in fields

    def mark(self, lifetime: Lifetime | None) -> None:
        if lifetime and self.blocks:
            self.blocks[-1].marker = lifetime


def _tools(body: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    lists = {key: body.get(key) for key in ("tools", "functions", "mcp_servers")}
    lists["toolConfig.tools"] = _fields(body.get("toolConfig") or {}, "toolConfig").get("tools")
    for key, tools in lists.items():
        for index, tool in enumerate(_listed(tools)):
            where = f"{key}[{index}]"
            fields = {"name": tool.__name__, "doc": tool.__doc__} if callable(tool) else _fields(tool, where)
            fields.pop("authorization_token", None)
            group = next((name for name in ("functionDeclarations", "function_declarations") if name in fields), None)
            if group is None:
                yield where, fields
                continue
            for inner, declaration in enumerate(_listed(fields[group])):
                yield f"{where}.{group}[{inner}]", _fields(declaration, where)


def _role_of_item(kind: str) -> str:
    """The Responses API gives calls and their results no role."""
    if kind.endswith("_output"):
        return "tool"
    return "assistant" if kind.endswith("_call") or kind == "reasoning" else "user"


def _canonical(value: Any, keys_seen: set[str]) -> Any:
    """Drop markers and nulls, and sort the API's own keys."""
    if isinstance(value, str):
        return f"<data {digest(value)}>" if keys_seen & _MEDIA_KEYS and _ENCODED_DATA.fullmatch(value) else value
    if isinstance(value, list | tuple):
        return [_canonical(item, keys_seen) for item in value]
    if not isinstance(value, Mapping) and not hasattr(value, "model_dump"):
        return value
    fields = {key: item for key, item in sorted(_fields(value).items()) if key not in _MARKER_KEYS}
    keys_seen.update(fields)
    if isinstance(fields.get("content"), str):  # a client that moves its marker switches between the two spellings
        fields["content"] = [{"text": fields["content"], "type": "text"}]
    return {key: item if key in _VERBATIM_KEYS else _canonical(item, keys_seen) for key, item in fields.items()}


def _fields(value: Any, where: str = "the body") -> dict[str, Any]:
    if hasattr(value, "model_dump"):  # an SDK's reply object, replayed as it came
        value = value.model_dump()
    if not isinstance(value, Mapping):
        raise NotARequest(f"{where} is not an object")
    return {str(key): item for key, item in value.items() if item is not None}


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value] if value else []


def jsonable(value: Any) -> Any:
    if hasattr(value, "model_dump") or isinstance(value, Mapping):
        return _fields(value)
    if isinstance(value, bytes):
        return f"<data {digest(value.hex())}>"
    return list(value) if isinstance(value, set | frozenset) else str(value)


def _marker(fields: Any) -> Lifetime | None:
    return _lifetime(fields.get(_MARKER_KEYS[0]) or fields.get(_MARKER_KEYS[1])) if isinstance(fields, dict) else None


def _lifetime(marker: Any) -> Lifetime | None:
    if not isinstance(marker, Mapping):
        return None
    return "1h" if marker.get("ttl") in ("1h", "12h") else "5m"
