"""Record what model clients would send, and answer them, so that nothing reaches a provider."""

import http.client
import inspect
import io
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any, NamedTuple, NoReturn
from urllib.parse import urlsplit

from prefixlint.testing import _clients
from prefixlint.testing._clients import installed, wrap
from prefixlint.testing._replies import Json, Reply, compose, encode, endpoint_of
from prefixlint.traffic.logs.http import request_body

_PROVIDER_HOST = re.compile(
    r"api\.(?:anthropic|openai|deepseek|groq|cohere)\.com|api\.(?:mistral|x)\.ai|openrouter\.ai|.*\.openai\.azure\.com"
    r"|bedrock-(?:runtime|mantle)\..*|(?:generativelanguage|.*aiplatform)\.googleapis\.com"
)
_KEY_VARIABLES = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY")


class UncapturedRequest(RuntimeError):
    """A call to a model that `capture_requests` cannot answer. It was not sent."""


class _Answer(NamedTuple):
    status: int
    headers: dict[str, str]
    content: bytes


@contextmanager
def capture_requests(replies: Iterable[Reply] = ()) -> Iterator[list[dict[str, Any]]]:
    """Yield a list that collects the body of each model call, which gets a made-up answer and goes nowhere.

    It works on any client, sync or async, made before or inside the block; a missing API key is filled in. Calls are
    answered from `replies` in order, each a text, a `ToolCall` or a list of those, and then with "ok". A model call
    that cannot be answered is stopped with an error.
    """
    with ExitStack() as stack:
        for name in _KEY_VARIABLES:
            if name not in os.environ:
                os.environ[name] = "not-a-key"
                stack.callback(os.environ.pop, name, None)
        capture = _Capture(stack, iter(replies))
        for library in installed(*_clients.HTTPX):
            capture.httpx(library)
        for requests in installed("requests"):
            capture.requests(requests)
        for hooks in installed("botocore.hooks"):
            capture.botocore(hooks)
        _stop_the_rest(stack)
        yield capture.bodies


