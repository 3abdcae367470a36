"""The run-time parts that a change adds ahead of cached text, whether or not a rule can prove them a bug.

Each part is written as a finding whose rule is its rate, so that it is paired with the base as findings are.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from prefixlint.core.findings import Finding, Step, Trace

from ..listing import Part, Request
from .findings import introduced, is_touched
from .lines import Changes

_Key = tuple[str, int, str, str]


def as_findings(requests: list[Request], with_code: Callable[[Step], Step]) -> list[Finding]:
    flows: dict[_Key, list[Trace]] = {}
    for request in requests:
        for part in _run_time_parts(request):
            steps = {(step.path, step.line): step for step in (*part.trace, Step(part.path, part.line, ""))}
            flows.setdefault(_key(part), []).append((*steps.values(), Step(request.path, request.line, "")))
    return [
        Finding(rate, "warning", label, "", path, line, merged_traces=tuple(traces)).with_steps(with_code)
        for (path, line, rate, label), traces in flows.items()
    ]


def added(
    before: list[Finding], requests: list[Request], with_code: Callable[[Step], Step], changes: Changes
) -> list[Request]:
    """The requests that gain a part, each with only those parts. A part's place is the line that the change touched."""
    places = {}
    for found, shown in introduced(before, as_findings(requests, with_code), changes).items():
        # A part far from every edit is one that the lint happened to see only on this side.
        if is_touched(shown, changes):
            for flow in shown.flows:
                places[found.path, found.line, found.rule, found.message, flow[-1].path, flow[-1].line] = shown
    gains = (
        (
            request,
            [
                replace(part, path=place.path, line=place.line)
                for part in _run_time_parts(request)
                if (place := places.get((*_key(part), request.path, request.line)))
            ],
        )
        for request in requests
    )
    return [replace(request, parts=parts) for request, parts in gains if parts]


def _run_time_parts(request: Request) -> Iterator[Part]:
    """The history and the newest message have no trace: they are meant to change."""
    return (p for p in request.parts if p.cached and p.rate != "fixed" and (p.trace or p.tier != "messages"))


def _key(part: Part) -> _Key:
    return part.path, part.line, part.rate, part.label
