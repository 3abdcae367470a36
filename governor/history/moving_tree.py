"""A commit's tree that steps forward through history, and knows when a step can have changed the floor."""

from collections.abc import Iterable
from pathlib import Path

from ..files.git import CommitTree
from ..files.tree import Entry
from .log import FileChange

_ABSENT = "000000"


class MovingTree(CommitTree):
    """It notes what a measurement asks of it. A commit that changes none of the answers needs no new measurement."""

    def __init__(self, root: Path, commit: str | None) -> None:
        super().__init__(root, commit, lambda path: False)
        self._looked_up: set[str | None] = set()
        self._listed: set[str | None] = set()
        self._read: set[str | None] = set()
        self._contents: dict[str, bytes] = {}

    def advance(self, changes: Iterable[FileChange]) -> bool:
        """Apply one commit. Return whether the floor must be measured again. Submodules are not followed."""
        is_stale = False
        # Deletions come first, because a file can take the place of a folder.
        for change in sorted(changes, key=lambda change: change.mode != _ABSENT):
            is_stale |= change.path in self._read
            if change.old_mode == change.mode:
                blob = self._blobs[change.path]
                self._blobs[change.path] = blob._replace(name=change.blob, size=None)
                continue
            touched = self._remove(change.path) if change.old_mode != _ABSENT else []
            if change.mode != _ABSENT:
                touched += [path for path in _with_parents(change.path) if path not in self._folders]
                self._add(change.path, change.mode, change.blob, None)
            is_stale |= any(path in self._looked_up or path.rpartition("/")[0] in self._listed for path in touched)
        if is_stale:
            self.forget()
            self._looked_up, self._listed, self._read = set(), set(), set()
        return is_stale

    def _remove(self, path: str) -> list[str]:
        """Return the path, and the folders that go with it because they are now empty."""
        del self._blobs[path]
        removed = []
        for gone in _with_parents(path):
            if self._folders.get(gone):
                break
            self._folders.pop(gone, None)
            folder, _, name = gone.rpartition("/")
            self._folders[folder].remove(name)
            removed.append(gone)
        return removed

    def entry(self, path: Path) -> Entry | None:
        self._looked_up.add(self._key(path))
        return super().entry(path)

    def names(self, folder: Path) -> list[str]:
        self._listed.add(self._key(folder))
        return (
            list(self._folders.get(self._key(folder) or "", ()))
            if not self.is_empty_submodule(folder)
            else super().names(folder)
        )

    def size(self, file: Path) -> int:
        self._read.add(self._key(file))
        return super().size(file)

    def _content(self, file: Path) -> bytes:
        self._read.add(self._key(file))
        blob = self._blob(file)
        if blob is None:
            return super()._content(file)
        if blob.name not in self._contents:
            self._contents[blob.name] = super()._content(file)
        return self._contents[blob.name]


def _with_parents(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(len(parts), 0, -1)]
