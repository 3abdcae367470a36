"""Within one conversation: what each request should have read from the cache, and why it did not."""

from itertools import pairwise

from prefixlint.traffic.usage.records import RebuildCause, Reply

FIVE_MINUTES, HOUR = 300, 3600
_OTHER_PROVIDERS_LIFETIME = 1800
# Automatic caches round down to a block, and a marker may stop short of the last turn.
_SMALLEST_LOSS = 1024
_SMALLEST_SHARE = 0.1


def trace_conversation(replies: list[Reply]) -> None:
    if not replies:
        return
    first = replies[0]
    first.first, first.floor, first.long_lived = True, first.prompt, first.written_long > 0
    for before, reply in pairwise(replies):
        reply.floor = first.floor
        reply.long_lived = reply.written_long > 0 if reply.written else before.long_lived
        if before.time is not None and reply.time is not None:
            reply.gap = reply.time - before.time if reply.time > before.time else 0
        cached = before.read + before.written
        if cached <= reply.read:
            continue
        lost = min(cached, reply.prompt) - reply.read
        if lost >= _SMALLEST_LOSS and (lost >= _SMALLEST_SHARE * cached or reply.compacted):
            reply.lost, reply.cause = lost, _cause(before, reply)


def _cause(before: Reply, reply: Reply) -> RebuildCause:
    if before.model != reply.model:
        return "model switch"
    if reply.compacted:
        return "compaction"
    if "claude" in reply.model:
        lifetime = HOUR if before.long_lived else FIVE_MINUTES
    else:
        lifetime = 12 * HOUR if before.long_lived else _OTHER_PROVIDERS_LIFETIME
    if reply.gap is not None and reply.gap > lifetime:
        return "expiry"
    return "compaction" if 2 * reply.prompt < before.prompt else "changed prefix"
