"""What built-in functions and methods do to text and to clocks."""

from math import inf
from posixpath import splitext

from ..evaluate import calls, classes, members, sequences
from ..evaluate.frames import Arguments, Behaviour, Call
from ..evaluate.values import (
    CLOCK_KINDS,
    NOTHING,
    Atom,
    Buffer,
    Choice,
    Const,
    Rec,
    Seq,
    Taint,
    Template,
    Text,
    Unknown,
    Value,
    atoms,
    constant_text,
    constants,
    has,
    one,
    ready,
    shapes,
    union,
    via,
)
from ..evaluate.walk import Walk
from ..index.trails import STORED, Step, Trail
from ..ir.nodes import TO_TEXT
from . import clocks, containers, documents, templates

_TIME_FIELDS = ("hour", "minute", "second", "timeStyle", "dayPeriod", "fractionalSecondDigits")
_LOCAL = "%F, %T"
_DATE_FIELDS = ("year", "month", "day", "weekday", "dateStyle")


def on_clock(clock: Taint, call: Call) -> Value:
    """The result of a method on a clock."""
    models, first = call.walk.models, call.arguments.at(0, "format")
    behaviour = models.behaviour(f"clock.{clock.cause}.{call.last_name}", as_method=False)
    behaviour = behaviour or models.behaviour(f"clock.{call.last_name}")
    if behaviour == "strftime" and first:
        # A default pattern counts even where a caller out of view could replace it.
        layouts = constants(first) or [constant_text(first), *(atom.value for atom in atoms(first, Const))]
        return union(
            _laid_out(clock, layout) if isinstance(layout, str) else clocks.doubtful(clock) for layout in layouts
        )
    if behaviour in ("strftime", "iso_format"):
        return one(Taint(clock.kind, clock.step, clocks.ISO if clock.kind == "time" else "%F"))
    if behaviour == "weekday_first" and clock.layout is None and not first:
        return clocks.formatted(clock, "%a, %d %b %Y %T")
    if behaviour == "locale_time":
        has_zone = "timeZoneName" in members.entries(call.walk, call.arguments.at(1))
        return clocks.formatted(clock, "%T %p %Z" if has_zone else "%T %p")
    if behaviour == "set_hour" and call.arguments.given(None, 2):
        return clocks.daily(clock)
    if behaviour in ("locale_format", "locale_date"):
        options = first if behaviour == "locale_date" and first and not constant_text(first) else call.arguments.at(1)
        return by_locale(call, clock, options, is_date_by_default=behaviour == "locale_date")
    if models.behaviour(f"?.{call.last_name}") == "replace_pattern" and _cuts_time_off(first):
        return clocks.formatted(clock, "%F")
    if behaviour == "truncate":
        unit = constant_text(first)
        is_midnight = unit in ("day", "D", "d", "week", "month", "year") or (
            unit is None and constants(call.arguments.at(0, "hour")) == [0]
        )
        return clocks.daily(clock) if is_midnight else one(clock)
    if call.last_name == "split" and (separator := constant_text(first) if first else " "):
        return sequences.listed(call.walk, [(ready(piece), False, None) for piece in clocks.split(clock, separator)])
    if call.walk.models.behaviour(f"?.{call.last_name}") == "slice":
        return sequences.slice_of(call.walk, one(clock), first or None, call.arguments.at(1) or None)
    if first and models.says("zone_part", call.last_name):  # given a zone, it moves the clock there
        return one(clock)
    return clocks.part(call.walk, clock, call.last_name)


def _cuts_time_off(pattern: Value) -> bool:
    """`.replace(/T.*/, "")`"""
    sources = (constant_text(read()) for atom in atoms(pattern, Unknown) for read in atom.inputs)
    return any(source and source.startswith(("T.*", "T.+")) for source in sources)


def _laid_out(clock: Taint, layout: str) -> Value:
    return clocks.formatted(clock, layout if "%" in layout else clocks.from_tokens(layout))


def by_locale(call: Call, clock: Taint, options: Value, *, is_date_by_default: bool) -> Value:
    """Locale formatting, where the options name the parts to show."""
    named = {key for key in members.entries(call.walk, options) if isinstance(key, str)}
    has_timed_preset = any("TIME" in atom.name for atom in atoms(options, Unknown))
    if has_timed_preset or not named.isdisjoint(_TIME_FIELDS):
        return clocks.formatted(clock, _LOCAL)
    if is_date_by_default or not named.isdisjoint(_DATE_FIELDS):
        return clocks.formatted(clock, "%F")
    return clocks.doubtful(clock) if has(options, Unknown) else clocks.formatted(clock, _LOCAL)


def formatted(value: Value, layout: str) -> Value:
    """A value under a format specification, which matters only to a clock."""
    return union(
        via(clocks.formatted(atom, layout), trail)
        if isinstance(atom, Taint) and atom.kind in CLOCK_KINDS and "%" in layout
        else one(atom, trail)
        for atom, trail in value
    )


def _format_clock(call: Call) -> Value | None:
    """A function that takes the clock and its pattern, in either order."""
    values = [call.operand(0), call.operand(1, "format")]
    layout = constant_text(values[1]) or constant_text(values[0])
    readings = [
        (atom, trail)
        for value in values
        for atom, trail in value
        if isinstance(atom, Taint) and atom.kind in CLOCK_KINDS
    ]
    return (
        union(via(_laid_out(atom, layout) if layout else clocks.doubtful(atom), trail) for atom, trail in readings)
        or None
    )


