"""Which pieces the client sends, and in which form. Items interact here, so a saving is never a sum."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, get_args

from . import client
from .adjustments import Adjustment
from .survey import Piece, Section, Source, counted

_FRAMES: dict[Section, tuple[str, str]] = {
    "instructions": (
        "<system-reminder>\nCodebase and user instructions are shown below. Be sure to adhere to these instructions. "
        "IMPORTANT: These instructions OVERRIDE any default behavior and you MUST follow them exactly as written.\n\n",
        "</system-reminder>\n",
    ),
    "memory": (
        '<system-reminder>\nAuto-memory is shown below.\n\nEach line\'s leading "> " was added here: '
        "leave it out of edits to the file.\n\n",
        "</system-reminder>\n",
    ),
    "servers": (
        "# MCP Server Instructions\n\nThe following MCP servers have provided instructions for how to use their tools "
        "and resources:\n\n",
        "",
    ),
}


class Placed(NamedTuple):
    owner: str
    """An item's id, or nothing for the client's own framing."""
    piece: Piece


@dataclass(frozen=True)
class Layout:
    count: Callable[[str], int]
    listing_room: int
    """The listing's budget, less what the client's own skills take."""
    droppable: list[Piece]
    """The client's own entries that can lose their description. Each short form has the tokens that this saves."""
    deferral_size: float
    """The size of all deferrable schemas together from which they are deferred."""
    adjustments: list[Adjustment]

    def place(self, sources: list[Source]) -> list[Placed]:
        sections: dict[Section, list[Placed]] = {section: [] for section in get_args(Section)}
        for source in sources:
            for piece in source.pieces:
                sections[piece.section].append(Placed(source.item.id, piece))
        sections["tools"] = self._tools(sections["tools"], any(source.offers_resources for source in sources))
        sections["skills"] = self._listing(sections["skills"])
        sections["style"] = _one_style(sections["style"])
        placed = [each for section, members in sections.items() for each in self._framed(section, members)]
        changes = (counted("tools", tokens, f"the client's own text, {cause}") for cause, tokens in self.adjustments)
        return placed + [Placed("", piece) for piece in changes]

    def _framed(self, section: Section, members: list[Placed]) -> list[Placed]:
        if not members or section not in _FRAMES:
            return members
        opening, closing = (Placed("", Piece(section, self.count(text), text)) for text in _FRAMES[section])
        return [opening, *members, closing]

    def _tools(self, tools: list[Placed], with_resources: bool) -> list[Placed]:
        deferred = sum(piece.width for _, piece in tools if piece.short) >= self.deferral_size
        if deferred:
            tools = [Placed(owner, piece.short or piece) for owner, piece in tools]
        elif self.deferral_size < math.inf:  # under its threshold, the automatic mode sends the names as well
            tools = tools + [Placed(owner, piece.short) for owner, piece in tools if piece.short]
        if not with_resources:
            return tools
        names = Piece("tools", self.count(client.RESOURCE_TOOLS), client.RESOURCE_TOOLS)
        schemas = counted("tools", client.RESOURCE_TOOL_TOKENS, "the client's tools for resources")
        return [*tools, Placed("", names if deferred else schemas)]

    def _listing(self, entries: list[Placed]) -> list[Placed]:
        """Names always stay. Descriptions are kept whole, in order, while they fit."""
        entries = [*entries, *(Placed("", piece) for piece in self.droppable)]
        room = self.listing_room - sum((piece.short or piece).width + 1 for _, piece in entries)
        listed = []
        for owner, piece in entries:
            short = piece.short or piece
            fits = piece.width - short.width <= room
            room -= piece.width - short.width if fits else 0
            listed.append(Placed(owner, piece if fits else short))
        return [placed for placed in listed if placed.piece.text]


def _one_style(styles: list[Placed]) -> list[Placed]:
    """A style that a plugin forces beats the chosen one."""
    if not styles:
        return []
    identity = counted("style", client.STYLE_IDENTITY_TOKENS, "the client's mention of the style")
    return [max(styles, key=lambda style: style.piece.part == "forced"), Placed("", identity)]
