"""Measure the floor: the tokens that a project adds to every request of one client that starts in one folder.

`measure_floor` measures the work tree. `measure_through` measures any tree, such as a commit's. A `Meter` measures
many clients and folders of one tree, and reads each file once.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import get_args

from prefixlint.core import tokens as tokenizer
from prefixlint.core.findings import FileError

from ..files.git import ignored_paths
from ..files.reader import Reader
from ..files.tree import Tree
from ..items import Item
from ..lock import LOCK_PATH, Lock, parse_lock, personal_lock_path
from ..settings import Settings
from .clients import CLIENTS
from .description import Client
from .layout import Adjustment, Part, Placed, shares, total
from .manifests import read_manifests
from .survey import Probe, Section, Source, Survey

DEFAULT_CLIENT = "claude"
_LINE_START = re.compile(r"(?<=\n)(?=[ \t]*\S)")


@dataclass(frozen=True, eq=False)
class Floor:
    survey: Survey
    client: Client
    parts: list[Part]
    errors: list[FileError]
    """Files that should count and cannot be read."""
    remarks: list[FileError]
    exact: bool
    """False when the tokenizer is missing, and the counts are estimates."""

    @cached_property
    def folder(self) -> str:
        """The start folder, as a path from the root."""
        return self.survey.reader.shown(self.survey.start)

    @property
    def place(self) -> dict[str, str]:
        return {"client": self.client.name, "folder": self.folder}

    @property
    def instructions(self) -> Part:
        return self.parts[0]

    @cached_property
    def sources(self) -> list[Source]:
        return [source for part in self.parts for source in part.sources]

    @cached_property
    def awake(self) -> list[Source]:
        return [source for part in self.parts for source in part.awake]

    @cached_property
    def placed(self) -> list[Placed]:
        order = {section: rank for rank, section in enumerate(get_args(Section))}
        return sorted((each for part in self.parts for each in part.placed), key=lambda each: order[each.piece.section])

    @cached_property
    def tokens(self) -> int:
        # Settings can take more from the client's own text than the project adds.
        return max(sum(part.tokens for part in self.parts), 0)

    @cached_property
    def items(self) -> tuple[Item, ...]:
        """Sleeping ones too, largest first."""
        items = []
        for part in self.parts:
            asleep = shares(part.place(part.sources)) if len(part.awake) < len(part.sources) else {}
            tokens = asleep | part.shares
            items += [_with_tokens(source, tokens.get(source.item.id, 0)) for source in part.sources]
        return tuple(sorted(items, key=lambda item: (-item.tokens, item.id)))

    @property
    def adjustments(self) -> list[Adjustment]:
        return [adjustment for part in self.parts for adjustment in part.adjustments]

    @property
    def probes(self) -> list[Probe]:
        """What the index must measure for the items that are awake."""
        return [probe for part in self.parts for probe in part.probes]

    @property
    def complete(self) -> bool:
        """False when the floor is a lower bound."""
        return not self.errors and not any(probe.is_missing for probe in self.probes)

    def tokens_without(self, ids: Collection[str]) -> int:
        """Return the floor as if these items were asleep too."""
        sleeping = set(ids)
        kept = (part.place([source for source in part.awake if source.item.id not in sleeping]) for part in self.parts)
        return max(sum(map(total, kept)), 0)

    def render(self) -> str:
        return "".join(piece.text for _, piece in self.placed)


class Meter:
    def __init__(
        self, reader: Reader, settings: Settings, lock: Lock | None = None, *, installed_plugins: bool = False
    ) -> None:
        self.reader, self.settings = reader, settings
        self.lock = read_index(reader) if lock is None else lock
        self._installed_plugins = installed_plugins or reader.personal
        self._floors: dict[tuple[Path, str], Floor] = {}
        self._parts: dict[object, tuple[Part, Reader]] = {}

    def floor(self, start: Path, client: str = DEFAULT_CLIENT) -> Floor:
        if (start, client) not in self._floors:
            self._floors[start, client] = self._measure(start, CLIENTS[client])
        return self._floors[start, client]

    def _measure(self, start: Path, client: Client) -> Floor:
        exact = tokenizer.available()
        count = _count if exact else tokenizer.estimate
        survey = Survey(self.reader, start, self.lock, count, self._installed_plugins)
        configured = tuple(folder for folder in survey.project_folders if self._has_catalogue(folder, client))
        read = [
            self._part((client, start), survey, client.read_instructions),
            self._part((client, configured, start in configured), survey, client.read_catalogue),
        ]
        if client.name == DEFAULT_CLIENT:  # the project's own agents have no client, so they share the default floor
            read.append(self._part("manifests", survey, lambda own: read_manifests(own, self.settings.manifests)))
        readers = [self.reader, *(reader for _, reader in read)]
        errors = {error: None for reader in readers for error in reader.errors}
        remarks = {remark: None for reader in readers for remark in reader.remarks}
        return Floor(survey, client, [part for part, _ in read], list(errors), list(remarks), exact)

    def _part(self, key: object, survey: Survey, read: Callable[[Survey], Part]) -> tuple[Part, Reader]:
        if key not in self._parts:
            own = replace(survey, reader=self.reader.apart())
            self._parts[key] = (read(own), own.reader)
        return self._parts[key]

    def _has_catalogue(self, folder: Path, client: Client) -> bool:
        return folder == self.reader.root or not self.reader.names(folder).isdisjoint(client.catalogue_paths)


def measure_floor(
    root: Path, settings: Settings, *, personal: bool = False, start: Path | None = None, client: str = DEFAULT_CLIENT
) -> Floor:
    """Measure the work tree, from files alone. The client starts in `start`, by default the root."""
    return measure_through(open_reader(root, personal), settings, start or root, client=client)


def measure_through(
    reader: Reader,
    settings: Settings,
    start: Path,
    lock: Lock | None = None,
    *,
    client: str = DEFAULT_CLIENT,
    installed_plugins: bool = False,
) -> Floor:
    """Measure the reader's tree, which may be the disk or a commit. Without `lock`, that tree's index is used."""
    return Meter(reader, settings, lock, installed_plugins=installed_plugins).floor(start, client)


def open_reader(root: Path, personal: bool) -> Reader:
    return Reader(Tree(root), ignored_paths(root), personal)


def read_index(reader: Reader) -> Lock:
    shared = read_lock(reader, reader.root / LOCK_PATH)
    return read_lock(reader, personal_lock_path(reader.root)).over(shared) if reader.personal else shared


def read_lock(reader: Reader, path: Path) -> Lock:
    data = reader.data(path)
    return (data is not None and reader.attempt(path, lambda: parse_lock(data, reader.shown(path)))) or Lock()


@lru_cache(maxsize=2**17)
def _count(text: str) -> int:
    """Clients frame the same text in different ways. No token spans the start of a line, so each line counts once."""
    lines = _LINE_START.split(text)
    return sum(map(_count, lines)) if lines[1:] else tokenizer.count(text)


def _with_tokens(source: Source, tokens: int) -> Item:
    measured = not any(probe.is_missing for probe in source.probes)
    from_index = measured and source.probes and source.item.kind in ("mcp", "manifest")
    return replace(
        source.item, tokens=tokens, measured=measured, estimate=tokens if from_index else source.item.estimate
    )
