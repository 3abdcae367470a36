"""The floors of an earlier commit, and what has changed since."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, get_args

from prefixlint.core.errors import UsageError

from ..files.git import CommitTree
from ..files.reader import Reader, is_shared
from ..floor.layout import Part
from ..floor.measure import Floor, Meter, read_index
from ..floor.survey import IndexTable, Probe
from ..floor.table import Table, take_inventory
from ..items import Item
from ..settings import SETTINGS_PATH, Settings, parse_settings
from .refs import Base


class Change(NamedTuple):
    id: str
    path: str
    before: int | None
    """None when it was absent or asleep."""
    after: int | None
    line: int
    """The first line of the file that is new."""

    @property
    def delta(self) -> int:
        return (self.after or 0) - (self.before or 0)

    @property
    def kind(self) -> str:
        return "added" if self.before is None else "removed" if self.after is None else "changed"


class FloorChange(NamedTuple):
    before: Floor
    after: Floor
    changes: list[Change]
    """Largest growth first."""

    @property
    def delta(self) -> int:
        return self.after.tokens - self.before.tokens

    @property
    def grown(self) -> list[Change]:
        return [change for change in self.changes if change.delta > 0]


@dataclass(frozen=True)
class Comparison:
    ref: str
    commit: str | None
    primary: FloorChange
    floors: dict[Floor, FloorChange]
    """For every floor of the table, and for those of folders that have lost their instructions."""
    budget: int
    budget_raised: bool
    new_pins: list[str]
    loosened: list[str]
    """Sentences on entries of `budgets` and `clients` that now let more pass."""
    unindexed: frozenset[tuple[str, str]]
    remarks: list[str]
    new_lines: dict[str, set[int]]
    """The lines that the change wrote in each file that grew, by the file's real path."""

    @property
    def tokens(self) -> int:
        return self.primary.before.tokens

    @property
    def delta(self) -> int:
        return self.primary.delta

    @property
    def largest(self) -> FloorChange:
        """The floor that grew most. The primary one wins a tie."""
        return max([self.primary, *self.floors.values()], key=lambda floor: floor.delta)

    @property
    def changes(self) -> dict[Change, Floor]:
        """Each changed item once, with the floor that its figures are from. The primary floor is preferred."""
        found: dict[str, tuple[Change, Floor]] = {}
        others = ((change, floor.after) for floor in self.floors.values() for change in floor.changes)
        for change, floor in sorted(others, key=lambda pair: (pair[1] is not self.primary.after, -abs(pair[0].delta))):
            found.setdefault(change.id, (change, floor))
        return dict(sorted(found.values(), key=lambda pair: (-pair[0].delta, pair[0].id)))

    def was_unindexed(self, probe: Probe) -> bool:
        return _identity(probe) in self.unindexed

    def as_json(self) -> dict[str, Any]:
        return {
            "ref": self.ref,
            "commit": self.commit,
            "floor": {"tokens": self.tokens},
            "delta": self.delta,
            "largest_delta": self.largest.delta,
            "budget": self.budget,
            "budget_raised": self.budget_raised,
            "new_pins": self.new_pins,
            "loosened": self.loosened,
            "changes": [
                {**change._asdict(), "change": change.kind, "delta": change.delta, **floor.place}
                for change, floor in self.changes.items()
            ],
            "clients": [
                {**each.after.place, "before": each.before.tokens, "after": each.after.tokens, "delta": each.delta}
                for each in self.floors.values()
                if each.delta
            ],
            "remarks": self.remarks,
        }


