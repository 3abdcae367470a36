"""Library functions that call, or wrap, a function that they are given."""

from ..evaluate import calls, heap
from ..evaluate.frames import Arguments, Behaviour, Call
from ..evaluate.values import UNKNOWN, Partial, Rec, Unknown, Value, one, ready, union, via
from ..index.trails import FACTORY


def _apply(call: Call, position: int = 0) -> Value:
    return calls.invoke(call.frame, call.arguments.at(position), call.arguments.after(position + 1))


def _field(call: Call) -> Value:
    """A data class's field is its default."""
    factory = call.arguments.given("default_factory") or call.arguments.given("factory")
    return _made_by(call, factory()) if factory else union([call.arguments.at(0, "default"), UNKNOWN])


def _made_by(call: Call, factory: Value) -> Value:
    cls = call.frame.routine.cls
    owner = [ready(heap.any_instance(call.walk, cls))] if cls and "takes_self" in call.arguments.keywords else []
    made = calls.invoke(call.frame, factory, Arguments(call.step, owner))
    return via(made, call.step.flagged(FACTORY, "is the default of each new object"))


def _generator(call: Call) -> Value:
    """`random.Random()` is as fresh as the module itself, unless it is given a seed."""
    return one(Rec({}, UNKNOWN)) if call.arguments.all() else one(Unknown("random", is_import=True))


BEHAVIOURS: dict[str, Behaviour] = {
    "apply": _apply,
    "apply_second": lambda call: _apply(call, 1),
    "partial": lambda call: one(Partial(call.arguments.at(0), call.arguments.after(1))),
    "field": _field,
    "field_factory": lambda call: _made_by(call, call.subject),
    "random_generator": _generator,
}
