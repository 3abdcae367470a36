"""Read many files, on several cores where that pays, and count each reply once."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import msgspec

from prefixlint.core.findings import FileError
from prefixlint.core.transcripts import Skipped
from prefixlint.traffic.logs.files import LogFile
from prefixlint.traffic.usage.digests import Digest, DigestCache, Stamp
from prefixlint.traffic.usage.records import Conversation, Reply, Scope, Summary
from prefixlint.traffic.usage.tallies import Summarizer

_CACHED_BYTES = 16 * 2**20
_PARALLEL_BYTES = 64 * 2**20
_BATCH_BYTES = 32 * 2**20
_Progress = Callable[[int, int], None]


@dataclass
class Collection:
    summary: Summary = field(default_factory=Summary)
    files: int = 0
    skipped: Skipped = field(default_factory=Skipped)
    unknown_usage: Skipped = field(default_factory=Skipped)
    unknown_rows: int = 0
    uncounted: int = 0
    errors: list[FileError] = field(default_factory=list)


def collect(
    logs: list[LogFile], scope: Scope, summarizer: Summarizer, progress: _Progress, *, use_cache: bool
) -> Collection:
    stamps = _distinct(logs)
    # OpenCode's database can change in its journal alone, which its own stamp does not show.
    use_cache &= sum(stamp[0] for stamp in stamps.values()) >= _CACHED_BYTES and scope.client != "opencode"
    question = scope.providers, scope.period, scope.client, summarizer.by, summarizer.compare_at, os.getcwd()
    cache = DigestCache(question, scope.project) if use_cache else None
    digests = {log: found for log, stamp in stamps.items() if cache and (found := cache.get(log.path, stamp))}
    if unread := {log: stamp[0] for log, stamp in stamps.items() if log not in digests}:
        for log, digest in _digest_all(unread, partial(_digest_batch, scope, summarizer), progress):
            digests[log] = digest
            if cache and log.content is None and (log.named or digest.reply_ids or not digest.usage.unknown_rows):
                cache.put(log.path, stamps[log], digest)
    if cache:
        cache.save()
    ordered = [digests[log] for log in stamps]
    _recount(_sharing_replies(ordered), summarizer)

    collection = Collection(files=len(stamps))
    for log, digest in zip(stamps, ordered, strict=True):
        collection.summary.merge(digest.summary)
        collection.skipped.merge(digest.usage.skipped)
        collection.unknown_usage.merge(digest.usage.unknown_usage)
        collection.unknown_rows += digest.usage.unknown_rows
        collection.uncounted += digest.usage.uncounted
        if digest.usage.error:
            collection.errors.append(FileError(log.path.as_posix(), digest.usage.error))
    return collection


def _distinct(logs: list[LogFile]) -> dict[LogFile, Stamp]:
    """Each file once. A sub-agent's file can replay its parent's replies, so it comes later."""
    found: dict[object, tuple[LogFile, Stamp]] = {}
    for log in logs:
        try:
            status = log.path.stat()
            key = (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(log.path)
            found[key] = log, (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        except OSError:  # standard input, or a file for which reading will name the cause
            found[log.path] = log, (0, 0, 0)
    return dict(sorted(found.values(), key=lambda file: "subagents" in file[0].path.parts))


def _sharing_replies(digests: list[Digest]) -> list[Digest]:
    seen: set[str] = set()
    repeated: set[str] = set()
    for digest in digests:
        expected = len(seen) + len(digest.reply_ids)
        seen.update(digest.reply_ids)
        if len(seen) < expected:
            repeated.update(digest.reply_ids)
    return [digest for digest in digests if not repeated.isdisjoint(digest.reply_ids)] if repeated else []


def _recount(digests: list[Digest], summarizer: Summarizer) -> None:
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
    sizes: dict[LogFile, int], digest: Callable[[list[LogFile]], bytes], progress: _Progress
) -> Iterator[tuple[LogFile, Digest]]:
    from prefixlint.core.parallel import shared_out

    total, done = sum(sizes.values()), 0
    decode = msgspec.msgpack.Decoder(list[Digest]).decode
    for batch, packed in shared_out(digest, _batches(sizes), is_worth_it=total >= _PARALLEL_BYTES):
        yield from zip(batch, decode(packed), strict=True)
        done += sum(map(sizes.__getitem__, batch))
        progress(done, total)


def _batches(sizes: dict[LogFile, int]) -> list[list[LogFile]]:
    """They get smaller towards the end, so that no process is left alone with a large one."""
    batches: list[list[LogFile]] = []
    room, left = 0, sum(sizes.values())
    for log, size in sizes.items():
        if room <= 0:
            batches.append([])
            room = min(_BATCH_BYTES, left // 6)
        batches[-1].append(log)
        room, left = room - size, left - size
    return batches


def _digest_batch(scope: Scope, summarizer: Summarizer, logs: list[LogFile]) -> bytes:
    from prefixlint.traffic.usage.reader import read_file  # a run that finds everything in the cache never needs it

    digests = []
    for usage in (read_file(log, scope) for log in logs):
        conversations, usage.conversations = usage.conversations, []
        summary = Summary()
        for conversation in conversations:
            summarizer.add(summary, conversation)
        ids = [reply.id for conversation in conversations for reply in conversation.replies if reply.id]
        digests.append(Digest(usage, summary, ids, msgspec.Raw(msgspec.msgpack.encode(conversations))))
    return msgspec.msgpack.encode(digests)
