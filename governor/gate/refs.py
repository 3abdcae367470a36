"""Which commit the floor is compared with."""

import os
from pathlib import Path
from typing import NamedTuple

from prefixlint.core.git import ask_git, commit_of, fork_point, merging_commits

_CI_VARIABLES = ("CI", "GITHUB_ACTIONS", "GITLAB_CI", "JENKINS_URL", "TEAMCITY_VERSION", "TF_BUILD")


class Base(NamedTuple):
    ref: str
    """As reports name it."""
    commit: str | None
    """A commit or a tree. None before a repository's first commit."""
    caveat: str = ""


def named_base(root: Path, ref: str) -> Base:
    commit = fork_point(root, ref)
    is_parent = f"\nparent {commit}\n" in (ask_git(root, "cat-file", "commit", "HEAD") or "")
    if is_parent or ask_git(root, "merge-base", commit, "HEAD", *merging_commits(root)):
        return Base(ref, commit)
    caveat = f"This clone lacks the history between {ref} and HEAD, so later work on {ref} may hide growth."
    return Base(ref, commit, f"{caveat} Run `git fetch --unshallow`.")


def local_base(root: Path) -> Base:
    """Return what the next commit starts from. What a merge brings in is no growth of this branch."""
    if merging := merging_commits(root):
        return Base("the merge", commit_of(root, "AUTO_MERGE", "tree") or merging[0])
    return Base("HEAD", commit_of(root, "HEAD"))


def uncommitted_paths(root: Path) -> list[Path]:
    changed = ask_git(root, "diff-index", "--name-only", "--relative", "-z", "HEAD") or ""
    staged = ask_git(root, "diff-index", "--cached", "--name-only", "--relative", "-z", "HEAD") or ""
    new = ask_git(root, "ls-files", "--others", "--exclude-standard", "-z") or ""
    return [root / name for name in (changed + staged + new).split("\0") if name]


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
