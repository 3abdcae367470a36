"""Brings the index and the surveys up to date, doing again only what an edit can have changed."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from posixpath import dirname

import msgspec

from prefixlint.core import providers
from prefixlint.core.parallel import shared_out

from .cache import Cache, Contents, FileIndex, digest
from .discovery import Discovery
from .exchange import temporary_exchange
from .frontends import Unreadable, frontend
from .index.project import Project
from .indexing import Indexer, read_bytes
from .loading import Loader
from .settings import Settings
from .staleness import still_true
from .surveying import Surveyed, Surveyor

Progress = Callable[[int, int], None]
_FILES_PER_BATCH = 16
_FILES_WORTH_SHARING = 40
_FILES_PER_SURVEY = 16
_EFFORT_PER_SEED = 10


def refreshed(
    discovery: Discovery, settings: Settings, use_cache: bool, progress: Progress
) -> tuple[Project, Contents, dict[str, str]]:
    """The project, all that is known of it, and why any file could not be read."""
    cache = Cache(discovery.root, msgspec.msgpack.encode(settings.own_models), is_enabled=use_cache)
    old, facts = cache.old, providers.load(discovery.root)
    files = _index(discovery, Indexer(discovery, settings.own_models), old.files, progress)
    loader = Loader(discovery, discovery.sources, frozenset(discovery.all_paths), files, old.units)
    layout = sorted(path for path in discovery.all_paths if path not in files or path.endswith("__init__.py"))
    circumstances = digest(repr((settings, facts, layout)).encode(errors="replace"))
    changed = {path for path, index in files.items() if index != old.files.get(path)}
    surveys = still_true(old, loader, changed) if circumstances == old.circumstances else {}
    units = {
        path: loader.surviving_units(path) if path in changed else dict(lowered)
        for path, lowered in old.units.items()
        if path in files
    }

    groups = {"\n".join(paths): paths for paths in _groups(discovery, files)}
    stale = [paths for name, paths in groups.items() if name not in surveys]
    # The largest go first, so that no process is left alone with one at the end.
    stale.sort(key=lambda paths: _expected_effort(paths, old, files), reverse=True)
    errors: dict[str, str] = {}
    for count, (paths, surveyed) in enumerate(_surveyed(Surveyor(loader, settings, facts), stale), 1):
        surveys["\n".join(paths)] = surveyed.survey
        errors |= surveyed.errors
        for home, lowered in surveyed.units.items():
            units.setdefault(home, {}).update(lowered)
        progress(count, len(stale))

    # A fault shows only to the first survey that meets it, so none is trusted until it is mended.
    contents = Contents(files, units, {name: surveys[name] for name in groups}, b"" if errors else circumstances)
    cache.save(contents)
    return loader.project, contents, errors | {path: index.error for path, index in files.items() if index.error}


def _expected_effort(paths: list[str], old: Contents, files: dict[str, FileIndex]) -> int:
    if survey := old.surveys.get("\n".join(paths)):
        return survey.effort
    return _EFFORT_PER_SEED * sum(len(units) for path in paths for units in files[path].seeds.values())


def _surveyed(surveyor: Surveyor, groups: list[list[str]]) -> Iterator[tuple[list[str], Surveyed]]:
    if len(groups) < 2:
        yield from ((paths, surveyor(paths)) for paths in groups)
        return
    with temporary_exchange() as surveyor.loader.exchange:
        yield from shared_out(surveyor, groups)


def _index(
    discovery: Discovery, indexer: Indexer, old: dict[str, FileIndex], progress: Progress
) -> dict[str, FileIndex]:
    def is_current(path: str) -> bool:
        with suppress(Unreadable):
            return path in old and not old[path].error and digest(read_bytes(discovery, path)) == old[path].digest
        return False

    stale = [source for source in discovery.sources.items() if not is_current(source[0])]
    batches = [stale[start : start + _FILES_PER_BATCH] for start in range(0, len(stale), _FILES_PER_BATCH)]
    new: dict[str, FileIndex] = {}
    for batch, indexes in shared_out(indexer, batches, is_worth_it=len(stale) >= _FILES_WORTH_SHARING):
        new |= {path: index for (path, _), index in zip(batch, indexes, strict=True)}
        # While the others go on indexing. Those that are forked later then start with the parser loaded.
        for language in {language for path, language in batch if new[path].seeds and not old}:
            frontend(language).load_lowering()
        progress(len(new), len(stale))
    return {path: new.get(path) or old[path] for path in discovery.sources}


def _groups(discovery: Discovery, files: dict[str, FileIndex]) -> Iterator[list[str]]:
    """Files in one folder tend to reach the same code, which one walk need read only once."""
    folders: dict[tuple[str, str], list[str]] = {}
    for path, language in discovery.sources.items():
        if files[path].seeds:
            folders.setdefault((dirname(path), language), []).append(path)
    for paths in folders.values():
        yield from (paths[start : start + _FILES_PER_SURVEY] for start in range(0, len(paths), _FILES_PER_SURVEY))
