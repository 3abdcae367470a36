"""Another agent's tool or plugin, and its size without a tokenizer."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

OVERHEAD_TOKENS = 150
SCHEMA_BYTES_PER_TOKEN = 3.5
_SCHEMA_KEYS = ("input_schema", "inputSchema", "parameters", "schema")
KEYS = frozenset({"id", "name", "description", "tools", "estimatedTokens", "tokenizer_version", *_SCHEMA_KEYS})


class InvalidManifest(ValueError):
    """The message names the field at fault."""


class Manifest(NamedTuple):
    id: str
    name: str
    description: str = ""
    schema: Any = None
    tools: tuple[Mapping[str, Any], ...] = ()
    estimated_tokens: int | None = None
    tokenizer_version: str | None = None

    @classmethod
    def parse(cls, data: object) -> "Manifest":
        if not isinstance(data, Mapping):
            raise InvalidManifest("expected an object with id, name, description, and schema or tools")
        identity = data.get("id", data.get("name"))
        if isinstance(identity, bool) or not isinstance(identity, str | int) or identity == "":
            raise InvalidManifest("id is missing or is not text")
        tools = data.get("tools") or ()
        if not isinstance(tools, list | tuple) or not all(isinstance(tool, Mapping) for tool in tools):
            raise InvalidManifest("tools must be a list of objects")
        declared, version = data.get("estimatedTokens"), data.get("tokenizer_version")
        if declared is not None and (type(declared) not in (int, float) or not 0 <= declared < 1e12):
            raise InvalidManifest("estimatedTokens must be a number, 0 or more")
        return cls(
            str(identity),
            str(data.get("name") or identity),
            str(data.get("description") or ""),
            _schema_of(data),
            tuple(tools),
            None if declared is None else round(declared),
            None if version is None else str(version),
        )

    def render(self) -> str:
        """Return the counted text: each tool as a request carries it."""
        if not self.tools:
            return wire_form(self.name, self.description, self.schema)
        own = self.description if self.schema is None else wire_form(self.name, self.description, self.schema)
        return "\n".join(filter(None, [own, *map(_tool_text, self.tools)]))

    def formula_estimate(self, count: Callable[[str], int] | None = None) -> int:
        """Return schema bytes / 3.5 + description tokens + 150."""
        schemas = [part for part in (self.schema, self.tools) if part]
        schema_bytes = sum(len(compact_json(part).encode(errors="replace")) for part in schemas)
        described = count(self.description) if count else len(self.description.encode(errors="replace")) / 4
        return round(schema_bytes / SCHEMA_BYTES_PER_TOKEN + described + OVERHEAD_TOKENS)

    def estimate(self, indexed: int | None = None) -> int:
        """Return the declared estimate, else the index's, else the formula's. Uses no tokenizer."""
        if self.estimated_tokens is not None:
            return self.estimated_tokens
        return self.formula_estimate() if indexed is None else indexed


def compact_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, default=str, skipkeys=True)


def wire_form(name: str, description: str, schema: object) -> str:
    return compact_json({"name": name, "description": description, "input_schema": schema or {}})


def _schema_of(tool: Mapping[str, Any]) -> Any:
    return next((tool[key] for key in _SCHEMA_KEYS if tool.get(key) is not None), None)


def _tool_text(tool: Mapping[str, Any]) -> str:
    inner = tool["function"] if isinstance(tool.get("function"), Mapping) else tool
    schema = _schema_of(inner)
    if schema is None:  # a shape that we do not know is counted whole, so that nothing in it is free
        return compact_json(tool)
    return wire_form(str(inner.get("name", "")), str(inner.get("description") or ""), schema)
