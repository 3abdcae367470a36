"""Work out what an author's path holds."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from prefixlint.core.documents import load_json
from prefixlint.core.errors import UsageError

from ..files.documents import mapping, sequence, strings
from ..files.reader import Reader
from ..floor.claude.skills import PLUGIN_MANIFEST
from ..floor.offer import Offer, OfferedTool
from ..settings import find_root

CLIENT_FOLDERS = (".claude", ".agents")
CATALOGUE = ".claude-plugin/marketplace.json"
_PLUGIN_SIGNS = (PLUGIN_MANIFEST, "skills", "commands", "agents", "hooks/hooks.json", ".mcp.json")


@dataclass(frozen=True)
class Package:
    """One thing that a user can install."""

    kind: Literal["plugin", "skill", "mcp"]
    name: str
    location: Path
    """The folder of a plugin or skill, or the file with a server's reply. For a listed plugin, its marketplace."""
    file: Path
    """Where a finding about it is shown."""
    marketplace: str | None = None
    offer: Offer | None = None

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.name}" + (f"@{self.marketplace}" if self.marketplace else "")


class NothingToMeasure(UsageError):
    pass


def repository_of(paths: Sequence[Path]) -> Path:
    """Return the root that holds all the paths. Outside a repository that is the package's own folder."""
    shared = Path(os.path.commonpath(paths))
    folder = next(each for each in (shared, *shared.parents) if each.is_dir() and each.name != ".claude-plugin")
    root = find_root(folder)
    if len(root.parents) < 1 + (root.name in CLIENT_FOLDERS):
        raise UsageError("the paths must share a parent folder other than the root of the file system")
    return root


def find_packages(reader: Reader, path: Path) -> list[Package]:
    """A marketplace gives each of its plugins, and a folder of skills each skill."""
    if path.name == "SKILL.md":
        found = [_skill(path.parent)]
    elif path.match(CATALOGUE):
        found = list(_listed_plugins(reader, path.parent.parent))
    elif path.match(PLUGIN_MANIFEST):
        found = [_plugin(reader, path.parent.parent)]
    elif reader.folder(path):
        found = _in_folder(reader, path)
    else:
        found = list(_server(reader, path))
    if not reader.locate(path) or not found:
        causes = "".join(f" {error.path}: {error.message}." for error in (*reader.errors, *reader.remarks))
        what = (
            "is not a plugin, marketplace, skill or saved tools/list reply" if reader.locate(path) else "does not exist"
        )
        raise NothingToMeasure(f"{reader.shown(path)} {what}.{causes}")
    return found


def _in_folder(reader: Reader, folder: Path) -> list[Package]:
    if reader.file(folder / CATALOGUE):
        return list(_listed_plugins(reader, folder))
    if reader.file(folder / "SKILL.md") and not reader.file(folder / PLUGIN_MANIFEST):
        return [_skill(folder)]
    if any(reader.locate(folder / name) for name in _PLUGIN_SIGNS):
        return [_plugin(reader, folder)]
    return [_skill(child) for child in reader.subfolders(folder) if reader.file(child / "SKILL.md")]


def _skill(folder: Path) -> Package:
    return Package("skill", folder.name, folder, folder / "SKILL.md")


def _plugin(reader: Reader, folder: Path) -> Package:
    names = strings((reader.apart().json_object(folder / PLUGIN_MANIFEST) or {}).get("name"))
    file = folder / PLUGIN_MANIFEST if reader.file(folder / PLUGIN_MANIFEST) else folder
    return Package("plugin", next(iter(names), folder.name), folder, file)


def _listed_plugins(reader: Reader, folder: Path) -> Iterator[Package]:
    catalogue = reader.json_object(folder / CATALOGUE) or {}
    marketplace = next(iter(strings(catalogue.get("name"))), folder.name)
    for entry in map(mapping, sequence(catalogue.get("plugins"))):
        if isinstance(entry.get("name"), str):
            yield Package("plugin", entry["name"], folder, folder / CATALOGUE, marketplace)


def _server(reader: Reader, file: Path) -> Iterator[Package]:
    """Take a whole JSON-RPC reply, its result, or the list of tools. `instructions` may be added beside `tools`."""
    data = reader.data(file)
    document = reader.attempt(file, lambda: load_json(data)) if data is not None else None
    reply = {"tools": document} if isinstance(document, list) else mapping(mapping(document).get("result", document))
    tools = reply.get("tools")
    if not isinstance(tools, list) or not all("inputSchema" in mapping(tool) for tool in tools):
        return
    if reply.get("nextCursor"):
        reader.error(file, "it holds only the first page of tools; put the tools of all pages in one list")
    offer = Offer("".join(strings(reply.get("instructions"))), False, list(map(OfferedTool.parse, tools)))
    name = next(iter(strings(mapping(reply.get("serverInfo")).get("name"))), file.name.partition(".")[0])
    yield Package("mcp", re.sub(r"[^\w-]", "_", name), file, file, offer=offer)
