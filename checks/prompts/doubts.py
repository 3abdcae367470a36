"""Whether a flow is direct enough to fail on. Each function on its way is a chance that the walk joined two paths."""

import re

from ..flow.hints import FACTORY
from ..flow.ir import CONSTRUCTOR, IN_PLACE
from ..flow.render import Flow
from ..flow.trails import (
    ANY_OBJECT,
    ELEMENT,
    ENTRY,
    IN_RECORD,
    ITERATED,
    JOINED,
    ONE_MAKER,
    OPAQUE,
    RETURNED,
    SERIALISED,
    STORED,
    Step,
)
from .layout import MODELLED, NAMED, Prompt

_ROUNDABOUT = "it comes by too long a way to be sure"
_MOST_TO_WORDING = {
    "time": 6,
    "random": 5,
    "order": 5,
    "key-order": 3,
    "json": 3,
    "condition": 3,
    "identity": 3,
    "user": 2,
}
"""Functions from a source of each kind to the prompt's wording, both included."""
_MOST_OTHERWISE = 4
_MOST_TO_TOOL_LIST = 10
_MOST_AFTER_WORDING = 7
_MOST_AFTER_GUESS = 5
"""The same, where only a name says that the source or the sink is one, or the source is as common as an id."""
_MOST_TO_PRINTING = 3
_MOST_WHEN_BARE = 3
_MOST_THROUGH_UNKNOWN = 2
_MOST_TO_MESSAGE = 5
"""Less, as its place in a list must survive the way too."""
_MOST_TO_SINK = 11
_MOST_FOR_FILE_NAME = 4
_FILE_NAME = re.compile(r"is assigned to `\w*(path|file_?name)`", re.I)
_SET = re.compile(r"\bset\b")
_NAMED_KINDS = ("identity", "user")
_ADDRESSES = ("object", "id")


def doubt_about(flow: Flow, tier: str, prompt: Prompt) -> str:
    if not flow.is_proven:
        return "the flow could not be proved"
    kind, steps = flow.taint.kind, flow.trail.steps()
    entry = flow.trail.entry
    early = steps[: steps.index(entry) + 1] if entry else steps
    is_stamp = _any(early, STORED) or any(step.note == FACTORY for step in early)
    if (kind in ("time", "random") or flow.taint.cause == IN_PLACE) and is_stamp and _any(early, ELEMENT):
        return "it is stamped once on a stored record"
    if kind == "random" and flow.taint.cause in _ADDRESSES and _any(early, STORED):
        return "an object that is kept is more likely compared than printed"
    if kind in _NAMED_KINDS and (_any(early, ELEMENT) or sum(bool(step.flags & OPAQUE) for step in early) > 1):
        return "it may only be a key to other data"
    if kind == "state" and _any(steps, STORED) and any("summar" in step.note.lower() for step in steps):
        return "a stored summary changes only when the history is compacted"
    if tier == "cache key" and any(map(_is_in_constructor, steps)):
        return "it is made once for an object, which may last for the whole session"
    if flow.trail.flags & ANY_OBJECT and _any(early, ONE_MAKER):
        return "only some objects of the class are given it"
    if kind in ("time", "random") and _functions(steps) > _MOST_FOR_FILE_NAME and _names_file(steps):
        return "it names a file, whose name may not get this far"
    if tier != "tools" and _is_field_of_passing_record(steps):
        return "an unknown call gets the whole record, and may not use this field"
    if tier != "tools" and not _are_records_printed(steps):
        return "it is a field of a record that is not seen to be printed"
    if flow.trail.flags & OPAQUE and not flow.trail.flags & SERIALISED and _is_lost_in_unknown_call(flow, steps):
        return "an unknown call or template may not use it"
    if tier == "tools" and kind in ("random", "state") and not entry and _functions(steps) > _MOST_WHEN_BARE:
        return _ROUNDABOUT
    if tier == "system" and kind in ("time", "random", *_NAMED_KINDS) and _is_bare(flow, prompt):
        return "it would be the whole of the system text, so it may have gone astray"
    is_set = _SET.search(flow.taint.step.note)
    if is_set and not _is_spelled_out(steps):
        return "the set may only be used to look things up"
    if kind == "json" and not flow.taint.cause and _functions(_until(steps, ITERATED)) > 1:
        return "the call that makes the mapping may give it one order"
    if tier == "messages" and _functions(steps) > _MOST_TO_MESSAGE:
        return _ROUNDABOUT
    is_guess = kind in ("condition", "random", *_NAMED_KINDS) or (prompt.rank == NAMED and kind != "order")
    if entry and _functions(steps[len(early) :]) > (_MOST_AFTER_GUESS if is_guess else _MOST_AFTER_WORDING):
        return _ROUNDABOUT
    most = _MOST_TO_WORDING.get(kind, _MOST_OTHERWISE)
    if kind == "order":  # a set may travel far before its order counts
        start = next((at for at, step in enumerate(early) if step.flags & ITERATED), 0)
        if _functions(early[:start]) > most:
            return _ROUNDABOUT
        early, most = early[start:], _MOST_TO_TOOL_LIST if tier == "tools" and not entry and not is_set else most
    if entry is None and most != _MOST_TO_TOOL_LIST:  # with no wording in view, the way down to the sink counts too
        most += 1
    return _ROUNDABOUT if _functions(early) > most or _functions(steps) > _MOST_TO_SINK else ""


