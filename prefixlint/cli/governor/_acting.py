"""What the commands that change things share."""

import sys
from collections.abc import Sequence

from prefixlint.core.errors import UsageError, unknown_name
from prefixlint.core.terminal import printable
from prefixlint.governor.enforcement.sleep import find_item
from prefixlint.governor.items import Item


def say(line: str) -> None:
    print(printable(line))


def warn(lines: Sequence[str]) -> None:
    for line in lines:
        print(f"prefixlint: {printable(line)}", file=sys.stderr)


def require_item(name: str, items: Sequence[Item]) -> Item:
    if item := find_item(name, items):
        return item
    raise UsageError(unknown_name("item", name, [item.id for item in items]))
