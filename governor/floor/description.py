"""How an agent client is described to the shared pipeline."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ..items import Item, Kind
from .layout import Part
from .offer import Offer, SentServer
from .survey import Probe, Survey


@dataclass(frozen=True, eq=False)
class Client:
    name: str
    """As `--client` and the `clients` setting spell it."""
    title: str
    version: str | None
    """The version whose real requests the model was compared with. None if the model is unverified."""
    own_paths: tuple[str, ...]
    """Files and folders that show that a project uses this client. A project that has one is gated for it."""
    instruction_paths: tuple[str, ...]
    """A folder that has one of these has a floor of its own."""
    catalogue_paths: tuple[str, ...]
    """Everything in a folder that `read_catalogue` looks at. Folders without any share one catalogue."""
    read_instructions: Callable[[Survey], Part]
    read_catalogue: Callable[[Survey], Part]
    """Reads all but the instruction files: skills, agents, servers and the like."""
    render_server: Callable[[Probe, Offer], SentServer] | None = None
    chosen_names: Callable[[Survey], list[str]] = lambda survey: []
    """Further names of instruction files, which the project's settings choose."""
    switches: Mapping[Kind, str] = field(default_factory=dict)
    """How a team removes an item of each kind from this client's requests, with `{name}` and `{folder}` to fill in."""

    def switch(self, item: Item) -> str:
        name = next((alias.partition(":")[2] for alias in item.aliases), item.name)
        template = self.switches.get(item.kind, "remove {path}")
        return template.format(name=name, path=item.path, folder=item.path.rpartition("/")[0])
