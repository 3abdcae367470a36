"""One module per `--format`. Each machine format has `render(report) -> str`."""

from prefixlint.core.findings import SEVERITIES, Finding, Report
from prefixlint.core.terminal import plural


def verdict(report: Report) -> str:
    counts = [plural(report.count(severity), severity) for severity in SEVERITIES if report.count(severity)]
    if report.errors:
        counts.append(plural(len(report.errors), "file error"))
    return ", ".join(counts) or "No findings"


def stakes(finding: Finding) -> str:
    """For example, "high confidence; 2,498 tokens at risk, about $8.62 per 1,000 requests to claude-sonnet-4-5"."""
    parts = [f"{finding.confidence} confidence"] if finding.confidence else []
    if finding.tokens_at_risk:
        parts.append(f"{plural(finding.tokens_at_risk, 'token')} at risk")
        if (cost := finding.cost_per_1000_requests) is not None:
            price = f"about ${cost:,.2f}" if cost >= 0.01 else "under $0.01"
            parts[-1] += f", {price} per 1,000 requests to {finding.model}"
    return "; ".join(parts)


def headline(finding: Finding) -> str:
    """The message with its stakes, for formats that have one field for both."""
    return f"{finding.message} ({stakes(finding)})" if stakes(finding) else finding.message
