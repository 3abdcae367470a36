"""Commits, as the measure of accepted work."""

import subprocess
from pathlib import Path


def count_commits(root: Path, start: float, end: float) -> int | None:
    """Your commits on any local branch that were written in the period, without merges. None outside a repository."""
    log = _git(root, "log", "--branches", "HEAD", "--no-merges", "--no-show-signature", "--format=%at %ae %s", "--")
    if log is None:
        return None
    email = (_git(root, "config", "user.email") or "").strip().lower()
    # A rebased or picked commit keeps its author's time and its subject, so counts once.
    commits = [line.split(" ", 2) for line in set(log.split("\n")) if line[:1].isdigit()]
    return sum(start <= int(commit[0]) < end and email in ("", commit[1].lower()) for commit in commits)


def _git(root: Path, *arguments: str) -> str | None:
    try:
        done = subprocess.run(["git", *arguments], cwd=root, capture_output=True, stdin=subprocess.DEVNULL)
    except OSError:
        return None
    return None if done.returncode else done.stdout.decode(errors="replace")
