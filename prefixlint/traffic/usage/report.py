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
    replies = collection.replies
    sums = totals(replies, pricer)
    sections: dict[str, Callable[[], object]] = {
        "first_requests": lambda: measures.first_requests(replies, pricer),
        "subagents": lambda: measures.subagents(replies, pricer),
        "rebuilds": lambda: measures.rebuilds(replies, pricer),
        "lifetime": lambda: measures.lifetime(replies, pricer),
        "per_commit": lambda: measures.per_commit(replies, pricer, root),
        "rereads": lambda: measures.rereads(collection),
        "largest_cost": lambda: measures.largest_cost(replies, pricer, sums),
    }
    if (by := asked.by) is not None:
        sections["groups"] = lambda: measures.groups(replies, pricer, by)
    if (start := asked.compare_at) is not None:
        sections["comparison"] = lambda: measures.comparison(replies, pricer, start)

    report = Report(root, errors=collection.errors, extra={"totals": sums})
    missing = {} if replies else {"totals": "NO DATA: no reply was found"}
    for name, measure in sections.items():
        try:
            if not replies:
                raise measures.NoData("no reply was found")
            report.extra[name] = measure()
        except measures.NoData as reason:
            report.extra[name], missing[name] = None, f"NO DATA: {reason}"
    unpriced = sorted(name for name in {reply.model for reply in replies} if pricer.model(name).prices is None)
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
        "undated_replies": collection.undated,
    }
    ratio, least = sums["hit_ratio"], asked.min_hit_ratio
    if least is not None and (ratio is None or ratio < least):
        found = "NO DATA: there is no hit ratio to hold" if ratio is None else f"the hit ratio is {ratio:.2%}"
        remedy = "check the path and dates" if ratio is None else "run `prefixlint diff` on two consecutive requests"
        report.findings.append(Finding("low-hit-ratio", "error", f"{found}; the minimum is {least:.2%}", remedy, "."))
    return report
