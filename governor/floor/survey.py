"""What the code that reads a client's files is given, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ..files.reader import Reader, is_within
from ..items import Item, Kind, Scope
from ..lock import Entry, Lock
from ..manifest import Manifest

ROOT_STAND_IN = "/path/to/your/project/checkout"
HOME_STAND_IN = "/path/to/home"

Section = Literal[
    "tools", "instructions", "rules", "memory", "hooks", "style", "agents", "servers", "skills", "manifests", "client"
]
IndexTable = Literal["servers", "client_servers", "hooks", "plugins", "manifests", "documents"]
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

    table: IndexTable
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
    client: str = "claude"
    """The client in whose form a server's tools are counted."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """What the client's settings add to the environment."""

    @property
    def is_server(self) -> bool:
        return self.table in ("servers", "client_servers")

    @property
    def is_missing(self) -> bool:
        return self.entry is None and self.fresh is None

    @property
    def needs_index(self) -> bool:
        return self.is_missing or self.is_stale

    @property
    def is_stale(self) -> bool:
        return self.entry is not None and self.entry.settings != self.settings


class Truncation(NamedTuple):
    """The end of an instruction file that a client's cap removes."""

    first_line: int
    last_line: int
    tokens: int
    cap: str
    remedy: str


@dataclass
class Source:
    """An item with all that it would add. The layout decides what is sent."""

    item: Item
    pieces: list[Piece] = field(default_factory=list)
    probes: list[Probe] = field(default_factory=list)
    manifest: Manifest | None = None
    copies: list[str] = field(default_factory=list)
    """An instruction file's text without its framing, once for each time that it is sent."""
    imported_by: str = ""
    """The path of a file that imports this one."""
    truncation: Truncation | None = None


@dataclass(frozen=True)
class Survey:
    reader: Reader
    start: Path
    lock: Lock
    count: Callable[[str], int]
    installed_plugins: bool
    """Whether to read plugins from outside the repository, and not from the index."""

    @cached_property
    def project_folders(self) -> list[Path]:
        """From the start folder up to the root."""
        return [self.start, *self.start.parents][: len(self.start.parts) - len(self.reader.root.parts) + 1]

    def user_paths(self, *names: str) -> list[Path]:
        """Return these paths in the home folder if the scope is personal, and else none."""
        return [Path.home() / name for name in names] if self.reader.personal else []

    def item(self, kind: Kind, name: str, path: Path, **facts: Any) -> Item:
        facts.setdefault("scope", self.reader.scope(path) if self.reader.personal else "shared")
        return Item(f"{kind}:{name}", kind, name, self.reader.shown(path), 0, **facts)

    def piece(self, section: Section, text: str, **facts: Any) -> Piece:
        return Piece(section, self.count(text), text, **facts)

    def portable(self, path: Path) -> str:
        """Return an absolute path that is the same on every machine."""
        shown = self.reader.shown(path)
        if is_within(path, self.reader.root):
            return f"{ROOT_STAND_IN}/{shown}".removesuffix("/.")
        return HOME_STAND_IN + shown[1:] if shown.startswith("~") else shown

    def index_key(self, name: str, folder: Path) -> str:
        """Two packages of a monorepo may each declare a server or hook of one name."""
        is_below = self.reader.root in folder.parents
        return f"{self.reader.shown(folder)}{FOLDER_SEPARATOR}{name}" if is_below else name


def counted(section: Section, tokens: int, what: str, **facts: Any) -> Piece:
    return Piece(section, tokens, f"[{what}: {tokens} tokens]\n", exact=False, **facts)


RESOURCES = Piece("tools", 0, "", part="resources")
"""Marks a server that offers resources. Some clients then add tools of their own to read them."""


def cut(text: str, limit: int, keep: int, mark: str) -> str:
    """Shorten text that is over the limit. JavaScript clients count in UTF-16 units."""
    units = text.encode("utf-16-le", errors="replace")
    return text if len(units) <= 2 * limit else units[: 2 * keep].decode("utf-16-le", errors="ignore") + mark
