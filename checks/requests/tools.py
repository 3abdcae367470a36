"""The tools tier: what decides the list, and what each definition says. A tool's result is no part of it."""

from math import inf

from ..evaluate import members, sequences
from ..evaluate.frames import Frame
from ..evaluate.values import (
    ORDER_KINDS,
    Atom,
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
from ..evaluate.walk import Walk
from ..index.syntax import unwrap, words_in
from ..ir.nodes import NONE
from ..stdlib import schemas
from .parts import Content, Selection, measure


def listed(walk: Walk, value: Value) -> tuple[Item, ...]:
    """The tools of a list, or of a mapping from their names."""
    if has(value, Rec) and not has(value, Seq):
        return tuple(Item(read, key, is_optional=True) for key, read in members.entries(walk, value).items())
    return sequences.listing(walk, value).items


def is_deferred(walk: Walk, tool: Value) -> bool:
    return any(constants(members.stored_in(walk, tool, key)) == [True] for key in ("defer_loading", "deferLoading"))


def deciders(walk: Walk, value: Value) -> Value:
    """Disorder in the list, and whatever picks its tools."""
    found = union([sequences.listing(walk, value).riders, members.merged_riders(value), only(value, Unknown)])
    return tuple((decider, trail) for atom, trail in found if (decider := _as_decider(walk, atom)))


def _as_decider(walk: Walk, atom: Atom) -> Atom | None:
    if isinstance(atom, Choice):
        is_picked = _changes_tools(walk, atom)
        return Selection(atom.condition, atom.sides, atom.step, atom.nodes, atom.is_filter) if is_picked else None
    if isinstance(atom, Unknown):  # an unknown call may pick tools by all that it is given
        keys = (*atom.keys, *atom.arguments.all()) if atom.arguments and not atom.keys else atom.keys
        return Unknown(atom.name, (), atom.is_import, atom.origin, size=0, keys=keys, reason=atom.reason)
    return atom if isinstance(atom, Taint) and atom.kind in (*ORDER_KINDS, "random", "retrieved", "search") else None


def _changes_tools(walk: Walk, choice: Choice) -> bool:
    frame = choice.condition.frame
    if not choice.nodes and not choice.is_filter:
        return True
    first, second = ({item.key: item for item in listed(walk, side)} for side in choice.sides)
    differing = [item for key, item in (first | second).items() if (key in first) != (key in second)]
    if all(choice.sides):  # one side may be a selection from the other
        differing += [
            item for key, item in first.items() if key in second and item.is_optional != second[key].is_optional
        ]
    if choice.nodes and not _is_about_tools(frame, choice.nodes):
        differing = [item for item in differing if item.repeats == 1 and _is_written_out(walk, item.read())]
    return any(not is_deferred(walk, item.read()) for item in differing)


def _is_written_out(walk: Walk, tool: Value) -> bool:
    return len(tool) == 1 and not members.entries(walk, tool).keys().isdisjoint(("name", "function"))


def _is_about_tools(frame: Frame, sides: tuple[int, ...]) -> bool:
    """Any branch on the way to a request can seem to change its tools, where the walk lost sight of them."""
    routine = frame.routine
    words = (word for side in sides if side != NONE for word in words_in(routine, side)[:8])
    names = (routine.name, routine.cls.name if routine.cls else "", *words)
    is_written_out = any(
        routine.nodes[unwrap(routine, side)].op in ("list", "record") for side in sides if side != NONE
    )
    return (
        routine is frame.walk.start or is_written_out or any(frame.walk.models.says("tooling", name) for name in names)
    )


def definition(walk: Walk, tool: Value) -> Content:
    """A tool's name, description and schema."""
    records = only(tool, Rec)
    found = members.entries(walk, records)
    keys = [key for key in found if isinstance(key, str) and walk.models.says("tool_text", key)]
    parts = [*(schemas.with_schema(walk, found[key]()) for key in keys), schemas.schema_of(walk, tool)]
    picked = (option for option in tool if isinstance(option[0], Unknown) or _is_keyed(option[0]))
    parts.append(tuple((decider, trail) for atom, trail in picked if (decider := _as_decider(walk, atom))))
    rendering = measure(walk, one(Text(tuple(parts))))
    is_literal = keys and len(records) == len(tool) - len(riders(tool)) and not members.class_of(records)
    return rendering._replace(size=2 * rendering.size if is_literal else inf)  # JSON's own punctuation counts too


def _is_keyed(atom: Atom) -> bool:
    """`TOOLS[name]`"""
    return isinstance(atom, Choice) and not atom.nodes
