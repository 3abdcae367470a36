"""Read many files, on several cores where that pays, and count each reply once."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import msgspec

from prefixlint.core.files import files_below
from prefixlint.core.findings import FileError
from prefixlint.core.parallel import shared_out
from prefixlint.core.transcripts import Skipped
from prefixlint.traffic.usage.reader import Scope, read_file
from prefixlint.traffic.usage.records import Conversation, FileUsage, Reply, Summary
from prefixlint.traffic.usage.tallies import Summarizer

_PARALLEL_BYTES = 64 * 2**20
_BATCH_BYTES = 32 * 2**20
_Progress = Callable[[int, int], None]


@dataclass
class Collection:
    summary: Summary = field(default_factory=Summary)
    files: int = 0
    skipped: Skipped = field(default_factory=Skipped)
    unknown_rows: int = 0
    errors: list[FileError] = field(default_factory=list)


class _Digest(msgspec.Struct, array_like=True):
    usage: FileUsage
    """Without its conversations."""
    summary: Summary
    """Right unless another file has one of its replies."""
    reply_ids: list[str]
    packed_conversations: bytes


def find_files(directory: Path) -> list[Path]:
    """Transcripts and logs, with the file in which the client records its compaction calls."""
    return files_below(directory, ".jsonl", ".ndjson", ".jsonl.record")


def collect(paths: list[Path], scope: Scope, summarizer: Summarizer, progress: _Progress) -> Collection:
    sizes = _distinct(paths)
    digests: dict[Path, _Digest] = {}
    seen: set[str] = set()
    repeated: set[str] = set()
    for path, digest in _digest_all(sizes, partial(_digest_batch, scope, summarizer), progress):
        digests[path], expected = digest, len(seen) + len(digest.reply_ids)
        seen.update(digest.reply_ids)
        if len(seen) < expected:
            repeated.update(digest.reply_ids)
    if repeated:
        _recount([digests[path] for path in sizes if not repeated.isdisjoint(digests[path].reply_ids)], summarizer)

    collection = Collection(files=len(sizes))
    for path in sizes:
        usage = digests[path].usage
        collection.summary.merge(digests[path].summary)
        collection.skipped.merge(usage.skipped)
        collection.unknown_rows += usage.unknown_rows
        if usage.error:
            collection.errors.append(FileError(path.as_posix(), usage.error))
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


def _recount(digests: list[_Digest], summarizer: Summarizer) -> None:
    """Count a reply that several files hold in the first of them, with the highest counters of any."""
    known: dict[str, Reply] = {}
    marked = []
    for digest in digests:
        digest.summary = Summary()
        for conversation in msgspec.msgpack.decode(digest.packed_conversations, type=list[Conversation]):
            marked.append((digest.summary, conversation, [_is_new(reply, known) for reply in conversation.replies]))
    for summary, conversation, new in marked:
        summarizer.add(summary, conversation, new)


def _is_new(reply: Reply, known: dict[str, Reply]) -> bool:
    first = known.setdefault(reply.id, reply) if reply.id else reply
    if first is not reply:
        first.absorb(reply)
    return first is reply


def _digest_all(
    sizes: dict[Path, int], digest: Callable[[list[Path]], bytes], progress: _Progress
) -> Iterator[tuple[Path, _Digest]]:
    total, done = sum(sizes.values()), 0
    decode = msgspec.msgpack.Decoder(list[_Digest]).decode
    for batch, packed in shared_out(digest, _batches(sizes), is_worth_it=total >= _PARALLEL_BYTES):
        yield from zip(batch, decode(packed), strict=True)
        done += sum(map(sizes.__getitem__, batch))
        progress(done, total)


def _batches(sizes: dict[Path, int]) -> list[list[Path]]:
    """They get smaller towards the end, so that no process is left alone with a large one."""
    batches: list[list[Path]] = []
    room, left = 0, sum(sizes.values())
    for path, size in sizes.items():
        if room <= 0:
            batches.append([])
            room = min(_BATCH_BYTES, left // 6)
        batches[-1].append(path)
        room, left = room - size, left - size
    return batches


def _digest_batch(scope: Scope, summarizer: Summarizer, paths: list[Path]) -> bytes:
    return msgspec.msgpack.encode([_digest(read_file(path, scope), summarizer) for path in paths])


def _digest(usage: FileUsage, summarizer: Summarizer) -> _Digest:
    conversations, usage.conversations = usage.conversations, []
    summary = Summary()
    for conversation in conversations:
        summarizer.add(summary, conversation)
    ids = [reply.id for conversation in conversations for reply in conversation.replies if reply.id]
    return _Digest(usage, summary, ids, msgspec.msgpack.encode(conversations))
