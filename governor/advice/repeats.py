"""Advice to delete a passage that a client sends twice."""

from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import groupby
from typing import NamedTuple

from .edits import Advice, Change
from .outline import Document, Section, Span

_LEAST_TOKENS = 30


class _Unit(NamedTuple):
    """A paragraph, a list item, a table or a code block. Only whole ones are deleted, so that the rest still reads."""

    document: Document
    section: Section
    span: Span


def repeated_passages(documents: Sequence[Document], readers: Mapping[str, Set[str]]) -> Iterator[Advice]:
    """A copy can go only if every client that reads it also reads the copy that stays."""
    seen: dict[str, list[_Unit]] = {}
    for document in sorted(documents, key=lambda document: -len(readers[document.path])):
        for section in document.root.walk():
            pairs = []
            for unit in _units(document, section):
                earlier = seen.setdefault(" ".join(document.text(unit.span).split()), [])
                covering = (each for each in earlier if readers[each.document.path] >= readers[document.path])
                pairs.append((unit, original := next(covering, None)))
                earlier += [] if original else [unit]
            for _, group in groupby(pairs, lambda pair: pair[1] and pair[1].document):
                run = list(group)
                if (original := run[0][1]) and (
                    advice := _deletion([unit for unit, _ in run], original, len(run) == len(pairs))
                ):
                    yield advice


def _units(document: Document, section: Section) -> list[_Unit]:
    """A step of a numbered list is no unit, because the other steps need it."""
    spans = (
        block.items if block.kind == "bullets" else [block.span] for block in section.blocks if block.kind != "comment"
    )
    return [_Unit(document, section, span) for group in spans for span in group]


def _deletion(run: list[_Unit], original: _Unit, is_whole_section: bool) -> Advice | None:
    document, section, _ = run[0]
    span = Span(run[0].span.first, run[-1].span.last)
    tokens = document.tokens(span)
    if tokens < _LEAST_TOKENS or not document.is_editable(span):
        return None
    place = f"{original.document.path}:{original.span.first}"
    before = next((line for line in reversed(document.lines[: span.first - 1]) if line.strip()), "")
    edit, text = "Delete these lines.", ""
    if is_whole_section and section.level and not section.children:
        span = section.span
    elif before.rstrip("* ").endswith(":"):  # the line before announces the passage
        title = original.section.plain_title
        text = f'See "{title}" in `{original.document.path}`.\n' if title else f"See `{original.document.path}`.\n"
        edit = f"Replace these lines with: {text.strip()}"
    reason = f"This passage is also at {place}, and both are sent."
    return Advice(
        "duplicate",
        document.path,
        span,
        reason,
        edit,
        [Change(document.path, span if text else document.with_gap(span), text)],
        tokens,
    )
