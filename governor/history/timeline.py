"""Measure the floor at each commit of a branch."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from prefixlint.core.errors import UsageError
from prefixlint.core.git import ask_git

from ..files.reader import Reader
from ..floor.measure import measure_through
from ..settings import SETTINGS_PATH, Settings, parse_settings
from .log import Commit, read_log
from .moving_tree import MovingTree

_SUBMODULE = "160000"


class Measurement(NamedTuple):
    tokens: int
    complete: bool
    items: dict[str, int]


class Point(NamedTuple):
    commit: Commit
    before: Measurement
    after: Measurement

    @property
    def delta(self) -> int:
        return self.after.tokens - self.before.tokens

    @property
    def changes(self) -> dict[str, int]:
        """The items that changed, and by how much, the largest change first."""
        old, new = self.before.items, self.after.items
        deltas = ((item_id, new.get(item_id, 0) - old.get(item_id, 0)) for item_id in sorted(old.keys() | new.keys()))
        return dict(sorted((pair for pair in deltas if pair[1]), key=lambda pair: -abs(pair[1])))

    def as_json(self) -> dict[str, Any]:
        commit = {"commit": self.commit.id, "date": self.commit.date, "subject": self.commit.subject}
        floor = {"tokens": self.after.tokens, "delta": self.delta, "complete": self.after.complete}
        return {**commit, **floor, "items": [{"id": key, "delta": delta} for key, delta in self.changes.items()]}


@dataclass(frozen=True)
class Timeline:
    points: list[Point]
    """One for each commit, oldest first."""
    is_cut_short: bool
    """Whether the history ends early because the clone is shallow."""

    @property
    def moves(self) -> list[Point]:
        return [point for point in self.points if point.delta]

    def as_json(self) -> dict[str, Any]:
        ends = {name: self.points[index].as_json() for name, index in (("first", 0), ("last", -1)) if self.points}
        walked = {"count": len(self.points), "shallow": self.is_cut_short, **ends}
        return {"commits": [point.as_json() for point in self.moves], "walked": walked}


def measure_history(
    root: Path,
    start: Path,
    client: str,
    commit: str,
    limit: int,
    since: str | None = None,
    progress: Callable[[int, int], None] = lambda *_: None,
) -> Timeline:
    """Each commit is measured with its own settings and index, from git's objects. The work tree is not read."""
    commits = read_log(root, commit, limit, since)
    if not commits:
        return Timeline([], False)
    first = commits[0]
    # In a shallow clone the oldest commit seems to add everything, although it has a parent.
    is_cut_short = (
        first.parent is None
        and "\nparent " in (ask_git(root, "cat-file", "commit", first.id) or "").partition("\n\n")[0]
    )
    measurements = []
    for measurement in _walk(root, start, client, commits):
        measurements.append(measurement)
        progress(len(measurements), len(commits) + 1)
    if is_cut_short:
        measurements[0] = measurements[1]
    return Timeline(list(map(Point, commits, measurements, measurements[1:])), is_cut_short)


def _walk(root: Path, start: Path, client: str, commits: Sequence[Commit]) -> Iterator[Measurement]:
    """Yield the floor before the first commit, and then after each one."""
    tree = MovingTree(root, commits[0].parent)
    try:
        yield (measurement := _measure(tree, start, client))
        for commit in commits:
            if any(_SUBMODULE in (change.mode, change.old_mode) for change in commit.changes):
                tree.close()
                tree = MovingTree(root, commit.id)
                measurement = _measure(tree, start, client)
            elif tree.advance(commit.changes):
                measurement = _measure(tree, start, client)
            yield measurement
    finally:
        tree.close()


def _measure(tree: MovingTree, start: Path, client: str) -> Measurement:
    reader, settings = Reader(tree, frozenset(), personal=False), Settings()
    with suppress(UsageError):
        settings = parse_settings(reader.data(tree.root / SETTINGS_PATH) or b"{}")
    floor = measure_through(reader, settings, start, client=client)
    items = {item_id: tokens for part in floor.parts for item_id, tokens in part.shares.items()}
    return Measurement(floor.tokens, floor.complete, items)
