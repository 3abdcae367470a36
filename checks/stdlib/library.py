"""Calls into code that the project does not hold: what the models say of them, else that they pass on their input."""

import re
from functools import cache, partial

from ..evaluate import fallbacks, members, sequences
from ..evaluate.frames import Arguments, Behaviour, Call, Frame, Ref
from ..evaluate.values import (
    CLOCK_KINDS,
    MCP_LISTING,
    NOTHING,
    ORDER_KINDS,
    SHORT,
    UNKNOWN,
    Const,
    Instance,
    Rec,
    Taint,
    Template,
    Text,
    Thunk,
    Unknown,
    Value,
    atoms,
    constant_text,
    gap,
    has,
    one,
    ready,
    union,
    via,
)
from ..evaluate.walk import Walk
from ..evidence import Evidence
from ..index.project import Routine
from ..index.syntax import constant, given_names, spelling, words_in
from ..index.trails import KEY, ONCE, OPAQUE, SERIALISED, Step
from ..ir.nodes import NONE
from ..models import snake_case
from ..models.schema import Source
from . import clocks, containers, documents, invocations, javascript, jinja, literals, schemas, templates, texts

_WHAT_HAPPENS = {
    "time": "the clock is read here",
    "date": "the date is read here",
    "random": "a fresh value is made here",
    "order": "these come in no fixed order",
    "identity": "an identity is read here",
    **dict.fromkeys(("user", "profile"), "data about the user is read here"),
    "retrieved": "this is fetched for the turn here",
    "state": "changing state is read here",
    "message": "the user's input is read here",
}
_STEADY = gap("a value that the code puts in order or seeds")
_MOST_TO_REWORK = 2
"""Arguments of an unknown method that is taken to make its result from them."""


@cache
def behaviours() -> dict[str, Behaviour]:
    return {
        **containers.BEHAVIOURS,
        **documents.BEHAVIOURS,
        **invocations.BEHAVIOURS,
        **javascript.BEHAVIOURS,
        **jinja.BEHAVIOURS,
        **schemas.BEHAVIOURS,
        **templates.BEHAVIOURS,
        **texts.BEHAVIOURS,
    }


def function(call: Call) -> Value:
    return _modelled(call) or _behaved(call, call.walk.models.behaviour(call.name, as_method=False)) or opaque(call)


def method(call: Call) -> Value:
    assert call.receiver is not None
    library_names = names_of(call.receiver)
    call.name = f"{library_names[0]}.{call.last_name}" if library_names else f"?.{call.name}"
    readings = [(atom, trail) for atom, trail in call.receiver if isinstance(atom, Taint) and atom.kind in CLOCK_KINDS]
    if readings:
        results = [via(texts.on_clock(clock, call), trail) for clock, trail in readings]
        call.receiver = tuple(option for option in call.receiver if option not in readings)
        return union([*results, method(call) if call.receiver else NOTHING])
    known, call.receiver = literals.worked_out(call)
    if known and not call.receiver:
        return known
    return union([known, _modelled(call) or _behaved(call, call.walk.models.behaviour(call.name)) or opaque(call)])


def declared(frame: Frame, routine: Routine, arguments: Arguments) -> Value | None:
    """What the user's settings say of one of the project's own functions, which outranks its body."""
    models = frame.walk.models.own
    if models is None:
        return None
    call = Call(frame, qualified_name(routine), arguments)
    if source := models.source(call.name):
        return from_source(call, source)
    return None if (cleared := models.sanitizer(call.name)) is None else _sanitized(call, cleared)


def qualified_name(routine: Routine) -> str:
    module = routine.file.path.rpartition(".")[0].removesuffix("/__init__").replace("/", ".")
    return ".".join([module, *([routine.cls.name] if routine.cls else []), routine.name])


def wherever_defined(frame: Frame, written: str, arguments: Arguments) -> Value | None:
    """A source that its name gives away even where the project defines it, such as a search of memories."""
    source = frame.walk.models.source(f"?.{written}")
    if not source or not source.anywhere:
        return None
    first = arguments.positional[0] if arguments.positional else None
    is_unasked = isinstance(first, Ref) and constant(first.frame.routine, first.node) == ""  # it only lists them
    return None if is_unasked else from_source(Call(frame, written, arguments), source)


def names_of(value: Value) -> list[str]:
    """What a library calls an object. The keywords that it was made with lie over it as a layer of fields."""
    layers = (value, *(record.base for record in atoms(value, Rec) if record.cls is None))
    return [atom.name for layer in layers for atom in atoms(layer, Unknown) if "." in atom.name]


