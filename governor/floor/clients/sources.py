"""Collect a client's items. An item that the client sends twice is one item with the tokens of both."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...items import Kind
from ...manifest import compact_json
from ..survey import Piece, Section, Source, Survey


@dataclass
class Sources:
    survey: Survey
    _by_id: dict[tuple[Kind, str], Source] = field(default_factory=dict)

    def add(self, kind: Kind, name: str, path: Path, *pieces: Piece, **facts: Any) -> Source:
        if (kind, name) not in self._by_id:
            self._by_id[kind, name] = Source(self.survey.item(kind, name, path, **facts))
        self._by_id[kind, name].pieces += pieces
        return self._by_id[kind, name]

    def add_file(self, path: Path, sent: str, content: str = "", section: Section = "instructions") -> Source:
        """`sent` is the file's `content` with the client's framing."""
        pieces = [self.survey.piece(section, sent)] if sent else []
        source = self.add("file", self.survey.reader.shown(path), path, *pieces, observable=False)
        source.copies += [content] if content.strip() else []
        return source

    def all(self) -> list[Source]:
        return list(self._by_id.values())


def in_json(text: str) -> str:
    """Return text as it is counted inside a tool's description, where quotes and line ends are escaped."""
    return compact_json(text)[1:-1]
