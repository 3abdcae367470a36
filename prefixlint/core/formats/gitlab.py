"""GitLab's Code Quality report."""

import json

from prefixlint.core.findings import Report
from prefixlint.core.formats import headline
from prefixlint.core.formats.places import fingerprints, hosted_findings
from prefixlint.core.terminal import printable

_SEVERITIES = {"error": "critical", "warning": "major", "note": "info"}


def render(report: Report) -> str:
    findings = hosted_findings(report)
    entries = [
        {
            "description": printable(headline(finding) + (f". Help: {finding.help}" if finding.help else "")),
            "check_name": finding.rule,
            "fingerprint": fingerprint,
            "severity": _SEVERITIES[finding.severity],
            "location": {"path": finding.path, "lines": {"begin": finding.line}},
        }
        for finding, fingerprint in zip(findings, fingerprints(findings), strict=True)
    ]
    return json.dumps(entries, indent=2)
