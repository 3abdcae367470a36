"""Fail when the floor is over budget or an estimate has drifted. Starts nothing and writes nothing."""

from argparse import ArgumentParser, Namespace

from prefixlint.cli.governor._measuring import add_overview_options, add_scope_options, conclude, locate
from prefixlint.cli.output import add_report_options
from prefixlint.core.terminal import console
from prefixlint.governor.gate.outcome import run_gate
from prefixlint.governor.gate.overview import write_overview


def configure(parser: ArgumentParser) -> None:
    add_scope_options(parser)
    add_overview_options(parser)
    parser.add_argument(
        "--governance-dry-run", action="store_true", help="report the findings and what would be evicted, and exit 0"
    )
    add_report_options(parser)


def run(args: Namespace) -> int:
    root, start, settings = locate(args)
    outcome = run_gate(
        root, settings, personal=args.personal, start=start, base=args.base, dry_run=args.governance_dry_run
    )
    if args.format == "text":
        write_overview(outcome, console(args.color), every_item=args.all)
    return conclude(outcome.report(), args, outcome.dry_run)
