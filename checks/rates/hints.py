"""Sources that only their name gives away: an identity, the user's message, an agent's changing state."""

from ..evaluate import sequences
from ..evaluate.frames import Frame
from ..evaluate.values import UNKNOWN, Func, Instance, Taint, Unknown, Value, atoms, has, one, union, via, without
from ..evaluate.walk import Walk
from ..evidence import Evidence
from ..index.project import File, Routine
from ..index.syntax import member_read, unwrap
from ..index.trails import ELEMENT, Place, Step, Trail
from ..ir.nodes import NONE, RECEIVERS, Node
from ..models import snake_case

OF_TURN, OF_SESSION, A_NAME = "turn", "session", "name"
"""The causes of an identity: another one on each turn, that of a conversation, and what a person is called."""
_ACCOUNT = ("user", "username")
_NAMES = ("username", "user_name")
_PEOPLE = ("user", "current_user", "sender", "author", "customer", "member")
_IDS = ("user_id", "userId", "sender_id", "senderId", "tenant_id", "tenantId")
_CONSTANT = 1 << Evidence.MAY_BE_CONSTANT.value


def by_name(walk: Walk, read: Step, value: Value, name: str, owner: str = "") -> Value:
    """Add the source that a parameter's or member's name implies, unless the walk knows that it is a literal."""
    says, kind = walk.models.says, walk.models.named_source(name, owner)
    if kind is None or has(value, Func) or says("declares", owner):
        return value
    keeper = read.routine.cls.name if owner in RECEIVERS and read.routine and read.routine.cls else owner
    if (name.lower() in _ACCOUNT and (says("machine", owner) or says("loaded_once", keeper))) or (
        kind == "message" and says("reply", owner)
    ):
        return value
    kinds = {atom.kind for atom, _ in value if isinstance(atom, Taint)}
    if "random" in kinds or (kind in kinds and kind != "identity"):
        return value
    # The name nearest to the prompt tells most, and is one cause.
    earlier = [trail for atom, trail in value if isinstance(atom, Taint) and atom.kind == kind]
    value = without(value, frozenset({kind})) + UNKNOWN if earlier else value
    if not has(value, (Unknown, Instance)) and not (kind == "state" and sequences.is_open_ended(walk, value)):
        return value
    if (
        kind == "message"
        and all(atom.name and not atom.is_import for atom in atoms(value, Unknown))
        and not has(value, Instance)
    ):
        return value  # a library made it, as SQLAlchemy makes a `query`
    written = f"{owner}.{name}" if owner.isidentifier() else name
    step = read.flagged(0, f"`{written}` is read here")
    doubt: Trail = step.doubted(Evidence.NAMED_SOURCE, f"`{written}` at {{at}} is known by its name alone")
    is_constant = bool(earlier) and all(way and way.evidence & _CONSTANT for way in earlier)
    is_constant |= kind == "identity" and says("own_user", f"{owner}_{name}")
    is_constant |= kind == "identity" and not earlier and _names_only_user(walk, read.place.file, name, owner)
    if is_constant:
        doubt = step.doubted(Evidence.MAY_BE_CONSTANT, f"`{written}` at {{at}} is constant if there is a single user")
    elif name in ("user", "message", "customer", "tenant") and owner and not says("serves", owner):
        doubt = step.doubted(Evidence.MAY_BE_CONSTANT, f"`{written}` at {{at}} may be data, and not the request's")
    return value + one(Taint(kind, step, cause=_cause(walk, kind, name, owner)), doubt)


def _cause(walk: Walk, kind: str, name: str, owner: str) -> str | None:
    says = walk.models.says
    if kind != "identity":
        return None
    if says("of_turn", name) or says("place", f"{owner}_{name}"):
        return OF_TURN if says("of_turn", name) else OF_SESSION
    return None if says("key", name) else A_NAME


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
