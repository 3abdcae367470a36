"""The index: counts of what cannot be read from the repository. It holds names, numbers and hashes, never text."""

import hashlib
import json
from pathlib import Path
from typing import Annotated

import msgspec

from prefixlint.core.documents import Unreadable, load_json
from prefixlint.core.tokens import TOKENIZER

from .files.documents import mapping
from .settings import require_version

LOCK_PATH = ".claude-code/floor.lock.json"
VERSION = 1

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

    def over(self, other: "Lock") -> "Lock":
        """Return these entries, and the other's where we have none."""
        return Lock(
            other.servers | self.servers,
            other.hooks | self.hooks,
            other.plugins | self.plugins,
            other.manifests | self.manifests,
        )


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def is_current_tokenizer(version: str | None) -> bool:
    return version in (None, TOKENIZER)


def personal_lock_path(root: Path) -> Path:
    """Personal servers and hooks are indexed outside the repository, where no commit can take them."""
    return Path.home() / ".claude-code" / "index" / f"{digest(str(root))}.lock.json"


def parse_lock(data: bytes, origin: str = LOCK_PATH) -> Lock:
    document = load_json(data)
    require_version(mapping(document).get("version", VERSION), VERSION, origin)
    try:
        return msgspec.convert(document, Lock)
    except msgspec.ValidationError as error:
        raise Unreadable(f"not an index: {error}") from None


def encode_lock(lock: Lock) -> bytes:
    document = {"version": VERSION, **msgspec.to_builtins(lock, order="deterministic")}
    return json.dumps(document, indent=2).encode() + b"\n"