def printed(walk: Walk, value: Value, step: Step) -> Value:
    """An object whose class says nothing of how to print it shows its address."""
    cls = members.class_of(value)
    if cls and classes.definer(walk, cls, TO_TEXT):
        return union(_as_it_is_now(walk, *option) for option in value)
    if cls is None or len(shapes(value)) > 1 or not walk.models.prints_addresses or not members.is_made_in_view(value):
        return value
    chain = classes.lineage(walk, cls)
    if len(classes.base_names(walk, cls)) >= len(chain) or any(each.outline.is_decorated for each in chain):
        return value  # a library's base class or a decorator may print it
    if any(classes.definer(walk, cls, name) for name in (TO_TEXT, "__repr__", "__format__", "__get__")):
        return value  # a descriptor gives another value in its place
    return value + one(Taint("random", step.flagged(0, f"a `{cls.name}` is printed as its address here")))


def _as_it_is_now(walk: Walk, atom: Atom, trail: Trail | None) -> Value:
    """An object that was stored may have been written to since."""
    is_kept = isinstance(atom, Rec) and trail and trail.flags & STORED and members.is_made_in_view(one(atom))
    text = calls.special_method(walk, atom, TO_TEXT, "is made text here", trail) if is_kept else None
    return text or one(atom, trail)


def _text(call: Call) -> Value:
    value = printed(call.walk, call.subject, call.step)
    plain = tuple(option for option in value if not (isinstance(option[0], Taint) and option[0].kind in CLOCK_KINDS))
    readings = [
        one(Taint(atom.kind, atom.step, atom.layout or (clocks.ISO if atom.kind == "time" else "%F")), trail)
        for atom, trail in value
        if isinstance(atom, Taint) and atom.kind in CLOCK_KINDS
    ]
    return union(
        [
            *readings,
            one(Text((plain,), (call.step.flagged(0, "is made text here"),))) if plain or not readings else NOTHING,
        ]
    )


def _join(call: Call) -> Value | None:
    """Python's `separator.join(items)` and JavaScript's `items.join(separator)`."""
    separator, items = call.operand(0), call.operand(1)
    if has(separator, Seq) or not items or (constant_text(items) is not None and constant_text(separator) is None):
        separator, items = items, separator
    found = containers.iterated(call, items)
    parts: list[Value] = []
    steps: list[Step | None] = []
    for item in found.items:
        part = one(Text((item.read(),), times=item.repeats)) if item.repeats != 1 else item.read()
        parts += [separator, part] if parts else [part]
        steps += [None, item.step or call.step] if steps else [item.step or call.step]
    if any(item.is_optional for item in found.items):
        parts.append(one(Text((), times=inf)))  # so that it is never taken for a constant
        steps.append(None)
    return one(Text((*parts, found.riders), (*steps, call.step.flagged(0, "is joined here"))))


def _replace(call: Call) -> Value | None:
    if len(call.operands) < 3 or not has(call.subject, (Const, Text, Unknown, Choice)):
        return None
    return templates.replace(call.walk, call.subject, constant_text(call.operand(1)), call.operands[2], call.step)


def _path(call: Call) -> Value:
    spread = (item.read for read in call.arguments.spread for item in sequences.listing(call.walk, read()).items)
    return one(Text(tuple(part for read in (*call.operands, *spread) for part in (one(Const("/")), read()))[1:]))


def _with_suffix(call: Call) -> Value | None:
    suffix = constant_text(call.operand(1))
    if suffix is None:
        return None
    folder = one(Unknown(inputs=(ready(call.subject),)))
    endings = (splitext(ending)[0] + suffix for ending in documents.known_endings(call.subject))
    return one(Text((folder, union(one(Const(ending)) for ending in endings))))


def _same(call: Call) -> Value:
    return call.subject


def _fill(call: Call) -> Value | None:
    subject = call.subject
    wrapped = atoms(subject, Template)
    if wrapped:
        filled = (Template(atom.source, atom.syntax, (*atom.bound, call.rest)) for atom in wrapped)
        return union(templates.fill(call.walk, template, call.step) for template in filled)
    if not shapes(subject) or has(subject, (Rec, Seq)):
        return None
    syntax = "format" if "format" in call.last_name else "any"
    return templates.fill(call.walk, Template(subject, syntax, (call.rest,)), call.step)


def _bind_slots(call: Call) -> Value | None:
    wrapped = atoms(call.subject, Template)
    return union(one(Template(atom.source, atom.syntax, (*atom.bound, call.rest))) for atom in wrapped) or None


def _template(syntax: str) -> Behaviour:
    def make(call: Call) -> Value:
        source = next(filter(None, map(call.arguments.given, ("template", "source", "messages"))), None)
        presets = Arguments(
            call.step, spread_keys=[read for key, read in call.arguments.keywords.items() if key in _PRESETS]
        )
        is_renamed = constant_text(call.operand(2, "template_format")) in ("jinja2", "mustache")
        return one(Template(source() if source else call.arguments.at(0), "any" if is_renamed else syntax, (presets,)))

    return make


_PRESETS = ("partial_variables", "globals")
BEHAVIOURS: dict[str, Behaviour] = {
    **dict.fromkeys(("strftime", "iso_format", "locale_format", "truncate"), lambda call: None),
    "same": _same,
    "second": lambda call: call.operand(1),
    "text": _text,
    "buffer": lambda call: one(Buffer((_text(call) if call.operands else one(Const("")),))),
    "format": lambda call: formatted(call.subject, constant_text(call.operand(1)) or ""),
    "format_clock": _format_clock,
    "join": _join,
    "replace": _replace,
    "path": _path,
    "with_suffix": _with_suffix,
    "fill": _fill,
    "bind_slots": _bind_slots,
    "dollar_template": _template("dollar"),
    "format_template": _template("format"),
    "jinja_template": _template("jinja"),
    "mustache_template": _template("any"),
}
