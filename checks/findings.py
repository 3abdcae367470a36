"""Turns alarms into findings: one for each cause, with lines in place of offsets."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from prefixlint.core.findings import SEVERITIES, Finding
from prefixlint.core.findings import Step as Line

from .flow.ir import NONE
from .flow.trails import Place, Step
from .rules import RULES
from .rules.rule import Alarm
from .settings import Settings
from .suppressions import Suppressions


@dataclass
class Collected:
    findings: list[Finding]
    fixable: list[Finding]
    suppressed: int


def collect(alarms: Iterable[tuple[str, Alarm]], settings: Settings, suppressions: Suppressions) -> Collected:
    by_cause: dict[tuple[str, int, str], list[Finding]] = {}
    fixable, hidden = set(), set()
    for rule, alarm in alarms:
        finding = _finding(rule, alarm, settings)
        cause = (finding.path, finding.line, rule)
        source = alarm.trace[0].place
        if suppressions.hides(rule, [(alarm.at.place.file, finding.line), (source.file, finding.trace[0].line)]):
            hidden.add(cause)
            continue
        by_cause.setdefault(cause, []).append(finding)
        if alarm.is_fixable and finding.severity != "note":
            fixable.add(finding)
    findings = [_merged(by_cause[cause]) for cause in sorted(by_cause)]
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
    outline = place.file.outline
    unit = next((unit for unit in outline.units if unit.start == place.unit_start), None)
    scope = [*([outline.classes[unit.owner].name] if unit.owner != NONE else []), *unit.binds[:1]] if unit else []
    code = place.file.source.split(b"\n", line)[line - 1].decode()
    code = re.sub(r"\s+(#|//) [^'\"`]*$", "", code).replace("'", '"')
    return f"{'.'.join(scope)}: {''.join(code.split())[:200]}"


def _merged(findings: list[Finding]) -> Finding:
    """The gravest, with the other sources that meet at its line added to its trace."""
    ranked = sorted(
        findings,
        key=lambda finding: (
            SEVERITIES.index(finding.severity),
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
    return replace(first, trace=(first.trace[0], *extra, *first.trace[1:]))
