"""`estimator-drift`: an estimate that no longer stands for its count."""

from collections.abc import Iterator

from prefixlint.core.findings import SEVERITIES, Finding, Report, Severity
from prefixlint.core.terminal import plural
from prefixlint.core.tokens import TOKENIZER

from ..floor.measure import Floor
from ..floor.table import Table
from ..lock import LOCK_PATH, is_current_tokenizer
from ..rule_help import LIVE_RULES, RULES
from .coverage import coverage_findings

RULE = "estimator-drift"
TOLERANCE_PERCENT = 15
TOLERANCE_TOKENS = 20
REINDEX = f"run `prefixlint governor index` and commit {LOCK_PATH}"
_REWRITE = "run `prefixlint governor index`, which offers to rewrite it, or set estimatedTokens to {} by hand"


def has_drifted(estimate: int, count: int) -> bool:
    off = abs(estimate - count)
    return off > TOLERANCE_TOKENS and 100 * off > TOLERANCE_PERCENT * count


def describe_drift(estimate: int, count: int) -> str:
    share = f"{abs(estimate - count) / count:.0%} " if count else ""
    return f"{estimate:,} tokens, {share}{'over' if estimate > count else 'under'} the real count of {count:,}"


def drift_report(table: Table, live: list[Finding] | None = None) -> Report:
    """The report of `governor drift`. `live` has the findings of a fresh index run, if there was one."""
    floor, floors = table.primary, table.gated_at_start
    held = [item for item in floor.items if item.estimate is not None and not item.asleep]
    items = [{"id": item.id, "path": item.path, "tokens": item.tokens, "estimate": item.estimate} for item in held]
    local = sum(source.manifest is not None for source in floor.awake)
    indexed = len({probe.id for each in floors for probe in each.probes if probe.entry is not None})
    how = (
        "compared with a fresh run"
        if live is not None
        else "checked for changed settings or tokenizer; --live measures them again"
    )
    findings = [*drift_findings(floors, "error"), *(live or ()), *coverage_findings(table, None)]
    return Report(
        floor.survey.reader.root,
        worst_first(findings),
        list({error: None for each in floors for error in each.errors}),
        {"manifests": local, "indexed": indexed, "live": live is not None},
        {"items": items},
        RULES | LIVE_RULES,
        f"{plural(local, 'local manifest')} counted. {plural(indexed, 'indexed item')} {how}.",
    )


def worst_first(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))


def drift_findings(floors: list[Floor], formula_severity: Severity) -> Iterator[Finding]:
    """The bare formula is known to run high, so the caller says how much its drift matters."""
    versions = {probe.id: probe.entry.tokenizer_version for floor in floors for probe in floor.probes if probe.entry}
    for probe_id, version in versions.items():
        if not is_current_tokenizer(version):
            yield _other_tokenizer(probe_id, version, REINDEX, LOCK_PATH)
    for floor in floors:
        yield from _manifest_drift(floor, formula_severity)


def _manifest_drift(floor: Floor, formula_severity: Severity) -> Iterator[Finding]:
    manifests = {source.item.id: source.manifest for source in floor.awake if source.manifest}
    for item in floor.items if manifests else ():
        if (manifest := manifests.get(item.id)) is None or item.estimate is None:
            continue
        is_declared = manifest.estimated_tokens is not None
        entry = None if is_declared else floor.survey.lock.manifests.get(manifest.id)
        remedy = _REWRITE.format(item.tokens) if is_declared or manifest.tokenizer_version else REINDEX
        if not is_current_tokenizer(manifest.tokenizer_version):
            yield _other_tokenizer(item.id, manifest.tokenizer_version, remedy, item.path)
        elif entry and not is_current_tokenizer(entry.tokenizer_version):
            yield _other_tokenizer(item.id, entry.tokenizer_version, REINDEX, LOCK_PATH)
        elif has_drifted(item.estimate, item.tokens):
            origin = "declared" if is_declared else "indexed" if entry else "formula's"
            message = f"the {origin} estimate of {item.id} is {describe_drift(item.estimate, item.tokens)}"
            severity = "error" if is_declared or entry else formula_severity
            yield Finding(RULE, severity, message, remedy, item.path, identity=item.id)


def _other_tokenizer(item_id: str, version: str | None, remedy: str, path: str) -> Finding:
    message = f"the estimate of {item_id} was made with {version!r}, but the budget is counted in {TOKENIZER} tokens"
    return Finding(RULE, "error", message, remedy, path, identity=item_id)
