"""The client reads the main checkout's local settings in every worktree, so a sleep can lie in another checkout."""

import os
from pathlib import Path

from prefixlint.core.git import ask_git

from ..dormancy.repository import worktrees
from ..dormancy.sleep_record import Sleep, read_record
from .settings_file import settings_path


def asleep_for_me(root: Path) -> dict[str, Sleep]:
    return {key: sleep for checkout in worktrees(root) for key, sleep in read_record(checkout, False).asleep.items()}


def tracks_local_settings(root: Path) -> bool:
    """Follows a link, as a write would."""
    path = Path(os.path.realpath(root / settings_path(False)))
    return bool(ask_git(path.parent, "ls-files", "--", path.name))
