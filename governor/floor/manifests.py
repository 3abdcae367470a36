"""Other agents' tools: manifest files in the repository, and URLs that the index has fetched."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from prefixlint.core import tokens as tokenizer
from prefixlint.core.documents import Unreadable, load_json, load_yaml

from ..files.documents import mapping
from ..items import Item
from ..lock import digest
from ..manifest import KEYS, InvalidManifest, Manifest, compact_json
from ..settings import SETTINGS_PATH
from .layout import Part
from .survey import Probe, Source, Survey, counted

_MAX_UNREAD_CHARACTERS = 200
"""Enough for a version and an author, and too little for a tool."""


def read_manifests(survey: Survey, patterns: Iterable[str]) -> Part:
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
    return Part(_merged(survey, sources))


def parse_manifests(data: bytes, name: str) -> list[Manifest]:
    """A file holds one manifest, a list of them, or an MCP server's saved `tools/list` reply."""
    document = load_json(data) if name.lower().endswith(".json") else load_yaml(data)
    if "jsonrpc" in mapping(document) and "tools" not in mapping(document.get("result")):
        raise Unreadable("not a manifest: it is a JSON-RPC message without a list of tools")
    reply = mapping(mapping(document).get("result", document))
    if "tools" in reply and (reply is not document or reply.keys().isdisjoint(("id", "name"))):
        document = {"id": PurePosixPath(name).stem, "tools": reply["tools"]}
    try:
        return [_whole(entry) for entry in (document if isinstance(document, list) else [document])]
    except InvalidManifest as error:
        raise Unreadable(f"not a manifest: {error}") from None


def _whole(entry: Any) -> Manifest:
    """Many files have an `id` or a `name`. Such a file must not pass as a manifest of a few tokens."""
    manifest = Manifest.parse(entry)
    unread = {key: value for key, value in entry.items() if key not in KEYS}
    has_tools = bool(manifest.tools) or isinstance(manifest.schema, dict)
    if unread and not has_tools and ("id" not in entry or len(compact_json(unread)) > _MAX_UNREAD_CHARACTERS):
        names = ", ".join(map(str, list(unread)[:5]))
        raise InvalidManifest(f'it has no "schema" or "tools", and its other keys would not be counted ({names})')
    return manifest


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
        exact = survey.piece("manifests", counted_text(manifest))
        piece = exact if tokenizer.available() else counted("manifests", estimate, item.id)
        sources.append(Source(item, [piece], manifest=manifest))
    return sources


def _remote(survey: Survey, url: str) -> list[Source]:
    settings = digest(url)
    indexed = {name: entry for name, entry in survey.lock.manifests.items() if entry.settings == settings}
    sources = []
    for name in indexed or [name_of_url(url)]:
        entry = indexed.get(name)
        item = Item(f"manifest:{name}", "manifest", name, SETTINGS_PATH, 0)
        probe = Probe("manifests", name, item.id, item.path, "shared", settings, entry, {"url": url})
        sources.append(Source(item, [counted("manifests", entry.estimated_tokens, item.id)] if entry else [], [probe]))
    return sources


def name_of_url(url: str) -> str:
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
