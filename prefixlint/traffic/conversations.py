"""Find, in a log of interleaved requests, the one that each request follows."""

from collections import deque
from dataclasses import dataclass

from prefixlint.traffic.causes import alike
from prefixlint.traffic.request import Request, common_length
from prefixlint.traffic.texts import common_prefix, differing_parts

REMEMBERED_REQUESTS = 2000
_CANDIDATES = 64
_REMEMBERED_PREFIXES = 32
_SIMILAR = 0.9
_LONG_DIFFERENCE = 1000
_LENGTH_OF_VALUES = 32
"""How much clocks and ids can change the length of a text that is otherwise only reordered."""


@dataclass(eq=False)
class _Seen:
    request: Request
    number: int
    prefix: tuple[str, ...]
    messages: list[str]
    newest: int

    @property
    def anchors(self) -> set[str]:
        """What a later turn would replay: the newest turn, or the end of the history if that turn is edited."""
        request = self.request
        named = {f"conversation {request.conversation}"} if request.conversation else set()
        named |= {f"reply {request.response.id}"} if request.response and request.response.id else set()
        return named | set(self.messages[max(self.newest - 1, 0) :])


class Conversations:
    def __init__(self) -> None:
        self._recent: deque[_Seen] = deque()
        self._by_anchor: dict[str, deque[_Seen]] = {}
        self._openers: dict[tuple[str, ...], Request] = {}
        self._count = 0

    def predecessor(self, request: Request) -> Request | None:
        """Remember the request, and return the turn before it. None means that it opens a conversation."""
        self._count += 1
        first = request.start("messages")
        digests = [block.digest for block in request.blocks]
        seen = _Seen(request, self._count, _prefix(request), digests[first:], request.newest_turn - first)
        scored = [(score, other) for other in self._candidates(seen) if (score := _kinship(other, seen))]
        self._remember(seen)
        return max(scored, key=lambda pair: pair[0])[1].request if scored else None

    def sibling(self, opener: Request) -> Request | None:
        """The latest other conversation's first request that has, or nearly has, the same tools and system text."""
        prefix = _prefix(opener)
        found = self._openers.pop(prefix, None)
        if found is None:
            found = next((other for other in reversed(self._openers.values()) if _similar(other, opener)), None)
        self._openers[prefix] = opener
        if len(self._openers) > _REMEMBERED_PREFIXES:
            del self._openers[next(iter(self._openers))]
        return found

    def _candidates(self, seen: _Seen) -> set[_Seen]:
        found: set[_Seen] = set()
        for anchor in (
            f"reply {seen.request.previous_id}",
            f"conversation {seen.request.conversation}",
            *reversed(seen.messages),
        ):
            holders = self._by_anchor.get(anchor, ())
            found.update(holders[-back] for back in range(1, min(len(holders), _CANDIDATES // 4) + 1))
            if len(found) >= _CANDIDATES:
                break
        return found

    def _remember(self, seen: _Seen) -> None:
        self._recent.append(seen)
        for anchor in seen.anchors:
            self._by_anchor.setdefault(anchor, deque()).append(seen)
        if len(self._recent) > REMEMBERED_REQUESTS:
            for anchor in self._recent.popleft().anchors:
                self._by_anchor[anchor].popleft()
                if not self._by_anchor[anchor]:
                    del self._by_anchor[anchor]


def _prefix(request: Request) -> tuple[str, ...]:
    return (request.model, request.key_id or "", *(b.digest for b in request.blocks if b.tier != "messages"))


def _kinship(old: _Seen, new: _Seen) -> tuple[int, ...] | None:
    """How well `new` continues `old`, or None if it does not."""
    was, now = old.request, new.request
    for ours, theirs in ((was.session, now.session), (was.conversation, now.conversation)):
        if ours and theirs and ours != theirs:
            return None
    if was.key_id != now.key_id:
        return None
    if now.previous_id and was.response and was.response.id == now.previous_id:
        return (2**32, old.number)
    if was.conversation and now.conversation:
        return (2**31, old.number)
    if not new.newest:
        return None
    replayed = new.messages[: new.newest]
    common = common_length(old.messages, new.messages)
    shared = len(set(replayed).intersection(old.messages))
    same_prefix = old.prefix == new.prefix
    appended = common == len(old.messages) < len(new.messages)
    last_turn_changed = 0 < old.newest <= common and (same_prefix or new.newest > old.newest)
    # Two conversations can share a greeting or a "go on", so an edited history must keep more than that.
    start = old.messages.index(replayed[0]) if replayed[0] in old.messages else 0
    slid = start > 0 and old.messages[start:] == replayed[: len(old.messages) - start]
    edited = old.messages[-1] in replayed and shared >= 2 and 2 * shared >= min(len(old.messages), len(replayed))
    if not (appended or last_turn_changed or (slid and (same_prefix or shared >= 2)) or edited):
        return None
    # An evaluation sends the same turns to several models or agents, so the nearest prefix settles a tie.
    in_common = len(set(old.prefix).intersection(new.prefix))
    return (shared, appended, same_prefix, was.model == now.model, in_common, old.number)


def _similar(old: Request, new: Request) -> bool:
    """The same agent's prompt, as far as that can be told."""
    if (old.model, old.key_id) != (new.model, new.key_id):
        return False
    if (system := [b.digest for b in old.tier("system")]) and system == [b.digest for b in new.tier("system")]:
        return True
    was, now = (sorted(request.tier("tools"), key=lambda b: b.name) + request.tier("system") for request in (old, new))
    changed = [(a, b) for a, b in zip(was, now, strict=True) if a.digest != b.digest] if len(was) == len(now) else []
    size = max(sum(block.size for block in blocks) for blocks in (was, now))
    if min(sum(block.size for block in blocks) for blocks in (was, now)) < size / 2:
        return False
    if not old.key_id:
        sides = zip(*changed, strict=True) if changed else (was, now)
        before, after = ("\n".join(block.text or "" for block in blocks) for blocks in sides)
        parts = differing_parts(before, after)
        if (differing := _differing_length(*parts)) <= (1 - _SIMILAR) * size:
            return True
        if differing > _LONG_DIFFERENCE and abs(len(before) - len(after)) > _LENGTH_OF_VALUES:
            return False
    return len(was) == len(now) and all(alike(a, b, "loose") for a, b in changed)


def _differing_length(before: str, after: str) -> int:
    longer = max(len(before), len(after))
    if longer > _LONG_DIFFERENCE:
        return longer
    return max(
        longer - common_prefix(before, after) - common_prefix(before[::-1], after[::-1]), abs(len(before) - len(after))
    )
