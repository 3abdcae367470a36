"""Position decides: whether a part that changes costs any cache where it lies."""

from dataclasses import dataclass
from functools import cached_property

from prefixlint.core.providers import Providers

from ..evidence import Evidence
from ..history.passing import is_left_out
from ..index.syntax import loops
from ..index.trails import ELEMENT, STORED, Doubt, has_flag
from ..requests.breakpoints import UNCACHED, caches_nothing
from ..requests.context import sends_each_pass
from ..requests.layout import MODELLED, Block, RequestTemplate, as_message
from ..requests.system_messages import is_appended
from .doubts import doubts_about
from .flows import Flow
from .frequency import first_write
from .parts import BYTES_PER_TOKEN, RatedPart

_LEAST_INSTRUCTIONS = 80
"""Bytes. Less is a line that is added to instructions which the walk did not see."""
_SHARED = ("user", "session")
"""These rates split the cache between users, so a breakpoint in front of them is all that they need."""
_Placed = list[tuple[int, Block]]


@dataclass
class PlacedFlow:
    """A flow, with what its place in one request means."""

    flow: Flow
    prompt: RequestTemplate
    tier: str
    is_harmless: bool = False
    position_doubt: Doubt | None = None
    """Why it may cost nothing here, however sure the way to it is."""
    tokens_at_risk: int | None = None

    @property
    def kind(self) -> str:
        return self.flow.kind

    @cached_property
    def doubts(self) -> list[Doubt]:
        if self.prompt.is_declared_stable:  # there the burden of proof is on the code
            return []
        return [*filter(None, [self.position_doubt]), *doubts_about(self.flow, self.tier, self.prompt)]

    @property
    def is_settled_by_position(self) -> bool:
        """Whether this request shows for certain that the flow costs nothing in it."""
        return self.is_harmless or (self.position_doubt is not None and not is_appended(self.prompt))


def placed_flows(prompt: RequestTemplate, parts: list[RatedPart], providers: Providers) -> list[PlacedFlow]:
    found = []
    for part in parts:
        if part.flow:
            cost = True if prompt.is_declared_stable else _cost(prompt, part, part.flow, providers)
            doubt = cost if isinstance(cost, Doubt) else prompt.doubt
            found.append(PlacedFlow(part.flow, prompt, part.block.tier, not cost, doubt, part.tokens_behind or None))
    return found


def is_cached(prompt: RequestTemplate, position: int) -> bool:
    """Whether a later request could read this block from the cache."""
    block, later = prompt.blocks[position], prompt.blocks[position + 1 :]
    if caches_nothing(prompt) or (prompt.doubt and prompt.doubt.kind == Evidence.NOT_IN_PREFIX):
        return False
    if any(index >= position for index in prompt.marked) or prompt.marks_last_block:
        return True
    is_continued = any(other.is_history for other in (block, *later))
    return is_continued or (block.tier != "messages" and (not prompt.marked or prompt.is_conversation))


def _cost(prompt: RequestTemplate, part: RatedPart, flow: Flow, providers: Providers) -> Doubt | bool:
    """True where the part loses cache, False where it is harmless, and a doubt where that is not sure."""
    block, position, others = part.block, part.position, prompt.beside(part.block)
    earlier = [other for index, other in others if index < position]
    later = [other for index, other in others if index > position]
    markers = [index for index, other in others if other.marker]
    is_shared = part.rate in _SHARED or flow.root.kind == "input"
    is_continued = prompt.is_conversation or any(other.is_history or other.role == "assistant" for other in later)
    if block.tier == "messages":
        return prompt.rebuilds_history or (not is_shared and _cost_in_messages(prompt, block, earlier, later, flow))
    if caches_nothing(prompt):
        return prompt.step.doubting(Evidence.NOT_CACHED, UNCACHED)
    if any(index >= position for index in markers) or prompt.marks_last_block:
        return not (is_shared and any(index < position and prompt.blocks[index].tier == "system" for index in markers))
    if markers:
        if is_shared or (prompt.is_request and not is_continued):
            return False
        text = "it follows the last breakpoint of the prompt at {at}, which costs nothing unless history follows"
        return is_continued or prompt.step.doubting(Evidence.NOT_CACHED, text)
    size = sum(other.content.size for _, other in others if other.tier != "messages")
    is_short = prompt.is_request and not is_continued and is_too_short(size, providers)
    if is_short or (prompt.rank < MODELLED and _is_short_task(prompt, providers)):
        return prompt.step.doubting(Evidence.ONE_SHOT, "the call at {at} is one-shot, and too short to be cached")
    return True


def _cost_in_messages(
    prompt: RequestTemplate, block: Block, earlier: list[Block], later: list[Block], flow: Flow
) -> Doubt | bool:
    """A message is harmless when it is the newest, or is replayed as it was first sent."""
    is_stored = flow.trail.flags & STORED and flow.root.kind in ("time", "random", "message", "reply")
    is_kept = block.item.is_kept or (block.role == "tool" and flow.kind != "order")  # a tool runs once
    is_replayed = (is_stored or flow.kind in ("condition", "message", "reply", "history")) and not _is_rewritten(flow)
    if is_kept or is_replayed or caches_nothing(prompt):
        return False
    if any(other.is_long_history and not _is_of_this_turn(prompt, other, block) for other in later):
        text = "history comes before it too in the request at {at}, so it may be near the end"
        is_between = any(other.is_long_history for other in earlier)
        return prompt.step.doubting(Evidence.NOT_IN_PREFIX, text) if is_between else True
    is_sole_write_behind = prompt.writes_at_end and not prompt.marked and block.role == "system"
    if is_sole_write_behind and any(other.is_long_history for other in earlier) and is_left_out(prompt, block):
        return True
    return any(other.marker for other in [block, *later][:-1])


def _is_rewritten(flow: Flow) -> bool:
    """A field that each answer replaces, and that is put into wording again for each request."""
    write = first_write(flow.early) if flow.kind == "reply" and flow.entry else None
    return write is not None and not has_flag(flow.early[flow.early.index(write) :], ELEMENT)


def is_too_short(size: float, providers: Providers) -> bool:
    return size / BYTES_PER_TOKEN < providers.lowest_minimum()


def _is_short_task(prompt: RequestTemplate, providers: Providers) -> bool:
    """The instructions are in view, so what fills their slots is data that the next call will not repeat."""
    wording = sum(block.content.wording for block in prompt.blocks if block.tier != "messages")
    return prompt.is_one_shot and wording >= _LEAST_INSTRUCTIONS and is_too_short(wording, providers)


def _is_of_this_turn(prompt: RequestTemplate, block: Block, opening: Block) -> bool:
    """Tool calls and results that are added for one more request follow the newest message, and are no history."""
    routine, added, written = prompt.frame.routine, block.item.step, opening.item.step
    if added and written and added.place[:2] == written.place[:2] == routine.place(0)[:2]:
        around = (loop for node in routine.nodes if node.at == added.place.at for loop in loops(routine, node))
        if any(written.place.at < routine.nodes[loop].at and sends_each_pass(prompt.frame, loop) for loop in around):
            return True
    return not block.item.is_kept and as_message(prompt.frame.walk, block.item.read())[0] in ("assistant", "tool")
