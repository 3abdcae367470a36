"""A request as keyed hashes and lengths, for logs that may not hold prompts."""

import os
import secrets
import warnings
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Annotated, Any

import msgspec

from prefixlint.traffic.bodies import read_body
from prefixlint.traffic.masks import MASKS, masked
from prefixlint.traffic.request import TIERS, Api, Block, Lifetime, NotARequest, Request, Tier, digest

VERSION = 1
VERSION_KEY = "prefixlint_fingerprint"
KEY_VARIABLE = "PREFIXLINT_FINGERPRINT_KEY"

_ROLES = ("", "system", "user", "assistant", "tool")
_KINDS = ("tool", "text", "tool_use", "tool_result", "thinking", "redacted_thinking", "fields")
# Enough to tell reordered keys in a replayed tool call, at a fraction of the cost of all masks.
_HISTORY_MASKS = ("words", "keys")


class _Block(msgspec.Struct, omit_defaults=True):
    tier: Tier
    where: str
    kind: str
    hash: str
    length: Annotated[int, msgspec.Meta(ge=0, le=2**40)]
    role: str = ""
    name: str = ""
    marker: Lifetime | None = None
    media: bool = False
    masks: dict[str, str] = {}


class _Fingerprint(msgspec.Struct, omit_defaults=True):
    prefixlint_fingerprint: int
    key_id: str
    api: Api
    model: str
    blocks: list[_Block]
    options: dict[str, str] = {}
    automatic: Lifetime | None = None
    explicit_only: bool = False
    server_history: bool = False


def fingerprint(body: object, key: str | bytes | None = None) -> dict[str, Any]:
    """Return a JSON-ready record of a request body that holds none of its text. `prefixlint diff` reads logs of them.

    Only records made with the same key can be compared. It defaults to `$PREFIXLINT_FINGERPRINT_KEY`, else to a
    random one that is kept in the user's configuration directory. Raises ValueError if `body` is no request.
    """
    key = key or os.environ.get(KEY_VARIABLE) or _machine_key(_key_file())
    secret = blake2b(key.encode() if isinstance(key, str) else key).digest()
    request = read_body(body)
    record = _Fingerprint(
        VERSION,
        digest("key id", secret),
        request.api,
        request.model,
        [_hidden(block, secret) for block in request.blocks],
        {name: digest(value, secret) for name, value in request.options.items()},
        request.automatic,
        request.explicit_only,
        request.server_history,
    )
    return dict(msgspec.to_builtins(record))


def _hidden(block: Block, secret: bytes) -> _Block:
    masks = MASKS if block.tier != "messages" else _HISTORY_MASKS if block.kind == "tool_use" else ()
    return _Block(
        block.tier,
        block.where,
        block.kind if block.kind in _KINDS else "other",
        digest(block.digest, secret),
        block.size,
        block.role if block.role in _ROLES else "user",
        block.name and digest(block.name, secret),
        block.marker,
        block.media,
        {name: digest(masked(name, block.text or ""), secret)[:10] for name in masks},
    )


def read_fingerprint(value: dict[str, Any]) -> Request:
    if value[VERSION_KEY] != VERSION:
        found = value[VERSION_KEY]
        raise NewerFingerprint(f"a fingerprint of version {found!r}, but this prefixlint reads version {VERSION}")
    try:
        record = msgspec.convert(value, _Fingerprint)
    except msgspec.ValidationError as error:
        raise NotARequest(f"a damaged fingerprint: {error}") from None
    blocks = [
        Block(b.tier, b.where, b.role, b.kind, b.hash, b.length, None, b.name, b.marker, b.media, b.masks)
        for b in sorted(record.blocks, key=lambda block: TIERS.index(block.tier))
    ]
    return Request(
        record.api,
        record.model,
        blocks,
        options=record.options,
        automatic=record.automatic,
        explicit_only=record.explicit_only,
        server_history=record.server_history,
        key_id=record.key_id or "unnamed",
    )


class NewerFingerprint(NotARequest):
    """No line of such a log can be trusted, so the whole file is refused."""


def _key_file() -> Path:
    from platformdirs import user_config_path

    return user_config_path("prefixlint") / "fingerprint.key"


@cache
def _machine_key(file: Path) -> str:
    from tempfile import TemporaryDirectory

    key = secrets.token_hex(32)
    try:
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=file.parent) as folder:
                draft = Path(folder, "key")
                draft.touch(0o600)
                draft.write_text(key)
                with suppress(FileExistsError):  # workers that start together must end up with one key
                    os.link(draft, file)
        return file.read_text().strip() or key
    except OSError as error:
        warnings.warn(f"set {KEY_VARIABLE}, or fingerprints match only within this process: {error}", stacklevel=3)
        return key
