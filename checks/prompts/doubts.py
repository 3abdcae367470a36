"""Why a flow that reaches a prefix is only a note."""

import re

from ..flow.containers import LENGTH
from ..flow.ir import CONSTRUCTOR, IN_PLACE, NONE
from ..flow.render import Flow
from ..flow.trails import (
    ANY_OBJECT,
    ELEMENT,
    ENTRY,
    FACTORY,
    IN_RECORD,
    ITERATED,
    JOINED,
    LOADED,
    ONCE,
    ONE_MAKER,
    OPAQUE,
    RETURNED,
    SERIALISED,
    SIFTED,
    STORED,
    Step,
    functions_in,
    has_flag,
    until,
)
from ..models import Models
from .distances import MOST_OTHERWISE, MOST_TO_MESSAGE, MOST_WHEN_BARE, NAMED_KINDS, ROUNDABOUT, is_of_set, is_too_far
from .layout import MODELLED, WRITTEN, Prompt
from .occasions import is_in_compaction, is_in_harness, is_in_rehearsal
from .printing import doubt_about_printing
from .proofs import lack_of_proof

_MOST_FOR_STAMP = 3
_MOST_FOR_FILED = 5
_MOST_FOR_FILE_NAME = 4
_VARIABLE = re.compile(r"is assigned to `(\w+)`")
_WRITTEN_KINDS = ("time", "random", "state", "retrieved", "order", *NAMED_KINDS)
_ADDRESSES = ("object", "id")


def doubt_about(flow: Flow, tier: str, prompt: Prompt) -> str:
    if not flow.is_proven:
        return "the flow could not be proved"
    steps, entry = flow.trail.steps(), flow.trail.entry
    early = steps[: steps.index(entry) + 1] if entry else steps
    return (
        _about_change(flow, tier, prompt, steps, early)
        or _about_arrival(flow, tier, prompt, steps, early)
        or (ROUNDABOUT if is_too_far(flow, tier, prompt, steps, early) else "")
        or lack_of_proof(flow, tier, prompt, steps, early)
    )


def _about_change(flow: Flow, tier: str, prompt: Prompt, steps: list[Step], early: list[Step]) -> str:
    """The value may stay the same from one request to the next."""
    kind, models = flow.taint.kind, prompt.frame.walk.models
    written = (flow.trail.entry or prompt.step).place
    is_fetched = kind in ("state", "retrieved") and flow.taint.cause not in (None, IN_PLACE, LENGTH)  # by a call
    is_stamp = has_flag(early, STORED | FACTORY | ONCE)
    is_of_record = has_flag(early, ELEMENT) or (has_flag(early, ANY_OBJECT) and has_flag(early, IN_RECORD))
    if ((kind in ("time", "random") and is_stamp) or flow.taint.cause == IN_PLACE) and is_of_record:
        return "it is stamped once on a stored record"
    if kind in ("time", "random") and has_flag(early, FACTORY) and has_flag(early, ANY_OBJECT | LOADED):
        return "it is a field's default, and the object may be loaded with a value of its own"
    is_filed = has_flag(steps, STORED) and has_flag(steps, ELEMENT) and functions_in(steps) > _MOST_FOR_FILED
    if kind == "time" and is_filed:
        return "it is written once into one of many stored records"
    if kind == "time" and is_stamp and functions_in(early) > _MOST_FOR_STAMP:
        return "it is stamped on an object, which may be loaded with a time of its own"
    if is_fetched and has_flag(steps, STORED):
        return "it is kept, and may be read only once for a session"
    is_in_text = kind in _WRITTEN_KINDS and tier != "tools"  # a tool that compacts is described in every request
    if is_in_text and is_in_compaction(models, written, is_count=kind == "state"):
        return "it is written when the history is compacted, which loses the cache anyway"
    if _is_held_as(models, "condensed", steps):
        return "it is part of a summary of the history, which is written only when that is compacted"
    if kind == "random" and flow.taint.cause in _ADDRESSES and has_flag(early, STORED):
        return "an object that is kept is more likely compared than printed"
    if kind in NAMED_KINDS and (has_flag(early, ELEMENT) or _is_looked_up(early)):
        return "it may only be a key to other data"
    if kind in ("condition", *NAMED_KINDS) and any(map(_is_kept_at_import, steps[len(early) :])):
        return "it is settled once, at import"
    if flow.taint.cause == LENGTH and prompt.rank == WRITTEN and not (prompt.is_request or prompt.is_conversation):
        return "a count in a lone system message may tell of a cut, or of another conversation"
    if (kind == "state" or is_of_set(flow)) and has_flag(steps, STORED) and _names_summary(steps):
        return "a stored summary changes only when the history is compacted"
    if tier == "cache key" and any(_is_in_method(step, CONSTRUCTOR) for step in steps):
        return "it is made once for an object, which may last for the whole session"
    if tier == "cache key" and not prompt.is_request and is_session_id(models, steps):
        return "it is a session's id, which may last for the whole session"
    if kind == "random" and is_in_harness(models, written):
        return "a benchmark may defeat the cache on purpose"
    if not is_in_harness(models, written) and any(is_in_harness(models, step.place) for step in early):
        return "it comes this way only in a smoke test, an evaluation or a benchmark"
    return ""


