"""Measure the floor."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from prefixlint.core import tokens as tokenizer
from prefixlint.core.findings import FileError

from ..files.git import ignored_paths
from ..files.reader import Reader
from ..files.tree import Tree
from ..items import Item
from ..lock import LOCK_PATH, Lock, parse_lock, personal_lock_path
from ..settings import Settings
from . import client
from .adjustments import bundled_skills, read_adjustments
from .agents import read_agents
from .client_settings import read_client_settings
from .hooks import read_hooks
from .instructions import read_instructions
from .layout import Layout, Placed
from .manifests import read_manifests
from .plugins import read_plugins
from .servers import read_servers
from .skills import bare_entry, read_skills
from .styles import read_style
from .survey import Piece, Probe, Source, Survey, counted


@dataclass(frozen=True)
class Floor:
    survey: Survey
    sources: list[Source]
    layout: Layout
    exact: bool
    """False when the tokenizer is missing, and the counts are estimates."""

    @cached_property
    def awake(self) -> list[Source]:
        return [source for source in self.sources if not source.item.asleep]

    @cached_property
    def placed(self) -> list[Placed]:
        return self.layout.place(self.awake)

    @cached_property
    def tokens(self) -> int:
        return _total(self.placed)

    @cached_property
    def items(self) -> tuple[Item, ...]:
        """Sleeping ones too, largest first."""
        shares = _shares(self.placed)
        if len(self.awake) < len(self.sources):
            shares = _shares(self.layout.place(self.sources)) | shares
        items = (_with_tokens(source, shares.get(source.item.id, 0)) for source in self.sources)
        return tuple(sorted(items, key=lambda item: (-item.tokens, item.id)))

    @property
    def probes(self) -> list[Probe]:
        """What the index must measure for the items that are awake."""
        return [probe for source in self.awake for probe in source.probes]

    @property
    def errors(self) -> list[FileError]:
        return list(self.survey.reader.errors)

    @property
    def remarks(self) -> list[FileError]:
        return list(self.survey.reader.remarks)

    @property
    def complete(self) -> bool:
        """False when the floor is a lower bound."""
        return not self.errors and not any(map(is_missing, self.probes))

    def tokens_without(self, ids: Collection[str]) -> int:
        """Return the floor as if these items were asleep too."""
        sleeping = set(ids)
        return _total(self.layout.place([source for source in self.awake if source.item.id not in sleeping]))

    def render(self) -> str:
        return "".join(piece.text for _, piece in self.placed)


def measure_floor(root: Path, settings: Settings, *, personal: bool = False, start: Path | None = None) -> Floor:
    """Read files only. `start` is the folder in which the client starts: the root unless given."""
    return measure_through(open_reader(root, personal), settings, start or root)


def open_reader(root: Path, personal: bool) -> Reader:
    return Reader(Tree(root), ignored_paths(root), personal)


def measure_through(
    reader: Reader, settings: Settings, start: Path, lock: Lock | None = None, *, installed_plugins: bool = False
) -> Floor:
    client_settings = read_client_settings(reader, start)
    lock = read_index(reader) if lock is None else lock
    count = cache(tokenizer.count_or_estimate)
    survey = Survey(reader, start, client_settings, lock, count, installed_plugins or reader.personal)
    readers = (read_instructions, read_skills, read_agents, read_style, read_hooks, read_servers, read_plugins)
    sources = [source for read in readers for source in read(survey)] + read_manifests(survey, settings.manifests)
    if client_settings.value("agent"):
        reader.remark(client_settings.layers[-1].path, 'the system text that "agent" puts in place is not counted')
    if not tokenizer.available():
        for source in sources:
            if source.manifest and source.item.estimate is not None:
                source.pieces = [counted("manifests", source.item.estimate, source.item.id)]
    layout = _layout(survey, sources)
    # A skill that only a person can invoke is not listed, so it is no item.
    loading = [source for source in sources if source.pieces or source.item.kind not in ("skill", "command")]
    return Floor(survey, loading, layout, tokenizer.available())


def read_index(reader: Reader) -> Lock:
    shared = read_lock(reader, reader.root / LOCK_PATH)
    return read_lock(reader, personal_lock_path(reader.root)).over(shared) if reader.personal else shared


def read_lock(reader: Reader, path: Path) -> Lock:
    data = reader.data(path)
    return (data is not None and reader.attempt(path, lambda: parse_lock(data, reader.shown(path)))) or Lock()


def is_missing(probe: Probe) -> bool:
    return probe.entry is None and probe.fresh is None


def _layout(survey: Survey, sources: list[Source]) -> Layout:
    settings = survey.settings
    bundled = bundled_skills(survey, sources)
    droppable = [_droppable(survey, name, bundled.pop(name)) for name in client.DROPPABLE_BUNDLED if name in bundled]
    bundled_width = sum(entry.width + 1 for entry in bundled.values()) - 1
    threshold = settings.context_window * settings.deferral_percent / 100 * client.TOOL_CHARACTERS_PER_TOKEN
    return Layout(
        survey.count,
        settings.listing_budget - bundled_width,
        droppable,
        threshold - client.BUILT_IN_DEFERRED_SIZE,
        read_adjustments(survey, sources),
    )


def _droppable(survey: Survey, name: str, entry: client.Bundled) -> Piece:
    bare = bare_entry(survey, name)
    dropped = counted("skills", bare.tokens - entry.tokens, f"the description of {name} dropped", width=bare.width)
    return Piece("skills", 0, "", short=dropped, width=entry.width)


def _total(placed: list[Placed]) -> int:
    # Settings can take more from the client's own text than the project adds.
    return max(sum(piece.tokens for _, piece in placed), 0)


def _shares(placed: list[Placed]) -> dict[str, int]:
    shares: Counter[str] = Counter()
    for owner, piece in placed:
        shares[owner] += piece.tokens
    return dict(shares)


def _with_tokens(source: Source, tokens: int) -> Item:
    measured = not any(map(is_missing, source.probes))
    from_index = measured and source.probes and source.item.kind in ("mcp", "manifest")
    return replace(
        source.item, tokens=tokens, measured=measured, estimate=tokens if from_index else source.item.estimate
    )
