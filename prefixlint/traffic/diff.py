"""Explain the cache misses in files of requests."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from prefixlint.core.findings import FileError, Report
from prefixlint.core.providers import Providers
from prefixlint.core.terminal import plural
from prefixlint.core.transcripts import Skipped
from prefixlint.traffic.fingerprints import NewerFingerprint
from prefixlint.traffic.logs.entries import exchanges_in, in_order
from prefixlint.traffic.logs.exchange import Exchange
from prefixlint.traffic.logs.files import BadFile, LogFile, UnknownFormat, reading
from prefixlint.traffic.logs.requests import read_request
from prefixlint.traffic.report import build_report
from prefixlint.traffic.request import NotARequest, Request
from prefixlint.traffic.review import review
from prefixlint.traffic.source_lines import Sources

_NO_BODY = "not a request body: it has no `messages`, `input` or `contents`"


def diff_files(
    logs: list[LogFile], sources: Sources, providers: Providers, *, consecutive: bool = False, quote: bool = True
) -> Report:
    """Named files that each hold one request are consecutive turns. Anything else is read as one log.

    Without `quote`, the report holds no text from the logs.
    """
    files = _Files(sources.root, providers)
    if len(logs) > 1 and all(log.named and not log.holds_lines for log in logs):
        trial = _Files(sources.root, providers)
        consecutive |= all(len(list(islice(trial.read(log), 2))) <= 1 for log in logs)
    result = review((request for log in logs for request in files.read(log)), providers, consecutive=consecutive)
    report = build_report(result, sources, quote=quote)
    report.errors = files.errors
    if consecutive and len(result.keys) > 1:
        report.errors.append(FileError(files.label(logs[-1]), "fingerprints made with another key cannot be compared"))
    if not result.requests and not report.errors:
        report.errors.append(FileError(files.label(logs[0]) if logs else ".", "NO DATA: no file holds a request"))
    skipped = files.skipped
    report.stats |= {"files": len(logs), "files_passed_over": files.passed_over, "skipped_lines": skipped.count}
    report.extra["skipped"] = skipped.named
    if files.passed_over:
        report.summary += f" Skipped {plural(files.passed_over, 'file')} with no request."
    if skipped.count:
        reasons = f": {'; '.join(skipped.named[:3])}" if quote else ""
        report.summary += f" {plural(skipped.count, 'line')} skipped{reasons}."
    return report


class _Files:
    def __init__(self, root: Path, providers: Providers) -> None:
        self.root, self.providers = root, providers
        self.errors: list[FileError] = []
        self.skipped = Skipped()
        self.passed_over = 0
        self._known_entries = 0

    def label(self, log: LogFile) -> str:
        whole = Path(os.path.realpath(log.path.parent), log.path.name)
        return (whole.relative_to(self.root) if whole.is_relative_to(self.root) else whole).as_posix()

    def read(self, log: LogFile) -> Iterator[Request]:
        label, skipped = self.label(log), Skipped()
        requests = self._known_entries = 0
        problem = ""
        try:
            with reading():
                for exchange in in_order(self._exchanges(log, label, skipped)):
                    try:
                        request = read_request(exchange, self.providers)
                    except NewerFingerprint as error:
                        raise BadFile(str(error)) from None
                    except NotARequest as error:
                        reason = str(error) if exchange.body else "the request's content was not recorded"
                        skipped.add(exchange.label, reason)
                        problem = problem or reason
                        continue
                    request.path, requests = label, requests + 1
                    request.recording = label if exchange.origin == "recording" else ""
                    yield request
            if skipped.count and not self._known_entries:
                raise UnknownFormat(None if skipped.named[0].endswith(_NO_BODY) else skipped)
        except UnknownFormat as error:
            problem = str(error)
        except BadFile as error:
            self.errors.append(FileError(label, str(error)))
            return
        if requests:
            self.skipped.merge(skipped)
        elif log.named:
            self.errors.append(FileError(label, problem or "NO DATA: it holds no request"))
        else:
            self.passed_over += 1

    def _exchanges(self, log: LogFile, label: str, skipped: Skipped) -> Iterator[Exchange]:
        for entry, place, line in self._entries(log, label, skipped):
            if (found := exchanges_in(entry, place, line)) is None:
                skipped.add(place, _NO_BODY)
            else:
                self._known_entries += 1
                yield from found

    @staticmethod
    def _entries(log: LogFile, label: str, skipped: Skipped) -> Iterator[tuple[Any, str, int]]:
        if (entries := log.document()) is not None:
            for index, entry in enumerate(entries):
                yield entry, f"{label}[{index}]" if len(entries) > 1 else label, 1
            return
        lines = log.lines(skipped)
        for entry in lines.rows(msgspec.json.decode):
            yield entry, f"{label}:{lines.number}", lines.number
