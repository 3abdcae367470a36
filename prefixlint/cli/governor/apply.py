"""Put large unused items to sleep in Claude Code, from the next session on. `wake` undoes it."""

from argparse import ArgumentParser, Namespace

from prefixlint.cli.governor._acting import say, warn, warn_if_local_settings_exposed
from prefixlint.core.terminal import plural, progress
from prefixlint.governor.dormancy.sleep_record import command_for, record_path
from prefixlint.governor.enforcement import namesakes
from prefixlint.governor.enforcement.plan import Plan, plan_for_me, plan_for_team
from prefixlint.governor.enforcement.settings_file import settings_path
from prefixlint.governor.gate.remedies import still_sent_lines
from prefixlint.governor.settings import find_root, load_settings


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--team", action="store_true", help="use the team's usage evidence, and edit .claude/settings.json"
    )
    parser.add_argument("--governance-dry-run", action="store_true", help="say what would sleep, and change nothing")


def run(args: Namespace) -> int:
    root = find_root()
    settings = load_settings(root)
    dry_run = args.governance_dry_run
    if args.team:
        plan = plan_for_team(root, settings)
    else:
        with progress("Reading session logs") as update:
            plan = plan_for_me(root, settings, scratch=dry_run, progress=update)
    evidence = plan.assessment.evidence
    warn([*plan.warnings, *evidence.notes, *(f"{error.path}: {error.message}" for error in evidence.errors)])
    plan.carry_out(dry_run)
    _report(plan, dry_run)
    return int(bool(evidence.errors or evidence.missing) and not dry_run)


def _report(plan: Plan, dry_run: bool) -> None:
    say(plan.assessment.evidence.describe())
    wake = "wake --team" if plan.team else "wake"
    for item, reason in plan.to_sleep.items():
        say(f"{'Would put' if dry_run else 'Put'} {item.id} to sleep ({reason}).")
        say(f"  To keep it: {command_for('pin', item.id)}" if dry_run else f"  Undo: {command_for(wake, item.id)}")
    for line in namesakes.after_sleep(plan.root, [item.id for item in plan.to_sleep]):
        say(line)
    for item_id in plan.to_wake:
        say(f"{'Would wake' if dry_run else 'Woke'} {item_id}, which is pinned.")
    for item_id, why in plan.skipped.items():
        say(f"Skipped {item_id}: {why}.")
    warn([] if dry_run else namesakes.after_wake(plan.root, plan.to_wake))
    if spared := len(plan.assessment.dormant) - len(plan.assessment.evicted):
        say(f"Left {plural(spared, 'small dormant item')} awake, because the floor already fits the budget.")
    if not plan.to_sleep:
        say(f"Nothing to put to sleep. The floor is {plural(plan.floor.tokens, 'token')}.")
        return
    before, after = plan.floor.tokens, plan.floor_after
    bound = (
        ""
        if all(item.measured for item in plan.to_sleep)
        else " The real saving is larger, because some of these items are not indexed."
    )
    saving = f"{plural(before - after, 'token')} in Claude Code: {before:,} to {after:,}"
    say(f"{'Would save' if dry_run else 'Saves'} {saving}.{bound}")
    for line in still_sent_lines(plan.floors, {item.id for item in plan.to_sleep}):
        say(line)
    if dry_run:
        say("Dry run: nothing was changed.")
    elif plan.team:
        say(f"Commit {settings_path(True)} and {record_path(True)}.")
    else:
        say(f"Edited {settings_path(False)}. It takes effect in the next new session.")
        warn_if_local_settings_exposed(plan.root)