def message(walk: Walk, written: str, arguments: Arguments) -> Value | None:
    """A message object, as the mapping that it is sent as."""
    model = walk.models.message(written)
    role = arguments.at(0) if model and model.role is None and "role" not in arguments.keywords else NOTHING
    if model is None or (
        model.role is None and constant_text(role) not in ("system", "user", "assistant", "developer")
    ):
        return None
    fields = {**arguments.keywords, "role": ready(one(Const(model.role)) if model.role else role)}
    content = (arguments.given(*((key, None) if isinstance(key, str) else (None, key))) for key in model.content)
    fields["content"] = next(filter(None, content), ready(UNKNOWN))
    return one(Rec(fields, step=arguments.step), arguments.step.flagged(0, "is put in a message here"))


def own_template(frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
    """A project's own `Template(text).render(...)` wraps a template engine that the walk could not see through."""
    cls = members.class_of(receiver)
    if cls is None or not cls.name.endswith("Template") or "render" not in name:
        return None
    pending = [atom for atom, _ in receiver]
    for atom in pending:
        if isinstance(atom, Instance) and atom.arguments and atom.arguments.positional:
            return templates.fill(frame.walk, Template(atom.arguments.at(0), "any", (arguments,)), arguments.step)
        pending += [layer for layer, _ in atom.base if layer not in pending] if isinstance(atom, Rec) else ()
    return None


def from_source(call: Call, source: Source) -> Value:
    if source.command and not re.match(source.command, _command_line(call)):
        return NOTHING
    if call.arguments.given(source.unless_keyword, source.unless_argument):
        return NOTHING
    step = call.step.flagged(ONCE if source.per_process else 0, source.about or _WHAT_HAPPENS[source.kind])
    if source.kind in ("time", "random") and fallbacks.stands_in_for_file(call.frame, call.step):
        step = fallbacks.fallback(step)
    elif source.kind == "state" and _has_fixed_query(call.arguments):
        step = step.doubted(Evidence.MAY_BE_CONSTANT, "the search at {at} is for the same words each time")
    taint = Taint(source.kind, step, cause=MCP_LISTING if source.is_mcp_listing else call.name.partition(".")[0])
    if source.kind in CLOCK_KINDS:
        if source.format is None:
            return one(taint)
        layout = constant_text(call.arguments.at(source.format)) if isinstance(source.format, int) else source.format
        return clocks.formatted(taint, layout) if layout is not None else clocks.doubtful(taint)
    if source.unless_beside and re.search(source.unless_beside, _calls_and_keywords(call.frame.routine)):
        return _STEADY
    if source.unless_owner and re.fullmatch(source.unless_owner, snake_case(f".{call.name}".split(".")[-2])):
        return NOTHING
    if source.seeded_by and containers.is_seeded(call.frame, source.seeded_by):
        return _STEADY
    inputs = call.arguments.all() if source.kind == "random" and call.arguments.positional else ()
    return one(taint) + one(
        Unknown(inputs=inputs, clears=ORDER_KINDS, size=SHORT if source.kind == "random" else float("inf"))
    )


def _calls_and_keywords(routine: Routine) -> str:
    """What `unless_beside` is matched against. A stored value is lowered just before its target."""
    stores = (at for at, node in enumerate(routine.nodes) if node.op == "slice" and node.args[1:] == (NONE, NONE))
    words = ["[:]=sorted(" for at in stores if "sorted" in words_in(routine, at - 1)]
    for index in routine.calls:
        keywords = filter(None, given_names(routine, routine.nodes[index]))
        words += [f"{spelling(routine, index)}(", *(f"{name}=" for name in keywords)]
    return " ".join(words)


def _command_line(call: Call) -> str:
    """Its words come as one string, as a list, or as a program and then its arguments."""
    given = (value for read in call.arguments.positional if not has(value := read(), Rec))
    words = (item.read() for value in given for item in sequences.listing(call.walk, value).items)
    return " ".join(constant_text(word) or "?" for word in words)


def _has_fixed_query(arguments: Arguments) -> bool:
    """A search for the same words finds the same, until what is searched has changed."""
    first = arguments.positional[0] if arguments.positional else None
    return isinstance(first, Ref) and isinstance(constant(first.frame.routine, first.node), str)


def _modelled(call: Call) -> Value:
    models = call.walk.models
    if models.replies.first(call.name):
        return reply(call.step, f"{call.name}()")
    if (cleared := models.sanitizer(call.name)) is not None:
        return _sanitized(call, cleared)
    return next(filter(None, (from_source(call, source) for source in models.sources(call.name))), NOTHING)


def reply(call: Step, name: str = "") -> Value:
    """A model's answer is new on each turn, and holds nothing of its prompt."""
    return one(Unknown(name, reason="a model's answer")) + one(Taint("reply", call.flagged(0, "a model answers here")))


def _sanitized(call: Call, cleared: frozenset[str]) -> Value:
    inputs = (*call.operands[: call.receiver is not None], *call.arguments.all()) if cleared else ()
    return one(Unknown(f"{call.name}()", inputs, clears=cleared))


def _behaved(call: Call, name: str | None) -> Value | None:
    return behaviours()[name](call) if name else None


def _is_foreign(receiver: Value) -> bool:
    """An object of unknown type on which some fields were set. What its methods return need not hold those."""
    layers = atoms(receiver, Rec)
    for layer in layers:
        layers += [base for base in atoms(layer.base, Rec) if base not in layers]
    bases = (base for layer in layers for base in atoms(layer.base, Unknown))
    return not any(layer.entry for layer in layers) and any(not base.name and not base.origin for base in bases)


def opaque(call: Call) -> Value:
    """An unknown call passes on what it was given. A look-up only depends on it."""
    models, name = call.walk.models, call.last_name
    is_lookup, is_class = models.says("looks_up", name), name[:1].isupper() and call.receiver is None
    # A method that has to be waited for asks something outside the program, whatever it is called.
    is_remote = call.arguments.is_awaited and call.receiver is not None and not models.says("reworks", name)
    # So does one that takes many things by position: they are its keys and its query.
    takes_many = call.receiver is not None and len(call.arguments.positional) > _MOST_TO_REWORK
    is_lookup |= is_remote or (takes_many and not models.says("reworks", name) and not models.says("prints", name))
    is_lookup |= models.says("compacts", name) or models.says("retrieves", name)
    step = call.step.flagged(KEY if is_lookup else OPAQUE, f"goes through `{name}`")
    if models.says("prints", name) and not is_lookup:
        step = step.flagged(OPAQUE | SERIALISED)
    elif not is_lookup:
        step = step.doubted(Evidence.UNKNOWN_CALL, f"the lint cannot see inside `{name}` at {{at}}")
    # A class's keyword arguments are taken to be its fields, which stay apart.
    arguments = Arguments(call.step, call.arguments.positional) if is_class else call.arguments
    # What compacts a history is told counts and ids in order to decide what stays.
    keys = arguments.all() if is_lookup and not models.says("compacts", name) else ()
    inputs: tuple[Thunk, ...] = () if is_lookup else tuple(partial(_through, read, step) for read in arguments.all())
    if models.says("makes_date", name):
        inputs = tuple(partial(clocks.all_daily, read) for read in inputs)
    if call.receiver is not None:
        # `options.getTools()` is not made of the other options.
        if (
            is_remote
            or _is_foreign(call.receiver)
            or (is_lookup and any(not record.base for record in atoms(call.receiver, Rec)))
        ):
            keys = (*keys, ready(call.receiver))
        else:
            inputs = (ready(call.receiver), *inputs)
    library_name = f"{call.name}()" if not call.name.startswith("?") else ""
    clears = frozenset({"json"} if is_class else ()) | (ORDER_KINDS if is_lookup else frozenset())
    if call.arguments.spread_keys:  # a callee cannot tell in which order its keywords were given
        clears |= {"key-order"}
    is_pure = not (is_lookup or is_class) and (
        has(call.receiver, (Const, Text)) or hasattr(str, name) or library_name.startswith("re.")
        if call.receiver
        else library_name and inputs
    )
    reason = "" if is_pure else "data from outside the program" if is_lookup else "a call that could not be resolved"
    result = one(Unknown(library_name, inputs, False, step, arguments, clears=clears, keys=keys, reason=reason))
    if not is_class:
        return result
    for read in call.arguments.spread_keys:
        result = one(Rec({}, result, spread=read))
    has_fields = call.arguments.keywords or has(result, Rec)
    made = call.step.flagged(OPAQUE, step.note)
    return one(Rec(dict(call.arguments.keywords), result, step=call.step), made) if has_fields else result


def _through(read: Thunk, step: Step) -> Value:
    return via(read(), step)
