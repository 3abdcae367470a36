"""How many tokens some blocks hold."""

from functools import lru_cache

from prefixlint.core import tokens
from prefixlint.core.providers import Model
from prefixlint.traffic.request import LONGEST_TEXT, Block

_BYTES_PER_TOKEN = 4
_FRAMING_TOKENS = 8
# Anthropic adds a system prompt of its own to a request that has tools.
_TOOL_PROMPT_TOKENS = 350


@lru_cache(maxsize=8192)
def count(text: str) -> int:
    if len(text) > LONGEST_TEXT:
        return len(text) // _BYTES_PER_TOKEN
    return tokens.count_or_estimate(text.encode(errors="replace").decode())


def total(blocks: list[Block]) -> int:
    """In `cl100k_base` where the text is known, else estimated from its length. Images and files add nothing."""
    return sum(block.size // _BYTES_PER_TOKEN if block.text is None else count(block.text) for block in blocks)


def provably_under(minimum: int, blocks: list[Block], model: Model) -> bool:
    size = sum(block.size for block in blocks)
    if any(block.media for block in blocks) or size > 20 * minimum:
        return False
    room = minimum - _FRAMING_TOKENS * len(blocks) - _TOOL_PROMPT_TOKENS * any(b.tier == "tools" for b in blocks)
    if size < room:  # no token is shorter than a byte
        return True
    countable = all(block.text is not None for block in blocks) and tokens.available()
    return countable and total(blocks) * model.token_ratio[1] < room
