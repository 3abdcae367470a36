"""LibCST's parser, and positions without its metadata providers, which would cost five times the parse."""

import re

import libcst as cst

from .. import Unreadable


def parse(text: str, first_line: int = 1) -> cst.Module:
    try:
        return cst.parse_module(text)
    except cst.ParserSyntaxError as error:
        cause = re.sub(r"^parser error: (error at \d+:\d+: )?| at byte range .*", "", error.message.splitlines()[0])
        if cause.startswith("expected one of"):
            cause = "invalid syntax"
        raise Unreadable(f"syntax error near line {error.raw_line + first_line - 1}: {cause}") from None
    except cst.CSTValidationError as error:
        raise Unreadable(f"syntax error: {error}") from None


class Cursor:
    """Finds each token's offset, provided that names and strings are passed in source order."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.offset = 0

    def take(self, token: str) -> int:
        text, start = self.text, self.offset
        while (found := text.find(token, start)) >= 0:
            # Every string so far has been taken, so a `#` on the way starts a comment.
            comment = text.find("#", start, found)
            if comment >= 0:
                start = text.find("\n", comment) + 1 or len(text)
                continue
            end = found + len(token)
            # What lies between is keywords and punctuation; a short name can hide inside a keyword.
            if (
                len(token) < 8
                and token.isalpha()
                and (text[end : end + 1].isalpha() or text[found - 1 : found].isalpha())
            ):
                start = end
                continue
            self.offset = end
            return found
        return self.offset

    def take_adjacent(self, literal: str) -> int:
        """Take a piece of an f-string, in which `#` is text."""
        found = self.text.find(literal, self.offset)
        if found < 0:
            return self.offset
        self.offset = found + len(literal)
        return found
