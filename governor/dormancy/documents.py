"""Our small versioned JSON files."""

import json
import os
from pathlib import Path
from typing import TypeVar

import msgspec

from prefixlint.core.errors import UsageError

from ..settings import require_version

MAX_BYTES = 16 * 2**20

Document = TypeVar("Document", bound=msgspec.Struct)


class NewerFormat(UsageError):
    """Written by a later prefixlint, so neither read nor overwritten."""


def require_inside(root: Path, name: str) -> None:
    if not Path(os.path.realpath(root / name)).is_relative_to(os.path.realpath(root)):
        raise UsageError(f"{name}: a link that leaves the repository is not followed")


def read_limited(path: Path, origin: str) -> bytes:
    if path.exists() and not path.is_file():
        raise UsageError(f"{origin}: not a regular file")
    if path.stat().st_size > MAX_BYTES:
        raise UsageError(f"{origin}: larger than the limit of {MAX_BYTES // 2**20} MB")
    return path.read_bytes()


def decode(data: bytes | str, shape: type[Document], version: int, origin: str) -> Document:
    """Raise `UsageError`, with a message that starts with `origin`, for anything but a document that we can read."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{origin}: not valid JSON: {error}") from None
    found = document.get("version") if isinstance(document, dict) else None
    try:
        require_version(found, version, origin)
    except UsageError as error:
        raise (NewerFormat(error) if isinstance(found, int) and found > version else error) from None
    try:
        return msgspec.convert(document, shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise UsageError(f"{origin}: {error}") from None


def encode(document: msgspec.Struct) -> bytes:
    return msgspec.json.format(msgspec.json.encode(document, order="deterministic")) + b"\n"
