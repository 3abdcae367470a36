"""Read many files, on several cores where that pays, and count each reply once."""

import os
import signal
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from pathlib import Path

import msgspec

from prefixlint.core.files import files_below
from prefixlint.core.findings import FileError
from prefixlint.core.transcripts import Skipped
from prefixlint.traffic.usage.costs import Pricer
from prefixlint.traffic.usage.reader import Scope, read_file
from prefixlint.traffic.usage.records import FileUsage, Period, Reply
from prefixlint.traffic.usage.rereads import Reread, charge_rereads

_PARALLEL_BYTES = 64 * 2**20
_BATCH_BYTES = 8 * 2**20
_MOST_WORKERS = 3
"""Each costs about 25 MB."""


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


def find_files(directory: Path) -> list[Path]:
    """Transcripts and logs, with the file in which the client records its compaction calls."""
    return files_below(directory, ".jsonl", ".ndjson", ".jsonl.record")


def collect(paths: list[Path], scope: Scope, pricer: Pricer, progress: Callable[[int, int], None]) -> Collection:
    sizes = _distinct(paths)
    collection = Collection(files=len(sizes))
    known: dict[str, Reply] = {}
    for path, usage in _read_all(sizes, scope, progress):
        collection.skipped.merge(usage.skipped)
        collection.unknown_rows += usage.unknown_rows
        if usage.error:
            collection.errors.append(FileError(path.as_posix(), usage.error))
        for conversation in usage.conversations:
            counted = _count(conversation.replies, known, scope.period, collection)
            charge_rereads(conversation, counted, pricer, collection.rereads)
    return collection


def _distinct(paths: list[Path]) -> dict[Path, int]:
    """Each file once, with its size. A sub-agent's file can replay its parent's replies, so it comes later."""
    found: dict[object, tuple[Path, int]] = {}
    for path in paths:
        try:
            status = path.stat()
            found[(status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)] = path, status.st_size
        except OSError:  # reading it will name the cause
            found[path] = path, 0
    return dict(sorted(found.values(), key=lambda file: "subagents" in file[0].parts))


def _count(replies: list[Reply], known: dict[str, Reply], period: Period, collection: Collection) -> list[bool]:
    """Add the replies that are new and in the period, and say which those are."""
    counted, bounded = [], period != Period()
    for reply in replies:
        first = known.setdefault(reply.id, reply) if reply.id else reply
        if first is not reply:
            first.absorb(reply)
        elif bounded and reply.time is None:
            collection.undated += 1
        counted.append(first is reply and (not bounded or reply.time in period))
    collection.replies += compress(replies, counted)
    return counted


def _read_all(
    sizes: dict[Path, int], scope: Scope, progress: Callable[[int, int], None]
) -> Iterator[tuple[Path, FileUsage]]:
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
