"""The options and the ending that all judging commands share."""

from argparse import ArgumentParser, Namespace
from importlib import import_module

from prefixlint.core.findings import Report

FORMATS = ("text", "json", "sarif", "github", "gitlab")


def add_format_options(parser: ArgumentParser, formats: tuple[str, ...] = FORMATS) -> None:
    parser.add_argument("--format", choices=formats, default="text", help="how to print the report (default: text)")
    add_color_option(parser)


def add_color_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--color", choices=("auto", "always", "never"), default="auto", help="auto honours NO_COLOR and FORCE_COLOR"
    )


def add_report_options(parser: ArgumentParser) -> None:
    add_format_options(parser)
    parser.add_argument(
        "--fail-on",
        choices=("error", "warning"),
        default="warning",
        help="the lowest severity that exits 1 (default: warning)",
    )
    parser.add_argument("--exit-zero", action="store_true", help="exit 0 even when there are findings")


def finish(report: Report, args: Namespace) -> int:
    """Print the report and return the exit status."""
    if args.format == "sarif" and not report.rules:  # `diff` uses the lint's ids, and cannot import its pages
        from prefixlint.cli.pages import PAGES

        report.rules = {finding.rule: PAGES[finding.rule] for finding in report.findings if finding.rule in PAGES}
    if args.format == "text":
        from prefixlint.core.formats import text
        from prefixlint.core.terminal import console

        text.write(report, console(args.color))
    else:
        print(import_module(f"prefixlint.core.formats.{args.format}").render(report))
    return int(report.fails(args.fail_on) and not args.exit_zero)
