"""The usage report for people."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rich.cells import cell_len
from rich.console import Console

from prefixlint.core.findings import Report
from prefixlint.core.terminal import plural, printable

Json = dict[str, Any]

_REMEDIES = {
    "floor": "Load less at startup: `prefixlint governor floor` lists what each item adds.",
    "cache": "Fix the rebuilds above, keep large results out of the conversation, and start a new one per task.",
    "output": "Ask for shorter answers and reports, and use less effort or a smaller model for routine work.",
}


def write(report: Report, console: Console) -> None:
    data = report.extra

    def section(name: str, title: str, describe: Callable[[Any], Iterator[str]]) -> None:
        if name in data:
            first, *rest = [data["no_data"][name]] if name in data["no_data"] else describe(data[name])
            console.print(printable(title), style="bold", end=": ")
            console.print("\n".join([printable(first), *(f"  {printable(line)}" for line in rest)]))

    section("totals", "Usage", _totals)
    if data["totals"]["requests"]:
        section("groups", f"By {data['by']}", _groups)
        section("comparison", "Before and after", _comparison)
        section("first_requests", "First requests", _first_requests)
        section("subagents", "Sub-agents", _subagents)
        section("rebuilds", "Rebuilds", _rebuilds)
        section("lifetime", "Cache lifetime", _lifetime)
        section("per_commit", "Per commit", _per_commit)
        section("rereads", "Costliest to re-read", _rereads)
    console.print("\n".join(map(printable, _coverage(report))), style="dim")
    for error in report.errors:
        console.print(printable(f"error: {error.path}: {error.message}"), style="bold red")
    for finding in report.findings:
        console.print(
            printable(f"{finding.severity}[{finding.rule}]: {finding.message}; {finding.help}"), style="bold red"
        )
    if data["totals"]["requests"]:
        section("largest_cost", "Largest cost", _largest_cost)


def _money(amount: float | None) -> str:
    return "NO DATA" if amount is None else f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}"


def _ratio(share: float | None) -> str:
    return "NO DATA" if share is None else f"{share:.1%}"


def _table(rows: Sequence[Sequence[object]], words: int = 1) -> Iterator[str]:
    """The first `words` columns are set left, and figures right."""
    cells = [[f"{cell:,}" if isinstance(cell, int) else printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        pads = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        yield "  ".join(cell + pads[i] if i < words else pads[i] + cell for i, cell in enumerate(row)).rstrip()


def _totals(sums: Json) -> Iterator[str]:
    yield f"{plural(sums['requests'], 'request')}, hit ratio {_ratio(sums['hit_ratio'])}"
    costs = sums["costs_usd"] or {}
    rows = [
        (kind, sums[f"{kind}_tokens"], _money(costs.get(kind))) for kind in ("uncached", "written", "read", "output")
    ]
    total = ("total", sums["prompt_tokens"] + sums["output_tokens"], _money(sums["cost_usd"]))
    yield from _table([("", "tokens", "cost"), *rows, total])


def _groups(groups: list[Json]) -> Iterator[str]:
    yield plural(len(groups), "group")
    rows = [
        (
            "(none)" if group["key"] is None else group["key"],
            *(group[key] for key in ("requests", "prompt_tokens", "output_tokens")),
            _ratio(group["hit_ratio"]),
            _money(group["cost_usd"]),
        )
        for group in groups
    ]
    yield from _table([("", "requests", "prompt", "output", "hit ratio", "cost"), *rows])


def _comparison(sides: Json) -> Iterator[str]:
    yield f"hit ratio {_ratio(sides['before']['hit_ratio'])} to {_ratio(sides['after']['hit_ratio'])}"
    rows: list[Sequence[object]] = [("", "requests", "prompt each", "output each", "cost each", "first request")]
    for name, side in sides.items():
        count, priced = side["requests"], side["requests"] - side["unpriced_requests"]
        each = [round(side[key] / count) for key in ("prompt_tokens", "output_tokens")]
        cost = _money(side["cost_usd"] / priced if priced else None)
        rows.append((name, count, *each, cost, side["median_first_request_tokens"] or "NO DATA"))
    yield from _table(rows)


def _first_requests(sums: Json) -> Iterator[str]:
    size = f"a median of {sums['median_prompt_tokens']:,} prompt tokens"
    yield f"{sums['requests']:,}, with {size}; {_money(sums['cost_usd'])} in all"


def _subagents(sums: Json) -> Iterator[str]:
    cost = f", {_money(sums['cost_usd'])}" if sums["requests"] else ""
    yield f"{_ratio(sums['output_share'])} of output tokens, {plural(sums['requests'], 'request')}{cost}"


def _rebuilds(found: Json) -> Iterator[str]:
    if not found["count"]:
        yield "none"
        return
    causes = ", ".join(f"{cause} {sums['count']:,}" for cause, sums in found["by_cause"].items())
    yield f"{found['count']:,} ({causes}), {found['tokens']:,} tokens, {_money(found['cost_usd'])} lost"
    rows = [
        (
            (row["time"] or "")[:16].replace("T", " "),
            row["session"][:8],
            row["cause"] + (f" (the provider says {row['provider_reason']})" if row["provider_reason"] else ""),
            row["tokens"],
            _money(row["cost_usd"]),
        )
        for row in found["costliest"]
    ]
    yield from _table([("time", "session", "likely cause", "tokens", "cost"), *rows], words=3)


def _lifetime(replay: Json) -> Iterator[str]:
    verdict = "a one-hour cache costs less" if replay["one_hour_pays"] else "a one-hour cache saves nothing"
    costs = f"{_money(replay['one_hour_usd'])} against {_money(replay['five_minutes_usd'])} with five minutes"
    pauses = f"{replay['gaps_5m_to_1h']:,} of {plural(replay['gaps'], 'pause')}"
    yield f"{verdict}: {costs}; {pauses} lasted 5 to 60 minutes"


def _per_commit(each: Json) -> Iterator[str]:
    tokens = f"{each['tokens']:,} tokens ({each['output_tokens']:,} output)"
    yield f"{tokens}, {_money(each['cost_usd'])}, over {plural(each['commits'], 'commit')}"


def _rereads(results: list[Json]) -> Iterator[str]:
    yield "tool results and sub-agent reports" if results else "no large result was read again"
    rows = [(row["tool"], row["subject"], row["tokens"], row["rereads"], _money(row["cost_usd"])) for row in results]
    yield from _table([("tool", "subject", "tokens (est.)", "re-reads", "cost"), *rows] if rows else [], words=2)


def _largest_cost(parts: Json) -> Iterator[str]:
    split = ", ".join(f"{name} {_money(parts[f'{name}_usd'])}" for name in _REMEDIES)
    yield f"{parts['largest']} ({split}). {_REMEDIES[parts['largest']]}"


def _coverage(report: Report) -> Iterator[str]:
    stats, data = report.stats, report.extra
    skipped = f"{plural(stats['skipped_lines'], 'unreadable line')} and {plural(stats['unknown_rows'], 'unknown row')}"
    yield f"Read {plural(stats['files'], 'file')}; skipped {skipped}. Prices are from {data['prices_source']}."
    yield from (f"  {line}" for line in [*data["skipped"][:3], *data["unknown_usage"][:3]])
    if silent := data["totals"]["unreported_requests"]:
        yield f"The hit ratio leaves out {plural(silent, 'request')} with no cache counter, priced as uncached."
    if uncounted := stats["requests_without_usage"]:
        yield f"The totals leave out {plural(uncounted, 'request')} with no usage counters in the log."
    if stats["undated_replies"]:
        yield f"The period leaves out {plural(stats['undated_replies'], 'request')} with no timestamp."
    if data["unpriced_models"]:
        yield f"{data['no_data']['prices']}. Costs leave out {plural(data['totals']['unpriced_requests'], 'request')}."
