"""Judge the requests of a test suite: those of each test, and those that one call site makes in different tests."""

import io
import time
from pathlib import Path
from typing import NamedTuple

from prefixlint.cli.templates import request_templates
from prefixlint.core import providers
from prefixlint.testing._clocks import clock_reading
from prefixlint.traffic import causes
from prefixlint.traffic.logs.exchange import Exchange
from prefixlint.traffic.logs.requests import read_request
from prefixlint.traffic.logs.values import Json
from prefixlint.traffic.misses import Miss
from prefixlint.traffic.report import build_report
from prefixlint.traffic.request import Request
from prefixlint.traffic.review import Review, review
from prefixlint.traffic.source_lines import Sources

# Tests give the same code different inputs on purpose. Between tests, only these changes cannot be put down to that.
_NEVER_INTENDED = (causes.TIME.rule, causes.RANDOM.rule, *causes.ORDER_RULES)
_KEPT_PER_SITE = 8


class Call(NamedTuple):
    body: Json
    path: str
    line: int
    """Where the project's own code made the call."""
    test: str


class _Opening(NamedTuple):
    call: Call
    request: Request
    continued: bool


class Suite:
    def __init__(self, root: Path) -> None:
        self.requests = self.pairs = 0
        self._providers = providers.load(root)
        self._sources = Sources(root, request_templates)
        self._sites: dict[tuple[str, int], list[_Opening]] = {}
        self._readings: set[str] = set()

    def read(self, call: Call, label: str) -> Request:
        """Raises NotARequest."""
        request = read_request(Exchange(call.body, time=time.time(), label=label, line=call.line), self._providers)
        request.path = call.path
        # With no breakpoint nothing is lost yet, but a test of stability must not pass for that reason.
        if not request.markers and request.caching(self._providers.model(request.model)) == "opt-in":
            request.assume_markers()
        return request

    def judge_test(self, calls: list[tuple[Call, Request]], started: float) -> str:
        """The explanation of what the test's requests lose, or "" if they are stable."""
        requests = [request for _, request in calls]
        result = self._review(requests)
        self.requests, self.pairs = self.requests + len(calls), self.pairs + result.pairs
        misses = [miss for miss in result.failing() if miss.cause.rule != "short-prefix"]
        firsts = {(call.path, call.line): (call, request) for call, request in reversed(calls)}
        between = [miss for first in firsts.values() for miss in self._between(_Opening(*first, result.continued))]
        clocks = self._clocks(requests, started)
        return self._explain(misses or between or clocks)

    def openings(self) -> list[tuple[Call, bool]]:
        """The first requests of each call site, to be compared with those of other processes."""
        return [(opening.call, opening.continued) for openings in self._sites.values() for opening in openings]

    def judge_openings(self, openings: list[tuple[Call, bool]]) -> str:
        """Compare one process's first requests with those of the processes before it."""
        read = [_Opening(call, self.read(call, call.test), continued) for call, continued in openings]
        misses = [miss for opening in read for miss in self._between(opening, keep=False)]
        for opening in read:
            self._sites.setdefault((opening.call.path, opening.call.line), []).append(opening)
        return self._explain(misses)

    def _review(self, requests: list[Request]) -> Review:
        # The test's fixtures are still in place, and a download would end up in its cassette.
        return review(requests, self._providers, consecutive=False, minimums=False, tokenize=False)

    def _between(self, new: _Opening, *, keep: bool = True) -> list[Miss]:
        known = self._sites.setdefault((new.call.path, new.call.line), [])
        misses: list[Miss] = []
        for old in reversed(known):
            if (result := self._review([old.request, new.request])).pairs:
                self.pairs += 1
                # As in `diff`, a value that is fixed when a conversation starts does not fail.
                rules = causes.ORDER_RULES if old.continued or new.continued else _NEVER_INTENDED
                misses = [miss for miss in result.failing() if miss.cause.rule in rules and miss.tier != "messages"]
                if keep and not result.groups:
                    known.remove(old)
                break
        if keep:
            known[:] = [*known, new][-_KEPT_PER_SITE:]
        return misses

    def _clocks(self, requests: list[Request], started: float) -> list[Miss]:
        """Mocked calls follow each other within a second, so a clock often reads the same in both."""
        found = [reading for request in requests if (reading := clock_reading(request, self._providers, started))]
        values = [reading.value for reading in found]
        # A reading that is finer than a second and comes twice was taken once and kept.
        fresh = [r for r in found if not (r.is_fine and (values.count(r.value) > 1 or r.value in self._readings))]
        self._readings.update(values)
        return [reading.miss for reading in fresh[:1]]

    def _explain(self, misses: list[Miss]) -> str:
        result = Review()
        for miss in misses:
            result.add(miss)
        return findings_text(result, self._sources) if misses else ""


def findings_text(result: Review, sources: Sources) -> str:
    from rich.console import Console

    from prefixlint.core.formats import text

    output, report = io.StringIO(), build_report(result, sources)
    report.summary = report.summary if result.requests else ""
    text.write(report, Console(file=output, color_system=None, soft_wrap=True, force_jupyter=False))
    return output.getvalue()
