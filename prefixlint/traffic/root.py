"""Where the project starts."""

import os
from pathlib import Path


def find_root() -> Path:
    """The nearest directory with prefixlint's settings or `.git`, else the working directory."""
    start = Path.cwd().resolve()
    return next((folder for folder in (start, *start.parents) if _is_root(folder)), start)


def _is_root(folder: Path) -> bool:
    if os.path.exists(folder / ".git") or os.path.exists(folder / "prefixlint.toml"):
        return True
    settings = folder / "pyproject.toml"
    return os.path.isfile(settings) and os.access(settings, os.R_OK) and b"[tool.prefixlint" in settings.read_bytes()
