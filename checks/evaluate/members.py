"""Reading a member of a mapping, object, class or module. Members stay apart."""

from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import filterfalse

from ..evidence import Evidence
from ..index import roles
from ..index.project import Class
from ..index.syntax import name_at
from ..index.trails import ONCE, STORED, WRITTEN, Place, Step, Trail, joined
from ..ir.nodes import DEFAULT_EXPORT
from . import calls, classes, heap, scopes, sequences
from .frames import Arguments, Ref
from .values import (
    NOTHING,
    ORDER_KINDS,
    UNKNOWN,
    Atom,
    Choice,
    ClassRef,
    Const,
    EnumMember,
    Func,
    Instance,
    Module,
    Option,
    Rec,
    Seq,
    Taint,
    Thunk,
    Unknown,
    Value,
    constant_text,
    constants,
    has,
    one,
    riders,
    shapes,
    taints_of,
    union,
    union_via,
    via,
)
from .walk import Walk

_BEHIND_RUN = "the entry that is read at {at} is first only if those in front of it are missing"
_ANY_ENTRY = "the key of the entry that is stored at {at} is not known, so it may not be `%s`"


@dataclass(frozen=True, slots=True)
class _ComputedKey:
    """It is the same key by whichever way its mapping came."""

    read: Thunk
    trail: Trail | None = field(compare=False)

    def __call__(self) -> Value:
        return via(self.read(), self.trail)


def member(walk: Walk, value: Value, key: str, step: Step | None = None) -> Value:
    """`value.key` or `value[key]`; nothing where it provably has no such member."""
    found = []
    for atom, trail in value:
        if isinstance(atom, Taint):
            if atom.kind != "key-order" and (atom.kind != "order" or not has(value, (Rec, Seq))):
                found.append(via(walk.semantics.member_of_source(walk, atom, key), trail))
        elif isinstance(atom, Choice):
            found.append(via(_of_choice(walk, atom, key), trail))
        elif isinstance(atom, Rec) and key in roles.CONTENT and _is_turn(walk, atom):
            found.append(UNKNOWN)
        else:
            stored, trail, rewritten = _with_later_writes(walk, atom, trail, key)
            found += (rewritten, _bound(walk, stored, atom, trail, step))
    return union(found)


def _with_later_writes(walk: Walk, atom: Atom, trail: Trail | None, key: str) -> tuple[Value, Trail | None, Value]:
    """A member, the way that it shares with its object, and what was written since and so does not share it."""
    stored = stored_member(walk, atom, key)
    if not trail or not trail.flags & (STORED | ONCE) or has(stored, Func):
        return stored, trail, NOTHING
    if isinstance(atom, Rec) and atom.cls:
        stored, as_made = heap.with_later_writes(walk, atom, key), stored
        trail = trail if stored == as_made else _as_holder(trail)
    elif isinstance(atom, Instance):
        trail = _as_holder(trail)
    if not trail.flags & ONCE:
        return stored, trail, NOTHING
    return tuple(filterfalse(_is_rewritten, stored)), trail, tuple(filter(_is_rewritten, stored))


def _as_holder(trail: Trail) -> Trail:
    """What was made once is the object, and not what is written to it later."""
    if not trail.flags & ONCE or all(step.flags & STORED for step in trail.steps() if step.flags & ONCE):
        return trail
    steps: list[Trail] = [step.flagged(step.flags | STORED) if step.flags & ONCE else step for step in trail.steps()]
    return reduce(Trail, steps)


def _is_rewritten(option: Option) -> bool:
    atom, trail = option
    return trail is not None and trail.flags & (WRITTEN | ONCE) == WRITTEN and not isinstance(atom, Func)


def path(walk: Walk, value: Value, keys: list[str]) -> Value:
    """Follow keys, where `*` is any element."""
    for key in keys:
        value = sequences.element(walk, value) if key == "*" else member(walk, value, key)
    return value


