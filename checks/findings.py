"""Turns candidates into findings, with lines in place of offsets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from prefixlint.core.findings import Finding
from prefixlint.core.findings import Step as Line

from .cache import Proposal, Ruling, Survey
from .confidence import confidence_of, reported_as, weight_of
from .index.project import Project
from .index.trails import Doubt, Place, Step
from .ir.nodes import NONE
from .merging import once_per_cause
from .rates.positions import PlacedFlow
from .requests.layout import NAMED, WRITTEN
from .rules import RULES
from .rules.rule import Candidate
from .settings import Settings
from .summarising import model_of
from .suppressions import Suppressions


@dataclass
class Collected:
    findings: list[Finding]
    fixable: list[Finding]
    suppressed: int


def proposal_of(rule: str, candidate: Candidate, settings: Settings, *, is_partial: bool) -> Proposal:
    finding, placed = replace(_finding(rule, candidate, settings), is_partial=is_partial), candidate.placed
    is_fixable = candidate.is_fixable and finding.severity != "note"
    is_note = finding.confidence == "low"
    if placed is None or placed.prompt.is_declared_stable or (is_note and placed.prompt.settles):
        return Proposal(finding, is_fixable)
    steps = [] if is_note or placed.prompt.marked else placed.flow.steps
    passes = tuple(dict.fromkeys(_name_of(step.place) for step in steps))
    return Proposal(finding, is_fixable, _cause(placed), placed.prompt.rank, passes)


def ruling_of(placed: PlacedFlow) -> Ruling:
    """A doubt about the way to one sink says nothing of other ways to other sinks."""
    prompt, is_settled = placed.prompt, placed.is_settled_by_position
    if not is_settled and confidence_of(doubt.kind for doubt in placed.doubts) == "low":
        return Ruling(_cause(placed), NAMED)
    rank = prompt.rank if placed.tier != "messages" else min(prompt.rank, WRITTEN)
    return Ruling(_cause(placed), rank, _name_of(prompt.settles.place) if is_settled and prompt.settles else "")


def _cause(placed: PlacedFlow) -> str:
    entry = placed.flow.entry
    return f"{placed.kind} {_name_of(placed.flow.source.step.place)} {entry and _name_of(entry.place)}"


def _name_of(place: Place) -> str:
    """The same after an edit to another unit, so that an old survey's rulings still meet a new one's."""
    return f"{place.file.path}:{place.file.unit_at(place.unit_start)}:{place.at}"


def _upheld(surveys: list[Survey]) -> Iterator[Proposal]:
    """The sink that knows most about a flow has the last word on it."""
    ranks: dict[str, int] = {}
    settled = set()
    for ruling in (ruling for survey in surveys for ruling in survey.rulings):
        ranks[ruling.cause] = max(ranks.get(ruling.cause, NAMED), ruling.rank)
        settled.add((ruling.cause, ruling.settles))
    for proposal in (proposal for survey in surveys for proposal in survey.proposals):
        is_settled = any((proposal.cause, place) in settled for place in proposal.passes)
        if proposal.rank >= ranks.get(proposal.cause, NAMED) and not is_settled:
            yield proposal


def collect(surveys: list[Survey], project: Project, suppressions: Suppressions) -> Collected:
    by_cause: dict[tuple[str, int, str], list[Finding]] = {}
    fixable, hidden = set(), set()
    for proposal in _upheld(surveys):
        finding = proposal.finding
        cause = (finding.path, finding.line, finding.rule)
        ends = [(finding.path, finding.line), *((step.path, step.line) for step in finding.trace[:-1] or finding.trace)]
        lines = [(file, line) for path, line in ends if (file := project.files.get(path) or project.text_file(path))]
        if suppressions.hides(finding.rule, lines):
            hidden.add(cause)
            continue
        by_cause.setdefault(cause, []).append(finding)
        if proposal.is_fixable:
            fixable.add(finding)
    findings = once_per_cause(by_cause[cause] for cause in sorted(by_cause))
    return Collected(findings, list(fixable), len(hidden - by_cause.keys()))


def _finding(rule: str, candidate: Candidate, settings: Settings) -> Finding:
    place, placed = candidate.at.place, candidate.placed
    line, column = place.file.position(place)
    is_advice = candidate.severity == "note" and rule != "missing-breakpoint"
    severity = candidate.severity if is_advice else settings.severity.get(rule, candidate.severity)
    doubts = {doubt.kind: doubt for doubt in reversed(candidate.doubts)}
    confidence = confidence_of(doubts)
    return Finding(
        rule,
        reported_as(severity, confidence),
        f"possibly, {candidate.message}" if confidence == "low" else candidate.message,
        candidate.help or RULES[rule].help,
        place.file.path,
        line,
        column,
        _trace(candidate),
        _identity(place, line),
        confidence=confidence,
        evidence=tuple(_worded(doubts[kind]) for kind in sorted(doubts, key=lambda kind: -weight_of([kind]))),
        tokens_at_risk=placed.tokens_at_risk if placed else None,
        model=model_of(placed.prompt) if placed else None,
    )


def _worded(doubt: Doubt) -> str:
    file = doubt.place.file
    return doubt.text.replace("{at}", f"{file.path}:{file.position(doubt.place)[0]}")


def _trace(candidate: Candidate) -> tuple[Line, ...]:
    """Each line once, under what first happens on it."""
    lines: dict[tuple[str, int], Line] = {}
    for step in candidate.trace[:-1]:
        if step.note or step is candidate.at:
            line = _line(step)
            if (line.path, line.line) not in lines or (
                step is candidate.at and step.note and len(lines) > 1 and next(iter(lines)) != (line.path, line.line)
            ):
                lines[line.path, line.line] = line
    last = _line(candidate.trace[-1])
    if len(lines) > 1 and next(iter(lines)) != (last.path, last.line):
        lines.pop((last.path, last.line), None)
    return (*lines.values(), last)


def _line(step: Step) -> Line:
    return Line(step.place.file.path, step.place.file.position(step.place)[0], step.note)


def _identity(place: Place, line: int) -> str:
    outline, index = place.file.outline, place.file.unit_at(place.unit_start)
    unit = outline.units[index] if index != NONE and outline.units[index].start == place.unit_start else None
    scope = [*([outline.classes[unit.owner].name] if unit.owner != NONE else []), *unit.binds[:1]] if unit else []
    code = re.sub(r"\s+(#|//) [^'\"`]*$", "", place.file.line(line)).replace("'", '"')
    return f"{'.'.join(scope)}: {''.join(code.split())[:200]}"
