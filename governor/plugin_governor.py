"""Dormancy for people who build their own agents."""

import logging
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from prefixlint.core.errors import UsageError

from . import telemetry
from .dormancy import clock, policy, recorder
from .dormancy.database import LedgerFault
from .dormancy.estimates import Estimates
from .dormancy.ledger import OWN_AGENT, Ledger, storable
from .dormancy.manifest_usage import ManifestUsage
from .dormancy.places import ledger_path, project_key
from .dormancy.signs import canonical
from .settings import find_root, load_settings

_log = logging.getLogger("prefixlint")
_FILTER_PATIENCE_SECONDS = 0.25
_HASTY_SECONDS = 0.01

Plugin = TypeVar("Plugin", bound=Mapping[str, Any])


class PluginGovernor:
    """Leaves plugins that nobody uses out of an agent's tool list.

    Settings come from the project around `root`, by default the working directory. With `dry_run`, which
    `"enforce": false` also turns on, decisions are logged and every manifest is kept. One instance can serve
    many threads. A ledger that cannot be used is logged, sets `fault`, and keeps every plugin awake.
    """

    def __init__(
        self,
        root: str | os.PathLike[str] | None = None,
        *,
        ledger: str | os.PathLike[str] | None = None,
        dry_run: bool | None = None,
    ) -> None:
        self._root = find_root(None if root is None else Path(root))
        self._settings = load_settings(self._root)
        self._dry_run = not self._settings.enforce if dry_run is None else dry_run
        self._path = os.path.abspath(os.path.expanduser(ledger)) if ledger else ledger_path()
        self._telemetry = telemetry.Telemetry(self._root, self._settings, self._path)
        self._estimate = Estimates(self._root).of
        self._lock = threading.Lock()
        self._ledger: Ledger | None = None
        self._process = os.getpid()
        self._usage: ManifestUsage | None = None
        self._failures = 0
        self.fault: str | None = None
        """Why the last call could not use the ledger, if it could not."""

    def filter_manifest(self, manifests: Iterable[Plugin]) -> list[Plugin | dict[str, Any]]:
        """Return the manifests in order, each evicted one as a stub with `evicted` and `reason`.

        Call it once per conversation: a tool list that changes between turns loses the prompt cache.
        """
        plugins = list(manifests)
        ids = [_id_of(plugin) for plugin in plugins]
        by_id = {item_id: plugin for item_id, plugin in zip(ids, plugins, strict=True) if item_id}
        idle: dict[str, int] = {}
        reasons: dict[str, str] = {}
        with self._surviving_faults():
            ledger = self._open(_FILTER_PATIENCE_SECONDS)
            usage = self._current_usage(ledger, by_id)
            idle = {item_id: usage.idle_days(item_id) for item_id in by_id}
            if chosen := self._choose(by_id, idle, usage):
                with ledger.transaction():  # what a locked ledger could not wake again is not evicted
                    pass
                reasons = chosen
        self._telemetry.filtered(list(by_id), idle, reasons, dry_run=self._dry_run, fault=self.fault)
        evicted = {} if self._dry_run else reasons
        return [
            _stub(plugin, evicted[item_id], idle[item_id]) if item_id in evicted else plugin
            for item_id, plugin in zip(ids, plugins, strict=True)
        ]

    def record_invocation(self, id: str) -> None:
        """Note one use."""
        with self._surviving_faults():
            try:
                recorder.record(self._open(recorder.PATIENCE_SECONDS), str(id))
            except LedgerFault as fault:
                if fault.locked:
                    recorder.defer(self._path, storable(project_key(self._root)), str(id))
                raise

    def wake(self, id: str) -> None:
        """Reset the idle time, so that the next `filter_manifest` keeps the plugin."""
        with self._surviving_faults():
            ledger = self._open(recorder.PATIENCE_SECONDS)
            with ledger.transaction():
                ledger.add_wake(str(id), clock.now())
        self._telemetry.woke(canonical(str(id)), fault=self.fault)

    def close(self) -> None:
        """Write out pending telemetry and close the ledger. Exiting does the same, and a later call reopens it."""
        self._telemetry.flush()
        with self._lock:
            self._drop_connection()

    def __enter__(self) -> "PluginGovernor":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _current_usage(self, ledger: Ledger, by_id: Mapping[str, Plugin]) -> ManifestUsage:
        if self._usage is None or not self._usage.is_current(ledger):
            recorder.take_deferred(ledger)
            self._usage = ManifestUsage(ledger)
        today = self._usage.today
        if unseen := [item_id for item_id in by_id if self._usage.history.seen.get(item_id) != today]:
            with ledger.transaction():
                ledger.add_session(OWN_AGENT, today)
                for item_id in unseen:
                    ledger.add_installed(item_id, today, today)
                    ledger.add_estimate(_own_id(by_id[item_id]), self._estimate(item_id, by_id[item_id]))
            self._usage = ManifestUsage(ledger)
        return self._usage

    def _choose(self, by_id: Mapping[str, Plugin], idle: Mapping[str, int], usage: ManifestUsage) -> dict[str, str]:
        settings = self._settings
        dormant = [
            item_id
            for item_id, days in idle.items()
            if days > settings.idle_threshold_days
            and not (settings.pinned and policy.is_pinned(_pin_names(item_id), settings))
        ]
        tokens = {item_id: self._estimate(item_id, by_id[item_id]) for item_id in dormant}
        taxes = {key: policy.tax(tokens[key], idle[key], usage.weight(key), settings) for key in dormant}

        rest = 0
        for item_id, plugin in by_id.items() if dormant else ():
            if rest > settings.token_budget:  # the floor is over budget whatever goes, so its size does not matter
                break
            rest += 0 if item_id in tokens else self._estimate(item_id, plugin)

        def floor_without(evicted: list[str]) -> int:
            return rest + sum(tokens.values()) - sum(map(tokens.__getitem__, evicted))

        return {
            item_id: policy.eviction_reason(idle[item_id], tokens[item_id], taxes[item_id], settings)
            for item_id in policy.choose_evicted(taxes, floor_without, settings)
        }

    def _open(self, patience: float) -> Ledger:
        if self._failures > 1:  # a lock that lasts must not be waited out on every call
            patience = _HASTY_SECONDS
        if self._ledger is None:
            self._ledger = Ledger(self._root, self._path, patience=patience)
        self._ledger.wait_at_most(patience)
        return self._ledger

    def _drop_connection(self) -> None:
        if self._ledger is not None:
            self._ledger.db.close()
        self._ledger = self._usage = None

    @contextmanager
    def _surviving_faults(self) -> Iterator[None]:
        if self._process != os.getpid():  # neither a connection nor a held lock may cross a fork
            _INHERITED.append(self._ledger)
            self._process, self._lock, self._ledger, self._usage = os.getpid(), threading.Lock(), None, None
        with self._lock:
            try:
                yield
            except (UsageError, OSError) as fault:
                if str(fault) != self.fault:
                    _log.warning("prefixlint: %s; all plugins stay awake", fault)
                self.fault = str(fault)
                self._failures += 1
                self._drop_connection()
            else:
                self.fault, self._failures = None, 0


_INHERITED: list[Ledger | None] = []
"""SQLite forbids even closing a connection in a forked child, so those are kept from the garbage collector."""


def _own_id(plugin: Mapping[str, Any]) -> str:
    own_id = plugin["id"] if "id" in plugin else plugin.get("name")
    return "" if own_id is None else str(own_id)


def _id_of(plugin: object) -> str:
    """Return "" for what has no id, which is always kept."""
    return _ledger_id(_own_id(plugin)) if type(plugin) is dict or isinstance(plugin, Mapping) else ""


@lru_cache(maxsize=2**14)
def _ledger_id(own_id: str) -> str:
    return own_id and storable(canonical(own_id))


def _pin_names(item_id: str) -> tuple[str, str]:
    bare = item_id.removeprefix("manifest:")
    return bare, f"manifest:{bare}"


def _stub(plugin: Mapping[str, Any], reason: str, idle_days: int) -> dict[str, Any]:
    own_id = plugin.get("id", plugin.get("name"))
    return {
        "id": own_id,
        "name": plugin.get("name", own_id),
        "description": "Asleep, as it has not been used lately.",  # the same every day, so it is safe in a prefix
        "status": "asleep",
        "evicted": True,
        "idle_days": idle_days,
        "reason": reason,
    }
