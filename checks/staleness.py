"""Which surveys an edit leaves true: those that read nothing that it changed."""

from dataclasses import dataclass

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
    edits = {path: _edit(old.files[path], loader.index[path], loader.project.files.get(path)) for path in changed}
    words = {
        word for path in changed for word in {*old.files[path].words.split()} ^ {*loader.index[path].words.split()}
    }
    return {
        name: survey
        for name, survey in old.surveys.items()
        if words.isdisjoint(survey.words)
        if not any(
            not (edit := edits[path]) or edit.matters_to(survey.uses[path]) for path in changed & survey.uses.keys()
        )
        if all(loader.text_digest(path) == seen for path, seen in survey.texts.items())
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
