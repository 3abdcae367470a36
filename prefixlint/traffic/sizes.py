"""How many tokens some blocks hold, and what it costs to lose them."""

from functools import cache

from prefixlint.core import tokens
from prefixlint.core.providers import Model, Providers
from prefixlint.traffic.request import LONGEST_TEXT, Block, Request

_BYTES_PER_TOKEN = 4
_FRAMING_TOKENS = 8
# Anthropic adds a system prompt of its own to a request that has tools.
_TOOL_PROMPT_TOKENS = 350
_EXACT_BYTES = 2 * 2**20
_REMEMBERED_BLOCKS = 100_000


class Meter:
    """Counts in `cl100k_base`. Tokenizing is slow, so after the first megabytes it scales by what it has counted."""

    def __init__(self, providers: Providers, *, tokenize: bool = True) -> None:
        """Without `tokenize` it estimates, and never loads the vocabulary, which may need a download."""
        self._tokenize = tokenize
        self._schedule = cache(lambda name: providers.model(name).schedule())
        self._counts: dict[str, int] = {}
        self._density: dict[tuple[str, str], float] = {}
        self._budget = _EXACT_BYTES

    def total(self, blocks: list[Block]) -> int:
        """A fingerprint's blocks are estimated from their length. Images and files add nothing."""
        return sum(map(self._count, blocks))

    def _count(self, block: Block) -> int:
        if (known := self._counts.get(block.digest)) is not None:
            return known
        if block.text is None or not self._tokenize or not 0 < block.size <= LONGEST_TEXT:
            return block.size // _BYTES_PER_TOKEN
        kind = (block.role, block.kind) if block.tier == "messages" else (block.tier, block.where)
        if kind in self._density and (self._budget <= 0 or len(self._counts) >= _REMEMBERED_BLOCKS):
            return round(block.size * self._density[kind])
        count = self._counts[block.digest] = tokens.count_or_estimate(block.text.encode(errors="replace").decode())
        self._density[kind] = count / block.size
        self._budget -= block.size + 100
        return count

    def is_under_minimum(self, blocks: list[Block], model: Model, otherwise: int = 0) -> bool:
        """Whether the blocks are too short to be cached, even at the most tokens that the model may count.

        `otherwise` stands in for the minimum of a model that has none on record.
        """
        minimum, size = model.minimum_tokens or otherwise, sum(block.size for block in blocks)
        if not minimum or size > 20 * minimum or any(block.media for block in blocks):
            return False
        room = minimum - _FRAMING_TOKENS * len(blocks) - _TOOL_PROMPT_TOKENS * any(b.tier == "tools" for b in blocks)
        if size < room:  # no token is shorter than a byte
            return True
        countable = self._tokenize and all(block.text is not None for block in blocks) and tokens.available()
        return countable and self.total(blocks) * model.token_ratio[1] < room

    def extra_cost(self, request: Request, lost: int) -> float | None:
        """What writing the tokens again costs more than reading them, in US dollars."""
        if (schedule := self._schedule(request.model)) is None:
            return None
        length = request.response.counters.prompt if request.response else self.total(request.blocks)
        prices = schedule.at(length, request.time)
        long_lived = "1h" in (request.automatic, *(request.blocks[index].marker for index in request.markers[-1:]))
        return lost * (prices.writing(long_lived) - prices.read) / 1e6
