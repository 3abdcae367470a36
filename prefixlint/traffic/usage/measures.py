"""The report's sections. Each returns its JSON, or raises NoData with the reason."""

from datetime import date, datetime, time, timedelta
from heapq import nsmallest
from pathlib import Path
from statistics import median_low
from typing import Any

from prefixlint.core.transcripts import Project
from prefixlint.traffic.usage.commits import count_commits
from prefixlint.traffic.usage.costs import Pricer, dollars, totals
from prefixlint.traffic.usage.records import Reply, Reread, Summary, Tally

Json = dict[str, Any]

_LISTED = 5
_NO_CONVERSATIONS = (
    "the replies cannot be grouped into conversations; log the request or a `conversation_id` beside each response"
)


class NoData(Exception):
    pass


def midnight(day: date) -> float:
    return datetime.combine(day, time()).timestamp()


def first_requests(tallies: list[Tally]) -> Json:
    firsts = _openings(tallies)
    if not firsts:
        raise NoData("the logs do not show any conversation's first request")
    return {**totals(firsts), "median_prompt_tokens": _median_prompt(firsts)}


def _openings(tallies: list[Tally]) -> list[Tally]:
    """Each is one request."""
    return [tally for tally in tallies if tally.first and not tally.subagent]


def _median_prompt(openings: list[Tally]) -> int:
    return median_low(tally.prompt for tally in openings)


def subagents(tallies: list[Tally]) -> Json:
    output = sum(tally.output for tally in tallies if tally.subagent is not None)
    if not output:
        raise NoData("only an agent client's own logs tell sub-agents apart")
    theirs = totals([tally for tally in tallies if tally.subagent])
    return {**theirs, "output_share": theirs["output_tokens"] / output}


def rebuilds(summary: Summary, pricer: Pricer) -> Json:
    followers = [tally for tally in summary.tallies if tally.floor is not None and not tally.first]
    if not summary.rebuilds and not any(tally.reported for tally in followers):
        raise NoData("the replies do not say what they read from the cache" if followers else _NO_CONVERSATIONS)
    found = [(reply, _rebuild_cost(reply, pricer)) for reply in summary.rebuilds]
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
                "provider_reason": reply.miss_reason or None,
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


def lifetime(tallies: list[Tally], pricer: Pricer) -> Json:
    """Replay the observed gaps under each of Claude's two lifetimes. Only the cached tokens' cost is compared."""
    short = long = 0.0
    gaps = between = 0
    for tally in tallies:
        prices, written, read = tally.prices, tally.written, tally.read
        if prices is None or tally.floor is None or pricer.model(tally.model).provider != "anthropic":
            continue
        gaps, between = gaps + tally.gaps, between + tally.pauses
        short += (written + tally.expired) * prices.writing() + (read - tally.expired) * prices.read
        long += (written - tally.saved) * prices.writing(long_lived=True) + (read + tally.saved) * prices.read
    if not gaps:
        raise NoData("it needs two timestamped replies from one conversation with a priced Claude model")
    costs = {"five_minutes_usd": dollars(short), "one_hour_usd": dollars(long)}
    return {**costs, "one_hour_pays": long < short, "gaps": gaps, "gaps_5m_to_1h": between}


def per_commit(tallies: list[Tally], root: Path) -> Json:
    project = Project(root)
    tallies = [tally for tally in tallies if tally.span and tally.cwd in project]
    if not tallies:
        raise NoData("no timestamped reply comes from this project")
    times = [moment for tally in tallies for moment in tally.span or ()]
    # A commit follows the work, so whole days count.
    start = midnight(date.fromtimestamp(min(times)))
    commits = count_commits(root, start, midnight(date.fromtimestamp(max(times)) + timedelta(days=1)))
    if not commits:
        raise NoData("there is no git history here" if commits is None else "you made no commit on these days")
    sums = totals(tallies)
    return {
        "commits": commits,
        "tokens": round((sums["prompt_tokens"] + sums["output_tokens"]) / commits),
        "output_tokens": round(sums["output_tokens"] / commits),
        "cost_usd": None if sums["unpriced_requests"] else round(sums["cost_usd"] / commits, 8),
    }


def rereads(summary: Summary, is_claude: bool) -> list[Json]:
    if not is_claude or not any(tally.subagent is not None for tally in summary.tallies):
        raise NoData("tool results are measured only in Claude Code's transcripts")
    merged: dict[str, Reread] = {}
    for reread in summary.rereads:
        known = merged.get(reread.result.id)
        merged[reread.result.id] = (
            Reread(known.result, known.count + reread.count, known.cost + reread.cost) if known else reread
        )
    return [
        {
            "tool": reread.result.tool,
            "subject": reread.result.subject,
            "subagent_report": reread.result.tool in ("Agent", "Task"),
            "tokens": reread.result.tokens,
            "rereads": reread.count,
            "cost_usd": round(reread.cost, 8) or None,
        }
        for reread in nsmallest(_LISTED, merged.values(), key=lambda r: (-r.cost, -r.count * r.result.tokens))
    ]


def largest_cost(tallies: list[Tally], sums: Json) -> Json:
    """Split the bill in three. The floor is charged as if its cache held, so that a broken cache counts as cache."""
    if sums["cost_usd"] is None:
        raise NoData("no model has a price")
    traced = [tally for tally in tallies if tally.prices and tally.floor is not None]
    floor = dollars(sum(t.floor * t.prices.read for t in traced if t.prices and t.floor and not t.first))
    if firsts := totals([tally for tally in traced if tally.first])["costs_usd"]:
        floor += firsts["uncached"] + firsts["written"] + firsts["read"]
    output = sums["costs_usd"]["output"]
    parts = {"floor": floor if traced else None, "cache": max(sums["cost_usd"] - output - floor, 0), "output": output}
    costs = {f"{name}_usd": None if cost is None else round(cost, 8) for name, cost in parts.items()}
    return {"largest": max(parts, key=lambda name: parts[name] or 0), **costs}


def groups(tallies: list[Tally], by: str) -> list[Json]:
    grouped: dict[str | None, list[Tally]] = {}
    for tally in tallies:
        grouped.setdefault(tally.group, []).append(tally)
    if grouped.keys() == {None}:
        raise NoData(f"no reply has a value for {by!r}")
    return [{"key": name, **totals(grouped[name])} for name in sorted(grouped, key=lambda k: (k is None, k))]


def comparison(tallies: list[Tally]) -> Json:
    sides = {
        "before": [tally for tally in tallies if tally.after is False],
        "after": [tally for tally in tallies if tally.after],
    }
    for name, members in sides.items():
        if not members:
            raise NoData(f"there is no reply {name} that date")
    return {name: _side(members) for name, members in sides.items()}


def _side(tallies: list[Tally]) -> Json:
    firsts = _openings(tallies)
    return {**totals(tallies), "median_first_request_tokens": _median_prompt(firsts) if firsts else None}
