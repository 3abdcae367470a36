"""Questions to git."""

import io
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

from prefixlint.core.errors import UsageError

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


def commit_of(root: Path, ref: str, kind: str = "commit") -> str | None:
    found = ask_git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{{kind}}}")
    return found and found.strip()


def fork_point(root: Path, ref: str) -> str:
    """Return the commit at which this branch left `ref`, so that later work on `ref` is not held against it."""
    commit = commit_of(root, ref)
    if commit is None:
        raise UsageError(f"--base: git knows no commit {ref!r} here; in a shallow clone, fetch it first")
    # With more than two commits, git finds the fork point of the first and of a merge of the others.
    return (ask_git(root, "merge-base", commit, "HEAD", *merging_commits(root)) or commit).strip()


def merging_commits(root: Path) -> list[str]:
    """Git runs its pre-merge-commit hook before it writes MERGE_HEAD, and names the other side in a variable."""
    named = (name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_"))
    return list(dict.fromkeys(filter(None, (commit_of(root, ref) for ref in ("MERGE_HEAD", *named)))))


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
