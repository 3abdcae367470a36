"""Read new uses from your agent clients' logs, and share how long each of the project's items has been idle.

By default this writes a usage file for you to commit. With --push it publishes the same data under a git ref instead.
With PREFIXLINT_REDIS_URL and a `project` setting, it also pushes to the team's Redis and pulls from it.
"""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from prefixlint.cli.governor._acting import say, warn
from prefixlint.core.terminal import plural, progress
from prefixlint.core.transcripts import config_directory
from prefixlint.governor.dormancy import redis_store, usage_files
from prefixlint.governor.dormancy.contribution import Contribution
from prefixlint.governor.dormancy.hit_ratio import recent_hit_ratio
from prefixlint.governor.dormancy.inventory import items_of, measure_clients
from prefixlint.governor.dormancy.ledger import Ledger
from prefixlint.governor.dormancy.quiet_git import GitFailure
from prefixlint.governor.dormancy.repository import is_ignored, recent_committers
from prefixlint.governor.dormancy.team import sync_with_redis
from prefixlint.governor.dormancy.upkeep import update_ledger
from prefixlint.governor.dormancy.usage_refs import UsageRefs
from prefixlint.governor.enforcement import sharing
from prefixlint.governor.settings import SETTINGS_PATH, find_root, load_settings


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--push", action="store_true", help="publish your usage under a git ref, and write no file")
    parser.add_argument("--no-file", action="store_true", help="write no usage file, as for a team on Redis")


def run(args: Namespace) -> int:
    root = find_root()
    settings = load_settings(root)
    floors = measure_clients(root, settings, personal=False)
    shared = items_of(floors)
    warn(list(dict.fromkeys(f"{error.path} is left out: {error.message}" for f in floors for error in f.errors)))
    # Both, because a personal item can hide a shared one of the same name.
    items = {item.id: item for item in (*items_of(measure_clients(root, settings, personal=True)), *shared)}
    faults: list[str] = []
    with Ledger(root) as ledger:
        with progress("Reading session logs") as update:
            account, reading = update_ledger(ledger, root, list(items.values()), update)
        warn(reading.warnings())
        files = f"{reading.changed:,} of {plural(reading.logs, 'session log')}"
        found = f"{plural(reading.uses, 'new use')}, {plural(reading.skipped.count, 'line')} skipped"
        say(f"Read {plural(reading.bytes, 'new byte')} in {files}: {found}.")
        committers = recent_committers(root, settings.idle_threshold_days)
        hit_ratio = recent_hit_ratio(root)
        contribution = account.contribution(shared)
        if contribution is None:
            place = f"{config_directory() / 'projects'} or in another client's logs"
            say(f"NO DATA: found no session of this project in {place}, so there is no usage to share.")
        elif args.push:
            faults += _push(root, ledger, contribution.signed(committers, hit_ratio))
        elif not args.no_file:
            _write(root, ledger, contribution.signed(committers, hit_ratio))
        if redis_store.is_configured(settings):
            try:
                contributors, unreadable = sync_with_redis(ledger, settings, account, shared, committers, hit_ratio)
                faults += unreadable
                say(f"Synced with Redis: {plural(contributors, 'contributor')}.")
            except redis_store.RedisDown as fault:
                faults.append(f"{fault} Nothing is lost; sync again later.")
        elif os.environ.get(redis_store.URL_VARIABLE):
            warn([f"Redis is not used, because {SETTINGS_PATH} has no `project` to use as the key."])
    warn(faults)
    return int(bool(faults or reading.unreadable))


def _write(root: Path, ledger: Ledger, contribution: Contribution) -> None:
    name = usage_files.path_of(ledger.identity())
    changed = usage_files.write(root, ledger.identity(), contribution)
    what = f"{name} ({plural(len(contribution.items), 'item')})"
    if is_ignored(root / name):
        say(f"Wrote {what}." if changed else f"{what} is up to date.")
        warn([f"git ignores {name}, so CI will not see it. Fix .gitignore, or use `prefixlint governor sync --push`."])
    else:
        say(f"Wrote {what}. Commit it, so that CI can read it." if changed else f"{what} is up to date.")


def _push(root: Path, ledger: Ledger, contribution: Contribution) -> list[str]:
    refs = UsageRefs(root)
    remote = refs.require_remote()
    try:
        changed = refs.push(remote, ledger.identity(), contribution)
    except GitFailure as cause:
        return [f"Your usage was not pushed, because {cause}. Nothing is lost; the next `sync --push` sends it."]
    sharing.note_success(ledger)
    what = f"{refs.prefix}/{ledger.identity()} ({plural(len(contribution.items), 'item')})"
    say(f"Pushed {what}." if changed else f"{what} is up to date.")
    return []
