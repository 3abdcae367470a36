"""Read new transcript lines into the ledger, and write this ledger's usage file for committing.

With PREFIXLINT_REDIS_URL and a `project` setting, also push to the team's Redis and pull from it.
"""

import os
from argparse import ArgumentParser, Namespace

from prefixlint.cli.governor._acting import say, warn
from prefixlint.core.terminal import plural, progress
from prefixlint.core.transcripts import config_directory
from prefixlint.governor.dormancy import redis_store, usage_files
from prefixlint.governor.dormancy.ledger import Ledger
from prefixlint.governor.dormancy.team import sync_with_redis
from prefixlint.governor.dormancy.upkeep import update_ledger
from prefixlint.governor.floor.measure import measure_floor
from prefixlint.governor.settings import SETTINGS_PATH, find_root, load_settings


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--no-file", action="store_true", help="write no usage file, as for a team on Redis")


def run(args: Namespace) -> int:
    root = find_root()
    settings = load_settings(root)
    floor = measure_floor(root, settings)
    shared = floor.items
    warn([f"{error.path} is left out: {error.message}" for error in floor.errors])
    # Both, because a personal item can hide a shared one of the same name.
    items = {item.id: item for item in (*measure_floor(root, settings, personal=True).items, *shared)}
    with Ledger(root) as ledger:
        with progress("Reading transcripts") as update:
            account, reading = update_ledger(ledger, root, list(items.values()), update)
        warn(reading.warnings())
        files = f"{reading.changed:,} of {plural(reading.transcripts, 'transcript')}"
        found = f"{plural(reading.uses, 'new use')}, {plural(reading.skipped.count, 'line')} skipped"
        say(f"Read {plural(reading.bytes, 'new byte')} in {files}: {found}.")
        contribution = account.contribution(shared)
        if contribution is None:
            say(f"NO DATA: no session of this project in {config_directory() / 'projects'}, so no usage file.")
        elif not args.no_file:
            changed = usage_files.write(root, ledger.identity(), contribution)
            what = f"{usage_files.path_of(ledger.identity())} ({plural(len(contribution.items), 'item')})"
            say(f"Wrote {what}. Commit it, so that CI can read it." if changed else f"{what} is up to date.")
        faults: list[str] = []
        if redis_store.is_configured(settings):
            try:
                contributors, faults = sync_with_redis(ledger, settings, account, shared)
                say(f"Synced with Redis: {plural(contributors, 'contributor')}.")
            except redis_store.RedisDown as fault:
                faults = [f"{fault} Nothing is lost; sync again later."]
        elif os.environ.get(redis_store.URL_VARIABLE):
            warn([f"Redis is not used, as {SETTINGS_PATH} has no `project` to key it by."])
    warn(faults)
    return int(bool(faults or reading.unreadable))
