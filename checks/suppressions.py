"""`# prefixlint: ignore[rule] -- reason` comments."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from prefixlint.core.errors import unknown_name
from prefixlint.core.findings import Finding

from .flow.project import File

UNUSED = "unused-ignore"
_COMMENT = re.compile(r"(?:#|//|/\*|<!--)\s*prefixlint:\s*ignore\[([^\]]*)\]")
_LONG_QUOTE = re.compile(r'"""|\'\'\'|`')


@dataclass
class _Comment:
    line: int
    column: int
    covers: range
    rules: list[str]
    used: set[str] = field(default_factory=set)


class Suppressions:
    def __init__(self) -> None:
        self._comments: dict[str, list[_Comment]] = {}

    def hides(self, rule: str, lines: Iterable[tuple[File, int]]) -> bool:
        matching = [
            comment
            for file, line in lines
            for comment in self._of(file)
            if line in comment.covers and rule in comment.rules
        ]
        for comment in matching:
            comment.used.add(rule)
        return bool(matching)

    def unused(self, files: Iterable[File], known: tuple[str, ...], ran: set[str]) -> Iterator[Finding]:
        for file in files:
            for comment in self._of(file) if file.mentions("prefixlint") else ():
                for rule in comment.rules:
                    if rule not in known or (rule in ran and rule not in comment.used):
                        message = (
                            f"this comment hides no {rule} finding"
                            if rule in known
                            else unknown_name("rule", rule, known)
                        )
                        yield Finding(
                            UNUSED, "note", message, "remove or correct it", file.path, comment.line, comment.column
                        )

    def _of(self, file: File) -> list[_Comment]:
        if file.path not in self._comments:
            lines = file.source.decode().split("\n") if b"prefixlint:" in file.source else []
            self._comments[file.path] = [
                _Comment(
                    number, match.start() + 1, _covered(lines, number, match.start()), re.findall(r"[^\s,]+", match[1])
                )
                for number, line in enumerate(lines, 1)
                if (match := _COMMENT.search(line))
            ]
        return self._comments[file.path]


def _covered(lines: list[str], number: int, column: int) -> range:
    """A comment alone on its line covers the next, with any long string that opens there and so can hold no comment."""
    if lines[number - 1][:column].strip() or number == len(lines):
        return range(number, number + 1)
    quotes, last = _LONG_QUOTE.findall(lines[number]), number + 1
    if len(quotes) % 2:
        last = next((index + 1 for index in range(number + 1, len(lines)) if quotes[-1] in lines[index]), last)
    return range(number, last + 1)
