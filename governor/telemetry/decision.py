"""One decision about one item."""

from typing import NamedTuple

import msgspec

EVICTED, RETAINED, WAKE = "plugin.evicted", "plugin.retained", "plugin.wake"
METRICS = {
    EVICTED: "Decisions to put a plugin to sleep",
    RETAINED: "Decisions to keep a plugin awake",
    WAKE: "Wakes of a plugin",
}


class Series(NamedTuple):
    metric: str
    project: str
    plugin: str
    dry_run: bool

    @property
    def labels(self) -> dict[str, str]:
        return {"project": self.project, "plugin": self.plugin, "dry_run": str(self.dry_run).lower()}


class Decision(msgspec.Struct, omit_defaults=True, gc=False):
    time: int
    event: str
    project: str
    plugin: str
    idle_days: int | None = None
    reason: str | None = None
    dry_run: bool = False
    fault: str | None = None

    @property
    def series(self) -> Series:
        return Series(self.event, self.project, self.plugin, self.dry_run)
