"""Turn a review into findings, one per cause."""

from typing import Any

from prefixlint.core.findings import SEVERITIES, Finding, Report, Step
from prefixlint.core.terminal import plural
from prefixlint.traffic.misses import Miss
from prefixlint.traffic.request import TIERS
from prefixlint.traffic.review import Review
from prefixlint.traffic.source_lines import SourceLine, Sources

_BEFORE, _AFTER = 40, 30


def build_report(review: Review, sources: Sources) -> Report:
    causes: dict[tuple[object, ...], list[Miss]] = {}
    for miss in review.misses:
        causes.setdefault(_cause_key(miss), []).append(miss)
    report = Report(sources.root, extra={"misses": []})
    for misses in sorted(causes.values(), key=lambda group: SEVERITIES.index(group[0].cause.severity)):
        record = _record(misses)
        report.findings.append(_finding(misses[0], record, sources.locate(misses[0])))
        report.extra["misses"].append(record)
    report.stats = {"requests": review.requests, "conversations": review.conversations, "pairs": review.pairs}
    counted = f"{plural(review.requests, 'request')} in {plural(review.conversations, 'conversation')}"
    report.summary = f"{counted}, {plural(review.pairs, 'pair')} compared."
    if not review.pairs:
        report.summary += " NO DATA on misses: no request follows another."
    if len(review.keys) > 1:
        report.summary += " Bodies, and fingerprints made with different keys, were not compared with each other."
    return report


def _cause_key(miss: Miss) -> tuple[object, ...]:
    # In a history the same fault strikes another block on each turn.
    place = miss.where if miss.tier == "system" or "[" not in miss.where else miss.tier
    return miss.cause.rule, miss.cause.severity, miss.cause.help, place


def _record(misses: list[Miss]) -> dict[str, Any]:
    first = misses[0]
    old, new, offset = first.change.old, first.change.new, first.change.offset
    costs = [miss.cost for miss in misses if miss.cost is not None]
    return {
        "rule": first.cause.rule,
        "tier": first.tier,
        "block": first.where,
        "byte": None if old is None else len(old[:offset].encode(errors="replace")),
        "before": None if old is None else _excerpt(old, offset),
        "after": None if new is None else _excerpt(new, offset),
        "earlier": first.earlier and first.earlier.label,
        "later": first.later.label,
        "count": len(misses),
        "tokens_lost": sum(miss.tokens for miss in misses),
        "cost_usd": round(sum(costs), 6) if len(costs) == len(misses) else None,
    }


def _excerpt(text: str, offset: int) -> str:
    start, end = max(offset - _BEFORE, 0), offset + _AFTER
    return "..." * (start > 0) + text[start:end] + "..." * (end < len(text))


def _finding(miss: Miss, record: dict[str, Any], source: SourceLine | None) -> Finding:
    message = f"{miss.where}: {miss.cause.what}"
    if record["before"] is not None:
        at = f" at byte {record['byte']:,}" if record["byte"] else ""
        message += f"{at}, from `{record['before']}` to `{record['after']}`"
    requests = " to ".join(filter(None, (record["earlier"], record["later"])))
    others = f", and {record['count'] - 1:,} more" if record["count"] > 1 else ""
    message += f" ({requests}{others})"
    if record["tokens_lost"]:
        tiers = ", ".join(TIERS[TIERS.index(miss.tier) :])
        cost = "no price is known" if record["cost_usd"] is None else f"${record['cost_usd']:,.4f}"
        message += f". Lost: {tiers}; about {plural(record['tokens_lost'], 'token')}, {cost}"
    if miss.remark:
        message += f". {miss.remark[0].upper()}{miss.remark[1:]}"
    path, line, column = source or (miss.later.path, miss.later.line, 1)
    trace = (Step(path, line, "this line holds the text or name that goes with the change"),) if source else ()
    identity = " ".join(map(str, _cause_key(miss)))
    return Finding(miss.cause.rule, miss.cause.severity, message, miss.cause.help, path, line, column, trace, identity)
