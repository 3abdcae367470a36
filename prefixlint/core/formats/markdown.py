"""Markdown for a job summary, in which the checked project's text stays text."""

import re
from collections.abc import Iterable, Sequence

from prefixlint.core.findings import Finding, Report
from prefixlint.core.formats import headline, verdict
from prefixlint.core.formats.places import hosted_findings
from prefixlint.core.terminal import plural, printable

# GitHub drops a summary of over 1 MiB, and one holds at most four tables.
_TABLE_BYTES = 200_000
_LONGEST_TEXT = 2_000
# Whatever opens markup, HTML, mathematics, a link or a table cell. An underscore inside a word opens nothing.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
# A quoted command or name, made only of signs that open nothing.
_CODE = re.compile(r"(?<!`)(`[\w.-][\w .:/@=()-]*`)(?!`)")


def text(words: str) -> str:
    """One line that shows as it was written, with quoted commands and names as code."""
    line = printable(words if len(words) <= _LONGEST_TEXT else f"{words[:_LONGEST_TEXT]}...")
    return "".join(piece if at % 2 else _escaped(piece) for at, piece in enumerate(_CODE.split(line)))


def _escaped(words: str) -> str:
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};" if match[0] in "<>&$" else f"\\{match[0]}", words)


def table(header: Sequence[str], rows: Iterable[Sequence[str]], *, numeric: Sequence[str] = ()) -> str:
    """Cells are plain text."""
    body = [_row(map(text, row)) for row in rows]
    size = 0
    shown = [row for row in body if (size := size + len(row.encode()) + 1) <= _TABLE_BYTES]
    rest = [f"\n{plural(len(body) - len(shown), 'more row')} did not fit."] if len(shown) < len(body) else []
    return "\n".join([_row(header), _row("--:" if name in numeric else "---" for name in header), *shown, *rest])


def render(report: Report) -> str:
    opening = f"**{verdict(report)}.** {text(report.full_summary)}".rstrip()
    rows = [
        (finding.severity, finding.rule, f"{finding.path}:{finding.line}", _story(finding), finding.help)
        for finding in hosted_findings(report)
    ]
    return f"{opening}\n\n{table(('Severity', 'Rule', 'Where', 'Finding', 'What to do'), rows)}" if rows else opening


def _story(finding: Finding) -> str:
    if len(finding.trace) < 2:
        return headline(finding)
    source, sink = finding.trace[0], finding.trace[-1]
    return f"{headline(finding)}. From {source.path}:{source.line} to {sink.path}:{sink.line}."


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
