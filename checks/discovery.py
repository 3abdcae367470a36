"""Which files make up the project."""

import os
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from prefixlint.core.errors import UsageError
from prefixlint.core.files import is_sidecar
from prefixlint.core.findings import FileError

from .frontends import LANGUAGE_OF_SUFFIX

_MAX_FOLDER_DEPTH = 100
_NEVER = frozenset({".git", ".hg", "node_modules", "__pycache__", "site-packages", ".tox", ".nox"})
_TEST_FOLDERS = frozenset({"tests", "test", "__tests__", "__mocks__"})
_TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py|conftest\.py|tests\.py|.*(\.spec|[._-]test)\.[cm]?[jt]sx?")
_Ignore = Callable[[str], bool | None]
"""True if a path is ignored, False if it is let back in, None if no pattern speaks of it."""


@dataclass
class Discovery:
    root: Path
    sources: dict[str, str] = field(default_factory=dict)
    """Each source file's language, by its path from the root."""
    all_paths: set[str] = field(default_factory=set)
    skipped: Counter[str] = field(default_factory=Counter)
    errors: list[FileError] = field(default_factory=list)


def discover(root: Path, named: list[str], exclude: list[str]) -> Discovery:
    """Walk the root. A path in `named` is taken even where the rules would skip it."""
    found = Discovery(root)
    ignores = [*_ignore_file(root / ".git" / "info" / "exclude", ""), *_excluded(exclude)]
    _walk(found, "", ignores)
    for path in named:
        if (root / path).is_dir():
            if path and not any(known.startswith(f"{path}/") for known in found.all_paths):
                _walk(found, f"{path}/", [], in_tests=True)
        elif not _add_file(found, path):
            found.skipped["in no language that we read"] += 1
    found.sources = dict(sorted(found.sources.items()))
    return found


def _matcher(patterns: list[str], folder: str) -> _Ignore:
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines(patterns)
    return lambda path: spec.check_file(path.removeprefix(folder)).include


def _excluded(patterns: list[str]) -> list[_Ignore]:
    if bad := [pattern for pattern in patterns if not _is_pattern(pattern)]:
        raise UsageError(f"exclude: {bad[0]!r} is not a valid pattern")
    return [_matcher(patterns, "")] if patterns else []


def _ignore_file(path: Path, folder: str) -> list[_Ignore]:
    if not path.is_file():
        return []
    lines = [line for line in path.read_text("utf-8-sig", "replace").split("\n") if not line.startswith("#")]
    try:
        return [_matcher(lines, folder)] if any(lines) else []
    except (ValueError, re.error):  # git passes over a pattern that it cannot read
        return [_matcher(list(filter(_is_pattern, lines)), folder)]


def _is_pattern(line: str) -> bool:
    try:
        _matcher([line], "")
    except (ValueError, re.error):
        return False
    return True


def _walk(found: Discovery, folder: str, outer: list[_Ignore], *, in_tests: bool = False) -> None:
    if folder.count("/") > _MAX_FOLDER_DEPTH:
        found.errors.append(FileError(folder, f"folders are nested over {_MAX_FOLDER_DEPTH} deep"))
        return
    try:
        with os.scandir(found.root / folder) as scan:
            entries = {entry.name: entry for entry in scan}
        ignores = (
            [*outer, *_ignore_file(found.root / folder / ".gitignore", folder)] if ".gitignore" in entries else outer
        )
    except OSError as error:
        found.errors.append(FileError(folder or ".", error.strerror or str(error)))
        return
    if folder and not in_tests and ("pyvenv.cfg" in entries or "conda-meta" in entries):
        return
    for name, entry in entries.items():
        is_folder = entry.is_dir(follow_symlinks=False)
        path = f"{folder}{name}/" if is_folder else f"{folder}{name}"
        if (
            name in _NEVER
            or is_sidecar(name)
            or (
                ignores
                and next((verdict for ignore in reversed(ignores) if (verdict := ignore(path)) is not None), False)
            )
        ):
            continue
        if not in_tests and (name in _TEST_FOLDERS if is_folder else _TEST_FILE.fullmatch(name)):
            found.skipped["test folders" if is_folder else "test files"] += 1
        elif is_folder:
            _walk(found, path, ignores, in_tests=in_tests)
        elif not entry.is_symlink():
            if entry.is_file():
                _add_file(found, path)
        elif os.path.isfile(entry) and Path(entry).resolve().is_relative_to(found.root):
            found.all_paths.add(path)  # its target is checked under its own name
        else:
            found.skipped["links"] += 1


def _add_file(found: Discovery, path: str) -> bool:
    found.all_paths.add(path)
    language = LANGUAGE_OF_SUFFIX.get(path[path.rfind(".") :])
    if language:
        found.sources[path] = language
    return language is not None
