"""The tools tier: what decides the list, and what each definition says. A tool's result is no part of it."""

from math import inf

from ..flow import members, schemas, sequences
from ..flow.causes import causes_of
from ..flow.frames import Frame, Ref
from ..flow.ir import NONE
from ..flow.render import Flow, Rendering, decided_by, render
from ..flow.syntax import unwrap, words_in
from ..flow.trails import ENTRY, UNPROVEN, Trail
from ..flow.values import (
    ORDER_KINDS,
    Choice,
    Item,
    Rec,
    Seq,
    Taint,
    Text,
    Unknown,
    Value,
    constants,
    has,
    one,
    only,
    riders,
    union,
)
from ..flow.walk import Walk

_ABOUT_THE_REQUEST = ("identity", "user", "profile", "message", "turn")


def listed(walk: Walk, value: Value) -> tuple[Item, ...]:
    """The tools of a list, or of a mapping from their names."""
    if has(value, Rec) and not has(value, Seq):
        return tuple(Item(read, key, is_optional=True) for key, read in members.entries(walk, value).items())
    return sequences.listing(walk, value).items


def is_deferred(walk: Walk, tool: Value) -> bool:
    return any(constants(members.stored_in(walk, tool, key)) == [True] for key in ("defer_loading", "deferLoading"))


def list_flows(walk: Walk, value: Value) -> tuple[Flow, ...]:
    """Disorder in the list, and whatever about a request picks its tools."""
    flows: list[Flow] = []
    for atom, trail in union([sequences.listing(walk, value).riders, members.merged_riders(value)]):
        if isinstance(atom, Choice):
            decided = decided_by(atom)
            flows += [
                flow._replace(trail=Trail(flow.trail, trail)) if trail else flow
                for flow in (decided if decided and _changes_tools(walk, atom) else ())
            ]
        elif isinstance(atom, Taint) and atom.kind in (*ORDER_KINDS, "random", "retrieved"):
            flows += render(walk, one(atom, trail)).flows
    for atom, trail in value:
        if isinstance(atom, Unknown) and atom.arguments:
            flows += _selected_by(walk, atom, trail)
    return tuple(flows)


def _selected_by(walk: Walk, result: Unknown, trail: Trail | None) -> list[Flow]:
    """An unknown call that is given the user may pick tools for them, or only bind the same tools to them."""
    assert result.origin
    picks = walk.models.says("selects", result.origin.note.split("`")[1])
    step = result.origin.flagged(ENTRY | (0 if picks else UNPROVEN))
    return [
        Flow(Taint("condition", cause.step, cause=cause), Trail(path, Trail(step, trail) if trail else step))
        for given in (result.arguments.all() if result.arguments else ())
        if isinstance(given, Ref)
        for cause, path in causes_of(given.frame, given.node)
        if cause.kind in _ABOUT_THE_REQUEST
    ]


def _changes_tools(walk: Walk, choice: Choice) -> bool:
    frame = choice.condition.frame
    if choice.nodes and not _is_about_tools(frame, choice.nodes):
        return False
    first, second = ({item.key: item for item in listed(walk, side)} for side in choice.sides)
    differing = [item for key, item in (first | second).items() if (key in first) != (key in second)]
    return any(not is_deferred(walk, item.read()) for item in differing)


def _is_about_tools(frame: Frame, sides: tuple[int, ...]) -> bool:
    """Any branch on the way to a request can seem to change its tools, where the walk lost sight of them."""
    routine = frame.routine
    words = (word for side in sides if side != NONE for word in words_in(routine, side)[:8])
    names = (routine.name, routine.cls.name if routine.cls else "", *words)
    is_written_out = any(
        routine.nodes[unwrap(routine, side)].op in ("list", "record") for side in sides if side != NONE
    )
    return (
        not frame.depth
        or (is_written_out and frame.depth == 1)
        or any(frame.walk.models.says("tooling", name) for name in names)
    )


def definition(walk: Walk, tool: Value) -> Rendering:
    """A tool's name, description and schema."""
    records = only(tool, Rec)
    found = members.entries(walk, records)
    keys = [key for key in found if isinstance(key, str) and walk.models.says("tool_text", key)]
    parts = [*(schemas.with_schema(walk, found[key]()) for key in keys), schemas.schema_of(walk, tool)]
    rendering = render(walk, one(Text(tuple(parts))))
    is_literal = keys and len(records) == len(tool) - len(riders(tool)) and not members.class_of(records)
    return rendering._replace(size=2 * rendering.size if is_literal else inf)  # JSON's own punctuation counts too
