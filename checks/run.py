"""One run of the lint, from the files on disk to a report."""

import gc
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from prefixlint.core import providers
from prefixlint.core.errors import UsageError
from prefixlint.core.findings import Finding, Report

from . import settings as settings_file
from .analysis import Analysis
from .discovery import discover
from .findings import collect
from .flow.project import Project
from .flow.walk import MAX_NESTING, Walk
from .loading import Loader, Progress
from .models import Models
from .rules import IDS, RULES, options
from .rules.rule import Alarm
from .settings import Settings
from .suppressions import UNUSED, UNUSED_PAGE, Suppressions

KNOWN_IDS = (*IDS, UNUSED)
_FRAMES_PER_EVALUATION = 25


@dataclass
class Scope:
    """What to check: paths from the root, or all of it."""

    root: Path
    paths: list[str]
    settings: Settings

    def holds(self, path: str) -> bool:
        return not self.paths or any(not named or path == named or path.startswith(f"{named}/") for named in self.paths)

    def touches(self, finding: Finding) -> bool:
        return any(map(self.holds, (finding.path, *(step.path for step in finding.trace))))


@dataclass
class Outcome:
    report: Report
    fixable: list[Finding] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    """Every source file that was read."""


def scope_of(names: list[str]) -> Scope:
    paths = [Path(name).resolve() for name in names]
    for name, path in zip(names, paths, strict=True):
        if not path.exists():
            raise UsageError(f"{name}: no such file or directory")
    here = Path.cwd().resolve()
    folders = [path if path.is_dir() else path.parent for path in paths]
    roots = {settings_file.find_root(folder) or (here if folder.is_relative_to(here) else folder) for folder in folders}
    root = min(roots, key=lambda root: len(root.parts), default=None) or settings_file.find_root(here) or here
    if outside := [name for name, path in zip(names, paths, strict=True) if not path.is_relative_to(root)]:
        raise UsageError(f"{outside[0]} is outside the project at {root}; check one project at a time")
    return Scope(root, ["/".join(path.relative_to(root).parts) for path in paths], settings_file.load(root, KNOWN_IDS))


def check(scope: Scope, *, use_cache: bool = True, progress: Progress = lambda done, total: None) -> Outcome:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_NESTING * _FRAMES_PER_EVALUATION))
    gc.disable()  # the walk makes many small objects and frees few, so collecting would only cost time
    try:
        return _check(scope, use_cache, progress)
    finally:
        gc.enable()


def _check(scope: Scope, use_cache: bool, progress: Progress) -> Outcome:
    settings = scope.settings
    discovery = discover(scope.root, scope.paths, settings.exclude)
    loader = Loader(discovery, settings.own_models, use_cache=use_cache)
    project = loader.project(progress)
    analyses = list(_analyses(project, settings))
    suppressions = Suppressions()
    collected = collect(_alarms(analyses, settings), settings, suppressions)
    loader.save()
    files = [file for file in project.files.values() if scope.holds(file.path)]
    ran = set(filter(settings.enables, IDS))
    unused = suppressions.unused(
        [] if UNUSED in settings.ignore else files, IDS, ran, settings.severity.get(UNUSED, "note")
    )
    findings = sorted(
        filter(scope.touches, [*collected.findings, *unused]), key=lambda found: (found.path, found.line, found.rule)
    )
    stats = {
        "files": len(files),
        "sinks": sum(scope.holds(prompt.step.place.file.path) for analysis in analyses for prompt in analysis.prompts),
        "suppressed": collected.suppressed,
        "skipped": dict(sorted(discovery.skipped.items())),
        "partly_read": [f"{path}:{line}" for path, line in loader.partly_read.items() if scope.holds(path)],
        "cut": dict(sorted(project.cuts.items())),
    }
    errors = [error for path, error in sorted(loader.errors.items()) if scope.holds(path)]
    rules = {rule.id: rule.explanation for rule in RULES.values()} | {UNUSED: UNUSED_PAGE}
    return Outcome(
        Report(scope.root, findings, errors, stats, rules=rules),
        list(filter(scope.touches, collected.fixable)),
        list(project.files),
    )


def _analyses(project: Project, settings: Settings) -> Iterator[Analysis]:
    for language in Counter(file.language for file in project.files.values() if file.seeds):
        analysis = Analysis(
            Walk(project, Models.of(language, settings.own_models)),
            language,
            providers.load(project.root),
            settings.provider,
        )
        analysis.find_prompts()
        yield analysis


def _alarms(analyses: list[Analysis], settings: Settings) -> Iterator[tuple[str, Alarm]]:
    for analysis in analyses:
        for rule in RULES.values():
            if settings.enables(rule.id):
                yield from ((rule.id, alarm) for alarm in rule.check(analysis))
        yield from (found for found in options.check(analysis) if settings.enables(found[0]))
