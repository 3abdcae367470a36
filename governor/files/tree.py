"""A folder tree whose links we follow ourselves, so that a commit and a Windows checkout read like the disk."""

import os
import re
import stat
from pathlib import Path
from typing import Any, Literal

from prefixlint.core.documents import Unreadable
from prefixlint.core.git import ask_git

from .documents import MAX_FILE_BYTES

Entry = Literal["file", "folder", "link"]

EMPTY_SUBMODULE = "it is a submodule that is not checked out; run `git submodule update --init`"

_MAX_LINKS = 40
_MAX_LINK_BYTES = 400
_LINK_TEXT = re.compile(rb"[^\s\x00@#:](?:[^\r\n\x00:]*[^\s\x00:])?")


class Tree:
    """The disk. Paths are absolute, and all but `resolve` take one that it returned."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._resolved: dict[Path, Path | None] = {root: root}
        self._hollow: dict[Path, bool] = {}
        self.memo: dict[object, Any] = {}
        """What `Reader.cached` has read. A tree is a snapshot: open a new one after a file changes."""

    def forget(self) -> None:
        """Drop all that has been read, for a tree whose files have changed."""
        self._resolved, self._hollow, self.memo = {self.root: self.root}, {}, {}

    def listing(self) -> list[str]:
        """Return the project's files as paths from the root, without those that git ignores."""
        listed = ask_git(self.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return listed.split("\0")[:-1] if listed else _walked(self.root)

    def has_looked_at(self, path: Path) -> bool:
        return path in self._resolved

    def is_empty_submodule(self, folder: Path) -> bool:
        if folder not in self._hollow:
            self._hollow[folder] = self.root in folder.parents and _is_empty(folder) and self._is_submodule(folder)
        return self._hollow[folder]

    def _is_submodule(self, folder: Path) -> bool:
        name = folder.relative_to(self.root).as_posix()
        staged = ask_git(self.root, "ls-files", "-z", "--stage", "--", name) or ""
        return staged.startswith("160000") and staged.endswith(f"\t{name}\0")

    def entry(self, path: Path) -> Entry | None:
        try:
            mode = os.lstat(path).st_mode
        except (OSError, ValueError) as error:
            if isinstance(error, PermissionError):
                raise Unreadable(error.strerror, path) from None
            return None
        # A pipe or a device would block the read, so it counts as absent.
        return (
            "link" if stat.S_ISLNK(mode) else "folder" if stat.S_ISDIR(mode) else "file" if stat.S_ISREG(mode) else None
        )

    def names(self, folder: Path) -> list[str]:
        if self.is_empty_submodule(folder):
            raise Unreadable(EMPTY_SUBMODULE, folder)
        try:
            return os.listdir(folder)
        except OSError as error:
            raise Unreadable(error.strerror) from None

    def size(self, file: Path) -> int:
        return os.lstat(file).st_size

    def read(self, file: Path, limit: int = MAX_FILE_BYTES) -> bytes:
        if self.size(file) > limit:
            raise Unreadable(f"larger than the limit of {limit // 2**20} MiB")
        return self._content(file)

    def resolve(self, path: Path, links_left: int = _MAX_LINKS) -> Path | None:
        """Return the real path, or None where nothing is there or links run in a circle."""
        if path not in self._resolved:
            self._resolved[path] = self._resolve(path, links_left)
        return self._resolved[path]

    def _resolve(self, path: Path, links_left: int) -> Path | None:
        if path.parent == path:
            return path
        folder = self.resolve(path.parent, links_left)
        if folder is None or path.name == "..":
            return folder and folder.parent
        path = folder / path.name
        entry = self.entry(path)
        if entry is None and self.is_empty_submodule(folder):
            raise Unreadable(EMPTY_SUBMODULE, folder)
        if entry == "folder" or entry is None:
            return entry and path
        target = self._link_target(path) if entry == "link" else self._link_as_text(path)
        if target is None:
            return path
        return self.resolve(folder / target, links_left - 1) if links_left else None

    def _link_as_text(self, file: Path) -> str | None:
        """Without symlink support, git writes a link as a file that holds its target and no line end."""
        if self.size(file) > _MAX_LINK_BYTES or not file.is_relative_to(self.root):
            return None
        data = self._content(file)
        if not _LINK_TEXT.fullmatch(data):
            return None
        target = data.decode(errors="replace")
        is_path = target.startswith("../") or self.entry(Path(os.path.normpath(file.parent / target))) is not None
        return target if is_path and target != file.name else None

    def _link_target(self, link: Path) -> str:
        return os.readlink(link)

    def _content(self, file: Path) -> bytes:
        try:
            return file.read_bytes()
        except OSError as error:
            raise Unreadable(error.strerror, file) from None


def _is_empty(folder: Path) -> bool:
    try:
        with os.scandir(folder) as entries:
            return next(entries, None) is None
    except OSError:
        return False


def _walked(root: Path) -> list[str]:
    """List a folder that git does not know. Other repositories inside it are other projects."""
    paths: list[str] = []
    for folder, folders, files in os.walk(root):
        prefix = "".join(f"{part}/" for part in Path(folder).relative_to(root).parts)
        if prefix and ".git" in (*folders, *files):
            folders.clear()
            continue
        paths += [prefix + name for name in (*files, *folders)]
        # The names in a hidden folder show which client it configures. What lies deeper does not matter.
        folders[:] = [] if "/." in f"/{prefix}" else [name for name in folders if name != "node_modules"]
    return paths
