"""What the walk knows about a value: the things that it may be, each with the lines it came through."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from ..index.trails import Step, Trail
from ..ir.nodes import Constant

if TYPE_CHECKING:
    from ..index.project import Class, File, Routine
    from .frames import Arguments, Frame, Ref


class Atom:
    """One thing that a value may be. Atoms compare by identity."""

    __slots__ = ()


Option = tuple[Atom, Trail | None]
Value = tuple[Option, ...]
Thunk = Callable[[], Value]
"""Parts are computed on demand, so that code which no prompt depends on is never parsed."""
_A = TypeVar("_A", bound=Atom)

NOTHING: Value = ()
MAX_OPTIONS = 18
_FEW = 6
SHORT = 40
"""The most bytes that a number, a time or an id takes."""


@dataclass(slots=True, eq=False)
class Const(Atom):
    value: Constant
    step: Step | None = None


@dataclass(slots=True, eq=False, kw_only=True)
class EnumMember(Const):
    """It stands for its constant, and has a name and its class's methods besides."""

    cls: Class
    name: str


@dataclass(slots=True, eq=False)
class Text(Atom):
    """Parts in order. `steps` says where each part goes in."""

    parts: tuple[Value, ...]
    steps: tuple[Step | None, ...] = ()
    times: float = 1
    clears: frozenset[str] = frozenset()


@dataclass(slots=True, eq=False)
class Buffer(Text):
    """Text that whoever is given it can write to, such as a `StringIO`."""


class Item(NamedTuple):
    """One entry of a list, or a run of like entries."""

    value: Thunk
    key: object
    """Tells the same entry apart in two versions of a list."""
    step: Step | None = None
    trail: Trail | None = None
    repeats: float = 1
    is_optional: bool = False
    is_kept: bool = False
    """The list outlives a request, so the entry is replayed as it is."""
    is_stored: bool = False
    """It was added to a field or a module's variable by an earlier call."""
    branches: tuple[tuple[object, int], ...] = ()
    """The merges that it went through, and its sides in each, a bit for a side."""

    def read(self) -> Value:
        return via(self.value(), self.trail)


class Listing(NamedTuple):
    items: tuple[Item, ...]
    riders: Value = NOTHING


@dataclass(slots=True, eq=False)
class Seq(Atom):
    load: Callable[[], Listing]
    listing: Listing | None = None
    width: int | None = None
    """How many entries it is written with, if none is spread."""


@dataclass(slots=True, eq=False)
class Rec(Atom):
    """A mapping or object: one layer of members over an earlier state, `base`."""

    fields: dict[str, Thunk]
    base: Value = NOTHING
    spread: Thunk | None = None
    entry: tuple[Thunk, Thunk] | None = None
    """A computed key and its value."""
    changed: Callable[[str], Value | None] | None = None
    """Gives a member that a call or a loop changed, else None."""
    cls: Class | None = None
    step: Step | None = None
    found: dict[str, Value] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Instance(Atom):
    """An object of a project class: one that the walk saw being made (exact), or any at all."""

    cls: Class
    is_exact: bool = False
    arguments: Arguments | None = None


@dataclass(slots=True, eq=False)
class Func(Atom):
    routine: Routine
    closure: Frame | None = None
    receiver: Value | None = None


@dataclass(slots=True, eq=False)
class Partial(Atom):
    callee: Value
    arguments: Arguments


@dataclass(slots=True, eq=False)
class ClassRef(Atom):
    cls: Class


@dataclass(slots=True, eq=False)
class Module(Atom):
    file: File


@dataclass(slots=True, eq=False)
class Template(Atom):
    """Text or messages with slots, and the arguments bound so far."""

    source: Value
    syntax: str
    bound: tuple[Arguments, ...] = ()


