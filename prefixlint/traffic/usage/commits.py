"""Commits, as the measure of accepted work."""

from pathlib import Path

from prefixlint.core.git import ask_git


def count_commits(root: Path, start: float, end: float) -> int | None:
    """Your commits on any local branch that were written in the period, without merges. None outside a repository."""
    log = ask_git(root, "log", "--branches", "HEAD", "--no-merges", "--no-show-signature", "--format=%at %ae %s", "--")
    if log is None:
        return None
    email = (ask_git(root, "config", "user.email") or "").strip().lower()
    # A rebased or picked commit keeps its author's time and its subject, so counts once.
    commits = [line.split(" ", 2) for line in set(log.split("\n")) if line[:1].isdigit()]
    return sum(start <= int(commit[0]) < end and email in ("", commit[1].lower()) for commit in commits)
