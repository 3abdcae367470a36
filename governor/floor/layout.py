"""Which pieces a client sends, and in which form. Items interact here, so a saving is never a sum."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from .survey import RESOURCES, Piece, Probe, Section, Source, Survey, counted


class Placed(NamedTuple):
    owner: str
    """An item's id, or nothing for the client's own framing."""
    piece: Piece


class Adjustment(NamedTuple):
    """A change that the project makes to the client's own text. It belongs to no item."""

    cause: str
    tokens: int


Arranger = Callable[[list[Placed]], list[Placed]]
"""Turns the pieces that items offer for one section into those that are sent. It applies caps and adds headings."""


@dataclass(frozen=True, eq=False)
class Part:
    """Some of a floor's items, with the rules for sending them. Items of different parts do not interact."""

    sources: list[Source]
    arrangers: Mapping[Section, Arranger] = field(default_factory=dict)
    adjustments: list[Adjustment] = field(default_factory=list)

    @cached_property
    def awake(self) -> list[Source]:
        return [source for source in self.sources if not source.item.asleep]

    @cached_property
    def placed(self) -> list[Placed]:
        return self.place(self.awake)

    @cached_property
    def tokens(self) -> int:
        return total(self.placed)

    @cached_property
    def shares(self) -> dict[str, int]:
        """The tokens of each item that is awake."""
        return shares(self.placed)

    @cached_property
    def probes(self) -> list[Probe]:
        return [probe for source in self.awake for probe in source.probes]

    def place(self, sources: list[Source]) -> list[Placed]:
        sections: dict[Section, list[Placed]] = {section: [] for section in self.arrangers}
        for source in sources:
            for piece in source.pieces:
                sections.setdefault(piece.section, []).append(Placed(source.item.id, piece))
        placed = [each for name, members in sections.items() for each in self.arrangers.get(name, list)(members)]
        changes = (counted("client", tokens, f"the client's own text, {cause}") for cause, tokens in self.adjustments)
        return placed + [Placed("", piece) for piece in changes]


def framed(survey: Survey, opening: str | Piece, closing: str = "") -> Arranger:
    """Return an arranger that puts text around a section, unless the section is empty."""

    def arrange(members: list[Placed]) -> list[Placed]:
        if not members:
            return []
        section = members[0].piece.section
        first = survey.piece(section, opening) if isinstance(opening, str) else opening
        return [Placed("", first), *members, Placed("", survey.piece(section, closing))]

    return arrange


def with_resource_tools(tokens: int) -> Arranger:
    """Return an arranger that adds the client's own tools for resources, if a server offers any."""
    extra = Placed("", counted("tools", tokens, "the client's tools for resources"))
    return lambda tools: [*tools, extra] if any(piece is RESOURCES for _, piece in tools) else tools


def total(placed: list[Placed]) -> int:
    return sum(piece.tokens for _, piece in placed)


def shares(placed: list[Placed]) -> dict[str, int]:
    by_owner: dict[str, int] = {}
    for owner, piece in placed:
        if owner:
            by_owner[owner] = by_owner.get(owner, 0) + piece.tokens
    return by_owner
