"""Jobs shared between this process and others."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from .siblings import claim_names

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
_MOST_PROCESSES = 4
"""Each holds its own copy of the parsers and the index, so more would cost more memory than they save time."""
_work: Callable[[Any], Any]


def shared_out(
    work: Callable[[_Job], _Result], jobs: Sequence[_Job], *, is_worth_it: bool
) -> Iterator[tuple[_Job, _Result]]:
    """Do each job, in any order. `work` is copied to the other processes before it does its first."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    others = min(cores, len(jobs), _MOST_PROCESSES) - 1
    if others < 1 or not is_worth_it:
        yield from ((job, work(job)) for job in jobs)
        return
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(others, initializer=_start, initargs=(_NamesFirst(), work))
    try:
        pending = [(job, pool.submit(_do, job)) for job in jobs]
        # The others start at the front and this process at the back, so neighbours, which share code, stay together.
        while pending:
            if pending[0][1].done() or not pending[-1][1].cancel():
                job, future = pending.pop(0)
                yield job, future.result()
            else:
                job, _ = pending.pop()
                yield job, work(job)
    finally:
        pool.shutdown(cancel_futures=True)


class _NamesFirst:
    """Unpickled before `work` is, in a process that starts afresh, so that `checks` means our package there too."""

    def __reduce__(self) -> tuple[Callable[[], None], tuple[()]]:
        return claim_names, ()


def _start(_: object, work: Callable[[Any], Any]) -> None:
    global _work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent alone answers Ctrl-C
    _work = work


def _do(job: object) -> Any:
    return _work(job)
