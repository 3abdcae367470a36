"""`pytest --prefixlint`: watch the requests that a suite makes, and fail each test that loses its prefix."""

import json
import os
import sys
import time
import traceback
from collections.abc import Generator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import pytest

from prefixlint.core.terminal import plural
from prefixlint.pytest_plugin import MARKER
from prefixlint.testing._clients import observe
from prefixlint.testing._suite import Call, Suite
from prefixlint.traffic.logs.http import request_body
from prefixlint.traffic.request import NotARequest, Request

_OURS = str(Path(__file__).parent) + os.sep


class Watcher:
    def __init__(self, root: Path) -> None:
        self._root, self._suite, self._hooks = root, Suite(root), ExitStack()
        self._calls: list[tuple[Call, Request]] = []
        self._test: pytest.Item | None = None
        self._started = 0.0
        self._between_workers = ""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        if not self._started:  # the controller of pytest-xdist runs no test, and never gets here
            observe(self._hooks, self._see)
        self._calls, self._started = [], time.time()
        self._test = None if item.get_closest_marker(MARKER) else item
        try:
            return (yield)
        finally:
            self._test = None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        try:
            yield
        except BaseException:
            self._suite.requests += len(self._calls)
            raise
        finally:
            calls, self._calls = self._calls, []
        if calls and (explanation := self._suite.judge_test(calls, self._started)):
            advice = f"If the test means to do this, mark it with @pytest.mark.{MARKER}."
            pytest.fail(f"prefixlint: the prompt prefix is not stable\n\n{explanation}{advice}", pytrace=False)

    def _see(self, url: str, content: Any) -> None:
        if self._test is None:
            return
        with suppress(NotARequest, ValueError, TypeError):
            if (body := request_body(url, json.dumps(content) if isinstance(content, dict) else content)) is not None:
                call = Call(body, *self._call_site(self._test), self._test.nodeid)
                label = f"request {len(self._calls) + 1} of {self._test.name}"
                self._calls.append((call, self._suite.read(call, label)))

    def _call_site(self, test: pytest.Item) -> tuple[str, int]:
        """The innermost frame of the project's own code. A library that sends from a task of its own hides it."""
        for frame, line in traceback.walk_stack(None):
            name = frame.f_code.co_filename
            if "site-packages" not in name and not name.startswith((_OURS, sys.prefix + os.sep + "bin")):
                with suppress(ValueError):
                    return Path(name).relative_to(self._root).as_posix(), line
        return test.nodeid.partition("::")[0], 1

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._hooks.close()
        if (output := getattr(session.config, "workeroutput", None)) is not None:
            output["prefixlint"] = json.dumps([self._suite.requests, self._suite.pairs, self._suite.openings()])
        elif self._between_workers and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if sent := getattr(node, "workeroutput", {}).get("prefixlint"):
            requests, pairs, openings = json.loads(sent)
            self._suite.requests += requests
            self._suite.pairs += pairs
            self._between_workers += self._suite.judge_openings([(Call(*call), went_on) for call, went_on in openings])

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        suite = self._suite
        if self._between_workers:
            terminalreporter.section(
                "prefixlint: the prompt prefix differs between tests in different workers", red=True
            )
            terminalreporter.line(self._between_workers)
        summary = f"prefixlint: saw {plural(suite.requests, 'request')} and compared {plural(suite.pairs, 'pair')}."
        if not suite.requests:
            summary += " Nothing was checked: a mock of the SDK's own methods makes no request."
        terminalreporter.line(summary, yellow=not suite.pairs)
