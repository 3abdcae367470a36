"""Jobs shared between this process and others."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from multiprocessing.sharedctypes import Synchronized

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")
_MOST_PROCESSES = 4
"""Each holds its own copy of the parsers and the index, so more would cost more memory than they save time."""
_share: "_Share[Any, Any]"


def shared_out(
    work: Callable[[_Job], _Result], jobs: Sequence[_Job], *, is_worth_it: bool = True
) -> Iterator[tuple[_Job, _Result]]:
    """Do each job, starting them in order. `work` is copied to the other processes before it does its first."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    others = min(cores, len(jobs), _MOST_PROCESSES) - 1
    if others < 1 or not is_worth_it:
        yield from ((job, work(job)) for job in jobs)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import Value

    share = _Share(work, jobs, Value("i"))
    pool = ProcessPoolExecutor(others, initializer=_start, initargs=(share,))
    try:
        # A pool queues its calls ahead, so a call names no job: it takes whichever is next when it runs.
        pending = deque(pool.submit(_do_next) for _ in jobs)
        for _ in jobs:
            done = None
            while done is None:
                done = None if pending and pending[0].done() else share.do_next()
                done = done or pending.popleft().result()
            yield jobs[done[0]], done[1]
    finally:
        share.stop()
        pool.shutdown(cancel_futures=True)


@dataclass
class _Share(Generic[_Job, _Result]):
    work: Callable[[_Job], _Result]
    jobs: Sequence[_Job]
    taken: "Synchronized[int]"

    def do_next(self) -> tuple[int, _Result] | None:
        with self.taken:
            number = self.taken.value
            self.taken.value += 1
        return (number, self.work(self.jobs[number])) if number < len(self.jobs) else None

    def stop(self) -> None:
        self.taken.value = len(self.jobs)


def _start(share: _Share[Any, Any]) -> None:
    global _share
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent alone answers Ctrl-C
    _share = share


def _do_next() -> Any:
    return _share.do_next()
