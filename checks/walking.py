"""Lists a folder's files where git cannot, such as in an unpacked archive. `.gitignore` files still apply."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from prefixlint.core.findings import FileError

TOOL_FOLDERS = frozenset(
    {".git", ".hg", "node_modules", "__pycache__", "site-packages", ".tox", ".nox", ".ipynb_checkpoints"}
)
ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})
"""A folder that holds one of these is a virtual environment."""
_MAX_FOLDER_DEPTH = 100

Matcher = Callable[[str], bool | None]
"""True if a path is ignored, False if a `!` pattern lets it back in, None if no pattern matches it."""


def walk(root: Path, folder: str = "", ignores: tuple[Matcher, ...] = ()) -> Iterator[str | FileError]:
    """Yield each file's and link's path from the root, and an error for each folder that cannot be listed."""
    if folder.count("/") > _MAX_FOLDER_DEPTH:
        yield FileError(folder, f"folders are nested over {_MAX_FOLDER_DEPTH} deep")
        return
    try:
        with os.scandir(root / folder) as scan:
            entries = {entry.name: entry for entry in scan}
        if ".gitignore" in entries and entries[".gitignore"].is_file():
            ignores = (_ignore_file(root, folder), *ignores)
    except OSError as error:
        yield FileError(folder or ".", error.strerror or str(error))
        return
    if folder and not ENVIRONMENT_MARKS.isdisjoint(entries):
        return
    for name, entry in entries.items():
        is_folder = entry.is_dir(follow_symlinks=False)
        path = f"{folder}{name}/" if is_folder else f"{folder}{name}"
        is_ignored = next((verdict for ignore in ignores if (verdict := ignore(path)) is not None), False)
        if name not in TOOL_FOLDERS and not is_ignored:
            yield from walk(root, path, ignores) if is_folder else [path]


def matcher(patterns: list[str], folder: str = "") -> Matcher:
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines(patterns)
    return lambda path: spec.check_file(path.removeprefix(folder)).include


def is_pattern(line: str) -> bool:
    try:
        matcher([line])
    except (ValueError, re.error):
        return False
    return True


def _ignore_file(root: Path, folder: str) -> Matcher:
    """Like git, skip a pattern that is not valid."""
    lines = (root / folder / ".gitignore").read_text("utf-8-sig", "replace").split("\n")
    try:
        return matcher(lines, folder)
    except (ValueError, re.error):
        return matcher(list(filter(is_pattern, lines)), folder)
