"""Go through requests in order and collect what breaks the cache."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from prefixlint.core.providers import Providers
from prefixlint.traffic import markers, verdicts
from prefixlint.traffic.causes import ORDER_RULES
from prefixlint.traffic.conversations import REMEMBERED_REQUESTS, Conversations
from prefixlint.traffic.misses import Context, Miss, compare, shared_blocks
from prefixlint.traffic.request import Request
from prefixlint.traffic.sizes import Meter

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
class Group:
    """All the misses that have one cause."""

    first: Miss
    count: int = 0
    tokens: int = 0
    cost: float | None = 0
    """None if a model has no price."""


@dataclass
class Review:
    groups: dict[tuple[str, ...], Group] = field(default_factory=dict)
    reads: list[verdicts.Read] = field(default_factory=list)
    requests: int = 0
    conversations: int = 0
    pairs: int = 0
    keys: set[str | None] = field(default_factory=set)
    dropped: set[str] = field(default_factory=set)
    continued: bool = False
    """Some conversation goes on past its first request."""

    def add(self, miss: Miss) -> None:
        # In a history the same fault strikes another block on each turn.
        place = miss.where if miss.tier == "system" or "[" not in miss.where else miss.tier
        cause = miss.cause
        key = (cause.rule, cause.severity, cause.help, place)
        group = self.groups.get(key) or self.groups.setdefault(key, Group(miss))
        group.count, group.tokens = group.count + 1, group.tokens + miss.tokens
        group.cost = None if group.cost is None or miss.cost is None else group.cost + miss.cost

    def failing(self) -> list[Miss]:
        return [group.first for group in self.groups.values() if group.first.cause.severity != "note"]


def review(
    requests: Iterable[Request],
    providers: Providers,
    *,
    consecutive: bool,
    minimums: bool = True,
    tokenize: bool = True,
) -> Review:
    """With `consecutive`, each request follows the one before it; otherwise conversations may be interleaved."""
    reviewer = _Reviewer(Context(providers, Meter(providers, tokenize=tokenize), minimums), consecutive)
    for request in requests:
        reviewer.add(request)
    return reviewer.finish()


class _Reviewer:
    def __init__(self, context: Context, consecutive: bool) -> None:
        self.context, self.consecutive = context, consecutive
        self.result = Review()
        self.conversations, self.recording = Conversations(), ""
        self.turns: WeakKeyDictionary[Request, _Turn] = WeakKeyDictionary()
        self.last: Request | None = None
        self.pending: deque[list[Miss]] = deque()
        """The misses of each request that a later one may still continue, which can change how they are judged."""

    def add(self, request: Request) -> None:
        result = self.result
        result.requests += 1
        result.keys.add(request.key_id)
        result.dropped.update(self._unchecked(request))
        self.turns[request] = _Turn()
        counters = verdicts.real_counters(request)
        is_cached = counters is not None and counters.read + counters.written > 0
        # A request that was answered from the cache, or written to it, was neither refused nor too short.
        misses = [] if is_cached else list(markers.check_request(request, self.context))
        if not request.failed:
            misses += self._against_earlier(request)
        self.pending.append(misses)
        if len(self.pending) > REMEMBERED_REQUESTS:
            self._settle()

    def _unchecked(self, request: Request) -> Iterable[str]:
        """Where the log drops the breakpoints, assume the usual ones, unless the reply shows that there were none."""
        if "breakpoints" not in request.dropped:
            return request.dropped
        if self.context.providers.model(request.model).caching != "opt-in":
            return (detail for detail in request.dropped if detail != "breakpoints")
        counters = verdicts.real_counters(request)
        if counters is None or counters.read or counters.written:
            request.assume_markers()
        return request.dropped

    def _against_earlier(self, request: Request) -> list[Miss]:
        if request.recording != self.recording:
            self.conversations, self.recording = Conversations(), request.recording
        earlier = self.last if self.consecutive else self.conversations.predecessor(request)
        self.last, misses, read = request, [], None
        if earlier is not None and earlier.key_id == request.key_id:
            misses = self._next_turn(earlier, request)
        else:
            self.result.conversations += 1
            if earlier := None if self.consecutive else self.conversations.sibling(request):
                misses = compare(earlier, request, self.context)
                misses = [miss for miss in misses if miss.tier != "messages" or "breakpoint" in miss.cause.rule]
        if earlier is not None:
            self.result.pairs += 1
            misses, read = verdicts.weigh(earlier, request, misses, self.context, self.turns[earlier].stored)
            self.result.reads += [read] if read else []
        if not any(miss.share for miss in misses) and (
            named := verdicts.diagnosed(earlier, request, read, self.context)
        ):
            self.result.add(named)
        return misses

    def _next_turn(self, earlier: Request, later: Request) -> list[Miss]:
        before, turn = self.turns[earlier], self.turns[later]
        misses = compare(earlier, later, self.context, before.stored)
        shared = shared_blocks(earlier, later)
        writes = earlier.writes(self.context.providers.model(earlier.model))[-4:]
        turn.stored = frozenset(index for index in (*before.stored, *writes) if index < shared)
        turn.opens = False
        turn.rewrites = any(miss.cause.rule == "history-rewrite" for miss in misses)
        before.continued |= len(later.blocks) > len(earlier.blocks) or later.server_history
        before.next_rewrites |= turn.rewrites
        self.result.continued |= before.continued
        if all(miss.cause.severity == "note" for miss in misses):
            misses += markers.check_turn(earlier, later, self.context)
        return misses

    def _settle(self) -> None:
        for miss in self.pending.popleft():
            if kept := self._in_hindsight(miss):
                self.result.add(kept)

    def finish(self) -> Review:
        while self.pending:
            self._settle()
        return self.result

    def _in_hindsight(self, miss: Miss) -> Miss | None:
        turn, rule = self.turns[miss.later], miss.cause.rule
        if miss.earlier is None:
            grows = rule == "short-prefix" and miss.tier == "messages" and turn.continued
            return miss.as_note("it will be cached once the conversation is long enough") if grows else miss
        before = self.turns[miss.earlier]
        if rule == "provider-miss" or (miss.read and miss.read.verdict == "hit"):
            return miss
        if turn.opens:
            return self._between_conversations(miss, one_shots=not (before.continued or turn.continued))
        if miss.harmless and miss.earlier.markers and not miss.later.has_history:
            return None  # after the last breakpoint of a one-shot call, where volatile text belongs
        once = not before.rewrites and not turn.next_rewrites and (turn.continued or not self.consecutive)
        if rule == "history-rewrite" and once and _shrinks(miss.earlier, miss.later):
            return miss.as_note("this looks like a one-time summary of the history, which is worth the miss")
        return miss

    @staticmethod
    def _between_conversations(miss: Miss, one_shots: bool) -> Miss | None:
        rule = miss.cause.rule
        if miss.harmless or (rule == "breakpoint-misuse" and not one_shots) or miss.where == "prompt_cache_key":
            return None
        if rule in ORDER_RULES or (one_shots and (rule in _ONE_SHOT_RULES or _only_tools_differ(miss))):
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
