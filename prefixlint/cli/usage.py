"""Report hit ratio and cost from real usage counters.

With no PATH it reads this project's sessions of Claude Code, or of the client that --client names.
Days are local days.
"""

import gc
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
from prefixlint.traffic.logs.files import LogFile, find_logs
from prefixlint.traffic.usage.collect import collect
from prefixlint.traffic.usage.costs import Pricer
from prefixlint.traffic.usage.measures import midnight
from prefixlint.traffic.usage.records import Period, Scope
from prefixlint.traffic.usage.report import Questions, build_report
from prefixlint.traffic.usage.tallies import GROUPINGS, Summarizer

_CLIENTS = ("claude", "codex", "gemini", "opencode", "copilot")


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", metavar="PATH", nargs="*", type=Path, help="transcripts, logs, recordings or traces; a folder; or -")
    add("--client", choices=_CLIENTS, default="claude", help="whose session logs to read (default: claude)")
    add("--all-projects", action="store_true", help="read every project's sessions")
    add("--by", metavar="FIELD", help="group by day, model, session, or a logged field such as metadata.team")
    add("--since", metavar="DATE", type=_start, help="the first day that counts, as YYYY-MM-DD, or an ISO time")
    add("--until", metavar="DATE", type=_end, help="the last day that counts")
    add("--compare", metavar="DATE", type=_start, help="compare what came before this day with the rest")
    add(
        "--min-hit-ratio",
        metavar="RATIO",
        type=_ratio,
        help="exit 1 if the hit ratio is below this, such as 0.8, or is unknown",
    )
    add("--prices", metavar="FILE", type=Path, help="override the shipped prices")
    add("--no-cache", action="store_true", help="read every file again, and keep nothing for the next run")
    add_format_options(parser, ("text", "json"))


def run(args: Namespace) -> int:
    if args.since is not None and args.until is not None and args.since >= args.until:
        raise UsageError("--since is later than --until")
    root = working_root()
    pricer = Pricer(providers.load(root, args.prices))
    project = None if args.paths or args.all_projects else Project(root)
    client = None if args.client == "claude" else args.client
    field = None if args.by in GROUPINGS else args.by
    scope = Scope(pricer.providers, Period(args.since, args.until), project, field, client)
    summarizer = Summarizer(pricer, scope.period, args.by, args.compare)
    with progress("Reading") as update:
        collection = collect(_logs(args.paths, scope), scope, summarizer, update, use_cache=not args.no_cache)
    gc.freeze()  # all of this stays to the end, where collecting it would only cost time
    report = build_report(collection, pricer, root, Questions(args.by, args.compare, args.min_hit_ratio, args.client))
    if args.format == "json":
        print(json.render(report))
    else:
        from prefixlint.traffic.usage import text

        text.write(report, console(args.color))
    return int(report.fails())


def _logs(paths: list[Path], scope: Scope) -> list[LogFile]:
    if scope.client is None and paths:
        return find_logs(paths)
    if scope.client is None:
        found = files_below(config_directory() / "projects", ".jsonl", ".ndjson", ".jsonl.record")
    elif paths:
        ending = ".db" if scope.client == "opencode" else ".jsonl"
        found = [file for path in paths for file in (files_below(path, ending) if path.is_dir() else [path])]
    else:
        from prefixlint.core import client_logs

        found = client_logs.find_logs(scope.client)
    return [LogFile(path, named=False) for path in found]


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
