"""The local ledger's side of a team's Redis."""

from collections.abc import Mapping, Sequence

from ..items import Item
from ..settings import Settings
from . import documents, redis_store
from .contribution import Account, Contribution
from .ledger import Ledger
from .repository import Committers
from .signs import canonical


def sync_with_redis(
    ledger: Ledger,
    settings: Settings,
    account: Account,
    shared: Sequence[Item],
    committers: Committers,
    hit_ratio: float | None,
) -> tuple[int, list[str]]:
    """Push and pull. Return the number of contributors, and a message for each that cannot be read."""
    with ledger.transaction(write=False):
        known, identity = read_teammates(ledger), ledger.identity()
    if own := account.contribution([*shared, *_unlisted_manifests(account, shared)]):
        known[identity] = own.signed(committers, hit_ratio)
    merged, faults = redis_store.exchange(settings, known)
    with ledger.transaction():
        add_teammates(ledger, {name: found for name, found in merged.items() if name != identity})
    return len(merged), faults


def read_teammates(ledger: Ledger) -> dict[str, Contribution]:
    rows = ledger.db.execute("SELECT contributor, document FROM teammates WHERE project = ?", (ledger.project,))
    return {name: Contribution.parse(document, f"ledger {ledger.path}, teammate {name}") for name, document in rows}


def add_teammates(ledger: Ledger, contributions: Mapping[str, Contribution]) -> None:
    known = read_teammates(ledger)
    for name, found in contributions.items():
        if not found.from_the_future:
            document = documents.encode(found.merge(known.get(name, found))).decode()
            ledger.db.execute("INSERT OR REPLACE INTO teammates VALUES (?, ?, ?)", (ledger.project, name, document))


def _unlisted_manifests(account: Account, items: Sequence[Item]) -> list[Item]:
    """An agent can filter manifests that no file declares, and its teammates need to know of their use."""
    listed = {canonical(item.id) for item in items}
    names = [name for name in account.history.last_used if name.startswith("manifest:") and name not in listed]
    return [Item(name, "manifest", name.removeprefix("manifest:"), "", 0) for name in names]
