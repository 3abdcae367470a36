"""The report's sections. Each returns its JSON, or raises NoData with the reason."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from heapq import nsmallest
from pathlib import Path
from statistics import median_low
from typing import Any

from prefixlint.core.transcripts import Project
from prefixlint.traffic.usage.collect import Collection
from prefixlint.traffic.usage.commits import count_commits
from prefixlint.traffic.usage.costs import Pricer, dollars, totals
from prefixlint.traffic.usage.rebuilds import FIVE_MINUTES, HOUR
from prefixlint.traffic.usage.records import Reply

Json = dict[str, Any]

_LISTED = 5
_NO_CONVERSATIONS = "no reply is known to follow another; log a `conversation_id` beside each response"
GROUPINGS: dict[str, Callable[[Reply], str | None]] = {
    "day": lambda reply: None if reply.time is None else date.fromtimestamp(reply.time).isoformat(),
    "model": lambda reply: reply.model,
    "session": lambda reply: reply.session or None,
}


class NoData(Exception):
    pass


def midnight(day: date) -> float:
    return datetime.combine(day, time()).timestamp()


def first_requests(replies: list[Reply], pricer: Pricer) -> Json:
    firsts = [reply for reply in replies if reply.first and not reply.subagent]
    if not firsts:
        raise NoData("no conversation is known to start in these records")
    return {**totals(firsts, pricer), "median_prompt_tokens": median_low(reply.prompt for reply in firsts)}


def subagents(replies: list[Reply], pricer: Pricer) -> Json:
    output = sum([reply.output for reply in replies if reply.subagent is not None])
    if not output:
        raise NoData("only transcripts tell sub-agents apart")
    theirs = totals([reply for reply in replies if reply.subagent], pricer)
    return {**theirs, "output_share": theirs["output_tokens"] / output}


def rebuilds(replies: list[Reply], pricer: Pricer) -> Json:
    if not any(reply.floor is not None and not reply.first for reply in replies):
        raise NoData(_NO_CONVERSATIONS)
    found = [(reply, _rebuild_cost(reply, pricer)) for reply in replies if reply.cause]
    by_cause: dict[str | None, list[tuple[Reply, float | None]]] = {}
    for rebuild in found:
        by_cause.setdefault(rebuild[0].cause, []).append(rebuild)
    costliest = nsmallest(_LISTED, found, key=lambda rebuild: (-(rebuild[1] or 0), -rebuild[0].lost))
    return {
        **_rebuild_sums(found),
        "by_cause": {cause: _rebuild_sums(members) for cause, members in by_cause.items()},
        "costliest": [
            {
                "time": reply.time and datetime.fromtimestamp(reply.time).astimezone().isoformat(timespec="seconds"),
                "session": reply.session,
                "model": reply.model,
                "cause": reply.cause,
                "tokens": reply.lost,
                "cost_usd": None if cost is None else dollars(cost),
            }
            for reply, cost in costliest
        ],
    }


def _rebuild_cost(reply: Reply, pricer: Pricer) -> float | None:
    prices = pricer.prices(reply)
    if prices is None:
        return None
    return reply.lost * ((prices.writing(reply.long_lived) if reply.written else prices.input) - prices.read)


def _rebuild_sums(found: list[tuple[Reply, float | None]]) -> Json:
    costs = [cost for _, cost in found if cost is not None]
    cost = dollars(sum(costs)) if costs or not found else None
    return {"count": len(found), "tokens": sum(reply.lost for reply, _ in found), "cost_usd": cost}


def lifetime(replies: list[Reply], pricer: Pricer) -> Json:
    """Replay the observed gaps under each of Claude's two lifetimes. Only the cached tokens' cost is compared."""
    short = long = 0.0
    gaps = between = 0
    for (model, prices), members in pricer.batches(replies).items():
        if prices is None or pricer.model(model).provider != "anthropic":
            continue
        traced = [reply for reply in members if reply.floor is not None]
        pauses = [reply for reply in traced if reply.gap is not None and FIVE_MINUTES < reply.gap <= HOUR]
        gaps, between = gaps + sum([reply.gap is not None for reply in traced]), between + len(pauses)
        saved = sum(min(reply.lost, reply.written) for reply in pauses if reply.cause == "expiry")
        expired = sum(reply.read for reply in pauses if reply.long_lived)
        written, read = sum([reply.written for reply in traced]), sum([reply.read for reply in traced])
        short += (written + expired) * prices.writing() + (read - expired) * prices.read
        long += (written - saved) * prices.writing(long_lived=True) + (read + saved) * prices.read
    if not gaps:
        raise NoData("it needs two timed replies from one conversation with a priced Claude model")
    costs = {"five_minutes_usd": dollars(short), "one_hour_usd": dollars(long)}
    return {**costs, "one_hour_pays": long < short, "gaps": gaps, "gaps_5m_to_1h": between}


def per_commit(replies: list[Reply], pricer: Pricer, root: Path) -> Json:
    project = Project(root)
    ours = {cwd for cwd in {reply.cwd for reply in replies} if cwd in project}
    replies = [reply for reply in replies if reply.cwd in ours and reply.time is not None]
    if not replies:
        raise NoData("no timed reply comes from this project")
    times = [reply.time or 0 for reply in replies]
    # A commit follows the work, so whole days count.
    start = midnight(date.fromtimestamp(min(times)))
    commits = count_commits(root, start, midnight(date.fromtimestamp(max(times)) + timedelta(days=1)))
    if not commits:
        raise NoData("there is no git history here" if commits is None else "you made no commit on these days")
    sums = totals(replies, pricer)
    return {
        "commits": commits,
        "tokens": round((sums["prompt_tokens"] + sums["output_tokens"]) / commits),
        "output_tokens": round(sums["output_tokens"] / commits),
        "cost_usd": None if sums["unpriced_requests"] else round(sums["cost_usd"] / commits, 8),
    }


def rereads(collection: Collection) -> list[Json]:
    if not any(reply.subagent is not None for reply in collection.replies):
        raise NoData("only transcripts hold tool results")
    return [
        {
            "tool": reread.result.tool,
            "subject": reread.result.subject,
            "subagent_report": reread.result.tool in ("Agent", "Task"),
            "tokens": reread.result.tokens,
            "rereads": reread.count,
            "cost_usd": round(reread.cost, 8) or None,
        }
        for reread in nsmallest(
            _LISTED, collection.rereads.values(), key=lambda r: (-r.cost, -r.count * r.result.tokens)
        )
    ]


def largest_cost(replies: list[Reply], pricer: Pricer, sums: Json) -> Json:
    """Split the bill in three. The floor is charged as if its cache held, so that a broken cache counts as cache."""
    if sums["cost_usd"] is None:
        raise NoData("no model has a price")
    floor = None
    for (_, prices), members in pricer.batches(replies).items():
        later = [
            reply.floor if reply.floor <= reply.read else min(reply.floor, reply.prompt)
            for reply in members
            if reply.floor is not None and not reply.first
        ]
        firsts = totals([reply for reply in members if reply.first], pricer)
        if prices is not None and firsts["requests"] + len(later):
            opening = firsts["cost_usd"] - firsts["costs_usd"]["output"] if firsts["requests"] else 0
            floor = (floor or 0) + opening + dollars(sum(later) * prices.read)
    output = sums["costs_usd"]["output"]
    parts = {"floor": floor, "cache": max(sums["cost_usd"] - output - (floor or 0), 0), "output": output}
    costs = {f"{name}_usd": None if cost is None else round(cost, 8) for name, cost in parts.items()}
    return {"largest": max(parts, key=lambda name: parts[name] or 0), **costs}


def groups(replies: list[Reply], pricer: Pricer, by: str) -> list[Json]:
    key = GROUPINGS.get(by, lambda reply: reply.group)
    grouped: dict[str | None, list[Reply]] = {}
    for reply in replies:
        grouped.setdefault(key(reply), []).append(reply)
    if grouped.keys() == {None}:
        raise NoData(f"no reply has a value for {by!r}")
    return [{"key": name, **totals(grouped[name], pricer)} for name in sorted(grouped, key=lambda k: (k is None, k))]


def comparison(replies: list[Reply], pricer: Pricer, start: float) -> Json:
    sides = {
        "before": [reply for reply in replies if reply.time is not None and reply.time < start],
        "after": [reply for reply in replies if reply.time is not None and reply.time >= start],
    }
    for name, members in sides.items():
        if not members:
            raise NoData(f"there is no reply {name} that date")
    return {name: _side(members, pricer) for name, members in sides.items()}


def _side(replies: list[Reply], pricer: Pricer) -> Json:
    firsts = [reply.prompt for reply in replies if reply.first and not reply.subagent]
    return {**totals(replies, pricer), "median_first_request_tokens": median_low(firsts) if firsts else None}
