"""Wake sleeping items and reset their idle time. Without --team, this affects only you."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from prefixlint.cli.governor._acting import require_item, say, warn, warn_if_ignored, warn_if_local_settings_exposed
from prefixlint.core.errors import UsageError
from prefixlint.governor.dormancy.history import History
from prefixlint.governor.dormancy.ledger import Ledger
from prefixlint.governor.dormancy.signs import canonical
from prefixlint.governor.dormancy.sleep_record import command_for, read_record, record_path
from prefixlint.governor.enforcement import namesakes
from prefixlint.governor.enforcement.checkouts import asleep_for_me
from prefixlint.governor.enforcement.settings_file import settings_path
from prefixlint.governor.enforcement.sleep import find_item, wake
from prefixlint.governor.floor.measure import measure_floor
from prefixlint.governor.settings import Settings, find_root, load_settings


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ids", metavar="ID", nargs="+", help="such as skill:release or plugin:kit@acme")
    parser.add_argument("--team", action="store_true", help="undo the edit of .claude/settings.json, for everybody")


def run(args: Namespace) -> int:
    root = find_root()
    settings = load_settings(root)
    ids = list(dict.fromkeys(_resolve(args.ids, root, settings, args.team)))
    woken = wake(root, settings, ids, args.team)
    warn(woken.notes)
    for item_id in ids:
        if item_id in woken.overridden:
            for_team = command_for("wake --team", item_id)
            say(f"Woke {item_id} for you, from the next new session on. For the team: {for_team}")
        elif item_id in woken.ids:
            say(f"Woke {item_id}, from the next new session on.")
        elif woken.notes:
            return 1
        else:
            say(f"Reset the idle time of {item_id}. It was not asleep.")
    for line in namesakes.after_wake(root, ids):
        say(line)
    if args.team:
        warn_if_ignored(root, settings_path(True), record_path(True))
        say(f"Commit {settings_path(True)} and {record_path(True)}.")
    elif woken.overridden:
        warn_if_local_settings_exposed(root)
    return 0


def _resolve(names: list[str], root: Path, settings: Settings, team: bool) -> Iterator[str]:
    """Our records come first: what has been deleted since it went to sleep can still be woken."""
    ours = read_record(root, True).asleep.keys() | (() if team else asleep_for_me(root).keys())
    items = () if ours.issuperset(names) else measure_floor(root, settings, personal=not team).items
    for name in names:
        if name in ours or (not team and not find_item(name, items) and _is_known_manifest(name, root)):
            yield name
            continue
        item = require_item(name, items)
        if item.asleep and item.id not in ours:
            raise UsageError(f"{item.id} was not put to sleep by prefixlint; switch it on in the client's settings")
        yield item.id


def _is_known_manifest(name: str, root: Path) -> bool:
    """An agent can pass `PluginGovernor` manifests that no file declares."""
    with Ledger(root, scratch=True) as ledger, ledger.transaction(write=False):
        history = History.read(ledger)
    return canonical(name).startswith("manifest:") and canonical(name) in {*history.last_used, *history.installed}
