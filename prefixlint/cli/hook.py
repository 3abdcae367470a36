"""What `check --staged` prints for a person who is committing: what blocks the commit, and the two ways forward."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

from prefixlint.checks.declared import UNMATCHED
from prefixlint.checks.fixes.ignoring import placements
from prefixlint.checks.snapshots import Snapshot
from prefixlint.checks.suppressions import UNUSED
from prefixlint.cli import linting
from prefixlint.core.findings import Finding, Report
from prefixlint.core.formats import text, verdict
from prefixlint.core.terminal import console, plural, printable

_MOST_FINDINGS = 5


def write_blocked(job: linting.Job, report: Report, args: Namespace) -> None:
    report, staged = linting.most_important_first(report), job.project.discovery.snapshot
    blocking = [finding for finding in report.findings if Report(report.root, [finding]).fails(args.fail_on)]
    shown, screen = blocking[:_MOST_FINDINGS], console(args.color)
    text.write_findings(job.presented(replace(report, findings=shown)), screen)
    lines = [f"This commit is blocked by {verdict(replace(report, findings=blocking))}."]
    if len(blocking) > len(shown):
        lines.append(f"`prefixlint check` also lists the other {plural(len(blocking) - len(shown), 'finding')}.")
    if shown:
        lines.append(f"  Fix it, and stage the fix. `prefixlint explain {shown[0].rule}` shows how.")
        lines += _how_to_accept(shown[0], staged)
    if report.errors:
        lines.append(
            "  Fix the file that cannot be read. If it is not source code, add it to `exclude` in the settings."
        )
    paths = [*(finding.path for finding in shown), *(error.path for error in report.errors)]
    if unstaged := next((path for path in paths if path in staged.blobs), None):
        lines.append(f"The staged version of {unstaged} was checked, not the one in your work tree.")
    for line in lines:
        screen.print(printable(line))


def _how_to_accept(finding: Finding, staged: Snapshot) -> Iterator[str]:
    if finding.rule in (UNUSED, UNMATCHED):  # these are about a comment or a setting, and no comment hides them
        return
    found = placements(finding, staged)
    if not found:
        yield "  Or, if it is intended, run `prefixlint check --write-baseline` and stage the baseline."
    for index, (place, is_above, comment) in enumerate(found):
        how = f"add this line above {place}" if is_above else f"end {place} with"
        yield f"  {'And' if index else 'Or, if it is intended,'} {how}:  {comment}"