@dataclass(slots=True, eq=False)
class Unknown(Atom):
    """Anything else. It holds its `inputs` and depends on its `keys`, except for the kinds in `clears`."""

    name: str = ""
    """Its dotted name, if it comes from a library."""
    inputs: tuple[Thunk, ...] = ()
    is_import: bool = False
    origin: Step | None = None
    """The call that brought it in from outside the program."""
    arguments: Arguments | None = None
    size: float = inf
    clears: frozenset[str] = frozenset()
    keys: tuple[Thunk, ...] = ()
    reason: str = ""
    """Why nothing more is known of it. Empty where its inputs and keys alone decide it."""
    found: dict[str, Value] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Taint(Atom):
    """A source. It rides beside the other options, and each operation says which kinds survive it."""

    kind: str
    step: Step
    layout: str | None = None
    """A clock's strftime pattern, once it is text."""
    cause: Any = None
    """Its library, the loop that it counts, the taint behind a condition or a look-up, or a tag such as SET."""


@dataclass(slots=True, eq=False)
class Choice(Atom):
    """Rides on a value that a condition picked from two sides."""

    condition: Ref
    sides: tuple[Value, Value]
    step: Step
    nodes: tuple[int, ...] = ()
    """The nodes of its sides, in the condition's frame."""
    is_filter: bool = False
    """The condition is asked of each entry of a list."""


RIDERS = (Taint, Choice)
ORDER_KINDS = frozenset({"order", "key-order"})
SHUFFLE = "shuffle"
"""The cause of a random order, which is in a list and in none of its elements."""
SET, MCP_LISTING = "set", "mcp"
"""The causes of an order that comes from a set, and from an MCP server."""
CLOCK_KINDS = frozenset({"time", "date"})


def one(atom: Atom, trail: Trail | None = None) -> Value:
    return ((atom, trail),)


def gap(reason: str, step: Step | None = None) -> Value:
    """A value that could not be followed."""
    return one(Unknown(reason=reason), step)


def depending_on(keys: Iterable[Thunk], name: str = "bool") -> Value:
    """A truth value or a number that is worked out from other values, and holds none of their text."""
    return one(Unknown(name, size=SHORT, keys=tuple(keys)))


LOST = "could not be followed"
UNKNOWN = gap(LOST)
NUMBER = one(Unknown("int", size=SHORT))
BOOLEAN = one(Unknown("bool", size=SHORT))


def via(value: Value, trail: Trail | None) -> Value:
    if trail is None:
        return value
    return tuple([(atom, Trail(before, trail) if before else trail) for atom, before in value])


def union(values: Iterable[Value]) -> Value:
    present = [value for value in values if value]
    if len(present) < 2:
        return present[0] if present else NOTHING
    options: dict[Atom, Trail | None] = {}
    for value in present:
        for atom, trail in value:
            if atom not in options:
                options[atom] = trail
    return _folded(tuple(options.items()))


def union_via(parts: Value, read: Callable[[Atom], Value]) -> Value:
    """The union of what is read from each option. A result that many share gets its trail only once."""
    present = [(value, trail) for atom, trail in parts if (value := read(atom))]
    if len(present) < 2:
        return via(*present[0]) if present else NOTHING
    options: dict[Atom, Trail | None] = {}
    for value, trail in present:
        for atom, before in value:
            if atom not in options:
                options[atom] = Trail(before, trail) if before and trail else before or trail
    return _folded(tuple(options.items()))


def _folded(value: Value) -> Value:
    """Wrap like options in one, which loses nothing and keeps later unions small."""
    if len(value) <= MAX_OPTIONS:
        return value
    texts: list[Option] = []
    choices: list[Option] = []
    unknowns: list[Option] = []
    records: dict[Class | None, list[Option]] = {}
    rest: list[Option] = []
    for option in _without_repeated_taints(value):
        atom = option[0]
        if isinstance(atom, Rec):
            records.setdefault(atom.cls, []).append(option)
        elif isinstance(atom, Unknown) and not atom.name:
            unknowns.append(option)
        else:
            (texts if isinstance(atom, (Text, Const)) else choices if isinstance(atom, Choice) else rest).append(option)
    (texts if len(texts) > _FEW or len(choices) > MAX_OPTIONS else rest).extend(choices)
    if len(texts) > _FEW:
        texts = [(Text((tuple(texts),)), None)]
    if len(unknowns) > _FEW:
        unknowns = [(Unknown(inputs=(ready(tuple(unknowns)),)), None)]
    for cls, alike in records.items():
        rest += [(Rec({}, tuple(alike), cls=cls), None)] if len(alike) > _FEW else alike
    return (*texts, *unknowns, *rest)


