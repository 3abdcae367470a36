"""The commits of one branch, each with the files that it changed."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from prefixlint.core.errors import UsageError
from prefixlint.core.git import ask_git


class FileChange(NamedTuple):
    path: str
    old_mode: str
    mode: str
    """`000000` for a file that is deleted."""
    blob: str


class Commit(NamedTuple):
    id: str
    parent: str | None
    """None for the first commit, and for the oldest one in a shallow clone."""
    date: str
    subject: str
    changes: list[FileChange]


def read_log(root: Path, commit: str, limit: int, since: str | None = None) -> list[Commit]:
    """Return the last commits, oldest first. A merge is one commit, with all that it brought to this branch."""
    selection = ["--first-parent", f"--max-count={limit}", *([f"--since={since}"] if since else [])]
    # Options that the user's git settings could otherwise change.
    fixed = ["--root", "--no-renames", "--no-abbrev", "--no-show-signature", "--no-color", "--ignore-submodules=none"]
    output = ["--diff-merges=first-parent", "--raw", "--relative", "-z", "--format=%H%x00%P%x00%cs%x00%s"]
    log = ask_git(root, "log", *selection, *fixed, *output, commit, "--")
    if log is None:
        raise UsageError("git cannot read this history; `governor history` needs git 2.31 or later")
    return list(_commits(iter(log.split("\0")[:-1])))[::-1]


def _commits(fields: Iterator[str]) -> Iterator[Commit]:
    changes: list[FileChange] = []
    for field in fields:
        if field.lstrip().startswith(":"):
            old_mode, mode, _, blob, _ = field.lstrip()[1:].split()
            changes.append(FileChange(next(fields), old_mode, mode, blob))
        else:
            changes = []
            yield Commit(field.strip(), next(fields).partition(" ")[0] or None, next(fields), next(fields), changes)
