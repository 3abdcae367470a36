"""Asking before `index` or `drift --live` starts anything, and showing how far it is."""

import math
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from prefixlint.core.errors import UsageError
from prefixlint.core.terminal import printable
from prefixlint.governor.floor.survey import Probe
from prefixlint.governor.index.plan import Plan, Result


def add_probe_options(parser: ArgumentParser) -> None:
    parser.add_argument("--yes", "-y", action="store_true", help="start servers and hooks without asking")
    parser.add_argument(
        "--timeout",
        type=_seconds,
        default=30.0,
        metavar="SECONDS",
        help="how long to wait for each server, hook or URL (default: 30)",
    )


def _seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ArgumentTypeError("expected a number over 0")
    return float(text)


def tell(message: str, end: str = "\n") -> None:
    """On stderr, so that stdout stays a report."""
    print(printable(message), end=end, file=sys.stderr, flush=True)


def agrees(question: str, args: Namespace) -> bool:
    if args.yes:
        return True
    tell(f"{question} [y/N] ", end="")
    try:
        answer = sys.stdin.readline() if sys.stdin else ""
    except OSError:
        answer = ""
    if not (answer and sys.stdin.isatty()):
        tell("")
    return answer.strip().lower() in ("y", "yes")


def require_consent(plans: list[Plan], args: Namespace, *, quiet: bool = False) -> None:
    """With `quiet` and --yes, nothing is listed, so that a CI log gets no command line and no URL."""
    actions = [action for plan in plans for action in plan.actions()]
    if not actions or (quiet and args.yes):
        return
    tell("This runs the following with your permissions and environment:")
    for action in actions:
        tell(f"  {action}")
    if not agrees("Go ahead?", args):
        raise UsageError("nothing was started or written; answer y, or pass --yes")


def measure_aloud(plan: Plan, job: list[Probe], args: Namespace, starts: int = 1) -> list[list[Result]]:
    """Return, for each of the job's probes, the result of each start."""
    tell(f"[{plan.jobs.index(job) + 1}/{len(plan.jobs)}] {job[0].id} ... ", end="")
    runs = [plan.measure(job, args.timeout)]
    while len(runs) < starts and not runs[-1][0].failure:
        runs.append(plan.measure(job, args.timeout))
    tell("skipped" if runs[-1][0].is_excused else "failed" if runs[-1][0].failure else "done")
    return [list(results) for results in zip(*runs, strict=True)]