class _Capture:
    def __init__(self, stack: ExitStack, script: Iterator[Reply]) -> None:
        self.stack, self.script = stack, script
        self.bodies: list[Json] = []

    def reply(self, endpoint: str, body: Json, streamed: bool) -> Json | list[Json]:
        self.bodies.append(body)
        return compose(endpoint, body, next(self.script, "ok"), len(self.bodies), streamed)

    def answer(self, method: str, url: str, content: Any) -> _Answer | None:
        """None for a request that has nothing to do with a model."""
        body = request_body(url, content) if method == "POST" else None
        if body is not None and (found := endpoint_of(url, body)):
            kind, data = encode(url, self.reply(found[0], body, found[1]))
            return _Answer(200, {"content-type": kind}, data)
        if not _is_for_a_model(url, body):
            return None
        refusal = {"error": {"message": f"capture_requests does not answer {urlsplit(url).path}"}}
        return _Answer(404, {"content-type": "application/json"}, json.dumps(refusal).encode())

    def httpx(self, library: ModuleType) -> None:
        """Answer in every transport that could reach a network: LiteLLM and the SDKs bring their own for aiohttp."""
        done = {library.MockTransport, library.ASGITransport, library.WSGITransport}

        def handle(_: Any, request: Any) -> Any:
            found = self.answer(request.method, str(request.url), _clients.httpx_content(request))
            return found and library.Response(found.status, headers=found.headers, content=found.content)

        def wrap_transports(*_: Any, **__: Any) -> None:
            pending = [*library.BaseTransport.__subclasses__(), *library.AsyncBaseTransport.__subclasses__()]
            for transport in pending:
                pending += transport.__subclasses__()
                if transport not in done:
                    done.add(transport)
                    for name in vars(transport).keys() & {"handle_request", "handle_async_request"}:
                        wrap(self.stack, transport, name, handle)

        wrap_transports()
        for client in (library.Client, library.AsyncClient):  # for transports that are imported inside the block
            wrap(self.stack, client, "send", wrap_transports)

    def requests(self, requests: ModuleType) -> None:
        def send(adapter: Any, request: Any, *_: Any, **__: Any) -> Any:
            if (found := self.answer(request.method, request.url, request.body)) is None:
                return None
            (urllib3,) = installed("urllib3")
            raw = urllib3.HTTPResponse(io.BytesIO(found.content), found.headers, found.status, preload_content=False)
            return adapter.build_response(request, raw)

        wrap(self.stack, requests.adapters.HTTPAdapter, "send", send)

    def botocore(self, hooks: ModuleType) -> None:
        """Answer as botocore's own Stubber does, before the request is signed, so that no credentials are needed."""
        original = hooks.EventAliaser.emit_until_response

        def emit(emitter: Any, event_name: str, **details: Any) -> Any:
            result = original(emitter, event_name, **details)
            if not _clients.is_bedrock_call(event_name):
                return result

            def answered(result: Any, is_async: bool) -> Any:
                return result if result[1] is not None else (None, self._bedrock(details["params"], is_async))

            async def answered_later() -> Any:  # aiobotocore
                return answered(await result, is_async=True)

            return answered_later() if inspect.isawaitable(result) else answered(result, is_async=False)

        _clients.replace(self.stack, hooks.EventAliaser, "emit_until_response", emit)

    def _bedrock(self, request: Json, is_async: bool) -> tuple[Any, Json]:
        awsrequest, response = installed("botocore.awsrequest", "botocore.response")
        url, sent = request["url"], request["body"]
        body = request_body(url, sent.read() if hasattr(sent, "read") else sent)
        found = endpoint_of(url, body) if body else None
        if body is None or found is None or (is_async and found != ("converse", False)):
            _refuse(url, "aiobotocore" if is_async else "boto3")
        reply = self.reply(found[0], body, found[1])
        parsed: Json
        if found[0] == "converse":
            parsed = reply if isinstance(reply, dict) else {"stream": iter(reply)}
        elif isinstance(reply, list):
            parsed = {"body": ({"chunk": {"bytes": json.dumps(event).encode()}} for event in reply)}
        else:
            data = json.dumps(reply).encode()
            parsed = {"body": response.StreamingBody(io.BytesIO(data), len(data)), "contentType": "application/json"}
        parsed["ResponseMetadata"] = {"HTTPStatusCode": 200, "HTTPHeaders": {}, "RetryAttempts": 0}
        return awsrequest.AWSResponse(url, 200, {}, None), parsed


def _stop_the_rest(stack: ExitStack) -> None:
    """These libraries have no public way to be given an answer."""

    def stop(library: str, url: str, content: Any) -> None:
        if _is_for_a_model(url, request_body(url, content)):
            _refuse(url, library)

    def urlopen(pool: Any, method: str, url: str, body: Any = None, *_: Any, **__: Any) -> None:
        stop("urllib3", f"//{pool.host}{url}" if url.startswith("/") else url, body)

    _clients.observe_aiohttp(stack, lambda url, content: stop("aiohttp", url, content))
    for urllib3 in installed("urllib3"):
        wrap(stack, urllib3.HTTPConnectionPool, "urlopen", urlopen)
    wrap(stack, http.client.HTTPConnection, "request", urlopen)


def _is_for_a_model(url: str, body: Json | None) -> bool:
    is_prompt = body is not None and not body.keys().isdisjoint(("model", "modelId", "anthropic_version"))
    return is_prompt or bool(_PROVIDER_HOST.fullmatch(urlsplit(url).hostname or ""))


def _refuse(url: str, library: str) -> NoReturn:
    raise UncapturedRequest(
        f"capture_requests cannot answer this call to {urlsplit(url).path} through {library}, so it was not sent. "
        "Return the request body from your function instead, or mock the call and run `pytest --prefixlint`."
    )
