"""Run a program in any language, and explain the cache misses in the requests that it makes.

prefixlint watch [--save FILE] -- COMMAND [ARGUMENT ...]

The program's base-URL variables, such as ANTHROPIC_BASE_URL and OPENAI_BASE_URL, are pointed at a proxy on this
machine. The exit status is the program's if it fails, and otherwise 1 if there are findings.
"""

import os
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

from prefixlint.cli.explaining import add_options, may_quote, print_report, sources_of
from prefixlint.core import providers
from prefixlint.core.findings import FileError
from prefixlint.core.root import working_root
from prefixlint.traffic.report import build_report
from prefixlint.traffic.review import review
from prefixlint.traffic.watch.session import watch


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("command", metavar="COMMAND", nargs="+", help="the program and its arguments, after --")
    parser.add_argument("--save", metavar="FILE", type=Path, help="write the requests and replies to a JSON Lines file")
    parser.add_argument(
        "--output", metavar="FILE", type=Path, help="write the report to this file, not among the program's output"
    )
    add_options(parser)


def run(args: Namespace) -> int:
    root = working_root()
    facts = providers.load(root, args.prices)
    with ExitStack() as stack:
        output = stack.enter_context(args.output.open("w", encoding="utf-8")) if args.output else None
        watched = watch(args.command, facts, args.save)
        sources = sources_of(root, [args.save] if args.save else [])
        report = build_report(review(watched.requests, facts, consecutive=False), sources, quote=may_quote(args))
        report.errors = [FileError(os.fspath(args.save or "<watch>"), why) for why in dict.fromkeys(watched.problems)]
        if not watched.requests:
            report.summary = f"NO DATA: the program sent no request to the URLs in {', '.join(watched.variables)}."
        if output:
            stack.enter_context(redirect_stdout(output))
        verdict = print_report(report, args)
    return watched.status or verdict
