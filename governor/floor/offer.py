"""What an MCP server offers, and what a client sends of it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from prefixlint.core.tokens import TOKENIZER, count

from .. import lock
from ..files.documents import mapping


class OfferedTool(NamedTuple):
    """An entry of a `tools/list` reply. Clients differ in what they accept, so nothing is validated here."""

    name: str
    description: str
    schema: dict[str, Any]
    output_schema: Any
    meta: dict[str, Any]

    @classmethod
    def parse(cls, tool: Mapping[str, Any]) -> "OfferedTool":
        name, description = (str(tool.get(key) or "") for key in ("name", "description"))
        return cls(
            name, description, mapping(tool.get("inputSchema")), tool.get("outputSchema"), mapping(tool.get("_meta"))
        )

    @property
    def takes_object(self) -> bool:
        return bool(self.schema.get("type") == "object")

    @property
    def has_plain_schema(self) -> bool:
        """Whether the TypeScript MCP SDK accepts the input schema. If not, it rejects the server's whole list."""
        return self.takes_object and all(isinstance(v, dict) for v in mapping(self.schema.get("properties")).values())

    @property
    def schema_in_sdk_order(self) -> dict[str, Any]:
        return {key: self.schema[key] for key in ("type", "properties", "required") if key in self.schema} | self.schema


class Offer(NamedTuple):
    instructions: str
    resources: bool
    tools: list[OfferedTool]
    first_page: int | None = None
    """How many of the tools were in the first reply. None if the list was not paged."""


class SentServer(NamedTuple):
    instructions: str
    tools: dict[str, str]
    """The text of each tool that the client keeps, by the name that the server gave it."""
    always_load: frozenset[str] = frozenset()


def server_entry(sent: SentServer, resources: bool, settings: str) -> lock.ServerEntry:
    """Count a server for the index. The entry's tools stay in the order in which the server listed them."""
    tools = {
        name: lock.Tool(count(f"{text}\n"), len(text), lock.digest(text), name in sent.always_load)
        for name, text in sent.tools.items()
    }
    return lock.ServerEntry(
        settings=settings,
        estimated_tokens=count(sent.instructions) + sum(tool.tokens for tool in tools.values()),
        tokenizer_version=TOKENIZER,
        instruction_tokens=count(sent.instructions),
        resources=resources,
        tools=tools,
    )
