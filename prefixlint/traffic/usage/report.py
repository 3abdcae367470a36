"""Put the usage report together."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from prefixlint.core import prices
from prefixlint.core.findings import Finding, Report
from prefixlint.core.terminal import plural
from prefixlint.traffic.usage import measures
from prefixlint.traffic.usage.collect import Collection
from prefixlint.traffic.usage.costs import Pricer, totals


@dataclass(frozen=True)
class Questions:
    by: str | None = None
    compare_at: float | None = None
    min_hit_ratio: float | None = None
    client: str = "claude"


def build_report(collection: Collection, pricer: Pricer, root: Path, asked: Questions) -> Report:
    summary, tallies = collection.summary, collection.summary.tallies
    sums = totals(tallies)
    sections: dict[str, Callable[[], object]] = {
        "first_requests": lambda: measures.first_requests(tallies),
        "subagents": lambda: measures.subagents(tallies),
        "rebuilds": lambda: measures.rebuilds(summary, pricer),
        "lifetime": lambda: measures.lifetime(tallies, pricer),
        "per_commit": lambda: measures.per_commit(tallies, root),
        "rereads": lambda: measures.rereads(summary, asked.client == "claude"),
        "largest_cost": lambda: measures.largest_cost(tallies, sums),
    }
    if (by := asked.by) is not None:
        sections["groups"] = lambda: measures.groups(tallies, by)
    if asked.compare_at is not None:
        sections["comparison"] = lambda: measures.comparison(tallies)

    report = Report(root, errors=collection.errors, extra={"totals": sums})
    nothing = (
        "no reply has usage counters in a known format" if collection.unknown_usage.count else "no reply was found"
    )
    missing = {} if tallies else {"totals": f"NO DATA: {nothing}"}
    if tallies and not any(tally.reported for tally in tallies):
        missing["hit_ratio"] = "NO DATA: no reply says what it read from the cache"
    for name, measure in sections.items():
        try:
            if not tallies:
                raise measures.NoData(nothing)
            report.extra[name] = measure()
        except measures.NoData as reason:
            report.extra[name], missing[name] = None, f"NO DATA: {reason}"
    unpriced = sorted({tally.model for tally in tallies if tally.prices is None})
    if unpriced:
        missing["prices"] = f"NO DATA: no price for {', '.join(unpriced)}"
    report.extra |= {
        "by": asked.by,
        "no_data": missing,
        "unpriced_models": unpriced,
        "prices_date": pricer.providers.date,
        "prices_source": prices.source(),
        "unknown_usage": collection.unknown_usage.named,
        "skipped": collection.skipped.named,
    }
    report.stats = {
        "files": collection.files,
        "skipped_lines": collection.skipped.count,
        "unknown_rows": collection.unknown_rows,
        "unknown_usage": collection.unknown_usage.count,
        "requests_without_usage": collection.uncounted,
        "undated_replies": summary.undated,
    }
    if unknown := collection.unknown_usage.count:
        message = f"the totals leave out {plural(unknown, 'request')} whose usage counters are in an unknown format"
        remedy = "log the provider's own `usage` object"
        report.findings.append(Finding("unknown-usage", "note" if tallies else "error", message, remedy, "."))
    ratio, least = sums["hit_ratio"], asked.min_hit_ratio
    if least is not None and (ratio is None or ratio < least):
        found = "NO DATA: the hit ratio could not be measured" if ratio is None else f"the hit ratio is {ratio:.2%}"
        remedy = "check the path and dates" if ratio is None else "run `prefixlint diff` on two consecutive requests"
        report.findings.append(Finding("low-hit-ratio", "error", f"{found}; the minimum is {least:.2%}", remedy, "."))
    return report
