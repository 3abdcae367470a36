"""One run of `watch`: start the proxies, run the program, and turn what passed through into requests."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple, TextIO

from prefixlint.core.errors import UsageError
from prefixlint.core.providers import Providers
from prefixlint.traffic.logs.http import decoded, http_exchange
from prefixlint.traffic.logs.requests import read_request
from prefixlint.traffic.request import NotARequest, Request
from prefixlint.traffic.watch.program import run_program
from prefixlint.traffic.watch.proxy import Call, Proxy
from prefixlint.traffic.watch.upstreams import choose_upstreams, refuse_hidden_gateways

_PAUSE_SECONDS = 0.1
_LARGEST_BACKLOG = 128 * 2**20


class Watched(NamedTuple):
    status: int
    requests: list[Request]
    variables: list[str]
    problems: list[str]


def watch(command: list[str], providers: Providers, save: Path | None) -> Watched:
    upstreams = choose_upstreams(os.environ)
    refuse_hidden_gateways(upstreams, Path.cwd(), command)
    with ExitStack() as stack:
        recorder = _Recorder(providers, stack.enter_context(_private_file(save)) if save else None)
        proxies = [stack.enter_context(Proxy(upstream, recorder.calls.put)) for upstream in upstreams]
        for proxy in proxies:
            threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
            stack.callback(proxy.shutdown)
        worker = threading.Thread(target=recorder.work, daemon=True)
        worker.start()
        status = run_program(command, _environment(proxies))
        for proxy in proxies:  # the program may end before the upstream has closed its last stream
            for key in list(proxy.open_calls):
                if so_far := proxy.open_calls.pop(key, None):
                    recorder.calls.put(so_far())
        recorder.calls.put(None)
        worker.join()
    requests = sorted(recorder.requests, key=lambda request: request.time or 0)
    return Watched(status, requests, [upstream.variable for upstream in upstreams], recorder.problems)


def _environment(proxies: list[Proxy]) -> dict[str, str]:
    environment = {**os.environ, **{proxy.upstream.variable: proxy.upstream.by_way_of(proxy.port) for proxy in proxies}}
    if any(name.lower() in ("http_proxy", "https_proxy", "all_proxy") for name in environment):
        exempt = environment.get("no_proxy") or environment.get("NO_PROXY")
        if exempt != "*":  # a company's proxy cannot reach ours
            environment["no_proxy"] = environment["NO_PROXY"] = f"{exempt},127.0.0.1" if exempt else "127.0.0.1"
    return environment


def _private_file(path: Path) -> TextIO:
    try:
        return open(path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600))
    except OSError as error:
        raise UsageError(f"{path}: cannot be written: {error.strerror}") from None


class _Recorder:
    """Reads each call in a thread of its own, so that the program never waits for it."""

    def __init__(self, providers: Providers, file: TextIO | None) -> None:
        self.calls: SimpleQueue[Call | None] = SimpleQueue()
        self.requests: list[Request] = []
        self.problems: list[str] = []
        self._providers, self._file = providers, file

    def work(self) -> None:
        for call in self._in_pauses():
            try:
                self._record(call)
            except (NotARequest, RecursionError):
                self.problems.append("a request could not be read")
            except OSError as error:
                self.problems.append(f"saving stopped: {error.strerror}")
                with suppress(OSError):
                    self._file, file = None, self._file
                    if file:
                        file.close()

    def _in_pauses(self) -> Iterator[Call]:
        """Hold calls back while more keep coming: reading one takes the interpreter away from the proxy's threads."""
        backlog: list[Call] = []
        size = 0
        while True:
            with suppress(Empty):
                if (call := self.calls.get(timeout=_PAUSE_SECONDS if backlog else None)) is None:
                    break
                backlog.append(call)
                if (size := size + len(call.body) + len(call.reply)) < _LARGEST_BACKLOG:
                    continue
            yield from backlog
            backlog, size = [], 0
        yield from backlog

    def _record(self, call: Call) -> None:
        status, reply = call.status or 599, decoded(call.reply, call.encoding)  # with no reply, nothing was stored
        exchange = http_exchange(call.url, call.body, status, reply)
        if exchange is None or exchange.body is None:
            return
        number = len(self.requests) + 1
        exchange.time, exchange.label, exchange.line = call.time, f"request {number}", number
        request = read_request(exchange, self._providers)
        request.path = str(self._file.name) if self._file else "<watch>"
        self.requests.append(request)
        if self._file:
            row = {"timestamp": datetime.fromtimestamp(call.time, UTC).isoformat(), "status": status}
            row |= {"request": exchange.body, "response": None if isinstance(reply, bytes) else reply}
            print(json.dumps(row), file=self._file, flush=True)
