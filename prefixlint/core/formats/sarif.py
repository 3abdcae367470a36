"""SARIF 2.1.0, within the limits of GitHub code scanning."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

from prefixlint import __version__
from prefixlint.core.findings import Finding, Report, RuleHelp, Step
from prefixlint.core.formats import headline
from prefixlint.core.formats.places import UNREADABLE, UNREADABLE_PAGE, fingerprints, hosted_findings
from prefixlint.core.terminal import printable

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_MOST_RESULTS = 25_000
_MOST_STEPS = 1_000
_LONGEST_DESCRIPTION = 1_024
_PROPERTIES = ("confidence", "evidence", "tokens_at_risk", "model", "cost_per_1000_requests")
_BRACES = str.maketrans({"{": "{{", "}": "}}"})
_BRACKETS = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]"})


def render(*reports: Report) -> str:
    """One run for all the reports, as GitHub refuses two runs of one tool in an upload."""
    findings = hosted_findings(*reports)
    kept = findings[:_MOST_RESULTS]
    pages = {rule: page for report in reports for rule, page in report.rules.items()}
    for finding in kept:
        pages.setdefault(finding.rule, UNREADABLE_PAGE if finding.rule == UNREADABLE else _bare_page(finding))
    positions = {rule: index for index, rule in enumerate(pages)}
    notices = [{"level": "note", "message": _message(report.full_summary)} for report in reports if report.full_summary]
    notices += [
        {"level": "error", "message": _message(f"{error.path}: {error.message}")}
        for report in reports
        for error in report.errors
    ]
    if left_out := len(findings) - len(kept):
        notices.append(
            {"level": "warning", "message": _message(f"The {left_out:,} least severe findings are left out.")}
        )
    rules = [_rule(rule, page) for rule, page in pages.items()]
    run = {
        "tool": {"driver": {"name": "prefixlint", "semanticVersion": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notices}],
        "results": [
            _result(finding, positions[finding.rule], fingerprint)
            for finding, fingerprint in zip(kept, fingerprints(kept), strict=True)
        ],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _bare_page(finding: Finding) -> RuleHelp:
    return RuleHelp(finding.rule, printable(finding.help) or finding.rule)


def _rule(rule: str, page: RuleHelp) -> dict[str, Any]:
    first_paragraph = " ".join(page.page.split("\n\n")[0].split())
    return {
        "id": rule,
        "shortDescription": {"text": page.summary[:_LONGEST_DESCRIPTION]},
        "fullDescription": {"text": first_paragraph[:_LONGEST_DESCRIPTION]},
        "help": {"text": page.page, "markdown": page.page},
        "properties": {"tags": ["performance"]},
    }


def _result(finding: Finding, rule_index: int, fingerprint: str) -> dict[str, Any]:
    result = {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": _message(headline(finding) + (f". Help: {finding.help}" if finding.help else "")),
        "locations": [_location(finding.path, startLine=finding.line, startColumn=finding.column)],
        # The upload computes `primaryLocationLineHash` itself, and warns if ours differs.
        "partialFingerprints": {"prefixlint/v1": fingerprint},
    }
    if properties := {name: value for name in _PROPERTIES if (value := getattr(finding, name)) not in (None, ())}:
        result["properties"] = properties
    if finding.trace:
        steps = (*finding.trace[:-1][: _MOST_STEPS - 1], finding.trace[-1])
        result["codeFlows"] = [{"threadFlows": [{"locations": [_flow_step(step) for step in steps]}]}]
    return result


def _flow_step(step: Step) -> dict[str, Any]:
    location = _location(step.path, startLine=step.line)
    return {"location": {**location, "message": _message(step.message or "passes through here")}}


def _location(path: str, **region: int) -> dict[str, Any]:
    uri = Path(path).as_uri() if Path(path).is_absolute() else quote(path, errors="surrogateescape")
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _message(text: str) -> dict[str, str]:
    """In a SARIF message `{0}` is a placeholder and `[text](target)` a link."""
    text = printable(text).translate(_BRACES)
    return {"text": text.translate(_BRACKETS) if "](" in text else text}
