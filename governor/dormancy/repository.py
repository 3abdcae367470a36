"""What git knows about the project: its worktrees, the people who commit to it, and the files that it ignores."""

import hashlib
import os
import re
from pathlib import Path
from typing import NamedTuple

from prefixlint.core.git import ask_git

from . import clock

_BOT = re.compile(
    r"(?<![a-z])bot(?![a-z])|dependabot|renovate|github[ -]actions|actions?@github\.com|noreply@anthropic\.com"
    r"|cursoragent@|\+copilot@",
    re.IGNORECASE,
)


class Committers(NamedTuple):
    """The people who committed lately."""

    total: int
    me: str | None
    """A hash that stands for this user, if they are one of them. It is the same on each of their machines."""


def worktrees(root: Path) -> list[Path]:
    """Return the root, and then the repository's other worktrees."""
    listing = ask_git(root, "worktree", "list", "--porcelain") if (root / ".git").exists() else None
    lines = [line for line in (listing or "").split("\n") if line.startswith("worktree ")]
    others = (Path(os.path.realpath(line.removeprefix("worktree "))) for line in lines)
    return list(dict.fromkeys([root, *(folder for folder in others if (folder / ".git").exists())]))


def is_ignored(path: Path) -> bool:
    """Whether `git add` would refuse the file, or the file that it links to. A tracked file is never ignored."""
    for file in dict.fromkeys((path, Path(os.path.realpath(path)))):
        folder = next(folder for folder in file.parents if folder.is_dir())
        if ask_git(folder, "--no-literal-pathspecs", "check-ignore", "--", f"./{file.relative_to(folder).as_posix()}"):
            return True
    return False


def recent_committers(root: Path, days: float) -> Committers:
    """Count the authors of the last `days` on any branch, bots aside. In a monorepo, count those of this package."""
    since = max(round((clock.now() - days * clock.DAY_MS) / 1000), 0)
    selection = [f"--max-age={since}", "--ignore-missing", "HEAD", "--branches", "--remotes", "--"]
    folder = [] if (root / ".git").exists() else ["."]
    log = ask_git(root, "log", "--no-show-signature", "--format=%aE%x00%aN", *selection, *folder) or ""
    authors = {(email, name) for email, _, name in (line.partition("\0") for line in log.casefold().splitlines())}
    people = _people({(email, name) for email, name in authors if not _BOT.search(f"{name} {email}")})
    mine = people.get((ask_git(root, "config", "user.email") or "").strip().casefold())
    return Committers(len(set(people.values())), mine and hashlib.sha256(os.fsencode(mine)).hexdigest()[:8])


def _people(authors: set[tuple[str, str]]) -> dict[str, str]:
    """Map each address to its person's main one. Too many people is the safe mistake, as it raises the quorum.

    So a name joins two addresses only if it is a full name, or if one address is the kind that a host makes up.
    """
    main_address: dict[str, str] = {}
    people: dict[str, str] = {}
    for email, name in sorted(authors, key=lambda author: ("noreply" in author[0], author)):
        first = main_address.setdefault(name, people.get(email, email))
        people.setdefault(email, first if " " in name or "noreply" in email else email)
    return people
