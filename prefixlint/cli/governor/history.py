"""Chart the floor over git history, and name the commits and items that moved it."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import date

from prefixlint.cli.governor._acting import say, warn
from prefixlint.cli.governor._measuring import add_start_option, locate
from prefixlint.cli.output import add_format_options
from prefixlint.core import tokens
from prefixlint.core.errors import UsageError
from prefixlint.core.findings import Report
from prefixlint.core.formats import json
from prefixlint.core.git import commit_of
from prefixlint.core.terminal import console, progress
from prefixlint.governor.floor.clients import CLIENTS
from prefixlint.governor.floor.measure import DEFAULT_CLIENT
from prefixlint.governor.history import chart
from prefixlint.governor.history.timeline import Timeline, measure_history
from prefixlint.governor.settings import CLIENT_NAMES

_HEIGHT = 8


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ref", nargs="?", default="HEAD", metavar="REF", help="the newest commit (default: HEAD)")
    parser.add_argument(
        "-n", "--max-count", type=_count, default=1000, metavar="N", help="how many commits (default: 1000)"
    )
    parser.add_argument("--since", type=_midnight, metavar="DATE", help="the first day, such as 2026-03-01")
    add_start_option(parser)
    parser.add_argument("--client", choices=CLIENT_NAMES, help="the client to measure (default: claude)")
    parser.add_argument("--all", action="store_true", help="list every commit and item that moved the floor")
    add_format_options(parser, ("text", "json"))


def run(args: Namespace) -> int:
    root, start, _ = locate(args)
    client, commit = args.client or DEFAULT_CLIENT, commit_of(root, args.ref)
    if commit is None:
        raise UsageError(f"git knows no commit {args.ref!r} here, so there is no history to measure")
    with progress("Measuring commits") as update:
        timeline = measure_history(root, start, client, commit, args.max_count, args.since, update)
    if not tokens.available():
        warn(["the tokenizer is not available, so token counts are estimates"])
    if args.format == "json":
        print(json.render(Report(root, extra={"client": client, **timeline.as_json()})))
    elif timeline.points:
        _print(timeline, CLIENTS[client].title, args)
    else:
        say("There is no commit in that period.")
    return 0


def _print(timeline: Timeline, client: str, args: Namespace) -> None:
    blocks = chart.BLOCKS if console(args.color).encoding.startswith("utf") else chart.ASCII_BLOCKS
    lines = [f"The floor of {client} went {chart.headline(timeline)}.", "", *chart.chart(timeline, _HEIGHT, blocks), ""]
    lines += chart.move_lines(timeline, args.all)
    if not all(point.after.complete for point in timeline.points):
        lines.append("Some commits have an unindexed item or an unreadable file, so their floor is a lower bound.")
    if timeline.is_cut_short:
        lines.append("This clone is shallow. `git fetch --unshallow` gets the earlier commits.")
    for line in lines:
        say(line)


def _count(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)


def _midnight(text: str) -> str:
    try:
        return f"{date.fromisoformat(text)} 00:00:00"
    except ValueError:
        raise ArgumentTypeError(f"expected a date such as 2026-03-01, not {text!r}") from None
