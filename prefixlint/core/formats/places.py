"""What the code hosts' formats share: paths from the repository's top level, and identities without line numbers."""

import hashlib
import json
import posixpath
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from prefixlint.core.findings import SEVERITIES, Finding, Report, RuleHelp, Step
from prefixlint.core.git import top_level

UNREADABLE = "unreadable-file"
UNREADABLE_PAGE = RuleHelp(
    "A file could not be read, so it was not checked",
    """\
The message names the cause, such as a syntax error. Every other file was still checked, and the command exits 1.
Text and JSON list these under errors; the formats for code hosts give them this id.

Fix the file. If it is not meant to parse, as with a template, add it to `exclude` in the settings, or accept it with
`prefixlint check --write-baseline`.""",
)


def hosted_findings(*reports: Report) -> list[Finding]:
    """The gravest first, as hosts show only so many. An unreadable file is a finding too, or it would fail unseen."""
    findings = [
        finding.with_steps(partial(_from_top, prefix))
        for report in reports
        for prefix in [_prefix(report.root)]
        for finding in (*report.findings, *_unreadable(report))
    ]
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))


def fingerprints(findings: list[Finding]) -> Iterator[str]:
    """One for each finding. Twins are numbered, as a host would fold them into one."""
    seen: Counter[tuple[str, ...]] = Counter()
    for finding in findings:
        key = (finding.rule, finding.path, finding.identity or finding.message)
        seen[key] += 1
        yield hashlib.sha256(json.dumps([*key, seen[key]]).encode()).hexdigest()[:32]


def _unreadable(report: Report) -> Iterator[Finding]:
    for error in report.errors:
        if not any(finding.path == error.path and error.message in finding.message for finding in report.findings):
            yield Finding(UNREADABLE, "error", error.message, "", error.path, identity="file")


def _prefix(root: Path) -> str:
    """Where a project with settings of its own lies in its repository."""
    return root.relative_to(top_level(root) or root).as_posix()


def _from_top(prefix: str, step: Step) -> Step:
    return replace(step, path=posixpath.normpath(posixpath.join(prefix, step.path)))
