"""What `diff` and `watch` share."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path

from prefixlint.cli.output import add_report_options, finish
from prefixlint.cli.templates import request_templates
from prefixlint.core.findings import Report
from prefixlint.core.terminal import console, printable
from prefixlint.traffic.source_lines import Sources

_LISTED_READS = 12
_VERDICTS = {
    "hit": "hit",
    "request": "miss, caused by the request",
    "expiry": "miss, the entry had expired",
    "provider": "miss, not caused by the request",
}


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--prices", metavar="FILE", type=Path, help="override the prices and minimum lengths")
    add_report_options(parser)


def sources_of(root: Path, logs: Iterable[Path]) -> Sources:
    return Sources(root, request_templates, frozenset(Path(os.path.realpath(log)) for log in logs))


def may_quote(args: Namespace) -> bool:
    """Text from a prompt stays out of the formats that a CI service stores and shows to others."""
    return args.format in ("text", "json")


def print_report(report: Report, args: Namespace) -> int:
    """Print the report, after the predicted and the real cache reads, and return the exit status."""
    if args.format == "text" and (reads := report.extra["reads"]):
        shown = reads if len(reads) <= _LISTED_READS else [read for read in reads if read["verdict"] != "hit"]
        rows = [("Cache reads", "stored", "predicted", "real", "")] + [
            (
                read["later"],
                *(f"{read[key]:,}" for key in ("stored", "predicted", "actual")),
                _VERDICTS[read["verdict"]],
            )
            for read in shown[:_LISTED_READS]
        ]
        width, screen = max(len(row[0]) for row in rows), console(args.color)
        for name, *figures, verdict in rows if shown else ():
            screen.print(
                printable(f"{name:{width}}{''.join(f'{figure:>11}' for figure in figures)}  {verdict}".rstrip())
            )
        if len(shown) > _LISTED_READS:
            screen.print(f"... and {len(shown) - _LISTED_READS:,} more misses; --format json lists every pair")
        screen.print(end="\n" if shown else "")
    return finish(report, args)
