"""Report hit ratio and cost from real usage counters.

With no PATH it reads this project's Claude Code transcripts. Days are local days.
"""

import gc
import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import date, datetime, timedelta
from pathlib import Path

from prefixlint.cli.output import add_format_options
from prefixlint.core import providers
from prefixlint.core.errors import UsageError
from prefixlint.core.files import files_below
from prefixlint.core.formats import json
from prefixlint.core.root import working_root
from prefixlint.core.terminal import console, progress
from prefixlint.core.transcripts import Project, config_directory
from prefixlint.traffic.usage.collect import collect, find_files
from prefixlint.traffic.usage.costs import Pricer
from prefixlint.traffic.usage.measures import midnight
from prefixlint.traffic.usage.reader import Scope
from prefixlint.traffic.usage.records import Period
from prefixlint.traffic.usage.report import Questions, build_report
from prefixlint.traffic.usage.tallies import GROUPINGS, Summarizer


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="*", type=Path, help="transcripts or logged responses, or folders of them")
    add("--all-projects", action="store_true", help="read every project's transcripts")
    add("--by", metavar="FIELD", help="group by day, model, session, or a logged field such as metadata.team")
    add("--since", metavar="DATE", type=_start, help="the first day that counts, as YYYY-MM-DD, or an ISO time")
    add("--until", metavar="DATE", type=_end, help="the last day that counts")
    add("--compare", metavar="DATE", type=_start, help="compare what came before this day with the rest")
    add("--min-hit-ratio", metavar="RATIO", type=_ratio, help="exit 1 below this, such as 0.8, or with no data")
    add("--prices", metavar="FILE", type=Path, help="override the shipped prices")
    add_format_options(parser, ("text", "json"))


def run(args: Namespace) -> int:
    if args.since is not None and args.until is not None and args.since >= args.until:
        raise UsageError("--since is later than --until")
    root = working_root()
    pricer = Pricer(providers.load(root, args.prices))
    project = None if args.paths or args.all_projects else Project(root)
    scope = Scope(Period(args.since, args.until), project, None if args.by in GROUPINGS else args.by)
    with progress("Reading") as update:
        collection = collect(_files(args.paths), scope, Summarizer(pricer, scope.period, args.by, args.compare), update)
    gc.freeze()  # all of this stays to the end, where collecting it would only cost time
    report = build_report(collection, pricer, root, Questions(args.by, args.compare, args.min_hit_ratio))
    if args.format == "json":
        print(json.render(report))
    else:
        from prefixlint.traffic.usage import text

        text.write(report, console(args.color))
    return int(report.fails())


def _files(paths: list[Path]) -> list[Path]:
    if not paths:
        return find_files(config_directory() / "projects")
    files = []
    for path in paths:
        if not os.path.lexists(path):
            raise UsageError(f"{path}: no such file or folder")
        # A folder of transcripts also holds JSON files of other kinds.
        files += (find_files(path) or files_below(path, ".json")) if path.is_dir() else [path]
    return files


def _start(given: str, days_on: int = 0) -> float:
    try:
        if len(given) <= len("YYYY-MM-DD"):
            return midnight(date.fromisoformat(given) + timedelta(days=days_on))
        return datetime.fromisoformat(given).timestamp()
    except (ValueError, OverflowError, OSError):
        raise ArgumentTypeError(f"{given!r} is not a date such as 2026-03-31") from None


def _end(given: str) -> float:
    return _start(given, days_on=1)


def _ratio(given: str) -> float:
    try:
        ratio = float(given.removesuffix("%")) / (100 if given.endswith("%") else 1)
    except ValueError:
        ratio = -1
    if not 0 <= ratio <= 1:
        raise ArgumentTypeError(f"{given!r} is not a ratio such as 0.8 or 80%")
    return ratio
