"""What is kept of each file that was read, and the cache that saves reading an unchanged file again."""

import os
import time
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

import msgspec

from prefixlint.core import prices
from prefixlint.core.files import cache_directory, replace_file
from prefixlint.core.transcripts import Project
from prefixlint.traffic.usage.records import FileUsage, Summary

_KEPT_QUESTIONS = 8
Stamp = tuple[int, int, int]
"""A file's size, and when its content and its metadata last changed."""


class Digest(msgspec.Struct, array_like=True):
    usage: FileUsage
    """Without its conversations."""
    summary: Summary
    """Right unless another file has one of its replies."""
    reply_ids: list[str]
    packed_conversations: msgspec.Raw


class DigestCache:
    """One file for each question, as the period, the grouping and the prices all change the sums."""

    def __init__(self, question: object, project: Project | None) -> None:
        here = Path(__file__).parent
        code = [entry.stat().st_ctime_ns for folder in (here, here.parent / "logs") for entry in folder.glob("*.py")]
        key = repr(
            (question, project and project.root, prices.installation(), sorted(code), time.tzname, time.timezone)
        )
        self._file = cache_directory() / "usage" / blake2b(key.encode(errors="replace"), digest_size=12).hexdigest()
        self._project = project
        self._entries: dict[bytes, tuple[Stamp, Digest]] = {}
        self._is_changed = False
        with suppress(OSError, msgspec.DecodeError):
            self._entries = msgspec.msgpack.decode(self._file.read_bytes(), type=dict[bytes, tuple[Stamp, Digest]])

    def get(self, path: Path, stamp: Stamp) -> Digest | None:
        known, digest = self._entries.get(os.fsencode(path), (None, None))
        if digest is None or known != stamp:
            return None
        # A folder joins the project when it becomes one of its worktrees.
        project = self._project
        is_current = project is None or all((cwd in project) == ours for cwd, ours in digest.usage.folders.items())
        return digest if is_current else None

    def put(self, path: Path, stamp: Stamp, digest: Digest) -> None:
        # A reply with no time is priced as of today, which may not hold tomorrow.
        if digest.usage.error is None and all(tally.span for tally in digest.summary.tallies):
            self._entries[os.fsencode(path)], self._is_changed = (stamp, digest), True

    def save(self) -> None:
        if not self._is_changed:
            return
        with suppress(OSError):  # with a read-only home, the next run reads the files again
            self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
            present = {path: entry for path, entry in self._entries.items() if os.path.exists(path)}
            replace_file(self._file, msgspec.msgpack.encode(present))
            for old in sorted(self._file.parent.iterdir(), key=os.path.getmtime)[:-_KEPT_QUESTIONS]:
                old.unlink()
