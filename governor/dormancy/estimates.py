"""Manifests' sizes without a tokenizer, remembered while their content stays the same."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from prefixlint.core.documents import Unreadable
from prefixlint.core.errors import UsageError

from ..lock import LOCK_PATH, parse_lock
from ..manifest import Manifest
from .signs import canonical

_log = logging.getLogger("prefixlint")
_pack = msgspec.msgpack.Encoder(enc_hook=str).encode  # far faster than the JSON that the formula measures


class Estimates:
    def __init__(self, root: Path) -> None:
        self._known: dict[str, tuple[bytes, int]] = {}
        self._indexed: dict[str, int] = {}
        try:
            entries = parse_lock((root / LOCK_PATH).read_bytes()).manifests
            self._indexed = {canonical(name): entry.estimated_tokens for name, entry in entries.items()}
        except (FileNotFoundError, NotADirectoryError):
            pass
        except (OSError, Unreadable, UsageError) as error:
            _log.warning("prefixlint: the estimates in %s are not used: %s", LOCK_PATH, error)

    def of(self, item_id: str, manifest: Mapping[str, Any]) -> int:
        declared = manifest.get("estimatedTokens")
        if type(declared) is int and declared >= 0:
            return declared
        try:
            content = _pack(manifest)
        except (TypeError, ValueError, OverflowError, RecursionError):
            return self._work_out(item_id, manifest)
        if item_id not in self._known or self._known[item_id][0] != content:
            self._known[item_id] = content, self._work_out(item_id, manifest)
        return self._known[item_id][1]

    def _work_out(self, item_id: str, manifest: Mapping[str, Any]) -> int:
        try:
            return Manifest.parse(manifest).estimate(self._indexed.get(item_id))
        except (ValueError, RecursionError) as error:
            _log.warning("prefixlint: %r is counted as 0 tokens: %s", item_id, error)
            return 0
