"""Where an enabled plugin's files are: in a directory marketplace, or in the client's cache."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ...files.documents import mapping, sequence, strings
from ...files.reader import Reader, join
from .settings import config_folder
from .survey import ClaudeSurvey

_CATALOGUE = ".claude-plugin/marketplace.json"


class Location(NamedTuple):
    folder: Path
    listing: dict[str, Any]
    """The plugin's entry in its marketplace, which can add to its own manifest."""
    reader: Reader
    is_marketplace_root: bool = False


def declared_source(survey: ClaudeSurvey, plugin_id: str) -> dict[str, Any]:
    declared = survey.settings.table("extraKnownMarketplaces").get(plugin_id.rpartition("@")[2])
    return mapping(mapping(declared).get("source"))


def declared_listing(survey: ClaudeSurvey, plugin_id: str) -> dict[str, Any]:
    """Return the plugin's entry in a marketplace that the repository holds."""
    shared = replace(survey.reader.apart(), personal=False)
    return _listing(shared, _local_folder(survey, declared_source(survey, plugin_id)), plugin_id)[0]


def locate_plugin(survey: ClaudeSurvey, plugin_id: str) -> Location | None:
    marketplace = _local_folder(survey, declared_source(survey, plugin_id))
    found = _in_marketplace(survey.reader, marketplace, plugin_id)
    if found or not survey.installed_plugins:
        return found
    reader = replace(survey.reader, personal=True)
    known = reader.json_object(config_folder() / "plugins/known_marketplaces.json") or {}
    record = mapping(known.get(plugin_id.rpartition("@")[2]))
    marketplace = marketplace or _local_folder(survey, mapping(record.get("source")))
    if found := _in_marketplace(reader, marketplace, plugin_id):
        return found
    clone = next(map(Path, strings(record.get("installLocation"))), None)
    cached = _install_path(reader, plugin_id)
    if cached is None:
        return _in_marketplace(reader, clone, plugin_id)
    listing = _listing(reader, marketplace or clone, plugin_id)[0]
    return Location(cached, listing, reader, listing.get("source") in (".", "./"))


def _local_folder(survey: ClaudeSurvey, source: dict[str, Any]) -> Path | None:
    if source.get("source") not in ("directory", "file") or not isinstance(source.get("path"), str):
        return None
    path = join(survey.start, source["path"].replace("\\", "/"))
    return path if source["source"] == "directory" else path.parent.parent


def _listing(reader: Reader, marketplace: Path | None, plugin_id: str) -> tuple[dict[str, Any], str]:
    catalogue = (reader.json_object(marketplace / _CATALOGUE) if marketplace else None) or {}
    entries = map(mapping, sequence(catalogue.get("plugins")))
    listing = next((entry for entry in entries if entry.get("name") == plugin_id.rpartition("@")[0]), {})
    return listing, next(iter(strings(mapping(catalogue.get("metadata")).get("pluginRoot"))), ".")


def _in_marketplace(reader: Reader, marketplace: Path | None, plugin_id: str) -> Location | None:
    listing, plugin_root = _listing(reader, marketplace, plugin_id)
    source = listing.get("source")
    if marketplace is None or not isinstance(source, str):
        return None
    folder = join(marketplace, source if source.startswith(".") else f"{plugin_root}/{source}")
    return Location(folder, listing, reader, folder == marketplace) if reader.children(folder) else None


def _install_path(reader: Reader, plugin_id: str) -> Path | None:
    installed = reader.json_object(config_folder() / "plugins/installed_plugins.json") or {}
    found = mapping(installed.get("plugins")).get(plugin_id)
    records = [mapping(record) for record in sequence(found) or [found]]
    records.sort(key=lambda record: (record.get("projectPath") != str(reader.root), record.get("scope") != "user"))
    paths = (Path(path) for record in records for path in strings(record.get("installPath")))
    return next((path for path in paths if path.is_absolute() and reader.folder(path)), None)