def _until(steps: list[Step], flag: int) -> list[Step]:
    return next((steps[: at + 1] for at, step in enumerate(steps) if step.flags & flag), steps)


def _is_spelled_out(steps: list[Step]) -> bool:
    """Whether a set is iterated or printed in view, before an unknown call or template gets it."""
    first = next((step.flags for step in steps if step.flags & (ITERATED | ENTRY | JOINED | OPAQUE)), 0)
    return not first & OPAQUE and (bool(first) or _functions(steps) < 2)


def _is_field_of_passing_record(steps: list[Step]) -> bool:
    """A record that was made for something else goes into an unknown call, with no sign of being printed."""
    after = steps[len(_until(steps, IN_RECORD)) :]
    before_call = _until(after, OPAQUE | SERIALISED)
    is_printed = _any(_until(steps, IN_RECORD), ENTRY) or _any(before_call, SERIALISED)
    return not is_printed and _any(before_call, OPAQUE) and _any(before_call, RETURNED | STORED)


def _are_records_printed(steps: list[Step]) -> bool:
    """An object that is handed around whole seems to bring every field that was ever set on it."""
    taken = [at for at, step in enumerate(steps) if step.flags & IN_RECORD]
    if not taken:
        return True
    if _any(steps, SERIALISED):
        return _functions(_until(steps, SERIALISED)[taken[0] :]) <= _MOST_OTHERWISE
    if _any(steps[: taken[0]], ENTRY) and not _functions(steps[taken[0] :]):  # the record is the prompt's own block
        return True
    to_printing = _until(steps[taken[-1] :], ENTRY | OPAQUE)
    is_near = _functions(steps[taken[0] : taken[-1]] + to_printing) <= _MOST_TO_PRINTING
    printing = to_printing[-1]
    is_template = printing.flags & OPAQUE and _functions(steps[steps.index(printing) :]) <= _MOST_OTHERWISE
    return is_near and bool(is_template or printing.flags & ENTRY)


def _is_lost_in_unknown_call(flow: Flow, steps: list[Step]) -> bool:
    """A clock or a set is handed over to be shown. Other data is as often a key, or meant for another template."""
    if flow.taint.kind in ("time", "order"):
        return bool(flow.trail.flags & ANY_OBJECT)
    return _functions(steps) > _MOST_THROUGH_UNKNOWN


def _is_bare(flow: Flow, prompt: Prompt) -> bool:
    if flow.trail.flags & (ENTRY | JOINED | OPAQUE | SERIALISED) or flow.beside or len(prompt.blocks) > 1:
        return False
    return prompt.rank < MODELLED or _functions(flow.trail.steps()) > _MOST_WHEN_BARE


def _names_file(steps: list[Step]) -> bool:
    return any(_FILE_NAME.fullmatch(step.note) for step in steps)


def _any(steps: list[Step], flag: int) -> bool:
    return any(step.flags & flag for step in steps)


def _is_in_constructor(step: Step) -> bool:
    file, start, _ = step.place
    return any(file.outline.units[unit].start == start for unit in file.functions.get(CONSTRUCTOR, ()))


def _functions(steps: list[Step]) -> int:
    return len({step.place[:2] for step in steps if step.note})
