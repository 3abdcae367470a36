"""Which commit the floor is compared with."""

import os
from pathlib import Path
from typing import NamedTuple

from prefixlint.core.errors import UsageError
from prefixlint.core.git import ask_git

from ..files.git import commit_of

_CI_VARIABLES = ("CI", "GITHUB_ACTIONS", "GITLAB_CI", "JENKINS_URL", "TEAMCITY_VERSION", "TF_BUILD")


class Base(NamedTuple):
    ref: str
    """As reports name it."""
    commit: str | None
    """A commit or a tree. None before a repository's first commit."""


def named_base(root: Path, ref: str) -> Base:
    """Return the commit at which this branch left `ref`, so that later work on `ref` is not held against it."""
    commit = commit_of(root, ref)
    if commit is None:
        raise UsageError(f"--base: git knows no commit {ref!r} here; in a shallow clone, fetch it first")
    # With more than two commits, git finds the fork point of the first and of a merge of the others.
    return Base(ref, (ask_git(root, "merge-base", commit, "HEAD", *_merging(root)) or commit).strip())


def local_base(root: Path) -> Base:
    """Return what the next commit starts from. What a merge brings in is no growth of this branch."""
    if merging := _merging(root):
        return Base("the merge", commit_of(root, "AUTO_MERGE", "tree") or merging[0])
    return Base("HEAD", commit_of(root, "HEAD"))


def implicit_base(root: Path) -> Base | None:
    """Return the growth gate's base when none is named. In CI, HEAD already holds the change, so it cannot serve."""
    if all(os.environ.get(name, "").lower() in ("", "0", "false") for name in _CI_VARIABLES):
        return local_base(root)
    branch = os.environ.get("GITHUB_BASE_REF")
    is_default_branch = os.environ.get("CI_COMMIT_BRANCH") == os.environ.get("CI_DEFAULT_BRANCH")
    ref = (
        os.environ.get("CI_MERGE_REQUEST_DIFF_BASE_SHA")
        or (branch and f"origin/{branch}")
        or (is_default_branch and os.environ.get("CI_COMMIT_BEFORE_SHA"))
    )
    return named_base(root, ref) if ref and commit_of(root, ref) else None


def _merging(root: Path) -> list[str]:
    """Git runs its pre-merge-commit hook before it writes MERGE_HEAD, and names the other side in a variable."""
    named = (name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_"))
    return list(dict.fromkeys(filter(None, (commit_of(root, ref) for ref in ("MERGE_HEAD", *named)))))
