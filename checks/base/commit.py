"""The lint's result at the base commit. It is kept between runs, as a commit does not change."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from prefixlint.core import providers
from prefixlint.core.errors import UsageError
from prefixlint.core.files import replace_file
from prefixlint.core.findings import FileError, Finding
from prefixlint.core.git import ask_git

from .. import packages
from ..cache import code_version, digest, directory
from ..settings import Settings
from ..snapshots import Snapshot


class BaseResult(msgspec.Struct):
    key: bytes
    findings: list[Finding]
    errors: list[FileError]


def merge_base(root: Path, ref: str) -> str:
    """The commit at which this work left `ref`, so that later work on `ref` is not held against it."""
    commit = ask_git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if not commit:
        raise UsageError(f"--base: git knows no commit {ref!r} here; in a shallow clone, fetch it first")
    # While a merge is being committed, the files already hold the other side's work.
    asked = ("merge-base", commit.strip(), "HEAD")
    return (ask_git(root, *asked, "MERGE_HEAD") or ask_git(root, *asked) or commit).strip()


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
    report = project.check(use_cache=use_cache, progress=progress).report
    result = BaseResult(key, report.findings, report.errors)
    if use_cache:
        with suppress(OSError, UnicodeEncodeError):  # a cache that cannot be written only costs time
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(path, msgspec.json.encode(result))
    return result
