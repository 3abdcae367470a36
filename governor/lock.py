"""The index: counts of what cannot be read from the repository. It holds names, numbers and hashes, never text."""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec

from prefixlint.core.documents import Unreadable, load_json
from prefixlint.core.tokens import TOKENIZER

from .files.documents import mapping
from .settings import require_version

LOCK_PATH = ".claude-code/floor.lock.json"
VERSION = 1

_CONFLICT = re.compile(rb"^<{7}.*?\n(.*?)(?:^\|{7}.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*\n?", re.MULTILINE | re.DOTALL)

Count = Annotated[int, msgspec.Meta(ge=0, le=10**12)]


class Record(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel"):
    pass


class Entry(Record, frozen=True, kw_only=True):
    settings: str
    """A digest of the settings that were measured, before variables are filled in."""
    estimated_tokens: Count
    tokenizer_version: str = msgspec.field(name="tokenizer_version")


class Tool(Record, frozen=True):
    tokens: Count
    size: Count
    digest: str
    always_load: bool = False


class ServerEntry(Entry, frozen=True, kw_only=True):
    """`estimated_tokens` is the whole server with every schema loaded."""

    instruction_tokens: Count = 0
    resources: bool = False
    tools: dict[str, Tool] = {}


class HookEntry(Entry, frozen=True, kw_only=True):
    pass


class ManifestEntry(Entry, frozen=True, kw_only=True):
    pass


class Listed(Record, frozen=True):
    """A plugin's line in the client's list of skills or agents."""

    part: str
    tokens: Count
    label: str = ""
    width: Count = 0


class Member(Record, frozen=True):
    """A plugin's server or hook, which has an entry of its own."""

    settings: str
    always_load: bool = False


class Style(Record, frozen=True):
    tokens: Count
    forced: bool = False


class PluginEntry(Entry, frozen=True, kw_only=True):
    """`estimated_tokens` is that of its listed lines."""

    version: str = ""
    parts: tuple[str, ...] = ()
    listed: tuple[Listed, ...] = ()
    styles: dict[str, Style] = {}
    servers: dict[str, Member] = {}
    hooks: dict[str, Member] = {}


class Lock(Record, frozen=True):
    servers: dict[str, ServerEntry] = {}
    hooks: dict[str, HookEntry] = {}
    plugins: dict[str, PluginEntry] = {}
    manifests: dict[str, ManifestEntry] = {}
    client_servers: dict[str, ServerEntry] = {}
    """Servers as the clients other than Claude Code send them, under keys such as `gemini:db`."""
    documents: dict[str, Entry] = {}
    """Instructions that a client downloads, by the digest of their URL."""

    def over(self, other: "Lock") -> "Lock":
        """Return these entries, and the other's where we have none."""
        return Lock(**{name: getattr(other, name) | getattr(self, name) for name in self.__struct_fields__})


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def is_current_tokenizer(version: str | None) -> bool:
    return version in (None, TOKENIZER)


def personal_lock_path(root: Path) -> Path:
    """Personal servers and hooks are indexed outside the repository, where no commit can take them."""
    return Path.home() / ".claude-code" / "index" / f"{digest(str(root))}.lock.json"


def parse_lock(data: bytes, origin: str = LOCK_PATH) -> Lock:
    if _CONFLICT.search(data):
        raise Unreadable("it has an unresolved merge conflict")
    document = load_json(data)
    require_version(mapping(document).get("version", VERSION), VERSION, origin)
    try:
        return msgspec.convert(document, Lock)
    except msgspec.ValidationError as error:
        raise Unreadable(f"not an index: {error}") from None


def salvage_lock(*versions: bytes) -> Lock | None:
    """Return every entry that can be read from these versions of a file, and from both sides of a merge conflict.

    The first version to have an entry wins. None if no version can be read.
    """
    salvaged = None
    for text in (_CONFLICT.sub(side, version) for version in versions for side in (rb"\1", rb"\2")):
        with suppress(Unreadable):
            salvaged = (salvaged or Lock()).over(parse_lock(text))
    return salvaged


def encode_lock(lock: Lock) -> bytes:
    document = {"version": VERSION, **msgspec.to_builtins(lock, order="deterministic")}
    return json.dumps(document, indent=2).encode() + b"\n"
