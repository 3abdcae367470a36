"""A request template: blocks in cache order: tools, then system text, then messages."""

from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import Literal, NamedTuple

from ..evaluate import calls, members, sequences
from ..evaluate.frames import Frame
from ..evaluate.values import (
    NOTHING,
    UNKNOWN,
    Choice,
    Const,
    Func,
    Item,
    Rec,
    Seq,
    Taint,
    Template,
    Thunk,
    Unknown,
    Value,
    atoms,
    constant_text,
    has,
    one,
    only,
    ready,
    riders,
    shapes,
    union,
    via,
)
from ..evaluate.walk import Walk
from ..index.roles import SYSTEM_ROLES
from ..index.syntax import last_name, loops
from ..index.trails import JOINED, Doubt, Step, Trail
from ..ir.nodes import NONE
from ..stdlib import templates
from . import tools
from .parts import Content, measure

Tier = Literal["tools", "system", "messages"]
_MAX_BLOCKS = 150
"""More are the versions of a list that a loop rewrites, and each would be compared with all the others."""
NAMED, WRITTEN, MODELLED = range(3)
"""How much a sink knows: only a name, a list or call in the project's own terms, or a library's request."""
MARKER_WORDS = ("cache_control", "cacheControl", "cachePoint", "prompt_cache_breakpoint")
_MEDIA_KEYS = ("source", "document", "image", "image_url")
_TEXT_KEYS = ("text", "content", "parts", "append", "prompt")
_ALONE = Item(ready(NOTHING), None)


@dataclass
class Breakpoint:
    ttl: str | None
    """None where it is not known."""
    is_certain: bool
    step: Step | None
    is_rationed: bool = True
    """A request may hold only a few of its kind."""


@dataclass
class Block:
    tier: Tier
    content: Content
    item: Item = _ALONE
    """How often it appears, and with which other blocks."""
    marker: Breakpoint | None = None
    role: str = ""
    type: str = ""
    is_history: bool = False
    """It stands for messages that were not read."""
    is_unread: bool = False
    """It may be blocks rather than text."""
    is_misplaced_marker: bool = False

    @property
    def is_long_history(self) -> bool:
        return self.is_history and self.item.repeats == inf


class Destination(NamedTuple):
    step: Step
    call: str
    provider: str


@dataclass
class RequestTemplate:
    frame: Frame
    step: Step
    rank: int
    provider: str = ""
    is_request: bool = False
    """Its blocks are the whole of one request."""
    is_conversation: bool = False
    per_session: bool = False
    starts_agent: bool = False
    """Its messages are handed to something that may add tools and turns."""
    node: int = NONE
    message: int = NONE
    """The system message that it was found by."""
    has_callback: bool = False
    is_hoisted: bool = False
    """It is written behind the history, and an adapter moves it to the front."""
    rebuilds_history: bool = False
    """Its blocks are what a converter writes into old messages, on each request anew."""
    is_lookalike: bool = False
    """Only its keys say that it is a tool."""
    blocks: list[Block] = field(default_factory=list)
    read_model: Thunk = ready(NOTHING)  # noqa: RUF009
    read_settings: Thunk = ready(NOTHING)  # noqa: RUF009
    cache_key: Value = NOTHING
    history: Value = NOTHING
    loops: tuple[int, ...] = ()
    marks_last_block: bool = False
    writes_at_end: bool = False
    """Unless it has a breakpoint, its model stores only the whole request, and no shorter prefix."""
    has_unread_arguments: bool = False
    doubt: Doubt | None = None
    """Evidence against every flow into it."""
    is_declared_stable: bool = False
    """A `prefixlint: stable` comment says that all of it is fixed."""
    sent_at: Destination | None = None
    """The library's request that a list in the project's own terms was followed to."""
    call: str = ""
    """How the library's call is written, as in `client.messages.create`."""
    settles: Step | None = None
    """A message whose whole request is in view here, so that no other sink need judge it."""

    @cached_property
    def marked(self) -> list[int]:
        return [index for index, block in enumerate(self.blocks) if block.marker]

    @property
    def replays_earlier_turns(self) -> bool:
        """Whether it holds a history from before this run, rather than only what its own loop adds."""
        return any(block.is_history and (block.item.is_stored or not block.item.is_kept) for block in self.blocks)

    @property
    def has_turns(self) -> bool:
        return self.is_conversation or any(block.is_history for block in self.blocks)

    @property
    def is_one_shot(self) -> bool:
        has_question = self.is_request or any(block.role == "user" for block in self.blocks)
        has_history = any(block.is_long_history for block in self.blocks)
        return has_question and not (has_history or self.is_conversation or self.loops or self.starts_agent)

    def is_turn_of(self, counter: Taint) -> bool:
        """Whether a loop's counter counts the turns of this conversation."""
        if counter.kind != "turn" or not self.has_turns:
            return False
        routine, loop = counter.cause
        if routine is self.frame.routine:
            return self.is_request and loop in self.loops
        called = (last_name(routine, call) for call in routine.calls if loop in loops(routine, routine.nodes[call]))
        return self.is_request and any(
            name == self.frame.routine.name or self.frame.walk.models.says("takes_turn", name) for name in called
        )

    def is_made_before_loop(self, made: Step) -> bool:
        """Whether the request is sent in a loop, and the value is made outside it."""
        routine, source = self.frame.routine, made.place
        return bool(self.loops) and (source[:2] != routine.place(0)[:2] or source.at < routine.nodes[self.loops[0]].at)

    def beside(self, block: Block) -> list[tuple[int, Block]]:
        """The blocks that can be in the same request as this one."""
        return [
            (index, other) for index, other in enumerate(self.blocks) if sequences.can_coexist(block.item, other.item)
        ]


