"""The project's items in all clients together."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..floor.clients import CLIENTS
from ..floor.measure import Floor, Meter, open_reader
from ..items import Item
from ..settings import Settings


def measure_clients(root: Path, settings: Settings, *, personal: bool) -> list[Floor]:
    """Return each client's floor at the root. Claude Code's comes first."""
    meter = Meter(open_reader(root, personal), settings)
    return [meter.floor(root, client) for client in CLIENTS]


def items_of(floors: Iterable[Floor]) -> list[Item]:
    """Return each item once, with every client that offers it and every name under which one of them does."""
    items: dict[str, Item] = {}
    for floor in floors:
        for item in floor.items:
            known = items.get(item.id) or replace(item, clients=())
            aliases = tuple(dict.fromkeys((*known.aliases, *item.aliases)))
            items[item.id] = replace(known, aliases=aliases, clients=(*known.clients, floor.client.name))
    return list(items.values())
