"""Claude Code's transcripts: where they are, whose they are, and their rows, streamed."""

import io
import json
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from operator import length_hint
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec

from .files import files_below

MAX_LINE_BYTES = 64 * 2**20
"""Twice the largest request that the Messages API takes, as a row can hold a tool's result twice."""
_CHUNK = 2**20
_NAMED_LINES = 20

Row = TypeVar("Row")


def config_directory() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def find_transcripts(directory: Path | None = None) -> list[Path]:
    """Every transcript of every project, sub-agents' included, in a stable order."""
    return files_below(directory or config_directory() / "projects", ".jsonl")


class Project:
    """A repository with its worktrees and subfolders, or a plain folder with its subfolders.

    `row_cwd in project` decides whose a row is: the name of a transcript's folder is lossy.
    """

    def __init__(self, directory: Path) -> None:
        directory = Path(os.path.realpath(directory))
        top = next((folder for folder in (directory, *directory.parents) if os.path.exists(folder / ".git")), directory)
        git = _common_git_directory(top)
        self.root = top if git is None else git.parent if git.name == ".git" else git
        """The same from every worktree, so it can key a project."""
        linked = () if git is None else map(_pointer, git.glob("worktrees/*/gitdir"))
        self._tops = {top, self.root, *(dot_git.parent for dot_git in linked if dot_git)}
        self._verdicts: dict[str, bool] = {}

    def __contains__(self, cwd: str) -> bool:
        if cwd not in self._verdicts:
            self._verdicts[cwd] = os.path.isabs(cwd) and "\0" not in cwd and self._holds(Path(os.path.realpath(cwd)))
        return self._verdicts[cwd]

    def _holds(self, directory: Path) -> bool:
        for folder in (directory, *directory.parents):
            if folder in self._tops:
                return True
            if os.path.isfile(folder / ".git" / "HEAD"):  # a clone inside ours is a project of its own
                return False
        return False


def _common_git_directory(top: Path) -> Path | None:
    if os.path.isdir(top / ".git"):
        return top / ".git"
    private = _pointer(top / ".git")
    return private and (_pointer(private / "commondir") or private)


def _pointer(file: Path) -> Path | None:
    """Follow one of the small files in which git keeps a path."""
    try:
        return Path(os.path.realpath(file.parent / os.fsdecode(file.read_bytes()).removeprefix("gitdir:").strip()))
    except (OSError, ValueError):
        return None


@dataclass
class Skipped:
    """Lines that could not be used: all are counted, and the first few named."""

    count: int = 0
    named: list[str] = field(default_factory=list)

    def add(self, where: str, why: str) -> None:
        self.count += 1
        if len(self.named) < _NAMED_LINES:
            self.named.append(f"{where}: {why}".encode(errors="backslashreplace").decode())

    def merge(self, other: "Skipped") -> None:
        self.count += other.count
        self.named += other.named[: _NAMED_LINES - len(self.named)]


