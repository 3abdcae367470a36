"""Put the usage report together."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from prefixlint.core.findings import Finding, Report
from prefixlint.traffic.usage import measures
from prefixlint.traffic.usage.collect import Collection
from prefixlint.traffic.usage.costs import Pricer, totals


@dataclass(frozen=True)
class Questions:
    by: str | None = None
    compare_at: float | None = None
    min_hit_ratio: float | None = None


def build_report(collection: Collection, pricer: Pricer, root: Path, asked: Questions) -> Report:
    summary, tallies = collection.summary, collection.summary.tallies
    sums = totals(tallies)
    sections: dict[str, Callable[[], object]] = {
        "first_requests": lambda: measures.first_requests(tallies),
        "subagents": lambda: measures.subagents(tallies),
        "rebuilds": lambda: measures.rebuilds(summary, pricer),
        "lifetime": lambda: measures.lifetime(tallies, pricer),
        "per_commit": lambda: measures.per_commit(tallies, root),
        "rereads": lambda: measures.rereads(summary),
        "largest_cost": lambda: measures.largest_cost(tallies, sums),
    }
    if (by := asked.by) is not None:
        sections["groups"] = lambda: measures.groups(tallies, by)
    if asked.compare_at is not None:
        sections["comparison"] = lambda: measures.comparison(tallies)

    report = Report(root, errors=collection.errors, extra={"totals": sums})
    missing = {} if tallies else {"totals": "NO DATA: no reply was found"}
    for name, measure in sections.items():
        try:
            if not tallies:
                raise measures.NoData("no reply was found")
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
        "prices_date": pricer.date,
        "skipped": collection.skipped.named,
    }
    report.stats = {
        "files": collection.files,
        "skipped_lines": collection.skipped.count,
        "unknown_rows": collection.unknown_rows,
        "undated_replies": summary.undated,
    }
    ratio, least = sums["hit_ratio"], asked.min_hit_ratio
    if least is not None and (ratio is None or ratio < least):
        found = "NO DATA: there is no hit ratio to hold" if ratio is None else f"the hit ratio is {ratio:.2%}"
        remedy = "check the path and dates" if ratio is None else "run `prefixlint diff` on two consecutive requests"
        report.findings.append(Finding("low-hit-ratio", "error", f"{found}; the minimum is {least:.2%}", remedy, "."))
    return report
