"""A folder tree whose links we follow ourselves, so that a commit and a Windows checkout read like the disk."""

import os
import re
import stat
from pathlib import Path
from typing import Literal

from prefixlint.core.documents import Unreadable

from .documents import MAX_FILE_BYTES

Entry = Literal["file", "folder", "link"]

_MAX_LINKS = 40
_MAX_LINK_BYTES = 400
_LINK_TEXT = re.compile(rb"[^\s\x00@#:](?:[^\r\n\x00:]*[^\s\x00:])?")


class Tree:
    """The disk. Paths are absolute, and all but `resolve` take one that it returned."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._resolved: dict[Path, Path | None] = {root: root}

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
