"""Filling a template. A value counts only where the template has its slot."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from string import Formatter

from ..evaluate import calls, members, parameters, sequences
from ..evaluate.frames import Arguments, Behaviour, Call, Ref
from ..evaluate.values import (
    CLOCK_KINDS,
    NOTHING,
    UNKNOWN,
    Atom,
    Const,
    Func,
    Rec,
    Seq,
    Taint,
    Template,
    Text,
    Thunk,
    Unknown,
    Value,
    atoms,
    constants,
    has,
    one,
    only,
    ready,
    shapes,
    union,
    via,
)
from ..evaluate.walk import Walk, remembered
from ..evidence import Evidence
from ..index.trails import JOINED, OPAQUE, RETURNED, STORED, Step, Trail
from . import documents, jinja, replacements, rewriting, texts

ANY_SLOT = re.compile(r"\$?\{\{?\s*([\w.]+)\s*}}?|%(\w+)%|\[\[(\w+)]]|\$([A-Za-z_]\w*)")
_MAX_SHIPPED = 20
_SLOTS = {
    "dollar": re.compile(r"\$\$|\$\{?(\w+)}?"),
    "format": re.compile(r"\{(\w[\w.]*)}"),
    "state": re.compile(r"\{+((?:\w+:)?\w+)\??}+"),
    "percent": re.compile(r"%%|%(?:\((\w+)\)|())[-#0 +\d.]*[a-zA-Z]"),
    "mustache": re.compile(r"\{\{+[#^&~]?\s*(?:(?:if|each|unless|with) )?([\w.]+)[^}]*}}+"),
}


@dataclass
class _Slots:
    walk: Walk
    bound: tuple[Arguments, ...]

    def named(self, name: str) -> Value:
        found = NOTHING
        for arguments in reversed(self.bound):
            given = parameters.argument(self.walk, arguments, name)
            if name not in arguments.keywords and arguments.positional:
                given = union([given, members.member(self.walk, arguments.at(0), name)])
            for whole in (*arguments.spread_keys, *arguments.positional[:1]) if name not in arguments.keywords else ():
                if isinstance(whole, Ref):
                    given = union([given, self.walk.semantics.held(whole.frame, whole.node, name)])
            found = union([found, via(given, arguments.step)])
            mappings = (read() for read in (*arguments.spread_keys, *arguments.positional[:1]))
            if name in arguments.keywords or (
                given and any(name in members.entries(self.walk, each) for each in mappings)
            ):
                break
        return found

    def read(self, field: str) -> Value:
        first, *path = re.findall(r"\w+", field) or [""]
        last = self.bound[-1]
        value = (
            via(parameters.argument(self.walk, last, None, int(first)), last.step)
            if first.isdigit()
            else self.named(first)
        )
        if has(value, Func):  # a prompt library calls it for each request
            value = union(calls.run_open(self.walk, atom) for atom, _ in value if isinstance(atom, Func))
        elif last.caller and is_source_function(self.walk, value):
            value = calls.invoke(last.caller, value, Arguments(last.step))
        return members.path(self.walk, value, path) or UNKNOWN

    def everything(self) -> tuple[Thunk, ...]:
        """For text that is not in view."""
        return tuple(
            partial(_perhaps_used, self.walk, read, arguments) for arguments in self.bound for read in arguments.all()
        )


def is_source_function(walk: Walk, value: Value) -> bool:
    """Whether it is a function such as `datetime.now`, handed on without being called."""
    return any(atom.is_import and "." in atom.name and walk.models.source(atom.name) for atom in atoms(value, Unknown))


def _perhaps_used(walk: Walk, read: Thunk, arguments: Arguments) -> Value:
    """A mapping that was filled elsewhere may serve many templates, and this one need not have all its slots."""
    value = read()
    is_mapping = read in arguments.spread_keys or (read in arguments.positional and has(value, Rec))
    if not is_mapping or (all(_is_handed_down(*option) for option in shapes(value)) and not _is_menu(walk, value)):
        text = "the template that is filled at {at} was not read"
        return via(value, arguments.step.flagged(OPAQUE).doubted(Evidence.UNKNOWN_CALL, text))
    entries = members.entries(walk, value)
    used = union(read() for key, read in entries.items() if key in _shipped_slots(walk))
    return one(Text((via(used, arguments.step), via(value, rewriting.unread(arguments.step)))))


def _is_menu(walk: Walk, mapping: Value) -> bool:
    """The date beside the time leaves the choice to whoever writes the template."""
    kinds = {taint.kind for read in members.entries(walk, mapping).values() for taint in atoms(read(), Taint)}
    return kinds >= CLOCK_KINDS


def _is_handed_down(atom: Atom, trail: Trail | None) -> bool:
    """A mapping that was written out for this call, and neither kept nor returned on its way."""
    steps = trail.steps() if trail else []
    return isinstance(atom, Rec) and not any(step.flags & (STORED | RETURNED) for step in steps)


@remembered({})
def _shipped_slots(walk: Walk) -> dict[str, re.Match[str]]:
    """The slots of the project's files that are named as system prompts, one of which is likely the default."""
    paths = documents.system_prompt_files(walk)[:_MAX_SHIPPED]
    texts = (file.source.decode() for file in map(walk.project.text_file, paths) if file)
    return {slot[slot.lastindex or 0]: slot for text in texts for slot in ANY_SLOT.finditer(text)}


