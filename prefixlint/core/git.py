"""Questions to git."""

import io
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

# A configured file-system monitor is a program, and reading a project starts none.
GIT = ("git", "-c", "core.fsmonitor=false", "--literal-pathspecs")


def run_git(
    folder: Path, *arguments: str, stdin: bytes = b"", timeout: float | None = None
) -> subprocess.CompletedProcess[bytes] | None:
    """Return the finished command, or None without git, without a repository, or when it refuses."""
    try:
        return subprocess.run(
            [*GIT, *arguments],
            cwd=folder,
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0", "LANGUAGE": "en"},
            input=stdin,
            capture_output=True,
            check=True,
            timeout=timeout,
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None


def ask_git(folder: Path, *arguments: str, timeout: float | None = None) -> str | None:
    """Return what git printed, or None without git, without a repository, or when it refuses."""
    done = run_git(folder, *arguments, timeout=timeout)
    return os.fsdecode(done.stdout) if done else None


def top_level(folder: Path) -> Path | None:
    """The folder with `.git` that holds this one. Inside a hook, git takes any folder that it starts in for the top."""
    return next((above for above in (folder, *folder.parents) if os.path.exists(above / ".git")), None)


def read_blobs(folder: Path, ids: Iterable[str]) -> dict[str, bytes]:
    """The content of each blob that this clone has, by its object id."""
    wanted = "".join(f"{blob}\n" for blob in ids).encode()
    done = run_git(folder, "cat-file", "--batch", stdin=wanted) if wanted else None
    stream, contents = io.BytesIO(done.stdout if done else b""), {}
    for header in stream:
        blob, kind, *size = header.split()
        if kind != b"missing":
            contents[blob.decode()] = stream.read(int(size[0]))
            stream.read(1)
    return contents
