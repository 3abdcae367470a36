"""Remove prefixlint's hooks, wake what it put to sleep for you in any worktree, and list the files that remain."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from prefixlint.cli.governor._acting import say, warn
from prefixlint.core.errors import UsageError
from prefixlint.core.terminal import plural
from prefixlint.governor.dormancy import places
from prefixlint.governor.dormancy.repository import worktrees
from prefixlint.governor.dormancy.sleep_record import VERSION, SleepRecord, command_for, read_record
from prefixlint.governor.enforcement import hooks, namesakes
from prefixlint.governor.enforcement.settings_file import SettingsFile, exclusive
from prefixlint.governor.enforcement.sleep import reset_idle_time, wake_all
from prefixlint.governor.settings import Settings, find_root, load_settings
from prefixlint.governor.telemetry import audit


def configure(parser: ArgumentParser) -> None:
    """It takes no options."""


def run(args: Namespace) -> int:
    root = find_root()
    woken, faults = [], []
    for checkout in worktrees(root):
        try:
            woken += _leave(checkout, root)
        except (UsageError, OSError) as fault:
            faults.append(f"in {checkout}: {fault}")
    woken = list(dict.fromkeys(woken))
    for item_id in woken:
        say(f"Woke {item_id}.")
    warn(namesakes.after_wake(root, woken))
    try:
        settings = load_settings(root)
    except UsageError:  # they only name the project in the audit log, and must not stop anybody from leaving
        settings = Settings()
    if woken:
        warn(reset_idle_time(root, settings, woken))
    for item_id in sorted(read_record(root, True).asleep.keys() - read_record(root, False).overrides.keys()):
        say(f"{item_id} is asleep for the whole team. To wake it: {command_for('wake --team', item_id)}")
    ledger = places.ledger_path()
    log = audit.configured_path(ledger)
    remaining = sorted(path.relative_to(root).as_posix() for path in (root / ".claude-code").rglob("*.json"))
    remaining += filter(os.path.exists, [ledger, f"{ledger}.pending", log, f"{log}.1"])
    say("These files remain:" if remaining else "prefixlint has left no file behind.")
    for name in remaining:
        say(f"  {name}")
    if faults:
        raise UsageError("; ".join(faults))
    return 0


def _leave(checkout: Path, root: Path) -> list[str]:
    with exclusive(checkout):
        file = SettingsFile(checkout, team=False)
        removed, woken = hooks.remove_from(file), wake_all(file)
        file.save()
        if not file.record.overrides:  # what is left in objects that we added is the user's own
            file.record = SleepRecord(VERSION)
            file.save_record()
    if removed or checkout == root:
        say(f"Removed {plural(removed, 'hook')} from {file.name if checkout == root else checkout / file.name}.")
    return woken