def tool_blocks(walk: Walk, value: Value) -> list[Block]:
    if not value:
        return []
    blocks = [Block("tools", Content(tools.deciders(walk, value)))]
    for item in tools.listed(walk, value):
        tool = item.read()
        if not tools.is_deferred(walk, tool):
            blocks.append(Block("tools", tools.definition(walk, tool), item, marker_of(walk, tool)))
    return blocks


def content_blocks(
    walk: Walk, value: Value, tier: Tier, item: Item = _ALONE, role: str = "", depth: int = 0
) -> list[Block]:
    """Text, a block, a list of blocks, a message, or a callback that gives any of those."""
    value = _produced(walk, value)
    lists = only(value, Seq) if depth < 3 else ()
    records = tuple(option for option in value if _is_block(walk, option[0])) if depth < 3 else ()
    plain = tuple(option for option in value if option not in lists and option not in records)
    blocks = []
    if records:
        found = members.entries(walk, records)
        inner = union(found[key]() for key in _TEXT_KEYS if key in found) or union(
            found[key]() for key in found if key in ("source", "document", "input")
        )
        if made := next((atom.step for atom in atoms(records, Rec) if atom.step), None):
            inner = via(inner, made.flagged(JOINED, "is put in a block here"))
        blocks = content_blocks(walk, inner, tier, item, role, depth + 1) or [Block(tier, Content(), item, role=role)]
        if not found.keys().isdisjoint(_MEDIA_KEYS):  # its tokens are not those of its text
            blocks[-1].content = blocks[-1].content._replace(size=inf)
        blocks[-1].marker = marker_of(walk, records) or blocks[-1].marker
        blocks[-1].type = constant_text(members.stored_in(walk, records, "type")) or blocks[-1].type
    if lists:
        items, carried = sequences.listing(walk, lists + riders(plain))
        plain = shapes(plain)
        undecided = next(
            (entry for entry in items if entry.is_optional or entry.repeats != 1), items[0] if items else None
        )
        for entry in items:
            nested = _within(item, entry)
            if entry is undecided and carried:
                blocks.append(
                    Block(tier, measure(walk, carried)._replace(size=0), nested._replace(repeats=0), role=role)
                )
            blocks += content_blocks(walk, entry.read(), tier, nested, role, depth + 1)
    if shapes(plain) or riders(plain):
        blocks.insert(
            0,
            Block(
                tier, measure(walk, plain), item if shapes(plain) or not blocks else item._replace(repeats=0), role=role
            ),
        )
        blocks[0].is_unread = (
            depth == 0 and tier == "system" and any(isinstance(atom, Unknown) and atom.origin for atom, _ in plain)
        )
    return blocks


def message_blocks(frame: Frame, value: Value, *, may_be_marked: bool = False) -> list[Block]:
    walk = frame.walk
    value = _produced(walk, value)
    if value and not has(value, (Seq, Unknown, Rec)):  # a bare prompt
        return [Block("messages", Content((), inf), role="user")]
    blocks: list[Block] = []
    items, carried = sequences.listing(walk, value)
    may_be_marked = may_be_marked or any(map(frame.routine.file.mentions, MARKER_WORDS))
    for position, item in enumerate(items):
        if len(blocks) > _MAX_BLOCKS:
            return [*blocks, Block("messages", Content(walk.cut_short(), inf), item, is_history=True)]
        message = item.read() if item.repeats != inf else UNKNOWN
        role, read_content = as_message(walk, message)
        if not role:
            blocks.append(Block("messages", Content((), inf), item, is_history=True))
            continue
        is_leading = all(block.tier == "system" or not sequences.can_coexist(block.item, item) for block in blocks)
        tier: Tier = "system" if role in SYSTEM_ROLES and is_leading else "messages"
        if tier == "system" and item.is_optional:
            blocks.append(
                Block(tier, measure(walk, _decisions(walk, carried, item))._replace(size=0), item._replace(repeats=0))
            )
        # What follows all history and every breakpoint can cost nothing, so it is not read.
        if (
            tier == "system"
            or may_be_marked
            or (not item.is_kept and any(later.repeats == inf for later in items[position:]))
        ):
            blocks += content_blocks(walk, read_content(), tier, item, role)
        else:
            blocks.append(Block(tier, Content((), inf), item, role=role))
        if blocks and (marker := marker_of(walk, message)):
            blocks[-1].marker, blocks[-1].is_misplaced_marker = marker, "role" in members.entries(walk, message)
    return blocks


