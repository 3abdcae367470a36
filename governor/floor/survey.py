"""What every reader of the inventory is given, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ..files.reader import Reader
from ..items import Item, Kind, Scope
from ..lock import Entry, Lock
from ..manifest import Manifest
from . import client
from .client_settings import ClientSettings, config_folder

Section = Literal["tools", "instructions", "memory", "hooks", "style", "agents", "servers", "skills", "manifests"]
Table = Literal["servers", "hooks", "plugins", "manifests"]
FOLDER_SEPARATOR = "//"


@dataclass(frozen=True)
class Piece:
    """Some text in the request. Each ends a line and the next starts one, so their counts add up exactly."""

    section: Section
    tokens: int
    text: str
    exact: bool = True
    """False when only the count is known, and `text` says what it stands for."""
    part: str = ""
    short: "Piece | None" = None
    """What is sent instead when the client saves room: a skill's or a tool's bare name."""
    width: int = 0
    """Its size in the units of the client's limits."""


@dataclass(frozen=True)
class Probe:
    """Something that only running or fetching can measure, and its place in the index."""

    table: Table
    key: str
    id: str
    path: str
    scope: Scope
    settings: str
    entry: Entry | None
    config: Mapping[str, Any] = field(default_factory=dict)
    plugin_root: Path | None = None
    fresh: Entry | None = None
    """A plugin's entry as its installed files give it."""

    @property
    def is_stale(self) -> bool:
        return self.entry is not None and self.entry.settings != self.settings


@dataclass
class Source:
    """An item with all that it would add. The layout decides what is sent."""

    item: Item
    pieces: list[Piece] = field(default_factory=list)
    probes: list[Probe] = field(default_factory=list)
    offers_resources: bool = False
    manifest: Manifest | None = None


@dataclass(frozen=True)
class Survey:
    reader: Reader
    start: Path
    settings: ClientSettings
    lock: Lock
    count: Callable[[str], int]
    installed_plugins: bool
    """Whether to read plugins from outside the repository, and not from the index."""

    @property
    def project_folders(self) -> list[Path]:
        """From the start folder up to the root."""
        return [folder for folder in (self.start, *self.start.parents) if folder.is_relative_to(self.reader.root)]

    def client_folders(self, name: str, *, user_first: bool) -> list[Path]:
        """Return the folders such as `.claude/skills`, the one that wins a name first."""
        project = [folder / ".claude" / name for folder in self.project_folders]
        user = [config_folder() / name] if self.reader.personal else []
        return user + project if user_first else project + user

    def item(self, kind: Kind, name: str, path: Path, **facts: Any) -> Item:
        facts.setdefault("scope", self.reader.scope(path))
        return Item(f"{kind}:{name}", kind, name, self.reader.shown(path), 0, **facts)

    def piece(self, section: Section, text: str, **facts: Any) -> Piece:
        return Piece(section, self.count(text), text, **facts)

    def portable(self, path: Path) -> str:
        """Return an absolute path that is the same on every machine."""
        shown = self.reader.shown(path)
        if path.is_relative_to(self.reader.root):
            return f"{client.ROOT_STAND_IN}/{shown}"
        return client.HOME_STAND_IN + shown[1:] if shown.startswith("~") else shown

    def index_key(self, name: str, folder: Path) -> str:
        """Two packages of a monorepo may each declare a server or hook of one name."""
        is_below = self.reader.root in folder.parents
        return f"{self.reader.shown(folder)}{FOLDER_SEPARATOR}{name}" if is_below else name


def counted(section: Section, tokens: int, what: str, **facts: Any) -> Piece:
    return Piece(section, tokens, f"[{what}: {tokens} tokens]\n", exact=False, **facts)


def cut(text: str, limit: int, keep: int, mark: str) -> str:
    """Shorten text that is over the limit. The client counts in UTF-16 units."""
    units = text.encode("utf-16-le", errors="replace")
    return text if len(units) <= 2 * limit else units[: 2 * keep].decode("utf-16-le", errors="ignore") + mark
