"""The plain cases of the rules that raise too many false alarms to fail on every flow."""

from ..flow.containers import LENGTH
from ..flow.render import Flow
from ..flow.trails import (
    ANY_OBJECT,
    IN_RECORD,
    ITERATED,
    NAME_ONLY,
    OPAQUE,
    SERIALISED,
    STORED,
    Step,
    functions_in,
    has_flag,
    until,
)
from .distances import MOST_OTHERWISE, NAMED_KINDS, ROUNDABOUT, is_of_set
from .layout import MODELLED, NAMED, Prompt

_MOST_WHEN_PLAIN = 2
_MOST_FOR_LISTED_SET = 3
"""Functions from where a set is listed to the wording. On a longer way, a filter or a look-up often undoes it."""


def lack_of_proof(flow: Flow, tier: str, prompt: Prompt, steps: list[Step], early: list[Step]) -> str:
    """`early` holds the steps up to the prompt's wording. Only an order needs more where a library makes the call."""
    kind = flow.taint.kind
    if kind == "order":
        return _of_order(flow, tier, prompt, early)
    if prompt.rank == MODELLED or tier not in ("system", "tools"):
        return ""
    if kind == "condition":
        return _of_condition(flow, prompt)
    if kind in NAMED_KINDS:
        return _of_identity(flow, early)
    if kind == "state":
        return _of_state(flow, prompt, steps)
    if kind == "random":
        return ROUNDABOUT if functions_in(steps if flow.trail.flags & STORED else early) > _MOST_WHEN_PLAIN else ""
    is_dumped = has_flag(steps, IN_RECORD) and has_flag(steps, SERIALISED)
    if kind == "time" and is_dumped and functions_in(until(steps, SERIALISED)) > 1:
        return "it is the stamp of a record that is data for the model"
    return ""


def _of_order(flow: Flow, tier: str, prompt: Prompt, early: list[Step]) -> str:
    flags = flow.trail.flags
    if tier == "tools" and prompt.rank == NAMED and is_of_set(flow) and _is_converted_in_place(flow, prompt):
        return "a set that is only turned into a list more likely holds names than tools"
    if tier != "system" or not flow.trail.entry or flags & SERIALISED:
        return ""
    if is_of_set(flow) and functions_in(early[len(until(early, ITERATED)) - 1 :]) > _MOST_FOR_LISTED_SET:
        return ROUNDABOUT
    return ROUNDABOUT if prompt.rank == NAMED and flags & ANY_OBJECT and functions_in(early) > MOST_OTHERWISE else ""


def _is_converted_in_place(flow: Flow, prompt: Prompt) -> bool:
    """`return list(names)`, where no loop makes a definition of each."""
    routine, listing = prompt.frame.routine, until(flow.trail.steps(), ITERATED)[-1]
    return listing.place[:2] == routine.place(0)[:2] and not any(node.op == "element" for node in routine.nodes)


def _of_condition(flow: Flow, prompt: Prompt) -> str:
    tested = flow.taint.cause
    if prompt.is_lookalike or not prompt.has_turns:
        return "no conversation is seen in which the condition could flip"
    if tested.kind == "message" and not tested.cause:  # it has no name that says whose it is
        return "what is typed, or last in a list, may be a command or a tool's result"
    return ""


def _of_identity(flow: Flow, early: list[Step]) -> str:
    if flow.taint.kind == "user" or flow.trail.flags & NAME_ONLY:
        return "it is no id, and may be that of the program's one user"
    return "it may only be a key to other data" if has_flag(early, OPAQUE) and not flow.trail.entry else ""


def _of_state(flow: Flow, prompt: Prompt, steps: list[Step]) -> str:
    if prompt.is_one_shot and not flow.trail.flags & STORED:
        return "no history follows it, so it may be the data of a one-shot call"
    return ROUNDABOUT if flow.taint.cause == LENGTH and functions_in(steps) > _MOST_WHEN_PLAIN else ""
