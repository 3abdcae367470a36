"""One run of the lint, from a project's files to a report."""

import gc
import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from prefixlint.core.errors import UsageError
from prefixlint.core.findings import FileError, Finding, Report
from prefixlint.core.root import find_root, working_root

from . import listing
from . import settings as settings_file
from .cache import Contents
from .declared import UNMATCHED, UNMATCHED_PAGE, unmatched_settings
from .discovery import Discovery, discover
from .findings import collect
from .models import Models
from .refreshing import Progress, refreshed
from .rules import IDS, RULES
from .settings import Settings
from .snapshots import work_tree
from .summaries import TemplateSummary
from .suppressions import UNUSED, UNUSED_PAGE, Suppressions

KNOWN_IDS = (*IDS, UNUSED, UNMATCHED)


@dataclass
class Scope:
    """What to check: paths from the root, or all of it."""

    root: Path
    paths: list[str]
    settings: Settings
    packages: tuple[str, ...] = ()
    """Folders with settings of their own, each ending with a slash. Here their files are only context."""

    def holds(self, path: str) -> bool:
        return self.names(path) and not path.startswith(self.packages)

    def names(self, path: str) -> bool:
        return not self.paths or any(not named or path == named or path.startswith(f"{named}/") for named in self.paths)

    def touches(self, finding: Finding) -> bool:
        return any(map(self.names, (finding.path, *(step.path for step in finding.trace))))


@dataclass
class Outcome:
    report: Report
    fixable: list[Finding] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    """Every source file that was read."""
    requests: Callable[[], list[listing.Request]] = list
    """The request templates. Their lines are worked out only when they are asked for."""


def locate(names: list[str]) -> tuple[Path, list[str]]:
    """The project's root, and the named files and folders as paths from it."""
    paths = [Path(os.path.realpath(name)) for name in names]
    for name, path in zip(names, paths, strict=True):
        if not path.exists():
            raise UsageError(f"{name}: no such file or directory")
    here = Path.cwd().resolve()
    folders = [path if path.is_dir() else path.parent for path in paths]
    roots = {find_root(folder) or (here if folder.is_relative_to(here) else folder) for folder in folders}
    root = min(roots, key=lambda root: len(root.parts), default=None) or working_root()
    if outside := [name for name, path in zip(names, paths, strict=True) if not path.is_relative_to(root)]:
        raise UsageError(f"{outside[0]} is outside the project at {root}; check one project at a time")
    return root, ["/".join(path.relative_to(root).parts) for path in paths]


def check(
    scope: Scope,
    discovery: Discovery | None = None,
    *,
    use_cache: bool = True,
    progress: Progress = lambda done, total: None,
) -> Outcome:
    """Check the discovered files under one set of settings. By default, they are those of the work tree."""
    discovery = discovery or discover(work_tree(scope.root), scope.paths, scope.settings.exclude)
    gc.disable()  # the index and the lowered code stay to the end, so looking through them would only cost time
    try:
        return _check(scope, discovery, use_cache, progress)
    finally:
        gc.freeze()
        gc.enable()


def _check(scope: Scope, discovery: Discovery, use_cache: bool, progress: Progress) -> Outcome:
    settings = scope.settings
    project, contents, errors = refreshed(discovery, settings, use_cache, progress)
    suppressions = Suppressions()
    collected = collect(list(contents.surveys.values()), project, suppressions)
    files = [file for file in project.files.values() if scope.holds(file.path)]
    ran = set(filter(settings.enables, IDS))
    unused: Iterable[Finding] = suppressions.unused(
        [] if UNUSED in settings.ignore else files, IDS, ran, settings.severity.get(UNUSED, "note")
    )
    matched = {name for survey in contents.surveys.values() for name in survey.matched}
    home = next((name for name in settings_file.FILE_NAMES if discovery.snapshot.has_file(name)), "")
    unused = [*unused, *unmatched_settings(settings, home, matched, project.files.values())]
    findings = sorted(
        filter(scope.touches, [*collected.findings, *unused]), key=lambda found: (found.path, found.line, found.rule)
    )
    errors |= {error.path: error.message for error in discovery.errors}
    named = [FileError(path, cause) for path, cause in sorted(errors.items()) if scope.holds(path)]
    stats: dict[str, object] = {
        "files": len(files),
        "suppressed": collected.suppressed,
        **_stats(scope, discovery, contents),
    }
    found = (template for survey in contents.surveys.values() for template in survey.templates)
    templates = [template for template in listing.distinct(found) if _is_in_scope(template, scope)]
    stats["requests"] = listing.coverage(templates)
    stats["unrecognised"] = [] if templates else listing.llm_libraries(files, Models.of("any"))
    rules = {rule.id: rule.explanation for rule in RULES.values()} | {UNUSED: UNUSED_PAGE, UNMATCHED: UNMATCHED_PAGE}
    return Outcome(
        Report(scope.root, findings, named, stats, rules=rules),
        list(filter(scope.touches, collected.fixable)),
        list(project.files),
        lambda: [listing.resolved(template, project) for template in templates],
    )


def _is_in_scope(template: TemplateSummary, scope: Scope) -> bool:
    """A named file also brings the requests that its text goes into."""
    paths = (template.spot.path, *(part.spot.path for part in template.parts))
    return not template.spot.path.startswith(scope.packages) and any(map(scope.names, paths))


def _stats(scope: Scope, discovery: Discovery, contents: Contents) -> dict[str, object]:
    indexes = (index for path, index in contents.files.items() if not path.startswith(scope.packages))
    skipped = discovery.skipped + Counter(index.skipped for index in indexes if index.skipped)
    cuts: Counter[str] = Counter()
    sinks: Counter[str] = Counter()
    for survey in contents.surveys.values():
        cuts.update(survey.cuts)
        sinks.update(survey.sinks)
    return {
        "sinks": sum(count for path, count in sinks.items() if scope.holds(path)),
        "skipped": dict(sorted(skipped.items())),
        "partly_read": [
            f"{path}:{index.unread_line}"
            for path, index in contents.files.items()
            if index.unread_line and scope.holds(path)
        ],
        "cut": dict(sorted(cuts.items())),
    }
