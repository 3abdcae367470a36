"""`invalid-settings`, `unmeasured`, `not-indexed` and `stale-usage`: where the gate knows less than it should."""

from collections.abc import Iterator
from dataclasses import replace

from prefixlint.core.findings import FileError, Finding, Severity

from ..dormancy.assess import Assessment
from ..files.reader import InvalidSettings
from ..floor.measure import Floor
from ..floor.survey import FOLDER_SEPARATOR, Probe
from ..floor.table import Table
from ..lock import LOCK_PATH
from ..settings import SETTINGS_PATH
from .base import Comparison


def reindex_help(probe: Probe) -> str:
    folder = probe.key.rpartition(FOLDER_SEPARATOR)[0]
    command = "prefixlint governor index" + (f" --start {folder}" if folder else "")
    return f"run `{command} --personal`" if probe.scope == "personal" else f"run `{command}` and commit {LOCK_PATH}"


def coverage_findings(table: Table, base: Comparison | None) -> Iterator[Finding]:
    """Report each gap once. A gated client fails on those of its start folder, and on new ones in nested folders."""
    reported = set()
    for floor in sorted(table.floors, key=lambda floor: not table.is_gated(floor)):
        is_start = floor in table.at_start
        old = set(_unmeasured(base.floors[floor].before)) if base and not is_start else set()
        for finding in (*_unmeasured(floor), *_not_indexed(floor, base)):
            if (key := (finding.rule, finding.path, finding.identity)) in reported:
                continue
            reported.add(key)
            is_new = base is not None and finding not in old and finding.severity != "note"
            if table.is_gated(floor) and (is_start or is_new):
                yield finding
            elif finding.rule != "not-indexed":  # the table of clients marks these floors as lower bounds
                yield replace(finding, severity="note")


def _unmeasured(floor: Floor) -> Iterator[Finding]:
    yield from (_unreadable(floor, error) for error in floor.errors)
    for probe in floor.probes:
        if probe.is_stale:
            message = f"the settings of {probe.id} have changed since it was indexed, so its count may be wrong"
            yield Finding("unmeasured", "warning", message, reindex_help(probe), probe.path, identity=probe.id)


def _unreadable(floor: Floor, error: FileError) -> Finding:
    if isinstance(error, InvalidSettings):
        message = f"{floor.client.title} cannot use any setting in {error.path}: {error.message}"
        remedy = "correct the file. Until then its permissions, hooks and switched-off items have no effect"
        return Finding("invalid-settings", "error", message, remedy, error.path, error.line, identity=error.message)
    remedy = "run `prefixlint governor index` to repair it" if error.path == LOCK_PATH else "fix the cause"
    message = f"{error.path} cannot be measured: {error.message}"
    return Finding(
        "unmeasured", "warning", message, f"{remedy}. Until then the floor may be wrong", error.path, identity=message
    )


def _not_indexed(floor: Floor, base: Comparison | None) -> Iterator[Finding]:
    for probe in floor.probes:
        if probe.is_missing:
            is_new = base is not None and probe.scope == "shared" and not base.was_unindexed(probe)
            state = f"is new since {base.ref} and not indexed" if base and is_new else "has never been indexed"
            whose = f" for {floor.client.title}" if probe.table == "client_servers" else ""
            message = f"{probe.id} {state}{whose}, so the floor is a lower bound"
            severity: Severity = "error" if is_new else "note"
            yield Finding("not-indexed", severity, message, reindex_help(probe), probe.path, identity=probe.id)


def stale_usage_findings(assessment: Assessment) -> Iterator[Finding]:
    if assessment.stale:
        evidence = assessment.evidence
        message = f"the newest shared usage is from {evidence.newest}, {evidence.age_days:,} days ago"
        remedy = "run `prefixlint governor sync --push`, or `prefixlint governor sync` and commit the usage file"
        yield Finding("stale-usage", "note", message, remedy, SETTINGS_PATH, identity="usage")
