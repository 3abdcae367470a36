"""Fail when the floor is over budget or an estimate has drifted. Starts nothing and writes nothing.

With PATH, measure a plugin, marketplace, skill or saved tools/list reply as its users would load it.
"""

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, closing
from pathlib import Path

from prefixlint.cli.governor._measuring import (
    add_overview_options,
    add_scope_options,
    conclude,
    locate,
    whole_number,
    with_options,
)
from prefixlint.cli.output import add_report_options
from prefixlint.core.errors import UsageError
from prefixlint.core.terminal import console
from prefixlint.governor.files.git import StagedTree
from prefixlint.governor.files.reader import Reader
from prefixlint.governor.floor.measure import open_reader
from prefixlint.governor.gate.outcome import run_gate
from prefixlint.governor.gate.overview import write_overview
from prefixlint.governor.settings import SETTINGS_PATH, parse_settings


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="PATH", help="a plugin, marketplace, skill or tool list that you publish"
    )
    parser.add_argument(
        "--budget",
        dest="token_budget",
        type=whole_number,
        metavar="N",
        help="the budget in tokens, in place of tokenBudget",
    )
    add_scope_options(parser)
    add_overview_options(parser)
    parser.add_argument("--governance-dry-run", action="store_true", help="report the same findings, and exit 0")
    parser.add_argument(
        "--staged", action="store_true", help="measure the files as git has them staged, as the hook does"
    )
    add_report_options(parser)


def run(args: Namespace) -> int:
    if args.paths:  # imported here, so that the hook does not pay for it
        from prefixlint.cli.governor import _packages
    root, start, settings = _packages.locate(args) if args.paths else locate(args)
    with ExitStack() as stack:
        reader = None
        if args.staged:
            if args.personal:
                raise UsageError("--staged measures what a commit would hold, so it cannot be combined with --personal")
            reader = Reader(stack.enter_context(closing(StagedTree(root))), frozenset(), personal=False)
            staged = reader.data(root / SETTINGS_PATH)
            settings = settings if staged is None else with_options(parse_settings(staged), args)
        if args.paths:
            return _packages.run(args, reader or open_reader(root, personal=False), settings)
        scope = {"personal": args.personal, "start": start, "client": args.client}
        outcome = run_gate(root, settings, **scope, base=args.base, reader=reader, dry_run=args.governance_dry_run)
        if args.format == "text":
            write_overview(outcome, console(args.color), every_item=args.all, verdict=True)
        return conclude(outcome.report(), args, outcome.dry_run)
