"""Pin items in .claude-code/governance.json, so that they never sleep, and wake those that you put to sleep."""

from argparse import ArgumentParser, Namespace

from prefixlint.cli.governor._acting import require_item, say, warn, warn_if_ignored
from prefixlint.governor.dormancy.inventory import items_of, measure_clients
from prefixlint.governor.dormancy.sleep_record import command_for, read_record
from prefixlint.governor.enforcement import namesakes
from prefixlint.governor.enforcement.checkouts import asleep_for_me
from prefixlint.governor.enforcement.pins import add_pins
from prefixlint.governor.enforcement.sleep import wake
from prefixlint.governor.settings import SETTINGS_PATH, find_root, load_settings


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", metavar="ID", nargs="+", help="such as skill:release or plugin:kit@acme")


def run(args: Namespace) -> int:
    root = find_root()
    settings = load_settings(root)
    installed = items_of(measure_clients(root, settings, personal=True))
    items = list(dict.fromkeys(require_item(name, installed) for name in args.ids))
    add_pins(root, items)
    warn_if_ignored(root, SETTINGS_PATH)
    asleep, asleep_for_team = asleep_for_me(root), read_record(root, True).asleep
    if to_wake := [item.id for item in items if item.id in asleep]:
        warn([*wake(root, settings, to_wake).notes, *namesakes.after_wake(root, to_wake)])
    for item in items:
        say(f"{item.id} is pinned in {SETTINGS_PATH}.")
        if item.id in asleep:
            say(f"Woke {item.id}, from the next new session on.")
        if item.id in asleep_for_team:
            say(f"It is still asleep for the team: {command_for('wake --team', item.id)}")
    return 0