def subscript(walk: Walk, target: Value, read_key: Thunk, step: Step) -> Value:
    key = read_key()
    keys = constants(key) or [constant_text(key)]
    if all(isinstance(name, str) for name in keys):
        options = [member(walk, target, str(name), step) for name in keys]
    elif len(keys) == 1 and isinstance(keys[0], int) and not has(target, Rec):
        return sequences.at_position(
            walk, target, keys[0], step.doubted(Evidence.MAY_NOT_ARRIVE, _BEHIND_RUN) if keys == [0] else None
        )
    elif has(target, Rec):
        own = _sentinel(key)
        found = entries(walk, target).items()
        options = [read() for at, read in found if not own or _may_equal(at, own)]
    else:
        draws = taints_of(key, {"random"})
        picked = sequences.element(walk, target) + (draws if has(target, Seq) else ())
        if not has(target, Seq):
            return picked + one(Unknown(origin=step, keys=(read_key,), size=0))
        if isinstance(read_key, Ref) and read_key.frame.routine.nodes[read_key.node].op == "get":  # `STEPS[self.at]`
            return picked + one(Choice(read_key, (picked, NOTHING), step))
        return picked
    if len(options) < 2 or not isinstance(read_key, Ref):
        return union(options) or UNKNOWN
    return union([*options, one(Choice(read_key, (options[0], union(options[1:])), step))])


def _may_equal(key: object, sentinel: Place) -> bool:
    if callable(key):
        return constant_text(key()) is None and _sentinel(key()) in (None, sentinel)
    return not isinstance(key, str)


def _sentinel(key: Value) -> Place | None:
    """Where a key is made, if it is an object in a module's constant. Two of those are never the same key."""
    atom, trail = key[0] if len(key) == 1 else (None, None)
    made = atom.step if isinstance(atom, Rec) else atom.origin if isinstance(atom, Unknown) else None
    is_constant = trail and trail.flags & ONCE and made and made.routine and made.routine.function.kind == "statement"
    return made.place if made and is_constant and name_at(made).rpartition(".")[2][:1].isupper() else None


def stored_member(walk: Walk, atom: Atom, key: str) -> Value:
    """The member before methods are bound to their receiver."""
    if isinstance(atom, (Rec, Unknown)):
        if (found := atom.found.get(key)) is None:
            atom.found[key] = NOTHING
            found = atom.found[key] = _of_record(walk, atom, key) if isinstance(atom, Rec) else _of_unknown(atom, key)
        return found
    if isinstance(atom, Instance):
        return heap.attribute(walk, atom.cls, key, atom.is_exact)
    if isinstance(atom, ClassRef):
        return heap.class_attribute(walk, atom.cls, key)
    if isinstance(atom, Module):
        return scopes.module_member(walk, atom.file, key)
    if isinstance(atom, Const) and key == "value" and atom.value is not None:  # an enum member is its constant
        return one(atom)
    if isinstance(atom, EnumMember):
        defined = classes.inherited(walk, classes.lineage(walk, atom.cls), key)
        return defined or (one(Const(atom.name)) if key == "name" else NOTHING)
    return NOTHING


def stored_in(walk: Walk, value: Value, key: str) -> Value:
    for owner, way in value:
        if way and way.flags & (STORED | ONCE) and isinstance(owner, Rec) and owner.cls:
            reads = (_with_later_writes(walk, atom, trail, key) for atom, trail in value)
            return union(rewritten + via(stored, trail) for stored, trail, rewritten in reads)
    return union_via(value, lambda atom: stored_member(walk, atom, key))


def entries(walk: Walk, value: Value) -> dict[object, Thunk]:
    """Every entry of the mappings in a value. A computed key is its own thunk, and an unknown rest is its atom."""
    found: dict[object, Thunk] = {}
    pending, seen = list(value), set()
    for atom, trail in pending:
        if atom in seen:
            continue
        seen.add(atom)
        if isinstance(atom, Rec):
            found.update({key: partial(stored_in, walk, value, key) for key in atom.fields if key not in found})
            if atom.entry:
                found[_ComputedKey(atom.entry[0], trail)] = partial(_through, atom.entry[1], trail)
            layers = (*atom.base, *(atom.spread() if atom.spread else ()))
            pending += [(layer, joined(before, trail)) for layer, before in layers]
        elif isinstance(atom, Unknown):
            found[atom] = partial(sequences.element, walk, one(atom, trail))
    return found


def merged_riders(value: Value) -> Value:
    """What decided or ordered the mappings that were merged into these, by `update` or a spread."""
    found, pending, seen = [], list(value), set()
    for atom, trail in pending:
        if isinstance(atom, Rec) and atom not in seen:
            seen.add(atom)
            spread = via(atom.spread(), trail) if atom.spread else ()
            found.append(riders(spread))
            pending += (*via(atom.base, trail), *spread)
    return union(found)


def merged_order(value: Value) -> Value:
    merged = merged_riders(value)
    return taints_of(merged, {"key-order"})


def class_of(value: Value) -> Class | None:
    return next((atom.cls for atom, _ in value if isinstance(atom, Rec | Instance) and atom.cls), None)


