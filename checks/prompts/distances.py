"""How many functions a flow may pass and still fail. Each is a chance that the walk joined two paths."""

import re

from ..flow.containers import LENGTH
from ..flow.named import OF_TURN
from ..flow.render import Flow
from ..flow.trails import IN_RECORD, ITERATED, SERIALISED, STORED, Step, functions_in
from ..flow.values import ORDER_KINDS
from .layout import MODELLED, NAMED, WRITTEN, Prompt
from .occasions import is_in_prompt_code

ROUNDABOUT = "it comes by too long a way to be sure"
NAMED_KINDS = ("identity", "user")
_STATE_KINDS = ("state", "retrieved")
MOST_OTHERWISE = 4
MOST_WHEN_BARE = 3
MOST_TO_MESSAGE = 4
"""Less than to other sinks, as its place in a list must survive the way too."""
_MOST_TO_WORDING = {
    "time": 6,
    "random": 4,
    "order": 5,
    "key-order": 3,
    "json": 3,
    "condition": 3,
    "identity": 3,
    "user": 2,
}
"""Functions from a source of each kind to the prompt's wording, both included."""
_MOST_TO_TOOL_LIST = 10
_MOST_AFTER_WORDING = 7
_MOST_AFTER_GUESS = 5
"""The same, where only a name says that the source or the sink is one, or the source is as common as an id."""
_MOST_FOR_JSON = 4
_MOST_FOR_LENGTH = 2
_MOST_WHEN_STORED = 4
"""An attribute's writers are merged, and what is kept is often saved and read back."""
_MOST_WHEN_DUMPED = 3
"""For a field of a record that is serialised whole, as records of several kinds come to one place."""
_MOST_TO_SINK = 11
_MOST_TO_OWN_SINK = 5
_MOST_FOR_WEAK_KINDS = {"identity": 2, "user": 2, "json": 2}
"""The same, for the kinds that prove innocent most often."""
_MOST_FOR_LISTING = 4
"""For a folder that is listed in the project's own prompt. On a longer way, something often orders it."""
_MOST_FROM_OTHER_CODE = 2
"""For text that is not written by code for prompts, and comes to the project's own sink."""
_SET = re.compile(r"\bset\b")


def is_of_set(flow: Flow) -> bool:
    return _SET.search(flow.taint.step.note) is not None


def _is_long(flow: Flow, steps: list[Step], early: list[Step]) -> bool:
    """For a sink that no library vouches for, where an unsure end adds to an unsure way."""
    is_worded_late = len(early) < len(steps) and functions_in(early) > MOST_OTHERWISE
    is_plain = flow.taint.cause == OF_TURN and functions_in(early) == 1 and len(early) < len(steps)
    most = _MOST_TO_OWN_SINK if is_plain else _MOST_FOR_WEAK_KINDS.get(flow.taint.kind, _MOST_TO_OWN_SINK)
    return is_worded_late or functions_in(steps) > most


def _is_from_other_code(flow: Flow, prompt: Prompt, steps: list[Step], early: list[Step]) -> bool:
    if prompt.rank != WRITTEN or functions_in(steps) <= _MOST_FROM_OTHER_CODE or flow.taint.kind in _STATE_KINDS:
        return False
    if flow.taint.kind == "time" and functions_in(early) == 1 and not flow.trail.flags & (STORED | IN_RECORD):
        return False  # it is read in order to be printed
    if is_of_set(flow) and flow.trail.flags & SERIALISED:
        return False  # data is gathered far from the prompt that it is dumped into
    wording = [flow.trail.entry] if flow.trail.entry else steps
    return not any(is_in_prompt_code(prompt.frame.walk.models, step.place) for step in wording)


def _is_dumped_field(flow: Flow) -> bool:
    flags = flow.trail.flags
    return flow.taint.kind not in ORDER_KINDS and bool(flags & IN_RECORD) and bool(flags & SERIALISED)


def is_too_far(flow: Flow, tier: str, prompt: Prompt, steps: list[Step], early: list[Step]) -> bool:
    """`early` holds the steps up to the prompt's wording."""
    kind, entry = flow.taint.kind, flow.trail.entry
    is_unworded = tier == "tools" and kind in ("random", "state", *NAMED_KINDS) and not entry
    if functions_in(steps) > (MOST_WHEN_BARE if is_unworded else _MOST_FOR_JSON if kind == "json" else _MOST_TO_SINK):
        return True
    if kind not in ORDER_KINDS and prompt.rank < MODELLED and _is_long(flow, steps, early):
        return True
    is_listing = kind == "order" and tier == "system" and not is_of_set(flow)
    if is_listing and prompt.rank == WRITTEN and functions_in(steps) > _MOST_FOR_LISTING:
        return True
    if tier == "system" and _is_from_other_code(flow, prompt, steps, early):
        return True
    if kind == "condition" and prompt.rank < MODELLED and functions_in(early) > 1:
        return True
    if kind not in ORDER_KINDS and flow.trail.flags & STORED and functions_in(steps) > _MOST_WHEN_STORED:
        return True
    if tier != "tools" and _is_dumped_field(flow) and functions_in(steps) > _MOST_WHEN_DUMPED:
        return True
    if flow.taint.cause == LENGTH and functions_in(early) > _MOST_FOR_LENGTH:
        return True
    if tier == "tools" and kind == "time" and functions_in(early) > MOST_OTHERWISE:
        return True
    is_guess = kind in ("condition", "random", *NAMED_KINDS) or (prompt.rank == NAMED and kind != "order")
    if entry and functions_in(steps[len(early) :]) > (_MOST_AFTER_GUESS if is_guess else _MOST_AFTER_WORDING):
        return True
    most = _MOST_TO_WORDING.get(kind, MOST_OTHERWISE)
    if kind == "order":  # a set may travel far before its order counts
        start = next((at for at, step in enumerate(early) if step.flags & ITERATED), 0)
        if functions_in(early[:start]) > most:
            return True
        is_tool_list = tier == "tools" and not entry and not is_of_set(flow)
        early, most = early[start:], _MOST_TO_TOOL_LIST if is_tool_list else most
    if entry is None and most != _MOST_TO_TOOL_LIST:  # with no wording in view, the way down to the sink counts too
        most += 1
    return functions_in(early) > most
