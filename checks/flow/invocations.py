"""Library functions that call, or wrap, a function that they are given."""

from . import calls
from .frames import Arguments, Behaviour, Call
from .trails import FACTORY
from .values import UNKNOWN, Partial, Rec, Unknown, Value, one, union, via


def _apply(call: Call, position: int = 0) -> Value:
    return calls.invoke(call.frame, call.arguments.at(position), call.arguments.after(position + 1))


def _field(call: Call) -> Value:
    """A data class's field is its default."""
    factory = call.arguments.given("default_factory") or call.arguments.given("factory")
    if factory:
        return via(
            calls.invoke(call.frame, factory(), Arguments(call.step)),
            call.step.flagged(FACTORY, "is the default of each new object"),
        )
    default = call.arguments.at(0, "default")
    return union([default, UNKNOWN])


def _generator(call: Call) -> Value:
    """`random.Random()` is as fresh as the module itself, unless it is given a seed."""
    return one(Rec({}, UNKNOWN)) if call.arguments.all() else one(Unknown("random", is_import=True))


BEHAVIOURS: dict[str, Behaviour] = {
    "apply": _apply,
    "apply_second": lambda call: _apply(call, 1),
    "partial": lambda call: one(Partial(call.arguments.at(0), call.arguments.after(1))),
    "field": _field,
    "random_generator": _generator,
}
