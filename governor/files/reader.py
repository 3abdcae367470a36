"""Files within a scope. What cannot or may not be read is noted, and the rest goes on."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeVar

from prefixlint.core.documents import MAX_DEPTH, Unreadable, load_json
from prefixlint.core.files import is_sidecar
from prefixlint.core.findings import FileError

from ..items import Scope
from .documents import MAX_FILE_BYTES
from .front_matter import Page, parse_page
from .tree import Entry, Tree

_T = TypeVar("_T")
_ALWAYS_PERSONAL = frozenset({"CLAUDE.local.md", "settings.local.json", ".git"})
# The client sorts as a dictionary does: signs in this order, then digits, then letters of either case.
_DICTIONARY_ORDER = {ord(sign): rank for rank, sign in enumerate(" _-,;:!?.'\"()[]{}@*/", 1)}


@dataclass(frozen=True)
class InvalidSettings(FileError):
    """A settings file that its client drops as a whole."""

    line: int = 1


def dictionary_order(name: str) -> tuple[str, str]:
    return name.lower().translate(_DICTIONARY_ORDER), name.swapcase()


def is_within(path: Path, folder: Path) -> bool:
    """`Path.is_relative_to`, several times faster."""
    return path.parts[: len(folder.parts)] == folder.parts


def is_shared(path: Path, root: Path, ignored: frozenset[str]) -> bool:
    """Whether every clone has this path."""
    if not is_within(path, root):
        return False
    parts = path.parts[len(root.parts) :]
    leading = ("/".join(parts[:length]) for length in range(1, len(parts) + 1))
    return _ALWAYS_PERSONAL.isdisjoint(parts) and ignored.isdisjoint(leading)


@dataclass(frozen=True)
class Reader:
    tree: Tree
    ignored: frozenset[str]
    personal: bool
    errors: dict[FileError, None] = field(default_factory=dict)
    """Files that should count and cannot be read, in order and once each."""
    remarks: dict[FileError, None] = field(default_factory=dict)
    """What is left out on purpose, or read otherwise than its author may expect."""

    @property
    def root(self) -> Path:
        return self.tree.root

    def shown(self, path: Path) -> str:
        """Return a path for reports: relative to the root, else to the home folder."""
        if is_within(path, self.root):
            return "/".join(path.parts[len(self.root.parts) :]) or "."
        return f"~/{path.relative_to(Path.home()).as_posix()}" if is_within(path, Path.home()) else path.as_posix()

    def apart(self) -> "Reader":
        """Return a reader of the same files that keeps its errors and remarks to itself."""
        return Reader(self.tree, self.ignored, self.personal)

    def cached(self, key: object, read: "Callable[[Reader], _T]") -> _T:
        """Read once for all clients and folders. Every caller is told of the errors and remarks again."""
        key = (key, self.personal)
        if (known := self.tree.memo.get(key)) is None:
            own = self.apart()
            known = self.tree.memo[key] = (read(own), own.errors, own.remarks)
        value: _T
        value, errors, remarks = known
        if errors or remarks:
            self.errors.update(errors)
            self.remarks.update(remarks)
        return value

    def error(self, path: Path, message: str) -> None:
        self.errors[FileError(self.shown(path), message)] = None

    def remark(self, path: Path, message: str) -> None:
        self.remarks[FileError(self.shown(path), message)] = None

    def scope(self, path: Path) -> Scope:
        return self._scope(path, self.tree.resolve(path) or path)

    def _scope(self, path: Path, real: Path) -> Scope:
        both = {path, real}
        return "shared" if all(is_shared(each, self.root, self.ignored) for each in both) else "personal"

    def locate(self, path: Path) -> Path | None:
        """Return the real path, if there is one and it is in scope."""
        return self.attempt(path, lambda: self._locate(path))

    def _locate(self, path: Path) -> Path | None:
        if not self.personal and not is_within(path, self.root):
            return None
        real = self.tree.resolve(path)
        if real is None:
            if (folder := self.tree.resolve(path.parent)) and self.tree.entry(folder / path.name):
                self.remark(path, "a broken or circular symbolic link")
        elif not self.personal and self._scope(path, real) == "personal":
            if _ALWAYS_PERSONAL.isdisjoint(path.parts[-1:]):
                why = (
                    "git ignores it" if real.is_relative_to(self.root) else "it links to a place outside the repository"
                )
                self.remark(path, f"not counted, as {why}; see --personal")
            return None
        return real

    def file(self, path: Path) -> Path | None:
        real, entry = self._found(path)
        return real if entry == "file" else None

    def folder(self, path: Path) -> Path | None:
        real, entry = self._found(path)
        return real if entry == "folder" else None

    def _found(self, path: Path) -> tuple[Path | None, Entry | None]:
        return self.cached(str(path), lambda own: (real := own.locate(path), own.tree.entry(real) if real else None))

    def names(self, folder: Path) -> frozenset[str]:
        """Return the names in a folder, for a quick look before `file` or `folder`. It notes nothing."""
        key = ("names", str(folder), self.personal)
        if key not in self.tree.memo:
            quiet = self.apart()
            real = quiet.folder(folder)
            self.tree.memo[key] = frozenset((real and quiet.attempt(folder, lambda: self.tree.names(real))) or ())
        names: frozenset[str] = self.tree.memo[key]
        return names

    def present(self, folder: Path, *names: str) -> list[Path]:
        """Return those of these files that a folder has. A name may have slashes."""
        here = self.names(folder)
        if not here:  # the folder may be unreadable, and `file` says so
            return [folder / name for name in names if self.file(folder / name)]
        return [folder / name for name in names if name.partition("/")[0] in here and self.file(folder / name)]

    def children(self, path: Path) -> list[Path]:
        real = self.folder(path)
        names = self.attempt(path, lambda: self.tree.names(real)) if real else None
        return [path / name for name in sorted(names or (), key=dictionary_order)]

    def subfolders(self, path: Path) -> list[Path]:
        return self.cached(("subfolders", path), lambda own: list(filter(own.folder, own.children(path))))

    def walk(self, path: Path, visited: set[Path] | None = None) -> Iterator[Path]:
        """Yield every file below a folder, through links, entering each real folder once."""
        visited = set() if visited is None else visited
        real = self.folder(path)
        if real is None or real in visited:
            return
        if len(path.parts) - len(self.root.parts) > MAX_DEPTH:
            self.error(path, f"nested deeper than the limit of {MAX_DEPTH} folders")
            return
        visited.add(real)
        for child in self.children(path):
            if self.file(child):
                yield child
            else:
                yield from self.walk(child, visited)

    def markdown_files(self, path: Path) -> list[Path]:
        return [file for file in self.walk(path) if file.suffix == ".md"]

    def glob(self, pattern: str, folder: Path | None = None) -> list[Path]:
        """Return the files that match a pattern which starts at a folder, by default the root."""
        paths = [folder or self.root]
        for segment in pattern.replace("\\", "/").split("/"):
            if segment == "**":
                files = [file for path in paths for file in self.walk(path)]
                paths = [*paths, *(file.parent for file in files), *files]
            elif set(segment) & set("*?["):
                paths = [child for path in paths for child in self.children(path) if fnmatchcase(child.name, segment)]
            else:
                paths = [join(path, segment) for path in paths]
            paths = list(dict.fromkeys(paths))
        return [path for path in paths if self.file(path) and not is_sidecar(path.name)]

    def data(self, path: Path, limit: int = MAX_FILE_BYTES) -> bytes | None:
        real = self.file(path)
        return self.attempt(path, lambda: self.tree.read(real, limit)) if real else None

    def text(self, path: Path) -> str | None:
        return self.cached(("text", str(path)), lambda own: own._decoded(path))

    def _decoded(self, path: Path) -> str | None:
        data = self.data(path)
        if data is None:
            return None
        text = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        if "\0" in text:
            self.error(path, "holds NUL bytes, as UTF-16 does, and the client reads it garbled; save it as UTF-8")
        elif text.count("\ufffd") > data.count("\ufffd".encode()):
            self.remark(path, "not UTF-8, so the client loses some of its characters")
        return text

    def page(self, path: Path, parse: Callable[[str], Page] = parse_page) -> Page | None:
        text = self.text(path)
        page = None if text is None else self.attempt(path, lambda: parse(text))
        if page and page.broken:
            self.remark(path, "the front matter is not valid YAML, so the client ignores all its fields")
        return page

    def json_object(self, path: Path, limit: int = MAX_FILE_BYTES) -> dict[str, Any] | None:
        data = self.data(path, limit)
        return self.attempt(path, lambda: _object(load_json(data))) if data and data.strip() else None

    def settings(
        self,
        path: Path,
        load: Callable[[bytes], Any] = load_json,
        fault: Callable[[dict[str, Any]], str | None] = lambda values: None,
    ) -> dict[str, Any]:
        """Return a client's settings, or none if it cannot parse the file or `fault` names a value that it refuses."""
        data = self.data(path)
        try:
            values = _object(load(data)) if data and data.strip() else {}
            cause = fault(values)
        except Unreadable as error:
            cause = str(error)
        if cause:
            self.errors[InvalidSettings(self.shown(path), cause, _line_of(cause, data or b""))] = None
        return {} if cause else values

    def attempt(self, path: Path, read: Callable[[], _T]) -> _T | None:
        try:
            return read()
        except Unreadable as cause:
            self.error(cause.path or path, str(cause))
        except RecursionError:
            self.error(path, "its links or folders are nested too deeply")
        return None


def join(folder: Path, path: str) -> Path:
    """Join as the client does: `~` is the home folder, and `..` is taken before links are."""
    if path.startswith("~/"):
        folder, path = Path.home(), path[2:]
    return Path(os.path.normpath(folder / path))


def _line_of(cause: str, data: bytes) -> int:
    """A parser's message has the line. Ours start with the key, such as `permissions.deny`."""
    if number := re.search(r"\bline (\d+)", cause):
        return int(number[1])
    key = cause.partition(" ")[0].rpartition(".")[2]
    return data.count(b"\n", 0, max(data.find(f'"{key}"'.encode()), 0)) + 1


def _object(document: object) -> dict[str, Any]:
    if not isinstance(document, dict):
        raise Unreadable("expected a JSON object")
    return document
