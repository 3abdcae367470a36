"""What JavaScript's built-ins and date libraries do, where Python has nothing of the same shape."""

import re
from functools import partial

from ..evaluate import calls, members, sequences
from ..evaluate.frames import Arguments, Behaviour, Call
from ..evaluate.values import (
    CLOCK_KINDS,
    NOTHING,
    UNKNOWN,
    Const,
    Func,
    Partial,
    Rec,
    Seq,
    Taint,
    Text,
    Thunk,
    Unknown,
    Value,
    atoms,
    constant_text,
    has,
    one,
    ready,
    taints_of,
    union,
    via,
)
from ..evidence import Evidence
from ..index.trails import ONCE
from . import clocks, containers, replacements, templates, texts

_PATTERN = "RegExp()"
_SPACE = re.compile(r"\\s[*?]| [*?]")
_OPERATORS = re.compile(r"[\\()\[\]*+?|.^$]")
_OPENS_SLOT = re.compile(r"\\?[{$%]|\\\[")


def _readings(value: Value) -> Value:
    return taints_of(value, CLOCK_KINDS)


def _iterate(call: Call) -> Value:
    """A Map gives its entries. `Array.from` may take a function to apply as well."""
    is_map = (
        has(call.subject, Rec)
        and not has(call.subject, Seq)
        and "length" not in members.entries(call.walk, call.subject)
    )
    listed = containers.BEHAVIOURS["items" if is_map else "list"](call) or UNKNOWN
    if len(call.operands) < 2:
        return listed
    return containers.BEHAVIOURS["map"](Call(call.frame, call.name, call.rest, listed)) or UNKNOWN


def _entries(call: Call) -> Value | None:
    return containers.BEHAVIOURS["enumerate" if has(call.subject, Seq) else "items"](call)


def _merge(call: Call) -> Value:
    merged = NOTHING
    for read in call.operands:
        merged = one(Rec({}, merged, spread=read))
    return merged


def _flatten(call: Call) -> Value:
    """`flat` and `concat` take lists and single values alike."""
    parts = [item.read for item in sequences.listing(call.walk, call.subject).items]
    if not all(has(read(), (Seq, Unknown)) for read in parts):
        return call.subject
    return containers.BEHAVIOURS["flatten"](call) or call.subject


def _concatenate(call: Call) -> Value:
    step = call.step.flagged(0, "is added here")
    values = [read() for read in call.operands]
    if any(has(value, (Seq, Rec)) for value in values):
        entries = [(ready(value), has(value, (Seq, Unknown)), step) for value in values]
        return sequences.listed(call.walk, [*entries, *((read, True, step) for read in call.arguments.spread)])
    return one(Text(tuple(values), (step,) * len(values)))


def _pieces(call: Call) -> Value | None:
    """Which piece of a composed text holds a source is not known. Its lines are mostly all put together again."""
    if "\n" in (constant_text(call.operand(1)) or _pattern_of(call.operand(1)) or "").replace("\\n", "\n"):
        return None
    fresh = taints_of(call.subject, {"random"})
    doubtful = via(call.subject, call.step.doubted(Evidence.MAY_NOT_ARRIVE, "the text is taken apart at {at}"))
    return one(Unknown(inputs=(ready(fresh), ready(doubtful))))


def _then(call: Call) -> Value:
    return calls.invoke(call.frame, call.operand(1), Arguments(call.step, call.operands[:1], caller=call.frame))


def _apply_once(call: Call) -> Value:
    result = calls.invoke(call.frame, call.subject, Arguments(call.step, caller=call.frame))
    return via(result, call.step.flagged(ONCE, "is remembered here"))


def _bind(call: Call) -> Value | None:
    return one(Partial(call.subject, call.rest.after(1))) if has(call.subject, Func) else None


def _call(call: Call) -> Value | None:
    return calls.invoke(call.frame, call.subject, call.rest.after(1)) if has(call.subject, Func) else None


