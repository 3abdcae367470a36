"""The report of `governor advise`."""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from prefixlint.core.terminal import plural
from prefixlint.core.tokens import count_or_estimate

from ..files.markdown import parse_instructions
from ..floor.clients import CLIENTS
from ..floor.measure import Floor
from .adviser import Adviser
from .edits import Advice
from .outline import Document, Section, Span

_HEADINGS = 12
_PIECES = 10


class Heading(NamedTuple):
    path: str
    title: str
    level: int
    line: int
    end_line: int
    tokens: int
    """With its subsections."""
    own_tokens: int


def headings(adviser: Adviser) -> list[Heading]:
    """Level 0 is a whole file."""
    return [_heading(document, section) for document in adviser.documents for section in document.root.walk()]


def as_json(adviser: Adviser, advice: Sequence[Advice]) -> dict[str, Any]:
    savings = adviser.savings(advice)
    return {
        "advice": [piece.as_json() for piece in advice],
        "headings": [heading._asdict() for heading in headings(adviser)],
        "clients": [
            {**floor.place, "tokens": floor.tokens, "saving": savings[floor.client.name]} for floor in adviser.floors
        ],
    }


def text_lines(adviser: Adviser, advice: Sequence[Advice], everything: bool) -> Iterator[str]:
    yield from _heading_lines(headings(adviser), everything)
    shown = advice if everything else advice[:_PIECES]
    for number, piece in enumerate(shown, 1):
        yield from (f"{number}. {piece.place} saves {_savings(piece.savings, adviser.floors)}", f"   {piece.reason}")
        yield from (f"   {piece.edit}", "")
    if len(shown) < len(advice):
        yield f"--all lists {len(advice) - len(shown):,} more."
    if not advice:
        yield "No advice: nothing is repeated, and no passage stands out as one that only some sessions need."
        return
    floors = {floor.client.name: floor for floor in adviser.floors}
    for client, saving in filter(itemgetter(1), adviser.savings(advice).items()):
        before = floors[client].tokens
        change = f"from {before:,} to {before - saving:,} tokens"
        yield f"Together, these edits take the floor of {CLIENTS[client].title} {change}."
    yield "Nothing was edited. To make the first edit, run this command again with `--diff 1 | git apply`."


def _savings(savings: dict[str, int], floors: list[Floor]) -> str:
    (client, saving), *others = savings.items()
    more = "".join(f", {tokens:,} for {CLIENTS[other].title}" for other, tokens in others)
    return plural(saving, "token") + (f" for {CLIENTS[client].title}{more}" if len(floors) > 1 else "")


def _heading(document: Document, section: Section) -> Heading:
    def sent(span: Span) -> int:
        return count_or_estimate(parse_instructions(document.text(span)).text)

    own = Span(section.span.first, section.children[0].span.first - 1) if section.children else section.span
    return Heading(document.path, section.title, section.level, *section.span, sent(section.span), sent(own))


def _heading_lines(found: list[Heading], everything: bool) -> Iterator[str]:
    """A heading is at least as large as those below it, so the largest ones still form an outline."""
    sizes = sorted((heading.tokens for heading in found if heading.level), reverse=True)
    least = 0 if everything or len(sizes) <= _HEADINGS else sizes[_HEADINGS] + 1
    if found:
        yield "Tokens by heading" + (f" (the {_HEADINGS} largest; --all lists every one)" if least else "")
    for heading in found:
        if not heading.level:
            yield f"{heading.tokens:>9,}  {heading.path}"
        elif heading.tokens >= least:
            yield f"{heading.tokens:>9,}    {'#' * heading.level} {heading.title[:70]} (line {heading.line})"
    yield from [""] if found else []
