"""A project's files at one moment: in the work tree, in git's index, or in a commit. Nothing is checked out."""

import errno
import os
import re
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from prefixlint.core.errors import UsageError
from prefixlint.core.findings import FileError
from prefixlint.core.git import ask_git, read_blobs, run_git, top_level

from .walking import TOOL_FOLDERS, walk

_T = TypeVar("_T")
Kind = Literal["file", "link", "repository", "absent"]
"""`repository` is a submodule, a nested worktree or a nested clone. `absent` is left out by a sparse checkout."""
_KIND_OF_MODE: dict[str, Kind] = {"120000": "link", "160000": "repository"}
_UNLISTED_FOLDER = re.compile(r"^warning: could not open directory '(.*)': (.*)$", re.M)


@dataclass
class Snapshot:
    root: Path
    entries: dict[str, Kind] = field(default_factory=dict)
    """By path from the root, with forward slashes."""
    errors: list[FileError] = field(default_factory=list)
    is_work_tree: bool = True
    blobs: dict[str, str] = field(default_factory=dict)
    """The object id of each file that may differ from the work tree. The others are read from the disk."""
    _contents: dict[str, bytes] = field(default_factory=dict)

    def has_file(self, path: str) -> bool:
        """The work tree also has the files that git ignores."""
        return os.path.isfile(self.root / path) if self.is_work_tree else self.entries.get(path) in ("file", "link")

    def is_elsewhere(self, path: str) -> bool:
        """Whether the file may exist though we cannot see it: a sparse checkout omits it, or a submodule holds it."""
        parts = path.split("/")
        above = ("/".join(parts[:end]) for end in range(1, len(parts) + 1))
        return any(self.entries.get(place) in ("absent", "repository") for place in above)

    def read(self, path: str, limit: int | None = None) -> bytes:
        """A file's bytes, or OSError. Of a file that is longer than `limit`, one byte more than that is returned."""
        if path in self.blobs:
            self.preload([path])
            if self.blobs[path] not in self._contents:
                raise FileNotFoundError(errno.ENOENT, "its content is missing from this clone", path)
            return self._contents[self.blobs[path]][: None if limit is None else limit + 1]
        with open(os.path.join(self.root, path), "rb") as file:
            is_long = limit is not None and os.fstat(file.fileno()).st_size > limit
            return file.read(limit + 1) if limit is not None and is_long else file.read()

    def preload(self, paths: Iterable[str]) -> None:
        """Ask git once for many files."""
        wanted = {self.blobs[path] for path in paths if path in self.blobs} - self._contents.keys()
        self._contents.update(read_blobs(self.root, wanted))

    def below(self, folder: str) -> "Snapshot":
        """The same snapshot, seen from a folder. Its path ends with a slash, or is empty for the root."""
        errors = [FileError(*pair) for pair in _below(folder, {e.path: e.message for e in self.errors}).items()]
        entries, blobs = _below(folder, self.entries), _below(folder, self.blobs)
        return replace(self, root=self.root / folder, entries=entries, errors=errors, blobs=blobs)


def _below(folder: str, by_path: dict[str, _T]) -> dict[str, _T]:
    return {path[len(folder) :]: value for path, value in by_path.items() if path.startswith(folder)}


def work_tree(root: Path) -> Snapshot:
    """Every tracked file, and every untracked one that git does not ignore."""
    repository = _Repository.around(root)
    index = repository.read_index() if repository else None
    if repository is None or index is None or repository.is_ignored():
        return walked(root)
    snapshot, unsure = Snapshot(repository.top), repository.differences("diff-files")
    for path, entry in index.items():
        is_sure = entry.kind == "repository" or (entry.is_watched and path not in unsure)
        if kind := entry.kind if is_sure else _kind_on_disk(repository.top, path) or entry.if_missing:
            snapshot.entries[path] = kind
    _add_from_disk(snapshot, repository.untracked())
    return snapshot.below(repository.folder)


def walked(root: Path, folder: str = "") -> Snapshot:
    snapshot = Snapshot(root)
    _add_from_disk(snapshot, walk(root, folder))
    return snapshot


def staged(root: Path) -> Snapshot:
    """What `git commit` would record now."""
    repository, index = _required_index(root, "--staged")
    different = repository.differences("diff-files")
    # pre-commit and prek put unstaged edits aside themselves, unless a person runs `--all-files` to have them checked.
    if os.environ.get("PRE_COMMIT") and "GIT_INDEX_FILE" not in os.environ:
        index = {
            path: entry for path, entry in index.items() if path not in different or _kind_on_disk(repository.top, path)
        }
        different = set()
    return repository.snapshot(index, index, different)


