"""Sources that only their name gives away: an identity, the user's message, an agent's changing state."""

from ..models import snake_case
from . import sequences
from .frames import Frame
from .ir import NONE, RECEIVERS, Node
from .project import File, Routine
from .syntax import member_read, unwrap
from .trails import ELEMENT, NAME_ONLY, UNPROVEN, Place, Step
from .values import UNKNOWN, Func, Instance, Taint, Unknown, Value, has, one, union, via, without
from .walk import Walk

OF_TURN = "turn"
"""The cause of an identity that is another one on each turn."""
_ACCOUNT = ("user", "username")
_NAMES = ("username", "user_name")
_PEOPLE = ("user", "current_user", "sender", "author", "customer", "member")
_IDS = ("user_id", "userId", "sender_id", "senderId", "tenant_id", "tenantId")


def by_name(walk: Walk, place: Place, value: Value, name: str, owner: str = "") -> Value:
    """Add the taint that a parameter's or member's name implies, unless the walk knows that it is a literal."""
    kind = walk.models.named_source(name, owner)
    if kind is None or has(value, Func) or walk.models.says("declares", owner):
        return value
    if name.lower() in _ACCOUNT and walk.models.says("machine", owner):
        return value
    if any(isinstance(atom, Taint) and atom.kind == "random" for atom, _ in value):
        return value
    is_named = is_doubted = False
    if kind == "identity" and has(value, Taint):  # the name nearest to the prompt tells most, and is one cause
        ways = [trail for atom, trail in value if isinstance(atom, Taint) and atom.kind == kind]
        is_named, is_doubted = bool(ways), bool(ways) and all(way and way.flags & UNPROVEN for way in ways)
        value = without(value, frozenset({kind})) + (UNKNOWN if is_named else ())
    elif any(isinstance(atom, Taint) and atom.kind == kind for atom, _ in value):
        return value
    if not has(value, (Unknown, Instance)) and not (kind == "state" and sequences.is_open_ended(walk, value)):
        return value
    written = f"{owner}.{name}" if owner and owner != "?" else name
    is_name = kind == "identity" and not walk.models.says("key", name)
    step = Step(place, f"`{written}` is read here", NAME_ONLY * is_name)
    is_of_process = kind == "identity" and walk.models.says("own_user", f"{owner}_{name}")
    is_of_process |= kind == "identity" and not is_named and _names_only_user(walk, place.file, name, owner)
    is_of_data = kind == "user" and bool(owner) and not walk.models.says("serves", owner)
    is_doubted |= is_of_process or is_of_data
    cause = OF_TURN if walk.models.says("of_turn", name) else None
    return value + one(Taint(kind, step, cause=cause), step.flagged(UNPROVEN) if is_doubted else None)


def _names_only_user(walk: Walk, file: File, name: str, owner: str) -> bool:
    """A program with several users tells them apart by id. One that keeps just a name most likely has one user."""
    is_kept_name = (
        bool(owner) and snake_case(name) in _NAMES and (owner in RECEIVERS or not walk.models.says("serves", owner))
    )
    return is_kept_name and snake_case(owner) not in _PEOPLE and not any(map(file.mentions, _IDS))


def read_from(frame: Frame, owner: int, read: Step, value: Value) -> Value:
    """Mark an identity that is read from one of many in a list: that is data, and not who is asking."""
    if not has(value, Taint):
        return value
    routine = frame.routine
    made = _root_of(routine, owner).op
    is_callback = routine.parent is not None and frame.arguments is not None and routine.name == "lambda"
    if made != "element" and not (made == "param" and is_callback):
        return value
    return union(
        via(((atom, trail),), read.flagged(ELEMENT) if _is_identity_at(atom, read.place) else None)
        for atom, trail in value
    )


def _root_of(routine: Routine, index: int) -> Node:
    """The `hit` of `hit["metadata"]`, or the pair that a loop unpacks."""
    node = routine.nodes[unwrap(routine, index)]
    owner = node.args[0] if node.op == "index" else member_read(routine, node)[0]
    root = _root_of(routine, owner) if owner != NONE else node
    return root if root.op == "element" else node


def _is_identity_at(atom: object, place: Place) -> bool:
    return isinstance(atom, Taint) and atom.kind == "identity" and atom.step.place == place
