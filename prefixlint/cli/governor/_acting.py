"""What the commands that change things share."""

import sys
from collections.abc import Sequence
from pathlib import Path

from prefixlint.core.errors import UsageError, unknown_name
from prefixlint.core.terminal import printable
from prefixlint.governor.dormancy.repository import is_ignored
from prefixlint.governor.enforcement.exclusion import LOCAL_SETTINGS, tracks_local_settings, would_be_committed
from prefixlint.governor.enforcement.sleep import find_item
from prefixlint.governor.items import Item


def say(line: str) -> None:
    print(printable(line))


def warn(lines: Sequence[str]) -> None:
    for line in lines:
        print(f"prefixlint: {printable(line)}", file=sys.stderr)


def warn_if_ignored(root: Path, *names: str) -> None:
    ignored = [name for name in names if is_ignored(root / name)]
    warn(
        [f"git ignores {name}, so your teammates and CI will not see it until you fix .gitignore." for name in ignored]
    )


def warn_if_local_settings_exposed(root: Path) -> None:
    if would_be_committed(root):
        is_tracked = tracks_local_settings(root)
        remedy = f"Run `git rm --cached {LOCAL_SETTINGS}` and add" if is_tracked else "Add"
        warn([f"{LOCAL_SETTINGS} holds your own settings, but git would commit it. {remedy} it to .gitignore."])


def require_item(name: str, items: Sequence[Item]) -> Item:
    if item := find_item(name, items):
        return item
    raise UsageError(unknown_name("item", name, [item.id for item in items]))
