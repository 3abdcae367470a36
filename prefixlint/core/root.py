"""Where the project starts, for the lint and for what reads its requests."""

import os
import re
from pathlib import Path

SETTINGS_NAME = "prefixlint.toml"


def find_root(start: Path) -> Path | None:
    """The nearest directory with our settings or `.git`."""
    for folder in (start, *start.parents):
        if os.path.exists(folder / ".git") or settings_file(folder):
            return folder
    return None


def working_root() -> Path:
    here = Path.cwd().resolve()
    return find_root(here) or here


def settings_file(folder: Path) -> Path | None:
    own, shared = folder / SETTINGS_NAME, folder / "pyproject.toml"
    if os.path.isfile(own):
        return own
    return shared if os.path.isfile(shared) and has_our_table(shared.read_bytes()) else None


def has_our_table(pyproject: bytes) -> bool:
    # Without its NULs, a file in UTF-16 is found too, and so refused by name.
    return bool(re.search(rb"tool\W+prefixlint", pyproject.replace(b"\0", b"")))
