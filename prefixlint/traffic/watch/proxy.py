"""A proxy on loopback that forwards to one upstream, and passes each reply on as it arrives."""

import socket
import struct
import threading
import time
import urllib.request
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, NamedTuple

import httpx2

from prefixlint.traffic.watch.upstreams import Upstream

# These describe one connection, so each side of the proxy sets its own.
_HOP_BY_HOP = {
    "connection",
    "keep-alive",
    "proxy-connection",
    "proxy-authorization",
    "te",
    "trailer",
    "transfer-encoding",
}
_CHUNK = 2**16
_LARGEST_KEPT_REPLY = 64 * 2**20


class Call(NamedTuple):
    """One POST. It holds no header, and its URL has no query, where Gemini's key may be."""

    time: float
    url: str
    body: bytes
    status: int
    reply: bytes
    encoding: str


class Proxy(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, upstream: Upstream, record: Callable[[Call], None]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream, self.record = upstream, record
        self.port = self.server_address[1]
        self.origin = httpx2.URL(upstream.origin)
        self.open_calls: dict[object, Callable[[], Call]] = {}
        """What is known so far of each call that has not ended."""

    @cached_property
    def transport(self) -> httpx2.HTTPTransport:
        """It follows no redirect, never retries and has no timeout: all of that is the program's business."""
        host, proxies = self.origin.host, urllib.request.getproxies()
        is_direct = host in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(host)
        outer = None if is_direct else proxies.get(self.origin.scheme) or proxies.get("all")
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=64)
        needs_certificates = self.origin.scheme == "https" or outer is not None  # loading them takes a while
        return httpx2.HTTPTransport(verify=needs_certificates, proxy=outer, limits=limits)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Print nothing: a traceback could show a header. The program sees its connection close."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Proxy

    def forward(self) -> None:
        server = self.server
        is_local = self.headers.get("host", "").rpartition(":")[0] in ("127.0.0.1", "localhost")
        if not self.path.startswith("/") or not is_local:
            self.send_error(400, "This proxy forwards to one upstream only")
            return
        started, body = time.time(), b"".join(self._body())
        path = server.upstream.target(self.path)
        status, encoding, reply = 0, "", bytearray()

        def so_far() -> Call:
            return Call(started, server.upstream.origin + path.partition("?")[0], body, status, bytes(reply), encoding)

        if self.command == "POST":
            server.open_calls[self] = so_far
        try:
            response = server.transport.handle_request(self._request(path, body))
            status, encoding = response.status_code, response.headers.get("content-encoding", "")
            try:
                self._relay(response, reply)
            finally:
                response.close()
        except (httpx2.HTTPError, OSError):
            self._abort(reset=not status)
        finally:
            if server.open_calls.pop(self, None):
                server.record(so_far())

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_OPTIONS = forward

    def _body(self) -> Iterator[bytes]:
        if "chunked" not in self.headers.get("transfer-encoding", "").lower():
            yield self._exactly(int(self.headers.get("content-length", 0)))
            return
        while size := int(self.rfile.readline().partition(b";")[0], 16):
            yield self._exactly(size + 2)[:-2]
        while self.rfile.readline().strip():  # trailers
            pass

    def _exactly(self, size: int) -> bytes:
        if size < 0 or len(data := self.rfile.read(size)) < size:
            raise ConnectionError("the program did not send all of its request")
        return data

    def _request(self, path: str, body: bytes) -> httpx2.Request:
        dropped = {"host", "expect"} | (_HOP_BY_HOP - {"connection"} if "upgrade" in self.headers else _HOP_BY_HOP)
        headers = [
            (k.encode("latin-1"), v.encode("latin-1")) for k, v in self.headers.items() if k.lower() not in dropped
        ]
        url = self.server.origin.copy_with(raw_path=path.encode("latin-1"))
        return httpx2.Request(self.command, url, headers=headers, content=body)

    def _relay(self, response: httpx2.Response, kept: bytearray) -> None:
        status = response.status_code
        is_upgrade = status == 101
        has_body = self.command != "HEAD" and status not in (101, 204, 304)
        is_sized = "content-length" in response.headers and "transfer-encoding" not in response.headers
        is_chunked = has_body and not is_sized and self.request_version == "HTTP/1.1"
        self.close_connection |= is_upgrade or (has_body and not is_sized and not is_chunked)
        lines = [b"HTTP/1.1 %d %s" % (status, response.extensions.get("reason_phrase", b""))]
        lines += (
            b"%s: %s" % pair
            for pair in response.headers.raw
            if is_upgrade or pair[0].lower().decode() not in _HOP_BY_HOP
        )
        lines += [b"Transfer-Encoding: chunked"] * is_chunked
        self.wfile.write(b"\r\n".join([*lines, b"", b""]))
        if is_upgrade:
            self._tunnel(response.extensions["network_stream"])
            return
        for piece in filter(None, response.iter_raw()):
            kept += piece if len(kept) < _LARGEST_KEPT_REPLY else b""
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece) if is_chunked else piece)
        if is_chunked:
            self.wfile.write(b"0\r\n\r\n")

    def _tunnel(self, upstream: Any) -> None:
        """A WebSocket passes through unread."""

        def copy(pieces: Iterable[bytes], write: Callable[[bytes], object]) -> None:
            with suppress(Exception):  # either side may go at any time, and each library has its own errors for that
                for piece in pieces:
                    write(piece)
            for end in (self.connection, upstream.get_extra_info("socket")):
                with suppress(OSError):
                    end.shutdown(socket.SHUT_RDWR)

        inbound = iter(lambda: upstream.read(_CHUNK), b"")
        threading.Thread(target=copy, args=(inbound, self.wfile.write), daemon=True).start()
        copy(iter(lambda: self.rfile.read1(_CHUNK), b""), upstream.write)

    def _abort(self, *, reset: bool) -> None:
        """Break the connection as the upstream did. A made-up status or a clean end would mislead the program."""
        self.close_connection = True
        if reset:
            with suppress(OSError):
                self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    def log_message(self, format: str, *args: Any) -> None:
        """The default prints each URL with its query."""
