"""A clock's resolution: a format, a member or a slice can coarsen it to a date, or leave no time in it at all."""

import re

from ..evaluate.values import CLOCK_KINDS, NUMBER, SHORT, Taint, Thunk, Unknown, Value, constants, one, union, via
from ..evaluate.walk import Walk
from ..evidence import Evidence

ISO = "%Y-%m-%dT%H:%M:%S.%f"
_SECONDS_AN_HOUR = 3600
_SECONDS_A_DAY = 86_400
_DIRECTIVE = re.compile(r"%[-_0^#:EO]*.|.", re.S)
_FINE = "HIMSfpPcXTRrsklLN+"
_COARSE = "YyCmdejaAbBhDFxUWVGguw"
_WIDTHS = {"Y": 4, "f": 6, "F": 10, "D": 8, "T": 8, "R": 5, "j": 3, "a": 3, "b": 3}
_TEXT = one(Unknown("str", size=SHORT))


def formatted(clock: Taint, layout: str) -> Value:
    """The clock as text, by a strftime pattern."""
    letters = {piece[-1] for piece in _DIRECTIVE.findall(layout) if len(piece) > 1}
    if letters.isdisjoint(_FINE + _COARSE):
        return _TEXT
    kind = "time" if clock.kind == "time" and not letters.isdisjoint(_FINE) else "date"
    return one(Taint(kind, clock.step, layout))


def from_tokens(pattern: str) -> str:
    """A strftime pattern of the same resolution as one in the style `YYYY-MM-DD HH:mm`."""
    bare = re.sub(r"\[[^]]*]|'[^']*'", "", pattern)
    if re.search(r"[Hhkms]|LT|^(?!.*y).*LLL|lll|[pXxtTfF]|^i$|S", bare):
        return ISO
    return "%F" if re.search(r"[YyMDdELlPQWw]", bare) else ""


def daily(clock: Taint) -> Value:
    return one(Taint("date", clock.step, clock.layout))


def part(walk: Walk, clock: Taint, name: str) -> Value:
    """A member of a clock, or the result of a method that takes no format."""
    if walk.models.says("date_part", name):
        return daily(clock)
    return _TEXT if walk.models.says("zone_part", name) else one(clock)


def sliced(clock: Taint, span: slice) -> Value:
    if clock.layout is None:
        return daily(clock) if not span.start and span.stop is not None and 0 < span.stop <= 3 else one(clock)
    pieces = _DIRECTIVE.findall(clock.layout)
    per_character = [piece for piece in pieces for _ in range(_WIDTHS.get(piece[-1], 2) if len(piece) > 1 else 1)]
    kept = per_character[span]
    return formatted(clock, "".join(piece for at, piece in enumerate(kept) if at == 0 or piece is not kept[at - 1]))


def split(clock: Taint, separator: str) -> list[Value]:
    layout = clock.layout or ISO
    pieces = _DIRECTIVE.findall(layout)
    marked = "".join(
        "\0" if piece == separator or (separator == " " and layout == ISO and piece == "T") else piece
        for piece in pieces
    )
    return [formatted(clock, piece) for piece in marked.split("\0")]


def calculated(symbol: str, operands: list[Value]) -> Value:
    """Arithmetic keeps a clock's resolution, unless it divides by a day. Hours may outlast any cache."""
    divisors = [(constants(operand) or [1])[0] for operand in operands[1:]]
    divisor = 1.0
    for number in divisors:
        divisor *= number if isinstance(number, int | float) else 1
    is_divided = symbol in ("//", "/") and divisor > 0

    def coarsened(taint: Taint) -> Value:
        if taint.kind not in CLOCK_KINDS or not is_divided or divisor % _SECONDS_AN_HOUR:
            return one(taint)
        hourly = taint.step.doubted(Evidence.MAY_BE_CONSTANT, "the clock at {at} is rounded to hours")
        return one(taint, hourly) if divisor % _SECONDS_A_DAY else daily(taint)

    options = (option for operand in operands for option in operand)
    return union(via(coarsened(atom), trail) for atom, trail in options if isinstance(atom, Taint)) or NUMBER


def all_daily(read: Thunk) -> Value:
    return union(
        via(daily(atom), trail) if isinstance(atom, Taint) and atom.kind == "time" else one(atom, trail)
        for atom, trail in read()
    )


def doubtful(clock: Taint) -> Value:
    """The clock in a format that is not known, which may be a date alone."""
    text = "the format of the clock at {at} is not known, and may be a date alone"
    return one(Taint(clock.kind, clock.step, ISO), clock.step.doubted(Evidence.MAY_BE_CONSTANT, text))
