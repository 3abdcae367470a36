"""Position decides: whether a source that reaches a prompt costs any cache there."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from prefixlint.core.providers import Providers

from ..flow.frames import Frame
from ..flow.render import Flow, render
from ..flow.syntax import loops
from ..flow.trails import STORED
from .clues import sends_each_pass
from .doubts import doubt_about
from .layout import MARKER_WORDS, MODELLED, Block, Prompt, as_message
from .system_messages import APPENDED

OPT_IN_PROVIDERS = ("anthropic", "bedrock")
_BYTES_PER_TOKEN = 4
_LEAST_INSTRUCTIONS = 80
"""Bytes. Less is a line that is added to instructions which the walk did not see."""
_SHARED_KINDS = ("identity", "user", "profile", "condition")
"""These split the cache between users, so a breakpoint in front of them is all that they need."""
_NOT_LISTED = re.compile(rb"""(?!["']\s*(,\s*["']|,?\s*[)}]))""")
_NOT_LOOKED_UP = re.compile(rb"""(?<!\.(?:get|pop)\(["'])\Z""")
HARMLESS = "harmless"
UNCACHED = "this request has no cache breakpoint, so nothing is cached yet"
_Placed = list[tuple[int, Block]]
_SUBJECTS = {
    **dict.fromkeys(("user", "profile", "identity"), "who the user is"),
    "input": "a parameter of the request",
    "message": "the user's message",
    "turn": "the turn",
    **dict.fromkeys(("state", "retrieved"), "changing state"),
    "time": "the clock",
    "random": "a random value",
}


@dataclass
class Exposure:
    """A source in a prompt's prefix."""

    flow: Flow
    prompt: Prompt
    tier: str
    doubt: str = ""
    """Why this is only a note."""
    is_uncertain: bool = False
    """The doubt is about the way here, so it says nothing of other ways to other sinks."""

    @property
    def kind(self) -> str:
        return self.flow.taint.kind


def is_too_short(size: float, providers: Providers) -> bool:
    return size / _BYTES_PER_TOKEN < providers.lowest_minimum()


def project_sets_markers(frame: Frame) -> bool:
    """A marker's name that is only listed among other keys, or looked up, sets none."""
    mentions = (
        (word, file) for word in MARKER_WORDS for file in frame.walk.project.mentioning(word, frame.routine.file)
    )
    return any(file.units_with(word, _NOT_LISTED, _NOT_LOOKED_UP) for word, file in mentions)


def may_hide_markers(prompt: Prompt) -> bool:
    """Whether a part of the request that was not read could hold a breakpoint."""
    if not prompt.has_unread_arguments and not any(block.is_history or block.is_unread for block in prompt.blocks):
        return False
    if not prompt.marked:
        return project_sets_markers(prompt.frame)
    # The markers in view account for as many mentions.
    files = {
        file for word in MARKER_WORDS for file in prompt.frame.walk.project.mentioning(word, prompt.frame.routine.file)
    }
    return sum(file.source.count(word.encode()) for file in files for word in MARKER_WORDS) > len(prompt.marked)


def caches_nothing(prompt: Prompt) -> bool:
    is_unmarked = not prompt.marked and not prompt.marks_last_block
    return prompt.provider in OPT_IN_PROVIDERS and is_unmarked and not may_hide_markers(prompt)


def request_conditions(exposures: list[Exposure], tier: str) -> Iterator[tuple[Exposure, str]]:
    """The conditions that differ between requests, each with what it tests."""
    for exposure in exposures:
        cause, prompt, flags = exposure.flow.taint.cause, exposure.prompt, exposure.flow.trail.flags
        if cause.kind not in _SUBJECTS:  # a user may give a name any kind
            continue
        if exposure.tier != tier or (cause.kind in ("input", "message") and flags & STORED):
            continue
        if cause.kind == "input" and not (
            cause.cause is prompt.frame.routine and prompt.is_request and prompt.rank == MODELLED
        ):
            continue
        if cause.kind == "input" and tier == "tools" and not _is_in_one_function(exposure.flow):
            exposure = replace(exposure, doubt="its callers may always pass the same")
        if cause.kind == "turn" and not prompt.is_turn_of(cause):
            continue
        if cause.kind in ("time", "random", "state", "retrieved") and not exposure.doubt:
            exposure = replace(exposure, doubt="it may seldom change")
        yield exposure, _SUBJECTS[cause.kind]


def _is_in_one_function(flow: Flow) -> bool:
    return flow.trail.entry is None or flow.trail.entry.place[:2] == flow.taint.step.place[:2]


def exposures_in(prompt: Prompt, providers: Providers) -> list[Exposure]:
    keys = render(prompt.frame.walk, prompt.cache_key).flows
    found = [Exposure(flow, prompt, "cache key", doubt_about(flow, "cache key", prompt)) for flow in keys]
    for position, block in enumerate(prompt.blocks):
        others = prompt.beside(block) if block.rendering.flows else []
        for flow in block.rendering.flows:
            if doubt := _doubt(prompt, position, others, flow, providers) or prompt.doubt:
                found.append(Exposure(flow, prompt, block.tier, doubt, is_uncertain=doubt == APPENDED))
            else:
                doubt = doubt_about(flow, block.tier, prompt)
                found.append(Exposure(flow, prompt, block.tier, doubt, is_uncertain=bool(doubt)))
    return found


def _doubt(prompt: Prompt, position: int, others: _Placed, flow: Flow, providers: Providers) -> str:
    block = prompt.blocks[position]
    earlier = [other for index, other in others if index < position]
    later = [other for index, other in others if index > position]
    markers = [index for index, other in others if other.marker]
    is_covered = any(index >= position for index in markers)
    is_continued = prompt.is_conversation or any(other.is_history or other.role == "assistant" for other in later)
    if block.tier == "messages":
        return _doubt_in_messages(prompt, block, earlier, later, flow)
    if caches_nothing(prompt):
        return UNCACHED
    if is_covered or prompt.marks_last_block:
        is_after_shared_part = any(index < position and prompt.blocks[index].tier == "system" for index in markers)
        return HARMLESS if is_after_shared_part and flow.taint.kind in _SHARED_KINDS else ""
    if markers:
        if flow.taint.kind in _SHARED_KINDS or (prompt.is_request and not is_continued):
            return HARMLESS
        return "" if is_continued else "it follows the last breakpoint, which costs nothing unless history follows"
    if prompt.is_request and not is_continued:
        size = flow.beside + sum(
            other.rendering.size for _, other in others if other is not block and other.tier != "messages"
        )
        if is_too_short(size, providers):
            return "this one-shot prompt is too short for any provider to cache"
    if prompt.rank < MODELLED and _is_short_task(prompt, providers):
        return "this is a one-shot call, and its instructions are too short to cache"
    return ""


def _is_short_task(prompt: Prompt, providers: Providers) -> bool:
    """The instructions are in view, so what fills their slots is data that the next call will not repeat."""
    wording = sum(block.rendering.wording for block in prompt.blocks if block.tier != "messages")
    return prompt.is_one_shot and wording >= _LEAST_INSTRUCTIONS and is_too_short(wording, providers)


def _is_of_this_turn(prompt: Prompt, block: Block, opening: Block) -> bool:
    """Tool calls and results that are added for one more request follow the newest message, and are no history."""
    routine, added, written = prompt.frame.routine, block.item.step, opening.item.step
    if added and written and added.place[:2] == written.place[:2] == routine.place(0)[:2]:
        around = (loop for node in routine.nodes if node.at == added.place.at for loop in loops(routine, node))
        if any(written.place.at < routine.nodes[loop].at and sends_each_pass(prompt.frame, loop) for loop in around):
            return True
    return not block.item.is_kept and as_message(prompt.frame.walk, block.item.read())[0] in ("assistant", "tool")


def _doubt_in_messages(prompt: Prompt, block: Block, earlier: list[Block], later: list[Block], flow: Flow) -> str:
    """A message is harmless when it is the newest, or is replayed as it was first sent."""
    is_stored = flow.trail.flags & STORED and flow.taint.kind != "order"  # a kept set is listed anew each time
    is_kept = block.item.is_kept or (block.role == "tool" and flow.taint.kind != "order")  # a tool runs once
    if is_kept or flow.taint.kind in _SHARED_KINDS or is_stored or caches_nothing(prompt):
        return HARMLESS
    if any(other.is_long_history and not _is_of_this_turn(prompt, other, block) for other in later):
        is_between = any(other.is_long_history for other in earlier)
        return "history comes before it too, so it may be near the end" if is_between else ""
    return "" if any(other.marker for other in [block, *later][:-1]) else HARMLESS
