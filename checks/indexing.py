"""What is worked out for every file, prompt or no prompt: its outline, its words and its seeds."""

from dataclasses import dataclass, field
from zlib import crc32

import msgspec

from .cache import FileIndex, digest
from .discovery import Discovery
from .frontends import Unreadable, frontend
from .frontends.limits import MAX_BUNDLE_BYTES, MAX_FILE_BYTES, refuse_large
from .index.project import File, surroundings
from .ir.nodes import NONE, Unit
from .models import Models
from .models.schema import ModelFile
from .requests.seeds import Seeder

_WORD_BYTES = bytes(byte if byte > 127 or chr(byte).isalnum() or chr(byte) == "_" else 32 for byte in range(256))


def _size_limit(path: str) -> int:
    return MAX_BUNDLE_BYTES if path.endswith("js") else MAX_FILE_BYTES


def read_bytes(discovery: Discovery, path: str) -> bytes:
    try:
        return discovery.read(path, _size_limit(path))
    except OSError as error:
        raise Unreadable(f"cannot be read: {error.strerror}") from None


def normalised(data: bytes, language: str) -> bytes:
    if b"\0" in data and not frontend(language).is_text_despite_nul(data):
        raise Unreadable("holds NUL bytes, so it is binary or UTF-16; save it as UTF-8")
    try:
        return frontend(language).decode(data).encode()
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise Unreadable(f"cannot be decoded: {error}") from None


def _without_comments(source: bytes, comments: list[tuple[int, int]]) -> bytes:
    """Comments become spaces, apart from our own directives."""
    code = bytearray(source)
    for start, end in comments:
        if source.find(b"prefixlint", start, end) < 0:
            code[start:end] = b" " * (end - start)
    return bytes(code)


def unit_key(file: File, unit: Unit) -> bytes:
    """All that lowering depends on. The suffix picks the grammar."""
    source, suffix = file.unrecorded_source, file.path.rpartition(".")[2]
    margin = source[source.rfind(b"\n", 0, unit.start) + 1 : unit.start]
    return digest(f"{suffix}{unit.owner == NONE}{unit.binds}".encode(), margin, source[unit.start : unit.end])


@dataclass
class Indexer:
    discovery: Discovery
    own_models: ModelFile
    _seeders: dict[str, Seeder] = field(default_factory=dict)

    def __call__(self, batch: list[tuple[str, str]]) -> list[FileIndex]:
        return [self.index(path, language) for path, language in batch]

    def index(self, path: str, language: str) -> FileIndex:
        data = b""
        try:
            data = read_bytes(self.discovery, path)
            if kind := frontend(language).generated_kind(path, data):
                return FileIndex(digest(data), skipped=kind)
            refuse_large(len(data), _size_limit(path))
            source = normalised(data, language)
            outline = frontend(language).outline(path, source)
        except Unreadable as error:
            return FileIndex(digest(data), error=str(error))
        except RecursionError:
            return FileIndex(digest(data), error="blocks are nested too deeply")
        code, references = _without_comments(source, outline.comments), msgspec.msgpack.encode(outline.references)
        outline.references, outline.comments = {}, []  # the outline is what every reader of the file depends on
        words = set(code.translate(_WORD_BYTES).split())
        joined = b" %b " % b" ".join(sorted(words))
        if language not in self._seeders:
            self._seeders[language] = Seeder(Models.of(language, self.own_models), language)
        seeds = self._seeders[language].seeds(File(path, language, lambda: code, lambda: outline, joined), words)
        sums = [crc32(source[surroundings(unit)], unit.end - unit.start) for unit in outline.units]
        return FileIndex(
            digest(data),
            msgspec.msgpack.encode(outline),
            joined,
            seeds,
            sums,
            unread_line=outline.unread_line,
            references=references,
        )
