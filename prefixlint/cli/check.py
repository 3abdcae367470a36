"""Follow volatile values through the code to the prompt prefix that they break.

The code is read, never imported or run. A named path is checked with the rest of the project as context.
Exit 0 is clean, 1 is findings or an unreadable file, 2 is a usage or settings error.

  prefixlint check                   the whole project
  prefixlint check --base main       only what this branch introduces
  prefixlint check --write-baseline  accept today's findings, and fail only on new ones
  prefixlint check --diff            preview the safe fixes
  prefixlint explain RULE            why a finding matters, and how to fix it

To accept one finding, end its line with:  # prefixlint: ignore[RULE] -- reason
In TypeScript, write // for #. If the line is inside a multi-line string, put the comment above the string.
If it is in a prompt file, put the comment on the line of code that reads the value.
"""

import sys
from argparse import ArgumentParser, Namespace
from typing import get_args

from prefixlint.checks import baseline
from prefixlint.checks import run as lint
from prefixlint.checks.settings import MinConfidence, require_known_rules
from prefixlint.cli import linting
from prefixlint.cli.output import add_report_options, finish
from prefixlint.core.errors import UsageError
from prefixlint.core.terminal import plural, printable


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: the whole project)")
    parser.add_argument("--all", action="store_true", help="list notes too")
    parser.add_argument("--base", metavar="REF", help="report only what was introduced since this branch left REF")
    parser.add_argument("--staged", action="store_true", help="check what `git commit` would record, as the hook does")
    parser.add_argument(
        "--min-confidence",
        choices=get_args(MinConfidence),
        help="findings below this confidence are notes (default: medium)",
    )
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
    require_known_rules([*args.select, *args.ignore], lint.KNOWN_IDS)
    if (args.staged or args.base is not None) and (args.fix or args.diff or args.write_baseline):
        raise UsageError("--fix, --diff and --write-baseline do not go with --staged or --base")
    job = linting.Job(
        *lint.locate(args.paths),
        use_cache=not args.no_cache,
        use_baseline=not args.no_baseline,
        is_staged=args.staged,
        select=args.select,
        ignore=args.ignore,
        min_confidence=args.min_confidence,
    )
    if args.diff or args.fix:
        from prefixlint.cli import fixing

        if args.diff:
            return int(fixing.preview(job) and not args.exit_zero)
        report = fixing.fix(job)
    elif args.write_baseline:
        outcome = job.check()
        for path, count in job.write_baseline(outcome.report):
            print(printable(f"Wrote {plural(count, 'finding')} to {path}; commit it."), file=sys.stderr)
        report = job.without_accepted(outcome.report)
    elif args.base is not None:
        from prefixlint.cli.comparing import compare

        report = compare(job, args.base).with_added_parts()
    else:
        report = job.judged()
    if args.staged and args.format == "text" and report.fails(args.fail_on) and not (args.all or args.exit_zero):
        from prefixlint.cli import hook

        hook.write_blocked(job, report, args)
        return 1
    report = job.presented(report, show_notes=args.all)
    if args.format in ("text", "github"):
        report = linting.most_important_first(report)
    return finish(report, args)
