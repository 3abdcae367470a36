"""The floor of every client in every folder that has instructions or settings of its own."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..files.reader import Reader, is_within
from ..lock import Lock
from ..settings import SETTINGS_PATH, Settings
from .clients import CLIENTS
from .measure import DEFAULT_CLIENT, Floor, Meter
from .survey import Survey

# `.github` alone is no sign of a client, as packages keep workflows and templates there.
_MARKERS = {
    path
    for client in CLIENTS.values()
    for path in (*client.own_paths, *client.instruction_paths, *client.catalogue_paths)
} - {".github"}


@dataclass(frozen=True)
class Inventory:
    folders: list[Path]
    """The start folder, and then those below it in which some client loads something more."""
    gated: list[str]
    """The clients whose findings can fail the gate."""


@dataclass(frozen=True)
class Table:
    meter: Meter
    primary: Floor
    """The floor that reports describe item by item: that of the start folder, for Claude Code or the chosen client."""
    floors: list[Floor]
    """By folder, and then by client. The start folder comes first."""
    clients: list[str]
    gated: list[str]

    @cached_property
    def at_start(self) -> list[Floor]:
        return self.floors[: len(self.clients)]

    @property
    def gated_at_start(self) -> list[Floor]:
        return list(filter(self.is_gated, self.at_start))

    def is_gated(self, floor: Floor) -> bool:
        return floor.client.name in self.gated

    def worst(self, floors: list[Floor]) -> Floor:
        """Return the largest of the gated floors, or of all if none is gated."""
        return max(floors, key=lambda floor: (self.is_gated(floor), floor.tokens))


def measure_table(meter: Meter, start: Path, client: str | None = None) -> Table:
    """Measure all clients, or one. A client that is asked for by name is gated."""
    inventory = take_inventory(meter.reader, meter.settings, start)
    clients = [client] if client else list(CLIENTS)
    floors = [meter.floor(folder, name) for folder in inventory.folders for name in clients]
    return Table(
        meter, meter.floor(start, client or DEFAULT_CLIENT), floors, clients, clients if client else inventory.gated
    )


def take_inventory(reader: Reader, settings: Settings, start: Path) -> Inventory:
    survey = Survey(reader.apart(), start, Lock(), len, installed_plugins=False)
    chosen = {name for client in CLIENTS.values() for name in client.chosen_names(survey) if "/" not in name}
    found = _markers(reader, _MARKERS | chosen)
    projects = [folder for folder, marker in found if marker == SETTINGS_PATH and folder != reader.root]
    found = {
        (folder, marker)
        for folder, marker in found
        if (is_within(folder, start) or is_within(start, folder))
        and not any(is_within(folder, project) for project in projects)
        and reader.apart().locate(folder / marker)
    }
    budgeted = (reader.root / name for name in settings.budgets if ":" not in name)
    folders = {folder for folder, _ in found} | set(filter(reader.apart().folder, budgeted))
    markers = {marker for _, marker in found}
    used = [name for name, client in CLIENTS.items() if name == DEFAULT_CLIENT or markers & {*client.own_paths}]
    below = sorted(folder for folder in folders if folder != start and is_within(folder, start))
    return Inventory([start, *below], used if settings.clients is None else list(settings.clients))


def _markers(reader: Reader, markers: set[str]) -> set[tuple[Path, str]]:
    """Return each folder with each of the clients' files that it has. Nobody starts a client in a hidden folder."""
    first_names = {path.partition("/")[0] for path in (*markers, SETTINGS_PATH)}
    found: set[tuple[str, str]] = set()
    for path in reader.tree.listing():
        parts = path.split("/")
        for depth, name in enumerate(parts):
            if name in first_names:
                marker = name if name in markers else "/".join(parts[depth : depth + 2])
                if marker in markers or marker == SETTINGS_PATH:
                    found.add(("/".join(parts[:depth]), marker))
            if name.startswith(".") or name == "node_modules":
                break
    return {(reader.root / folder, marker) for folder, marker in found}
