"""Hold our prediction against the provider's counters and its own diagnosis, which have the last word."""

from dataclasses import replace
from typing import Literal, NamedTuple

from prefixlint.traffic import causes
from prefixlint.traffic.causes import Cause, Change
from prefixlint.traffic.expectations import is_shortfall, lifetime, stored_tokens
from prefixlint.traffic.logs.counters import Counters
from prefixlint.traffic.misses import Context, Miss, shared_share
from prefixlint.traffic.request import Request, Tier

EXPIRY = Cause(
    "provider-miss",
    "note",
    "the request kept its prefix, but the cache entry had expired",
    "use the longer cache lifetime if such pauses are common; `prefixlint usage` says whether it would cost less",
)
UNEXPLAINED = Cause(
    "provider-miss",
    "note",
    "the request kept its prefix, but the provider did not read it from the cache",
    "look for requests sent at the same moment, a changed header, or a gateway that routes to several accounts",
)
_PARAMETER = causes.MODEL._replace(help="keep this parameter the same for the whole conversation")
_DIAGNOSES: dict[str, tuple[Cause, Tier]] = {
    "model_changed": (causes.MODEL, "tools"),
    "tools_changed": (causes.TOOLS, "tools"),
    "system_changed": (causes.STATE, "system"),
    "prompt_cache_key_changed": (causes.RANDOM._replace(help="use one key per user or per conversation"), "tools"),
    "text_format_changed": (causes.SECTION._replace(help=_PARAMETER.help), "system"),
    "reasoning_effort_changed": (_PARAMETER, "system"),
    "verbosity_changed": (_PARAMETER, "system"),
    "service_tier_changed": (_PARAMETER, "tools"),
    "messages_changed": (causes.HISTORY, "messages"),
    "input_changed": (causes.HISTORY, "messages"),
    "context_compacted": (
        causes.HISTORY._replace(severity="note", help="compacting the history rebuilds the cache once"),
        "messages",
    ),
}
# An automatic cache stores whole blocks of tokens, so it never reads quite all of a prompt.
_ROUNDING = 256
_MOST_BYTES_PER_TOKEN = 12


class Read(NamedTuple):
    """Token counts as the provider counts them."""

    earlier: str
    later: str
    stored: int
    predicted: int
    actual: int
    verdict: Literal["hit", "request", "expiry", "provider"]
    """A hit, or what the miss is put down to."""


def real_counters(request: Request) -> Counters | None:
    """None if there is no reply, if it is silent about the cache, or if it is a mock's, with made-up counters."""
    if request.response is None or not (counters := request.response.counters).reported:
        return None
    size = sum(
        block.size
        for block in request.blocks
        if not block.media and "thinking" not in block.kind and block.kind != "reasoning"
    )
    return counters if counters.prompt * _MOST_BYTES_PER_TOKEN >= size else None


def weigh(
    earlier: Request, later: Request, misses: list[Miss], context: Context, entries: frozenset[int]
) -> tuple[list[Miss], Read | None]:
    """The misses that stand in the light of both replies. `entries` holds the writes of still earlier turns."""
    if (before := real_counters(earlier)) is None or (after := real_counters(later)) is None:
        return misses, None
    assert earlier.response is not None and later.response is not None
    model = context.providers.model(earlier.model)
    stored = stored_tokens(model, before.prompt, before.read, before.written - before.overlap)
    is_mock = before == after and before.read and len(later.blocks) > len(earlier.blocks)  # a longer prompt counts more
    if not stored or is_mock:
        return misses, None
    if earlier.response.is_sum:
        stored = min(stored, after.prompt)
    losses = [miss for miss in misses if miss.share]
    share = 1 - max(miss.share for miss in losses) if losses else shared_share(earlier, later, model, entries)
    predicted = min(round(stored * share), after.prompt)
    predicted *= predicted >= (model.minimum_tokens or 0) or predicted == stored
    read = Read(earlier.label, later.label, stored, predicted, after.read, "hit")
    if after.read and after.read >= stored - _ROUNDING * (earlier.caching(model) == "prefix"):
        return [_despite_hit(miss, read) for miss in losses], read
    if losses:
        read, lost = read._replace(verdict="request"), max(min(stored, after.prompt) - after.read, 0)
        # The counters give one loss for the pair, which belongs to the change that cost most.
        worst = max(losses, key=lambda miss: miss.share)
        measured = replace(worst, tokens=lost, cost=context.meter.extra_cost(later, lost), read=read)
        return [measured if miss is worst else miss for miss in misses], read
    if later.response.miss_reason:
        return misses, read._replace(verdict="request")
    if (earlier.response.is_sum and after.read) or not is_shortfall(model, predicted, after.read, stored):
        return misses, read if after.read else None
    is_long = before.written_long > 0 or "1h" in (earlier.automatic, *(block.marker for block in earlier.blocks))
    expired = earlier.time and later.time and later.time - earlier.time > lifetime(model, is_long)
    read, lost = read._replace(verdict="expiry" if expired else "provider"), predicted - after.read
    cause, cost = EXPIRY if expired else UNEXPLAINED, context.meter.extra_cost(later, lost)
    if later.dropped and not expired:
        cause = cause._replace(
            what="the provider did not read the prefix, and the log shows no change that explains it"
        )
    return [*misses, Miss(Change(cause), earlier, later, "tools", "the reply", lost, cost, read=read)], read


def _despite_hit(miss: Miss, read: Read) -> Miss:
    miss = replace(miss, tokens=0, cost=0, read=read)
    if miss.cause.rule in causes.ORDER_RULES:  # there are few orders, so a hit does not show that this one is harmless
        return replace(miss, remark="this order seems to have been cached before, but each new order is a cache miss")
    return miss.as_note("the provider read all that was stored, so nothing was lost in this run")


def diagnosed(earlier: Request | None, later: Request, read: Read | None, context: Context) -> Miss | None:
    """The miss that the provider names itself, for a request in which we found none."""
    response = later.response
    if response is None or not response.miss_reason or (read and read.verdict == "hit"):
        return None
    reason = response.miss_reason if response.miss_reason in _DIAGNOSES else "a change of an unknown kind"
    cause, tier = _DIAGNOSES.get(reason, (causes.STATE, "system"))
    cause = cause._replace(what=f"the provider reports {reason}")
    if tier == "messages" and not later.has_history:  # a new question differs from the last one by design
        cause = cause._replace(severity="note")
    lost = response.missed_tokens
    return Miss(
        Change(cause), earlier, later, tier, f"the {tier}", lost, context.meter.extra_cost(later, lost), read=read
    )
