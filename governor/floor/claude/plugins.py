"""Plugins, each charged with all that it brings: from its files where we may read them, else from the index."""

from dataclasses import replace
from pathlib import Path

from prefixlint.core.tokens import TOKENIZER

from ... import lock
from ...files.documents import mapping
from ...files.tree import EMPTY_SUBMODULE
from ...items import Item
from ..survey import Piece, Probe, Source, counted
from .agents import is_denied
from .hooks import Hook, add_hook
from .marketplaces import Location, declared_listing, declared_source, locate_plugin
from .plugin_files import Contents, read_contents
from .servers import Server, add_server, is_refused
from .settings import config_folder
from .skills import PLUGIN_MANIFEST, bare_entry
from .styles import Style
from .survey import ClaudeSurvey


def read_plugins(survey: ClaudeSurvey) -> list[Source]:
    enabled = survey.settings.table("enabledPlugins")
    sources = []
    for child in survey.reader.children(config_folder() / "skills") if survey.reader.personal else ():
        if survey.reader.file(child / PLUGIN_MANIFEST):
            plugin_id = f"{child.name}@skills-dir"
            item = survey.item("plugin", plugin_id, child / PLUGIN_MANIFEST, asleep=enabled.get(plugin_id) is False)
            sources.append(
                _source(survey, item, read_contents(survey, Location(child, {}, survey.reader), child.name), child)
            )
    for plugin_id, state in enabled.items():
        if not plugin_id.endswith(("@builtin", "@skills-dir")):
            item = survey.item("plugin", plugin_id, _declaring_file(survey, plugin_id), asleep=state is False)
            sources.append(_enabled_plugin(survey, item))
    return sources


def _declaring_file(survey: ClaudeSurvey, plugin_id: str) -> Path:
    layers = [layer for layer in survey.settings.layers if plugin_id in mapping(layer.values.get("enabledPlugins"))]
    return next((layer.path for layer in layers if survey.reader.scope(layer.path) == "shared"), layers[-1].path)


def _enabled_plugin(survey: ClaudeSurvey, item: Item) -> Source:
    search = replace(survey, reader=survey.reader.apart())
    location = locate_plugin(search, item.name)
    key = survey.index_key(item.name, survey.start)
    entry = survey.lock.plugins.get(key)
    survey.reader.remarks.update(search.reader.remarks)
    # A submodule that is not checked out is no fault where the index or an installed copy stands in for it.
    is_covered = entry is not None or location is not None
    survey.reader.errors.update(
        {e: None for e in search.reader.errors if not (is_covered and e.message == EMPTY_SUBMODULE)}
    )
    location = location and location._replace(reader=replace(survey.reader, personal=location.reader.personal))
    folder = location.folder if location else None
    contents = read_contents(survey, location, item.name.rpartition("@")[0]) if location else None
    in_repository = folder is not None and survey.reader.scope(folder) == "shared"
    # Only what CI cannot read needs an entry, and CI never sees a personal plugin.
    if contents is not None and (in_repository or item.scope == "personal"):
        return _source(survey, item, contents, folder)
    settings = lock.digest([declared_source(survey, item.name), declared_listing(survey, item.name)])
    fresh = _to_entry(contents, settings) if contents is not None else None
    source = _source(survey, item, contents or _from_entry(survey, entry), folder)
    source.probes.insert(0, Probe("plugins", key, item.id, item.path, item.scope, settings, entry, fresh=fresh))
    return source


def _source(survey: ClaudeSurvey, item: Item, contents: Contents, folder: Path | None) -> Source:
    settings = survey.settings
    source = Source(replace(item, parts=tuple(contents.parts), observable=bool(contents.parts)))
    for piece in contents.listed:
        if piece.section != "agents" or not is_denied(survey, piece.part.removeprefix("agent:")):
            source.pieces.append(piece)
    chosen = [style for style in contents.styles if style.forced or style.name == settings.value("outputStyle")]
    source.pieces += [replace(style.piece, part="forced" if style.forced else "") for style in chosen[:1]]
    for server in contents.servers:
        if not is_refused(settings, server):
            add_server(survey, source, server, survey.start, folder)
    for hook in contents.hooks:
        add_hook(survey, source, hook, folder)
    return source


def _to_entry(contents: Contents, settings: str) -> lock.PluginEntry:
    return lock.PluginEntry(
        settings=settings,
        estimated_tokens=sum(piece.tokens for piece in contents.listed),
        tokenizer_version=TOKENIZER,
        version=contents.version,
        parts=tuple(contents.parts),
        listed=tuple(map(_to_listed, contents.listed)),
        styles={style.name: lock.Style(style.piece.tokens, style.forced) for style in contents.styles},
        servers={server.name: lock.Member(server.settings, server.always_load) for server in contents.servers},
        hooks={hook.name: lock.Member(hook.settings) for hook in contents.hooks},
    )


def _to_listed(piece: Piece) -> lock.Listed:
    label = piece.short.text.removeprefix("- ").rstrip("\n") if piece.short else ""
    return lock.Listed(piece.part, piece.tokens, label, piece.width)


def _from_entry(survey: ClaudeSurvey, entry: lock.PluginEntry | None) -> Contents:
    if entry is None:
        return Contents()
    path = survey.reader.root / lock.LOCK_PATH
    return Contents(
        entry.version,
        list(entry.parts),
        [_from_listed(survey, listed) for listed in entry.listed],
        [Style(name, path, counted("style", s.tokens, f"style:{name}"), s.forced) for name, s in entry.styles.items()],
        [Server(name, server.settings, server.always_load, {}) for name, server in entry.servers.items()],
        [Hook(name, path, hook.settings, {}) for name, hook in entry.hooks.items()],
    )


def _from_listed(survey: ClaudeSurvey, listed: lock.Listed) -> Piece:
    if not listed.label:
        return counted("agents", listed.tokens, listed.part, part=listed.part)
    short = bare_entry(survey, listed.label)
    return counted("skills", listed.tokens, listed.part, part=listed.part, short=short, width=listed.width)
