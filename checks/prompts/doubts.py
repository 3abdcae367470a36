"""Whether a flow is direct enough to fail on. Each function on its way is a chance that the walk joined two paths."""

from ..flow.render import Flow
from ..flow.trails import ELEMENT, ITERATED, JOINED, STORED, Step

_ROUNDABOUT = "it comes by too long a way to be sure"
_MOST_TO_WORDING = {"time": 6, "random": 5, "order": 5, "key-order": 3, "json": 3, "condition": 3, "user": 2}
"""Functions from a source of each kind to the prompt's wording, both included."""
_MOST_OTHERWISE = 4
_MOST_TO_TOOL_LIST = 10
_MOST_TO_SINK = 14
_ADDRESSES = ("object", "id")


def doubt_about(flow: Flow, tier: str) -> str:
    if not flow.is_proven:
        return "the flow could not be proved"
    kind, steps = flow.taint.kind, flow.trail.steps()
    entry = flow.trail.entry or next((step for step in steps if step.flags & JOINED), None)
    early = steps[: steps.index(entry) + 1] if entry else steps
    if kind in ("time", "random") and _any(early, STORED) and _any(early, ELEMENT):
        return "it is stamped once on a stored record"
    if kind == "random" and flow.taint.cause in _ADDRESSES and _any(early, STORED):
        return "an object that is kept is more likely compared than printed"
    most = _MOST_TO_WORDING.get(kind, _MOST_OTHERWISE)
    if kind == "order":  # a set may travel far before its order counts
        start = next((at for at, step in enumerate(early) if step.flags & ITERATED), 0)
        if _functions(early[:start]) > most:
            return _ROUNDABOUT
        early, most = early[start:], _MOST_TO_TOOL_LIST if tier == "tools" and not entry else most
    elif entry is None:  # a value that is the whole text, or a cache key, may be handed down through a few layers
        most += 1
    return _ROUNDABOUT if _functions(early) > most or _functions(steps) > _MOST_TO_SINK else ""


def _any(steps: list[Step], flag: int) -> bool:
    return any(step.flags & flag for step in steps)


def _functions(steps: list[Step]) -> int:
    return len({step.place[:2] for step in steps if step.note})
