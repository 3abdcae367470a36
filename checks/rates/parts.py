"""Gives each part of a request its rate: how often it changes."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf
from typing import Literal

from ..evaluate import lost_writes
from ..evaluate.parameters import NO_CALLER
from ..evaluate.values import Choice, Const, Taint, Thunk, Unknown
from ..evaluate.walk import FOR_CONDITIONS, FOR_NOTES, Walk
from ..evidence import Evidence
from ..index.syntax import constant, name_at, spelling
from ..index.trails import (
    ELEMENT,
    ENTRY,
    KEY,
    LOST_WRITE,
    ONCE,
    OPAQUE,
    RETURNED,
    STORED,
    WRITTEN,
    Step,
    Trail,
    joined,
    until,
)
from ..ir.nodes import IN_PLACE, RECEIVERS, Node
from ..requests.layout import Block, RequestTemplate
from ..requests.parts import Part, parts_of
from .conditions import decided_by, selects_text
from .flows import Flow, Influences, flow_of, influences, is_filter, is_gap, key_step, likeness, switched
from .frequency import doubt_about_write, first_write
from .hints import OF_SESSION, OF_TURN
from .sources import SEARCH
from .stores import written_between_requests

BYTES_PER_TOKEN = 4
"""An estimate, as `check` loads no tokenizer."""
_SHORT_TEXT = 12
Rate = Literal["fixed", "process", "day", "user", "session", "turn", "request", "unknown"]
OF_TURNS = ("message", "reply", "history", "state", "retrieved", "turn")
"""The kinds of source that can change inside a conversation."""
_RATES: dict[str, Rate] = {
    **dict.fromkeys(("time", "random"), "request"),
    **dict.fromkeys(("order", "key-order", "json"), "process"),
    **dict.fromkeys(("identity", "user", "profile"), "user"),
    **dict.fromkeys(OF_TURNS, "turn"),
    "date": "day",
}


@dataclass
class RatedPart:
    rate: Rate
    block: Block
    position: int
    """Of its block in the request."""
    trail: Trail | None
    size: int = 0
    """Bytes, if it is fixed and is not one of several alternatives."""
    text: str = ""
    """A fixed part's own text, or why an unknown one could not be followed."""
    flow: Flow | None = None
    tokens_behind: int = 0
    """The known tokens from this part on that would be cached but for it."""


def rated_parts(prompt: RequestTemplate) -> list[RatedPart]:
    """All text is read first, so that conditions cannot use up its budget."""
    walk = prompt.frame.walk
    blocks = [parts_of(walk, block.content.value) for block in prompt.blocks]
    walk.grant(FOR_NOTES if prompt.doubt else FOR_CONDITIONS)
    seen: set[object] = set()
    found = [
        rated
        for position, (block, parts) in enumerate(zip(prompt.blocks, blocks, strict=True))
        for part in parts
        for rated in _rated(walk, part, block, position, seen)
    ]
    for each in found:
        if each.flow and each.flow.root.kind == "turn" and not prompt.is_turn_of(each.flow.root):
            each.rate, each.text = "unknown", "the counter of a loop"
    behind, last = 0, max(prompt.marked) if prompt.marked and not prompt.has_turns else inf
    for each in reversed(found):
        behind += each.size if each.position <= last else 0
        each.tokens_behind = behind // BYTES_PER_TOKEN
    return found


def _rated(walk: Walk, part: Part, block: Block, position: int, seen: set[object]) -> Iterator[RatedPart]:
    """What one place in the wording depends on is given once for each kind of cause."""
    atom, trail = part.atom, part.trail
    if isinstance(atom, Const):
        write = trail.last_with(LOST_WRITE) if trail else None
        if write and (LOST_WRITE, write.place) not in seen:
            seen.add((LOST_WRITE, write.place))
            yield RatedPart("unknown", block, position, write, text=lost_writes.REASON)
        text = "" if atom.value is None else str(atom.value)
        written = (position, text, atom.step.place) if atom.step and len(text) > _SHORT_TEXT else atom
        is_option = trail and trail.flags & OPAQUE and " " not in text  # a pattern or a key for an unknown call
        if text and not is_option and (written is atom or written not in seen):  # several ways may lead to one section
            seen.add(written)
            size = 0 if part.is_alternative else len(text.encode(errors="replace"))
            yield RatedPart("fixed", block, position, atom.step, size, text)
        if not (part.has_rival and trail and trail.flags & WRITTEN):
            return
        switch = switched(walk, trail)
        yield from (RatedPart(rate_of(flow), block, position, flow.trail, flow=flow) for flow in switch.flows)
        for gap, way in switch.gaps:
            yield RatedPart("unknown", block, position, joined(gap.origin, way), text=gap.reason)
        return
    found = _influences_on(walk, part)
    place = (position, atom.step.place if isinstance(atom, Choice) else part.entry and part.entry.place)
    for flow in found.flows:
        key = (place, flow.kind, likeness(flow), flow.source is atom and atom)
        if flow.root.kind not in part.clears and key not in seen:
            seen.add(key)
            yield RatedPart(rate_of(flow), block, position, flow.trail, text=_reason(flow), flow=flow)
    if found.gaps and not found.flows and place not in seen:
        seen.add(place)
        gap, way = found.gaps[0]
        start = atom.step.flagged(ENTRY | KEY) if isinstance(atom, Choice) else None
        way = joined(joined(gap.origin, way), joined(start, trail) if gap is not atom else None)
        reason = gap.reason or f"`{gap.name}` comes from a library"
        yield RatedPart("unknown", block, position, way, text=reason)


def _reason(flow: Flow) -> str:
    return "it comes with the request" if flow.kind == "input" else ""


