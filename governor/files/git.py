"""What git knows: ignored files, and a commit's tree, read without touching the work tree."""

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


def commit_of(root: Path, ref: str) -> str | None:
    found = ask_git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    return found and found.strip()


def fork_point(root: Path, ref: str) -> str:
    """Return the commit at which this branch left `ref`, so that later work on `ref` is not held against it."""
    commit = commit_of(root, ref)
    if commit is None:
        raise UsageError(f"--base: git knows no commit {ref!r} here; in a shallow clone, fetch it first")
    return (ask_git(root, "merge-base", commit, "HEAD") or commit).strip()


class _Blob(NamedTuple):
    entry: Entry
    name: str
    size: int


class CommitTree(Tree):
    """A commit's files. What no commit holds (submodules, and whatever `on_disk` accepts) comes from the disk."""

    def __init__(self, root: Path, commit: str | None, on_disk: Callable[[Path], bool]) -> None:
        super().__init__(root)
        self._on_disk = on_disk
        self._blobs: dict[str, _Blob] = {}
        self._folders: dict[str, list[str]] = {"": []}
        self._submodules: list[Path] = []
        self._reader: subprocess.Popen[bytes] | None = None
        listing = ask_git(root, "ls-tree", "-r", "-t", "-l", "-z", commit) if commit else ""
        if listing is None:
            raise UsageError(f"git cannot list the files of {commit}")
        for line in listing.split("\0")[:-1]:
            self._add(*line.split("\t", 1))

    def _add(self, facts: str, path: str) -> None:
        mode, kind, name, size = facts.split()
        if path.endswith("/"):  # the folders above a root that is not git's top level
            return
        folder, _, base = path.rpartition("/")
        self._folders.setdefault(folder, []).append(base)
        if kind == "commit":
            self._submodules.append(self.root / path)
        elif kind == "blob":
            self._blobs[path] = _Blob("link" if mode == "120000" else "file", name, int(size) if size.isdigit() else 0)

    def _key(self, path: Path) -> str | None:
        return "/".join(path.relative_to(self.root).parts) if path.is_relative_to(self.root) else None

    def _blob(self, path: Path) -> _Blob | None:
        return self._blobs.get(self._key(path) or "")

    def _is_uncommitted(self, path: Path) -> bool:
        return self._on_disk(path) or any(path.is_relative_to(folder) for folder in self._submodules)

    def entry(self, path: Path) -> Entry | None:
        if blob := self._blob(path):
            return blob.entry
        if self._key(path) in self._folders:
            return "folder"
        return super().entry(path) if self._is_uncommitted(path) else None

    def names(self, folder: Path) -> list[str]:
        key = self._key(folder)
        committed = self._folders.get(key, []) if key is not None else []
        present = super().names(folder) if folder.is_dir() else []
        return list({*committed, *(name for name in present if self._is_uncommitted(folder / name))})

    def size(self, file: Path) -> int:
        return blob.size if (blob := self._blob(file)) else super().size(file)

    def _link_target(self, link: Path) -> str:
        return os.fsdecode(self._content(link)) if self._blob(link) else super()._link_target(link)

    def _content(self, file: Path) -> bytes:
        blob = self._blob(file)
        if blob is None:
            return super()._content(file)
        if self._reader is None:
            command = [*GIT, "cat-file", "--batch"]
            self._reader = subprocess.Popen(command, cwd=self.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._reader.stdin and self._reader.stdout
        self._reader.stdin.write(f"{blob.name}\n".encode())
        self._reader.stdin.flush()
        header = self._reader.stdout.readline().split()
        if len(header) != 3:
            raise Unreadable("its content is missing from this clone", file)
        return self._reader.stdout.read(int(header[2]) + 1)[:-1]

    def close(self) -> None:
        if self._reader is not None:
            self._reader.communicate()
