"""Add starter settings, both pre-commit hooks and a GitHub workflow to this repository.

The token budget starts 25% above what agent clients load at startup today, and the gate starts as a dry run.
No existing file is overwritten.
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
    origin = Origin(args.repo, args.rev) if args.repo else installed_origin()
    here = Path.cwd().resolve()
    root = top_level(here) or here
    # Whatever can refuse comes before the first write.
    job = linting.Job(root)
    report = job.presented(job.judged())
    settings = gate_settings.load_settings(root)
    table = measure_table(Meter(open_reader(root, personal=False), settings), root)
    floor = table.worst(table.at_start)  # the one budget must fit every gated client
    budget = _proposed_budget(floor.tokens)
    hook_config = None if args.no_hooks else hooks.with_our_hooks(root, origin)

    size = f"{'' if floor.complete else 'at least '}{'' if floor.exact else 'about '}{floor.tokens:,} tokens"
    whose = "" if floor is table.primary else f" for {floor.client.title}"
    print(printable(f"Lint: {plural(len(report.findings), 'finding')}. {report.summary}"))
    print(f"Floor: {size} at startup{whose}. Proposed budget: {budget:,}.\n")
    for error in (*report.errors, *floor.errors):
        print(printable(f"  unread   {error.path}: {error.message}"))
    gate = {"version": gate_settings.VERSION, "tokenBudget": budget, "enforce": False}
    _create(root, gate_settings.SETTINGS_PATH, json.dumps(gate, indent=2) + "\n")
    existing = settings_file(root)
    _create(root, existing.name if existing else SETTINGS_NAME, _LINT_SETTINGS)
    if hook_config:
        _add_hooks(root, hook_config)
    is_new_workflow = not args.no_workflow and _create(root, workflow.path_in(root), workflow.text(origin))

    for name in (gate_settings.SETTINGS_PATH, existing.name if existing else SETTINGS_NAME):
        if is_ignored(root / name):
            print(f"\ngit ignores {name}, so CI would use the defaults. Fix .gitignore, or run `git add -f {name}`.")

    is_complete = all(each.complete for each in table.gated_at_start)
    steps = _next_steps(origin, len(report.findings) + len(report.errors), is_complete, hook_config, is_new_workflow)
    print("\nNext:", *(printable(f"  {number}. {step}") for number, step in enumerate(steps, 1)), sep="\n")
    return 0


def _proposed_budget(tokens: int) -> int:
    if not tokens:
        return gate_settings.Settings().token_budget
    return math.ceil(max(tokens * _HEADROOM, tokens + _LEAST_HEADROOM_TOKENS) / 100) * 100


def _create(root: Path, name: str, text: str) -> bool:
    path = root / name
    is_new = not (path.exists() or path.is_symlink())
    if is_new:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", newline="\n")
    print(printable(f"  {'wrote' if is_new else 'kept':8} {name}"))
    return is_new


def _add_hooks(root: Path, config: hooks.Config) -> None:
    if config.content is not None:
        replace_file(root / config.name, config.content)
    print(f"  {config.verb:8} {config.name}")
    if config.to_paste:
        print("prefixlint cannot edit that file safely. Add this to its list of repos yourself:", "", sep="\n")
        print(*map(printable, config.to_paste.split("\n")), sep="\n")


def _next_steps(
    origin: Origin | None, findings: int, is_complete: bool, config: hooks.Config | None, is_new_workflow: bool
) -> Iterator[str]:
    if findings:
        yield "List the findings with `prefixlint check`; add `--write-baseline` to accept them for now."
    if not is_complete:
        yield "Measure servers, hooks and plugins with `prefixlint governor index`, and raise the budget to match."
    if config:
        yield "Run `pre-commit install` (or `prek install`)."
    if config and config.content and not origin:
        yield f"The hooks call the prefixlint on PATH. To have them install it, give {config.name} its git URL."
    if is_new_workflow and not (origin and origin.action):
        yield f"Replace {workflow.PLACEHOLDER} in the workflow with prefixlint's GitHub repository and a tag or commit."
    yield "Commit these files."
    yield f'To enforce the budget, set "enforce": true in {gate_settings.SETTINGS_PATH}.'
