"""Since when an item has been installed. A file's mtime is never asked: a checkout resets it."""

import re
from collections.abc import Sequence
from pathlib import Path

from prefixlint.core.git import ask_git

from ..items import Item
from . import clock
from .contribution import Account
from .history import History
from .ledger import Ledger
from .signs import canonical

_DECLARING_FILES = {
    "mcp": (".mcp.json", '"{}"[[:space:]]*:'),
    "plugin": (".claude/settings.json", '"{}"[[:space:]]*:[[:space:]]*true'),
}
_PATHS_PER_CALL = 200  # Windows limits a command line to 32,767 characters


def read_account(ledger: Ledger, root: Path, items: Sequence[Item]) -> Account:
    """Date each item by the earliest of the ledger's first sight, a transcript's listing and git."""
    with ledger.transaction(write=False):
        history = History.read(ledger)
    unseen = [item for item in items if item.observable and canonical(item.id) not in history.seen]
    committed = _commit_days(root, [item for item in unseen if item.scope == "shared"])
    today = clock.today()
    installed = {item.id: min(history.first_seen(item) or today, committed.get(item.id, today)) for item in items}
    return Account(history, installed)


def _commit_days(root: Path, items: Sequence[Item]) -> dict[str, int]:
    days = {}
    paths = sorted({_tracked_path(root, item) for item in items if item.kind not in _DECLARING_FILES} - {""})
    added: dict[str, int] = {}
    for start in range(0, len(paths), _PATHS_PER_CALL):
        added |= _latest_commits(root, "--diff-filter=A", paths[start : start + _PATHS_PER_CALL])
    for item in items:
        if item.kind in _DECLARING_FILES:  # the file's own age says nothing of one entry in it
            file, pattern = _DECLARING_FILES[item.kind]
            name = re.sub(r"([.\[\\()*+?{|^$])", r"\\\1", item.name)
            day = max(_latest_commits(root, "-S" + pattern.format(name), [file]).values(), default=None)
        else:
            day = added.get(_tracked_path(root, item))
        if day is not None:
            days[item.id] = day
    return days


def _tracked_path(root: Path, item: Item) -> str:
    """Return the path that git knows: the link, when the item is reached through one."""
    if item.path.startswith(("..", "~")) or "://" in item.path:
        return ""
    path = Path(item.path)
    return next((link for link in reversed(path.parents) if (root / link).is_symlink()), path).as_posix()


def _latest_commits(root: Path, selector: str, paths: list[str]) -> dict[str, int]:
    """Go by when a change reached this branch, not by when it was written."""
    options = ["--first-parent", "-m", "--no-renames", "--no-show-signature", "--relative", "--pickaxe-regex"]
    log = ask_git(root, "log", *options, "--name-only", "-z", "--format=%x01%ct", selector, "--", *paths) or ""
    days: dict[str, int] = {}
    for commit in log.split("\x01")[1:]:
        seconds, *names = commit.split("\0")
        for name in names:
            days.setdefault(name.removeprefix("\n"), int(seconds) * 1000 // clock.DAY_MS)
    days.pop("", None)
    return days
