"""What our hooks tell the user."""

from collections.abc import Mapping
from pathlib import Path

from ..dormancy.repository import worktrees
from ..dormancy.sleep_record import command_for, read_record
from .settings_file import SettingsFile

_LISTED = 8


def about_typed_command(root: str, typed: str) -> str | None:
    overrides = read_record(Path(root), False).overrides
    for checkout, for_team in [*((folder, False) for folder in worktrees(Path(root))), (Path(root), True)]:
        for item_id, sleep in read_record(checkout, for_team).asleep.items():
            named = any(typed.startswith(c) if c.endswith((":", "__")) else typed == c for c in sleep.commands)
            if named and item_id not in overrides and SettingsFile(checkout, for_team).holds(sleep.edit):
                how = f"To wake it for your next session: {command_for('wake', item_id)}"
                return f"prefixlint: {item_id} is asleep ({sleep.reason}). {how}"
    return None


def about_coming_sleep(idle_days: Mapping[str, int | None], enforce: bool) -> str:
    head = "these will be put to sleep within a week, unless used" if enforce else "these are idle, and could sleep"
    lines = [
        f"{item_id}: idle for {days} days. To keep it: {command_for('pin', item_id)}"
        for item_id, days in idle_days.items()
    ]
    tail = [] if enforce else ["Nothing sleeps until you run `prefixlint governor apply` or `install --enforce`."]
    return "\n".join([f"prefixlint: {head}:", *_shortened(lines), *tail])


def about_recent_sleep(ids: list[str]) -> str:
    lines = [f"{item_id}. To wake it: {command_for('wake', item_id)}" for item_id in ids]
    return "\n".join(["prefixlint: put to sleep when your last session ended:", *_shortened(lines)])


def _shortened(lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - _LISTED} more: see `prefixlint governor floor --personal`"]
    return [f"  {line}" for line in lines[:_LISTED] + (more if len(lines) > _LISTED else [])]
