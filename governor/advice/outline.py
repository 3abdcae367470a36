"""An instruction file as sections and blocks. Lines are numbered from 1, and ranges include both ends."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from prefixlint.core.tokens import count_or_estimate

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

BlockKind = Literal["steps", "bullets", "code", "table", "comment", "text"]
_KINDS: dict[str, BlockKind] = {
    "ordered_list_open": "steps",
    "bullet_list_open": "bullets",
    "fence": "code",
    "code_block": "code",
    "table_open": "table",
}
_FRONT_MATTER = re.compile(r"---[ \t]*\n(?:.*\n)*?---[ \t]*(?=\n|\Z)")
_MARKER = r"<!--(?:(?!-->).){{0,100}}?(?<![a-z])(?:{})(?![a-z])"
_GENERATED_START = re.compile(_MARKER.format("start|begin"), re.IGNORECASE)
_GENERATED_END = re.compile(_MARKER.format("end"), re.IGNORECASE)


class Span(NamedTuple):
    first: int
    last: int

    def overlaps(self, other: "Span") -> bool:
        return self.first <= other.last and other.first <= self.last


class Block(NamedTuple):
    kind: BlockKind
    span: Span
    items: list[Span]
    """A list's items."""
    language: str = ""


@dataclass(eq=False)
class Section:
    title: str
    level: int
    """0 for the whole file."""
    span: Span
    """From the heading to the end of the last subsection."""
    parent: "Section | None" = None
    blocks: list[Block] = field(default_factory=list)
    """Those before the first subsection."""
    children: list["Section"] = field(default_factory=list)

    def walk(self) -> Iterator["Section"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def all_blocks(self) -> list[Block]:
        return [block for section in self.walk() for block in section.blocks]

    @property
    def plain_title(self) -> str:
        """Without numbering, markup, emoji or a remark in brackets."""
        text = re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", self.title)
        text = re.sub(r"\s*\([^)]*\)|[`*]", "", text)
        return re.sub(r"^\W*(?:\d+[.)]\S*\s+)?", "", text).strip(" :") or self.title


class Document:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.lines = path, text.removesuffix("\n").split("\n")
        front_matter = _FRONT_MATTER.match(text)
        self.front_matter_lines = front_matter[0].count("\n") + 1 if front_matter else 0
        self.root = Section("", 0, Span(self.front_matter_lines + 1, len(self.lines)))
        self._parse()
        self._generated = list(self._generated_spans())

    def text(self, span: Span) -> str:
        return "".join(f"{line}\n" for line in self.lines[span.first - 1 : span.last])

    def tokens(self, span: Span) -> int:
        return count_or_estimate(self.text(span))

    def with_gap(self, span: Span) -> Span:
        """Add the blank line that follows a paragraph, so that deleting it does not leave two."""
        before, after = (
            self.lines[n - 1].strip() if 0 < n <= len(self.lines) else "" for n in (span.first - 1, span.last + 1)
        )
        return Span(span.first, span.last + 1) if not before and not after and span.last < len(self.lines) else span

    def is_editable(self, span: Span) -> bool:
        """A tool rewrites what lies between comments such as `<!-- nx start -->` and `<!-- nx end -->`."""
        return not any(map(span.overlaps, self._generated))

    def _parse(self) -> None:
        # A lone carriage return would end a line for the parser, and shift its numbers against ours.
        body = "\n" * self.front_matter_lines + self.text(self.root.span).replace("\r", " ")
        tokens, section = _parser().parse(body), self.root
        for index, token in enumerate(tokens):
            if token.map is None or token.level > 1:
                continue
            span = self._trimmed(token.map[0] + 1, token.map[1])
            if token.type == "list_item_open":
                section.blocks[-1].items.append(span)
            elif token.level == 0 and token.type == "heading_open":
                level = int(token.tag[1])
                while section.parent and section.level >= level:
                    section = section.parent
                section.children.append(Section(tokens[index + 1].content, level, span, section))
                section = section.children[-1]
            elif token.level == 0 and token.type != "hr":
                is_comment = token.type == "html_block" and token.content.lstrip().startswith("<!--")
                kind = "comment" if is_comment else _KINDS.get(token.type, "text")
                section.blocks.append(Block(kind, span, [], token.info.strip().partition(" ")[0].lower()))
                if is_comment:
                    continue
            enclosing = section
            while enclosing.parent and token.level == 0 and token.type != "hr":
                enclosing.span, enclosing = Span(enclosing.span.first, span.last), enclosing.parent

    def _trimmed(self, first: int, last: int) -> Span:
        while last > first and not self.lines[last - 1].strip():
            last -= 1
        return Span(first, last)

    def _generated_spans(self) -> Iterator[Span]:
        start = None
        for number, line in enumerate(self.lines, 1):
            opens, closes = _GENERATED_START.search(line), _GENERATED_END.search(line)
            if opens and not closes:
                start = start or number
            elif closes and not opens and start:
                yield Span(start, number)
                start = None


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
