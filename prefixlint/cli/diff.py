"""Explain a cache miss from real request bodies.

prefixlint diff A.json B.json   consecutive requests of one conversation
prefixlint diff LOG.jsonl       bodies or fingerprints; conversations may be interleaved
"""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from prefixlint.cli.output import add_report_options, finish
from prefixlint.core import providers
from prefixlint.core.errors import UsageError
from prefixlint.core.root import working_root
from prefixlint.traffic.diff import diff_files


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", metavar="FILE", nargs="+", type=Path, help="request bodies, or a log of them")
    parser.add_argument(
        "--consecutive", action="store_true", help="the log is one conversation: compare each request with the last"
    )
    parser.add_argument("--prices", metavar="FILE", type=Path, help="override the shipped prices and minimums")
    add_report_options(parser)


def run(args: Namespace) -> int:
    for path in args.paths:
        if not os.path.lexists(path):
            raise UsageError(f"{path}: no such file")
    root = working_root()
    return finish(diff_files(args.paths, root, providers.load(root, args.prices), consecutive=args.consecutive), args)
