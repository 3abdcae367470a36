"""Within one conversation: what each request should have read from the cache, and why it did not."""

from itertools import pairwise

from prefixlint.core.providers import Model, Providers
from prefixlint.traffic.expectations import is_shortfall, lifetime, stored_tokens
from prefixlint.traffic.usage.records import RebuildCause, Reply

_DIAGNOSED: dict[str, RebuildCause] = {"model_changed": "model switch", "context_compacted": "compaction"}


def trace_conversation(replies: list[Reply], providers: Providers, *, is_linked: bool) -> None:
    """Without `is_linked` the replies are unrelated, and only the provider's own diagnosis can show a rebuild."""
    if replies and is_linked:
        first = replies[0]
        first.first, first.floor, first.long_lived = True, first.prompt, first.written_long > 0
        for before, reply in pairwise(replies):
            reply.floor = first.floor
            reply.long_lived = reply.written_long > 0 if reply.written else before.long_lived
            if before.time is not None and reply.time is not None:
                reply.gap = reply.time - before.time if reply.time > before.time else 0
            if not 0 < before.read + before.written <= reply.read or not before.written:
                _compare(before, reply, providers.model(before.model))
    for reply in replies:
        if reply.miss_reason and (lost := reply.lost or min(reply.missed, reply.prompt - reply.read)):
            reply.lost, reply.cause = lost, _DIAGNOSED.get(reply.miss_reason, "changed prefix")


def _compare(before: Reply, reply: Reply, model: Model) -> None:
    if not (before.reported and reply.reported) or (before.is_sum and reply.read):
        return
    cached = stored_tokens(model, before.prompt, before.read, before.written - before.overlap)
    is_off = not cached and not reply.read and not reply.written and before.prompt >= (model.minimum_tokens or 0)
    expected = min(before.prompt if is_off else cached, reply.prompt)
    if is_shortfall(model, expected, reply.read, 0 if reply.compacted else cached):
        reply.lost, reply.cause = expected - reply.read, "caching off" if is_off else _cause(before, reply, model)


def _cause(before: Reply, reply: Reply, model: Model) -> RebuildCause:
    if before.model != reply.model:
        return "model switch"
    if reply.compacted:
        return "compaction"
    if reply.gap is not None and reply.gap > lifetime(model, before.long_lived):
        return "expiry"
    return "compaction" if 2 * reply.prompt < before.prompt else "changed prefix"