def fill(walk: Walk, template: Template, step: Step) -> Value:
    slots, step = _Slots(walk, template.bound), step.flagged(0, "fills a slot here")

    def rewrite(text: Const) -> Value | None:
        source, syntax = str(text.value), template.syntax
        if syntax == "jinja" and "${" in source and "{{" not in source:  # an environment with delimiters of its own
            return _by_pattern(text, "dollar", slots.read, step)
        if syntax in ("jinja", "any") and ("{{" in source or "{%" in source):
            return jinja.run(walk, text, slots.named) or _by_pattern(text, "mustache", slots.read, step)
        if syntax == "dollar" or (syntax == "any" and "$" in source and "{" not in source.replace("${", "")):
            return _by_pattern(text, "dollar", slots.read, step)
        return _by_format(text, slots, step) if syntax != "jinja" else None

    return rewriting.Rewriter(rewrite, slots.everything(), step).whole(template.source)


def fill_from_state(template: Value, read: Callable[[str], Value], step: Step) -> Value:
    """Fill `{key}`, `{scope:key}` and `{key?}`, and leave any other braces alone."""
    step = step.flagged(0, "fills a slot here")
    return rewriting.Rewriter(lambda text: _by_pattern(text, "state", read, step), (), step).whole(template)


def percent(walk: Walk, template: Value, given: Value, step: Step) -> Value:
    def rewrite(text: Const) -> Value | None:
        positions = count()

        def read(name: str) -> Value:
            if name:
                return members.member(walk, given, name)
            return sequences.at_position(walk, given, next(positions)) if has(given, Seq) else given

        return _by_pattern(text, "percent", read, step)

    return rewriting.Rewriter(rewrite, (ready(given),), step).whole(template)


def replace(walk: Walk, template: Value, old: str | None, new: Thunk, step: Step) -> Value:
    step = step.flagged(JOINED, "fills a slot here")
    for slot, value in [(old, new)] if old else replacements.passes(new, step):
        template = _replaced(template, slot, value, step) if slot else one(Text((template, value()), (None, step)))
    return template


def _replaced(template: Value, old: str, new: Thunk, step: Step) -> Value:
    def rewrite(text: Const) -> Value | None:
        pieces = [one(Const(piece, text.step)) for piece in str(text.value).split(old)]
        return _woven(pieces, [new() for _ in pieces[1:]], step)

    return rewriting.Rewriter(rewrite, (new,), step).whole(template)


def replace_slots(
    walk: Walk, template: Value, slot: re.Pattern[str], new: Callable[[re.Match[str] | None], Value], step: Step
) -> Value:
    """`new` gets each match, or None for a template whose text is not known."""
    step = step.flagged(JOINED, "fills a slot here")

    def rewrite(text: Const) -> Value | None:
        pieces = slot.split(str(text.value))[:: slot.groups + 1]
        values = [new(found) for found in slot.finditer(str(text.value))]
        return _woven([one(Const(piece, text.step)) for piece in pieces], values, step)

    def offered() -> Value:
        """A function that fills any slot by its name serves many templates."""
        if slot is not ANY_SLOT:
            return new(None)
        return one(Text((*map(new, _shipped_slots(walk).values()), via(new(None), rewriting.unread(step)))))

    return rewriting.Rewriter(rewrite, (offered,), step).whole(template)


def _woven(literals: list[Value], values: list[Value], step: Step) -> Value | None:
    if not values:
        return None
    parts = (*(part for pair in zip(literals, values, strict=False) for part in pair), literals[-1])
    return one(Text(parts, (*(None, step) * len(values), None)))


def _by_pattern(text: Const, syntax: str, read: Callable[[str], Value], step: Step) -> Value | None:
    source, literals, values, end = str(text.value), [], [], 0
    for slot in _SLOTS[syntax].finditer(source):
        if slot.lastindex:
            literals.append(one(Const(source[end : slot.start()], text.step)))
            values.append(read(slot[slot.lastindex]))
            end = slot.end()
    return _woven([*literals, one(Const(source[end:], text.step))], values, step)


def _by_format(text: Const, slots: _Slots, step: Step) -> Value | None:
    source = str(text.value)
    try:
        pieces = list(Formatter().parse(source))
    except ValueError:  # stray braces, which a lenient formatter leaves alone
        return _by_pattern(text, "format", slots.read, step)
    literals, values, positions = [""], [], count()
    for literal, field, layout, _ in pieces:
        literals[-1] += literal
        if field is not None:
            values.append(texts.formatted(slots.read(field or str(next(positions))), layout or ""))
            literals.append("")
    return _woven([one(Const(literal, text.step)) for literal in literals], values, step) or (
        one(Const(literals[0], text.step)) if literals[0] != source else None
    )


def _wrapper(call: Call) -> Value | None:
    """A chain or an agent that is built around a template fills it with its own input."""
    for read in (*call.operands, *call.arguments.keywords.values()):
        if wrapped := only(read(), Template):
            return wrapped
    return None


def _substitute(call: Call) -> Value | None:
    """`re.sub(pattern, replacement, text)`. The checked code's patterns are never run."""
    if len(call.operands) < 3:
        return None
    text, new = call.operand(2), call.operand(1)
    if not has(new, Func):
        return one(Text((text, new), (None, call.step)))

    def filling(found: re.Match[str] | None) -> Value:
        groups = [one(Const(found[at])) for at in (0, found.lastindex or 0)] if found else [UNKNOWN, UNKNOWN]
        match = sequences.listed(call.walk, [(ready(group), False, None) for group in groups])
        return calls.invoke(call.frame, new, Arguments(call.step, [ready(match)], caller=call.frame))

    return replace_slots(call.walk, text, ANY_SLOT, filling, call.step)


def _group(call: Call) -> Value | None:
    """A group of the match that `_substitute` made: all of the slot, or its name."""
    is_name = bool(call.operand(1)) and constants(call.operand(1)) != [0]
    return sequences.at_position(call.walk, call.subject, is_name) if has(call.subject, Seq) else None


BEHAVIOURS: dict[str, Behaviour] = {"wraps_template": _wrapper, "substitute": _substitute, "group": _group}
