"""`governor check PATH`."""

import os
from argparse import Namespace
from pathlib import Path

from prefixlint.cli.governor._acting import say
from prefixlint.cli.governor._measuring import conclude, with_options
from prefixlint.core.errors import UsageError
from prefixlint.governor.authoring.check import check_packages
from prefixlint.governor.authoring.packages import repository_of
from prefixlint.governor.authoring.report import text_lines
from prefixlint.governor.files.reader import Reader
from prefixlint.governor.gate.refs import named_base
from prefixlint.governor.settings import Settings, load_settings


def locate(args: Namespace) -> tuple[Path, Path, Settings]:
    if args.personal or args.start != Path():
        raise UsageError("PATH is measured in an empty project, so it cannot be combined with --personal or --start")
    root = repository_of(_real_paths(args))
    return root, root, with_options(load_settings(root), args)


def run(args: Namespace, reader: Reader, settings: Settings) -> int:
    base = None if args.base is None else named_base(reader.root, args.base)
    dry_run = args.governance_dry_run or not settings.enforce
    check = check_packages(
        reader, _real_paths(args), settings.token_budget, client=args.client, base=base, dry_run=dry_run
    )
    for line in text_lines(check, args.all) if args.format == "text" else ():
        say(line)
    return conclude(check.report(), args, dry_run)


def _real_paths(args: Namespace) -> list[Path]:
    return [Path(os.path.realpath(path)) for path in args.paths]
