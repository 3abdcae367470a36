"""Where to write an ignore comment so that it hides a finding and stays out of the prompt."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from prefixlint.core.findings import Finding, Step, Trace

from .. import notebooks
from ..comments import Comments
from ..discovery import language_of
from ..frontends import frontend
from ..snapshots import Snapshot

_OPENINGS = {"python": "#", "typescript": "//"}


class Placement(NamedTuple):
    place: str
    """Such as `app.py:6`, or a notebook's cell and line."""
    is_above: bool
    """Whether the comment needs a line of its own above that line. Otherwise it goes at the line's end."""
    comment: str


def placements(finding: Finding, snapshot: Snapshot) -> list[Placement]:
    """Return the comments that together hide every flow of the finding, or nothing if a flow has no place for one."""
    directive = f"prefixlint: ignore[{finding.rule}] -- your reason"

    @cache
    def placed(path: str, line: int, is_source: bool) -> Placement | None:
        if language := language_of(path):
            return _in_code(snapshot, Step(path, line, ""), language, directive)
        # Only Jinja can read a value inside a prompt file. In any other file, a comment would be sent to the model.
        return _in_jinja(snapshot, Step(path, line, ""), directive) if is_source else None

    chosen: list[Placement] = []
    for flow in finding.flows:
        options = [placed(step.path, step.line, step.path == flow[0].path) for step in _nearest_first(finding, flow)]
        if not (usable := [option for option in options if option]):
            return []
        if set(usable).isdisjoint(chosen):
            chosen.append(usable[0])
    return chosen


def _nearest_first(finding: Finding, flow: Trace) -> Iterator[Step]:
    """From the finding's line back to the source, then onwards. A comment on the request itself hides nothing."""
    steps = flow[:-1] or flow
    own = (index for index, step in enumerate(steps) if (step.path, step.line) == (finding.path, finding.line))
    start = next(own, len(steps) - 1)
    yield from (*steps[start::-1], *steps[start + 1 :])


def _in_code(snapshot: Snapshot, step: Step, language: str, directive: str) -> Placement | None:
    data = snapshot.read(step.path)
    notebook = notebooks.converted(data) if step.path.endswith(notebooks.SUFFIX) else None
    source = notebook.source if notebook else frontend(language).decode(data).encode()
    rows = Comments(step.path, language, source).joined_rows(step.line - 1)
    comment, is_above = f"{_OPENINGS[language]} {directive}", len(rows) > 1
    # Try it, because there are other places that take no comment, such as the text of a JSX element.
    lines = source.split(b"\n")
    line = lines[rows.start]
    lines[rows.start] = comment.encode() + b"\n" + line if is_above else line + b" " + comment.encode()
    if not Comments(step.path, language, b"\n".join(lines)).rows_covered(rows.start, 0 if is_above else len(line) + 1):
        return None
    at = notebook.positions.get(rows.start + 1) if notebook else None
    place = f"line {at.cell_line} of cell {at.cell} in {step.path}" if at else f"{step.path}:{rows.start + 1}"
    return Placement(place, is_above, comment)


def _in_jinja(snapshot: Snapshot, step: Step, directive: str) -> Placement | None:
    text = b"\n".join(snapshot.read(step.path).splitlines()[: step.line])
    opened, closed = (max(map(text.rfind, marks)) for marks in ((b"{{", b"{%", b"{#"), (b"}}", b"%}", b"#}")))
    if not 0 <= opened < closed:  # it is no template, or the line ends inside a tag
        return None
    # The line break must stay as it was, with or without `trim_blocks`: `-` drops it, and `+` keeps it.
    sign = "-" if text.rstrip().endswith((b"-}}", b"-%}", b"-#}")) else "" if text.endswith((b"%}", b"#}")) else "+"
    return Placement(f"{step.path}:{step.line}", False, f"{{# {directive} {sign}#}}")
