"""`# prefixlint: ignore[rule] -- reason` comments."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from prefixlint.core.errors import unknown_name
from prefixlint.core.findings import Finding, RuleHelp, Severity

from .index.project import File

UNUSED = "unused-ignore"
UNUSED_PAGE = RuleHelp(
    "An ignore comment hides nothing",
    """\
This ignore comment names no rule, an unknown rule, or a rule that finds nothing on its line. If it stayed, it would
hide the next bug on that line. Comments for rules that did not run are not reported.

Remove the comment, or move it to the finding's line or to another line of its trace before the request:

```python
started = datetime.now()  # prefixlint: ignore[volatile-time] -- one request a day, so nothing is cached
```

It is a note. To fail on it, set `severity = {unused-ignore = "warning"}` in the settings.""",
)
_MARKER = "prefixlint"
_DIRECTIVE = re.compile(r"(?:#|//|/\*|<!--)[-\s]*prefixlint\s*:\s*ignore\b\s*(?:\[([^\]]*)\])?")


@dataclass
class _Ignore:
    line: int
    column: int
    covers: range
    rules: list[str]
    names: list[str]
    """What its reason puts in backticks."""
    used: set[str] = field(default_factory=set)
    first_vouched: int = 0

    def vouches_for(self, line: int, code: str) -> bool:
        """In a string of many lines, that is the parts which it names, or else the first. So a new one still fails."""
        if len(self.covers) <= 2 and self.line in (line, line - 1):
            return True
        if self.names:
            return any(name in code for name in self.names)
        self.first_vouched = self.first_vouched or line
        return self.first_vouched == line


class Suppressions:
    def __init__(self) -> None:
        self._ignores: dict[str, list[_Ignore]] = {}

    def hides(self, rule: str, lines: Iterable[tuple[File, int]]) -> bool:
        matching = [
            ignore
            for file, line in lines
            for ignore in self._of(file)
            if line in ignore.covers and rule in ignore.rules
            if rule != "unproven-part" or ignore.vouches_for(line, file.line(line))
        ]
        for ignore in matching:
            ignore.used.add(rule)
        return bool(matching)

    def unused(
        self, files: Iterable[File], known: tuple[str, ...], ran: set[str], severity: Severity = "note"
    ) -> Iterator[Finding]:
        for file in files:
            for ignore in self._of(file) if file.mentions(_MARKER) else ():
                for message in _complaints(ignore, known, ran):
                    yield Finding(
                        UNUSED, severity, message, "remove or correct it", file.path, ignore.line, ignore.column
                    )

    def _of(self, file: File) -> list[_Ignore]:
        if file.path not in self._ignores:
            self._ignores[file.path] = list(_ignores_in(file)) if _MARKER.encode() in file.source else []
        return self._ignores[file.path]


def _complaints(ignore: _Ignore, known: tuple[str, ...], ran: set[str]) -> Iterator[str]:
    if not ignore.rules:
        yield "this comment names no rule, so it hides nothing; write ignore[RULE]"
    for rule in ignore.rules:
        if rule not in known:
            yield unknown_name("rule", rule, known)
        elif rule in ran and rule not in ignore.used:
            yield f"this comment hides no {rule} finding"


def _ignores_in(file: File) -> Iterator[_Ignore]:
    lines = file.source.decode().split("\n")
    found = [(row, match) for row, line in enumerate(lines) for match in _DIRECTIVE.finditer(line)]
    if not found:
        return
    from .comments import Comments

    comments = Comments(file.path, file.language, file.source)
    for row, match in found:
        if rows := comments.rows_covered(row, len(lines[row][: match.start()].encode())):
            rules = list(dict.fromkeys(re.findall(r"""[^\s,"']+""", match[1] or "")))
            names = re.findall(r"`([^`]+)`", lines[row][match.end() :])
            yield _Ignore(row + 1, match.start() + 1, range(rows.start + 1, rows.stop + 1), rules, names)
