"""Functions that a host calls under a known name before each request, and whose answer becomes the prompt."""

from collections.abc import Iterator

from ..flow import members
from ..flow.frames import Frame, Ref
from ..flow.project import Routine
from ..flow.syntax import constant
from ..flow.trails import Step
from ..flow.values import NOTHING, Func, Value, atoms, union
from ..models.schema import Hook, listed
from .layout import MODELLED, Prompt, content_blocks, tool_blocks


def prompts_in(frame: Frame) -> Iterator[Prompt]:
    hooks = frame.walk.models.hooks
    if not hooks:
        return
    routine = frame.routine
    handlers = [
        (_frame_of(frame, function), hooks[event])
        for event, read in _registrations(frame)
        if event in hooks
        for function in atoms(read(), Func)
    ]
    # A plugin may hand its handlers on through code that the walk cannot follow, so their own names count too.
    handlers += [(frame, hook) for event, hook in hooks.items() if routine.name == event or _changes(routine, hook)]
    for handler, hook in handlers:
        if (prompts_in, handler) not in frame.walk.memos:  # both ways may lead to it
            frame.walk.memos[prompts_in, handler] = True
            yield _prompt(handler, hook)


def _registrations(frame: Frame) -> Iterator[tuple[str, Ref]]:
    """`{event: handler}`, `hooks[event] = handler` and `on(event, handler)`."""
    routine = frame.routine
    for node in routine.nodes:
        if node.op == "record":
            yield from ((name, Ref(frame, value)) for name, value in zip(node.names, node.args, strict=True))
        elif node.op in ("put", "call") and len(node.args) > 2:
            yield str(constant(routine, node.args[1])), Ref(frame, node.args[2])


def _frame_of(frame: Frame, function: Func) -> Frame:
    """A handler that a factory made sees what that call was given."""
    opened = frame.walk.open(function.routine)
    is_plain = function.closure is opened.closure and function.receiver is None
    return opened if is_plain else Frame(frame.walk, function.routine, None, function.receiver, function.closure)


def _changes(routine: Routine, hook: Hook) -> bool:
    places = (f"{hook.parameter}.{key}".encode() for key in listed(hook.system))
    is_given = any(parameter.name == hook.parameter for parameter in routine.function.parameters)
    return is_given and hook.parameter in routine.function.exits and any(place in routine.text for place in places)


def _answer(frame: Frame, hook: Hook) -> Value:
    routine = frame.routine
    if hook.answers_by == "returning":
        return frame[routine.function.result]
    parameters = routine.function.parameters[routine.has_receiver :]
    named = [parameter for parameter in parameters if parameter.name == hook.parameter]
    for parameter in named or parameters[hook.position : hook.position + 1]:
        if hook.answers_by == "changing":
            return (
                frame[routine.function.exits[parameter.name]] if parameter.name in routine.function.exits else NOTHING
            )
        calls = (routine.nodes[user] for user in routine.users.get(parameter.node, ()))
        return union(frame[call.args[1]] for call in calls if call.op == "call" and len(call.args) > 1)
    return NOTHING


def _prompt(frame: Frame, hook: Hook) -> Prompt:
    walk, routine, answer = frame.walk, frame.routine, _answer(frame, hook)
    prompt = Prompt(frame, Step(routine.place(routine.function.at), ""), MODELLED)
    prompt.is_conversation = prompt.has_callback = True
    for key in listed(hook.tools):
        prompt.blocks += tool_blocks(walk, members.path(walk, answer, key.split(".")))
    for key in listed(hook.system):
        prompt.blocks += content_blocks(walk, members.path(walk, answer, key.split(".")), "system")
    return prompt
