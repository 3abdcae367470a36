"""Ask an MCP server what it would put into a request."""

import logging
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import IO, Any, NamedTuple, TextIO, cast

import anyio
import httpx2
from mcp import ClientSession, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from prefixlint.core.tokens import TOKENIZER, count

from .. import lock
from ..files.documents import sequence
from ..floor import client
from ..floor.servers import is_remote, tool_name
from ..floor.survey import Probe, cut
from ..manifest import wire_form
from .launch import Launch, ProbeFailed, shown_url

MAX_PAGES = 1000
_LOG_TAIL_BYTES = 2000

# With no handler, the SDK prints a traceback for each line of a server's chatter.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class _Offer(NamedTuple):
    instructions: str
    resources: bool
    tools: list[types.Tool]


def measure_server(probe: Probe, launch: Launch) -> lock.ServerEntry:
    """The entry's tools are in the order in which the server listed them."""
    with tempfile.TemporaryFile() as log:
        try:
            offer = anyio.run(_ask, probe.config, launch, log)
        except Exception as error:  # the SDK, its HTTP client and the system each raise their own
            raise launch.failure(_explain(error, launch.timeout) + _last_words(log)) from None
    name = probe.id.removeprefix("mcp:")
    instructions = launch.portable(offer.instructions)
    instruction_tokens = count(f"## {name}\n{_capped(instructions)}\n\n") if instructions else 0
    measured = {tool.name: _measure_tool(name, tool, launch) for tool in offer.tools}
    return lock.ServerEntry(
        settings=probe.settings,
        estimated_tokens=instruction_tokens + sum(tool.tokens for tool in measured.values()),
        tokenizer_version=TOKENIZER,
        instruction_tokens=instruction_tokens,
        resources=offer.resources,
        tools=measured,
    )


async def _ask(config: Mapping[str, Any], launch: Launch, log: IO[bytes]) -> _Offer:
    # Servers offer more tools to a client that has roots and elicitation, as the real one does.
    async def roots(context: object) -> types.ListRootsResult:
        return types.ListRootsResult.model_validate({"roots": [{"uri": launch.folder.as_uri()}]})

    async def decline(context: object, params: object) -> types.ElicitResult:
        return types.ElicitResult(action="decline")

    with anyio.fail_after(launch.timeout):
        async with (
            _connect(config, launch, log) as (incoming, outgoing),
            ClientSession(incoming, outgoing, list_roots_callback=roots, elicitation_callback=decline) as session,
        ):
            greeting = await _greet(session)
            tools = await _list_tools(session) if greeting.capabilities.tools is not None else []
    return _Offer(greeting.instructions or "", greeting.capabilities.resources is not None, tools)


async def _greet(session: ClientSession) -> types.InitializeResult | types.DiscoverResult:
    try:
        return await session.initialize()
    except MCPError as refusal:  # the newest protocol has no handshake
        with suppress(MCPError):
            return await session.discover()
        raise refusal from None


async def _list_tools(session: ClientSession) -> list[types.Tool]:
    page = await session.list_tools()
    tools = list(page.tools)
    cursors: set[str] = set()
    while page.next_cursor:
        if page.next_cursor in cursors or len(cursors) >= MAX_PAGES:
            raise ProbeFailed("its list of tools never ends")
        cursors.add(page.next_cursor)
        page = await session.list_tools(params=types.PaginatedRequestParams(cursor=page.next_cursor))
        tools += page.tools
    return tools


@asynccontextmanager
async def _connect(config: Mapping[str, Any], launch: Launch, log: IO[bytes]) -> AsyncIterator[tuple[Any, Any]]:
    if not is_remote(config):
        parameters = StdioServerParameters(
            command=launch.expand(config["command"]),
            args=[launch.expand(argument) for argument in sequence(config.get("args"))],
            env={**launch.variables, **launch.expand_table(config.get("env"))},
            cwd=launch.folder,
        )
        async with stdio_client(parameters, cast(TextIO, log)) as streams:
            yield streams
        return
    url, headers = launch.expand(config["url"]), dict(launch.expand_table(config.get("headers")))
    launch.secrets.update({url} - {shown_url(url)})
    if config["type"] == "sse":
        async with sse_client(url, headers, timeout=launch.timeout) as streams:
            yield streams
    elif config["type"] in ("http", "streamable-http"):
        hooks = {"response": [_require_access]}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=launch.timeout, event_hooks=hooks) as http,
            streamable_http_client(url, http_client=http) as streams,
        ):
            yield streams
    else:
        raise ProbeFailed(f"the transport {config['type']!r} is not supported; stdio, http and sse are")


async def _require_access(response: httpx2.Response) -> None:
    if response.status_code in (401, 403) and response.request.method == "POST":
        raise ProbeFailed(
            f"HTTP {response.status_code}: we cannot sign in; pass a token with `index ID --token-from VARIABLE`"
        )


def _explain(error: BaseException, timeout: float) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"no answer in {timeout:g} s; raise --timeout if it is slow to start"
    return str(error) or type(error).__name__


def _last_words(log: IO[bytes]) -> str:
    log.seek(max(log.seek(0, 2) - _LOG_TAIL_BYTES, 0))
    lines = log.read().decode(errors="replace").strip().splitlines()
    return f"; its last output: {lines[-1]}" if lines else ""


def _capped(text: str) -> str:
    return cut(text, client.MAX_SERVER_TEXT, client.MAX_SERVER_TEXT, "… [truncated]")


def _measure_tool(server: str, tool: types.Tool, launch: Launch) -> lock.Tool:
    description = _capped(launch.portable(tool.description or ""))
    text = launch.portable(wire_form(tool_name(server, tool.name), description, _in_client_order(tool.input_schema)))
    always_load = (tool.meta or {}).get("anthropic/alwaysLoad") is True
    return lock.Tool(count(f"{text}\n"), len(text), lock.digest(text), always_load)


def _in_client_order(schema: dict[str, Any]) -> dict[str, Any]:
    return {key: schema[key] for key in ("type", "properties", "required") if key in schema} | schema