def _without_repeated_taints(value: Value) -> Iterable[Option]:
    """A taint is made anew wherever its kind changes, so nested loops would multiply the copies of one source."""
    found: dict[object, Option] = {}
    for option in value:
        atom, trail = option
        way = trail and (trail.flags, trail.evidence)
        key = (atom.kind, atom.step.place, atom.layout, id(atom.cause), way) if isinstance(atom, Taint) else id(option)
        found.setdefault(key, option)
    return found.values()


def ready(value: Value) -> Thunk:
    return lambda: value


def lazy(compute: Thunk) -> Thunk:
    """Compute once. A cycle reads nothing."""
    result: list[Value] = []

    def read() -> Value:
        if not result:
            result.append(NOTHING)
            result[0] = compute()
        return result[0]

    return read


def atoms(value: Value, kind: type[_A]) -> list[_A]:
    return [atom for atom, _ in value if isinstance(atom, kind)]


def has(value: Value, kind: type[Atom] | tuple[type[Atom], ...]) -> bool:
    for atom, _ in value:  # noqa: SIM110 (three times as fast as `any` on so few)
        if isinstance(atom, kind):
            return True
    return False


def shapes(value: Value) -> Value:
    """The options that say what the value is: no riders, and no None."""
    return tuple(
        [
            option
            for option in value
            if not isinstance(atom := option[0], RIDERS) and not (isinstance(atom, Const) and atom.value is None)
        ]
    )


def riders(value: Value) -> Value:
    return tuple([option for option in value if isinstance(option[0], RIDERS)])


def only(value: Value, kind: type[Atom]) -> Value:
    return tuple(option for option in value if isinstance(option[0], kind))


def taints_of(value: Value, kinds: Container[str]) -> Value:
    return tuple(option for option in value if isinstance(option[0], Taint) and option[0].kind in kinds)


def without(value: Value, kinds: frozenset[str]) -> Value:
    return tuple(option for option in value if not (isinstance(option[0], Taint) and option[0].kind in kinds))


def is_shuffle(atom: Atom) -> bool:
    return isinstance(atom, Taint) and atom.cause is SHUFFLE


def constants(value: Value) -> list[Constant] | None:
    """Every constant that the value may be, or None if it may be anything else."""
    found = [atom for atom, _ in value if not isinstance(atom, Choice)]
    if not found or not all(isinstance(atom, Const) for atom in found):
        return None
    return [atom.value for atom in found if isinstance(atom, Const)]


def has_rival_constants(value: Value) -> bool:
    return len(value) > 1 and len({atom.value for atom, _ in value if isinstance(atom, Const)} - {None}) > 1


def constant_text(value: Value) -> str | None:
    """The one string that the value always is."""
    found = shapes(value)
    if len(found) != 1 or has(value, Taint):
        return None
    atom = found[0][0]
    if isinstance(atom, Const):
        return atom.value if isinstance(atom.value, str) else None
    if not isinstance(atom, Text) or atom.times != 1:
        return None
    parts = []
    for part in atom.parts:
        if part and (text := constant_text(part)) is None:
            return None
        parts.append(text if part else "")
    return "".join(filter(None, parts))


def is_number(value: Value) -> bool:
    found = shapes(value)
    return bool(found) and all(
        (isinstance(atom, Const) and isinstance(atom.value, int | float))
        or (isinstance(atom, Unknown) and atom.name in ("int", "float", "bool"))
        for atom, _ in found
    )