def _replace(call: Call) -> Value | None:
    """A slot may be given as a pattern, and its value as a function. The checked code's patterns are never run."""
    if len(call.operands) < 3:
        return None
    text, old, new = call.subject, call.operand(1), call.operands[2]
    is_fixed = constant_text(old) or _pattern_of(old)
    for slot, value in [(old, new)] if is_fixed else replacements.each_pass(new, call.step):
        text = _replace_one(call, text, slot, value)
    return text


def _pattern_of(value: Value) -> str | None:
    patterns = [atom for atom in atoms(value, Unknown) if atom.name == _PATTERN and atom.inputs]
    return constant_text(patterns[0].inputs[0]()) if patterns else None


def _replace_one(call: Call, text: Value, old: Value, new: Thunk) -> Value:
    pattern = _pattern_of(old)

    def filling(*given: Value) -> Value:
        arguments = Arguments(call.step, list(map(ready, given)), caller=call.frame)
        return calls.invoke(call.frame, new(), arguments) if has(new(), Func) else new()

    if pattern and not _OPERATORS.search(re.sub(r"\\\W", "", _SPACE.sub("", pattern))):
        pieces = (re.escape(re.sub(r"\\(\W)", r"\1", piece)) for piece in _SPACE.split(pattern))
        spaced = re.compile(r"\s*+".join(pieces))
        return templates.replace_slots(call.walk, text, spaced, lambda _: filling(UNKNOWN), call.step)
    if pattern and "(" in pattern and _OPENS_SLOT.match(pattern) and has(new(), Func):

        def by_name(found: re.Match[str] | None) -> Value:
            if found is None:
                return filling(UNKNOWN, UNKNOWN)
            return filling(one(Const(found[0])), one(Const(found[found.lastindex or 0])))

        return templates.replace_slots(call.walk, text, templates.ANY_SLOT, by_name, call.step)
    return templates.replace(call.walk, text, constant_text(old), partial(filling, UNKNOWN, UNKNOWN), call.step)


def _formatter(call: Call) -> Value:
    """`Intl.DateTimeFormat(locale, options)`"""
    options = Arguments(call.step, [call.arguments.given(None, 1) or ready(NOTHING)])
    formats = one(Partial(one(Unknown("Intl.format", is_import=True)), options))
    return one(Rec({"format": ready(formats), "formatToParts": ready(formats)}))


def _format_by_locale(call: Call) -> Value:
    now = one(Taint("time", call.step.flagged(0, "the clock is read here")))
    given = _readings(call.operand(1)) if len(call.operands) > 1 else now
    formatted = (
        via(texts.by_locale(call, clock, call.subject, is_date_by_default=True), trail)
        for clock, trail in given
        if isinstance(clock, Taint)
    )
    return union(formatted) or UNKNOWN


def _format_in_zone(call: Call) -> Value | None:
    without_zone = Arguments(call.step, [*call.operands[:1], *call.operands[2:]])
    return texts.BEHAVIOURS["format_clock"](Call(call.frame, call.name, without_zone))


def _format_iso(call: Call) -> Value:
    is_date = constant_text(members.member(call.walk, call.operand(1), "representation")) == "date"
    return texts.formatted(call.subject, "%F" if is_date else clocks.ISO)


BEHAVIOURS: dict[str, Behaviour] = {
    "iterate": _iterate,
    "entries": _entries,
    "merge": _merge,
    "flat": _flatten,
    "concatenate": _concatenate,
    "find": lambda call: sequences.element(call.walk, call.subject) if has(call.subject, Seq) else None,
    "pieces": _pieces,
    "then": _then,
    "apply_once": _apply_once,
    "bind": _bind,
    "call": _call,
    "pattern": lambda call: one(Unknown(_PATTERN, tuple(call.operands[:1]))),
    "replace_pattern": _replace,
    "date_formatter": _formatter,
    "format_by_locale": _format_by_locale,
    "format_in_zone": _format_in_zone,
    "format_iso": _format_iso,
    "daily": lambda call: clocks.all_daily(ready(call.subject)),
    "id_generator": lambda call: one(Unknown("nanoid", is_import=True)),
    **dict.fromkeys(("locale_date", "locale_time", "weekday_first"), lambda call: None),
}
