"""Which findings a change introduces, and the changed line that each one should sit on."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from prefixlint.core.findings import Finding, Step, Trace

from ..baseline import RULES_OF_STATE, plain
from .lines import Changes, Likeness

_NEAR_LINES = 20
"""A change that is on no line of a trace, such as a deleted `.sort()`, is blamed if it lies this close to one."""
_MAY_BE_OLD = "the change is near none of these lines, and the analysis of the base may have run out of budget first"
_OLD_STATE = "the base already fails on a line of this trace, and may have run out of budget before this request"


def introduced(before: list[Finding], after: list[Finding], changes: Changes) -> dict[Finding, Finding]:
    """Each finding that the change introduces, and how to show it."""
    # The engine merges flows that share a fix, and an edit can regroup them. So each source is compared by itself.
    olds = [part for finding in before for part in _by_source(finding)]
    parts = {finding: _by_source(finding) for finding in after}
    earlier = _paired(olds, [part for group in parts.values() for part in group], changes)
    shown = {}
    for finding, group in parts.items():
        flows = [flow for part in group for flow in _new_flows(part, earlier.get(part), olds, changes)]
        if any(part in earlier and earlier[part].severity != "note" for part in group):
            flows = [flow for flow in flows if _is_added(finding, flow, changes)]
        if flows and finding.is_partial and finding.confidence == "medium" and not is_touched(finding, changes):
            shown[finding] = replace(finding, severity="note", evidence=(*finding.evidence, _MAY_BE_OLD))
        elif flows and _is_old_state(finding, flows, olds, changes):
            shown[finding] = replace(finding, severity="note", evidence=(*finding.evidence, _OLD_STATE))
        elif flows:
            shown[finding] = _on_changed_line(finding, flows, changes)
    return shown


def _is_old_state(finding: Finding, flows: list[Trace], olds: list[Finding], changes: Changes) -> bool:
    """Each flow runs through a line that already failed. Which requests a partial analysis sees it reach is chance."""
    if not finding.is_partial or finding.rule not in RULES_OF_STATE:
        return False
    failed = {(old.path, old.line) for old in olds if old.rule == finding.rule and old.severity != "note"}
    return all(any(changes.old_place(step) in failed for step in flow) for flow in flows)


def _is_added(finding: Finding, flow: Trace, changes: Changes) -> bool:
    """One more flow into an old finding. A nearby edit is enough to make a partial analysis meet one."""
    return any(map(changes.is_written, flow)) if finding.is_partial else bool(_blamed(finding, flow, changes))


def _by_source(finding: Finding) -> list[Finding]:
    flows: dict[tuple[str, int], list[Trace]] = {}
    for flow in finding.flows:
        flows.setdefault((flow[0].path, flow[0].line), []).append(flow)
    return [replace(finding, merged_traces=tuple(group)) for group in flows.values()]


def _new_flows(new: Finding, old: Finding | None, olds: list[Finding], changes: Changes) -> Iterable[Trace]:
    if old is None:
        return () if any(_was_part_of(other, new, changes) for other in olds) else new.flows
    if old.severity == "note" != new.severity:
        return (flow for flow in new.flows if _blamed(new, flow, changes))
    return _to_new_requests(old, new, changes)


def on_written_line(finding: Finding, changes: Changes) -> Finding:
    """Move a finding that may be old or new to a line of its trace that the change wrote, if there is one."""
    flows = [flow for flow in finding.flows if any(map(changes.is_written, flow))]
    return _on_changed_line(finding, flows, changes) if flows else finding


def is_touched(finding: Finding, changes: Changes) -> bool:
    return any(_blamed(finding, flow, changes) for flow in finding.flows)


def _place(finding: Finding) -> Step:
    steps = (step for flow in finding.flows for step in flow)
    own = Step(finding.path, finding.line, "")
    return next((step for step in steps if (step.path, step.line) == (finding.path, finding.line)), own)


def _ends(finding: Finding, end: int) -> list[Step]:
    """The sources (0) or the requests (-1), each line once."""
    return list({(flow[end].path, flow[end].line): flow[end] for flow in finding.flows}.values())


def _best(olds: Iterable[Step], news: list[Step], changes: Changes) -> Likeness:
    return max(changes.likeness(old, new) for old in olds for new in news)


def _paired(before: list[Finding], after: list[Finding], changes: Changes) -> dict[Finding, Finding]:
    """The finding of the base that each of today's continues. None is used twice, so a copy is new."""
    by_place: dict[tuple[object, ...], list[Finding]] = {}
    for old in before:
        by_place.setdefault((old.rule, (old.path, old.line)), []).append(old)
    earlier: dict[Finding, Finding] = {}
    taken: set[Finding] = set()

    def pair(pairs: Iterable[tuple[Finding, Finding]], least: int) -> None:
        scored = [(_score(old, new, changes), old, new) for old, new in pairs]
        for score, old, new in sorted(scored, key=lambda entry: (-entry[0], *_difference(*entry[1:]))):
            if score >= least and old not in taken and new not in earlier:
                earlier[new] = old
                taken.add(old)

    pair(((old, new) for new in after for old in by_place.get((new.rule, changes.old_place(_place(new))), ())), 0)
    left = [old for old in before if old not in taken]
    pair([(old, new) for new in after if new not in earlier for old in left if old.rule == new.rule], 1)
    return earlier


