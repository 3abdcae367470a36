"""What `floor`, `check`, `drift` and `index` share."""

import atexit
import gc
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from pathlib import Path

from prefixlint.cli.output import finish
from prefixlint.core.errors import UsageError
from prefixlint.core.findings import Report
from prefixlint.governor.settings import CLIENT_NAMES, Settings, find_root, load_settings


def add_scope_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--personal", action="store_true", help="add your local and user-level files to the shared ones"
    )
    add_start_option(parser)


def add_start_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--start",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="the folder in which the client starts (default: this one)",
    )


def add_overview_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--client", choices=CLIENT_NAMES, help="report on this client alone (default: all, Claude Code first)"
    )
    parser.add_argument("--base", metavar="REF", help="show what this branch changes since it left REF")
    parser.add_argument("--all", action="store_true", help="list every item, folder, change and remark")
    parser.add_argument("--model", help="the model whose prices give the monthly cost")
    parser.add_argument(
        "--requests-per-month", type=whole_number, metavar="N", help="the number of requests for the monthly cost"
    )


def whole_number(text: str) -> int:
    if not text.isdecimal() or len(text) > 15:
        raise ArgumentTypeError(f"expected a whole number, not {text!r}")
    return int(text)


def locate(args: Namespace) -> tuple[Path, Path, Settings]:
    """Return the root, the start folder and the settings."""
    atexit.register(gc.freeze)  # collecting all that was read would take a tenth of the run
    if not args.start.is_dir():
        raise UsageError(f"--start: {args.start} is not a folder")
    start = args.start.resolve()
    root = find_root(start)
    return root, start, with_options(load_settings(root), args)


def with_options(settings: Settings, args: Namespace) -> Settings:
    chosen = {name: getattr(args, name, None) for name in ("model", "requests_per_month", "token_budget")}
    return settings._replace(**{name: value for name, value in chosen.items() if value is not None})


def conclude(report: Report, args: Namespace, dry_run: bool) -> int:
    """Print the report and return the exit status. Text names a file once, though it is a finding and an error."""
    named = {finding.path for finding in report.findings if finding.rule in ("unmeasured", "invalid-settings")}
    unnamed = [error for error in report.errors if error.path not in named]
    finish(replace(report, errors=unnamed) if args.format == "text" else report, args)
    return int(report.fails(args.fail_on) and not (args.exit_zero or dry_run))
