"""The commit to compare with, fetched if the checkout is too shallow to hold it."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from prefixlint.core.errors import UsageError
from prefixlint.core.git import ask_git, commit_of

_DEPTHS = (50, 1_000)
_FETCH_SECONDS = 120
_TARGET_EVENT = "pull_request_target"


class Base(NamedTuple):
    label: str
    commit: str | None
    """None where it could not be had."""
    is_push: bool = False


def find(root: Path, chosen: str) -> Base | None:
    """None where the event has no base, as on a schedule."""
    path = os.environ.get("GITHUB_EVENT_PATH", "")
    event = json.loads(Path(path).read_bytes()) if os.path.isfile(path) else {}
    request = event.get("pull_request") or {}
    _require_the_change(root, request)
    if chosen:
        return Base(chosen, _fork_point(root, chosen))
    branch = request.get("base", {}).get("ref") or os.environ.get("GITHUB_BASE_REF", "")
    # The usual checkout is a trial merge. Its first parent is the base's tip, which the event may lag behind.
    parents = _parents(root)
    if len(parents) == 2 and parents[1] == request.get("head", {}).get("sha"):
        return Base(branch or parents[0][:12], _fetched(root, parents[0]))
    if request or branch:
        ref = request.get("base", {}).get("sha") or branch
    else:
        ref = event.get("merge_group", {}).get("base_sha") or event.get("before") or ""
    is_push = not (request or branch or "merge_group" in event)
    return Base(branch or ref[:12], _fork_point(root, ref), is_push) if ref.strip("0") else None


def deepen(root: Path, commits: int) -> None:
    """Try to give a shallow clone so many commits of the checked-out branch."""
    head = commit_of(root, "HEAD")
    if head and _is_shallow(root) and int(ask_git(root, "rev-list", "--count", head) or 0) < commits:
        _fetch(root, commits, head)


def _require_the_change(root: Path, request: dict[str, Any]) -> None:
    """On `pull_request_target`, the default checkout is the base branch. Checking that would pass every change."""
    head, here = request.get("head", {}).get("sha"), commit_of(root, "HEAD")
    if not head or not here or head in (here, *_parents(root)):
        return
    may_be_base = here == request.get("base", {}).get("sha") or os.environ.get("GITHUB_EVENT_NAME") == _TARGET_EVENT
    if may_be_base and ask_git(root, "merge-base", "--is-ancestor", "--end-of-options", head, here) is None:
        raise UsageError(
            f"the checkout does not hold the pull request's commit {head[:12]}, so the change was not checked; "
            f"run on `pull_request`, as `{_TARGET_EVENT}` checks out the base branch"
        )


def _parents(root: Path) -> list[str]:
    """From the commit's own header, as a shallow clone hides them from `HEAD^`."""
    header = (ask_git(root, "cat-file", "commit", "HEAD") or "").partition("\n\n")[0]
    return [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]


def _is_shallow(root: Path) -> bool:
    return ask_git(root, "rev-parse", "--is-shallow-repository") == "true\n"


def _fetch(root: Path, depth: int, *refs: str) -> bool:
    limit = [f"--depth={depth}"] if _is_shallow(root) else []  # it would cut a full clone's history
    arguments = ("fetch", "--no-tags", "--no-recurse-submodules", *limit, "--", "origin", *refs)
    return ask_git(root, *arguments, timeout=_FETCH_SECONDS) is not None


def _fetched(root: Path, ref: str) -> str | None:
    if commit := commit_of(root, ref) or commit_of(root, f"refs/remotes/origin/{ref}"):
        return commit
    is_name = ":" not in ref  # a colon would make it a refspec, which writes to a local branch
    return commit_of(root, "FETCH_HEAD") if is_name and _fetch(root, 1, ref.removeprefix("origin/")) else None


def _fork_point(root: Path, ref: str) -> str | None:
    """Where the change left its base, so that later work on the base is not held against it."""
    commit, head = _fetched(root, ref), commit_of(root, "HEAD")
    if not commit or not head or commit in _parents(root):
        return commit
    for depth in _DEPTHS:
        if ask_git(root, "merge-base", commit, head) or not _is_shallow(root) or not _fetch(root, depth, commit, head):
            break
    return (ask_git(root, "merge-base", commit, head) or commit).strip()
