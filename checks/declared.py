"""A declared sink, source or `stable` comment that matches nothing would let its flows pass in silence."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from prefixlint.core.findings import Finding, RuleHelp, Step

from .index.project import File
from .models import snake_case
from .models.schema import Source, listed
from .settings import Settings

UNMATCHED = "unmatched-declaration"
UNMATCHED_PAGE = RuleHelp(
    "A declared sink, source or `stable` comment matches nothing",
    """\
You told the lint about a prompt or a changing value, and it found no such code. The flows that you meant it to check
are then not checked at all. The usual causes are a misspelled name, and a function that was renamed or removed.

A `# prefixlint: stable` comment must stand directly above a function that returns a value, or above an assignment.
One that does not is a warning. An entry of `sinks` or `sources` in the settings that matches no call is a note. To fail
on that too, set `severity = {unmatched-declaration = "warning"}`.""",
)


def unmatched_comment(path: str, line: int) -> Finding:
    message = "this `stable` comment stands above neither an assignment nor a function that returns a value"
    trace = (Step(path, line, "the comment is here"),)
    return Finding(
        UNMATCHED, "warning", message, "move it directly above the code that it declares", path, line, 1, trace
    )


def unmatched_settings(settings: Settings, path: str, matched: set[str], files: Iterable[File]) -> Iterator[Finding]:
    """`matched` holds the names of the sinks that a call was resolved to."""
    words = (
        {word.decode(errors="replace") for file in files for word in file.words.split()} if settings.sources else set()
    )
    sinks = ([*listed(sink.call), *listed(sink.decorator)] for sink in settings.sinks)
    unused = [f"the sink `{names[0]}`" for names in sinks if matched.isdisjoint(names)]
    unused += [
        f"the source `{(listed(each.call) or [each.name])[0]}`"
        for each in settings.sources
        if not _is_named(each, words)
    ]
    for entry in unused:
        severity = settings.severity.get(UNMATCHED, "note")
        yield Finding(UNMATCHED, severity, f"{entry} matches nothing in the project", "correct or remove it", path)


def _is_named(source: Source, words: set[str]) -> bool:
    if source.name:  # a pattern may span an owner and its member, as `order\\.id` does
        pattern = re.compile(source.name, re.X)
        return "." in source.name or any(pattern.fullmatch(snake_case(word)) for word in words)
    lasts = (pattern.rpartition(".")[2] for pattern in listed(source.call))
    return any(last in words or ("*" in last and any(fnmatchcase(word, last) for word in words)) for last in lasts)
