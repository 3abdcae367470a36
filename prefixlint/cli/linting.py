"""From a project to the report that people see, for `check`, `init` and the action alike."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from prefixlint.checks import packages, snapshots
from prefixlint.checks import run as lint
from prefixlint.checks import settings as settings_file
from prefixlint.checks.baseline import Baselines
from prefixlint.checks.listing import Part, Request
from prefixlint.checks.settings import MinConfidence, Settings
from prefixlint.core import providers
from prefixlint.core.findings import CONFIDENCES, SEVERITIES, FileError, Finding, Report, Step
from prefixlint.core.git import commit_of
from prefixlint.core.terminal import plural, progress

_COUNTED = {
    "hidden_notes": "Hid {note}; --all lists them.",
    "suppressed": "Comments hide {finding}.",
    "baselined": "The baseline hides {finding}.",
    "baselined_errors": "The baseline accepts {file} that cannot be read; --no-baseline lists them.",
    "in_base": "The base already had {finding}, not shown.",
    "stale_baseline": "The baseline lists {finding} that the code no longer has; run --write-baseline to update it.",
}
_VERDICTS = {"stable": "proved stable", "changing": "with parts that change", "unknown": "with unknown parts"}


@dataclass
class Job:
    root: Path
    paths: list[str] = field(default_factory=list)
    use_cache: bool = True
    use_baseline: bool = True
    is_staged: bool = False
    select: list[str] = field(default_factory=list)
    """This and the next two come from flags, and override the settings of every package."""
    ignore: list[str] = field(default_factory=list)
    min_confidence: MinConfidence | None = None
    project: packages.Package = field(init=False)

    def __post_init__(self) -> None:
        snapshot = (snapshots.staged if self.is_staged else snapshots.work_tree)(self.root)
        self.project = packages.find(snapshot, self.paths, cache(lambda folder: self.settings_in(snapshot, folder)))

    def settings_in(self, snapshot: snapshots.Snapshot, folder: str) -> Settings | None:
        settings = settings_file.read(snapshot, folder, lint.KNOWN_IDS) or (None if folder else Settings())
        if settings:
            settings.select = self.select or settings.select
            settings.ignore = [*(rule for rule in settings.ignore if rule not in self.select), *self.ignore]
            settings.min_confidence = self.min_confidence or settings.min_confidence
        return settings

    def check(self) -> lint.Outcome:
        with progress("Checking") as update:
            return self.project.check(use_cache=self.use_cache, progress=update)

    def judged(self) -> Report:
        """Check the project, and leave out what the baseline accepts."""
        report = self.without_accepted(self.check().report)
        if self.is_staged and report.fails() and (last := self._last_commit()):
            from prefixlint.checks.base import findings, lines

            changes = lines.Changes(last, self.project.discovery.snapshot)
            report.findings = [findings.on_written_line(finding, changes) for finding in report.findings]
        return report

    def _last_commit(self) -> snapshots.Snapshot | None:
        return snapshots.committed(self.root, "HEAD") if commit_of(self.root, "HEAD") else None

    def without_accepted(self, report: Report) -> Report:
        return Baselines(self.project).apply(report) if self.use_baseline else report

    def write_baseline(self, report: Report) -> list[tuple[str, int]]:
        return list(Baselines(self.project).write(report, list(self._broken_by_an_edit(report.errors))))

    def _broken_by_an_edit(self, errors: list[FileError]) -> Iterator[FileError]:
        """The unreadable files that could be read in the last commit. Accepting one would hide its later bugs."""
        before = self._last_commit() if errors else None
        if before and (edited := [error.path for error in errors if error.path in before.blobs]):
            project = packages.find(
                before, edited, lambda folder: self.settings_in(self.project.discovery.snapshot, folder)
            )
            unreadable = {error.path for error in project.check(use_cache=self.use_cache).report.errors}
            yield from (error for error in errors if error.path in edited and error.path not in unreadable)

    def presented(self, report: Report, *, show_notes: bool = False) -> Report:
        """The report with its summary and prices, and with places in notebooks as their readers know them."""
        stats = {**report.stats, "hidden_notes": 0 if show_notes else report.count("note")}
        shown = (finding for finding in report.findings if show_notes or finding.severity != "note")
        findings = [self._priced(finding).with_steps(self._in_notebook) for finding in shown]
        fixed = f" Fixed {plural(stats['fixed_files'], 'file')}." if stats.get("fixed_files") else ""
        summary = f"Checked {plural(stats['files'], 'file')}.{fixed}"
        return replace(
            report, findings=findings, stats=stats, summary=summary, details=[*_left_out(stats), coverage(stats)]
        )

    def in_notebooks(self, request: Request) -> Request:
        def line(place: Request | Part) -> int:
            return self._in_notebook(Step(place.path, place.line, "")).line

        parts = [replace(p, line=line(p), trace=list(map(self._in_notebook, p.trace))) for p in request.parts]
        return replace(request, line=line(request), parts=parts)

    def _in_notebook(self, step: Step) -> Step:
        notebook = self.project.discovery.notebooks.get(step.path)
        if not notebook or not (at := notebook.positions.get(step.line)):
            return step
        return replace(step, line=at.file_line, message=f"cell {at.cell}, line {at.cell_line}: {step.message}")

    def _priced(self, finding: Finding) -> Finding:
        """A lost token is written to the cache again, where it could have been read from it."""
        if not finding.model or not finding.tokens_at_risk:
            return finding
        schedule = providers.load(self.root).model(finding.model).schedule()
        prices = schedule.at(finding.tokens_at_risk) if schedule else None
        cost = round(finding.tokens_at_risk * (prices.writing() - prices.read) / 1000, 4) if prices else None
        return replace(finding, cost_per_1000_requests=cost)


def _left_out(stats: dict[str, Any]) -> Iterator[str]:
    """What was hidden or skipped."""
    for key, sentence in _COUNTED.items():
        if stats.get(key):
            yield sentence.format(**{noun: plural(stats[key], noun) for noun in ("file", "note", "finding")})
    if stats["skipped"]:
        yield f"Skipped {', '.join(f'{reason} ({count:,})' for reason, count in stats['skipped'].items())}."
    if partly := stats["partly_read"]:
        others = f" and of {plural(len(partly) - 1, 'other file')}" if partly[1:] else ""
        yield f"Could not parse part of {partly[0]}{others}; the rest was checked."


def coverage(stats: dict[str, Any]) -> str:
    """How much of the project's prompts the lint understood."""
    counts = stats["requests"]
    if not counts["total"]:
        libraries = ", ".join(sorted(set(stats["unrecognised"]))[:3])
        advice = f", though the code imports {libraries}. Declare your own call under `sinks` in the settings"
        return f"No model request was recognised{advice if libraries else ''}."
    kinds = (f"{counts[name]:,} {words}" for name, words in _VERDICTS.items() if counts[name])
    return f"{plural(counts['total'], 'request')}: {', '.join(kinds)}; see `prefixlint prompts`."


def most_important_first(report: Report) -> Report:
    """Failing findings before notes; then by severity, confidence and the tokens at risk."""

    def rank(finding: Finding) -> tuple[int, int, int]:
        confidence = CONFIDENCES.index(finding.confidence or "high")
        return SEVERITIES.index(finding.severity), confidence, -(finding.tokens_at_risk or 0)

    return replace(report, findings=sorted(report.findings, key=rank))
