"""Findings that a team has accepted for now. An entry has no line number, so it survives moved code."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated, NamedTuple

import msgspec

from prefixlint.core.errors import UsageError
from prefixlint.core.files import replace_file
from prefixlint.core.findings import FileError, Finding, Report, Trace
from prefixlint.core.formats.places import UNREADABLE

from .packages import Package, is_inside, moved
from .snapshots import Snapshot

FILE_NAME = ".prefixlint-baseline.json"
VERSION = 2
RULES_OF_STATE = ("volatile-state", "conditional-prefix", "dynamic-tools", "model-switch")
"""State has many sources, and these rules report the few that the analysis met first."""


class Entry(NamedTuple):
    path: str
    rule: str
    code: str = ""
    """The enclosing definition, and the finding's line without its spaces."""
    sources: tuple[str, ...] | None = None
    """The line at which each accepted flow starts. Version 1 did not record them, so its entries accept any."""
    requests: int | None = None
    """How many requests the flows end at."""

    def unaccepted(self, finding: Finding) -> list[Trace]:
        """The finding's flows that may be the ones which this entry does not cover.

        Which requests and which state a partial analysis meets changes with unrelated edits, so those prove nothing.
        """
        now = entry_of(finding)
        compares_sources = self.sources is not None and not (finding.is_partial and finding.rule in RULES_OF_STATE)
        if compares_sources and (new := Counter(now.sources) - Counter(self.sources)):
            return [flow for flow in finding.flows if plain(flow[0].code) in new]
        compares_requests = self.requests is not None and not finding.is_partial
        return list(finding.flows) if compares_requests and (now.requests or 0) > (self.requests or 0) else []


