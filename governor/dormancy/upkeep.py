"""Bring the ledger up to date with the clients' logs and with what is installed."""

from collections.abc import Callable, Sequence
from pathlib import Path

from prefixlint.core.client_logs import log_folder
from prefixlint.core.transcripts import config_directory

from ..files.reader import Reader
from ..files.tree import Tree
from ..floor.claude.settings import read_client_settings
from ..items import Item
from . import clock
from .contribution import Account
from .history import History, names_of
from .installation import read_account
from .ledger import Ledger
from .other_clients import read_other_clients
from .reading import Collector, Reading
from .recorder import take_deferred
from .signs import canonical
from .transcripts import read_transcripts

_DEFAULT_RETENTION_DAYS = 30


def update_ledger(
    ledger: Ledger, root: Path, items: Sequence[Item], progress: Callable[[int, int], None] = lambda *_: None
) -> tuple[Account, Reading]:
    """`items` is all that is installed, personal items included."""
    take_deferred(ledger, keep=ledger.scratch)
    collector = Collector(ledger, root, {name for item in items for name in names_of(item)})
    read_transcripts(collector, progress)
    read_other_clients(collector)
    deleted = [Path(log) for log in collector.forget_deleted_logs()]
    if any(log.is_relative_to(config_directory()) for log in deleted):
        settings = read_client_settings(Reader(Tree(root), frozenset(), personal=True), root)
        _note_unread_days(collector, int(settings.value("cleanupPeriodDays", _DEFAULT_RETENTION_DAYS)))
    if any(log.is_relative_to(log_folder("gemini")) for log in deleted):
        _note_unread_days(collector, _DEFAULT_RETENTION_DAYS)
    account = read_account(ledger, root, items)
    today = clock.today()
    with ledger.transaction():
        for item in items:
            if item.observable and not item.asleep:
                ledger.add_installed(item.id, account.installed[item.id], today)
                if canonical(item.id) in account.history.last_used:
                    ledger.add_estimate(item.id, item.tokens if item.estimate is None else item.estimate)
        _forget_arrivals(ledger, account, items)
        _prune(ledger, account, items, today - clock.YEAR_DAYS)
    return account, collector.reading


def _note_unread_days(collector: Collector, retention: int) -> None:
    """A client deletes its old logs when it starts. If the last sync is older still, some were never read."""
    with collector.ledger.transaction(write=False):
        history = History.read(collector.ledger)
    last_deleted = (history.last_session() or 0) - retention - 1
    if last_deleted > max(history.seen.values(), default=last_deleted):
        collector.note_unobserved(last_deleted)


def _forget_arrivals(ledger: Ledger, account: Account, items: Sequence[Item]) -> None:
    """What was removed or switched off is new when it returns. Manifests come and go without the inventory knowing."""
    offered = {name for item in items if not item.asleep for name in names_of(item)}
    gone = [name for name in account.history.installed if name not in offered and not name.startswith("manifest:")]
    ledger.db.executemany(
        "DELETE FROM installed WHERE project = ? AND item_id = ?", [(ledger.project, n) for n in gone]
    )


def _prune(ledger: Ledger, account: Account, items: Sequence[Item], cutoff: int) -> None:
    """An installed item keeps its record however old, or it would come back as new."""
    history, installed = account.history, {name for item in items for name in names_of(item)}
    owned = ledger.db.execute("SELECT item_id, plugin_id FROM owners WHERE project = ?", (ledger.project,)).fetchall()
    for item_id, row in owned:
        if item_id not in installed and max(history.last_used.get(item_id, 0), history.seen.get(item_id, 0)) < cutoff:
            for table in ("plugin_usage", "owners", "wakes", "sightings"):
                ledger.db.execute(f"DELETE FROM {table} WHERE plugin_id = ?", (row,))
            ledger.db.execute("DELETE FROM installed WHERE project = ? AND item_id = ?", (ledger.project, item_id))
    ledger.db.execute("DELETE FROM sightings WHERE at < ?", (cutoff * clock.DAY_MS,))
