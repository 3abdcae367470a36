"""Read many files, on several cores where that pays, and count each reply once."""

import os
import signal
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import msgspec

from prefixlint.core.findings import FileError
from prefixlint.core.transcripts import Skipped
from prefixlint.traffic.usage.costs import Pricer
from prefixlint.traffic.usage.reader import Scope, read_file
from prefixlint.traffic.usage.records import Conversation, FileUsage, Reply, ToolResult

_PARALLEL_BYTES = 64 * 2**20
_BATCH_BYTES = 8 * 2**20
_MOST_WORKERS = 3
"""Each costs about 25 MB."""
_KEPT_RESULTS = 2000


@dataclass(slots=True)
class Reread:
    result: ToolResult
    count: int = 0
    cost: float = 0


@dataclass
class Collection:
    replies: list[Reply] = field(default_factory=list)
    rereads: dict[str, Reread] = field(default_factory=dict)
    files: int = 0
    skipped: Skipped = field(default_factory=Skipped)
    unknown_rows: int = 0
    undated: int = 0
    """Replies left out of a period because they have no time."""
    errors: list[FileError] = field(default_factory=list)


@dataclass(frozen=True)
class Period:
    start: float | None = None
    end: float | None = None

    def __contains__(self, time: float | None) -> bool:
        if time is None:
            return self.start is None and self.end is None
        return (self.start is None or self.start <= time) and (self.end is None or time < self.end)


def find_files(directory: Path) -> list[Path]:
    """Transcripts and logs, with the file in which the client records its compaction calls."""
    found = (Path(folder, name) for folder, _, names in os.walk(directory) for name in names)
    return sorted(path for path in found if path.name.endswith((".jsonl", ".ndjson", ".jsonl.record")))


def collect(
    paths: list[Path], scope: Scope, period: Period, pricer: Pricer, progress: Callable[[int, int], None]
) -> Collection:
    # A sub-agent's file can replay its parent's replies, which are the parent's.
    paths = sorted(
        {os.path.realpath(path): path for path in paths}.values(), key=lambda path: "subagents" in path.parts
    )
    collection = Collection(files=len(paths))
    known: dict[str, Reply] = {}
    for path, usage in _read_all(paths, scope, progress):
        collection.skipped.merge(usage.skipped)
        collection.unknown_rows += usage.unknown_rows
        if usage.error:
            collection.errors.append(FileError(path.as_posix(), usage.error))
        for conversation in usage.conversations:
            counted = [_count(reply, known, period, collection) for reply in conversation.replies]
            _charge_rereads(conversation, counted, pricer, collection.rereads)
        if len(collection.rereads) > 2 * _KEPT_RESULTS:
            costliest = sorted(collection.rereads.items(), key=lambda item: rank(item[1]))
            collection.rereads = dict(costliest[:_KEPT_RESULTS])
    return collection


def rank(reread: Reread) -> tuple[float, int]:
    return -reread.cost, -reread.count * reread.result.tokens


def _count(reply: Reply, known: dict[str, Reply], period: Period, collection: Collection) -> bool:
    first = known.setdefault(reply.id, reply) if reply.id else reply
    if first is not reply:
        first.absorb(reply)
        return False
    if reply.time not in period:
        collection.undated += reply.time is None
        return False
    collection.replies.append(reply)
    return True


def _charge_rereads(
    conversation: Conversation, counted: list[bool], pricer: Pricer, rereads: dict[str, Reread]
) -> None:
    """A result is written by the next request, and read by each one after that until a compaction."""
    if not conversation.results:
        return
    replies = conversation.replies
    later = [(0, 0.0)] * (len(replies) + 1)
    for index in range(len(replies) - 1, 0, -1):
        reply = replies[index]
        if not reply.compacted:
            count, price = later[index]
            prices = pricer.prices(reply) if counted[index] else None
            later[index - 1] = (count + counted[index], price + (prices.read if prices else 0))
    for result in conversation.results:
        count, price = later[result.position]
        if count and not replies[result.position].compacted:
            reread = rereads.get(result.id) or rereads.setdefault(result.id, Reread(result))
            reread.count += count
            reread.cost += price * result.tokens / 1e6


def _read_all(
    paths: list[Path], scope: Scope, progress: Callable[[int, int], None]
) -> Iterator[tuple[Path, FileUsage]]:
    sizes = {path: path.stat().st_size if os.path.exists(path) else 0 for path in paths}
    total, done = sum(sizes.values()), 0
    batches: list[list[Path]] = []
    room = 0
    for path, size in sizes.items():
        if room <= 0:
            batches.append([])
            room = _BATCH_BYTES
        batches[-1].append(path)
        room -= size
    workers = min(os.cpu_count() or 1, _MOST_WORKERS, len(batches)) if total >= _PARALLEL_BYTES else 1
    decode = msgspec.msgpack.Decoder(list[FileUsage]).decode
    for batch, packed in zip(batches, _map(partial(_read_batch, scope), batches, workers), strict=True):
        yield from zip(batch, decode(packed), strict=True)
        done += sum(map(sizes.__getitem__, batch))
        progress(done, total)


def _read_batch(scope: Scope, paths: list[Path]) -> bytes:
    return msgspec.msgpack.encode([read_file(path, scope) for path in paths])


def _map(read: Callable[[list[Path]], bytes], batches: list[list[Path]], workers: int) -> Iterator[bytes]:
    if workers < 2:
        yield from map(read, batches)
        return
    from concurrent.futures import ProcessPoolExecutor

    # Ctrl-C is the parent's to report.
    pool = ProcessPoolExecutor(workers, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))
    try:
        yield from pool.map(read, batches)
    finally:
        pool.shutdown(cancel_futures=True)
