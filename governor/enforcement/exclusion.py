"""Keep the client's local settings out of commits. They hold one person's choices and this machine's paths."""

import os
from contextlib import suppress
from pathlib import Path

from prefixlint.core.git import ask_git

LOCAL_SETTINGS = ".claude/settings.local.json"
_PATTERN = f"**/{LOCAL_SETTINGS}".encode()


def exclude_local_settings(root: Path) -> bool:
    """Add the file to this clone's `info/exclude`, unless git ignores or tracks it. Return whether that was done.

    A failure must not stop a sleep or a wake. Commands report it with `would_be_committed`.
    """
    is_exposed = _lists(root, "--others", "--exclude-standard")
    if not (found := is_exposed and ask_git(root, "rev-parse", "--git-path", "info/exclude")):
        return False
    path = root / found.removesuffix("\n")
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        with path.open("a+b") as file:
            file.seek(0)
            if _PATTERN not in (old := file.read()).splitlines():
                file.write((b"\n" if old and not old.endswith(b"\n") else b"") + _PATTERN + b"\n")
    return not would_be_committed(root)


def tracks_local_settings(root: Path) -> bool:
    return _lists(root, "--cached")


def would_be_committed(root: Path) -> bool:
    """Whether `git add -A` would take the file."""
    return _lists(root, "--cached", "--others", "--exclude-standard")


def _lists(root: Path, *options: str) -> bool:
    """Follows a link, as a write would."""
    path = Path(os.path.realpath(root / LOCAL_SETTINGS))
    return bool(ask_git(path.parent, "ls-files", *options, "--", path.name))
