"""The client reads the main checkout's local settings in every worktree, so a sleep can lie in another checkout."""

import os
from pathlib import Path

from prefixlint.core.git import ask_git

from ..dormancy.sleep_record import Sleep, read_record
from .settings_file import settings_path


def checkouts(root: Path) -> list[Path]:
    """Return the root, and then the repository's other worktrees."""
    listing = ask_git(root, "worktree", "list", "--porcelain") if (root / ".git").exists() else None
    lines = [line for line in (listing or "").split("\n") if line.startswith("worktree ")]
    others = (Path(os.path.realpath(line.removeprefix("worktree "))) for line in lines)
    return list(dict.fromkeys([root, *(folder for folder in others if (folder / ".git").exists())]))


def asleep_for_me(root: Path) -> dict[str, Sleep]:
    return {key: sleep for checkout in checkouts(root) for key, sleep in read_record(checkout, False).asleep.items()}


def tracks_local_settings(root: Path) -> bool:
    """Follows a link, as a write would."""
    path = Path(os.path.realpath(root / settings_path(False)))
    return bool(ask_git(path.parent, "ls-files", "--", path.name))
