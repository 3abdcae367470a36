"""Pin items in .claude-code/governance.json, so that they never sleep, and wake those that you put to sleep."""

from argparse import ArgumentParser, Namespace

from prefixlint.cli.governor._acting import require_item, say, warn
from prefixlint.governor.dormancy.assess import is_pinned
from prefixlint.governor.dormancy.sleep_record import command_for, read_record
from prefixlint.governor.enforcement.checkouts import asleep_for_me
from prefixlint.governor.enforcement.pins import add_pin
from prefixlint.governor.enforcement.sleep import wake
from prefixlint.governor.floor.measure import measure_floor
from prefixlint.governor.settings import SETTINGS_PATH, find_root, load_settings


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", metavar="ID", nargs="+", help="such as skill:release or plugin:kit@acme")


def run(args: Namespace) -> int:
    root = find_root()
    settings = load_settings(root)
    installed = measure_floor(root, settings, personal=True).items
    for item in dict.fromkeys([require_item(name, installed) for name in args.ids]):
        if not is_pinned(item, settings):
            add_pin(root, item.id)
        say(f"{item.id} is pinned in {SETTINGS_PATH}.")
        if item.id in asleep_for_me(root):
            warn(wake(root, settings, [item.id]).notes)
            say(f"Woke {item.id}, from the next new session on.")
        if item.id in read_record(root, True).asleep:
            say(f"It is still asleep for the team: {command_for('wake --team', item.id)}")
    return 0
