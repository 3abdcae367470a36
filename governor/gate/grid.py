"""The table of clients by folders, as the cells that the terminal report and the job summary print."""

from itertools import groupby

from ..floor.description import Client
from ..floor.measure import Floor
from ..floor.table import Table
from ..settings import SETTINGS_PATH, Settings
from .limits import budget_of

LEGEND = {
    "!": "over budget",
    "+": "at least this much, as something is not indexed or cannot be read",
    "*": f'reported only; to enforce its budget, add it to "clients" in {SETTINGS_PATH}',
    "?": "unverified: counted from its rule files, and not compared with a real request",
}


def client_grid(table: Table, settings: Settings) -> list[list[str]]:
    """Return a header, the start folder's row, and the other folders' rows, largest first."""
    loading = {floor.client for floor in table.floors if floor.tokens or not floor.complete or floor is table.primary}
    floors = [floor for floor in table.floors if floor.client in loading]
    first, *others = (list(row) for _, row in groupby(floors, lambda floor: floor.folder))
    others.sort(key=lambda row: -max(floor.tokens for floor in row))
    header = ["Folder", *(_heading(floor.client, table.is_gated(floor)) for floor in first)]
    return [header, *([row[0].folder, *(_cell(floor, settings) for floor in row)] for row in (first, *others))]


def _heading(client: Client, is_gated: bool) -> str:
    return client.title + ("" if is_gated else "*") + ("" if client.version else "?")


def _cell(floor: Floor, settings: Settings) -> str:
    return f"{'!' if floor.tokens > budget_of(settings, floor) else ''}{floor.tokens:,}{'' if floor.complete else '+'}"
