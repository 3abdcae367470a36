"""Show every model request that the lint recognises, and how often each part of it changes.

The most valuable request comes first. A part is fixed, or changes with each process, day, user, session, turn or
request. A part that could not be followed is unknown. Token counts are estimates.
Exit 0, or 1 if a file could not be read, or 2 for a usage or settings error.

  prefixlint prompts              the whole project
  prefixlint prompts agent/       the requests that are in, or take text from, these paths
  prefixlint prompts --base main  only the run-time parts that this branch adds ahead of cached text
"""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict, replace
from typing import Any

from prefixlint.checks import run as lint
from prefixlint.checks.listing import Request
from prefixlint.cli import linting
from prefixlint.cli.output import add_format_options
from prefixlint.core.formats.json import SCHEMA


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: the whole project)")
    parser.add_argument("--base", metavar="REF", help="show only the parts that were added since this branch left REF")
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")
    add_format_options(parser, ("text", "json"))


def run(args: Namespace) -> int:
    job = linting.Job(*lint.locate(args.paths), use_cache=not args.no_cache)
    if args.base is None:
        outcome = job.check()
        requests, report = list(map(job.in_notebooks, outcome.requests())), job.without_accepted(outcome.report)
        summary = linting.coverage(report.stats).replace("; see `prefixlint prompts`", "")
    else:
        from prefixlint.cli.comparing import compare

        comparison = compare(job, args.base)
        requests, report, summary = comparison.requests, comparison.introduced, f"{comparison.headline}."
    if args.format == "json":
        errors = [asdict(error) for error in report.errors]
        print(json.dumps({"schema": SCHEMA, "errors": errors, "requests": list(map(_as_json, requests))}, indent=2))
    else:
        from prefixlint.cli.prompts_text import write

        write(requests, replace(report, summary=summary), args.color)
    return int(bool(report.errors))


def _as_json(request: Request) -> dict[str, Any]:
    document = asdict(request)
    for step in (step for part in document["parts"] for step in part["trace"]):
        del step["code"]
    return document
