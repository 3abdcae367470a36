"""Lowered code that the processes of one run hand to each other, so that only one of them parses it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Exchange:
    folder: Path

    def get(self, key: bytes) -> bytes:
        try:
            return (self.folder / key.hex()).read_bytes()
        except OSError:
            return b""

    def put(self, key: bytes, encoded: bytes) -> None:
        scratch = self.folder / str(os.getpid())
        with suppress(OSError):  # a full disk only costs time
            scratch.write_bytes(encoded)
            scratch.replace(self.folder / key.hex())


@contextmanager
def temporary_exchange() -> Iterator[Exchange]:
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="prefixlint-", ignore_cleanup_errors=True) as folder:
        yield Exchange(Path(folder))