def committed(root: Path, commit: str) -> Snapshot:
    repository, index = _required_index(root, "--base")
    listing = repository.ask("ls-tree", "-r", "-z", commit)
    if listing is None:
        raise UsageError(f"git cannot list the files of {commit}")
    tree = {path: _Entry(_KIND_OF_MODE.get(mode, "file"), blob) for (mode, _, blob), path in _rows(listing)}
    return repository.snapshot(tree, index, repository.differences("diff-index", commit))


def _required_index(root: Path, option: str) -> "tuple[_Repository, dict[str, _Entry]]":
    repository = _Repository.around(root)
    if repository is None or (index := repository.read_index()) is None:
        raise UsageError(f"{option} needs a git repository, and `git ls-files` fails in {root}")
    return repository, index


def _add_from_disk(snapshot: Snapshot, listed: Iterable[str | FileError]) -> None:
    for path in listed:
        if isinstance(path, FileError):
            snapshot.errors.append(path)
        elif path.endswith("/"):  # git does not look inside another repository
            snapshot.entries[path[:-1]] = "repository"
        elif kind := _kind_on_disk(snapshot.root, path):
            snapshot.entries[path] = kind


def _kind_on_disk(root: Path, path: str) -> Kind | None:
    try:
        mode = os.lstat(os.path.join(root, path)).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return "file"  # reading it will fail too, and that names the cause
    return "link" if stat.S_ISLNK(mode) else "file" if stat.S_ISREG(mode) else None


def _rows(listing: str) -> Iterator[tuple[list[str], str]]:
    for row in listing.split("\0")[:-1]:
        facts, _, path = row.partition("\t")
        yield facts.split(), path


class _Entry(NamedTuple):
    kind: Kind
    blob: str
    tag: str = "H"
    """From `git ls-files -v`: H is the usual one, S is skip-worktree, and lower case is assume-unchanged."""

    @property
    def is_watched(self) -> bool:
        """Whether git would report an edit to the file."""
        return self.tag == "H"

    @property
    def if_missing(self) -> Kind | None:
        return "absent" if self.tag in "Ss" else None


class _Repository(NamedTuple):
    top: Path
    folder: str
    """The project's place in the repository."""

    @classmethod
    def around(cls, root: Path) -> "_Repository | None":
        top = top_level(root)
        return cls(top, "".join(f"{part}/" for part in root.relative_to(top).parts)) if top else None

    def ask(self, *arguments: str) -> str | None:
        return ask_git(self.top, *arguments, "--", self.folder or ".")

    def read_index(self) -> dict[str, _Entry] | None:
        if (listing := self.ask("ls-files", "-z", "-v", "--stage")) is None:
            return None
        return {
            path: _Entry(_KIND_OF_MODE.get(mode, "file"), blob, tag) for (tag, mode, blob, _), path in _rows(listing)
        }

    def is_ignored(self) -> bool:
        """Whether the whole project lies in an ignored folder, and so is no part of the repository around it."""
        return bool(self.folder) and not self.ask("ls-files", "--cached", "--others", "--exclude-standard")

    def differences(self, command: str, *commit: str) -> set[str]:
        """The paths at which the work tree may differ. Unlike `git diff`, these commands never write to the index."""
        listing = self.ask(command, "-z", "--name-only", "--no-renames", "--ignore-submodules", *commit)
        if listing is None:
            raise UsageError(f"`git {command}` fails in {self.top}")
        return set(listing.split("\0"))

    def untracked(self) -> Iterator[str | FileError]:
        options = ["--others", "--exclude-standard", *(f"--exclude={name}" for name in TOOL_FOLDERS)]
        done = run_git(self.top, "ls-files", "-z", *options, "--", self.folder or ".")
        if done is None:
            raise UsageError(f"`git ls-files --others` fails in {self.top}")
        yield from os.fsdecode(done.stdout).split("\0")[:-1]
        yield from (FileError(*match) for match in _UNLISTED_FOLDER.findall(os.fsdecode(done.stderr)))

    def snapshot(self, tree: dict[str, _Entry], index: dict[str, _Entry], different: set[str]) -> Snapshot:
        snapshot = Snapshot(self.top, is_work_tree=False)
        for path, entry in tree.items():
            indexed = index.get(path, entry)
            is_absent = indexed.if_missing and not os.path.lexists(self.top / path)
            snapshot.entries[path] = "absent" if is_absent else entry.kind
            if snapshot.entries[path] == "file" and (path in different or not indexed.is_watched):
                snapshot.blobs[path] = entry.blob
        return snapshot.below(self.folder)
