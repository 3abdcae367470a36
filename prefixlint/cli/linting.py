"""From a scope to the report that people see, for `check`, `init` and the action alike."""

from collections import Counter
from dataclasses import dataclass, replace

from prefixlint.checks import baseline
from prefixlint.checks import run as lint
from prefixlint.core.findings import Report
from prefixlint.core.terminal import plural, progress

_COUNTED = {
    "fixed_files": "Fixed {file}.",
    "hidden_notes": "Hid {note}; --all lists them.",
    "suppressed": "Comments hide {finding}.",
    "baselined": "The baseline hides {finding}.",
    "stale_baseline": "The baseline holds {finding} now gone; --write-baseline prunes it.",
}


@dataclass
class Job:
    scope: lint.Scope
    use_cache: bool = True
    use_baseline: bool = True

    def check(self) -> lint.Outcome:
        with progress("Checking") as update:
            return lint.check(self.scope, use_cache=self.use_cache, progress=update)

    def without_accepted(self, report: Report) -> Report:
        if not self.use_baseline:
            return report
        accepted = baseline.read(self.scope.root)
        new = baseline.apply(self.scope.root, accepted, report.findings)
        stale = (accepted - self._unchecked(report, accepted)).total()
        stats = {**report.stats, "baselined": len(report.findings) - len(new), "stale_baseline": stale}
        return replace(report, findings=new, stats=stats)

    def write_baseline(self, report: Report) -> int:
        today = Counter(baseline.key_of(finding) for finding in report.findings if finding.severity != "note")
        baseline.write(self.scope.root, today | self._unchecked(report, baseline.read(self.scope.root)))
        return today.total()

    def _unchecked(self, report: Report, accepted: Counter[baseline.Key]) -> Counter[baseline.Key]:
        """The entries that this run could not have found again. An unreadable file may hold any finding's source."""
        scope = self.scope
        return Counter(
            {
                key: count
                for key, count in accepted.items()
                if report.errors or not scope.holds(key.path) or not scope.settings.enables(key.rule)
            }
        )


def presented(report: Report, *, show_notes: bool = False) -> Report:
    stats = {**report.stats, "hidden_notes": 0 if show_notes else report.count("note")}
    parts = [f"Checked {plural(stats['files'], 'file')} with {plural(stats['sinks'], 'prompt sink')}."]
    for key, sentence in _COUNTED.items():
        if stats.get(key):
            parts.append(sentence.format(**{noun: plural(stats[key], noun) for noun in ("file", "note", "finding")}))
    if stats["skipped"]:
        parts.append(f"Skipped {', '.join(f'{reason} ({count:,})' for reason, count in stats['skipped'].items())}.")
    if partly := stats["partly_read"]:
        parts.append(f"Read {plural(len(partly), 'file')} in part, for syntax that we lack (first: {partly[0]}).")
    if stats["cut"]:
        parts.append(f"Limits cut {plural(sum(stats['cut'].values()), 'walk')} short.")
    findings = [finding for finding in report.findings if show_notes or finding.severity != "note"]
    return replace(report, findings=findings, stats=stats, summary=" ".join(parts))
