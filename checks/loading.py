"""Builds the project from the files on disk and the cache, on all cores when that pays."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import msgspec

from prefixlint.core.findings import FileError
from prefixlint.core.siblings import claim_names

from .cache import Cache, Contents, FileIndex, digest
from .discovery import Discovery
from .flow.ir import Function, Outline, Unit
from .flow.project import File, Project
from .frontends import Resolver, Unreadable, frontend
from .frontends.limits import MAX_FILE_BYTES
from .indexing import Indexer, normalised, read_bytes, unit_key
from .models.schema import ModelFile

Progress = Callable[[int, int], None]
_FILES_WORTH_A_POOL = 40
_MOST_WORKERS = 8
_decode_outline = msgspec.msgpack.Decoder(Outline).decode
_decode_functions = msgspec.msgpack.Decoder(list[Function]).decode


class Loader:
    def __init__(self, discovery: Discovery, own_models: ModelFile, *, use_cache: bool) -> None:
        self.discovery, self.root = discovery, discovery.root
        self.errors: dict[str, FileError] = {error.path: error for error in discovery.errors}
        self.partly_read: dict[str, int] = {}
        """The first line of each file with syntax that its parser does not know."""
        self._indexer = Indexer(self.root, own_models)
        self._cache = Cache(self.root, msgspec.msgpack.encode(own_models), is_enabled=use_cache)
        self._contents = Contents()
        self._paths = frozenset(discovery.all_paths)
        self._resolvers: dict[str, Resolver] = {}

    def project(self, progress: Progress) -> Project:
        files, stale = self._contents.files, []
        for path, language in self.discovery.sources.items():
            known = self._cache.old.files.get(path)
            if known and not known.error and self._is_current(path, known):
                files[path] = known
            else:
                stale.append((path, language))
        for done, ((path, _), index) in enumerate(zip(stale, self._indexed(stale), strict=True), 1):
            files[path] = index
            progress(done, len(stale))
        return Project(self.root, self._files(), self._paths, self._lower, self._resolve, self._read)

    def save(self) -> None:
        self._cache.save(self._contents)

    def _is_current(self, path: str, known: FileIndex) -> bool:
        with suppress(Unreadable):
            return digest(read_bytes(self.root / path)) == known.digest
        return False

    def _indexed(self, stale: list[tuple[str, str]]) -> Iterator[FileIndex]:
        workers = min(os.cpu_count() or 1, _MOST_WORKERS)
        if workers == 1 or len(stale) < _FILES_WORTH_A_POOL:
            yield from (self._indexer.index(*job) for job in stale)
            return
        from concurrent.futures import ProcessPoolExecutor

        pool = ProcessPoolExecutor(workers, initializer=claim_names)
        try:
            batches = [stale[start : start + 32] for start in range(0, len(stale), 32)]
            for batch in pool.map(
                partial(_index_batch, self.root, msgspec.msgpack.encode(self._indexer.own_models)), batches
            ):
                yield from batch
        finally:
            pool.shutdown(cancel_futures=True)

    def _files(self) -> Iterator[File]:
        for path, language in self.discovery.sources.items():
            index = self._contents.files[path]
            if index.error:
                self.errors[path] = FileError(path, index.error)
            elif index.skipped:
                self.discovery.skipped[index.skipped] += 1
            else:
                if index.unread_line:
                    self.partly_read[path] = index.unread_line
                load_source = partial(self._source, path, language, index.digest)
                yield File(
                    path, language, load_source, partial(_decode_outline, index.outline), index.words, index.seeds
                )

    def _source(self, path: str, language: str, expected: bytes) -> bytes:
        data = read_bytes(self.root / path)
        if digest(data) != expected:
            raise OSError(f"{path} changed while it was being checked; run again")
        return normalised(data, language)

    def _lower(self, file: File, unit: Unit) -> list[Function]:
        key = unit_key(file.language, file.source, unit)
        if encoded := self._contents.units.get(key) or self._cache.old.units.get(key):
            self._contents.units[key] = encoded
            return _decode_functions(encoded)
        try:
            functions = frontend(file.language).lower(file.path, file.source, unit)
        except Unreadable as error:
            self.errors.setdefault(file.path, FileError(file.path, str(error)))
            return []
        self._contents.units[key] = msgspec.msgpack.encode(functions)
        return functions

    def _resolve(self, importer: File, module: str) -> str | None:
        language = importer.language
        if language == "text":
            return None
        if language not in self._resolvers:
            self._resolvers[language] = frontend(language).resolver(self.root.name, self._paths, self._read)
        try:
            return self._resolvers[language](importer.path, module)
        except Unreadable as error:
            self.errors.setdefault(importer.path, FileError(importer.path, f"its imports cannot be followed: {error}"))
            return None

    def _read(self, path: str) -> str | None:
        """The text of a project file such as a template; None if it cannot be had."""
        with suppress(OSError):
            if path in self._paths and (self.root / path).stat().st_size <= MAX_FILE_BYTES:
                return (self.root / path).read_text("utf-8-sig", "replace")
        return None


@cache
def _worker_indexer(root: Path, own_models: bytes) -> Indexer:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent alone answers Ctrl-C
    return Indexer(root, msgspec.msgpack.decode(own_models, type=ModelFile))


def _index_batch(root: Path, own_models: bytes, jobs: list[tuple[str, str]]) -> list[FileIndex]:
    return [_worker_indexer(root, own_models).index(*job) for job in jobs]
