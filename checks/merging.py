"""One cause is one finding, however many lines and sinks it reaches."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain, takewhile

from prefixlint.core.findings import CONFIDENCES, SEVERITIES, Finding
from prefixlint.core.findings import Step as Line

_BY_FUNCTION = ("volatile-state", "conditional-prefix", "dynamic-tools", "identity-in-prefix")
_BY_PROMPT = ("volatile-state", "volatile-random")
_BY_WAY = ("volatile-time", "volatile-random")


def once_per_cause(by_line: Iterable[list[Finding]]) -> list[Finding]:
    """Each list holds what one rule found at one line."""
    findings = _once_per_way(_once_per_remedy([_merged(alike) for alike in by_line]))
    return sorted(_once_per_guess(_once_per_prompt(findings)), key=_position)


def _merged(findings: list[Finding]) -> Finding:
    """The gravest, with the other sources that meet at its line added to its trace."""
    ranked = sorted(
        findings,
        key=lambda finding: (
            SEVERITIES.index(finding.severity),
            CONFIDENCES.index(finding.confidence or "high"),
            len(finding.trace),
            finding.column,
            repr(finding.trace),
        ),
    )
    first = ranked[0]
    known = {(line.path, line.line) for line in first.trace}
    others = {
        (line.path, line.line): line
        for finding in ranked
        if finding.severity == first.severity
        for line in finding.trace[:1]
    }
    extra = tuple(replace(line, message=f"also, {line.message}") for key, line in others.items() if key not in known)
    flows = tuple(finding.trace for finding in ranked if finding.severity == first.severity)
    is_partial = any(finding.is_partial for finding in findings)
    return replace(first, trace=(first.trace[0], *extra, *first.trace[1:]), merged_traces=flows, is_partial=is_partial)


def _once_per_remedy(findings: list[Finding]) -> list[Finding]:
    """State that a function prints line by line is one fault. So is one stamp that a class uses many times."""
    kept: dict[object, Finding] = {}
    for finding in findings:
        scope = finding.identity.partition(":")[0]
        shared: object = scope if finding.rule in _BY_FUNCTION else finding
        if finding.rule in _BY_WAY and "." in scope and len(way := _way_to_place(finding)) > 1:
            shared = (scope.partition(".")[0], *way)
        if finding.rule == "unproven-part":
            shared = (scope, finding.message)
        key = (finding.rule, finding.path, shared, finding.trace[0], finding.severity)
        kept[key] = _with_place_of(kept[key], finding) if key in kept else finding
    return list(kept.values())


def _once_per_way(findings: list[Finding]) -> list[Finding]:
    """Where a value passes a line that is reported already, mending that line mends the later one too."""
    kept: dict[object, list[Finding]] = {}
    for finding in sorted(findings, key=lambda finding: len(_way_to_place(finding))):
        _add(kept.setdefault((finding.rule, finding.severity, finding.trace[0]), []), finding, _is_on_way_of)
    return list(chain.from_iterable(kept.values()))


def _is_on_way_of(first: Finding, other: Finding) -> bool:
    """A finding at the source itself has other ways beside this one."""
    return (first.path, first.line) in _way_to_place(other)[1:]


def _once_per_prompt(findings: list[Finding]) -> list[Finding]:
    """What one search or one made-up id puts into one prompt is mended together, however many functions print it."""
    kept: dict[object, list[Finding]] = {}
    for finding in sorted(findings, key=lambda finding: (_precedence(finding), _position(finding))):
        key = (finding.rule, finding.severity) if finding.rule in _BY_PROMPT else finding
        _add(kept.setdefault(key, []), finding, _shares_ends)
    return list(chain.from_iterable(kept.values()))


def _once_per_guess(findings: list[Finding]) -> list[Finding]:
    """A source whose way is in doubt, as through a shared context for templates, seems to reach many files."""
    kept: dict[object, list[Finding]] = {}
    for finding in findings:
        key = (finding.rule, finding.trace[0]) if finding.confidence == "low" else finding
        _add(kept.setdefault(key, []), finding, lambda first, other: first.path != other.path)
    return list(chain.from_iterable(kept.values()))


def _precedence(finding: Finding) -> int:
    """A search's longest trace names its other sources too. An id's shortest is the surest."""
    return -len(finding.trace) if finding.rule == "volatile-state" else len(finding.trace)


def _shares_ends(first: Finding, other: Finding) -> bool:
    is_one_prompt = _passes(first, other.trace[-1]) or _passes(other, first.trace[-1])
    return is_one_prompt and _passes(first, other.trace[0])


def _passes(finding: Finding, place: Line | Finding) -> bool:
    return any((line.path, line.line) == (place.path, place.line) for line in finding.trace)


def _add(kept: list[Finding], finding: Finding, covers: Callable[[Finding, Finding], bool]) -> None:
    if (at := next((at for at, first in enumerate(kept) if covers(first, finding)), None)) is None:
        kept.append(finding)
    else:
        kept[at] = _with_place_of(kept[at], finding)


def _position(finding: Finding) -> tuple[str, int, str]:
    return finding.path, finding.line, finding.rule


def _way_to_place(finding: Finding) -> list[tuple[str, int]]:
    lines = ((line.path, line.line) for line in finding.trace)
    return list(takewhile(lambda line: line != (finding.path, finding.line), lines))


def _with_place_of(first: Finding, other: Finding) -> Finding:
    first = replace(first, merged_traces=(*first.flows, *other.flows), is_partial=first.is_partial or other.is_partial)
    if _passes(first, other):
        return first
    also = Line(other.path, other.line, "also goes into the prompt here")
    return replace(first, trace=(*first.trace[:-1], also, first.trace[-1]))
