"""Questions to git."""

import os
import subprocess
from pathlib import Path

# A configured file-system monitor is a program, and reading a project starts none.
GIT = ("git", "-c", "core.fsmonitor=false", "--literal-pathspecs")


def ask_git(folder: Path, *arguments: str, timeout: float | None = None) -> str | None:
    """Return what git printed, or None without git, without a repository, or when it refuses."""
    try:
        done = subprocess.run(
            [*GIT, *arguments],
            cwd=folder,
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=True,
            timeout=timeout,
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout)
