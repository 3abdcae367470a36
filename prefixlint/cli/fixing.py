"""`check --fix` and `check --diff`."""

import sys
from collections.abc import Iterator
from difflib import diff_bytes, unified_diff
from os import fsencode

from prefixlint.checks import fixes
from prefixlint.checks.run import Outcome
from prefixlint.cli.linting import Job
from prefixlint.core.findings import FileError, Report
from prefixlint.core.terminal import plural, printable

# Sorting in one place can bring the next unordered step on the same way to light.
_MOST_PASSES = 5


def fix(job: Job) -> Report:
    changed: set[str] = set()
    errors: dict[str, FileError] = {}
    outcome = job.check()
    for _ in range(_MOST_PASSES):
        planned = _plan(job, outcome)
        errors |= {error.path: error for error in planned.errors}
        for path, (_before, after) in planned.changes.items():
            try:
                fixes.write(job.root / path, after)
                changed.add(path)
            except OSError as error:
                errors[path] = FileError(path, f"not fixed: {error.strerror or error}")
        if not planned.changes.keys() - errors.keys():
            break
        outcome = job.check()
    outcome.report.stats["fixed_files"] = len(changed)
    outcome.report.errors += errors.values()
    _mention_accepted(job, outcome)
    return job.without_accepted(outcome.report)


def preview(job: Job) -> bool:
    """Print a patch, and return whether there is anything to fix or any file was unreadable."""
    outcome = job.check()
    planned = _plan(job, outcome)
    for path, (before, after) in planned.changes.items():
        sys.stdout.buffer.writelines(_patch(path, before, after))
    sys.stdout.flush()
    errors = [*job.without_accepted(outcome.report).errors, *planned.errors]
    for error in errors:
        print(printable(f"error: {error.path}: {error.message}"), file=sys.stderr)
    print(f"--fix would change {plural(len(planned.changes), 'file')}.", file=sys.stderr)
    _mention_accepted(job, outcome)
    return bool(planned.changes or errors)


def _mention_accepted(job: Job, outcome: Outcome) -> None:
    """Just after `--write-baseline` nothing is reported, and it would seem that nothing can be fixed."""
    is_any_accepted = job.without_accepted(outcome.report).stats.get("baselined")
    if is_any_accepted and _plan(job, outcome, outcome.report).changes != _plan(job, outcome).changes:
        print("Some findings in the baseline have a fix too; add --no-baseline for those.", file=sys.stderr)


def _plan(job: Job, outcome: Outcome, report: Report | None = None) -> fixes.Fixes:
    findings = (report or job.without_accepted(outcome.report)).findings
    reported = {(found.path, found.line, found.rule) for found in findings if found.severity != "note"}
    wanted = [
        found
        for found in outcome.fixable
        if job.project.scope.names(found.path) and (found.path, found.line, found.rule) in reported
    ]
    return fixes.plan(job.root, wanted, outcome.paths)


def _patch(path: str, before: bytes, after: bytes) -> Iterator[bytes]:
    """Line ends are kept, so that `git apply` takes it; escape codes are not."""
    names = fsencode(f"a/{path}"), fsencode(f"b/{path}")
    for line in diff_bytes(unified_diff, before.splitlines(keepends=True), after.splitlines(keepends=True), *names):
        body = line.removesuffix(b"\n").removesuffix(b"\r")
        ending = line[len(body) :] if line.endswith(b"\n") else b"\n\\ No newline at end of file\n"
        yield printable(body.decode(errors="backslashreplace")).encode() + ending
