"""An HTTP request and its reply, as cassettes, HAR files, `watch` and the test helpers see them."""

import re
import zlib
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from prefixlint.traffic.bodies import is_body
from prefixlint.traffic.logs.counters import UnknownUsage
from prefixlint.traffic.logs.exchange import Exchange
from prefixlint.traffic.logs.responses import add_response
from prefixlint.traffic.logs.streams import aws_events, merged
from prefixlint.traffic.logs.values import CONVERSATION_KEYS, Json, as_object, logged, parsed

# These take a body like that of a model call, or answer with counters, but never use the prompt cache.
_OTHER_ENDPOINT = re.compile(
    r"(?:count[_-]?tokens|input_tokens|tokenize|cachedContents|embed\w*|moderations|rerank|audio/\w+|images/\w+)/?$",
    re.IGNORECASE,
)
_MODEL_IN_PATH = re.compile(r"/model/(.+)/(?:converse|invoke)|/models/([^/]+):\w+$|/deployments/([^/]+)/")
_MOST_BYTES = 256 * 2**20


def request_body(url: str, content: Any) -> Json | None:
    """The body of a model call, with the model's name if only the URL has it. None for any other request."""
    if isinstance(content, bytes) and not content[:100].lstrip().startswith((b"{", b"\x1f\x8b", b"\xef\xbb\xbf")):
        return None  # an upload, which may be large
    path = _split(url)[1]
    body = as_object(decoded(content))
    if _OTHER_ENDPOINT.search(path) or not is_body(body):
        return None
    if not body.get("model") and (named := _MODEL_IN_PATH.search(path)):
        return {**body, "modelId" if "/converse" in path else "model": named[1] or named[2] or named[3]}
    return body


def http_exchange(url: str, request: Any, status: Any, reply: Any, encoding: str = "") -> Exchange | None:
    """None if this POST is no call to a model. Each body may be bytes, text or parsed JSON."""
    host, path = _split(url)
    if _OTHER_ENDPOINT.search(path):
        return None
    exchange = Exchange(request_body(url, request), host=host, origin="recording")
    exchange.failed = isinstance(status, int) and status >= 400
    content = decoded(reply, encoding)
    if isinstance(content, bytes):
        exchange.fault = UnknownUsage("a reply that cannot be decompressed; install `brotli` or `zstandard` for it")
    else:
        add_response(exchange, content)
    if exchange.body is None:
        return exchange if exchange.response else None
    exchange.conversation = logged([exchange.body], CONVERSATION_KEYS)
    if exchange.response and not exchange.response.model:
        exchange.response.model = logged([exchange.body], ("model", "modelId")) or ""
    return exchange


def decoded(content: Any, encoding: str = "") -> Any:
    """Parsed JSON or text. The result is bytes only if they could not be decompressed."""
    if isinstance(content, str) and content.startswith("\0"):  # an AWS stream that a recorder took for text
        content = content.encode(errors="replace")
    if not isinstance(content, bytes | bytearray):
        return parsed(content)
    data = bytes(content)
    # Recorders often decompress a body and keep its header, or drop the header, so the bytes decide first.
    if data.startswith(b"\x1f\x8b") or encoding == "deflate":
        with suppress(zlib.error):
            data = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, _MOST_BYTES)
    elif encoding in ("br", "zstd") and not data.lstrip().startswith((b"{", b"[", b"event:", b"data:")):
        import httpx2

        with suppress(httpx2.DecodingError, ImportError):
            data = httpx2.Response(200, headers={"content-encoding": encoding}, content=data).content
        if data == content:
            return data or None
    if data.startswith(b"\0"):
        with suppress(ValueError):
            return merged(aws_events(data))
    return parsed(data.decode("utf-8-sig", "replace"))


def _split(url: str) -> tuple[str, str]:
    try:
        parts = urlsplit(url)
        return parts.hostname or "", unquote(parts.path)
    except ValueError:
        return "", ""