class _Stored(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    path: str
    rule: str
    code: str
    sources: tuple[str, ...] | None = None
    requests: int | None = None
    count: Annotated[int, msgspec.Meta(ge=0)] = 1


class _Versioned(msgspec.Struct):
    version: Annotated[int, msgspec.Meta(ge=1)]


class _Document(_Versioned):
    findings: list[_Stored]


def plain(code: str) -> str:
    """A line of code without what a formatter changes: spaces, the kind of quotes, and a comment at its end."""
    return "".join(re.sub(r"\s+(#|//) [^'\"`]*$|\s+(#|//)\s*prefixlint:.*", "", code).replace("'", '"').split())


def entry_of(finding: Finding) -> Entry:
    sources = {(flow[0].path, flow[0].line): plain(flow[0].code) for flow in finding.flows}
    requests = {(flow[-1].path, flow[-1].line) for flow in finding.flows}
    code = finding.identity or finding.message
    return Entry(finding.path, finding.rule, code, tuple(sorted(sources.values())), len(requests))


def read(snapshot: Snapshot, path: str) -> Counter[Entry]:
    accepted: Counter[Entry] = Counter()
    if not snapshot.has_file(path):
        return accepted
    try:
        document = json.loads(snapshot.read(path))
        if (version := msgspec.convert(document, _Versioned).version) > VERSION:
            raise UsageError(f"{path}: version {version} needs a newer prefixlint; this one reads {VERSION}")
        entries = msgspec.convert(document, _Document).findings
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise UsageError(f"{path}: {error}. Fix the file, or delete it and run --write-baseline") from None
    for entry in entries:
        accepted[Entry(entry.path, entry.rule, entry.code, entry.sources, entry.requests)] += entry.count
    return accepted


@dataclass
class _Baseline:
    """One package's file. Matching a finding uses up its entry."""

    folder: str
    unused: Counter[Entry]
    _by_code: dict[tuple[str, str], list[Entry]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for entry in self.unused:
            self._by_code.setdefault((entry.rule, entry.code), []).append(entry)

    def candidates(self, own: Entry, project: Snapshot) -> Iterator[Entry]:
        """The entries for the same line. One whose file is gone counts too, as the file may have been renamed."""
        alike = [entry for entry in self._by_code.get((own.rule, own.code), ()) if self.unused[entry] > 0]
        yield from sorted((entry for entry in alike if entry.path == own.path), key=lambda entry: entry != own)
        for entry in alike:
            path = f"{self.folder}{entry.path}"
            is_renamed = own.rule != UNREADABLE or entry.path.rpartition("/")[2] == own.path.rpartition("/")[2]
            if is_renamed and not project.has_file(path) and not project.is_elsewhere(path):
                yield entry


class Baselines:
    """The baseline of a project, and those of the packages in it."""

    def __init__(self, project: Package) -> None:
        self._project, self._snapshot = project, project.discovery.snapshot
        self._files = [_Baseline(folder, read(self._snapshot, f"{folder}{FILE_NAME}")) for folder, _ in project.tree()]

    def apply(self, report: Report) -> Report:
        """The report without what is accepted."""
        findings = [found for finding in report.findings if (found := self._unaccepted(finding))]
        errors = [error for error in report.errors if not self._accepts(error)]
        counts = {
            "baselined": len(report.findings) - len(findings),
            "baselined_errors": len(report.errors) - len(errors),
            "stale_baseline": sum((file.unused - self._unchecked(file, errors)).total() for file in self._files),
        }
        return replace(report, findings=findings, errors=errors, stats=report.stats | counts)

    def write(self, report: Report, broken: list[FileError]) -> Iterator[tuple[str, int]]:
        """Accept the report, except the `broken` files. Yield each file that is written, and its number of entries."""
        findings = [finding for finding in report.findings if finding.severity != "note"]
        findings += [_as_finding(error) for error in report.errors if error not in broken]
        for file in self._files:
            today = Counter(entry_of(moved(f, into=file.folder)) for f in findings if is_inside(f, file.folder))
            findings = [finding for finding in findings if not is_inside(finding, file.folder)]
            found_again = {entry[:3] for entry in today}
            kept = self._unchecked(file, broken, report.errors)
            entries = today + Counter({entry: n for entry, n in kept.items() if entry[:3] not in found_again})
            path = f"{file.folder}{FILE_NAME}"
            if entries or not file.folder or self._snapshot.has_file(path):
                stored = [_Stored(*entry, count) for entry, count in sorted(entries.items(), key=repr)]
                text = json.dumps(msgspec.to_builtins(_Document(VERSION, stored)), indent=2)
                replace_file(self._snapshot.root / path, f"{text}\n".encode())
                yield path, entries.total()

    def _accepts(self, error: FileError) -> bool:
        return self._unaccepted(_as_finding(error)) is None

    def _unaccepted(self, finding: Finding) -> Finding | None:
        """None if an entry covers the finding. If one covers only some of its flows, the trace shows another."""
        if finding.severity == "note":
            return finding
        outgrown = None
        for file in self._files:
            own = entry_of(moved(finding, into=file.folder)) if finding.path.startswith(file.folder) else None
            for entry in file.candidates(own, self._snapshot) if own else ():
                if not (flows := entry.unaccepted(finding)):
                    file.unused[entry] -= 1
                    return None
                outgrown = outgrown or (file, entry, flows[-1])
        if outgrown is None:
            return finding
        file, entry, flow = outgrown
        file.unused[entry] -= 1
        remark = "the baseline accepts this line, but not for this source or this many requests"
        return replace(finding, trace=flow, message=f"{finding.message}; {remark}")

    def _unchecked(
        self, file: _Baseline, broken: list[FileError], unread: list[FileError] | None = None
    ) -> Counter[Entry]:
        """The unused entries that this run could not have found again. A broken file may hold any finding's source."""
        unread_paths = {error.path for error in unread or ()}

        def is_checked(entry: Entry) -> bool:
            path = f"{file.folder}{entry.path}"
            is_run = entry.rule == UNREADABLE or (
                self._project.settings_at(path).enables(entry.rule) and path not in unread_paths
            )
            return is_run and self._project.scope.names(path) and not self._snapshot.is_elsewhere(path)

        return Counter({entry: count for entry, count in file.unused.items() if broken or not is_checked(entry)})


def _as_finding(error: FileError) -> Finding:
    """The message holds a line number, so it is no part of the entry."""
    return Finding(UNREADABLE, "error", error.message, "", error.path, identity="file")
