"""Run the lint and the gate, and hand GitHub the annotations, the summary, the SARIF file and the outputs."""

import os
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from prefixlint.checks.cache import DIRECTORY_VARIABLE
from prefixlint.checks.run import locate
from prefixlint.cli import linting
from prefixlint.cli.action import base, inputs, summary
from prefixlint.cli.action.credentials import git_credentials
from prefixlint.cli.action.history import chart_paragraphs
from prefixlint.cli.comparing import compare
from prefixlint.core.errors import UsageError
from prefixlint.core.findings import Report
from prefixlint.core.formats import github, markdown, sarif
from prefixlint.core.formats.places import hosted_findings
from prefixlint.governor.authoring.check import check_packages
from prefixlint.governor.authoring.packages import repository_of
from prefixlint.governor.authoring.report import headline
from prefixlint.governor.floor.measure import open_reader
from prefixlint.governor.gate.outcome import run_gate
from prefixlint.governor.gate.refs import Base
from prefixlint.governor.settings import Settings, find_root, load_settings

_NO_BASE = (
    "the base ({label}) is not in this checkout and could not be fetched, so old findings count too and any floor "
    "over budget fails; "
    "give actions/checkout `fetch-depth: 2` for a pull request, or 0 for any event"
)


@dataclass
class _Results:
    reports: list[Report] = field(default_factory=list)
    scanned: list[Report] = field(default_factory=list)
    """For the SARIF file. Code scanning would show an old finding that is left out as fixed."""
    paragraphs: list[str] = field(default_factory=lambda: ["## prefixlint"])
    outputs: dict[str, object] = field(default_factory=dict)
    status: int = 0

    def add(self, report: Report, *, fails: bool, scanned: Report | None = None) -> None:
        self.scanned.append(scanned or report)
        self.reports.append(report)
        self.paragraphs.append(markdown.render(report))
        self.status = max(self.status, int(fails))

    def tell(self, level: str, message: str) -> None:
        print(github.command(level, message, title="prefixlint"))
        self.paragraphs.append(f"**{level.capitalize()}:** {markdown.text(message)}")

    @contextmanager
    def reporting_errors(self) -> Iterator[None]:
        """One half's broken settings must not hide the other half's findings."""
        try:
            yield
        except (UsageError, OSError) as error:
            self.tell("error", str(error))
            self.status = 2


def run() -> int:
    results = _Results()
    with results.reporting_errors(), git_credentials():
        given = inputs.read()
        found = _base(given, results)
        for is_wanted, half in ((given.runs_lint, _lint), (given.runs_gate, _packages if given.packages else _gate)):
            if is_wanted:
                with results.reporting_errors():
                    half(given, found, results)
        # GitHub shows ten annotations of a level, and the gate has few.
        print(github.render(*reversed(results.reports)))
        if results.status < 2:  # an upload that lacks one half would close its alerts
            given.sarif_file.parent.mkdir(parents=True, exist_ok=True)
            if given.sarif_file.is_symlink():  # the checked change could have put it there
                given.sarif_file.unlink()
            given.sarif_file.write_text(sarif.render(*results.scanned) + "\n", "utf-8")
            results.outputs["sarif-file"] = given.sarif_file
    severities = [finding.severity for finding in hosted_findings(*results.reports)]
    errors, warnings = severities.count("error"), severities.count("warning")
    counts = {"exit-code": results.status, "findings": errors + warnings, "errors": errors, "warnings": warnings}
    _append("GITHUB_STEP_SUMMARY", "\n\n".join(results.paragraphs))
    _append("GITHUB_OUTPUT", "\n".join(_output(*pair) for pair in (counts | results.outputs).items()))
    return results.status


def _base(given: inputs.Inputs, results: _Results) -> base.Base | None:
    found = base.find(given.folder, given.base)
    if found and not found.commit:
        if given.base:
            raise UsageError(f"base: git knows no commit {given.base!r} here or on origin")
        results.tell("warning", _NO_BASE.format(label=found.label))
    return found


def _lint(given: inputs.Inputs, found: base.Base | None, results: _Results) -> None:
    results.paragraphs.append("### Prompt cache")
    with chdir(given.folder):
        job = linting.Job(*locate(given.paths))
    with _own_cache():
        comparison = compare(job, found.commit) if found and found.commit and not found.is_push else None
        report = comparison.introduced if comparison else job.judged()
    whole = comparison.whole if comparison else report
    report = linting.most_important_first(job.presented(report))
    results.add(report, fails=given.fail_on is not None and report.fails(given.fail_on), scanned=job.presented(whole))
    if comparison:
        results.paragraphs += summary.prefix_paragraphs(comparison)


@contextmanager
def _own_cache() -> Iterator[None]:
    """The check of the change reuses the work on its base. No cache from outside this step is trusted."""
    with TemporaryDirectory(dir=os.environ.get("RUNNER_TEMP")) as folder:
        outer, os.environ[DIRECTORY_VARIABLE] = os.environ.get(DIRECTORY_VARIABLE, ""), folder
        try:
            yield
        finally:
            os.environ[DIRECTORY_VARIABLE] = outer


def _gate(given: inputs.Inputs, found: base.Base | None, results: _Results) -> None:
    results.paragraphs.append("### Startup floor")
    root = find_root(given.folder)
    settings = _settings(root, given)
    if found and not found.commit:
        settings = settings._replace(gate="budget")  # with nothing to compare, no growth would ever show
    commit = found.commit[:12] if found and found.commit else None
    outcome = run_gate(root, settings, start=given.folder, base=commit, dry_run=given.dry_run)
    report = outcome.report()
    results.add(report, fails=given.fail_on is not None and not outcome.dry_run and report.fails(given.fail_on))
    results.paragraphs += summary.floor_paragraphs(outcome, found.label if found else "")
    results.paragraphs += chart_paragraphs(root, given.folder)
    results.outputs |= {"floor-tokens": outcome.floor.tokens, "budget": settings.token_budget}
    if commit and outcome.base:
        results.outputs["floor-delta"] = outcome.base.delta


def _packages(given: inputs.Inputs, found: base.Base | None, results: _Results) -> None:
    results.paragraphs.append("### What users load")
    root = repository_of(given.packages)
    settings = _settings(root, given)
    earlier = Base(found.label, found.commit) if found and found.commit else None
    dry_run = given.dry_run or not settings.enforce
    reader = open_reader(root, personal=False)
    check = check_packages(reader, given.packages, settings.token_budget, client=None, base=earlier, dry_run=dry_run)
    report = check.report()
    results.add(report, fails=given.fail_on is not None and not dry_run and report.fails(given.fail_on))
    results.paragraphs += [markdown.text(headline(package)) for package in check.packages]
    results.outputs |= {"floor-tokens": check.together.tokens, "budget": settings.token_budget}
    if earlier:
        results.outputs["floor-delta"] = sum(p.cost.tokens - p.before.tokens for p in check.packages if p.before)


def _settings(root: Path, given: inputs.Inputs) -> Settings:
    settings = load_settings(root)
    return settings if given.budget is None else settings._replace(token_budget=given.budget)


def _output(name: str, value: object) -> str:
    if str(value).isprintable():
        return f"{name}={value}"
    delimiter = uuid4().hex
    return f"{name}<<{delimiter}\n{value}\n{delimiter}"


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            file.write(f"{text}\n")
