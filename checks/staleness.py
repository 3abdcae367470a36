"""Which surveys an edit leaves true: those that read nothing that it changed."""

from dataclasses import dataclass
from functools import cache

import msgspec

from .cache import Contents, FileIndex, FileUse, Survey
from .index.project import File
from .ir.nodes import Outline
from .loading import Loader


@dataclass
class _Edit:
    """A change inside a file's units, which are still the same ones in the same order."""

    units: dict[int, bytes]
    """The new text of those that changed."""

    def matters_to(self, use: FileUse) -> bool:
        return (
            use.is_whole
            or not self.units.keys().isdisjoint(use.units)
            or any(word in text for text in self.units.values() for word in use.sought)
        )


def still_true(old: Contents, loader: Loader, changed: set[str]) -> dict[str, Survey]:
    """`changed` holds the files that were edited or added."""
    absent, removed = FileIndex(b""), old.files.keys() - loader.index.keys()
    versions = {path: (old.files.get(path, absent), loader.index.get(path, absent)) for path in changed | removed}
    edits = {path: _edit(*pair, loader.project.files.get(path)) for path, pair in versions.items()}
    words = {word for before, after in versions.values() for word in {*before.words.split()} ^ {*after.words.split()}}
    has_same_files, resolve = old.files.keys() == loader.index.keys(), cache(loader.project.resolve)
    return {
        name: survey
        for name, survey in old.surveys.items()
        if words.isdisjoint(survey.words)
        if not any(
            not (edit := edits[path]) or edit.matters_to(survey.uses[path])
            for path in edits.keys() & survey.uses.keys()
        )
        if all(loader.text_digest(path) == seen for path, seen in survey.texts.items())
        if has_same_files or all(resolve(importer, module) == path for importer, module, path in survey.imports)
    }


def _edit(old: FileIndex, new: FileIndex, file: File | None) -> _Edit | None:
    """None if the outline changed too, on which every reader of the file depends."""
    if file is None or not old.outline or old.seeds != new.seeds or _shape(old) != _shape(new):
        return None
    pairs = enumerate(zip(old.unit_sums, new.unit_sums, strict=True))
    return _Edit({unit: file.text_of(unit) for unit, (before, after) in pairs if before != after})


def _shape(index: FileIndex) -> bytes:
    """Encoded, so that the order of the imports counts."""
    outline = msgspec.msgpack.decode(index.outline, type=Outline)
    for unit in outline.units:
        unit.start = unit.end = 0
    return msgspec.msgpack.encode(outline)
