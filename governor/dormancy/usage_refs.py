"""Usage files that are shared through git refs instead of commits on a branch.

Each ledger has one ref, `refs/prefixlint/usage/<ledger id>`. It points to a commit that has no parent and holds one
file. Two people never write the same ref, so their pushes cannot conflict.
"""

import hashlib
import os
import random
import time
from contextlib import suppress
from pathlib import Path

from prefixlint.core.errors import UsageError
from prefixlint.core.git import ask_git, read_blobs

from . import documents
from .contribution import Contribution
from .quiet_git import GitFailure, quiet_git

NAMESPACE = "refs/prefixlint/usage"
_FILE = "usage.json"
_ATTEMPTS = 6
_FETCH_SECONDS = 20
_PUSH_SECONDS = 60
_IDENTITY = {"user.name": "prefixlint", "user.email": "prefixlint@localhost"}


class UsageRefs:
    def __init__(self, root: Path) -> None:
        self.root = root
        package = "" if (root / ".git").exists() else (ask_git(root, "rev-parse", "--show-prefix") or "").strip()
        self.prefix = NAMESPACE + (f"/in-{hashlib.sha256(os.fsencode(package)).hexdigest()[:8]}" if package else "")
        """A package of a monorepo that has settings of its own has refs of its own."""

    def remote(self) -> str | None:
        """Return the remote that `git config prefixlint.remote` names, else `origin`, else the only one."""
        names = (ask_git(self.root, "remote") or "").split()
        chosen = (ask_git(self.root, "config", "prefixlint.remote") or "").strip() if names else ""
        return chosen or ("origin" if "origin" in names else names[0] if len(names) == 1 else None)

    def require_remote(self) -> str:
        if remote := self.remote():
            return remote
        raise UsageError(
            "there is no git remote to share usage with; add `origin`, or set `git config prefixlint.remote`"
        )

    def fetch(self, remote: str) -> None:
        """Make this clone's copies of the refs match the remote's. Raises `GitFailure`."""
        options = [
            "--prune",
            "--no-tags",
            "--no-recurse-submodules",
            "--no-write-fetch-head",
            "--no-filter",
            "--refmap=",
        ]
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                quiet_git(
                    self.root, "fetch", *options, "--", remote, f"+{NAMESPACE}/*:{NAMESPACE}/*", timeout=_FETCH_SECONDS
                )
                return
            except GitFailure as failure:
                if not attempts_left or not failure.is_race:
                    raise
                _pause()

    def read(self) -> tuple[dict[str, Contribution], list[str]]:
        """Return the contributions in this clone's copies, and a message for each ref that cannot be read."""
        found, faults = {}, []
        for ref, content in self._contents(self._commits()).items():
            try:
                found[ref.rpartition("/")[2]] = _parse(ref, content)
            except UsageError as fault:
                faults.append(str(fault))
        return found, faults

    def push(self, remote: str, contributor: str, contribution: Contribution) -> bool:
        """Merge into the contributor's ref, and return whether it changed. Raises `GitFailure`.

        The push is refused if another clone of the same contributor got there first. We then merge again.
        """
        ref = f"{self.prefix}/{contributor}"
        for attempts_left in reversed(range(_ATTEMPTS)):
            self.fetch(remote)
            old = self._commits().get(ref, "")
            try:
                earlier = _parse(ref, self._contents({ref: old})[ref]) if old else None
            except documents.NewerFormat:
                raise
            except UsageError:
                earlier = None
            merged = contribution.over(earlier)
            if merged == earlier:
                return False
            new = self._commit(documents.encode(merged))
            options = [f"--force-with-lease={ref}:{old}", "--no-verify", "--no-signed", "--no-follow-tags"]
            try:
                quiet_git(
                    self.root,
                    "push",
                    *options,
                    "--recurse-submodules=no",
                    "--",
                    remote,
                    f"{new}:{ref}",
                    timeout=_PUSH_SECONDS,
                )
            except GitFailure as failure:
                if not attempts_left or not failure.is_race:
                    raise
                _pause()
            else:
                with suppress(GitFailure):  # the next fetch does the same
                    quiet_git(self.root, "update-ref", ref, new)
                break
        return True

    def _commits(self) -> dict[str, str]:
        listing = ask_git(self.root, "for-each-ref", "--format=%(refname) %(objectname)", f"{self.prefix}/*") or ""
        return {ref: commit for ref, _, commit in (line.partition(" ") for line in listing.splitlines())}

    def _contents(self, commits: dict[str, str]) -> dict[str, bytes | None]:
        """Sizes are asked first, because anybody who can push can put anything in a ref."""
        if not commits:
            return {}
        names = "".join(f"{commit}:{_FILE}\n" for commit in commits.values()).encode()
        listing = quiet_git(self.root, "cat-file", "--batch-check", stdin=names).decode()
        facts = dict(zip(commits, map(str.split, listing.splitlines()), strict=True))
        blobs = {
            ref: fact[0] for ref, fact in facts.items() if fact[1] == "blob" and int(fact[2]) <= documents.MAX_BYTES
        }
        contents = read_blobs(self.root, blobs.values())
        return {ref: contents.get(blobs.get(ref, "")) for ref in commits}

    def _commit(self, content: bytes) -> str:
        blob = quiet_git(self.root, "hash-object", "-w", "--stdin", stdin=content).decode().strip()
        tree = quiet_git(self.root, "mktree", stdin=f"100644 blob {blob}\t{_FILE}\n".encode()).decode().strip()
        # Hosts can refuse a commit by an unknown author, so the user's own identity is used if there is one.
        unset = [f"{key}={value}" for key, value in _IDENTITY.items() if not ask_git(self.root, "config", key)]
        identity = [word for setting in unset for word in ("-c", setting)]
        return (
            quiet_git(self.root, *identity, "commit-tree", "--no-gpg-sign", "-m", "Share usage", tree).decode().strip()
        )


def _parse(ref: str, content: bytes | None) -> Contribution:
    if content is None:
        raise UsageError(f"{ref}: it holds no {_FILE} of at most {documents.MAX_BYTES // 2**20} MB")
    return Contribution.parse(content, ref)


def _pause() -> None:
    time.sleep(random.uniform(0.05, 0.4))
