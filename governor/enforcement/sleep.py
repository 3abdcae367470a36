"""Put items to sleep and wake them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from prefixlint.core.errors import UsageError

from ..dormancy import clock
from ..dormancy.database import LedgerFault
from ..dormancy.ledger import Ledger
from ..dormancy.places import ledger_path
from ..dormancy.sleep_record import Sleep, read_record
from ..items import Item
from ..settings import Settings
from ..telemetry import Telemetry
from . import switches
from .checkouts import checkouts
from .settings_file import SettingsFile, exclusive


@dataclass
class Woken:
    ids: list[str] = field(default_factory=list)
    overridden: list[str] = field(default_factory=list)
    """Awake for this user, and still asleep for the team."""
    notes: list[str] = field(default_factory=list)


def put_to_sleep(root: Path, reasons: Mapping[Item, str], team: bool, *, untold: bool = False) -> None:
    with exclusive(root):
        file = SettingsFile(root, team)
        for item, reason in reasons.items():
            if override := file.record.overrides.pop(item.id, None):
                file.undo(override)
            edit = switches.sleep_edit(item)
            if edit and not file.holds(edit):
                today = clock.to_date(clock.today())
                file.record.asleep[item.id] = Sleep(today, reason, file.make(edit), switches.commands_of(item), untold)
                file.record.woken.pop(item.id, None)
        file.save()


def wake(root: Path, settings: Settings, ids: Sequence[str], team: bool = False) -> Woken:
    """Undo our edits for these ids, if there are any, and reset their idle time."""
    woken = Woken()
    for checkout in [root] if team else checkouts(root):
        with exclusive(checkout):
            asleep_for_team = read_record(root, True).asleep if checkout == root and not team else {}
            # An id that only needs its idle time reset must not depend on a readable settings file.
            if team or not {*asleep_for_team, *read_record(checkout, False).asleep}.isdisjoint(ids):
                file = SettingsFile(checkout, team)
                for item_id in ids:
                    _wake_in(file, item_id, asleep_for_team.get(item_id), woken)
                file.save()
    woken.notes = reset_idle_time(root, settings, ids)
    return woken


def wake_all(file: SettingsFile) -> list[str]:
    ids = list(file.record.asleep)
    for item_id in ids:
        file.undo(file.record.asleep.pop(item_id).edit)
    asleep_for_team = read_record(file.root, True).asleep if file.record.overrides else {}
    for item_id in file.record.overrides.keys() - asleep_for_team.keys():  # the others keep something awake
        file.undo(file.record.overrides.pop(item_id))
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


def _wake_in(file: SettingsFile, item_id: str, team_sleep: Sleep | None, woken: Woken) -> None:
    if sleep := file.record.asleep.pop(item_id, None):
        file.undo(sleep.edit)
        woken.ids.append(item_id)
    if file.team:
        file.record.woken[item_id] = clock.to_date(clock.today())
    elif team_sleep and not team_sleep.edit.append:
        if not file.holds(override := switches.override(team_sleep.edit)):
            file.record.overrides[item_id] = file.make(override)
        woken.overridden.append(item_id)
