"""Measure the floor."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ..items import Item
from ..settings import Settings


@dataclass(frozen=True)
class Floor:
    items: tuple[Item, ...]
    """Sleeping ones too, largest first."""
    tokens: int

    def tokens_without(self, ids: Collection[str]) -> int:
        """Return the floor as if these items were asleep too."""
        raise NotImplementedError


def measure_floor(root: Path, settings: Settings, *, personal: bool = False, start: Path | None = None) -> Floor:
    """Read files only. `start` is the folder in which the client starts: the root unless given."""
    raise NotImplementedError
