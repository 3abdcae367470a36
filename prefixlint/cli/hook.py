"""What `check --staged` prints for a person who is committing: what blocks the commit, and the two ways forward."""

from argparse import Namespace
from dataclasses import replace

from prefixlint.checks.discovery import language_of
from prefixlint.checks.snapshots import Snapshot
from prefixlint.core.findings import Report
from prefixlint.core.formats import text, verdict
from prefixlint.core.terminal import console, plural, printable

_MOST_FINDINGS = 5
_COMMENTS = {"python": "# {}", "typescript": "// {}"}


def write_blocked(report: Report, staged: Snapshot, args: Namespace) -> None:
    blocking = [finding for finding in report.findings if Report(report.root, [finding]).fails(args.fail_on)]
    shown, screen = blocking[:_MOST_FINDINGS], console(args.color)
    text.write_findings(replace(report, findings=shown), screen)
    lines = [f"This commit is blocked by {verdict(replace(report, findings=blocking))}."]
    if len(blocking) > len(shown):
        lines.append(f"`prefixlint check` also lists the other {plural(len(blocking) - len(shown), 'finding')}.")
    if shown:
        rule, comment = shown[0].rule, _COMMENTS.get(language_of(shown[0].path) or "", "{{# {} #}}")
        ignore = comment.format(f"prefixlint: ignore[{rule}] -- your reason")
        lines.append(f"  Fix it, and stage the fix. `prefixlint explain {rule}` shows how.")
        lines.append(f"  Or, if it is intended, end the line with:  {ignore}")
    if report.errors:
        lines.append(
            "  Fix the file that cannot be read. If it is no source code, add it to `exclude` in the settings."
        )
    paths = [*(finding.path for finding in shown), *(error.path for error in report.errors)]
    if unstaged := next((path for path in paths if path in staged.blobs), None):
        lines.append(f"The staged version of {unstaged} was checked, not the one in your work tree.")
    for line in lines:
        screen.print(printable(line))
