"""Each decision goes to the audit log and the metrics, from a thread of its own."""

import atexit
import logging
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from queue import Empty, Full, Queue
from typing import NamedTuple

from ..dormancy import clock
from ..dormancy.places import project_key
from ..settings import Settings
from . import audit, otlp, prometheus
from .decision import EVICTED, RETAINED, WAKE, Decision, Series

_log = logging.getLogger("prefixlint")
_EXPORT_SECONDS = 10
_FLUSH_SECONDS = 5
_BACKLOG = 10_000


class _Targets(NamedTuple):
    audit_log: str
    prometheus_file: str | None
    otlp_endpoint: str | None


class Telemetry:
    """The environment is read here, once. The methods only queue, and never raise."""

    def __init__(self, root: Path, settings: Settings, ledger_path: str) -> None:
        self._project = settings.project or os.path.basename(project_key(root))
        self._targets = _Targets(audit.configured_path(ledger_path), prometheus.configured_path(), otlp.configured())
        if self._targets.otlp_endpoint:
            with suppress(ImportError):  # the first export says which extra is missing
                otlp.prepare()

    def filtered(
        self,
        ids: Sequence[str],
        idle_days: Mapping[str, int | None],
        evicted: Mapping[str, str],
        *,
        dry_run: bool = False,
        fault: str | None = None,
    ) -> None:
        """`evicted` gives the reasons; the other ids were retained."""
        at, project = clock.now(), self._project
        self._queue(
            Decision(at, EVICTED, project, item, idle_days.get(item), evicted[item], dry_run)
            if item in evicted
            else Decision(at, RETAINED, project, item, idle_days.get(item), None, dry_run, fault)
            for item in ids
        )

    def woke(self, item: str, fault: str | None = None) -> None:
        self._queue([Decision(clock.now(), WAKE, self._project, item, fault=fault)])

    def flush(self) -> None:
        _worker(os.getpid()).flush()

    def _queue(self, decisions: Iterable[Decision]) -> None:
        _worker(os.getpid()).submit(self._targets, decisions)


class _Worker:
    def __init__(self) -> None:
        self._process = os.getpid()
        self._queue: Queue[tuple[_Targets, Iterable[Decision]] | threading.Event] = Queue(_BACKLOG)
        self._unexported: dict[_Targets, Counter[Series]] = {}
        self._complaints: set[str] = set()
        threading.Thread(target=self._run, name="prefixlint-telemetry", daemon=True).start()
        atexit.register(self.flush)

    def submit(self, targets: _Targets, decisions: Iterable[Decision]) -> None:
        try:
            self._queue.put_nowait((targets, decisions))
        except Full:
            self._complain("telemetry cannot keep up, so some decisions are not logged")

    def flush(self) -> None:
        if self._process != os.getpid():
            return
        done = threading.Event()
        with suppress(Full):
            self._queue.put(done, timeout=_FLUSH_SECONDS)
        if not done.wait(_FLUSH_SECONDS):
            self._complain(f"gave up on telemetry after {_FLUSH_SECONDS} s")

    def _run(self) -> None:
        due = time.monotonic() + _EXPORT_SECONDS
        while True:
            job = None
            with suppress(Empty):
                job = self._queue.get(timeout=max(due - time.monotonic(), 0) if self._unexported else None)
            if isinstance(job, tuple):
                self._take(job[0], list(job[1]))
            if isinstance(job, threading.Event) or time.monotonic() >= due:
                self._export()
                due = time.monotonic() + _EXPORT_SECONDS
            if isinstance(job, threading.Event):
                job.set()

    def _take(self, targets: _Targets, decisions: list[Decision]) -> None:
        self._attempt("the audit log", partial(audit.append, targets.audit_log, decisions))
        if targets.prometheus_file or targets.otlp_endpoint:
            self._unexported.setdefault(targets, Counter()).update(decision.series for decision in decisions)

    def _export(self) -> None:
        while self._unexported:
            targets, counts = self._unexported.popitem()
            if targets.prometheus_file:
                self._attempt("the Prometheus file", partial(prometheus.add, targets.prometheus_file, counts))
            if targets.otlp_endpoint:
                self._attempt("OTLP", partial(otlp.send, targets.otlp_endpoint, counts))

    def _attempt(self, target: str, write: Callable[[], None]) -> None:
        try:
            write()
        except ImportError:
            self._complain(f"{target} needs prefixlint's `{'otel' if target == 'OTLP' else 'prometheus'}` extra")
        except Exception as error:  # one failing target must stop neither the others nor the thread
            self._complain(f"cannot write to {target}: {error}")

    def _complain(self, message: str) -> None:
        if message not in self._complaints:
            self._complaints.add(message)
            _log.warning("prefixlint: %s", message)


@cache
def _worker(process: int) -> _Worker:
    """One per process, as a thread does not survive a fork."""
    return _Worker()