def _difference(old: Finding, new: Finding) -> tuple[bool, bool]:
    """Between findings that match equally well, prefer one that failed, and then one with the same message."""
    return old.severity == "note", old.message != new.message


def _score(old: Finding, new: Finding, changes: Changes) -> int:
    """Zero unless two of the source, the finding's line and the request agree, or the source alone survived."""
    source, request = (_best(_ends(old, end), _ends(new, end), changes) for end in (0, -1))
    place = changes.likeness(_place(old), _place(new))
    is_rewritten = source and all(map(changes.is_removed, _ends(old, -1)))
    return source + place + request if is_rewritten or (source, place, request).count(Likeness.NONE) < 2 else 0


def _was_part_of(old: Finding, new: Finding, changes: Changes) -> bool:
    """Whether the finding's line and its source, both untouched, lay on the way of an old finding."""
    if old.rule != new.rule or old.severity == "note" != new.severity:
        return False
    lines = {(step.path, step.line) for flow in old.flows for step in flow}
    return all(changes.old_place(step) in lines for step in (_place(new), *_ends(new, 0)))


def _to_new_requests(old: Finding, new: Finding, changes: Changes) -> Iterator[Trace]:
    """A line of the change leads an old bug into a request that was free of it.

    A request that is itself new or edited does not count: it may be the old one, moved or split in two.
    """
    requests = _ends(old, -1)
    if any(changes.is_removed(request) and not _best([request], _ends(new, -1), changes) for request in requests):
        return
    known = [flow for flow in new.flows if _best(requests, [flow[-1]], changes)]
    shared = {(step.path, step.line) for flow in known for step in flow}
    for flow in new.flows:
        own = (step for step in flow if (step.path, step.line) not in shared)
        if flow not in known and changes.old_place(flow[-1]) and any(map(changes.is_written, own)):
            yield flow


def _on_changed_line(finding: Finding, flows: list[Trace], changes: Changes) -> Finding:
    flow = max(flows, key=lambda flow: sum(map(changes.is_written, flow)))
    blamed = _blamed(finding, flow, changes)
    finding = replace(finding, trace=flow if finding.trace else (), merged_traces=tuple(flows))
    if blamed is None or (blamed.path, blamed.line) == (finding.path, finding.line):
        return finding
    code = changes.of(blamed.path).new[blamed.line - 1]
    return replace(
        finding,
        path=blamed.path,
        line=blamed.line,
        column=len(code) - len(code.lstrip()) + 1,
        trace=flow if blamed in flow else (*flow[:-1], blamed, flow[-1]),
        help=finding.help
        + ("" if blamed in flow[:-1] else f" (to ignore it, comment on {finding.path}:{finding.line})"),
    )


def _blamed(finding: Finding, flow: Trace, changes: Changes) -> Step | None:
    """The finding's own line if the change wrote it; else the next one toward the request, then toward the source."""
    own = _place(finding)
    at = next((at for at, step in enumerate(flow) if (step.path, step.line) == (own.path, own.line)), 0)
    steps = (own, *flow[at:-1], *reversed(flow[:at]), flow[-1])
    nearby = sorted((found for step in steps for found in _edits_near(step, changes)), key=lambda found: found[0])
    moved = (step for step in steps if changes.old_place(step) is None and finding.severity != "note")
    return (
        next(filter(changes.is_written, steps), None) or next((step for _, step in nearby), None) or next(moved, None)
    )


def _edits_near(step: Step, changes: Changes) -> Iterator[tuple[tuple[bool, int], Step]]:
    """Each line of code that was written, removed or moved near a step, with its rank: moves last, then by distance."""
    diff = changes.of(step.path)
    added = {plain(diff.new[line - 1]) for hunk in diff.hunks for line in hunk.new}
    for hunk in diff.hunks:
        edits = [Step(step.path, line, "the change edits this line", diff.new[line - 1].strip()) for line in hunk.new]
        edits = [edit for edit in edits if _is_code(edit.code) and changes.is_written(edit)]
        old = [] if edits or not diff.new else [diff.old[line - 1] for line in hunk.old]
        old = [code for code in old if _is_code(code.strip())]
        # Of two blocks that swap places, either can be called the one that moved, and git may choose the other.
        gone = [code for code in old if plain(code) not in added]
        is_move = 2 * len(gone) < len(old)
        if old:
            line, code = min(hunk.new.start, len(diff.new)), (old if is_move else gone)[0].strip()[:80]
            note = f"the change moves `{code}` from here" if is_move else f"the change removes `{code}` here"
            edits = [Step(step.path, line, note, diff.new[line - 1].strip())]
        for edit in edits:
            if (distance := abs(edit.line - step.line)) <= _NEAR_LINES:
                yield (is_move, distance), edit


def _is_code(line: str) -> bool:
    return bool(line) and not line.startswith(("#", "//", "import ", "from "))
