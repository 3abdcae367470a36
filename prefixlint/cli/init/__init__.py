"""Add starter settings, both pre-commit hooks and a GitHub workflow to this repository.

The token budget starts 25% above what agent clients load at startup today, and the gate starts as a dry run.
Your edits are never overwritten. On a later run, --repo replaces only the placeholders that init wrote.
"""

import json
import math
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from prefixlint.checks import settings as lint_settings
from prefixlint.cli import linting
from prefixlint.cli.init import hooks, workflow
from prefixlint.cli.init.origin import Origin, installed_origin
from prefixlint.core.errors import UsageError
from prefixlint.core.files import replace_file
from prefixlint.core.git import top_level
from prefixlint.core.root import SETTINGS_NAME, settings_file
from prefixlint.core.terminal import plural, printable
from prefixlint.governor import settings as gate_settings
from prefixlint.governor.dormancy.repository import is_ignored
from prefixlint.governor.floor.measure import Meter, open_reader
from prefixlint.governor.floor.table import measure_table

_HEADROOM = 1.25
_LEAST_HEADROOM_TOKENS = 500
_LINT_SETTINGS = f"""\
version = {lint_settings.VERSION}

# exclude = ["examples/"]
# ignore = ["unsorted-json"]
# severity = {{ identity-in-prefix = "error" }}
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--repo", metavar="URL", help="prefixlint's git URL (default: where it was installed from)")
    parser.add_argument("--rev", metavar="REV", help="the tag or commit of prefixlint to pin; goes with --repo")
    parser.add_argument("--no-hooks", action="store_true", help="leave the pre-commit configuration alone")
    parser.add_argument("--no-workflow", action="store_true", help="write no GitHub workflow")


def run(args: Namespace) -> int:
    if bool(args.repo) != bool(args.rev):
        raise UsageError("--repo and --rev go together")
    if args.repo and args.no_hooks and args.no_workflow:
        raise UsageError("--repo is for the hooks and the workflow, so it has no effect when both are turned off")
    requested = Origin(args.repo, args.rev) if args.repo else None
    origin = requested or installed_origin()
    here = Path.cwd().resolve()
    root = top_level(here) or here
    # Whatever can refuse comes before the first write.
    job = linting.Job(root)
    report = job.presented(job.judged())
    settings = gate_settings.load_settings(root)
    table = measure_table(Meter(open_reader(root, personal=False), settings), root)
    floor = table.worst(table.at_start)  # the one budget must fit every gated client
    budget = _proposed_budget(floor.tokens)
    hook_config = None if args.no_hooks else hooks.with_our_hooks(root, origin, is_requested=bool(requested))

    size = f"{'' if floor.complete else 'at least '}{'' if floor.exact else 'about '}{floor.tokens:,} tokens"
    whose = "" if floor is table.primary else f" for {floor.client.title}"
    print(printable(f"Lint: {plural(len(report.findings), 'finding')}. {report.summary}"))
    print(*(printable(f"  {line}") for line in report.details), sep="\n")
    print(f"Floor: {size} at startup{whose}. Proposed budget: {budget:,}.\n")
    for error in (*report.errors, *floor.errors):
        print(printable(f"  unread   {error.path}: {error.message}"))
    gate = {"version": gate_settings.VERSION, "tokenBudget": budget, "enforce": False}
    _create(root, gate_settings.SETTINGS_PATH, json.dumps(gate, indent=2) + "\n")
    existing = settings_file(root)
    _create(root, existing.name if existing else SETTINGS_NAME, _LINT_SETTINGS)
    if hook_config:
        _add_hooks(root, hook_config)
    workflow_steps = [] if args.no_workflow else _add_workflow(root, origin, requested)

    for name in (gate_settings.SETTINGS_PATH, existing.name if existing else SETTINGS_NAME):
        if is_ignored(root / name):
            print(f"\ngit ignores {name}, so CI would use the defaults. Fix .gitignore, or run `git add -f {name}`.")

    is_complete = all(each.complete for each in table.gated_at_start)
    steps = _next_steps(origin, len(report.findings) + len(report.errors), is_complete, hook_config, workflow_steps)
    print("\nNext:", *(printable(f"  {number}. {step}") for number, step in enumerate(steps, 1)), sep="\n")
    return 0


def _proposed_budget(tokens: int) -> int:
    if not tokens:
        return gate_settings.Settings().token_budget
    return math.ceil(max(tokens * _HEADROOM, tokens + _LEAST_HEADROOM_TOKENS) / 100) * 100


def _create(root: Path, name: str, text: str) -> None:
    path = root / name
    is_new = not (path.exists() or path.is_symlink())
    if is_new:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", newline="\n")
    print(printable(f"  {'wrote' if is_new else 'kept':8} {name}"))


def _add_workflow(root: Path, origin: Origin | None, requested: Origin | None) -> list[str]:
    """Return what is left for the user to do."""
    name = workflow.path_in(root)
    if requested and workflow.fill_placeholder(root / name, requested):
        print(printable(f"  {'updated':8} {name}"))
    else:
        _create(root, name, workflow.text(origin))
    return list(workflow.remaining_steps(root, name, requested))


def _add_hooks(root: Path, config: hooks.Config) -> None:
    if config.content is not None:
        replace_file(root / config.name, config.content)
    print(f"  {config.verb:8} {config.name}")
    if config.to_paste:
        print(config.why, "", sep="\n")
        print(*map(printable, config.to_paste.split("\n")), sep="\n")


def _next_steps(
    origin: Origin | None, findings: int, is_complete: bool, config: hooks.Config | None, workflow_steps: list[str]
) -> Iterator[str]:
    if findings:
        yield "List the findings with `prefixlint check`; add `--write-baseline` to accept them for now."
    if not is_complete:
        yield "Measure servers, hooks and plugins with `prefixlint governor index`, and raise the budget to match."
    if config:
        yield "Run `pre-commit install` (or `prek install`)."
    if config and config.content and not origin:
        yield "The hooks call the prefixlint on PATH. To have them install it, run `init --repo URL --rev REV`."
    yield from workflow_steps
    yield "Commit these files."
    yield f'To enforce the budget, set "enforce": true in {gate_settings.SETTINGS_PATH}.'
