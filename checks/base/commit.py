"""The lint's result at the base commit. It is kept between runs, as a commit does not change."""

import os
from contextlib import suppress
from functools import cache

import msgspec

from prefixlint.core import providers
from prefixlint.core.errors import UsageError
from prefixlint.core.files import replace_file
from prefixlint.core.findings import FileError, Finding

from .. import packages
from ..cache import code_version, digest, directory
from ..settings import Settings
from ..snapshots import Snapshot
from .parts import as_findings


class BaseResult(msgspec.Struct):
    key: bytes
    findings: list[Finding]
    errors: list[FileError]
    parts: list[Finding]


def result_at(
    commit: str,
    snapshot: Snapshot,
    today: packages.Package,
    settings_of: packages.SettingsOf,
    *,
    use_cache: bool,
    progress: packages.Progress,
) -> BaseResult:
    """Check the commit under today's settings, so that a change of settings introduces nothing.

    `settings_of` gives the commit's own settings, for a package that has since moved.
    """
    settings = {folder: package.scope.settings for folder, package in today.tree()}
    absent = [path for path, kind in snapshot.entries.items() if kind == "absent"]
    facts = (commit, settings, absent, today.scope.paths, providers.load(snapshot.root))
    key = digest(code_version(), ascii(facts).encode())
    path = directory() / f"{digest(os.fsencode(snapshot.root)).hex()}.base.json"
    with suppress(OSError, msgspec.MsgspecError):
        if use_cache and (kept := msgspec.json.decode(path.read_bytes(), type=BaseResult)).key == key:
            return kept

    @cache
    def settings_in(folder: str) -> Settings | None:
        with suppress(UsageError):  # the change may be what fixes them
            return settings.get(folder) or settings_of(folder)
        return None

    # A finding that touches a named path today may have lain anywhere before.
    project = packages.find(snapshot, ["", *today.scope.paths], settings_in, list(settings))
    outcome = project.check(use_cache=use_cache, progress=progress)
    parts = as_findings(outcome.requests(), packages.code_reader(project.discovery))
    result = BaseResult(key, outcome.report.findings, outcome.report.errors, parts)
    if use_cache:
        with suppress(OSError, UnicodeEncodeError):  # a cache that cannot be written only costs time
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(path, msgspec.json.encode(result))
    return result
