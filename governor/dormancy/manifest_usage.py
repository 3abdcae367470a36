"""What `PluginGovernor` needs of the ledger, kept in memory until somebody writes to it."""

from . import clock
from .history import History
from .ledger import Ledger
from .signs import canonical
from .team import read_teammates


class ManifestUsage:
    def __init__(self, ledger: Ledger) -> None:
        with ledger.transaction(write=False):
            self._stamp = _stamp(ledger)
            self.history = History.read(ledger, with_sessions=False)
            teammates = read_teammates(ledger)
        self.today = self._stamp[0]
        self._last_used = dict(self.history.last_used)
        self._weights = {item_id: self.history.weight(item_id) for item_id in self.history.wakes}
        for teammate in teammates.values():
            for item_id, idleness in teammate.items.items():
                item_id = canonical(item_id)
                self._weights[item_id] = min(self.weight(item_id), idleness.weight)
                if idleness.used:
                    self._last_used[item_id] = max(self._last_used.get(item_id, 0), teammate.day - idleness.idle_days)

    def is_current(self, ledger: Ledger) -> bool:
        with ledger.transaction(write=False):
            return _stamp(ledger) == self._stamp

    def idle_days(self, item_id: str) -> int:
        """Days run to the present: from the last use by anybody, else from the first sight."""
        since = self._last_used.get(item_id) or self.history.installed.get(item_id, self.today)
        return max(self.today - since, 0)

    def weight(self, item_id: str) -> float:
        return self._weights.get(item_id, 1.0)


def _stamp(ledger: Ledger) -> tuple[int, int, int]:
    """`data_version` moves with other connections' writes, and `total_changes` with our own."""
    return clock.today(), ledger.db.execute("PRAGMA data_version").fetchone()[0], ledger.db.total_changes
