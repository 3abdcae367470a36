"""The client reads the main checkout's local settings in every worktree, so a sleep can lie in another checkout."""

from pathlib import Path

from ..dormancy.repository import worktrees
from ..dormancy.sleep_record import Sleep, read_record


def asleep_for_me(root: Path) -> dict[str, Sleep]:
    return {key: sleep for checkout in worktrees(root) for key, sleep in read_record(checkout, False).asleep.items()}
