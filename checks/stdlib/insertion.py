"""Where in a list an inserted entry lands. Near the front it comes before the history, and elsewhere it is the last."""

from math import inf

from ..evaluate import sequences
from ..evaluate.frames import Ref
from ..evaluate.values import Listing, Seq, Thunk, Value, constants, one
from ..evaluate.walk import Walk
from ..index.project import Routine
from ..index.roles import searched_from_front
from ..index.syntax import last_name, unwrap


def from_front(position: Thunk) -> int | None:
    """The most entries that come before this position, or None if it may be anywhere."""
    options = [option or 0 for option in constants(position()) or []]  # a slice may leave out its start
    numbers = [option for option in options if isinstance(option, int) and option >= 0]
    if numbers and numbers == options:
        return max(numbers)
    return 1 if isinstance(position, Ref) and _follows_system(position.frame.routine, position.node) else None


def _follows_system(routine: Routine, position: int) -> bool:
    """It is found by telling system messages from the rest, and not by counting from the end."""
    if last_name(routine, unwrap(routine, position)) == "len":
        return "system" in last_name(routine, routine.nodes[unwrap(routine, position)].args[-1]).lower()
    return {role for role, _ in searched_from_front(routine, position)} & {"system", "user"} == {"system"}


def inserted(walk: Walk, old: Value, new: Value, position: int) -> Value:
    """A run of unknown length is taken to reach past the position, so the new entries go in front of it."""

    def load() -> Listing:
        (items, carried), added = sequences.listing(walk, old), sequences.listing(walk, new)
        at = next((at for at, item in enumerate(items[:position]) if item.repeats == inf), position)
        return Listing((*items[:at], *added.items, *items[at:]), carried + added.riders)

    return one(Seq(load))
