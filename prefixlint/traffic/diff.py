"""Explain the cache misses in files of requests."""

import os
from collections.abc import Iterator
from pathlib import Path

from prefixlint.core.findings import FileError, Report
from prefixlint.core.providers import Providers
from prefixlint.core.terminal import plural
from prefixlint.core.transcripts import Skipped
from prefixlint.traffic.documents import LINE_SUFFIXES, BadFile, read_document
from prefixlint.traffic.logs import read_requests
from prefixlint.traffic.report import build_report
from prefixlint.traffic.request import Request
from prefixlint.traffic.review import review
from prefixlint.traffic.source_lines import Sources


def diff_files(paths: list[Path], root: Path, providers: Providers, *, consecutive: bool = False) -> Report:
    """Files that each hold one request are consecutive turns. Anything else is read as one log."""
    files = _Files(root)
    if len(paths) > 1 and all(path.suffix.lower() not in LINE_SUFFIXES for path in paths):
        requests = [list(files.read(path)) for path in paths]
        consecutive |= all(len(found) <= 1 for found in requests)
        stream: Iterator[Request] = (request for found in requests for request in found)
    else:
        stream = (request for path in paths for request in files.read(path))
    result = review(stream, providers, consecutive=consecutive)
    report = build_report(result, Sources(root, frozenset(Path(os.path.realpath(path)) for path in paths)))
    report.errors = files.errors
    if consecutive and len(result.keys) > 1:
        report.errors.append(FileError(files.label(paths[-1]), "fingerprints made with another key cannot be compared"))
    skipped = files.skipped
    report.stats |= {"files": len(paths), "skipped_lines": skipped.count}
    report.extra["skipped"] = skipped.named
    if skipped.count:
        report.summary += f" {plural(skipped.count, 'line')} skipped: {'; '.join(skipped.named[:3])}."
    return report


class _Files:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.errors: list[FileError] = []
        self.skipped = Skipped()

    def label(self, path: Path) -> str:
        whole = Path(os.path.realpath(path.parent), path.name)
        return (whole.relative_to(self.root) if whole.is_relative_to(self.root) else whole).as_posix()

    def read(self, path: Path) -> Iterator[Request]:
        problem = "NO DATA: it holds no request"
        try:
            for request in read_requests(path, read_document(path), self.label(path), self.skipped):
                problem = ""
                yield request
        except BadFile as error:
            problem = str(error)
        except OSError as error:
            problem = f"cannot be read: {error.strerror}"
        if problem:
            self.errors.append(FileError(self.label(path), problem))
