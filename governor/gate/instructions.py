"""`instructions-truncated` and `duplicate-instructions`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from prefixlint.core.findings import Finding, Severity, Step
from prefixlint.core.terminal import plural

from ..floor.duplicates import Duplicate, find_duplicates
from ..floor.measure import Floor
from ..floor.table import Table
from .base import Comparison
from .wording import some, where

DUPLICATE_WARNING_TOKENS = 200
_MAX_NOTES = 3
"""For each rule and each client that is not gated. A monorepo can have the same fault in every folder."""


class _Fault(NamedTuple):
    finding: Finding
    tokens: int
    floor: Floor


def instruction_findings(table: Table, base: Comparison | None, only_new: bool) -> Iterator[Finding]:
    """With `only_new`, as under the growth gate, a fault that the base had to the same extent is a note."""
    for find in (_truncations, _duplicates):
        earlier = _worst(find, (floor.before for floor in base.floors.values()), table) if base else {}
        faults = _worst(find, table.floors, table)
        is_new = {key: key not in earlier or fault.tokens > earlier[key].tokens for key, fault in faults.items()}
        ungated = []
        for key in sorted(faults, key=lambda key: (not is_new[key], -faults[key].tokens, key)):
            if not table.is_gated(faults[key].floor):
                ungated.append(faults[key])
            else:
                yield faults[key].finding if is_new[key] or not only_new else _as_note(faults[key].finding)
        yield from _few_notes(ungated)


def _worst(find: Callable[[Floor], Iterator[_Fault]], floors: Iterable[Floor], table: Table) -> dict[str, _Fault]:
    """Return each fault once, from the floor in which it matters most."""
    worst: dict[str, _Fault] = {}
    for fault in (fault for floor in floors for fault in find(floor)):
        held = worst.setdefault(fault.finding.identity, fault)
        if (table.is_gated(fault.floor), fault.tokens) > (table.is_gated(held.floor), held.tokens):
            worst[fault.finding.identity] = fault
    return worst


def _as_note(finding: Finding, addition: str = "") -> Finding:
    return replace(finding, severity="note", message=finding.message + addition)


def _few_notes(faults: list[_Fault]) -> Iterator[Finding]:
    for client, group in groupby(sorted(faults, key=_client_of), _client_of):
        findings = [fault.finding for fault in group]
        *first, last = findings[:_MAX_NOTES]
        more = len(findings) - _MAX_NOTES
        yield from map(_as_note, first)
        yield _as_note(last, f". `--client {client}` lists {more:,} more like this" if more > 0 else "")


def _client_of(fault: _Fault) -> str:
    return fault.floor.client.name


def _truncations(floor: Floor) -> Iterator[_Fault]:
    for source in floor.instructions.awake:
        if cut := source.truncation:
            path, lines = source.item.path, f"lines {cut.first_line}-{cut.last_line}"
            lost = f"loses {lines} of {path}" if source.pieces else f"drops all of {path}, {lines}"
            message = f"{where(floor)} {lost} ({plural(cut.tokens, 'token')}), because it reads at most {cut.cap}"
            finding = Finding(
                "instructions-truncated", "warning", message, cut.remedy, path, cut.first_line, identity=path
            )
            yield _Fault(finding, cut.tokens, floor)


def _duplicates(floor: Floor) -> Iterator[_Fault]:
    for duplicate in find_duplicates(floor.survey, floor.instructions):
        yield _Fault(_duplicate_finding(floor, duplicate), duplicate.tokens, floor)


def _duplicate_finding(floor: Floor, duplicate: Duplicate) -> Finding:
    (repeat, *_), original, tokens, importer = duplicate
    cost = f"which wastes {plural(tokens, 'token')} in every request"
    place = importer or repeat
    if repeat != original:
        message = f"{where(floor)} sends the text of {some(map(str, duplicate.repeats), 3)} twice, {cost}"
        message += f". It is also at {original}"
        remedy = "keep the text in one place, and delete the other copy"
    else:
        cause = f", as {importer} imports it" if importer else ""
        message = f"{where(floor)} sends {original} more than once{cause}, {cost}"
        remedy = "remove the repeated import"
        if importer and floor.client.name == "copilot":
            link = f"If {importer.path} holds nothing else, replace it with a symbolic link to {original.path}"
            remedy = f"remove the import. {link}, which Claude Code follows and Copilot sends once"
    severity: Severity = "warning" if tokens >= DUPLICATE_WARNING_TOKENS else "note"
    trace = (Step(original.path, original.first, "sent here"), Step(place.path, place.first, "and again here"))
    identity = " ".join(sorted((place.path, original.path)))
    return Finding("duplicate-instructions", severity, message, remedy, place.path, place.first, 1, trace, identity)
