"""Whether a value that is handed over in a record, or to a call that the walk cannot enter, comes out as text."""

import re

from ..flow.render import Flow
from ..flow.trails import (
    ANY_OBJECT,
    ENTRY,
    IN_RECORD,
    JOINED,
    OPAQUE,
    RETURNED,
    SERIALISED,
    STORED,
    Step,
    functions_in,
    has_flag,
    until,
)
from ..models import Models

_MOST_TO_SERIALISING = 4
_MOST_TO_PRINTING = 3
_MOST_THROUGH_UNKNOWN = 2
_MOST_TO_TEMPLATE = 4
_THROUGH = re.compile(r"goes through `(.*)`")


def doubt_about_printing(models: Models, flow: Flow, steps: list[Step], tier: str) -> str:
    # A tool is a record that is sent whole.
    if tier != "tools" and flow.trail.flags & IN_RECORD and not _is_record_printed(steps):
        return "it is a field of a record that is not seen to be printed"
    is_id_field = flow.taint.kind == "random" and flow.trail.flags & (IN_RECORD | SERIALISED) == IN_RECORD
    if tier == "system" and is_id_field and functions_in(steps) > _MOST_THROUGH_UNKNOWN:
        return "it is the id of a record, which is seldom printed"
    if flow.trail.flags & (OPAQUE | SERIALISED) == OPAQUE and not _is_handed_over_to_show(models, flow, steps):
        return "an unknown call or template may not use it"
    return ""


def _is_record_printed(steps: list[Step]) -> bool:
    """An object that is handed around whole seems to bring every field that was ever set on it."""
    taken = [at for at, step in enumerate(steps) if step.flags & IN_RECORD]
    is_worded = has_flag(steps[: taken[0]], ENTRY)
    to_call = until(steps[taken[0] + 1 :], OPAQUE | SERIALISED)
    is_passing = has_flag(to_call, OPAQUE) and has_flag(to_call, RETURNED | STORED)  # it was made for something else
    if is_passing and not is_worded and not has_flag(to_call, SERIALISED):
        return False
    if has_flag(steps, SERIALISED):
        return functions_in(until(steps, SERIALISED)[taken[0] :]) <= _MOST_TO_SERIALISING
    if is_worded and not functions_in(steps[taken[0] :]):  # the record is the prompt's own block
        return True
    to_printing = until(steps[taken[-1] :], ENTRY | OPAQUE)
    is_near = functions_in(steps[taken[0] : taken[-1]] + to_printing) <= _MOST_TO_PRINTING
    printing = to_printing[-1]
    is_template = printing.flags & OPAQUE and functions_in(steps[steps.index(printing) :]) <= _MOST_TO_SERIALISING
    return is_near and bool(is_template or printing.flags & ENTRY)


def _is_handed_over_to_show(models: Models, flow: Flow, steps: list[Step]) -> bool:
    """A clock or a set is. Other data is as often a key, or meant for another template."""
    if flow.taint.kind in ("time", "order"):
        if flow.trail.flags & IN_RECORD and not _fills_template_nearby(models, steps):
            return False
        return not flow.trail.flags & ANY_OBJECT and not _is_text_for_other_use(models, steps)
    is_other_result = flow.trail.flags & IN_RECORD and has_flag(until(steps, ENTRY), RETURNED)
    return functions_in(steps) <= _MOST_THROUGH_UNKNOWN and not is_other_result


def _fills_template_nearby(models: Models, steps: list[Step]) -> bool:
    """One set of variables often fills several templates, and any other call picks the fields that it needs."""
    callee = _unknown_callee(steps)
    is_template = callee is None or models.says("fills_template", callee.rpartition(".")[2])
    return is_template and functions_in(steps) <= _MOST_TO_TEMPLATE


def _is_text_for_other_use(models: Models, steps: list[Step]) -> bool:
    """Finished text from another function is a query, or a thing to condense, unless the call fills or tidies it."""
    before, callee = until(steps, OPAQUE)[:-1], _unknown_callee(steps)
    is_finished = has_flag(before, ENTRY | JOINED) and has_flag(before, RETURNED | STORED)
    return is_finished and callee is not None and not models.says("keeps_text", callee.replace(".", "_"))


def _unknown_callee(steps: list[Step]) -> str | None:
    """The first unknown call on the way, as it is written. None if an unread template comes first."""
    through = _THROUGH.fullmatch(until(steps, OPAQUE)[-1].note)
    return through[1] if through else None