def as_message(walk: Walk, value: Value) -> tuple[str, Thunk]:
    """A message's role and content; no role if the value is not known to be a message."""
    roles: set[str] = set()
    contents: list[tuple[Thunk, Trail | None]] = []
    for atom, trail in shapes(value):
        if isinstance(atom, Rec) and "role" in (found := members.entries(walk, one(atom))):
            roles.add(role_name(found["role"]()))
            contents += [(found[key], trail) for key in ("content", "parts", "text", "blocks") if key in found]
        elif isinstance(atom, Seq) and len(pair := sequences.loaded(atom).items) == 2:
            roles.add(role_name(pair[0].read()))
            contents.append((pair[1].read, trail))
    role = "" if not roles or roles & {"", "placeholder"} else roles.pop() if len(roles) == 1 else "user"
    return role, lambda: union(via(read(), trail) for read, trail in contents) or UNKNOWN


def role_name(role: Value) -> str:
    """A role given as a string, or as a library's constant."""
    names = {str(atom.value) for atom, _ in role if isinstance(atom, Const) and atom.value}
    names |= {
        atom.name.removesuffix(".value").rpartition(".")[2]
        for atom, _ in role
        if isinstance(atom, Unknown) and atom.is_import
    }
    names = {name.lower() for name in names}
    return "system" if names and names <= set(SYSTEM_ROLES) else names.pop() if len(names) == 1 else ""


def marker_of(walk: Walk, value: Value, depth: int = 0) -> Breakpoint | None:
    records = only(value, Rec)
    for key, read in members.entries(walk, records).items():
        if not isinstance(key, str):
            continue
        if walk.models.says("marker", key) and shapes(marker := read()):
            ttl = members.stored_in(walk, marker, "ttl")
            is_everywhere = all(key in members.entries(walk, (option,)) for option in shapes(value))
            steps = (atom.step for atom, _ in records if isinstance(atom, Rec))
            return Breakpoint(
                constant_text(ttl) if ttl else "5m",
                is_everywhere and marker == shapes(marker),
                next(steps, None),
                walk.models.says("rationed", key),
            )
        holds_options = key in ("providerOptions", "anthropic", "bedrock", "openai") and depth < 2
        if holds_options and (nested := marker_of(walk, read(), depth + 1)):
            return nested
    return None


def _decisions(walk: Walk, carried: Value, item: Item) -> Value:
    """The conditions that decide whether an entry is in its list."""

    def holds(side: Value) -> bool:
        return any(entry.key is item.key for entry in sequences.listing(walk, side).items)

    return tuple(
        (atom, trail)
        for atom, trail in carried
        if isinstance(atom, Choice) and holds(atom.sides[0]) != holds(atom.sides[1])
    )


def _produced(walk: Walk, value: Value) -> Value:
    if not has(value, (Func, Template)):
        return value
    found = []
    for atom, trail in value:
        if isinstance(atom, Func):
            result = calls.run_open(walk, atom)
            found.append(
                union(calls.run_open(walk, part[0]) if isinstance(part[0], Func) else (part,) for part in result)
            )
        elif isinstance(atom, Template):
            found.append(via(templates.fill(walk, atom, atom.bound[-1].step), trail))
        else:
            found.append(one(atom, trail))
    return union(found)


def without_plain_objects(walk: Walk, value: Value) -> Value:
    """A builder may return a prompt beside other things, or in parts that are sent apart."""
    plain = [atom for atom in atoms(value, Rec) if atom.cls is None and not _is_block(walk, atom)]
    return tuple(option for option in value if option[0] not in plain and not (plain and isinstance(option[0], Choice)))


def _is_block(walk: Walk, atom: object) -> bool:
    if not isinstance(atom, Rec):
        return False
    keys = [key for key in members.entries(walk, one(atom)) if isinstance(key, str)]
    return any(key in (*_TEXT_KEYS, "type") or walk.models.says("marker", key) for key in keys)


def _within(outer: Item, inner: Item) -> Item:
    return inner._replace(
        repeats=outer.repeats * inner.repeats if outer.repeats and inner.repeats else 0,
        is_optional=outer.is_optional or inner.is_optional,
        is_kept=outer.is_kept or inner.is_kept,
        branches=(*outer.branches, *inner.branches),
    )
