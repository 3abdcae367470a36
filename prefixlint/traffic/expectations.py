"""What the counters of one reply lead us to expect of the next."""

from prefixlint.core.providers import Model

FIVE_MINUTES, HOUR = 300, 3600
_OTHER_PROVIDERS_LIFETIME = 1800
# A breakpoint may stop short of the last turn, and an automatic cache stores at intervals of up to 2,048 tokens.
_SMALLEST_LOSS = 1024
_LONGEST_INTERVAL = 2048
_SMALLEST_SHARE = 0.1


def stored_tokens(model: Model, prompt: int, read: int, written: int) -> int:
    """How much of a prompt is in the cache after its request. An automatic cache stores it all and reports no write."""
    if written or model.caching in ("opt-in", "breakpoints") or (model.caching is None and read):
        return read + written
    return prompt if prompt >= (model.minimum_tokens or 0) else 0


def is_shortfall(model: Model, expected: int, read: int, stored: int) -> bool:
    """Whether a request read so much less than expected that rounding cannot explain it."""
    smallest = _LONGEST_INTERVAL if read and model.caching == "prefix" else _SMALLEST_LOSS
    return expected - read >= max(smallest, _SMALLEST_SHARE * stored)


def lifetime(model: Model, long_lived: bool) -> int:
    """The seconds for which an unused entry is sure to last."""
    if model.provider == "anthropic" or "claude" in model.name:
        return HOUR if long_lived else FIVE_MINUTES
    return 12 * HOUR if long_lived else _OTHER_PROVIDERS_LIFETIME
