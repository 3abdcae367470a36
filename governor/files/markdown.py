"""What the client takes from an instruction file: its text without block comments, and its `@path` imports."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from prefixlint.core.documents import Unreadable

from .documents import MAX_PARSED_CHARACTERS

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_IMPORT = re.compile(r"(?<!\S)@((?:~/|[A-Za-z0-9._/-])(?:[^\s\\]|\\ )*)")
_TRAILING_PUNCTUATION = ".,;:!?)]}"
# Inline parsing is quadratic on some input. No prose has a paragraph this long.
_MAX_PARSED_PARAGRAPH = 20_000
_REMOVED = "\n"  # stands for a dropped line, as no line can be a line end


class Instructions(NamedTuple):
    text: str
    imports: list[str]


@lru_cache(maxsize=256)
def parse_instructions(text: str) -> Instructions:
    if "@" not in text and "<!--" not in text:
        return Instructions(text.strip(), [])
    if len(text) > MAX_PARSED_CHARACTERS:
        raise Unreadable(f"longer than {MAX_PARSED_CHARACTERS:,} characters, so its imports are not followed")
    lines = text.split("\n")
    prose: list[str] = []
    in_tight_list = False
    for token in _parser().parse(text):
        if token.type == "inline" and "@" in token.content:
            # The client also searches a list item's raw text, code spans included.
            prose += [token.content if in_tight_list else "", _prose(token.content)]
        elif token.type == "html_block" and token.content.lstrip().startswith("<!--") and "-->" in token.content:
            rest = _without_comments(token.content)
            prose.append(rest)
            if token.level == 0 and token.map:
                _replace_block(lines, token.map[0], token.map[1], rest.rstrip("\n") if rest.strip() else _REMOVED)
        in_tight_list = token.hidden
    paths = (match.partition("#")[0].rstrip(_TRAILING_PUNCTUATION) for match in _IMPORT.findall("\n".join(prose)))
    kept = "\n".join(line for line in lines if line != _REMOVED)
    return Instructions(kept.strip(), list(dict.fromkeys(path.replace("\\ ", " ") for path in paths if path)))


def _replace_block(lines: list[str], start: int, end: int, replacement: str) -> None:
    while replacement == _REMOVED and end < len(lines) and not lines[end]:
        end += 1
    lines[start:end] = [replacement] + [_REMOVED] * (end - start - 1)


def _without_comments(html: str) -> str:
    *commented, last = html.split("-->")
    return "".join(part.partition("<!--")[0] if "<!--" in part else f"{part}-->" for part in commented) + last


def _prose(paragraph: str) -> str:
    """Return the plain text, with a line end wherever markup interrupts it."""
    if len(paragraph) > _MAX_PARSED_PARAGRAPH:
        return paragraph
    tokens: list[Token] = []
    _parser().inline.parse(paragraph, _parser(), {}, tokens)
    return "".join(map(_plain, tokens))


def _plain(token: "Token") -> str:
    if token.type == "text":
        return token.content
    is_literal = token.type == "text_special" and (token.info == "entity" or token.content == token.markup)
    return token.markup if is_literal else "\n"


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Blocks only: `_prose` parses the few paragraphs that matter.
    return MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
