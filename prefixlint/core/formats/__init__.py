"""One module per `--format`. Each machine format has `render(report) -> str`."""

from prefixlint.core.findings import SEVERITIES, Report
from prefixlint.core.terminal import plural


def verdict(report: Report) -> str:
    counts = [plural(report.count(severity), severity) for severity in SEVERITIES if report.count(severity)]
    if report.errors:
        counts.append(plural(len(report.errors), "file error"))
    return ", ".join(counts) or "No findings"