def compare(table: Table, base: Base, *, with_emptied: bool = True) -> Comparison:
    """`with_emptied` adds the folders that had instructions at the base, and have none now."""
    now, settings, start = table.meter.reader, table.meter.settings, table.primary.survey.start
    tree = CommitTree(now.root, base.commit, lambda path: now.personal and not is_shared(path, now.root, now.ignored))
    with closing(tree):
        reader = Reader(tree, now.ignored if now.personal else frozenset(), now.personal)
        then = _settings_at(reader, settings)
        own_index = read_index(reader)
        # What was there and is only now indexed is not this change's growth.
        meter = Meter(reader, then, own_index.over(table.meter.lock))
        earlier = take_inventory(reader, then, start)
        folders = earlier.folders if with_emptied else []
        emptied = (table.meter.floor(folder, client) for folder in folders for client in table.clients)
        changes_in = cache(lambda before, after: _changes(before, after, reader, now))
        floors = {}
        for floor in dict.fromkeys((*table.floors, *emptied)):
            before = meter.floor(floor.survey.start, floor.client.name)
            changes = [change for pair in zip(before.parts, floor.parts, strict=True) for change in changes_in(*pair)]
            floors[floor] = FloorChange(before, floor, sorted(changes, key=lambda change: (-change.delta, change.id)))
        grown = {change.path for each in floors.values() for change in each.grown}
        files = {now.shown(real) for path in grown if (real := now.apart().file(now.root / path))}
        new_lines = {path: _new_lines(path, reader, now) for path in files}
    stored = {id(entry) for name in get_args(IndexTable) for entry in getattr(own_index, name).values()}
    probes = (probe for each in floors.values() for probe in each.before.probes)
    unread = [f"{error.path} at {base.ref}: {error.message}" for error in floors[table.primary].before.errors]
    return Comparison(
        base.ref,
        base.commit,
        floors[table.primary],
        floors,
        then.token_budget,
        settings.token_budget > then.token_budget,
        [pin for pin in settings.pinned if pin not in then.pinned],
        list(_loosened(then, settings, earlier.gated)),
        frozenset(_identity(probe) for probe in probes if id(probe.entry) not in stored),
        [*unread, *filter(None, [base.caveat])],
        new_lines,
    )


def _settings_at(reader: Reader, fallback: Settings) -> Settings:
    """A change that repairs broken settings must be able to pass."""
    try:
        return parse_settings(reader.data(reader.root / SETTINGS_PATH) or b"{}")
    except UsageError as error:
        reader.error(reader.root / SETTINGS_PATH, str(error).removeprefix(f"{SETTINGS_PATH}: "))
        return fallback


def _loosened(then: Settings, now: Settings, gated_then: list[str]) -> Iterator[str]:
    for name, limit in then.budgets.items():
        if name not in now.budgets:
            yield f"The budget of {name} is removed."
        elif now.budgets[name] > limit:
            yield f"The budget of {name} is raised from {limit:,} to {now.budgets[name]:,}."
    if now.clients is not None:
        yield from (f"The budget is no longer enforced for {name}." for name in gated_then if name not in now.clients)


def _identity(probe: Probe) -> tuple[str, str]:
    """A hook has no name of its own, so another command is another hook."""
    return probe.table, probe.settings if probe.table == "hooks" else probe.key


def _changes(before: Part, after: Part, then: Reader, now: Reader) -> list[Change]:
    old, new = ({source.item.id: source.item for source in part.awake} for part in (before, after))
    changes = []
    for item_id, item in (old | new).items():
        tokens = [
            part.shares.get(item_id, 0) if item_id in own else None for part, own in ((before, old), (after, new))
        ]
        if tokens[0] != tokens[1]:
            changes.append(Change(item_id, item.path, tokens[0], tokens[1], _first_new_line(item, then, now)))
    return changes


def _first_new_line(item: Item, then: Reader, now: Reader) -> int:
    """In a settings file, prefer a new line that names the item."""
    old, new = ((reader.apart().text(reader.root / item.path) or "").split("\n") for reader in (then, now))
    known = set(old)
    added = [number for number, line in enumerate(new, 1) if line not in known and line.strip()]
    naming = (number for number in added if f'"{item.name}"' in new[number - 1])
    return next(naming, added[0] if added else min(len(old), len(new)) if old != new else 1)


def _new_lines(path: str, then: Reader, now: Reader) -> set[int]:
    """A line that only moved is not new. A second copy of one is."""
    old, new = ((reader.apart().text(reader.root / path) or "").split("\n") for reader in (then, now))
    unmatched, found = Counter(old), set()
    for number, line in enumerate(new, 1):
        unmatched[line] -= 1
        if unmatched[line] < 0 and line.strip():
            found.add(number)
    return found
