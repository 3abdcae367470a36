"""What the installed hook does when a session starts and when it ends."""

import os
import time
from pathlib import Path

import msgspec

from ..dormancy import clock
from ..dormancy.contribution import Account
from ..dormancy.ledger import CLAUDE_CODE, Ledger, storable
from ..dormancy.policy import NOTICE_DAYS
from ..dormancy.recorder import PATIENCE_SECONDS
from ..dormancy.sleep_record import read_record
from ..items import Item
from ..settings import find_root, load_settings
from . import namesakes, notices, sharing, sleep, switches
from .exclusion import tracks_local_settings
from .payload import Payload, folder_of
from .plan import Plan, plan_for_me
from .settings_file import SettingsFile, exclusive, settings_path

_CACHE_LIFETIME_SECONDS = 3600


def start(payload: Payload, enforce: bool) -> str | None:
    """Return a notice for the user. No setting changes here: that would break the cache of this very session."""
    root = find_root(Path(folder_of(payload)))
    with Ledger(root, patience=PATIENCE_SECONDS) as ledger, ledger.transaction():
        ledger.add_session(CLAUDE_CODE, clock.today())
        ledger.db.execute("INSERT OR IGNORE INTO open_sessions VALUES (?, ?)", (ledger.project, _transcript(payload)))
    if payload.get("source") in ("clear", "compact"):
        return None
    plan = plan_for_me(root, load_settings(root))
    said = []
    if recent := _take_untold(root):
        said += [notices.about_recent_sleep(recent), *namesakes.after_sleep(root, recent)]
    if coming := coming_sleep(plan):
        said.append(notices.about_coming_sleep(coming, enforce))
    return "\n".join(said) or None


def end(payload: Payload, enforce: bool) -> str | None:
    root = find_root(Path(folder_of(payload)))
    settings = load_settings(root)
    others_open = _close_session(root, _transcript(payload))
    acting = enforce and not others_open and not tracks_local_settings(root)
    if acting:
        file = SettingsFile(root, team=False)
        # What the user switched back on in the client is a wake, not something to switch off again.
        if by_hand := [item_id for item_id, asleep in file.record.asleep.items() if not file.holds(asleep.edit)]:
            sleep.wake(root, settings, by_hand)
    plan = plan_for_me(root, settings)
    plan.to_sleep = due_now(plan)
    plan.carry_out(dry_run=not acting, untold=True)
    if enforce and plan.to_sleep and tracks_local_settings(root):
        return f"prefixlint: nothing was put to sleep, because git tracks {settings_path(False)}."
    return None


def share(payload: Payload) -> str | None:
    return sharing.push_in_background(find_root(Path(folder_of(payload))))


def coming_sleep(plan: Plan) -> dict[str, int | None]:
    """Return the idle days of what would be evicted after a week of daily sessions."""
    if plan.account is None:
        return {}
    items = {item.id: item for item in plan.floor.items}
    evicted = dict.fromkeys([*plan.assessment.evicted, *plan.foresee(plan.account, NOTICE_DAYS).evicted])
    can_sleep = [item_id for item_id in evicted if not switches.obstacle(items[item_id], team=False)]
    return {item_id: plan.assessment.standings[item_id].idle_days for item_id in can_sleep}


def due_now(plan: Plan) -> dict[Item, str]:
    """Keep to what was already coming at a session a week ago, so that a return from holiday gets its notice too."""
    if plan.account is None or not plan.to_sleep:
        return {}
    history = plan.account.history
    week_ago = history.until((history.last_session() or 0) - NOTICE_DAYS)
    announced = plan.foresee(Account(week_ago, plan.account.installed), NOTICE_DAYS).dormant
    return {item: reason for item, reason in plan.to_sleep.items() if item.id in announced}


def _take_untold(root: Path) -> list[str]:
    if not any(asleep.untold for asleep in read_record(root, False).asleep.values()):
        return []
    with exclusive(root):
        file = SettingsFile(root, team=False)
        untold = {item_id: asleep for item_id, asleep in file.record.asleep.items() if asleep.untold}
        file.record.asleep |= {key: msgspec.structs.replace(asleep, untold=False) for key, asleep in untold.items()}
        file.save_record()
    return [item_id for item_id, asleep in untold.items() if file.holds(asleep.edit)]


def _close_session(root: Path, transcript: str) -> bool:
    """Return whether another session may still have a warm cache. The client reloads settings while it runs."""
    with Ledger(root) as ledger, ledger.transaction():
        rows = ledger.db.execute("SELECT transcript FROM open_sessions WHERE project = ?", (ledger.project,)).fetchall()
        closed = [(ledger.project, path) for (path,) in rows if path == transcript or not _is_warm(path)]
        ledger.db.executemany("DELETE FROM open_sessions WHERE project = ? AND transcript = ?", closed)
    return len(closed) < len(rows)


def _is_warm(transcript: str) -> bool:
    try:
        return time.time() - os.path.getmtime(transcript) < _CACHE_LIFETIME_SECONDS
    except (OSError, ValueError):
        return False


def _transcript(payload: Payload) -> str:
    return storable(str(payload.get("transcript_path") or ""))
