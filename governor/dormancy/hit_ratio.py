"""The share of input tokens that this person's recent Claude Code sessions read from the cache. It prices the floor."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from prefixlint.core.transcripts import JsonLines, Project, config_directory

from ..files.documents import mapping

_MAX_BYTES = 16 * 2**20
"""Sessions are read, newest first, until this much has been read."""
_MIN_REQUESTS = 20
_INPUTS = ("cache_read_input_tokens", "cache_creation_input_tokens", "input_tokens")


class _Row(msgspec.Struct):
    cwd: Any = None
    message: Any = None


def recent_hit_ratio(root: Path) -> float | None:
    """Return None if there are too few requests to tell. Two decimals show nothing about how much a person works."""
    project = Project(root)
    requests: dict[str, list[int]] = {}  # by message id, as each block of a reply repeats the reply's usage
    for path in _newest_sessions(project):
        with suppress(OSError):  # reading the uses has already reported a log that cannot be read
            for row in JsonLines(path).rows(msgspec.json.Decoder(_Row).decode):
                message = mapping(row.message)
                counts = [mapping(message.get("usage")).get(key, 0) for key in _INPUTS]
                is_counted = all(type(count) is int and count >= 0 for count in counts) and any(counts)
                if is_counted and isinstance(row.cwd, str) and row.cwd in project:
                    requests[str(message.get("id"))] = counts
    if len(requests) < _MIN_REQUESTS:
        return None
    return round(sum(counts[0] for counts in requests.values()) / sum(map(sum, requests.values())), 2)


def _newest_sessions(project: Project) -> Iterator[Path]:
    slug, sessions = re.sub(r"[^A-Za-z0-9]", "-", str(project.root)), []
    for path in (config_directory() / "projects").glob(f"{slug}*/*.jsonl"):
        with suppress(OSError):
            sessions += [(path.stat().st_mtime, path.stat().st_size, path)] if path.is_file() else []
    room = _MAX_BYTES
    for _, size, path in sorted(sessions, reverse=True):
        if room > 0:
            yield path
        room -= size
