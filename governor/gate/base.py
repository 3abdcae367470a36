"""The floor of an earlier commit, and what has changed since."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

from prefixlint.core.errors import UsageError

from ..files.git import CommitTree
from ..files.reader import Reader, is_shared
from ..floor.measure import Floor, measure_through, read_index
from ..floor.survey import Probe
from ..items import Item
from ..settings import SETTINGS_PATH, Settings, parse_settings


class Change(NamedTuple):
    id: str
    path: str
    before: int | None
    """None when it was absent or asleep."""
    after: int | None

    @property
    def delta(self) -> int:
        return (self.after or 0) - (self.before or 0)

    @property
    def kind(self) -> str:
        return "added" if self.before is None else "removed" if self.after is None else "changed"


@dataclass(frozen=True)
class Comparison:
    ref: str
    commit: str | None
    """None before a repository's first commit."""
    tokens: int
    delta: int
    budget: int
    budget_raised: bool
    new_pins: list[str]
    changes: list[Change]
    unindexed: frozenset[tuple[str, str]]
    remarks: list[str]

    def was_unindexed(self, probe: Probe) -> bool:
        return _identity(probe) in self.unindexed

    def as_json(self) -> dict[str, Any]:
        return {
            "ref": self.ref,
            "commit": self.commit,
            "floor": {"tokens": self.tokens},
            "delta": self.delta,
            "budget": self.budget,
            "budget_raised": self.budget_raised,
            "new_pins": self.new_pins,
            "changes": [{**change._asdict(), "change": change.kind, "delta": change.delta} for change in self.changes],
            "remarks": self.remarks,
        }


def compare(floor: Floor, settings: Settings, ref: str, commit: str | None) -> Comparison:
    now = floor.survey.reader
    tree = CommitTree(now.root, commit, lambda path: now.personal and not is_shared(path, now.root, now.ignored))
    with closing(tree):
        reader = Reader(tree, now.ignored if now.personal else frozenset(), now.personal)
        then = _settings_at(reader, settings)
        own_index = read_index(reader)
        unindexed = measure_through(reader, then, floor.survey.start, own_index).probes
        # What was there and is only now indexed is not this change's growth.
        base = measure_through(reader, then, floor.survey.start, own_index.over(floor.survey.lock))
        before = base.items
    return Comparison(
        ref,
        commit,
        base.tokens,
        floor.tokens - base.tokens,
        then.token_budget,
        settings.token_budget > then.token_budget,
        [pin for pin in settings.pinned if pin not in then.pinned],
        _changes(before, floor.items),
        frozenset(_identity(probe) for probe in unindexed if probe.entry is None),
        [f"{error.path} at {ref}: {error.message}" for error in base.errors],
    )


def _settings_at(reader: Reader, fallback: Settings) -> Settings:
    """A change that mends broken settings must be able to pass."""
    try:
        return parse_settings(reader.data(reader.root / SETTINGS_PATH) or b"{}")
    except UsageError as error:
        reader.error(reader.root / SETTINGS_PATH, str(error).removeprefix(f"{SETTINGS_PATH}: "))
        return fallback


def _identity(probe: Probe) -> tuple[str, str]:
    """A hook has no name of its own, so another command is another hook."""
    return probe.table, probe.settings if probe.table == "hooks" else probe.key


def _changes(before: Iterable[Item], after: Iterable[Item]) -> list[Change]:
    old, new = ({item.id: item for item in items if not item.asleep} for items in (before, after))
    changes = [
        Change(id, item.path, old[id].tokens if id in old else None, new[id].tokens if id in new else None)
        for id, item in (old | new).items()
    ]
    return sorted((c for c in changes if c.before != c.after), key=lambda change: (-change.delta, change.id))
