"""Put items to sleep and wake them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from prefixlint.core.errors import UsageError

from ..dormancy import clock
from ..dormancy.database import LedgerFault
from ..dormancy.ledger import Ledger
from ..dormancy.places import ledger_path
from ..dormancy.repository import worktrees
from ..dormancy.sleep_record import Sleep, read_record
from ..items import Item
from ..settings import Settings
from ..telemetry import Telemetry
from . import switches
from .namesakes import personal_servers
from .settings_file import SettingsFile, exclusive


@dataclass
class Woken:
    ids: list[str] = field(default_factory=list)
    overridden: list[str] = field(default_factory=list)
    """Awake for this user, and still asleep for the team."""
    notes: list[str] = field(default_factory=list)


def put_to_sleep(root: Path, reasons: Mapping[Item, str], team: bool, *, untold: bool = False) -> None:
    namesakes = personal_servers(root) if any(item.kind == "mcp" for item in reasons) else {}
    edits = {item.id: edit for item in reasons if (edit := switches.sleep_edit(item, item.id in namesakes))}
    today = clock.to_date(clock.today())
    with exclusive(root):
        file = SettingsFile(root, team)
        record = file.record
        file.undo([record.overrides.pop(item.id) for item in reasons if item.id in record.overrides])
        edits = {item_id: edit for item_id, edit in edits.items() if not file.holds(edit)}
        # The record has room for one edit of an item. An earlier one that stayed could never be woken.
        file.undo([record.asleep[item_id].edit for item_id in edits if item_id in record.asleep])
        made = file.make(edits)
        for item, reason in reasons.items():
            if item.id in made:
                record.asleep[item.id] = Sleep(today, reason, made[item.id], switches.commands_of(item), untold)
                record.woken.pop(item.id, None)
        file.save()


def wake(root: Path, settings: Settings, ids: Sequence[str], team: bool = False) -> Woken:
    """Undo our edits for these ids, if there are any, and reset their idle time."""
    woken = Woken()
    for checkout in [root] if team else worktrees(root):
        with exclusive(checkout):
            asleep_for_team = read_record(root, True).asleep if checkout == root and not team else {}
            # An id that only needs its idle time reset must not depend on a readable settings file.
            if team or not {*asleep_for_team, *read_record(checkout, False).asleep}.isdisjoint(ids):
                file = SettingsFile(checkout, team)
                _wake_in(file, ids, asleep_for_team, woken)
                file.save()
    woken.notes = reset_idle_time(root, settings, ids)
    return woken


def wake_all(file: SettingsFile) -> list[str]:
    record, ids = file.record, list(file.record.asleep)
    file.undo([record.asleep.pop(item_id).edit for item_id in ids])
    asleep_for_team = read_record(file.root, True).asleep if record.overrides else {}
    # The other overrides keep something awake that the team put to sleep.
    file.undo([record.overrides.pop(item_id) for item_id in record.overrides.keys() - asleep_for_team.keys()])
    return ids


def reset_idle_time(root: Path, settings: Settings, ids: Sequence[str]) -> list[str]:
    """Return a warning if the ledger cannot be written, which must not stop a wake."""
    fault = None
    try:
        with Ledger(root) as ledger, ledger.transaction():
            for item_id in ids:
                ledger.add_wake(item_id, clock.now())
    except LedgerFault as error:
        fault = str(error)
    telemetry = Telemetry(root, settings, ledger_path())
    for item_id in ids:
        telemetry.woke(item_id, fault)
    telemetry.flush()
    return [f"the idle time is not reset: {fault}"] if fault else []


def find_item(name: str, items: Sequence[Item]) -> Item | None:
    """Take an id, a part of a plugin, or a bare name that only one item has."""
    bare = name.removeprefix("/")
    for matches in (
        [item for item in items if item.id == name],
        [item for item in items if name in (*item.aliases, *item.parts)],
        [item for item in items if bare == item.name or (item.kind == "plugin" and item.name.startswith(f"{bare}@"))],
    ):
        if len(matches) > 1:
            raise UsageError(f"{name!r} could mean {' or '.join(item.id for item in matches)}")
        if matches:
            return matches[0]
    return None


def _wake_in(file: SettingsFile, ids: Sequence[str], asleep_for_team: Mapping[str, Sleep], woken: Woken) -> None:
    ours = [item_id for item_id in ids if item_id in file.record.asleep]
    file.undo([file.record.asleep.pop(item_id).edit for item_id in ours])
    woken.ids += ours
    if file.team:
        file.record.woken |= dict.fromkeys(ids, clock.to_date(clock.today()))
    team_edits = {item_id: asleep_for_team[item_id].edit for item_id in ids if item_id in asleep_for_team}
    overrides = {item_id: switches.override(edit) for item_id, edit in team_edits.items() if not edit.append}
    file.record.overrides |= file.make({key: edit for key, edit in overrides.items() if not file.holds(edit)})
    woken.overridden += overrides
