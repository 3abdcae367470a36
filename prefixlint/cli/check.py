"""Follow volatile values through the code to the prompt prefix that they break.

The code is read, never imported or run. A named path is checked with the rest of the project as context.
Exit 0 is clean, 1 is findings or an unreadable file, 2 is a usage or settings error.

  prefixlint check                   the whole project
  prefixlint check --write-baseline  accept today's findings, and fail only on new ones
  prefixlint check --diff            preview the safe fixes
  prefixlint explain RULE            why a finding matters, and how to mend it

To accept one finding, end its line with:  # prefixlint: ignore[RULE] -- reason
"""

import sys
from argparse import ArgumentParser, Namespace

from prefixlint.checks import baseline
from prefixlint.checks import run as lint
from prefixlint.checks.settings import require_known_rules
from prefixlint.cli import linting
from prefixlint.cli.output import add_report_options, finish
from prefixlint.core.terminal import plural


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: the whole project)")
    parser.add_argument("--all", action="store_true", help="list notes too")
    for flag, verb in (("--select", "run only"), ("--ignore", "skip")):
        about = f"{verb} these rules, separated by commas"
        parser.add_argument(flag, metavar="RULES", action="extend", type=_words, default=[], help=about)
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--fix", action="store_true", help="make the safe edits: sorted(...) and sorted keys")
    action.add_argument("--diff", action="store_true", help="print what --fix would change; exit 1 if anything")
    action.add_argument(
        "--write-baseline", action="store_true", help=f"accept today's findings in {baseline.FILE_NAME}"
    )
    parser.add_argument("--no-baseline", action="store_true", help="report, or fix, the accepted findings too")
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")
    add_report_options(parser)


def _words(names: str) -> list[str]:
    return names.replace(",", " ").split()


def run(args: Namespace) -> int:
    scope = lint.scope_of(args.paths)
    require_known_rules([*args.select, *args.ignore], lint.KNOWN_IDS)
    scope.settings.select = args.select or scope.settings.select
    scope.settings.ignore = [*(rule for rule in scope.settings.ignore if rule not in args.select), *args.ignore]
    job = linting.Job(scope, use_cache=not args.no_cache, use_baseline=not args.no_baseline)
    if args.diff or args.fix:
        from prefixlint.cli import fixing

        if args.diff:
            return int(fixing.preview(job) and not args.exit_zero)
        report = fixing.fix(job)
    else:
        outcome = job.check()
        if args.write_baseline:
            written = plural(job.write_baseline(outcome.report), "finding")
            print(f"Wrote {written} to {baseline.FILE_NAME}; commit it.", file=sys.stderr)
        report = job.without_accepted(outcome.report)
    return finish(linting.presented(report, show_notes=args.all), args)