def _about_arrival(flow: Flow, tier: str, prompt: Prompt, steps: list[Step], early: list[Step]) -> str:
    """The value may never come out in the text that is sent."""
    kind, entry, is_set, models = flow.taint.kind, flow.trail.entry, is_of_set(flow), prompt.frame.walk.models
    if prompt.rank < MODELLED and is_in_rehearsal(models, prompt.step.place):
        return "the request may only be built in order to be shown or saved"
    if flow.trail.flags & ANY_OBJECT and has_flag(early, ONE_MAKER):
        return "only some objects of the class are given it"
    is_far_stamp = kind in ("time", "random") and functions_in(steps) > _MOST_FOR_FILE_NAME
    if is_far_stamp and _is_held_as(models, "file_name", steps):
        return "it names a file, whose name may not get this far"
    if kind == "random" and flow.trail.flags & ANY_OBJECT and has_flag(early, STORED) and not entry:
        return "it is an id that some object of the class was given, and no wording holds it"
    if entry and prompt.rank < MODELLED and _is_in_method(entry, "__repr__"):
        return "it is in an object's `repr`, which may not be what is sent"
    if doubt := doubt_about_printing(models, flow, steps, tier):
        return doubt
    is_worded = flow.trail.flags & (ENTRY | JOINED) and functions_in(steps) <= MOST_OTHERWISE
    is_data = kind in ("random", "retrieved") or (kind == "time" and has_flag(steps, STORED))
    if prompt.is_lookalike and is_data and not is_worded:
        return "the mapping is shaped like a tool, but is not seen to be sent as one"
    if tier == "system" and kind in ("time", "random", *NAMED_KINDS) and _is_bare(flow, prompt):
        return "it would be the whole of the system text, so it may have gone astray"
    is_allow_list = tier == "tools" and prompt.rank < MODELLED and not flow.trail.flags & (ITERATED | ENTRY | JOINED)
    if is_set and (is_allow_list or not _is_spelled_out(steps)):
        return "the set may only be used to look things up"
    if is_set and flow.trail.flags & SIFTED and functions_in(steps) > MOST_OTHERWISE:
        return "it is what is left of a set after a comparison, which may seldom be two things"
    if kind == "json" and not flow.taint.cause:
        if functions_in(until(steps, ITERATED)) > 1:
            return "the call that makes the mapping may give it one order"
        if has_flag(steps, STORED) and not has_flag(steps, ONCE):
            return "its text is stored and read back, and so stays as it was written"
    if tier == "messages" and kind == "order" and not prompt.is_request:
        return "this message may be written once, for a task of its own"
    return doubt_about_message(models, flow) if tier == "messages" else ""


def doubt_about_message(models: Models, flow: Flow) -> str:
    steps = flow.trail.steps()
    if flow.trail.flags & IN_RECORD and not flow.trail.flags & SERIALISED:
        return "it is a field of an object that may not be part of the message"
    if functions_in(steps) > MOST_TO_MESSAGE:
        return ROUNDABOUT
    return doubt_about_printing(models, flow, steps, "messages")


def is_session_id(models: Models, steps: list[Step]) -> bool:
    return _is_held_as(models, "session", steps)


def _is_looked_up(steps: list[Step]) -> bool:
    """An unknown call that is given an id may print it, but not if its result goes on from function to function."""
    unworded = until(steps, ENTRY | JOINED | SERIALISED)
    unknown = [at for at, step in enumerate(steps) if step.flags & OPAQUE]
    return len(unknown) > 1 or (bool(unknown) and has_flag(unworded[unknown[0] :], RETURNED))


def _is_spelled_out(steps: list[Step]) -> bool:
    """Whether a set is iterated or printed in view, before an unknown call or template gets it."""
    first = next((step.flags for step in steps if step.flags & (ITERATED | ENTRY | JOINED | OPAQUE)), 0)
    return not first & OPAQUE and (bool(first) or functions_in(steps) < 2)


def _is_bare(flow: Flow, prompt: Prompt) -> bool:
    if flow.trail.flags & (ENTRY | JOINED | OPAQUE | SERIALISED):
        return False
    if (flow.beside or len(prompt.blocks) > 1) and not (flow.taint.kind == "random" and prompt.rank < MODELLED):
        return False
    return prompt.rank < MODELLED or functions_in(flow.trail.steps()) > MOST_WHEN_BARE


def _names_summary(steps: list[Step]) -> bool:
    return any("summar" in step.note.lower() for step in steps)


def _is_held_as(models: Models, meaning: str, steps: list[Step]) -> bool:
    """Whether a variable on the way has a name with this meaning."""
    return any(models.says(meaning, found[1]) for step in steps if (found := _VARIABLE.fullmatch(step.note)))


def _is_kept_at_import(step: Step) -> bool:
    file, start, _ = step.place
    return (
        bool(step.flags & ONCE) and (unit := file.unit_at(start)) != NONE and not file.outline.units[unit].is_function
    )


def _is_in_method(step: Step, name: str) -> bool:
    file, start, _ = step.place
    return any(file.outline.units[unit].start == start for unit in file.functions.get(name, ()))
