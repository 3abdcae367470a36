"""Turn a review into findings, one per cause."""

from typing import Any

from prefixlint.core.findings import SEVERITIES, Finding, Report
from prefixlint.core.terminal import plural
from prefixlint.traffic.request import TIERS
from prefixlint.traffic.review import Group, Review
from prefixlint.traffic.source_lines import SourceLine, Sources

_BEFORE, _AFTER = 40, 30


def build_report(review: Review, sources: Sources, *, quote: bool = True) -> Report:
    """Without `quote`, findings name places and causes only: annotations are read by people who may not see prompts."""
    report = Report(sources.root, extra={"misses": [], "reads": [read._asdict() for read in review.reads]})
    for key, group in sorted(review.groups.items(), key=lambda item: SEVERITIES.index(item[1].first.cause.severity)):
        record = _record(group, quote)
        report.findings.append(_finding(group, record, sources.locate(group.first), " ".join(key), quote))
        report.extra["misses"].append(record)
    report.extra["not_checked"] = sorted(review.dropped)
    report.stats = {"requests": review.requests, "conversations": review.conversations, "pairs": review.pairs}
    report.summary = _summary(review)
    return report


def _summary(review: Review) -> str:
    counted = f"{plural(review.requests, 'request')} in {plural(review.conversations, 'conversation')}"
    sentences = [f"{counted}, {plural(review.pairs, 'pair')} compared."]
    if not review.pairs:
        sentences.append("NO DATA on misses: no two requests could be compared.")
    if reads := review.reads:
        predicted, actual = sum(read.predicted for read in reads), sum(read.actual for read in reads)
        sentences.append(
            f"Cache reads in {plural(len(reads), 'pair')}: {predicted:,} tokens predicted, {actual:,} real."
        )
    if review.dropped:
        sentences.append(f"Not checked, because the log does not record them: {', '.join(sorted(review.dropped))}.")
    if len(review.keys) > 1:
        sentences.append("Bodies, and fingerprints made with different keys, were not compared with each other.")
    return " ".join(sentences)


def _record(group: Group, quote: bool) -> dict[str, Any]:
    first = group.first
    old, new, offset = first.change.old, first.change.new, first.change.offset
    return {
        "rule": first.cause.rule,
        "tier": first.tier,
        "block": first.where,
        "byte": None if old is None else len(old[:offset].encode(errors="replace")),
        "before": _excerpt(old, offset) if quote and old is not None else None,
        "after": _excerpt(new, offset) if quote and new is not None else None,
        "earlier": first.earlier and first.earlier.label,
        "later": first.later.label,
        "count": group.count,
        "tokens_lost": group.tokens,
        "cost_usd": None if group.cost is None else round(group.cost, 6),
        "predicted_read": first.read and first.read.predicted,
        "actual_read": first.read and first.read.actual,
        "provider_reason": (first.later.response and first.later.response.miss_reason) or None,
    }


def _excerpt(text: str, offset: int) -> str:
    start, end = max(offset - _BEFORE, 0), offset + _AFTER
    return "..." * (start > 0) + text[start:end] + "..." * (end < len(text))


def _finding(group: Group, record: dict[str, Any], source: SourceLine | None, identity: str, quote: bool) -> Finding:
    miss = group.first
    message = f"{miss.where}: {miss.cause.what}"
    if quote and miss.cause.detail:
        message += f" ({miss.cause.detail})"
    if record["byte"]:
        message += f" at byte {record['byte']:,}"
    if record["before"] is not None and record["after"] is None:
        message += f", in `{record['before']}`"
    elif record["before"] is not None:
        message += f", from `{record['before']}` to `{record['after']}`"
    requests = " to ".join(filter(None, (record["earlier"], record["later"])))
    message += f" ({requests}{f', and {group.count - 1:,} more' if group.count > 1 else ''})"
    if group.tokens:
        tiers = ", ".join(TIERS[TIERS.index(miss.tier) :])
        cost = "no price is known" if group.cost is None else f"${group.cost:,.4f}"
        message += f". Cache lost: {tiers}; about {plural(group.tokens, 'token')}, {cost}"
    if read := miss.read:
        message += f". Cache read: {read.predicted:,} predicted, {read.actual:,} real, of {read.stored:,} stored"
    if quote and record["provider_reason"] and record["provider_reason"] not in message:
        message += f". The provider reports {record['provider_reason']}"
    if miss.remark:
        message += f". {miss.remark[0].upper()}{miss.remark[1:]}"
    path, line, column, trace = source or (miss.later.path, miss.later.line, 1, ())
    return Finding(miss.cause.rule, miss.cause.severity, message, miss.cause.help, path, line, column, trace, identity)
