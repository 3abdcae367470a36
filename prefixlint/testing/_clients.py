"""Hooks into the HTTP libraries that model clients are built on. Only their public methods are wrapped."""

import functools
import inspect
from collections.abc import Callable
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

# Older SDKs are built on httpx, and newer ones on httpx2.
HTTPX = ("httpx", "httpx2")
_inside_httpx = ContextVar("inside_httpx", default=False)
Observer = Callable[[str, Any], None]
"""Takes the URL of a POST and its body, as bytes, text or JSON."""


def installed(*names: str) -> list[ModuleType]:
    return [import_module(name) for name in names if find_spec(name.partition(".")[0])]


def wrap(stack: ExitStack, owner: type, name: str, before: Callable[..., Any]) -> None:
    """Until the stack closes, call `before` ahead of a method. Any result but None replaces the method's own."""
    original = getattr(owner, name)

    def call(*args: Any, **kwargs: Any) -> Any:
        result = before(*args, **kwargs)
        return original(*args, **kwargs) if result is None else result

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        result = before(*args, **kwargs)
        return await original(*args, **kwargs) if result is None else result

    replace(
        stack, owner, name, functools.wraps(original)(call_async if inspect.iscoroutinefunction(original) else call)
    )


def replace(stack: ExitStack, owner: type, name: str, method: Any) -> None:
    stack.callback(setattr, owner, name, vars(owner)[name])
    setattr(owner, name, method)


def httpx_content(request: Any) -> bytes | None:
    with suppress(RuntimeError):  # an upload that is streamed
        return bytes(request.content)
    return None


def is_bedrock_call(event: str) -> bool:
    """botocore emits this event once for each call, with the serialized request, before it signs and sends it."""
    return event.startswith("before-call.bedrock-runtime.")


def observe_aiohttp(stack: ExitStack, observer: Observer) -> None:
    def post(_: Any, url: Any, **options: Any) -> None:
        if "amz-sdk-invocation-id" not in (options.get("headers") or ()):  # aiobotocore's calls are seen in botocore
            observer(str(url), options.get("json") or options.get("data"))

    def request(session: Any, method: str, url: Any, **options: Any) -> None:
        if method.upper() == "POST":
            post(session, url, **options)

    for aiohttp in installed("aiohttp"):
        wrap(stack, aiohttp.ClientSession, "post", post)
        wrap(stack, aiohttp.ClientSession, "request", request)


def observe(stack: ExitStack, observer: Observer) -> None:
    """Show each POST to `observer`. The hooks sit above the transports, which vcrpy, respx and other mocks replace."""

    def send_httpx(_: Any, request: Any, **options: Any) -> None:
        if request.method == "POST":
            observer(str(request.url), httpx_content(request))

    def send_requests(_: Any, request: Any, **options: Any) -> None:
        if request.method == "POST":
            observer(request.url, request.body)

    def emit(_: Any, event_name: str, **details: Any) -> None:
        if is_bedrock_call(event_name):
            observer(details["params"]["url"], details["params"]["body"])

    for library in installed(*HTTPX):
        wrap(stack, library.Client, "send", send_httpx)
        replace(stack, library.AsyncClient, "send", _flagged(library.AsyncClient.send))
        wrap(stack, library.AsyncClient, "send", send_httpx)
    for requests in installed("requests"):
        wrap(stack, requests.Session, "send", send_requests)
    for hooks in installed("botocore.hooks"):
        wrap(stack, hooks.EventAliaser, "emit_until_response", emit)
    observe_aiohttp(stack, lambda url, content: None if _inside_httpx.get() else observer(url, content))


def _flagged(send: Any) -> Any:
    """A transport of httpx may send through aiohttp, and the request must not be seen twice."""

    @functools.wraps(send)
    async def flagged(*args: Any, **kwargs: Any) -> Any:
        token = _inside_httpx.set(True)
        try:
            return await send(*args, **kwargs)
        finally:
            _inside_httpx.reset(token)

    return flagged
