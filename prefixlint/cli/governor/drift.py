"""Compare every token estimate with its real count, as a nightly job would. Writes nothing.

With --live, also start the servers and hooks, and compare what they give now with the index.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from prefixlint.cli.governor._measuring import add_scope_options, conclude, locate
from prefixlint.cli.governor._probing import add_probe_options, measure_aloud, require_consent
from prefixlint.cli.output import add_report_options
from prefixlint.core import tokens
from prefixlint.core.findings import Finding
from prefixlint.governor.floor.measure import Meter, open_reader
from prefixlint.governor.floor.table import measure_table
from prefixlint.governor.gate.drift import drift_report
from prefixlint.governor.settings import Settings


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--live", action="store_true", help="start the servers and hooks and measure them again; asks first"
    )
    add_probe_options(parser)
    add_scope_options(parser)
    parser.add_argument("--governance-dry-run", action="store_true", help="report the findings, and exit 0")
    add_report_options(parser)


def run(args: Namespace) -> int:
    root, start, settings = locate(args)
    tokens.require()
    table = measure_table(Meter(open_reader(root, args.personal), settings), start)
    live = _live(root, start, settings, args) if args.live else None
    return conclude(drift_report(table, live), args, args.governance_dry_run or not settings.enforce)


def _live(root: Path, start: Path, settings: Settings, args: Namespace) -> list[Finding]:
    from prefixlint.governor.index.live import STARTS, live_findings
    from prefixlint.governor.index.plan import make_plans

    plans = make_plans(root, settings, start, (), args.personal)
    require_consent(plans, args, quiet=args.format != "text")
    findings: list[Finding] = []
    for plan in plans:
        runs = [run for job in plan.jobs for run in measure_aloud(plan, job, args, STARTS if job[0].is_server else 1)]
        findings += live_findings(plan, settings, runs)
    return findings
