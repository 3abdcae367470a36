"""A project and the packages in it that have settings of their own, as in a monorepo.

Each package is checked exactly as a run inside it would check it. The run of the project around it reads the package's
files too, and adds the flows that cross the package's border.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from prefixlint.core.findings import CONFIDENCES, FileError, Finding, Step

from . import run
from . import settings as settings_file
from .discovery import Discovery, discover
from .run import Outcome, Scope
from .settings import Settings
from .snapshots import Snapshot

SettingsOf = Callable[[str], Settings | None]
"""The settings in a folder, if it has any. Its path ends with a slash, or is empty for the root."""
Progress = Callable[[int, int], None]
_LONGEST_CODE = 400


@dataclass
class Package:
    scope: Scope
    discovery: Discovery
    inner: "dict[str, Package]" = field(default_factory=dict)
    """By folder."""
    is_wanted: bool = True
    """False if the user named paths, and none lies in this package."""

    def tree(self, folder: str = "") -> "Iterator[tuple[str, Package]]":
        """This package and all inside it, by their folder from here. An inner one comes before the one around it."""
        for name, package in self.inner.items():
            yield from package.tree(f"{folder}{name}")
        yield folder, self

    def settings_at(self, path: str) -> Settings:
        return next(package.scope.settings for folder, package in self.tree() if path.startswith(folder))

    def check(self, *, use_cache: bool = True, progress: Progress = lambda done, total: None) -> Outcome:
        outcome = run.check(self.scope, self.discovery, use_cache=use_cache, progress=progress)
        _set_placeholders_aside(outcome, self.discovery)
        report = outcome.report
        report.findings = list(self._judged(report.findings))
        for folder, package in self.inner.items():
            if package.is_wanted:
                _merge(outcome, folder, package.check(use_cache=use_cache, progress=progress))
        report.findings.sort(key=lambda finding: (finding.path, finding.line, finding.rule))
        report.errors.sort(key=lambda error: error.path)
        return outcome

    def _judged(self, findings: list[Finding]) -> Iterator[Finding]:
        with_code = code_reader(self.discovery)
        for finding in findings:
            settings = self.settings_at(finding.path)
            if settings.enables(finding.rule) and not any(is_inside(finding, folder) for folder in self.inner):
                is_unsure = CONFIDENCES.index(finding.confidence or "high") > CONFIDENCES.index(settings.min_confidence)
                yield replace(finding.with_steps(with_code), severity="note" if is_unsure else finding.severity)


def find(snapshot: Snapshot, paths: list[str], settings_of: SettingsOf, known: Iterable[str] = ()) -> Package:
    """`known` names folders that are packages even if the snapshot has no settings file in them."""
    settings = settings_of("") or Settings()
    discovery = discover(snapshot, paths, settings.exclude)
    package = Package(Scope(snapshot.root, paths, settings), discovery)
    files = (path.rpartition("/") for path in discovery.all_paths if path.endswith(".toml"))
    folders = {f"{folder}/" for folder, _, name in files if folder and name in settings_file.FILE_NAMES}
    for folder in sorted(folders.union(filter(None, known))):
        if not folder.startswith(tuple(package.inner)) and settings_of(folder):
            package.inner[folder] = _inner_package(package, folder, settings_of, known)
    package.scope.packages = tuple(package.inner)
    return package


def _inner_package(outer: Package, folder: str, settings_of: SettingsOf, known: Iterable[str]) -> Package:
    """What either package excludes is left out of both."""
    offered = {path.removeprefix(folder) for path in outer.discovery.all_paths if path.startswith(folder)}
    snapshot = outer.discovery.snapshot.below(folder)
    snapshot.entries = {path: snapshot.entries.get(path, "file") for path in offered}
    is_whole = outer.scope.names(folder)
    named = [path.removeprefix(folder) for path in outer.scope.paths if path.startswith(folder)]
    known = [path.removeprefix(folder) for path in known if path.startswith(folder)]
    package = find(snapshot, ["", *named] if is_whole else named, lambda inner: settings_of(f"{folder}{inner}"), known)
    package.is_wanted = is_whole or bool(named)
    package.discovery.skipped.clear()  # the outer package has counted them
    outer.discovery.drop({f"{folder}{path}" for path in offered - package.discovery.all_paths})
    return package


def code_reader(discovery: Discovery) -> Callable[[Step], Step]:
    """Return a function that gives a step the code of its line."""

    @cache
    def lines_of(path: str) -> list[bytes]:
        return discovery.read(path).splitlines() if path in discovery.all_paths else []

    def with_code(step: Step) -> Step:
        line = b"".join(lines_of(step.path)[step.line - 1 : step.line])
        return replace(step, code=line.strip()[:_LONGEST_CODE].decode("utf-8-sig", "replace"))

    return with_code


def is_inside(finding: Finding, folder: str) -> bool:
    return finding.path.startswith(folder) and all(
        step.path.startswith(folder) for flow in finding.flows for step in flow
    )


def moved(finding: Finding, *, into: str = "", out_of: str = "") -> Finding:
    """The finding with its paths seen from inside a folder, or from the project around that folder."""
    return finding.with_steps(lambda step: replace(step, path=out_of + step.path.removeprefix(into)))


def _set_placeholders_aside(outcome: Outcome, discovery: Discovery) -> None:
    report = outcome.report
    kinds = {error: discovery.placeholder_kind(error.path) for error in report.errors}
    report.errors = [error for error, kind in kinds.items() if not kind]
    report.stats["skipped"] = _sum(report.stats["skipped"], Counter(filter(None, kinds.values())))


def _merge(outcome: Outcome, folder: str, inner: Outcome) -> None:
    report = outcome.report
    findings = [moved(finding, out_of=folder) for finding in inner.report.findings]
    # The outer run may follow the same cause further, to a request outside the package.
    causes = {_cause(finding, flow) for finding in findings if finding.severity != "note" for flow in finding.flows}
    crossing = [found for found in report.findings if any(_cause(found, flow) not in causes for flow in found.flows)]
    places = {(finding.rule, finding.path, finding.line) for finding in crossing}
    report.findings = crossing + [
        found for found in findings if found.severity != "note" or (found.rule, found.path, found.line) not in places
    ]
    report.errors += [FileError(f"{folder}{error.path}", error.message) for error in inner.report.errors]
    stats = inner.report.stats | {"partly_read": [f"{folder}{at}" for at in inner.report.stats["partly_read"]]}
    report.stats = _sum(report.stats, stats)
    outer_requests = outcome.requests
    outcome.requests = lambda: [*outer_requests(), *(request.seen_from(folder) for request in inner.requests())]
    outcome.fixable += [moved(finding, out_of=folder) for finding in inner.fixable]


def _cause(finding: Finding, flow: tuple[Step, ...]) -> tuple[object, ...]:
    return finding.rule, finding.path, finding.line, flow[0].path, flow[0].line


def _sum(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """Add counts, tables of counts and lists, key by key."""
    both = first.keys() & second.keys()
    add = {
        key: _sum(first[key], second[key]) if isinstance(first[key], dict) else first[key] + second[key] for key in both
    }
    return {**first, **second, **add}
