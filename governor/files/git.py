"""What git knows: ignored files, and the tree of a commit or of the index, read without touching the work tree."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from prefixlint.core.documents import Unreadable
from prefixlint.core.errors import UsageError
from prefixlint.core.git import GIT, ask_git

from .tree import Entry, Tree


def ignored_paths(root: Path) -> frozenset[str]:
    """Return the untracked files and folders that git ignores, relative to the root."""
    listing = ask_git(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory") or ""
    return frozenset(name.rstrip("/") for name in listing.split("\0")) - {"", "."}


class _Blob(NamedTuple):
    entry: Entry
    name: str
    size: int | None
    repository: tuple[str, ...]
    """The options that point git at the submodule which holds it."""


class CommitTree(Tree):
    """A commit's files, with its submodules at their recorded commits. What `on_disk` accepts comes from the disk."""

    def __init__(self, root: Path, commit: str | None, on_disk: Callable[[Path], bool]) -> None:
        super().__init__(root)
        self._on_disk = on_disk
        self._blobs: dict[str, _Blob] = {}
        self._folders: dict[str, list[str]] = {"": []}
        self._missing: set[str | None] = set()
        self._readers: dict[tuple[str, ...], subprocess.Popen[bytes]] = {}
        if commit and not self._add_tree(commit):
            raise UsageError(f"git cannot list the files of {commit}")

    def _add_tree(self, commit: str, prefix: str = "") -> bool:
        repository = (f"--git-dir={self.root / prefix / '.git'}",) if prefix else ()
        listing = ask_git(self.root, *repository, "ls-tree", "-r", "-l", "-z", *["--full-tree"] * bool(prefix), commit)
        for line in (listing or "").split("\0")[:-1]:
            facts, path = line.split("\t", 1)
            mode, _, name, size = facts.split()
            self._add(prefix + path, mode, name, int(size) if size.isdigit() else None, repository)
        return listing is not None

    def _add(self, path: str, mode: str, name: str, size: int | None, repository: tuple[str, ...] = ()) -> None:
        self._add_name(path)
        if mode == "160000":
            self._folders[path] = []
            self._missing |= set() if self._add_tree(name, f"{path}/") else {path}
        else:
            self._blobs[path] = _Blob("link" if mode == "120000" else "file", name, size, repository)

    def _add_name(self, path: str) -> None:
        folder, _, base = path.rpartition("/")
        if folder not in self._folders:
            self._folders[folder] = []
            self._add_name(folder)
        self._folders[folder].append(base)

    def _key(self, path: Path) -> str | None:
        depth = len(self.root.parts)
        return "/".join(path.parts[depth:]) if path.parts[:depth] == self.root.parts else None

    def _blob(self, path: Path) -> _Blob | None:
        return self._blobs.get(self._key(path) or "")

    def listing(self) -> list[str]:
        return [path for path, blob in self._blobs.items() if not blob.repository]

    def is_empty_submodule(self, folder: Path) -> bool:
        return self._key(folder) in self._missing

    def entry(self, path: Path) -> Entry | None:
        if blob := self._blob(path):
            return blob.entry
        if self._key(path) in self._folders:
            return "folder"
        return super().entry(path) if self._on_disk(path) else None

    def names(self, folder: Path) -> list[str]:
        key = self._key(folder)
        committed = self._folders.get(key, []) if key is not None else []
        present = super().names(folder) if folder.is_dir() or key in self._missing else []
        return list({*committed, *(name for name in present if self._on_disk(folder / name))})

    def size(self, file: Path) -> int:
        blob = self._blob(file)
        return super().size(file) if blob is None else len(self._content(file)) if blob.size is None else blob.size

    def _link_target(self, link: Path) -> str:
        return os.fsdecode(self._content(link)) if self._blob(link) else super()._link_target(link)

    def _content(self, file: Path) -> bytes:
        blob = self._blob(file)
        if blob is None:
            return super()._content(file)
        if blob.repository not in self._readers:
            command, pipe = [*GIT, *blob.repository, "cat-file", "--batch"], subprocess.PIPE
            self._readers[blob.repository] = subprocess.Popen(command, cwd=self.root, stdin=pipe, stdout=pipe)
        reader = self._readers[blob.repository]
        assert reader.stdin and reader.stdout
        reader.stdin.write(f"{blob.name}\n".encode())
        reader.stdin.flush()
        header = reader.stdout.readline().split()
        if len(header) != 3:
            raise Unreadable("its content is missing from this clone", file)
        return reader.stdout.read(int(header[2]) + 1)[:-1]

    def close(self) -> None:
        while self._readers:
            self._readers.popitem()[1].communicate()


class StagedTree(CommitTree):
    """The files that `git commit` would record now."""

    def __init__(self, root: Path) -> None:
        super().__init__(root, None, lambda path: False)
        listing = ask_git(root, "ls-files", "--stage", "-z")
        if listing is None:
            raise UsageError("--staged needs a git repository")
        for line in listing.split("\0")[:-1]:
            facts, path = line.split("\t", 1)
            mode, name, _ = facts.split()
            self._add(path, mode, name, None)
