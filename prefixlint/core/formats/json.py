"""The JSON report."""

import json
from dataclasses import asdict

from prefixlint.core.findings import Report

SCHEMA = 1


def render(report: Report) -> str:
    findings = [asdict(finding) for finding in report.findings]
    for finding in findings:
        del finding["identity"], finding["merged_traces"]
        for step in finding["trace"]:
            del step["code"]
    errors = [asdict(error) for error in report.errors]
    document = {"schema": SCHEMA, **report.extra, "findings": findings, "stats": report.stats, "errors": errors}
    return json.dumps(document, indent=2)
