"""Faults in where a request puts its breakpoints."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from prefixlint.traffic.causes import Cause, Change
from prefixlint.traffic.misses import Context, Miss, shared_blocks
from prefixlint.traffic.request import Block, Request

_MARKER_NAMES = ("cache_control", "cachePoint", "prompt_cache_breakpoint")


def check_request(request: Request, context: Context) -> Iterator[Miss]:
    """What one request shows by itself."""
    providers = context.providers
    model = providers.model(request.model)
    if not request.markers or request.markers_assumed or request.caching(model) == "prefix":
        return
    if request.provider(model) in ("anthropic", "bedrock"):
        for index, what, remedy in _refusals(request, providers.max_breakpoints):
            cause = Cause("breakpoint-misuse", "error", f"the API refuses this request: {what}", remedy)
            yield _at(request, index, cause)
    # An early marker under the minimum is free, so only the last one counts.
    last = request.writes(model)[-1]
    if context.meter.is_under_minimum(request.blocks[: last + 1], model):
        what = (
            f"the marked prefix is under the {model.minimum_tokens:,} tokens that {model.id} needs, so it is not cached"
        )
        cause = Cause("short-prefix", "warning", what, "move the breakpoint to a later block, or remove it")
        miss = _at(request, last, cause)
        grows = request.blocks[last].tier == "messages" and request.has_history
        yield miss.as_note("it will be cached once the conversation is long enough") if grows else miss


def _refusals(request: Request, limit: int) -> Iterator[tuple[int, str, str]]:
    marked = [(index, block.marker) for index, block in enumerate(request.blocks) if block.marker]
    last = len(request.blocks) - 1
    if request.automatic:
        if request.blocks[last].marker not in (None, request.automatic):
            yield last, "the last block's `ttl` differs from the top-level one", "give both the same `ttl`"
        marked.append((last, request.automatic))
    if len(marked) > limit:
        what = f"it has {len(marked)} breakpoints, and the limit is {limit}"
        yield marked[limit][0], what, "remove the old breakpoint when you add one to a new turn"
    for (first, earlier), (index, later) in pairwise(marked):
        if (earlier, later) == ("5m", "1h") and first != index:
            yield index, "a 1h breakpoint follows a 5m one", "put every 1h breakpoint ahead of the 5m ones"
    for index, block in enumerate(request.blocks):
        if block.marker and (block.kind.endswith("thinking") or block.size == 0):
            yield (
                index,
                "a thinking block or an empty text carries a breakpoint",
                "move the breakpoint to the block next to it",
            )


def check_turn(earlier: Request, later: Request, context: Context) -> Iterator[Miss]:
    """Whether a request that keeps the earlier one's prefix can also find it."""
    providers, meter = context.providers, context.meter
    model = providers.model(later.model)
    if (
        later.caching(model) != "opt-in"
        or later.server_history
        or "breakpoints" in later.dropped
        or later.markers_assumed
    ):
        return
    shared = shared_blocks(earlier, later)
    if not later.markers:
        if (tokens := meter.total(later.blocks[:shared])) >= (model.minimum_tokens or providers.lowest_minimum()):
            cause = Cause(
                "missing-breakpoint",
                "note",
                "a long prefix is sent again with no breakpoint",
                "add a breakpoint at its end",
            )
            yield replace(_at(later, shared - 1, cause), remark=f"about {tokens:,} tokens could be read from a cache")
        return
    if (
        later.provider(model) not in ("anthropic", "bedrock")
        or not earlier.markers
        or (written := earlier.markers[-1]) >= shared
    ):
        return
    reader = next((marker for marker in later.markers if marker >= written), None)
    on_bedrock = later.api == "bedrock" or model.host == "bedrock" or later.host.startswith("bedrock")
    if reader is None or (distance := _positions(later.blocks[written : reader + 1], on_bedrock)) < providers.lookback:
        return
    kept = max((marker for marker in earlier.markers if marker in later.markers), default=-1)
    tokens = meter.total(later.blocks[kept + 1 : written + 1])
    what = f"the breakpoint is {distance} positions past the last cache write; the limit is {providers.lookback}"
    cause = Cause("lookback-overrun", "warning", what, "keep a second breakpoint where the last request had its own")
    share = tokens / (meter.total(later.blocks[: written + 1]) or 1)
    miss = replace(_at(later, reader, cause), earlier=earlier, tokens=tokens, share=share)
    miss.cost = meter.extra_cost(later, tokens)
    # Public measurements have seen a hit at 20 on the Claude API, and at 21 on Bedrock.
    yield (
        miss
        if distance > providers.lookback + on_bedrock
        else miss.as_note("at this distance the cache may still be read")
    )


def _positions(blocks: list[Block], on_bedrock: bool) -> int:
    """The positions from the first block to the last. The Claude API counts parallel calls, or results, as one."""
    kinds = [blocks[0].kind, *(block.kind for block in blocks[1:] if block.kind != "fields")]
    merged = () if on_bedrock else ("tool_use", "tool_result")
    return sum(not (before == kind and kind in merged) for before, kind in pairwise(kinds))


def _at(request: Request, index: int, cause: Cause) -> Miss:
    block = request.blocks[index]
    return Miss(Change(cause), None, request, block.tier, block.where, names=_MARKER_NAMES)
