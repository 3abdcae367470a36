"""The audit log, in JSON Lines."""

import os
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from .decision import Decision

PATH_VARIABLE = "PREFIXLINT_AUDIT_LOG"
MAX_BYTES = 20 * 2**20
_encode_lines = msgspec.json.Encoder().encode_lines


def configured_path(ledger_path: str) -> str:
    chosen = os.path.expanduser(os.environ.get(PATH_VARIABLE, ""))
    return os.path.abspath(chosen or os.path.join(os.path.dirname(ledger_path), "audit.jsonl"))


def append(path: str, decisions: Sequence[Decision]) -> None:
    """One unbuffered write, so that the lines of several processes do not mix. A full log replaces `PATH.1`."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    with open(path, "ab", buffering=0) as file:
        file.write(_encode_lines(decisions))
        full = os.fstat(file.fileno()).st_size > MAX_BYTES
    with suppress(OSError):  # another process has it open, or has just moved it
        if full and os.path.getsize(path) > MAX_BYTES:
            os.replace(path, f"{path}.1")
