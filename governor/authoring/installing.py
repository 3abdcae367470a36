"""Measure packages by installing them in an empty project that exists only in memory."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from prefixlint.core.findings import FileError

from ..files.overlay import OverlayTree
from ..files.reader import Reader
from ..floor.claude.servers import render_offer
from ..floor.measure import DEFAULT_CLIENT, Floor, measure_through, read_index
from ..floor.offer import server_entry
from ..lock import Lock
from ..settings import Settings
from .packages import CATALOGUE, CLIENT_FOLDERS, Package

_OWN_MARKETPLACE = "prefixlint"


@dataclass(frozen=True)
class Installer:
    source: Reader
    """The author's repository."""
    client: str = DEFAULT_CLIENT

    @cached_property
    def _root(self) -> Path:
        """The project is the folder above the author's, so the author's own instructions and settings do not load."""
        return self.source.root.parents[self.source.root.name in CLIENT_FOLDERS]

    @cached_property
    def _lock(self) -> Lock:
        return read_index(self.source)

    def floor(self, packages: Sequence[Package], *, whole: bool = False, without_server: str | None = None) -> Floor:
        """With `whole`, every tool's schema is sent, as it is when tool search is off."""
        settings: dict[str, Any] = {
            **({"env": {"ENABLE_TOOL_SEARCH": "false"}} if whole else {}),
            **({"deniedMcpServers": [{"serverName": without_server}]} if without_server else {}),
        }
        prefix = self.source.root.relative_to(self._root).as_posix()
        tree = OverlayTree(self.source.tree, self._files(packages, settings), self._root)
        reader = Reader(tree, frozenset(f"{prefix}/{path}" for path in self.source.ignored), personal=False)
        offers = {package.name: package.offer for package in packages if package.offer}
        servers = {name: server_entry(render_offer(name, offer), False, "") for name, offer in offers.items()}
        lock = msgspec.structs.replace(self._lock, servers=self._lock.servers | servers)
        return measure_through(reader, Settings(), self._root, lock, client=self.client)

    def in_source(self, floor: Floor, error: FileError, fallback: Path) -> FileError:
        """Give an error the path that its file has in the author's repository."""
        path = self._root / error.path
        real = path if path.is_relative_to(self.source.root) else floor.survey.reader.apart().locate(path)
        shown = self.source.shown(real if real and real.is_relative_to(self.source.root) else fallback)
        return FileError(shown, error.message)

    def _files(self, packages: Sequence[Package], settings: dict[str, Any]) -> dict[Path, bytes | Path]:
        plugins = [package for package in packages if package.kind == "plugin"]
        folders = {p.marketplace or _OWN_MARKETPLACE: p.location if p.marketplace else self._root for p in plugins}
        sources = {name: {"source": {"source": "directory", "path": str(folder)}} for name, folder in folders.items()}
        enabled = {f"{plugin.name}@{plugin.marketplace or _OWN_MARKETPLACE}": True for plugin in plugins}
        unlisted = [
            {"name": p.name, "source": f"./{p.location.relative_to(self._root).as_posix()}"}
            for p in plugins
            if not p.marketplace
        ]
        documents = {
            ".claude/settings.json": {**settings, "extraKnownMarketplaces": sources, "enabledPlugins": enabled},
            CATALOGUE: {"name": _OWN_MARKETPLACE, "plugins": unlisted},
            ".mcp.json": {"mcpServers": {package.name: {"command": "server"} for package in packages if package.offer}},
        }
        skills = self._root / (".claude/skills" if self.client == DEFAULT_CLIENT else ".agents/skills")
        return {
            **{self._root / name: json.dumps(document).encode() for name, document in documents.items()},
            **{skills / package.name: package.location for package in packages if package.kind == "skill"},
        }