class JsonLines:
    """The complete lines of a JSON Lines file from a byte offset on, in bounded memory.

    `offset` is where the next run should start. It stays ahead of a last line that is still being written.
    A file that is now shorter than the offset is read from its start.
    """

    def __init__(
        self, path: Path, offset: int = 0, skipped: Skipped | None = None, opener: Callable[[], Any] | None = None
    ) -> None:
        """`opener` returns a binary stream to read in place of the file, such as one that decompresses it."""
        self.path = path
        self._open: Callable[[], Any] = opener or partial(io.FileIO, path)
        self.skipped = Skipped() if skipped is None else skipped
        self._start = self._passed_bytes = offset
        self._passed_lines = 0
        self._batch: list[bytes] = []
        self._unread: Iterator[object] = iter(())
        """The rest of the batch's rows. The position is worked out from it, as few rows are asked for theirs."""

    @property
    def number(self) -> int:
        """The current line, counted from where this run began."""
        return self._passed_lines + self._index + 1

    @property
    def line(self) -> bytes:
        return self._batch[self._index] if self._batch else b""

    @property
    def offset(self) -> int:
        return self._passed_bytes + sum(map(len, self._batch[: self._index]))

    @property
    def _index(self) -> int:
        return len(self._batch) - length_hint(self._unread) - 1

    def rows(
        self, decode: Callable[[bytes], Row], decode_all: Callable[[list[bytes]], list[Row]] | None = None
    ) -> Iterator[Row]:
        """Yield what `decode`, such as a `msgspec.json.Decoder(...).decode`, makes of each line. Raises OSError.

        `decode_all` does the same more quickly. It may raise on any odd line, and `decode` then gets them one by one.
        """
        return chain.from_iterable(self._batches(decode, decode_all or (lambda lines: list(map(decode, lines)))))

    def _batches(
        self, decode: Callable[[bytes], Row], decode_all: Callable[[list[bytes]], list[Row]]
    ) -> Iterator[Iterable[Row]]:
        with io.BufferedReader(self._open()) as file:
            encoding = json.detect_encoding(file.peek(4)[:4])
            resumable = encoding not in ("utf-16", "utf-32")  # as PowerShell writes, with a byte order mark
            if self._passed_bytes and resumable and self._passed_bytes <= self.path.stat().st_size:
                file.seek(self._passed_bytes)
            else:
                self._start, self._passed_bytes = 0, len(file.read(3)) if encoding == "utf-8-sig" else 0
            source = file if resumable else _AsUtf8(file, encoding)
            for lines, size in iter(partial(_next_lines, source), None):
                try:
                    rows = decode_all(lines) if resumable else []
                except (msgspec.DecodeError, ValueError, RecursionError):
                    rows = []
                if rows:
                    self._batch = lines
                    self._unread = unread = iter(rows)
                    yield unread
                    self._pass(size)
                    continue
                for line in lines:
                    self._batch = [line]
                    salvaged, whole = self._doubtful(line, decode, source)
                    yield salvaged
                    self._pass(whole if resumable else 0)

    def _pass(self, size: int) -> None:
        self._passed_bytes += size
        self._passed_lines += len(self._batch)
        self._batch = []

    def _doubtful(self, line: bytes, decode: Callable[[bytes], Row], source: "_Source") -> tuple[tuple[Row, ...], int]:
        """The line's row, if it has one, and its size, or zero if it is still being written."""
        size = len(line)
        rows: tuple[Row, ...] = ()
        if size >= MAX_LINE_BYTES and not line.endswith(b"\n"):
            self.skip(f"longer than the limit of {MAX_LINE_BYTES // 2**20} MB")
            while not line.endswith(b"\n") and (line := source.readline(_CHUNK)):
                size += len(line)
        else:
            rows = self._salvage(decode)
        return rows, size if rows or line.endswith(b"\n") else 0

    def _salvage(self, decode: Callable[[bytes], Row]) -> tuple[Row, ...]:
        try:
            return () if self.line.isspace() else (decode_leniently(decode, self.line),)
        except msgspec.ValidationError as error:
            self.skip(f"not the expected shape: {error}")
        except RecursionError:
            self.skip("nested too deeply")
        except (msgspec.DecodeError, ValueError):
            is_old_mac = b"}\r{" in self.line
            self.skip("rows end with a bare carriage return, not a line feed" if is_old_mac else "cut off, or not JSON")
        return ()

    def skip(self, why: str) -> None:
        """Count the current line as unusable."""
        self.skipped.add(f"{self.path} at byte {self.offset}" if self._start else f"{self.path}:{self.number}", why)


class _AsUtf8:
    def __init__(self, file: BinaryIO, encoding: str) -> None:
        self._text = io.TextIOWrapper(file, encoding, errors="replace")

    def read(self, size: int) -> bytes:
        return self._text.read(size).encode()

    def readline(self, size: int) -> bytes:
        return self._text.readline(size).encode()


_Source = BinaryIO | _AsUtf8


def _next_lines(source: _Source) -> tuple[list[bytes], int] | None:
    """Many at once with their size, which is quicker. Only the last can be overlong, and is cut at the limit."""
    if not (chunk := source.read(_CHUNK)):
        return None
    lines = io.BytesIO(chunk).readlines()
    rest = b"" if chunk.endswith(b"\n") else source.readline(max(MAX_LINE_BYTES - len(lines[-1]), 0))
    lines[-1] += rest
    return lines, len(chunk) + len(rest)


def decode_leniently(decode: Callable[[bytes], Row], line: bytes) -> Row:
    try:
        return decode(line)
    except msgspec.ValidationError:
        raise
    except (msgspec.DecodeError, ValueError):
        if not line[-100:].rstrip().endswith(b"}"):
            raise
        # JavaScript cuts strings inside an emoji, and msgspec refuses the half that is left.
        value = json.loads(line.decode("utf-8-sig", "replace"), parse_constant=lambda _: None)
        return decode(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