def is_made_in_view(value: Value) -> bool:
    """Whether the walk saw the object being made."""
    pending = list(value)
    for atom, _ in pending:
        pending += atom.base[:1] if isinstance(atom, Rec) else ()
    return any(isinstance(atom, Instance) and atom.is_exact for atom, _ in pending)


def _through(read: Thunk, trail: Trail | None) -> Value:
    return via(read(), trail)


def _is_turn(walk: Walk, record: Rec) -> bool:
    """A message that is not system text: taking its content apart must not mix it with the system's."""
    return "role" in record.fields and constant_text(record.fields["role"]()) not in ("system", "developer")


def _bound(walk: Walk, stored: Value, owner: Atom, trail: Trail | None, step: Step | None) -> Value:
    if not has(stored, Func):
        return via(stored, trail)
    found = []
    for atom, before in stored:
        if not isinstance(atom, Func) or atom.receiver is not None or not atom.routine.has_receiver:
            found.append(one(atom, joined(before, trail)))
            continue
        kind, cls = atom.routine.function.kind, class_of(one(owner))
        if kind == "classmethod":
            receiver: Value | None = scopes.class_ref(walk, cls) if cls else one(owner)
        else:
            receiver = None if isinstance(owner, ClassRef) else one(owner, trail)
        method = Func(atom.routine, atom.closure, receiver)
        if kind == "property" and receiver and step:
            found.append(calls.enter(walk, method, Arguments(step)))
        else:
            found.append(one(method))
    return union(found)


def _may_be(computed: Value, key: str) -> bool:
    known = constants(computed)
    return known is None or key in map(str, known)


def _of_record(walk: Walk, record: Rec, key: str) -> Value:
    if key in record.fields:
        return record.fields[key]()
    if record.changed and (changed := record.changed(key)) is not None:
        return changed
    found = NOTHING
    if record.entry and _may_be(record.entry[0](), key):
        found = record.entry[1]()
        if record.step and len(shapes(found)) > 1:  # which of its values has this key is not known
            found = via(found, record.step.doubted(Evidence.MAY_NOT_ARRIVE, _ANY_ENTRY % key))
        if walk.models.says("date_part", key):  # the parts of a time, stored under their names
            found = union(
                via(walk.semantics.member_of_source(walk, atom, key) if isinstance(atom, Taint) else one(atom), trail)
                for atom, trail in record.entry[1]()
            )
    elif record.spread and not record.changed:
        spread = shapes(record.spread())
        found = stored_in(walk, spread, key)
        if found and all(isinstance(atom, Rec) and key in atom.fields for atom, _ in spread):
            return found
    return union([found, stored_in(walk, record.base, key)])


def _of_unknown(unknown: Unknown, key: str) -> Value:
    """Which member of a call's result holds what the call was given is not known, so that counts only as a key.

    A class that is called with keywords is taken to keep each in the field of that name.
    """
    if key == DEFAULT_EXPORT and unknown.is_import:
        return one(unknown)
    inputs, keys = unknown.inputs, unknown.keys
    if unknown.origin and unknown.arguments:
        given = unknown.arguments.keywords
        is_field = unknown.name.removesuffix("()").rpartition(".")[2].lstrip("_")[:1].isupper() and bool(given)
        inputs, keys = (), tuple(filter(None, [given.get(key)])) if is_field else (*inputs, *keys)
    name, cleared = f"{unknown.name}.{key}" if unknown.name else "", unknown.clears | ORDER_KINDS
    return one(
        Unknown(name, inputs, unknown.is_import, unknown.origin, None, unknown.size, cleared, keys, unknown.reason)
    )


def _of_choice(walk: Walk, choice: Choice, key: str) -> Value:
    """A condition carries over to the members that it changed."""
    if not all(has(side, Rec) for side in choice.sides):
        return NOTHING
    held = [{atom for owner, _ in side for atom, _ in stored_member(walk, owner, key)} for side in choice.sides]
    if held[0] == held[1]:
        return NOTHING
    first, second = (stored_in(walk, side, key) for side in choice.sides)
    is_exit = choice.condition.frame.routine.nodes[choice.condition.node].op == "guard"
    if is_exit and not (shapes(first) and shapes(second)) and all(map(is_made_in_view, choice.sides)):
        return NOTHING  # a result that tells its caller to stop leaves the other fields empty
    return one(Choice(choice.condition, (first, second), choice.step, choice.nodes))
