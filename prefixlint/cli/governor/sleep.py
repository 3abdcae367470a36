"""Put items to sleep by hand, idle or not, from the next session on."""

from argparse import ArgumentParser, Namespace

from prefixlint.cli.governor._acting import require_item, say, warn_if_local_settings_exposed
from prefixlint.core.errors import UsageError
from prefixlint.core.terminal import plural
from prefixlint.governor.dormancy.assess import is_pinned
from prefixlint.governor.dormancy.inventory import measure_clients
from prefixlint.governor.dormancy.places import ledger_path
from prefixlint.governor.dormancy.sleep_record import command_for, record_path
from prefixlint.governor.enforcement import namesakes
from prefixlint.governor.enforcement.settings_file import require_shareable, settings_path
from prefixlint.governor.enforcement.sleep import put_to_sleep
from prefixlint.governor.enforcement.switches import obstacle
from prefixlint.governor.gate.remedies import still_sent_lines
from prefixlint.governor.settings import SETTINGS_PATH, find_root, load_settings
from prefixlint.governor.telemetry import Telemetry

_REASON = "by hand"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", metavar="ID", nargs="+", help="such as skill:release or plugin:kit@acme")
    parser.add_argument("--team", action="store_true", help="edit .claude/settings.json, for everybody")
    parser.add_argument("--governance-dry-run", action="store_true", help="show the saving, and change nothing")


def run(args: Namespace) -> int:
    root = find_root()
    settings = load_settings(root)
    floor, *other_clients = measure_clients(root, settings, personal=not args.team)
    items = dict.fromkeys(require_item(name, floor.items) for name in args.ids)
    for item in items:
        if part := next((name for name in args.ids if name in item.parts), None):
            raise UsageError(f"{part} is part of {item.id}, and only a whole plugin can be put to sleep")
        if why := f"it is pinned in {SETTINGS_PATH}" if is_pinned(item, settings) else obstacle(item, args.team):
            raise UsageError(f"{item.id} cannot sleep: {why}")
    awake = {item: _REASON for item in items if not item.asleep}
    ids, dry_run = [item.id for item in awake], args.governance_dry_run
    if awake and args.team:
        require_shareable(root)
    if awake and not dry_run:
        put_to_sleep(root, awake, args.team)
        telemetry = Telemetry(root, settings, ledger_path())
        telemetry.filtered(ids, {}, dict.fromkeys(ids, _REASON))
        telemetry.flush()
    for item in items:
        if item.asleep:
            say(f"{item.id} is already asleep.")
        elif dry_run:
            say(f"Would put {item.id} to sleep.")
        else:
            undo = command_for("wake --team" if args.team else "wake", item.id)
            say(f"Put {item.id} to sleep in {settings_path(args.team)}. Undo: {undo}")
    for line in namesakes.after_sleep(root, ids):
        say(line)
    if awake:
        saving = plural(floor.tokens - floor.tokens_without(ids), "token")
        say(f"{'Would save' if dry_run else 'Saves'} {saving} in Claude Code, from the next new session on.")
    for line in still_sent_lines(other_clients, {item.id for item in items}):
        say(line)
    if awake and args.team and not dry_run:
        say(f"Commit {settings_path(True)} and {record_path(True)}.")
    elif awake and not dry_run:
        warn_if_local_settings_exposed(root)
    return 0
