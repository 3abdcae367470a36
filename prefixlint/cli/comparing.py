"""`--base`: what a change introduces, for `check`, `prompts` and the action alike."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from prefixlint.checks import snapshots
from prefixlint.checks.base import commit, findings, lines, parts
from prefixlint.checks.listing import Request
from prefixlint.checks.packages import code_reader
from prefixlint.cli.linting import Job
from prefixlint.core.findings import Finding, Report
from prefixlint.core.git import fork_point
from prefixlint.core.terminal import plural, progress

_LISTED_PARTS = 10


class AddedPart(NamedTuple):
    """One row for a reviewer. A part that several requests share is listed once, with the most tokens at risk."""

    path: str
    line: int
    label: str
    rate: str
    tier: str
    tokens_at_risk: int | None
    reason: str
    request: str


class Comparison(NamedTuple):
    introduced: Report
    whole: Report
    """With the findings that the base already had."""
    requests: list[Request]
    """Those to which the change adds a run-time part, each with only the added parts."""

    @property
    def added_parts(self) -> list[AddedPart]:
        rows = [
            AddedPart(p.path, p.line, p.label, p.rate, p.tier, p.tokens_at_risk, p.reason, f"{each.path}:{each.line}")
            for each in self.requests
            for p in each.parts
        ]
        distinct: dict[tuple[object, ...], AddedPart] = {}
        for row in sorted(rows, key=lambda row: -(row.tokens_at_risk or 0)):
            distinct.setdefault((row.path, row.line, row.label, row.rate), row)
        return list(distinct.values())

    @property
    def headline(self) -> str:
        count = len(self.added_parts)
        return (
            f"This change adds {plural(count, 'run-time part') if count else 'no run-time part'} ahead of cached text"
        )

    def with_added_parts(self) -> Report:
        """What was introduced, with the added parts for the text and JSON formats."""
        extra = {"added_parts": [row._asdict() for row in self.added_parts]}
        return replace(self.introduced, extra=extra, remarks=list(self._lines()) if self.requests else [])

    def _lines(self) -> Iterator[str]:
        yield f"{self.headline}:"
        rows = self.added_parts
        for row in rows[:_LISTED_PARTS]:
            behind = f", ahead of {plural(row.tokens_at_risk, 'token')}" if row.tokens_at_risk else ""
            reason = f" ({row.reason})" if row.reason else ""
            yield f"  {row.path}:{row.line}  {row.rate:<8} {row.label}{behind}{reason}"
        if len(rows) > _LISTED_PARTS:
            yield f"  and {len(rows) - _LISTED_PARTS:,} more; `--format json` lists them all"


def compare(job: Job, ref: str) -> Comparison:
    fork, discovery = fork_point(job.root, ref), job.project.discovery
    old = snapshots.committed(job.root, fork)
    # The base goes first, so that the cache ends up holding today's files.
    with progress("Checking the base") as update:
        settings_of = partial(job.settings_in, old)
        before = commit.result_at(fork, old, job.project, settings_of, use_cache=job.use_cache, progress=update)
    outcome, changes = job.check(), lines.Changes(old, discovery.snapshot)
    introduced = findings.introduced(before.findings, outcome.report.findings, changes)
    shown = {_key(finding): moved for finding, moved in introduced.items()}
    unreadable = {error.path for error in before.errors}
    errors = [error for error in outcome.report.errors if changes.of(error.path).old_path not in unreadable]

    whole = job.without_accepted(outcome.report)
    # The baseline can accept a new template, but not a file that the base could read.
    whole.errors = [*whole.errors, *(e for e in errors if e not in whole.errors and old.has_file(e.path))]
    new = replace(
        whole,
        findings=sorted((shown[key] for key in map(_key, whole.findings) if key in shown), key=_key),
        errors=[error for error in errors if error in whole.errors],
    )
    new.stats = whole.stats | {"base": fork, "in_base": _failing(whole) - _failing(new)}
    whole = replace(whole, findings=[shown.get(_key(finding), finding) for finding in whole.findings])
    gains = parts.added(before.parts, outcome.requests(), code_reader(discovery), changes)
    return Comparison(new, whole, list(map(job.in_notebooks, gains)))


def _key(finding: Finding) -> tuple[str, int, str, int]:
    return finding.path, finding.line, finding.rule, finding.column


def _failing(report: Report) -> int:
    return len(report.findings) - report.count("note") + len(report.errors)
