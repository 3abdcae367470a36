"""Jinja at work: an environment's loader, globals and filters, and templates that include or extend others."""

from collections.abc import Callable

from ..evaluate import members
from ..evaluate.frames import Arguments, Behaviour, Call, Frame
from ..evaluate.values import (
    NOTHING,
    UNKNOWN,
    Const,
    Rec,
    Template,
    Text,
    Thunk,
    Unknown,
    Value,
    atoms,
    constant_text,
    has,
    one,
    ready,
    shapes,
    union,
)
from ..evaluate.walk import Walk, resolved
from ..index.project import Routine
from ..index.trails import Place
from ..ir.nodes import NONE, Unit
from . import documents, templates

# Names that no template can spell. The front end writes the same ones.
_CONTEXT, _LOADER, _FILTER = "<context>", "<loader>", "<filter>"


def run(walk: Walk, text: Const, named: Callable[[str], Value]) -> Value | None:
    """The text that a template gives; None if it is not Jinja."""
    routine = _lowered(walk, str(text.value), text.step.place) if text.step else None
    if routine is None:
        return None

    def outer(name: str) -> Value:
        if name == _CONTEXT:
            return one(Rec({}, changed=named))
        given = named(name)
        if name.startswith("<"):  # a mapping that is not known holds none of these
            given = tuple(option for option in shapes(given) if not _is_open(option[0]))
            if not name.startswith(_FILTER):
                return given or one(Const(None))
        built_in = one(Unknown(f"jinja.{name.replace(_FILTER, 'filter.')}", is_import=True))
        return given + built_in if all(_is_open(atom) for atom, _ in given) else given

    if routine in walk.memos or not walk.may_leave_function():  # a template may include itself
        return walk.cut_short(text.step)
    arguments = Arguments(routine.step(routine.nodes[0], ""))
    walk.memos[routine] = True
    result = Frame(walk, routine, arguments, outer=outer)[routine.function.result]
    del walk.memos[routine]
    return result


def _is_open(atom: object) -> bool:
    return isinstance(atom, Unknown) and (not atom.is_import or "<" in atom.name)


@resolved(None)
def _lowered(walk: Walk, text: str, place: Place) -> Routine | None:
    from ..frontends.jinja import lower_template

    file, start, at = place
    function = lower_template(text, file.source[start:].decode(), at)
    return Routine(file, NONE, Unit(start, start, False, ()), function, []) if function else None


def _presets(call: Call) -> Arguments:
    """What the environment, and the call's `globals`, give to every template."""
    walk, environment = call.walk, call.receiver or NOTHING
    own = call.arguments.given("globals")
    shared = union([members.stored_in(walk, environment, "globals"), own() if own else NOTHING])
    presets = _by_name(walk, shared, "") | _by_name(walk, members.stored_in(walk, environment, "filters"), _FILTER)
    return Arguments(call.step, keywords={**presets, _LOADER: ready(_loader(walk, environment))})


def _by_name(walk: Walk, mapping: Value, prefix: str) -> dict[str, Thunk]:
    return {f"{prefix}{key}": read for key, read in members.entries(walk, mapping).items() if isinstance(key, str)}


def _loader(walk: Walk, environment: Value) -> Value:
    """A mapping of templates, or the path of their folder."""
    pending = list(members.stored_in(walk, environment, "loader"))
    for atom, _ in pending:
        pending += [option for option in atom.base if option not in pending] if isinstance(atom, Rec) else ()
        if isinstance(atom, Unknown) and atom.arguments:
            given = {key: read for key, read in members.entries(walk, tuple(pending)).items() if isinstance(key, str)}
            given |= dict(zip(("searchpath", "package_path"), atom.arguments.positional, strict=False))
            if "PackageLoader" in atom.name:
                return given["package_path"]() if "package_path" in given else one(Const("templates"))
            return union(given[key]() for key in ("searchpath", "mapping") if key in given)
    return NOTHING


def _source(call: Call, loader: Value, name: Value) -> Value:
    walk, reader = call.walk, call.frame.routine.file
    if has(loader, Rec):
        return members.member(walk, loader, constant_text(name) or "") or UNKNOWN
    inside = documents.content(walk, reader, one(Text((loader, one(Const("/")), name))))
    return inside if has(inside, Const) else documents.content(walk, reader, name)


def _from_string(call: Call) -> Value:
    return one(Template(call.arguments.at(0, "source"), "jinja", (_presets(call),)))


def _from_file(call: Call) -> Value:
    presets = _presets(call)
    source = _source(call, presets.keywords[_LOADER](), call.arguments.at(0, "name"))
    return one(Template(source, "jinja", (presets,)))


def _render_file(call: Call) -> Value:
    return templates.fill(call.walk, Template(_source(call, NOTHING, call.subject), "jinja", (call.rest,)), call.step)


def _include(call: Call) -> Value:
    source = _source(call, shapes(call.arguments.at(1)), call.subject)
    if not atoms(source, Const):  # the whole context would be a guess
        return UNKNOWN
    return templates.fill(call.walk, Template(source, "jinja", (call.arguments.after(2),)), call.step)


def _block(call: Call) -> Value:
    """Takes a child's block, whether that calls `super()`, and the template's own block."""
    override = shapes(call.operand(0))
    if override and shapes(call.operand(1)):
        return one(Text((call.operand(2), override)))
    return override or call.operand(2)


BEHAVIOURS: dict[str, Behaviour] = {
    "jinja_string": _from_string,
    "template_file": _from_file,
    "render_file": _render_file,
    "jinja_include": _include,
    "jinja_block": _block,
}
