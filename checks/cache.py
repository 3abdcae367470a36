"""Outlines, lowered code and surveys from earlier runs, keyed by content and by the version of our code."""

import os
import zlib
from contextlib import suppress
from hashlib import sha1
from importlib.util import find_spec
from pathlib import Path

import msgspec

from prefixlint import __version__
from prefixlint.core.findings import Finding

from .summaries import TemplateSummary

DIRECTORY_VARIABLE = "PREFIXLINT_CACHE_DIR"


class FileIndex(msgspec.Struct, array_like=True, gc=False):
    """All that is known of a file without parsing it again."""

    digest: bytes
    outline: bytes = b""
    words: bytes = b""
    seeds: dict[str, list[int]] = {}
    unit_sums: list[int] = []
    """A checksum of each unit with its surroundings."""
    error: str = ""
    skipped: str = ""
    unread_line: int = 0
    references: bytes = b""


class Ruling(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """One sink's word on a flow that other sinks may see too."""

    cause: str
    rank: int
    settles: str = ""
    """The place of a request that is wholly in view, and in which the flow costs nothing."""


class Proposal(msgspec.Struct, array_like=True, frozen=True):
    """A finding, unless a sink that knows more overrules it."""

    finding: Finding
    is_fixable: bool
    cause: str = ""
    """Empty if nothing can overrule it."""
    rank: int = 0
    passes: tuple[str, ...] = ()
    """The places on its way where a request could settle it."""


class FileUse(msgspec.Struct, array_like=True, gc=False):
    """What a survey read of one file, besides its outline."""

    is_whole: bool = False
    units: list[int] = []
    sought: list[bytes] = []


class Survey(msgspec.Struct, array_like=True):
    """What one group of files' sinks gave, and all that this depended on."""

    proposals: list[Proposal]
    rulings: list[Ruling]
    templates: list[TemplateSummary]
    matched: list[str]
    """The user's own sinks that a call was seen to match."""
    sinks: dict[str, int]
    cuts: dict[str, int]
    uses: dict[str, FileUse]
    texts: dict[str, bytes]
    """The digest of each template or settings file that was read."""
    words: list[bytes]
    """The words of which it asked which files hold them."""
    imports: list[tuple[str, str, str]] = []
    """Each importer's path, the module that it names, and the file that this meant."""
    effort: int = 0
    """How many units it read."""


Units = dict[str, dict[bytes, bytes]]
"""Lowered functions, by path and then by the digest of their text."""


class Contents(msgspec.Struct, array_like=True):
    files: dict[str, FileIndex] = {}
    units: Units = {}
    surveys: dict[str, Survey] = {}
    """By the paths of their group, one to a line."""
    circumstances: bytes = b""
    """A digest of what every survey depends on: the settings, the provider data, the packages and the data files."""


def digest(*parts: bytes) -> bytes:
    hashed = sha1(usedforsecurity=False)
    for part in parts:
        hashed.update(part)
    return hashed.digest()


def code_version() -> bytes:
    """Changes with any edit to this package or upgrade of a parser, so that a cache is never stale."""
    files = [path for pattern in ("*.py", "*.yaml") for path in Path(__file__).parent.rglob(pattern)]
    specs = filter(
        None, map(find_spec, ("libcst", "tree_sitter_python", "tree_sitter_typescript", "tree_sitter_javascript"))
    )
    files += [Path(spec.origin) for spec in specs if spec.origin]
    return repr((__version__, sorted((stat.st_mtime_ns, stat.st_size) for stat in map(os.stat, files)))).encode()


class Cache:
    """One file for each project. It is replaced whole, so two runs at once cannot corrupt it."""

    def __init__(self, root: Path, settings_key: bytes, *, is_enabled: bool) -> None:
        self.old = Contents()
        self._path = directory() / f"{digest(os.fsencode(root)).hex()}.msgpack" if is_enabled else None
        self._key = digest(code_version(), settings_key) if is_enabled else b""
        if self._path:
            with suppress(OSError, msgspec.MsgspecError):
                data = memoryview(self._path.read_bytes())
                if data[:24] == self._header(data[24:]):
                    self.old = msgspec.msgpack.decode(data[24:], type=Contents)

    def _header(self, body: bytes | memoryview) -> bytes:
        return self._key + zlib.crc32(body).to_bytes(4)

    def save(self, contents: Contents) -> None:
        if self._path is None or contents == self.old:
            return
        scratch = self._path.with_suffix(f".{os.getpid()}")
        with suppress(OSError, UnicodeEncodeError):  # a cache that cannot be written only costs time
            body = msgspec.msgpack.encode(contents)
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                with scratch.open("wb") as file:
                    file.writelines((self._header(body), body))
                scratch.replace(self._path)
            finally:
                scratch.unlink(missing_ok=True)


def directory() -> Path:
    if named := os.environ.get(DIRECTORY_VARIABLE):
        return Path(named, "check")
    from platformdirs import user_cache_path

    return user_cache_path("prefixlint") / "check"
