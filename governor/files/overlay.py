"""A tree with files that exist only in memory, to measure a floor as it would be after an edit."""

from collections.abc import Mapping
from pathlib import Path

from .tree import Entry, Tree


class OverlayTree(Tree):
    """`added` maps each path to a file's content, or to the target of a link. All else comes from `base`."""

    def __init__(self, base: Tree, added: Mapping[Path, bytes | Path], root: Path | None = None) -> None:
        """A `root` above the base's makes a project that holds the base's root, the added files and nothing else."""
        super().__init__(root or base.root)
        self._base, self._added = base, added
        self._folders: dict[Path, set[str]] = {}
        for path in (*added, base.root):
            for child in (path, *path.parents[:-1]):
                self._folders.setdefault(child.parent, set()).add(child.name)

    def _is_in_base(self, path: Path) -> bool:
        return path.is_relative_to(self._base.root) or not path.is_relative_to(self.root)

    def entry(self, path: Path) -> Entry | None:
        if path in self._added:
            return "link" if isinstance(self._added[path], Path) else "file"
        if path in self._folders:
            return "folder"
        return self._base.entry(path) if self._is_in_base(path) else None

    def names(self, folder: Path) -> list[str]:
        is_real = self._is_in_base(folder) and self._base.entry(folder) == "folder"
        return list({*self._folders.get(folder, ()), *(self._base.names(folder) if is_real else ())})

    def is_empty_submodule(self, folder: Path) -> bool:
        return folder not in self._folders and self._base.is_empty_submodule(folder)

    def size(self, file: Path) -> int:
        return len(self._content(file)) if file in self._added else self._base.size(file)

    def _link_target(self, link: Path) -> str:
        return str(self._added[link]) if link in self._added else self._base._link_target(link)

    def _content(self, file: Path) -> bytes:
        content = self._added.get(file)
        return content if isinstance(content, bytes) else self._base._content(file)
