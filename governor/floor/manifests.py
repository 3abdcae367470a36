"""Other agents' tools: manifest files in the repository, and URLs that the index has fetched."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from prefixlint.core.documents import Unreadable, load_json, load_yaml

from ..items import Item
from ..lock import digest
from ..manifest import InvalidManifest, Manifest
from ..settings import SETTINGS_PATH
from .survey import Probe, Source, Survey, counted


def read_manifests(survey: Survey, patterns: Iterable[str]) -> list[Source]:
    reader = survey.reader
    sources: list[Source] = []
    files: dict[Path | None, Path] = {}
    for pattern in dict.fromkeys(patterns):
        if pattern.startswith(("http://", "https://")):
            sources += _remote(survey, pattern)
            continue
        matches = reader.glob(pattern)
        if not matches:
            reader.remark(reader.root / SETTINGS_PATH, f"no manifest matches {pattern!r}")
        for path in matches:
            files.setdefault(reader.file(path), path)
    for path in files.values():
        sources += _local(survey, path)
    return _merged(survey, sources)


def parse_manifests(data: bytes, name: str) -> list[Manifest]:
    """A file holds one manifest or a list of them."""
    document = load_json(data) if name.lower().endswith(".json") else load_yaml(data)
    try:
        return [Manifest.parse(entry) for entry in (document if isinstance(document, list) else [document])]
    except InvalidManifest as error:
        raise Unreadable(f"not a manifest: {error}") from None


def counted_text(manifest: Manifest) -> str:
    return f"{manifest.render()}\n"


def _local(survey: Survey, path: Path) -> list[Source]:
    data = survey.reader.data(path)
    manifests = None if data is None else survey.reader.attempt(path, lambda: parse_manifests(data, path.name))
    sources = []
    for manifest in manifests or ():
        entry = survey.lock.manifests.get(manifest.id)
        estimate = manifest.estimate(entry.estimated_tokens if entry else manifest.formula_estimate(survey.count))
        item = survey.item("manifest", manifest.id, path, estimate=estimate)
        sources.append(Source(item, [survey.piece("manifests", counted_text(manifest))], manifest=manifest))
    return sources


def _remote(survey: Survey, url: str) -> list[Source]:
    settings = digest(url)
    indexed = {name: entry for name, entry in survey.lock.manifests.items() if entry.settings == settings}
    sources = []
    for name in indexed or [_name_of(url)]:
        entry = indexed.get(name)
        item = Item(f"manifest:{name}", "manifest", name, SETTINGS_PATH, 0)
        probe = Probe("manifests", name, item.id, item.path, "shared", settings, entry, {"url": url})
        sources.append(Source(item, [counted("manifests", entry.estimated_tokens, item.id)] if entry else [], [probe]))
    return sources


def _name_of(url: str) -> str:
    """Until it is fetched, a manifest goes by its file name."""
    try:
        return PurePosixPath(urlsplit(url).path).stem or digest(url)
    except ValueError:
        return digest(url)


def _merged(survey: Survey, sources: list[Source]) -> list[Source]:
    """Two manifests of one id are both paid for, so neither is dropped."""
    by_id: dict[str, Source] = {}
    for source in sources:
        first = by_id.setdefault(source.item.id, source)
        if first is not source:
            first.pieces += source.pieces
            first.probes += source.probes
            if first.manifest or source.manifest:
                message = f"the manifest id {source.item.name!r} is also used in {first.item.path}"
                survey.reader.error(survey.reader.root / source.item.path, message)
            first.manifest = None
    return list(by_id.values())
