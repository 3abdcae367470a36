"""Claude Code's headings, its capped listing of skills, and its deferred tools."""

import math
from functools import partial

from ..layout import Arranger, Placed, framed
from ..survey import RESOURCES, Piece, Section, Source, Survey, counted
from . import facts
from .adjustments import bundled_skills
from .skills import bare_entry
from .survey import ClaudeSurvey

_INSTRUCTIONS = (
    "<system-reminder>\nCodebase and user instructions are shown below. Be sure to adhere to these instructions. "
    "IMPORTANT: These instructions OVERRIDE any default behavior and you MUST follow them exactly as written.\n\n"
)
_MEMORY = (
    '<system-reminder>\nAuto-memory is shown below.\n\nEach line\'s leading "> " was added here: '
    "leave it out of edits to the file.\n\n"
)
_REMINDER_END = "</system-reminder>\n"
_SERVERS = (
    "# MCP Server Instructions\n\nThe following MCP servers have provided instructions for how to use their tools "
    "and resources:\n\n"
)


def instruction_arrangers(survey: Survey) -> dict[Section, Arranger]:
    return {
        "instructions": framed(survey, _INSTRUCTIONS, _REMINDER_END),
        "memory": framed(survey, _MEMORY, _REMINDER_END),
    }


def catalogue_arrangers(survey: ClaudeSurvey, sources: list[Source]) -> dict[Section, Arranger]:
    settings = survey.settings
    bundled = bundled_skills(survey, sources)
    droppable = [_droppable(survey, name, bundled.pop(name)) for name in facts.DROPPABLE_BUNDLED if name in bundled]
    room = settings.listing_budget - (sum(entry.width + 1 for entry in bundled.values()) - 1)
    threshold = settings.context_window * settings.deferral_percent / 100 * facts.TOOL_CHARACTERS_PER_TOKEN
    return {
        "tools": partial(_tools, survey, threshold - facts.BUILT_IN_DEFERRED_SIZE),
        "skills": partial(_listing, room, droppable) if settings.lists_skills else lambda entries: [],
        "style": _one_style,
        "servers": framed(survey, _SERVERS),
    }


def _droppable(survey: ClaudeSurvey, name: str, entry: facts.Bundled) -> Piece:
    """One of the client's own entries that can lose its description. The short form has the tokens that this saves."""
    bare = bare_entry(survey, name)
    dropped = counted("skills", bare.tokens - entry.tokens, f"the description of {name} dropped", width=bare.width)
    return Piece("skills", 0, "", short=dropped, width=entry.width)


def _tools(survey: Survey, deferral_size: float, offered: list[Placed]) -> list[Placed]:
    """Schemas are deferred once all that can be deferred reach `deferral_size` together."""
    tools = [placed for placed in offered if placed.piece is not RESOURCES]
    with_resources = len(tools) < len(offered)
    deferred = sum(piece.width for _, piece in tools if piece.short) >= deferral_size
    if deferred:
        tools = [Placed(owner, piece.short or piece) for owner, piece in tools]
    elif deferral_size < math.inf:  # under its threshold, the automatic mode sends the names as well
        tools += [Placed(owner, piece.short) for owner, piece in tools if piece.short]
    if not with_resources:
        return tools
    schemas = counted("tools", facts.RESOURCE_TOOL_TOKENS, "the client's tools for resources")
    return [*tools, Placed("", survey.piece("tools", facts.RESOURCE_TOOLS) if deferred else schemas)]


def _listing(room: int, droppable: list[Piece], entries: list[Placed]) -> list[Placed]:
    """Names always stay. Descriptions are kept whole, in order, while they fit."""
    entries = [*entries, *(Placed("", piece) for piece in droppable)]
    room -= sum((piece.short or piece).width + 1 for _, piece in entries)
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
    identity = counted("style", facts.STYLE_IDENTITY_TOKENS, "the client's mention of the style")
    return [max(styles, key=lambda style: style.piece.part == "forced"), Placed("", identity)]
