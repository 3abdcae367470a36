"""Where a value starts to vary. These wrap the evaluator's nodes, and add what is known of prompts and turns."""

import re
from functools import cache

from ..evaluate import calls, expressions, members, parameters
from ..evaluate.frames import Arguments, Frame
from ..evaluate.values import (
    CLOCK_KINDS,
    NOTHING,
    UNKNOWN,
    Instance,
    Rec,
    Seq,
    Taint,
    Unknown,
    Value,
    atoms,
    gap,
    has,
    one,
    union,
)
from ..evaluate.walk import Semantics, Walk
from ..index import roles, syntax
from ..index.project import Routine
from ..index.syntax import constant, contents, keyword, last_name, member_read, spelling
from ..index.trails import KEY, STORED, Step
from ..ir.nodes import AWAITED, NONE, Node
from ..requests.context import is_request
from ..stdlib import clocks, containers, library, operators, schemas
from . import environment, hints, histories, holders
from .roles import is_entry_point, is_tool, is_turn_hook

LENGTH = "length"
"""The cause of state that is the length of a history."""
SEARCH = "search"
"""The kind of a source that changes as often as its cause does, which is the arguments of a call."""
_SENDING = ("call", "invoke", "generate", "stream", "query", "response")
_OTHER_ROLES = ("assistant", "agent", "ai", "bot")
_RELAYED = gap("the text of a message that is built somewhere else")


@cache
def semantics() -> Semantics:
    evaluators = expressions.EVALUATORS | {
        "text": operators.text,
        "operator": operators.operate,
        "param": _parameter,
        "bind": _variable,
        "get": _member,
        "index": _subscript,
        "call": _call,
    }
    return Semantics(
        evaluators,
        call_function=library.function,
        call_method=library.method,
        declared=library.declared,
        mutate=containers.mutated,
        mutate_argument=containers.mutated_argument,
        collection=histories.collection,
        by_name=hints.by_name,
        held=_held,
        member_of_source=_member_of_source,
        slice_of_source=clocks.sliced,
    )


def _parameter(frame: Frame, index: int, node: Node) -> Value:
    routine, walk, name = frame.routine, frame.walk, str(node.value)
    if frame.arguments is None and histories.is_replayed(frame, index):
        return histories.unread(frame, index)
    value = parameters.parameter(frame, index, node)
    if frame.arguments is None and (kind := _given_by_host(walk, routine, index)):
        note = {"message": "is the user's message", "reply": "is written by the model"}.get(
            kind, "comes with the request"
        )
        if not any(taint.kind == kind for taint in atoms(value, Taint)) and not walk.models.named_source(name):
            return value + one(Taint(kind, routine.step(node, f"`{name}` {note}")))
    return hints.by_name(walk, routine.step(node), value, name)


def _given_by_host(walk: Walk, routine: Routine, index: int) -> str | None:
    """What a parameter is, by what its function is for or does with it."""
    (declared, position), says = parameters.declaration(routine, index), walk.models.says
    is_payload = walk.models.takes_options and (position == 0 or (position == 1 and not says("serves", declared.name)))
    if (is_payload or declared.name == "event") and is_turn_hook(walk, routine, "reports_turn"):
        return "reply"
    if is_payload and is_tool(walk, routine):  # all of its arguments come in one object
        return "reply"
    if position == -1 or walk.models.says("setting", declared.name):
        return None
    if _is_sent_as_question(routine, index):
        return "message"
    if is_tool(walk, routine):
        return None if walk.models.says("serves", declared.name) else "reply"
    is_injected = "Depends" in (routine.nodes[at].value for at in contents(routine, declared.default))
    return "input" if is_entry_point(walk, routine) and not is_injected else None


def _is_sent_as_question(routine: Routine, parameter: int) -> bool:
    """`history.append({"role": "user", "content": parameter})`"""
    held = syntax.holders(routine, parameter)
    for index in (user for holder in held for user in routine.users.get(holder, ())):
        node = routine.nodes[index]
        if keyword(node, "content") in held and roles.role_named(routine, keyword(node, "role")) == "user":
            return any(last_name(routine, at) in ("append", "push") for at in routine.users.get(index, ()))
    return False


def _variable(frame: Frame, index: int, node: Node) -> Value:
    """`user_id = authenticate(request)`"""
    value, name = expressions.EVALUATORS["bind"](frame, index, node), str(node.value)
    if frame.walk.models.named_source(name) != "identity" or frame.routine.function.kind == "statement":
        return value
    is_fetched = frame.routine.nodes[node.args[0]].op == "call" and all(isinstance(atom, Unknown) for atom, _ in value)
    is_fetched = is_fetched and all(atom.origin for atom in atoms(value, Unknown))
    return hints.by_name(frame.walk, frame.routine.step(node), value, name) if is_fetched else value


