"""Builds the project from its index, and reads and lowers its parts as the walk asks for them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from io import BytesIO, TextIOWrapper

import msgspec

from .cache import FileIndex, Units, digest
from .discovery import Discovery
from .exchange import Exchange
from .frontends import Resolver, Unreadable, frontend
from .frontends.limits import MAX_FILE_BYTES, refuse_prompt_file
from .index.project import File, Project
from .index.reading import Reading
from .indexing import normalised, read_bytes, unit_key
from .ir.nodes import Function, Outline, Unit

_decode_outline = msgspec.msgpack.Decoder(Outline).decode
_decode_references = msgspec.msgpack.Decoder(dict[str, list[int]]).decode
_decode_functions = msgspec.msgpack.Decoder(list[Function]).decode


@dataclass
class Loader:
    discovery: Discovery
    sources: dict[str, str]
    all_paths: frozenset[str]
    index: dict[str, FileIndex]
    old_units: Units
    exchange: Exchange | None = None
    units: Units = field(default_factory=dict)
    """What is not in `old_units`."""
    errors: dict[str, str] = field(default_factory=dict)
    text_digests: dict[str, bytes] = field(default_factory=dict)
    import_settings: set[str] = field(default_factory=set)
    """The files, such as a tsconfig.json, that say what imports mean."""
    _resolvers: dict[str, Resolver] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, object]:
        """A process that starts afresh builds its own project."""
        return {name: value for name, value in vars(self).items() if name != "project"}

    @cached_property
    def project(self) -> Project:
        reading = Reading()
        files = self._files(reading)
        return Project(
            self.discovery.root, files, self.all_paths, self._lower, self._resolve, self._read_prompt_file, reading
        )

    def surviving_units(self, path: str) -> dict[bytes, bytes]:
        """The old lowered units that an edited file still holds."""
        file, old = self.project.files.get(path), self.old_units[path]
        keys = [unit_key(file, unit) for unit in file.outline.units] if file else []
        return {key: old[key] for key in keys if key in old}

    def read_text(self, path: str) -> str | None:
        """The text of a project file such as a template; None if it cannot be had."""
        text = None
        with suppress(OSError):
            if path in self.all_paths and len(data := self.discovery.read(path, MAX_FILE_BYTES)) <= MAX_FILE_BYTES:
                text = TextIOWrapper(BytesIO(data), "utf-8-sig", "replace").read()
        self.text_digests[path] = b"" if text is None else digest(text.encode())
        return text

    def text_digest(self, path: str) -> bytes:
        if path not in self.text_digests:
            self.read_text(path)
        return self.text_digests[path]

    def _files(self, reading: Reading) -> Iterator[File]:
        for path, language in self.sources.items():
            index = self.index[path]
            if not index.error and not index.skipped:
                load_source = partial(self._source, path, language, index.digest)
                load_outline = partial(_decode_outline, index.outline)
                yield File(
                    path,
                    language,
                    load_source,
                    load_outline,
                    index.words,
                    index.seeds,
                    reading,
                    partial(_decode_references, index.references),
                )

    def _source(self, path: str, language: str, expected: bytes) -> bytes:
        data = read_bytes(self.discovery, path)
        if digest(data) != expected:
            raise OSError(f"{path} changed while it was being checked; run again")
        return normalised(data, language)

    def _lower(self, file: File, unit: Unit) -> list[Function]:
        key = unit_key(file, unit)
        if encoded := self.old_units.get(file.path, {}).get(key):
            return _decode_functions(encoded)
        if encoded := self.exchange.get(key) if self.exchange else b"":
            functions = _decode_functions(encoded)
        else:
            try:
                functions = frontend(file.language).lower(file.path, file.unrecorded_source, unit)
            except Unreadable as error:
                self.errors.setdefault(file.path, str(error))
                return []
            encoded = msgspec.msgpack.encode(functions)
            if self.exchange:
                self.exchange.put(key, encoded)
        self.units.setdefault(file.path, {})[key] = encoded
        return functions

    def _resolve(self, importer: File, module: str) -> str | None:
        language = importer.language
        if language == "text":
            return None
        if language not in self._resolvers:
            self._resolvers[language] = frontend(language).resolver(
                self.discovery.root.name, self.all_paths, self._read_setting
            )
        try:
            return self._resolvers[language](importer.path, module)
        except Unreadable as error:
            self.errors.setdefault(importer.path, f"its imports cannot be followed: {error}")
            return None

    def _read_prompt_file(self, path: str) -> str | None:
        text = self.read_text(path)
        try:
            if path in self.all_paths:
                refuse_prompt_file(path, read_bytes(self.discovery, path))
        except Unreadable as error:
            self.errors.setdefault(path, str(error))
            return None
        return text

    def _read_setting(self, path: str) -> str | None:
        self.import_settings.add(path)
        return self.read_text(path)
