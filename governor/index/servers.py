"""Ask an MCP server what it offers."""

import json
import logging
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import IO, Any, TextIO, cast

import anyio
import httpx2
from mcp import ClientSession, MCPError, StdioServerParameters, stdio_client, types
from mcp.client import MCPMessage, SendNext
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from ..files.documents import sequence
from ..floor.claude.servers import is_remote
from ..floor.offer import Offer, OfferedTool
from .launch import Launch, ProbeFailed, shown_url

MAX_PAGES = 1000
_LOG_TAIL_BYTES = 2000
_OLDEST_PROTOCOL = "2024-11-05"
"""The oldest that the SDK accepts. The clients accept its draft too, which lists tools in the same way."""

# With no handler, the SDK prints a traceback for each line of a server's chatter.
logging.getLogger("mcp").addHandler(logging.NullHandler())


def ask_server(config: Mapping[str, Any], launch: Launch) -> Offer:
    """The offer's tools are in the order in which the server listed them."""
    with tempfile.TemporaryFile() as log:
        try:
            return anyio.run(_ask, config, launch, log)
        except Exception as error:  # the SDK, its HTTP client and the system each raise their own
            cause, detail = _explain(error, launch.timeout)
            raise launch.failure(cause, "; ".join(filter(None, (detail, _last_words(log))))) from None


async def _ask(config: Mapping[str, Any], launch: Launch, log: IO[bytes]) -> Offer:
    pages: list[list[Any]] = []

    async def keep_raw(message: MCPMessage[ClientSession], call_next: SendNext) -> dict[str, Any]:
        """The SDK refuses a whole reply for one odd tool, and the clients do not. So it never sees the tools."""
        reply = await call_next(message)
        if message.method == "tools/list" and isinstance(reply.get("tools"), list):
            pages.append([tool for tool in reply["tools"] if isinstance(tool, dict)])
            return {**reply, "tools": []}
        if message.method == "initialize" and reply.get("protocolVersion") == "2024-10-07":
            return {**reply, "protocolVersion": _OLDEST_PROTOCOL}
        return reply

    # Servers offer more tools to a client that has roots and elicitation, as the real one does.
    async def roots(context: object) -> types.ListRootsResult:
        return types.ListRootsResult.model_validate({"roots": [{"uri": launch.folder.as_uri()}]})

    async def decline(context: object, params: object) -> types.ElicitResult:
        return types.ElicitResult(action="decline")

    with anyio.fail_after(launch.timeout):
        async with (
            _connect(config, launch, log) as (incoming, outgoing),
            ClientSession(
                incoming, outgoing, list_roots_callback=roots, elicitation_callback=decline, middleware=[keep_raw]
            ) as session,
        ):
            greeting = await _greet(session)
            if greeting.capabilities.tools is not None:
                await _request_every_page(session)
    portable = json.loads(launch.portable(json.dumps(pages, ensure_ascii=False)))
    tools = [OfferedTool.parse(tool) for page in portable for tool in page]
    instructions, first_page = launch.portable(greeting.instructions or ""), len(pages[0]) if pages[1:] else None
    return Offer(instructions, greeting.capabilities.resources is not None, tools, first_page)


async def _greet(session: ClientSession) -> types.InitializeResult | types.DiscoverResult:
    try:
        return await session.initialize()
    except MCPError as refusal:  # the newest protocol has no handshake
        with suppress(MCPError):
            return await session.discover()
        raise refusal from None


async def _request_every_page(session: ClientSession) -> None:
    page = await session.list_tools()
    cursors: set[str] = set()
    while page.next_cursor:
        if page.next_cursor in cursors or len(cursors) >= MAX_PAGES:
            raise ProbeFailed("its list of tools repeats a page or has too many pages")
        cursors.add(page.next_cursor)
        page = await session.list_tools(params=types.PaginatedRequestParams(cursor=page.next_cursor))


@asynccontextmanager
async def _connect(config: Mapping[str, Any], launch: Launch, log: IO[bytes]) -> AsyncIterator[tuple[Any, Any]]:
    if not is_remote(config):
        parameters = StdioServerParameters(
            command=launch.expand(config["command"]),
            args=[launch.expand(argument) for argument in sequence(config.get("args"))],
            env={**launch.variables, **launch.expand_table(config.get("env"))},
            cwd=launch.folder / launch.expand(config.get("cwd", ".")),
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
        raise ProbeFailed("its transport is not supported; stdio, http and sse are")


async def _require_access(response: httpx2.Response) -> None:
    if response.status_code in (401, 403) and response.request.method == "POST":
        raise ProbeFailed(
            f"HTTP {response.status_code}: sign-in is needed; pass a token with `index ID --token-from VARIABLE`"
        )


def _explain(error: BaseException, timeout: float) -> tuple[str, str]:
    """Return the cause in our own words, and the error's own text."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ProbeFailed):
        return error.cause, ""
    if isinstance(error, TimeoutError):
        return f"no answer in {timeout:g} s; raise --timeout if it is slow to start", ""
    if isinstance(error, httpx2.HTTPStatusError):
        return f"HTTP {error.response.status_code}", ""
    if isinstance(error, OSError | httpx2.HTTPError):
        return "it could not be started or reached", str(error) or type(error).__name__
    return "it stopped, or did not answer as an MCP server", str(error) or type(error).__name__


def _last_words(log: IO[bytes]) -> str:
    log.seek(max(log.seek(0, 2) - _LOG_TAIL_BYTES, 0))
    lines = log.read().decode(errors="replace").strip().splitlines()
    return f"its last output: {lines[-1]}" if lines else ""