def _member(frame: Frame, index: int, node: Node) -> Value:
    routine, key, owner = frame.routine, str(node.value), node.args[0]
    is_edited = key in roles.CONTENT and any(
        routine.nodes[user].op == "put" and routine.nodes[user].args[0] == index
        for user in routine.users.get(index, ())
    )
    if is_edited and has(blocks := members.stored_in(frame.walk, frame[owner], key), Seq):
        return blocks  # they go back into the same message
    if roles.is_relayed_content(frame.walk.models, routine, owner, key):
        return _RELAYED
    if key == "length":
        return containers.counted(frame, owner) + _length_of_history(frame, routine.step(node), owner)
    return _named_member(frame, routine.step(node), expressions.member(frame, index, node), owner, key)


def _named_member(frame: Frame, read: Step, value: Value, owner: int, key: str) -> Value:
    routine, walk = frame.routine, frame.walk
    if key == "user" and not routine.words.isdisjoint(_OTHER_ROLES) and _reads_other_role(routine):
        return value  # one half of an exchange
    if key in roles.CONTENT and has(value, Taint) and roles.is_singled_out(routine, owner):
        value = tuple(each for each in value if not (isinstance(each[0], Taint) and each[0].kind == "history"))
    value += environment.set_by_project(frame, owner, key)
    holder = last_name(routine, owner)
    if held := _held(frame, owner, key):
        value = union([value, held])
    elif _is_kept_record(frame[owner]) or _is_kept_data(value):
        value = holders.with_writes_by_name(frame, owner, key, value)
    return hints.read_from(frame, owner, read, hints.by_name(walk, read, value, key, holder))


def _held(frame: Frame, owner: int, key: str) -> Value:
    holder = last_name(frame.routine, owner)
    is_held = frame.walk.models.says("holds_state", holder) and not _is_in_view(frame[owner])
    return holders.held_state(frame, holder, key) if is_held else NOTHING


def _is_kept_record(owner: Value) -> bool:
    layers = _layers(owner)
    return any(isinstance(atom, Rec) and not atom.cls and trail and trail.flags & STORED for atom, trail in layers)


def _is_kept_data(member: Value) -> bool:
    """It is read from something that a field holds, and that came in as plain data."""
    given = (trail for atom, trail in member if isinstance(atom, Unknown) and atom.reason == parameters.NO_CALLER)
    return any(trail and trail.flags & STORED for trail in given)


def _is_in_view(holder: Value) -> bool:
    """The walk saw it being made, and follows its writes itself."""
    return not has(_layers(holder), (Unknown, Instance))


def _layers(value: Value) -> Value:
    """An object as it is, and as it was before each change."""
    layers = dict(value)
    pending = list(layers)
    for atom in pending:
        earlier = {layer: trail for layer, trail in atom.base if layer not in layers} if isinstance(atom, Rec) else {}
        layers |= earlier
        pending += earlier
    return tuple(layers.items())


def _reads_other_role(routine: Routine) -> bool:
    keys = (member_read(routine, node)[1] for node in routine.nodes)
    return any(key in _OTHER_ROLES for key in keys)


def _subscript(frame: Frame, index: int, node: Node) -> Value:
    return _with_newest(frame, node, schemas.subscript(frame, index, node), *node.args)


def _with_newest(frame: Frame, read: Node, value: Value, owner: int, position: int) -> Value:
    routine = frame.routine
    if constant(routine, position) != -1 or not frame.walk.models.says("history", last_name(routine, owner)):
        return value
    newest = Taint("message", routine.step(read, "the newest message is read here"))
    return value if has(value, Rec) else value + one(newest)


def _call(frame: Frame, index: int, node: Node) -> Value:
    routine, walk = frame.routine, frame.walk
    arguments, written, callee = Arguments.of(frame, index), spelling(routine, index), routine.nodes[node.args[0]]
    if (message := library.message(walk, written, arguments)) is not None:
        return message
    if _asks_model(frame, node, written):  # the way down to the library's call is long, and ends the same
        return library.reply(arguments.step)
    name, owner = written.rpartition(".")[2], callee.args[0] if callee.op == "get" else NONE
    key = (
        constant(routine, node.args[1 + (name == "getattr")])
        if name in ("get", "getattr", "getenv") and node.args[1 + (name == "getattr") :]
        else None
    )
    if name == "get" and owner != NONE and roles.is_relayed_content(walk.models, routine, owner, str(key)):
        return _RELAYED
    if owner != NONE and (rendered := library.own_template(frame, frame[owner], name, arguments)) is not None:
        return rendered
    value = calls.call(frame, index, node)
    if isinstance(key, str) and name == "getenv":
        return value + environment.set_by_project(frame, node.args[0], key)
    if isinstance(key, str):
        return _named_member(frame, routine.step(node), value, node.args[1] if name == "getattr" else owner, key)
    if name == "at" and owner != NONE and node.args[1:]:
        return _with_newest(frame, node, value, owner, node.args[1])
    if name == "len" and node.args[1:]:
        return value + _length_of_history(frame, arguments.step, node.args[1])
    if has(value, Taint):
        return value
    return _named_result(frame, value, arguments, written) + _searched_with(frame, value, arguments, written)


