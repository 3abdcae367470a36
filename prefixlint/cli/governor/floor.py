"""Show what loads at startup and what it costs, without a verdict. Starts nothing and writes nothing.

Exits 1 only when a file cannot be read.
"""

import sys
from argparse import ArgumentParser, Namespace

from prefixlint.cli.governor._measuring import add_overview_options, add_scope_options, locate
from prefixlint.cli.output import add_format_options
from prefixlint.core.errors import UsageError
from prefixlint.core.formats import json
from prefixlint.core.terminal import console, printable
from prefixlint.governor.floor.measure import DEFAULT_CLIENT, measure_floor
from prefixlint.governor.gate.outcome import run_gate
from prefixlint.governor.gate.overview import write_overview


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--render", action="store_true", help="print the counted text in place of the report")
    add_scope_options(parser)
    add_overview_options(parser)
    add_format_options(parser, ("text", "json"))


def run(args: Namespace) -> int:
    root, start, settings = locate(args)
    if args.render and args.format == "text":
        if args.base:
            raise UsageError("--render prints today's text, and cannot be combined with --base")
        floor = measure_floor(root, settings, personal=args.personal, start=start, client=args.client or DEFAULT_CLIENT)
        sys.stdout.write("\n".join(map(printable, floor.render().split("\n"))))
        for error in floor.errors:
            print(printable(f"not measured: {error.path}: {error.message}"), file=sys.stderr)
        return int(bool(floor.errors))
    outcome = run_gate(
        root, settings._replace(gate="budget"), personal=args.personal, start=start, client=args.client, base=args.base
    )
    report = outcome.report(verdict=False)
    if args.format == "json":
        report.extra |= {"gate": settings.gate, **({"rendered": outcome.floor.render()} if args.render else {})}
        print(json.render(report))
        return int(report.fails())
    screen = console(args.color)
    write_overview(outcome, screen, every_item=args.all)
    for error in report.errors:
        screen.print(printable(f"not measured: {error.path}: {error.message}"), style="yellow")
    for line in (report.summary, *report.details):
        screen.print(printable(line))
    return int(report.fails())
