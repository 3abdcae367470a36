"""Sources that only their name gives away: an identity, the user's message, an agent's changing state."""

from . import sequences
from .trails import Place, Step
from .values import UNKNOWN, Func, Instance, Taint, Unknown, Value, has, one, without
from .walk import Walk

_ACCOUNT = ("user", "username")


def by_name(walk: Walk, place: Place, value: Value, name: str, owner: str = "") -> Value:
    """Add the taint that a parameter's or member's name implies, unless the walk knows that it is a literal."""
    kind = walk.models.named_source(name, owner)
    if kind is None or has(value, Func) or walk.models.says("declares", owner):
        return value
    if name.lower() in _ACCOUNT and walk.models.says("machine", owner):
        return value
    if any(isinstance(atom, Taint) and atom.kind == "random" for atom, _ in value):
        return value
    if kind == "identity" and has(value, Taint):  # the name nearest to the prompt tells most, and is one cause
        is_named = without(value, frozenset({kind})) != value
        value = without(value, frozenset({kind})) + (UNKNOWN if is_named else ())
    elif any(isinstance(atom, Taint) and atom.kind == kind for atom, _ in value):
        return value
    if not has(value, (Unknown, Instance)) and not (kind == "state" and sequences.is_open_ended(walk, value)):
        return value
    written = f"{owner}.{name}" if owner and owner != "?" else name
    return value + one(Taint(kind, Step(place, f"`{written}` is read here")))
