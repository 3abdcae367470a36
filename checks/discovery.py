"""Which files of a snapshot make up the project. The engine lists and reads files only through `Discovery`."""

import os
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from prefixlint.core.errors import UsageError
from prefixlint.core.files import is_sidecar
from prefixlint.core.findings import FileError

from . import notebooks
from .frontends import LANGUAGE_OF_SUFFIX
from .snapshots import Kind, Snapshot, walked
from .walking import ENVIRONMENT_MARKS, TOOL_FOLDERS, is_pattern, matcher

_TEST_FOLDERS = frozenset({"tests", "test", "__tests__", "__mocks__"})
_TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py|conftest\.py|tests\.py|.*(\.spec|[._-]test)\.[cm]?[jt]sx?")
_REASON_OF_KIND = {"repository": "other repositories", "absent": "files that are not checked out"}
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


@dataclass
class Discovery:
    """It can be pickled, so worker processes read the same bytes."""

    snapshot: Snapshot
    sources: dict[str, str] = field(default_factory=dict)
    """Each source file's language, by its path from the root."""
    all_paths: set[str] = field(default_factory=set)
    """The source files, and the others that the checked code may read, such as templates."""
    skipped: Counter[str] = field(default_factory=Counter)
    errors: list[FileError] = field(default_factory=list)
    notebooks: "dict[str, notebooks.Notebook]" = field(default_factory=dict)

    @property
    def root(self) -> Path:
        return self.snapshot.root

    def read(self, path: str, limit: int | None = None) -> bytes:
        """A file's bytes, or OSError; over `limit`, only one byte more than that. A notebook gives Python source."""
        return self.notebooks[path].source if path in self.notebooks else self.snapshot.read(path, limit)

    def drop(self, paths: set[str]) -> None:
        self.all_paths -= paths
        self.sources = {path: language for path, language in self.sources.items() if path not in paths}

    def placeholder_kind(self, path: str) -> str:
        """Name the kind of a file that failed to parse, if it was never meant to be source code."""
        if re.search(r"\{\{.*\}\}|\{%.*%\}", path):
            return "project templates"
        with suppress(OSError):
            if self.snapshot.read(path, len(_LFS_POINTER)).startswith(_LFS_POINTER):
                return "Git LFS pointers"
        return ""


def language_of(path: str) -> str | None:
    return "python" if path.endswith(notebooks.SUFFIX) else LANGUAGE_OF_SUFFIX.get(path[path.rfind(".") :])


def discover(snapshot: Snapshot, named: list[str], exclude: list[str]) -> Discovery:
    """A path in `named` is taken even where the rules would skip it."""
    found = Discovery(snapshot)
    _add_project(found, exclude)
    for path in filter(None, named):
        _add_named(found, path)
    found.sources = dict(sorted(found.sources.items()))
    snapshot.preload(found.sources)
    for path in [path for path in found.sources if path.endswith(notebooks.SUFFIX)]:
        _convert_notebook(found, path)
    return found


def _add_project(found: Discovery, exclude: list[str]) -> None:
    if bad := [pattern for pattern in exclude if not is_pattern(pattern)]:
        raise UsageError(f"exclude: {bad[0]!r} is not a valid pattern")
    is_excluded = matcher(exclude) if exclude else lambda path: False
    entries = found.snapshot.entries
    marks = (path.partition(mark) for mark in ENVIRONMENT_MARKS for path in entries if f"/{mark}" in path)
    environments = {folder for folder, _, rest in marks if rest[:1] in ("", "/")}

    @cache
    def is_entered(folder: str) -> bool:
        if not folder:
            return True
        parent, _, name = folder.rpartition("/")
        if not is_entered(parent) or name in TOOL_FOLDERS or f"{folder}/" in environments or is_excluded(f"{folder}/"):
            return False
        if name in _TEST_FOLDERS:
            found.skipped["test folders"] += 1
        return name not in _TEST_FOLDERS

    for path, kind in entries.items():
        folder, _, name = path.rpartition("/")
        if not is_entered(path if kind == "repository" else folder) or is_sidecar(name) or is_excluded(path):
            continue
        if _TEST_FILE.fullmatch(name):
            found.skipped["test files"] += 1
        else:
            _add(found, path, kind)
    found.errors += [error for error in found.snapshot.errors if is_entered(error.path.rstrip("/"))]


def _add_named(found: Discovery, path: str) -> None:
    snapshot, folder = found.snapshot, f"{path}/"
    if snapshot.has_file(path):
        _add(found, path, "file")
        if path not in found.sources:
            found.skipped["files in an unsupported language"] += 1
    elif not any(known.startswith(folder) for known in found.all_paths):
        listed = walked(found.root, folder) if snapshot.is_work_tree else snapshot
        found.errors += listed.errors
        for inner, kind in listed.entries.items():
            if inner.startswith(folder) and not is_sidecar(inner.rpartition("/")[2]):
                _add(found, inner, kind)


def _add(found: Discovery, path: str, kind: Kind) -> None:
    if kind == "file":
        found.all_paths.add(path)
        if language := language_of(path):
            found.sources[path] = language
    elif kind != "link":
        found.skipped[_REASON_OF_KIND[kind]] += 1
    elif os.path.isfile(link := found.root / path) and link.resolve().is_relative_to(found.root):
        found.all_paths.add(path)  # its target is checked under its own name
    else:
        found.skipped["links"] += 1


def _convert_notebook(found: Discovery, path: str) -> None:
    try:
        notebook = notebooks.converted(found.snapshot.read(path))
    except (OSError, notebooks.NoNotebook) as error:
        found.errors.append(FileError(path, str(error)))
        del found.sources[path]
        return
    if notebook is None:
        found.skipped["notebooks in another language"] += 1
        del found.sources[path]
        return
    found.notebooks[path] = notebook
    if notebook.fault:
        found.errors.append(FileError(path, notebook.fault))
