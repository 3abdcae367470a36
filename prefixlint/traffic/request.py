"""A request as a cache sees it, whatever its format and whether or not its text is known."""

from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from typing import Literal

from prefixlint.core.prefixes import common_length as common_length
from prefixlint.core.providers import Model
from prefixlint.traffic.logs.exchange import Detail, Response

Api = Literal["anthropic", "openai-chat", "openai-responses", "bedrock", "gemini"]
Tier = Literal["tools", "system", "messages"]
Lifetime = Literal["5m", "1h"]
TIERS: tuple[Tier, ...] = ("tools", "system", "messages")

LONGEST_TEXT = 4 * 2**20
"""About a million tokens. A longer block is compared, but neither searched for causes nor tokenized."""
_PROVIDER_OF_API = {"anthropic": "anthropic", "openai-chat": "openai", "openai-responses": "openai"}


class NotARequest(ValueError):
    """The value is no request body that we can read."""


def digest(text: str, key: bytes = b"") -> str:
    return blake2b(text.encode(errors="surrogatepass"), key=key, digest_size=10).hexdigest()


@dataclass(slots=True)
class Block:
    """A tool, or one piece of system text or of a message. A fingerprint has `masks` in place of `text`."""

    tier: Tier
    where: str
    role: str
    kind: str
    digest: str
    size: int
    text: str | None = None
    name: str = ""
    marker: Lifetime | None = None
    """The lifetime of the cache breakpoint on this block."""
    media: bool = False
    """It holds an image or a file, whose tokens cannot be counted here."""
    masks: dict[str, str] = field(default_factory=dict)


@dataclass(eq=False)
class Request:
    api: Api
    model: str
    blocks: list[Block]
    options: dict[str, str] = field(default_factory=dict)
    """The parameters that take part in a cache key, where they differ from their defaults."""
    automatic: Lifetime | None = None
    """The lifetime of Anthropic's top-level marker."""
    explicit_only: bool = False
    server_history: bool = False
    """The provider holds the earlier turns, so `messages` is only the newest one."""
    key_id: str | None = None
    """Set on a fingerprint. Only requests with the same one can be compared."""
    conversation: str | None = None
    session: str | None = None
    """Unlike a conversation, a session can hold sub-agents and side calls."""
    previous_id: str = ""
    """The reply that a request with `server_history` continues."""
    host: str = ""
    time: float | None = None
    response: Response | None = None
    failed: bool = False
    dropped: tuple[Detail, ...] = ()
    """What the log did not record."""
    markers_assumed: bool = False
    recording: str = ""
    """The cassette or HAR file that holds it. Requests of different recordings are not compared."""
    path: str = ""
    line: int = 1
    label: str = ""

    def tier(self, tier: Tier) -> list[Block]:
        return [block for block in self.blocks if block.tier == tier]

    def start(self, tier: Tier) -> int:
        """The index at which a tier starts, or would."""
        earlier = TIERS[: TIERS.index(tier)]
        return next((i for i, block in enumerate(self.blocks) if block.tier not in earlier), len(self.blocks))

    @cached_property
    def newest_turn(self) -> int:
        """The index of the first block after the replayed history. A closing assistant turn is a prefill."""
        first, index = self.start("messages"), len(self.blocks)
        while index > first and self.blocks[index - 1].role == "assistant":
            index -= 1
        while index > first and self.blocks[index - 1].role != "assistant":
            index -= 1
        return index

    @property
    def has_history(self) -> bool:
        return self.newest_turn > self.start("messages")

    @cached_property
    def markers(self) -> list[int]:
        """The indices of the blocks that carry a breakpoint, the top-level one included."""
        marked = {index for index, block in enumerate(self.blocks) if block.marker}
        return sorted(marked | {len(self.blocks) - 1} if self.automatic and self.blocks else marked)

    def assume_markers(self) -> None:
        """Mark the ends of the shared part and of the messages, where a well-cached request has its breakpoints."""
        for index in {self.start("messages") - 1, len(self.blocks) - 1} - {-1}:
            self.blocks[index].marker = "5m"
        self.markers_assumed = True
        vars(self).pop("markers", None)

    def provider(self, model: Model) -> str:
        return model.provider or _PROVIDER_OF_API.get(self.api, self.api)

    def caching(self, model: Model) -> str:
        """An unknown model is taken to cache by itself, unless the request asks for it."""
        if self.explicit_only:
            return "opt-in"
        return model.caching or ("opt-in" if self.markers or self.api == "anthropic" else "prefix")

    def writes(self, model: Model) -> list[int]:
        """The indices of the blocks at whose end this request stores a cache entry."""
        caching = self.caching(model)
        if caching == "prefix":
            return list(range(len(self.blocks)))
        return self.markers if caching == "opt-in" or not self.blocks else [*self.markers, len(self.blocks) - 1]
