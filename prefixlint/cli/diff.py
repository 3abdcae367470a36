"""Explain cache misses from real requests.

prefixlint diff A.json B.json   consecutive requests of one conversation
prefixlint diff LOG             a log, cassette, HAR file or trace export; a folder of them; or - for standard input
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from prefixlint.cli.explaining import add_options, may_quote, print_report, sources_of
from prefixlint.core import providers
from prefixlint.core.root import working_root
from prefixlint.traffic.diff import diff_files
from prefixlint.traffic.logs.files import find_logs


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", metavar="PATH", nargs="+", type=Path, help="request bodies, or logs of them")
    parser.add_argument(
        "--consecutive", action="store_true", help="the log is one conversation: compare each request with the last"
    )
    add_options(parser)


def run(args: Namespace) -> int:
    root, logs = working_root(), find_logs(args.paths)
    sources = sources_of(root, (log.path for log in logs))
    facts = providers.load(root, args.prices)
    return print_report(diff_files(logs, sources, facts, consecutive=args.consecutive, quote=may_quote(args)), args)
