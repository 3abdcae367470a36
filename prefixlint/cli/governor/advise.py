"""Show where the floor's tokens are, and which edits would lower it. Reads files only, and edits nothing."""

import sys
from argparse import ArgumentParser, Namespace

from prefixlint.cli.governor._acting import say, warn
from prefixlint.cli.governor._measuring import add_start_option, locate
from prefixlint.cli.output import add_format_options
from prefixlint.core.errors import UsageError
from prefixlint.core.findings import Report
from prefixlint.core.formats import json
from prefixlint.governor.advice import report
from prefixlint.governor.advice.adviser import Adviser
from prefixlint.governor.advice.edits import patch
from prefixlint.governor.enforcement.plan import floor_warnings
from prefixlint.governor.floor.measure import DEFAULT_CLIENT, Meter, open_reader
from prefixlint.governor.floor.table import take_inventory
from prefixlint.governor.settings import CLIENT_NAMES


def configure(parser: ArgumentParser) -> None:
    add_start_option(parser)
    parser.add_argument(
        "--client", choices=CLIENT_NAMES, help="advise on this client alone (default: all whose budget is enforced)"
    )
    parser.add_argument("--all", action="store_true", help="list every heading and every piece of advice")
    parser.add_argument(
        "--diff",
        type=int,
        nargs="*",
        metavar="N",
        help="print these pieces of advice, or all, as a patch for `git apply`",
    )
    add_format_options(parser, ("text", "json"))


def run(args: Namespace) -> int:
    root, start, settings = locate(args)
    meter = Meter(open_reader(root, personal=False), settings)
    clients = [args.client] if args.client else take_inventory(meter.reader, settings, start).gated
    adviser = Adviser(meter, start, clients or [DEFAULT_CLIENT])
    advice = adviser.advice()
    errors = list(dict.fromkeys(error for floor in adviser.floors for error in floor.errors))
    warn(list(dict.fromkeys(line for floor in adviser.floors for line in floor_warnings(floor))))
    if args.diff is not None:
        if unknown := [number for number in args.diff if not 1 <= number <= len(advice)]:
            raise UsageError(f"--diff: there is no piece of advice {unknown[0]}; the report lists {len(advice)}")
        chosen = [advice[number - 1] for number in dict.fromkeys(args.diff)] or advice
        sys.stdout.flush()
        sys.stdout.buffer.write(patch(meter.reader, chosen))
    elif args.format == "json":
        print(json.render(Report(root, errors=errors, extra=report.as_json(adviser, advice))))
    else:
        for line in report.text_lines(adviser, advice, args.all):
            say(line)
    return int(bool(errors))
