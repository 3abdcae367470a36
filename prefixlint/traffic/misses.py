"""Compare two requests: where they part, and what the cache loses by it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from prefixlint.core.providers import Model, Providers
from prefixlint.traffic import causes
from prefixlint.traffic.causes import Cause, Change
from prefixlint.traffic.options import OPTIONS
from prefixlint.traffic.request import TIERS, Block, Request, Tier, common_length
from prefixlint.traffic.sizes import Meter
from prefixlint.traffic.texts import common_prefix

if TYPE_CHECKING:
    from prefixlint.traffic.verdicts import Read

SOLE_MARKER = Cause(
    "breakpoint-misuse",
    "warning",
    "the only breakpoint is on a question that changes, so every request writes the cache and none reads it",
    "put a breakpoint at the end of the shared part",
)
NO_SHARED_ENTRY = Cause(
    "missing-breakpoint",
    "note",
    "the question changes, and this model caches the shared prefix only together with the question",
    "put a `prompt_cache_breakpoint` at the end of the shared part",
)
_TOO_SHORT = 512
"""Tokens, for a model with no minimum on record. It is the lowest minimum of those that have one."""


@dataclass(frozen=True)
class Context:
    providers: Providers
    meter: Meter
    minimums: bool = True
    """A change to a prompt that is too short to be cached loses nothing. Tests use short prompts, and turn this off."""


@dataclass(slots=True)
class Miss:
    change: Change
    earlier: Request | None
    later: Request
    tier: Tier
    where: str
    tokens: int = 0
    """Stored by the earlier request, and not readable by the later one."""
    cost: float | None = None
    remark: str = ""
    names: tuple[str, ...] = ()
    """Words by which the source code may name what changed, the most telling first."""
    harmless: bool = False
    """It is a note only because nothing was cached."""
    share: float = 0
    """The part of the earlier request's stored text that is lost."""
    read: "Read | None" = None

    @property
    def cause(self) -> Cause:
        return self.change.cause

    def as_note(self, remark: str) -> "Miss":
        return replace(self, change=self.change._replace(cause=self.cause._replace(severity="note")), remark=remark)


def compare(earlier: Request, later: Request, context: Context, stored: frozenset[int] = frozenset()) -> list[Miss]:
    """The first change that fails, after any notes ahead of it. `stored` holds the writes of still earlier turns."""
    comparison = _Comparison(earlier, later, context, stored)
    found = []
    for miss in comparison.misses():
        found.append(miss)
        if miss.cause.severity != "note":
            break
    return found


def shared_blocks(earlier: Request, later: Request) -> int:
    return common_length([block.digest for block in earlier.blocks], [block.digest for block in later.blocks])


def shared_share(earlier: Request, later: Request, model: Model, stored: frozenset[int]) -> float:
    """The part of the earlier request's stored text that the later one can read, if no parameter changed."""
    writes, shared = earlier.writes(model), shared_blocks(earlier, later)
    if later.server_history or not writes or shared > writes[-1]:
        return 1
    kept = max((write for write in (*stored, *writes) if write < shared), default=-1)
    size = _size(earlier.blocks[: kept + 1])
    if earlier.caching(model) == "prefix" and shared < len(later.blocks):
        size += common_prefix(earlier.blocks[shared].text or "", later.blocks[shared].text or "")
    return size / (_size(earlier.blocks[: writes[-1] + 1]) or 1)


def _size(blocks: list[Block]) -> int:
    return sum([block.size for block in blocks])