def _influences_on(walk: Walk, part: Part) -> Influences:
    atom, trail = part.atom, part.trail
    if isinstance(atom, Taint):
        return (
            _looked_up(walk, atom.cause, atom.step, trail)
            if atom.kind == SEARCH
            else Influences([flow_of(atom, trail)])
        )
    if isinstance(atom, Choice):
        return _of_choice(walk, atom, trail)
    assert isinstance(atom, Unknown)
    place = key_step(atom) if atom.origin else (trail.first() if trail else None)
    found = _looked_up(walk, atom.keys, place, trail) if atom.keys and place else Influences()
    if is_gap(atom) and not part.is_beside_source:
        found.gaps.insert(0, (atom, trail))
        is_explained = any(not flow.trail.evidence and flow.kind != "input" for flow in found.flows)
        if trail and not is_explained:
            found.flows += _written_each_turn(walk, atom, trail) or written_between_requests(walk, atom, trail)
    return found


def _of_choice(walk: Walk, choice: Choice, trail: Trail | None) -> Influences:
    is_section = selects_text(walk, choice)
    if not is_section and not is_filter(choice):
        return Influences()
    found = decided_by(choice, ENTRY if is_section else 0)
    flows = (Flow(flow.source, Trail(flow.trail, trail) if trail else flow.trail) for flow in found.flows)
    if is_section:
        return Influences(list(flows), found.gaps)
    picked = (flow for flow in flows if flow.root.kind in OF_TURNS)
    return Influences(
        [Flow(Taint("retrieved", flow.source.step, cause=flow.root), flow.trail) for flow in picked], found.gaps
    )


def _looked_up(walk: Walk, keys: tuple[Thunk, ...], call: Step, trail: Trail | None) -> Influences:
    """A call to unknown code changes as often as the values that it is given."""
    behind, found = influences(walk, keys), []
    step, name, says = (
        call if call.flags & KEY else call.flagged(KEY),
        name_at(call).rpartition(".")[2],
        walk.models.says,
    )
    for flow in behind.flows:
        source, last = flow.source, step
        if source.kind in OF_TURNS:
            is_searched = says("retrieves", name) or says("counts_tokens", name) or says("selects", name)
            if source.kind == "history" and not is_searched and not flow.trail.flags & ELEMENT:
                last = step.doubted(Evidence.LOOKUP_KEY, f"`{name}` at {{at}} is given the whole history")
            source = Taint("retrieved", source.step, cause=source)
        elif _is_about_user(walk, flow, call, trail):
            last = step.doubted(Evidence.USERS_DATA, f"`{name}` at {{at}} is taken to give each user's own data")
        elif source.kind != "input":
            last = step.doubted(Evidence.LOOKUP_KEY, f"the value may only be a key to other data in `{name}` at {{at}}")
        found.append(Flow(source, Trail(flow.trail, Trail(last, trail) if trail else last)))
    return Influences(found, behind.gaps)


def _is_about_user(walk: Walk, key: Flow, call: Step, trail: Trail | None) -> bool:
    """A user's id also picks shared things, such as a plan's limits. The names tell those from a profile."""
    if key.kind != "identity" or key.source.cause or key.trail.flags & KEY or not trail:
        return False
    getters = (call, *(step for step in until(trail.steps(), ENTRY) if step.flags & RETURNED))
    return any(walk.models.says("personal", name_at(step).rpartition(".")[2]) for step in getters)


def _written_each_turn(walk: Walk, gap: Unknown, trail: Trail) -> list[Flow]:
    """A field that each turn adds to, or sets to what its caller passes, changes whatever it is given."""
    steps = trail.steps() if trail.flags & WRITTEN else []
    write = first_write(steps)
    if not write or not write.node or _is_of_passing_object(walk, write):
        return []
    holders = [step for step in steps[steps.index(write) :] if step.flags & STORED]
    if any(step.flags & ONCE and step not in holders for step in steps):
        return []
    is_passed = gap.reason == NO_CALLER and not walk.models.says("setting", name_at(trail.first()))
    if not (is_passed or _adds(write, write.node)) or doubt_about_write(walk, write):
        return []
    unread = write.doubted(Evidence.UNREAD_WRITE, "what is written at {at} was not followed, and may stay the same")
    return [flow_of(Taint("state", write.flagged(0, "this is written on each turn")), Trail(unread, trail))]


def _is_of_passing_object(walk: Walk, write: Step) -> bool:
    """A request is made anew each time, so what is added to it does not pile up. Settings change on a user's say."""
    assert write.routine
    assert write.node
    routine, owner = (
        write.routine,
        spelling(write.routine, write.node.args[0]).partition(".")[0] if write.node.args else "",
    )
    owner = routine.cls.name if owner in RECEIVERS and routine.cls else owner
    field = str(constant(routine, write.node.args[1])) if write.node.op == "put" else ""
    says = walk.models.says
    return says("builds_request", owner) or says("loaded_once", owner) or says("setting", field.lstrip("_"))


def _adds(write: Step, node: Node) -> bool:
    assert write.routine
    stored = write.routine.nodes[node.args[2]] if node.op == "put" else node
    return stored.op in ("touch", "put") or IN_PLACE in stored.names or node.op == "call"


def rate_of(flow: Flow) -> Rate:
    root, rate = flow.root, _RATES.get(flow.root.kind, "unknown")
    if root.kind == "identity" and root.cause in (OF_TURN, OF_SESSION):
        return "turn" if root.cause == OF_TURN else "session"
    if (flow.trail.flags & ONCE and rate == "request") or (rate == "turn" and flow.stored_once):
        return "process" if rate == "request" else "session"
    return rate
