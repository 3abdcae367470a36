"""`unmeasured`, `not-indexed` and `stale-usage`: where the gate knows less than it should."""

from collections.abc import Iterator

from prefixlint.core.findings import Finding, Severity

from ..dormancy.assess import Assessment
from ..floor.measure import Floor, is_missing
from ..floor.survey import Probe
from ..lock import LOCK_PATH
from ..settings import SETTINGS_PATH
from .base import Comparison


def reindex_help(probe: Probe) -> str:
    if probe.scope == "personal":
        return "run `prefixlint governor index --personal`"
    return f"run `prefixlint governor index` and commit {LOCK_PATH}"


def unmeasured_findings(floor: Floor) -> Iterator[Finding]:
    for error in floor.errors:
        remedy = "run `prefixlint governor index` to write it anew" if error.path == LOCK_PATH else "mend the file"
        message = f"{error.path} cannot be measured: {error.message}"
        yield Finding("unmeasured", "warning", message, f"{remedy}; until then the floor may be wrong", error.path)
    for probe in floor.probes:
        if probe.is_stale:
            message = f"the settings of {probe.id} have changed since it was indexed, so its count may be wrong"
            yield Finding("unmeasured", "warning", message, reindex_help(probe), probe.path, identity=probe.id)


def not_indexed_findings(floor: Floor, base: Comparison | None) -> Iterator[Finding]:
    for probe in filter(is_missing, floor.probes):
        is_new = base is not None and probe.scope == "shared" and not base.was_unindexed(probe)
        state = f"is new since {base.ref} and not indexed" if base and is_new else "has never been indexed"
        message = f"{probe.id} {state}, so the floor is a lower bound"
        severity: Severity = "error" if is_new else "note"
        yield Finding("not-indexed", severity, message, reindex_help(probe), probe.path, identity=probe.id)


def stale_usage_findings(assessment: Assessment) -> Iterator[Finding]:
    if assessment.stale:
        evidence = assessment.evidence
        message = f"the newest usage evidence is from {evidence.newest}, {evidence.age_days:,} days ago"
        remedy = "run `prefixlint governor sync` and commit the usage file"
        yield Finding("stale-usage", "note", message, remedy, SETTINGS_PATH, identity="usage")
