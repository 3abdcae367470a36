"""Record what the Anthropic and OpenAI SDKs would send, below their clients and above the network."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any
from unittest.mock import patch

from prefixlint.testing._replies import Reply, answer
from prefixlint.traffic.bodies import is_body

_MODEL_CALL = re.compile(r"/(messages|chat/completions|responses)/?$")
_PROVIDER_HOSTS = ("api.anthropic.com", "api.openai.com")
_KEY_VARIABLES = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY")


@contextmanager
def capture_requests(replies: Iterable[Reply] = ()) -> Iterator[list[dict[str, Any]]]:
    """Yield a list that collects the body of each model call, which gets a made-up answer and goes nowhere.

    It works on any client, sync or async, made before or inside the block; a missing API key is filled in. Calls are
    answered from `replies` in order, each a text, a `ToolCall` or a list of those, and then with "ok".
    """
    bodies: list[dict[str, Any]] = []
    script = iter(replies)

    def respond(library: ModuleType, request: Any) -> Any:
        call = _MODEL_CALL.search(request.url.path)
        body = _body(request) if call and request.method == "POST" else None
        if call is None or body is None:
            refusal = {"error": {"message": f"capture_requests does not answer {request.url.path}"}}
            return library.Response(404, json=refusal) if request.url.host in _PROVIDER_HOSTS else None
        bodies.append(body)
        kind, content = answer(call[1], body, next(script, "ok"), len(bodies))
        return library.Response(200, headers={"content-type": kind}, content=content.encode())

    with ExitStack() as stack:
        for name in _KEY_VARIABLES:
            if name not in os.environ:
                os.environ[name] = "not-a-key"
                stack.callback(os.environ.pop, name, None)
        # Older SDKs are built on httpx, and newer ones on httpx2.
        for library in [import_module(name) for name in ("httpx", "httpx2") if find_spec(name)]:
            _intercept(stack, library, respond)
        yield bodies


def _body(request: Any) -> dict[str, Any] | None:
    try:
        body = json.loads(request.content)
    except (ValueError, RuntimeError):  # not JSON, or an upload that is streamed
        return None
    return body if is_body(body) else None


def _intercept(stack: ExitStack, library: ModuleType, respond: Callable[[ModuleType, Any], Any]) -> None:
    send, send_async = library.HTTPTransport.handle_request, library.AsyncHTTPTransport.handle_async_request

    def handle(transport: Any, request: Any) -> Any:
        return respond(library, request) or send(transport, request)

    async def handle_async(transport: Any, request: Any) -> Any:
        return respond(library, request) or await send_async(transport, request)

    stack.enter_context(patch.object(library.HTTPTransport, "handle_request", handle))
    stack.enter_context(patch.object(library.AsyncHTTPTransport, "handle_async_request", handle_async))
