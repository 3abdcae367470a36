"""Functions that a host calls under a known name before each request, and whose answer becomes the prompt."""

from collections.abc import Iterator
from dataclasses import replace

from ..evaluate import members, sequences
from ..evaluate.frames import Frame
from ..evaluate.values import NOTHING, UNKNOWN, Choice, Func, Rec, Value, atoms, has, one, ready, union
from ..evaluate.walk import Walk
from ..index.project import Routine
from ..index.syntax import constant, unwrap
from ..index.trails import Step
from ..ir.nodes import NONE, Parameter
from ..models.schema import Hook, listed
from .layout import MODELLED, Block, RequestTemplate, content_blocks, tool_blocks
from .parts import measure


def prompts_in(frame: Frame) -> Iterator[RequestTemplate]:
    hooks = frame.walk.models.hooks
    if not hooks:
        return
    routine = frame.routine
    handlers = [
        (_frame_of(frame, function), hooks[event])
        for event, index in _registrations(routine)
        if event in hooks
        for function in atoms(frame[index], Func)
    ]
    # A plugin may hand its handlers on through code that the walk cannot follow, so their own names count too.
    handlers += [(frame, hook) for event, hook in hooks.items() if routine.name == event or _changes(routine, hook)]
    for handler, hook in handlers:
        # Both ways may lead to it.
        if (hook.system or hook.tools or hook.tool) and (prompts_in, handler.routine) not in frame.walk.resolver.memos:
            frame.walk.resolver.memos[prompts_in, handler.routine] = True
            yield _prompt(handler, hook)


def history_keys(walk: Walk, routine: Routine) -> set[str]:
    """The keys under which a handler hands its host the history to send."""
    around, hooks = routine.parent, walk.models.hooks
    events = [
        event
        for event, index in (_registrations(around) if around and hooks else ())
        if around and (node := around.nodes[unwrap(around, index)]).op == "function"
        if routine.siblings[int(str(node.value))] is routine
    ]
    return {hooks[event].messages for event in events if event in hooks} - {""}


def _registrations(routine: Routine) -> Iterator[tuple[str, int]]:
    """`{event: handler}`, `hooks[event] = handler` and `on(event, handler)`. A handler may be in a wrapper's call."""
    for node in routine.nodes:
        if node.op == "record":
            found = list(zip(node.names, node.args, strict=True))
        elif node.op in ("put", "call") and len(node.args) > 2:
            found = [(str(constant(routine, node.args[1])), node.args[2])]
        else:
            continue
        for event, index in found:
            wrapped = routine.nodes[index].args[1:] if routine.nodes[index].op == "call" else ()
            yield from ((event, handler) for handler in (index, *wrapped))


def _frame_of(frame: Frame, function: Func) -> Frame:
    """A handler that a factory made sees what that call was given."""
    opened = frame.walk.open(function.routine)
    is_plain = function.closure is opened.closure and function.receiver is None
    return opened if is_plain else Frame(frame.walk, function.routine, None, function.receiver, function.closure)


def _changes(routine: Routine, hook: Hook) -> bool:
    is_given = any(parameter.name == hook.parameter for parameter in routine.function.parameters)
    return is_given and hook.parameter in routine.function.exits and not routine.words.isdisjoint(listed(hook.system))


def _answer(frame: Frame, hook: Hook) -> Value:
    routine = frame.routine
    if hook.answers_by == "returning":
        return frame[routine.function.result]
    parameters = routine.function.parameters[routine.has_receiver :]
    named = [parameter for parameter in parameters if parameter.name == hook.parameter]
    for parameter in named or parameters[hook.position : hook.position + 1]:
        if hook.answers_by == "changing":
            return _changed(frame, parameter, hook)
        calls = (routine.nodes[user] for user in routine.users.get(parameter.node, ()))
        return union(frame[call.args[1]] for call in calls if call.op == "call" and len(call.args) > 1)
    return NOTHING


def _changed(frame: Frame, parameter: Parameter, hook: Hook) -> Value:
    """The host's object is given its shape, so that helpers which add to it are followed."""
    given = Frame(frame.walk, frame.routine, None, frame.receiver, frame.closure)
    lists = {key: ready(sequences.many(ready(UNKNOWN))) for key in listed(hook.system)}
    given.memo[parameter.node] = one(Rec(lists, UNKNOWN))
    return given[frame.routine.function.exits.get(parameter.name, NONE)]


def _under(walk: Walk, answer: Value, key: str) -> Value:
    """A handler that answers only some of the time leaves the host's own prompt for the rest."""
    found = [members.path(walk, answer, key.split("."))]
    for atom, trail in answer:
        if isinstance(atom, Choice) and not all(has(side, Rec) for side in atom.sides):
            first, second = (members.path(walk, side, key.split(".")) for side in atom.sides)
            found.append(one(replace(atom, sides=(first, second)), trail))
    return union(found)


def _prompt(frame: Frame, hook: Hook) -> RequestTemplate:
    walk, routine, answer = frame.walk, frame.routine, _answer(frame, hook)
    prompt = RequestTemplate(frame, Step(routine.place(routine.function.at), ""), MODELLED)
    prompt.is_conversation = prompt.has_callback = True
    prompt.read_model = lambda: union(members.member(walk, answer, key) for key in listed(hook.model))
    for key in listed(hook.tools):
        prompt.blocks += tool_blocks(walk, _under(walk, answer, key))
    prompt.blocks += [Block("tools", measure(walk, members.member(walk, answer, key))) for key in listed(hook.tool)]
    for key in listed(hook.system):
        prompt.blocks += content_blocks(walk, _under(walk, answer, key), "system")
    return prompt
