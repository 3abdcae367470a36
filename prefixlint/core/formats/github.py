"""GitHub Actions workflow commands, which become annotations."""

from prefixlint.core.findings import Finding, Report
from prefixlint.core.formats import headline, verdict
from prefixlint.core.formats.places import hosted_findings
from prefixlint.core.terminal import printable

_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(*reports: Report) -> str:
    summaries = (printable(f"prefixlint: {verdict(report)}. {report.full_summary}".rstrip()) for report in reports)
    return "\n".join([*map(_annotation, hosted_findings(*reports)), *summaries])


def command(name: str, message: str, **properties: object) -> str:
    listed = ",".join(f"{key}={str(value).translate(_IN_PROPERTY)}" for key, value in properties.items())
    return f"::{name} " + printable(f"{listed}::{message.translate(_IN_MESSAGE)}")


def _annotation(finding: Finding) -> str:
    steps = [f"{step.path}:{step.line}: {step.message}" for step in finding.key_steps]
    doubts = [f"doubt: {doubt}" for doubt in finding.evidence]
    message = "\n".join([headline(finding), *steps, *doubts, *([f"help: {finding.help}"] if finding.help else [])])
    level = _LEVELS[finding.severity]
    return command(level, message, file=finding.path, line=finding.line, col=finding.column, title=finding.rule)
