"""Go through requests in order and collect what breaks the cache."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

from prefixlint.core.providers import Providers
from prefixlint.traffic import markers
from prefixlint.traffic.conversations import Conversations
from prefixlint.traffic.misses import Miss, compare, shared_blocks
from prefixlint.traffic.request import Request

_ORDER_RULES = ("unstable-order", "unsorted-json")
_ONE_SHOT_RULES = ("volatile-time", "volatile-random", "identity-in-prefix", "breakpoint-misuse")


@dataclass
class _Turn:
    """What is known of a request's place in its conversation. Some of it shows only later."""

    stored: frozenset[int] = frozenset()
    opens: bool = True
    continued: bool = False
    rewrites: bool = False
    next_rewrites: bool = False


@dataclass
class Review:
    misses: list[Miss] = field(default_factory=list)
    requests: int = 0
    conversations: int = 0
    pairs: int = 0
    keys: set[str | None] = field(default_factory=set)


def review(requests: Iterable[Request], providers: Providers, *, consecutive: bool) -> Review:
    """With `consecutive`, each request follows the one before it; otherwise conversations may be interleaved."""
    reviewer = _Reviewer(providers, consecutive)
    for request in requests:
        reviewer.add(request)
    return reviewer.finish()


class _Reviewer:
    def __init__(self, providers: Providers, consecutive: bool) -> None:
        self.providers, self.consecutive = providers, consecutive
        self.result = Review()
        self.conversations = Conversations()
        self.turns: WeakKeyDictionary[Request, _Turn] = WeakKeyDictionary()
        self.last: Request | None = None

    def add(self, request: Request) -> None:
        result = self.result
        result.requests += 1
        result.keys.add(request.key_id)
        result.misses += markers.check_request(request, self.providers)
        self.turns[request] = _Turn()
        earlier = self.last if self.consecutive else self.conversations.predecessor(request)
        self.last = request
        if earlier is not None and earlier.key_id == request.key_id:
            result.pairs += 1
            result.misses += self._next_turn(earlier, request)
            return
        result.conversations += 1
        if not self.consecutive and (sibling := self.conversations.sibling(request)):
            result.pairs += 1
            misses = compare(sibling, request, self.providers)
            result.misses += (m for m in misses if m.tier != "messages" or "breakpoint" in m.cause.rule)

    def _next_turn(self, earlier: Request, later: Request) -> list[Miss]:
        before, turn = self.turns[earlier], self.turns[later]
        misses = compare(earlier, later, self.providers, before.stored)
        shared = shared_blocks(earlier, later)
        writes = earlier.writes(self.providers.model(earlier.model))[-4:]
        turn.stored = frozenset(index for index in (*before.stored, *writes) if index < shared)
        turn.opens = False
        turn.rewrites = any(miss.cause.rule == "history-rewrite" for miss in misses)
        before.continued |= len(later.blocks) > len(earlier.blocks)
        before.next_rewrites |= turn.rewrites
        if all(miss.cause.severity == "note" for miss in misses):
            misses += markers.check_turn(earlier, later, self.providers)
        return misses

    def finish(self) -> Review:
        return replace(self.result, misses=[kept for miss in self.result.misses if (kept := self._in_hindsight(miss))])

    def _in_hindsight(self, miss: Miss) -> Miss | None:
        turn, rule = self.turns[miss.later], miss.cause.rule
        if miss.earlier is None:
            grows = rule == "short-prefix" and miss.tier == "messages" and turn.continued
            return miss.as_note("it will be once the conversation is long enough") if grows else miss
        before = self.turns[miss.earlier]
        if turn.opens:
            return self._between_conversations(miss, one_shots=not (before.continued or turn.continued))
        if miss.harmless and miss.earlier.markers and not miss.later.has_history:
            return None  # after the last breakpoint of a one-shot call, where volatile text belongs
        once = not before.rewrites and not turn.next_rewrites and (turn.continued or not self.consecutive)
        if rule == "history-rewrite" and once and _shrinks(miss.earlier, miss.later):
            return miss.as_note("this looks like one compaction, which is worth its rebuild")
        return miss

    @staticmethod
    def _between_conversations(miss: Miss, one_shots: bool) -> Miss | None:
        rule = miss.cause.rule
        if miss.harmless or (rule == "breakpoint-misuse" and not one_shots) or miss.where == "prompt_cache_key":
            return None
        if rule in _ORDER_RULES or (one_shots and (rule in _ONE_SHOT_RULES or _only_tools_differ(miss))):
            return miss
        return miss.as_note("each conversation may keep its own cache, but the two cannot share one")


def _only_tools_differ(miss: Miss) -> bool:
    """Under one system text, another tool list is the same agent's and not another agent's."""
    assert miss.earlier is not None
    before, after = ([block.digest for block in request.tier("system")] for request in (miss.earlier, miss.later))
    return miss.tier == "tools" and bool(before) and before == after


def _shrinks(earlier: Request, later: Request) -> bool:
    before, after = (sum(block.size for block in request.tier("messages")) for request in (earlier, later))
    return 3 * after <= 2 * before
