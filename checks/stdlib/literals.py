"""Methods of text that is written out are worked out, as they often make the name of a prompt's file or a key."""

from collections.abc import Callable
from contextlib import suppress

from ..evaluate import sequences
from ..evaluate.frames import Call
from ..evaluate.values import Atom, Const, Value, constants, one, ready, riders, shapes, union, via

_MAX_PIECES = 20
_Method = Callable[..., str | list[str] | tuple[str, ...]]
_METHODS: dict[str, _Method] = {
    "lower": str.lower,
    "toLowerCase": str.lower,
    "upper": str.upper,
    "toUpperCase": str.upper,
    "removeprefix": str.removeprefix,
    "removesuffix": str.removesuffix,
    "split": str.split,
    "rsplit": str.rsplit,
    "partition": str.partition,
    "rpartition": str.rpartition,
    "splitlines": str.splitlines,
    "readlines": lambda text: text.splitlines(keepends=True),
}
"""Our own functions, run on the checked code's constants."""


def worked_out(call: Call) -> tuple[Value, Value]:
    """The method's result for the receiver's literal options, and the options that are left."""
    assert call.receiver is not None
    if (method := _METHODS.get(call.last_name)) is None:
        return (), call.receiver
    results, rest = [], []
    for atom, trail in call.receiver:
        if result := _applied(call, atom, method):
            results.append(via(result, trail))
        else:
            rest.append((atom, trail))
    if results and not shapes(tuple(rest)):
        return union([*results, riders(tuple(rest))]), ()
    return union(results), tuple(rest)


def _applied(call: Call, text: Atom, method: _Method) -> Value:
    if not isinstance(text, Const) or not isinstance(text.value, str):
        return ()
    given = [constants(read()) or [] for read in call.arguments.all()]
    is_limit = call.frame.routine.file.language != "python" and len(given) > 1  # JavaScript drops what is left
    if is_limit or any(len(options) != 1 for options in given):
        return ()
    values, count = [options[0] for options in given], len(call.arguments.positional)
    with suppress(TypeError, ValueError, OverflowError):
        result = method(text.value, *values[:count], **dict(zip(call.arguments.keywords, values[count:], strict=True)))
        if isinstance(result, str):
            return one(Const(result, text.step))
        # A template's tags may span lines, so its lines stay one text.
        is_by_line = not values or values[0] in ("\n", True)
        if "\n" in text.value and (is_by_line or len(result) > _MAX_PIECES):
            return sequences.many(ready(one(text)))
        pieces = [(ready(one(Const(piece, text.step))), False, None) for piece in result]
        return sequences.listed(call.walk, pieces) if len(pieces) <= _MAX_PIECES else ()
    return ()
