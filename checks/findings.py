"""Turns alarms into findings, with lines in place of offsets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from prefixlint.core.findings import Finding
from prefixlint.core.findings import Step as Line

from .cache import Candidate, Ruling, Survey
from .flow.ir import NONE
from .flow.project import Project
from .flow.trails import Place, Step
from .merging import once_per_cause
from .prompts.exposures import Exposure
from .prompts.layout import NAMED, WRITTEN
from .rules import RULES
from .rules.rule import Alarm
from .settings import Settings
from .suppressions import Suppressions


@dataclass
class Collected:
    findings: list[Finding]
    fixable: list[Finding]
    suppressed: int


def candidate_of(rule: str, alarm: Alarm, settings: Settings) -> Candidate:
    finding, exposure = _finding(rule, alarm, settings), alarm.exposure
    is_fixable = alarm.is_fixable and finding.severity != "note"
    if exposure is None or (exposure.doubt and exposure.prompt.settles):
        return Candidate(finding, is_fixable)
    steps = [] if exposure.doubt or exposure.prompt.marked else exposure.flow.trail.steps()
    passes = tuple(dict.fromkeys(_name_of(step.place) for step in steps))
    return Candidate(finding, is_fixable, _cause(exposure), exposure.prompt.rank, passes)


def ruling_of(exposure: Exposure) -> Ruling:
    prompt = exposure.prompt
    if exposure.is_uncertain:
        return Ruling(_cause(exposure), NAMED)
    rank = prompt.rank if exposure.tier != "messages" else min(prompt.rank, WRITTEN)
    return Ruling(_cause(exposure), rank, _name_of(prompt.settles.place) if exposure.doubt and prompt.settles else "")


def _cause(exposure: Exposure) -> str:
    entry = exposure.flow.trail.entry
    return f"{exposure.kind} {_name_of(exposure.flow.taint.step.place)} {entry and _name_of(entry.place)}"


def _name_of(place: Place) -> str:
    """The same after an edit to another unit, so that an old survey's rulings still meet a new one's."""
    return f"{place.file.path}:{place.file.unit_at(place.unit_start)}:{place.at}"


def _upheld(surveys: list[Survey]) -> Iterator[Candidate]:
    """The sink that knows most about a flow has the last word on it."""
    ranks: dict[str, int] = {}
    settled = set()
    for ruling in (ruling for survey in surveys for ruling in survey.rulings):
        ranks[ruling.cause] = max(ranks.get(ruling.cause, NAMED), ruling.rank)
        settled.add((ruling.cause, ruling.settles))
    for candidate in (candidate for survey in surveys for candidate in survey.candidates):
        is_settled = any((candidate.cause, place) in settled for place in candidate.passes)
        if candidate.rank >= ranks.get(candidate.cause, NAMED) and not is_settled:
            yield candidate


def collect(surveys: list[Survey], project: Project, suppressions: Suppressions) -> Collected:
    by_cause: dict[tuple[str, int, str], list[Finding]] = {}
    fixable, hidden = set(), set()
    for candidate in _upheld(surveys):
        finding = candidate.finding
        cause = (finding.path, finding.line, finding.rule)
        ends = [(finding.path, finding.line), *((step.path, step.line) for step in finding.trace[:-1] or finding.trace)]
        lines = [(file, line) for path, line in ends if (file := project.files.get(path) or project.text_file(path))]
        if suppressions.hides(finding.rule, lines):
            hidden.add(cause)
            continue
        by_cause.setdefault(cause, []).append(finding)
        if candidate.is_fixable:
            fixable.add(finding)
    findings = once_per_cause(by_cause[cause] for cause in sorted(by_cause))
    return Collected(findings, list(fixable), len(hidden - by_cause.keys()))


def _finding(rule: str, alarm: Alarm, settings: Settings) -> Finding:
    place = alarm.at.place
    line, column = place.file.position(place)
    severity = (
        alarm.severity
        if alarm.severity == "note" and rule != "missing-breakpoint"
        else settings.severity.get(rule, alarm.severity)
    )
    remedy = alarm.help or RULES[rule].help
    return Finding(
        rule, severity, alarm.message, remedy, place.file.path, line, column, _trace(alarm), _identity(place, line)
    )


def _trace(alarm: Alarm) -> tuple[Line, ...]:
    """Each line once, under what first happens on it."""
    lines: dict[tuple[str, int], Line] = {}
    for step in alarm.trace[:-1]:
        if step.note or step is alarm.at:
            line = _line(step)
            if (line.path, line.line) not in lines or (
                step is alarm.at and step.note and len(lines) > 1 and next(iter(lines)) != (line.path, line.line)
            ):
                lines[line.path, line.line] = line
    last = _line(alarm.trace[-1])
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
