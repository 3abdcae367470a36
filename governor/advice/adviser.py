"""Collect the advice for a project, and measure each piece through the floor model."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ..files.documents import MAX_PARSED_CHARACTERS
from ..files.overlay import OverlayTree
from ..files.reader import Reader
from ..floor.clients import CLIENTS
from ..floor.measure import Floor, Meter
from .edits import Advice, edited_files
from .moves import Mover
from .outline import Document
from .repeats import repeated_passages
from .topics import Topics
from .trims import import_to_link, shorter_description

_LEAST_SAVING = 25


class Adviser:
    def __init__(self, meter: Meter, start: Path, clients: Sequence[str]) -> None:
        """Advise on what `clients` load when they start in `start`."""
        self._meter, self._start, self._clients = meter, start, clients
        self._reader = meter.reader.apart()
        self.floors = [meter.floor(start, client) for client in clients]

    @cached_property
    def documents(self) -> list[Document]:
        """The instruction files, each once under its real path."""
        paths = dict.fromkeys(path for floor in self.floors for path in self._instruction_files(floor))
        return [document for path in paths if (document := self._document(path))]

    def advice(self) -> list[Advice]:
        """Return every piece, the largest saving first. No two of them change the same line."""
        return _best_first(filter(None, map(self._measured, self._candidates)))

    def best(self, count: int, is_wanted: Callable[[Advice], bool]) -> list[Advice]:
        """As `advice`, but measure only the wanted pieces that can be among the best."""
        found: list[Advice] = []
        for candidate in filter(is_wanted, self._candidates):
            if len(found) == count and candidate.estimate <= found[-1].saving:
                break
            found = _best_first([*found, *filter(None, [self._measured(candidate)])])[:count]
        return found

    def is_mostly_within(self, piece: Advice, numbers: Collection[int]) -> bool:
        """Whether these lines of the piece's file hold more than half of the text that it edits."""
        first, last = piece.span
        sizes = dict(enumerate(map(len, self._text(piece.path).split("\n")[first - 1 : last]), first))
        return 2 * sum(size for number, size in sizes.items() if number in numbers) > sum(sizes.values())

    def savings(self, advice: Iterable[Advice]) -> dict[str, int]:
        """Return what these edits save together, for each client. Savings interact, so this is no sum."""
        reader = self._reader
        files = edited_files(reader, (change for piece in advice for change in piece.changes))
        edited = Reader(OverlayTree(reader.tree, files), reader.ignored, reader.personal)
        after = Meter(edited, self._meter.settings, self._meter.lock)
        return {f.client.name: f.tokens - after.floor(self._start, f.client.name).tokens for f in self.floors}

    def _measured(self, candidate: Advice) -> Advice | None:
        savings = self.savings([candidate])
        helped = {client: saving for client, saving in savings.items() if saving >= _LEAST_SAVING}
        return replace(candidate, savings=helped | {k: v for k, v in savings.items() if v}) if helped else None

    @cached_property
    def _candidates(self) -> list[Advice]:
        mover = Mover(self._reader, Topics(self._reader.tree))
        found = [
            *repeated_passages(self.documents, self._readers),
            *(advice for each in self.documents for advice in mover.advise(each, self._readers[each.path])),
            *self._imports(),
            *self._descriptions(),
        ]
        kept: dict[str, list[Advice]] = {}
        for advice in sorted(found, key=lambda advice: -advice.estimate):
            if not any(advice.conflicts_with(other) for other in kept.setdefault(advice.path, [])):
                kept[advice.path].append(advice)
        return sorted((advice for group in kept.values() for advice in group), key=lambda advice: -advice.estimate)

    def _imports(self) -> Iterator[Advice]:
        tokens = {document.path: document.tokens(document.root.span) for document in self.documents}
        return (advice for document in self.documents for advice in import_to_link(document, tokens))

    def _descriptions(self) -> Iterator[Advice]:
        items = (source.item for floor in self.floors for source in floor.awake)
        listed = {self._real(item.path): item for item in items if item.kind in ("skill", "command", "agent")}
        for path, item in listed.items():
            page = self._reader.page(self._reader.root / path) if path and path.endswith(".md") else None
            if path and page and (advice := shorter_description(path, self._text(path), page, item.id)):
                yield advice

    @cached_property
    def _readers(self) -> dict[str, set[str]]:
        """Every client that loads each file, whether it is gated or not. No advice may take text away from one."""
        readers: dict[str, set[str]] = {}
        for client in CLIENTS:
            for path in self._instruction_files(self._meter.floor(self._start, client)):
                readers.setdefault(path, set()).add(client)
        return readers

    def _instruction_files(self, floor: Floor) -> list[str]:
        paths = (self._real(source.item.path) for source in floor.awake if source.item.kind == "file" and source.copies)
        return [path for path in paths if path]

    def _real(self, path: str) -> str | None:
        real = self._reader.file(self._reader.root / path)
        return self._reader.shown(real) if real else None

    def _text(self, path: str) -> str:
        return self._reader.text(self._reader.root / path) or ""

    def _document(self, path: str) -> Document | None:
        text = self._text(path)
        return Document(path, text) if text and len(text) <= MAX_PARSED_CHARACTERS and "\0" not in text else None


def _best_first(advice: Iterable[Advice]) -> list[Advice]:
    return sorted(advice, key=lambda piece: (-piece.saving, piece.path, piece.span))