class _Comparison:
    def __init__(self, earlier: Request, later: Request, context: Context, stored: frozenset[int]) -> None:
        self.earlier, self.later, self.context = earlier, later, context
        self.old_model, self.model = context.providers.model(earlier.model), context.providers.model(later.model)
        self.caching = earlier.caching(self.old_model)
        self.writes = earlier.writes(self.old_model)
        self.stored = stored | set(self.writes)

    def misses(self) -> Iterator[Miss]:
        earlier, later = self.earlier, self.later
        if earlier.model and later.model and not self.old_model.shares_cache_with(self.model):
            change = Change(causes.MODEL, earlier.model, later.model)
            yield self._miss(change, "tools", "model", 0, (later.model, earlier.model))
        elif earlier.host and later.host and earlier.host != later.host:
            cause = causes.MODEL._replace(what="the request goes to another host, which has a cache of its own")
            yield self._miss(Change(cause), "tools", "host", 0, ())
        for tier in TIERS:
            if earlier.options != later.options:
                yield from self._options(tier)
            if tier != "messages" or not (earlier.server_history or later.server_history):
                yield from self._blocks(tier)

    def _options(self, tier: Tier) -> Iterator[Miss]:
        provider = self.later.provider(self.model)
        if provider == "bedrock":  # an inference profile hides its model, which is most often Claude
            provider = "anthropic"
        for name, option in OPTIONS.items():
            old, new = self.earlier.options.get(name), self.later.options.get(name)
            if old != new and option.loses.get(provider) == tier:
                cause = Cause(option.rule, "warning", "a parameter in the cache key changes", option.help)
                change = Change(cause) if self.later.key_id else Change(cause, old or "(default)", new or "(default)")
                keys = tuple(path.rpartition(".")[2] for path in option.paths)
                miss = self._miss(change, tier, name, self.earlier.start(tier), keys)
                yield miss if option.avoidable else replace(miss.as_note(option.help), harmless=False)

    def _blocks(self, tier: Tier) -> Iterator[Miss]:
        old, new, first = self.earlier.tier(tier), self.later.tier(tier), self.earlier.start(tier)
        if tier == "system" and (self.earlier.server_history or self.later.server_history):
            # The server keeps developer messages as history. Only `instructions` or `system` is sent each time.
            old, new = ([b for b in blocks if not b.where.startswith(("input", "messages"))] for blocks in (old, new))
        # Turns may be appended or taken back, but a longer or shorter tier ahead of them moves all that follows.
        for index in range(min(len(old), len(new)) if tier == "messages" else max(len(old), len(new))):
            pair = old[index : index + 1] + new[index : index + 1]
            if len(pair) == 2 and pair[0].digest == pair[1].digest:
                continue
            change = causes.of_tier(tier, old, new, index)
            names = _tool_names(old, new, index) if tier == "tools" and not self.later.key_id else ()
            miss = self._miss(change, tier, pair[0].where, first + index, names)
            if judged := self._in_messages(miss, change, first + index) if tier == "messages" else miss:
                yield judged
            if change.cause is not causes.DATE:
                return

    def _in_messages(self, miss: Miss, change: Change, index: int) -> Miss | None:
        earlier, later = self.earlier, self.later
        if index < earlier.newest_turn:
            if miss.harmless and self.writes and index > self.writes[-1]:
                remark = "the history has no breakpoint, and adding one would not help while this text changes"
                return replace(miss, change=change, harmless=False, remark=remark)
            return miss
        in_later = index - earlier.start("messages") + later.start("messages")
        if in_later >= later.newest_turn:
            return self._new_question(miss, index)
        if miss.harmless:
            return None
        if self.caching == "prefix" and self._drops_a_reminder(miss, index):
            return miss.as_note("only the end of the last turn is lost")
        return miss

    def _drops_a_reminder(self, miss: Miss, index: int) -> bool:
        old, new = miss.change.old, miss.change.new
        if self.earlier.blocks[index].kind == "tool_result":
            return False
        return index > self.earlier.newest_turn or bool(old and new and new in old)

    def _new_question(self, miss: Miss, index: int) -> Miss | None:
        earlier = self.earlier
        if miss.harmless or self.caching == "prefix" or earlier.has_history:
            return None
        if any(index <= marker < len(earlier.blocks) - 1 for marker in earlier.markers):  # a marked document
            cause = causes.STATE if miss.cause.rule == "history-rewrite" else miss.cause
            return replace(miss, change=miss.change._replace(cause=cause))
        if index == 0 or any(marker < index for marker in earlier.markers):
            return None
        shared = self.context.meter.total(earlier.blocks[:index])
        cause = SOLE_MARKER if self.caching == "opt-in" else NO_SHARED_ENTRY
        if cause is NO_SHARED_ENTRY and shared < (self.model.minimum_tokens or 0):
            return None
        cost = self.context.meter.extra_cost(self.later, shared)
        return replace(miss, change=Change(cause), tokens=shared, cost=cost, names=("cache_control",))

    def _miss(self, change: Change, tier: Tier, where: str, index: int, names: tuple[str, ...]) -> Miss:
        """A change ahead of, or in, the earlier request's block at `index`."""
        miss = Miss(change, self.earlier, self.later, tier, where, names=names)
        end = max(self.writes, default=-1)
        if index > end and not (self.caching == "prefix" and self.later.server_history):
            why = "it follows the last breakpoint" if self.writes else "the request has no breakpoint"
            return replace(miss.as_note(f"no cache is lost, as {why}"), harmless=True)
        blocks, meter = self.earlier.blocks[: end + 1], self.context.meter
        is_automatic = self.caching != "opt-in" and not (self.earlier.server_history or self.later.server_history)
        if is_automatic and self.context.minimums and meter.is_under_minimum(blocks, self.old_model, _TOO_SHORT):
            why = "the prompt is too short to be cached"
            return replace(miss.as_note(f"no cache is lost, as {why}"), harmless=True)
        kept = max((write for write in self.stored if write < index), default=-1)
        lost = blocks[kept + 1 :]
        miss.tokens, size = meter.total(lost), _size(lost)
        if self.caching == "prefix" and change.offset and lost:  # the text ahead of the change is still read
            ahead = min(change.offset / len(change.old or " "), 1)
            miss.tokens, size = miss.tokens - round(meter.total(lost[:1]) * ahead), size - round(lost[0].size * ahead)
        if self.old_model.tools_after_system and self.caching == "prefix" and tier == "system":
            tools = self.earlier.tier("tools")
            miss.tokens, size = miss.tokens + meter.total(tools), size + _size(tools)
        miss.cost, miss.share = meter.extra_cost(self.later, miss.tokens), min(max(size, 1) / (_size(blocks) or 1), 1)
        return miss


def _tool_names(old: list[Block], new: list[Block], index: int) -> tuple[str, ...]:
    odd = {block.name for block in old} ^ {block.name for block in new}
    return tuple(sorted(odd)) or tuple(blocks[index].name for blocks in (old, new) if index < len(blocks))