def _asks_model(frame: Frame, call: Node, written: str) -> bool:
    """By its name, unless it is a function of the project that plainly makes no request."""
    routine, says, (*owners, name) = frame.routine, frame.walk.models.says, written.split(".")
    is_model = bool(owners) and says("sender", owners[-1])
    if not (says("replies", name) or (is_model and name.removeprefix("a") in _SENDING)) or "usage" in routine.words:
        return False
    functions = [] if is_model or call.value is AWAITED else calls.functions_behind(frame, call.args[0])
    return len(functions) != 1 or _may_send(frame.walk.open(functions[0].routine))


def _may_send(frame: Frame) -> bool:
    """It makes a request, or hands the work to an object that it holds."""
    routine = frame.routine
    return any(
        is_request(frame, routine.nodes[call]) or spelling(routine, call).count(".") > 1 for call in routine.calls
    )


def _named_result(frame: Frame, value: Value, arguments: Arguments, written: str) -> Value:
    """`get_user_id()` and `user_id_var.get()` where the code is out of view, and a search of memories anywhere."""
    walk, (owner, name) = frame.walk, f".{written}".split(".")[-2:]
    if (source := library.wherever_defined(frame, written, arguments)) is not None:
        return union([value, source])
    if not any(
        atom.origin and atom.origin.place == arguments.step.place and atom.reason for atom in atoms(value, Unknown)
    ):
        return value
    if name == "get" and any("ContextVar" in atom.name for atom in atoms(value, Unknown)):
        value = union([value, holders.context_values(walk, frame.routine.file, owner)])
        return hints.by_name(walk, arguments.step, value, re.sub(r"(_(var|ctx|context))+$", "", owner, flags=re.I))
    thing = re.sub(r"\A(?:get|list|fetch|load)_?", "", name) or name
    is_verb = thing == name and walk.models.named_source(name) == "message"  # `db.query()`
    return value if name[:1].isupper() or is_verb else hints.by_name(walk, arguments.step, value, thing)


def _searched_with(frame: Frame, value: Value, arguments: Arguments, written: str) -> Value:
    """A function that is named for a search depends on its query, even where the walk loses that inside it."""
    says, (owner, name) = frame.walk.models.says, f".{written}".split(".")[-2:]
    is_search = says("retrieves", name) and not says("pattern", owner) and not name[:1].isupper()
    if not (is_search or says("counts_tokens", name)) or not arguments.all():
        return NOTHING
    if any(atom.origin and atom.origin.place == arguments.step.place and atom.keys for atom in atoms(value, Unknown)):
        return NOTHING
    return one(Taint(SEARCH, arguments.step.flagged(KEY, f"goes through `{name}`"), cause=arguments.all()))


def _length_of_history(frame: Frame, step: Step, counted: int) -> Value:
    models, name = frame.walk.models, last_name(frame.routine, counted)
    if name.isupper() or (not models.says("history", name) and models.named_source(name) != "state"):
        return NOTHING
    cause = LENGTH if models.says("history", name) else None
    return one(Taint("state", step.flagged(0, f"the length of `{name}` grows with each turn"), cause=cause))


def _member_of_source(walk: Walk, taint: Taint, key: str) -> Value:
    says = walk.models.says
    if taint.kind in CLOCK_KINDS:
        return clocks.part(walk, taint, key)
    if taint.kind == "user":
        return one(
            Taint("identity", taint.step, cause=None if says("key", key) else hints.A_NAME)
            if says("identifies", key)
            else Taint("profile", taint.step)
        )
    if taint.kind == "message" and says("speaker", key):
        return one(Taint("user", taint.step))
    is_sort = key in ("type", "kind", "role") or says("sort_of_chat", key)
    is_steady = (
        taint.kind in ("message", "input", "history") and (says("setting", key) or says("key", key)) and key != "args"
    )
    return UNKNOWN if is_steady or (is_sort and taint.kind != "random") else one(taint)
