"""The action's inputs, which arrive as strings in the environment."""

import glob
import os
import shlex
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from prefixlint.core.errors import UsageError
from prefixlint.core.findings import Severity

T = TypeVar("T")
_HALVES = {"all": (True, True), "lint": (True, False), "governor": (False, True)}
_LEVELS: dict[str, Severity | None] = {"warning": "warning", "error": "error", "never": None}


@dataclass(frozen=True)
class Inputs:
    folder: Path
    paths: list[str]
    runs_lint: bool
    runs_gate: bool
    fail_on: Severity | None
    dry_run: bool
    base: str
    sarif_file: Path
    packages: list[Path]
    budget: int | None


def read() -> Inputs:
    workspace = Path(os.environ.get("GITHUB_WORKSPACE", "")).resolve()
    folder = (workspace / _text("working-directory")).resolve()
    if not folder.is_dir():
        raise UsageError(f"working-directory: {_text('working-directory')!r} is not a folder")
    return Inputs(
        folder,
        [path for line in _text("paths").splitlines() for path in _paths(folder, line.strip())],
        *_choice("run", _HALVES),
        _choice("fail-on", _LEVELS),
        _choice("governance-dry-run", {"false": False, "true": True}),
        _text("base"),
        workspace / (_text("sarif-file") or _temporary_file("prefixlint.sarif")),
        [(folder / path).resolve() for line in _text("packages").splitlines() for path in _paths(folder, line.strip())],
        _number("budget"),
    )


def _text(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()


def _choice(name: str, choices: dict[str, T]) -> T:
    """The first choice is the default."""
    chosen = _text(name).lower() or next(iter(choices))
    if chosen not in choices:
        raise UsageError(f"{name}: expected one of {', '.join(choices)}, not {_text(name)!r}")
    return choices[chosen]


def _number(name: str) -> int | None:
    if _text(name) and not (_text(name).isdecimal() and len(_text(name)) <= 15):
        raise UsageError(f"{name}: expected a whole number, not {_text(name)!r}")
    return int(_text(name)) if _text(name) else None


def _temporary_file(name: str) -> Path:
    return Path(tempfile.mkdtemp(dir=os.environ.get("RUNNER_TEMP")), name).resolve()


def _paths(folder: Path, line: str) -> list[str]:
    """A line that names one path may hold spaces. What matches nothing is kept, for the lint to refuse by name."""
    if line and (folder / line).exists():
        return [line]
    try:
        words = shlex.split(line.replace("\\", "/"))
    except ValueError as error:
        raise UsageError(f"paths: {error} in {line!r}") from None
    return [path for word in words for path in sorted(glob.glob(word, root_dir=folder, recursive=True)) or [word]]
