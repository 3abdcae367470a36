"""Record uses without making the caller wait: what meets a locked ledger is left beside it for the next writer."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress

from . import clock
from .database import LedgerFault
from .ledger import CLAUDE_CODE, OWN_AGENT, Ledger
from .signs import canonical

PATIENCE_SECONDS = 1.0
_VERSION = 1


def record(ledger: Ledger, item_id: str, keys: Sequence[str] = ()) -> None:
    """Raises `LedgerFault` only when this use was not stored."""
    with ledger.transaction():
        _add(ledger, item_id, clock.now(), keys)
    with suppress(LedgerFault):
        take_deferred(ledger)


def defer(ledger_path: str, project: str, item_id: str, keys: Sequence[str] = ()) -> None:
    """One file a use, because appending to a shared one is not atomic everywhere."""
    name = os.urandom(12).hex()
    path = os.path.join(_waiting_room(ledger_path), name)
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    with open(path, "w", encoding="ascii") as file:
        use = {"project": project, "item": item_id, "at": clock.now(), "keys": list(keys) or [name]}
        json.dump({"version": _VERSION, **use}, file)
    os.replace(path, f"{path}.json")


def take_deferred(ledger: Ledger, *, keep: bool = False) -> None:
    """Each use has a key, so two writers that take the same one count it once. `keep` is for a scratch ledger."""
    folder = _waiting_room(ledger.path)
    try:
        paths = [os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".json")]
    except OSError:
        return
    taken = {}
    for path in paths:
        with suppress(OSError, ValueError, LookupError, TypeError), open(path, "rb") as file:
            use = json.load(file)
            if use["version"] == _VERSION and use["project"] == ledger.project:
                taken[path] = (str(use["item"]), int(use["at"]), [str(key) for key in use["keys"]])
    if taken:
        with ledger.transaction():
            for arguments in taken.values():
                _add(ledger, *arguments)
    for path in () if keep else taken:
        with suppress(OSError):
            os.remove(path)


def _add(ledger: Ledger, item_id: str, at: int, keys: Sequence[str]) -> None:
    ledger.add_use(item_id, at, keys)
    ledger.add_session(OWN_AGENT if canonical(item_id).startswith("manifest:") else CLAUDE_CODE, at // clock.DAY_MS)


def _waiting_room(ledger_path: str) -> str:
    return f"{ledger_path}.pending"
