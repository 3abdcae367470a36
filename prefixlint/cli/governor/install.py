"""Add hooks to .claude/settings.local.json. They record each use, and tell you which items are due to sleep."""

from argparse import ArgumentParser, Namespace

from prefixlint.cli.governor._acting import say, warn, warn_if_local_settings_exposed
from prefixlint.core.terminal import progress
from prefixlint.governor.dormancy.database import LedgerFault
from prefixlint.governor.dormancy.sleep_record import command_for
from prefixlint.governor.dormancy.usage_refs import UsageRefs
from prefixlint.governor.enforcement import hooks, session
from prefixlint.governor.enforcement.exclusion import exclude_local_settings, tracks_local_settings
from prefixlint.governor.enforcement.plan import plan_for_me
from prefixlint.governor.enforcement.settings_file import settings_path
from prefixlint.governor.settings import find_root, load_settings


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--enforce", action="store_true", help="also put those items to sleep when a session ends")
    parser.add_argument(
        "--share",
        action="store_true",
        help="run `sync --push` in the background, at most once a day, to share your usage",
    )


def run(args: Namespace) -> int:
    root = find_root()
    settings = load_settings(root)
    if args.share:
        UsageRefs(root).require_remote()
    hooks.install(root, args.enforce, args.share)
    say(f"Added hooks to {settings_path(False)}. They contain paths on this machine, so do not commit that file.")
    if exclude_local_settings(root):
        say("Added it to .git/info/exclude, so git ignores it in this clone.")
    warn_if_local_settings_exposed(root)
    if args.enforce:
        say("When a session ends, large unused items go to sleep. `prefixlint governor uninstall` undoes it all.")
    else:
        say("The hooks only record uses. To have them put unused items to sleep, install with `--enforce`.")
    if args.share:
        say("Once a day they push your usage to a git ref. To do it now, run `prefixlint governor sync --push`.")
    if tracks_local_settings(root):
        warn([f"git tracks {settings_path(False)}, so the hooks will never edit it."])
    # The first reading of the transcripts can be long, and is better done here than inside a hook.
    try:
        with progress("Reading session logs") as update:
            plan = plan_for_me(root, settings, progress=update)
    except LedgerFault as fault:
        warn([f"{fault}. Until then no use is recorded and nothing sleeps."])
        return 0
    warn(plan.warnings)
    for item, reason in session.due_now(plan).items():
        say(f"{item.id} {'will' if args.enforce else 'would'} sleep when the next session ends ({reason}).")
        say(f"  To keep it: {command_for('pin', item.id)}")
    return 0
