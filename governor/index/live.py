"""`drift --live`: hold fresh measurements against the index, and write nothing."""

from collections.abc import Iterator

from prefixlint.core.findings import Finding, Severity

from ..floor.measure import Floor, Meter
from ..gate import drift
from ..gate.coverage import reindex_help
from ..lock import Entry, PluginEntry, ServerEntry
from ..settings import Settings
from .plan import Plan, Result
from .update import updated_lock

STARTS = 3
"""A server that shuffles two tools repeats its order on every second start."""


def live_findings(plan: Plan, settings: Settings, runs: list[list[Result]]) -> Iterator[Finding]:
    """`runs` holds the results of each probe's starts. A server that several clients declare is reported once."""
    first: dict[tuple[str, str], Finding] = {}
    for finding in _findings(plan, settings, runs):
        first.setdefault((finding.rule, finding.identity), finding)
    yield from first.values()


def _findings(plan: Plan, settings: Settings, runs: list[list[Result]]) -> Iterator[Finding]:
    survey = plan.floor.survey
    lock = updated_lock(plan, [results[0] for results in runs]).over(survey.lock)
    live, floors = Meter(survey.reader, settings, lock, installed_plugins=True), {f.client.name: f for f in plan.floors}
    for results in runs:
        probe = results[0].probe
        if failure := next((result.failure for result in results if result.failure), ""):
            message = f"{probe.id} could not be measured: {failure}"
            severity: Severity = "note" if results[0].is_excused else "warning"
            remedy = f"run `prefixlint governor index {probe.id}` on your own machine to see its output"
            yield Finding("unmeasured", severity, message, remedy, probe.path, identity=probe.id)
            continue
        before, after = floors[probe.client], live.floor(survey.start, probe.client)
        for key, fresh in results[0].entries.items():
            indexed = getattr(survey.lock, probe.table).get(key)
            name = f"manifest:{key}" if probe.table == "manifests" else probe.id
            if indexed and (change := _change(name, indexed, fresh, before, after)):
                yield Finding(*change, reindex_help(probe), probe.path, identity=name)
        yield from _order_findings(results)


def _change(name: str, indexed: Entry, fresh: Entry, before: Floor, live: Floor) -> tuple[str, Severity, str] | None:
    """A server is held to its size with every schema loaded, and to what it adds to this floor."""
    shares = ([item.tokens for item in floor.items if item.id == name] for floor in (before, live))
    detail = _detail(indexed, fresh)
    for estimate, count in ((indexed.estimated_tokens, fresh.estimated_tokens), *zip(*shares, strict=False)):
        if drift.has_drifted(estimate, count):
            message = f"the indexed estimate of {name} is {drift.describe_drift(estimate, count)}"
            return drift.RULE, "error", f"{message}: {detail}" if detail else message
    return ("unmeasured", "warning", f"{name} has changed since it was indexed: {detail}") if detail else None


def _detail(indexed: Entry, fresh: Entry) -> str:
    old, new = _members(indexed), _members(fresh)
    groups = {
        "added": new.keys() - old.keys(),
        "removed": old.keys() - new.keys(),
        "changed": {name for name in old.keys() & new.keys() if old[name] != new[name]},
    }
    return "; ".join(f"{verb} {', '.join(sorted(names))}" for verb, names in groups.items() if names)


def _members(entry: Entry) -> dict[str, object]:
    if isinstance(entry, ServerEntry):
        return {**entry.tools, "its instructions": entry.instruction_tokens}
    if isinstance(entry, PluginEntry):
        return {**{line.part: line for line in entry.listed}, **entry.servers, **entry.hooks}
    return {}


def _order_findings(results: list[Result]) -> Iterator[Finding]:
    probe = results[0].probe
    orders = {tuple(e.tools) for result in results for e in result.entries.values() if isinstance(e, ServerEntry)}
    if len(orders) > 1:
        what = "its tools in another order" if len(set(map(frozenset, orders))) == 1 else "other tools"
        message = f"{probe.id} lists {what} on each start, which loses the cache of an agent that sends them as listed"
        yield Finding("unstable-order", "warning", message, "sort the tools by name", probe.path, identity=probe.id)
