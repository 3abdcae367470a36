"""The project's own decorators. Only one that adds text to the result is followed: the rest log, retry or register."""

from . import calls
from .frames import Arguments, Frame
from .project import Routine
from .syntax import last_name, unwrap
from .values import Func, atoms, one, ready
from .walk import Walk, remembered


def wrapper_of(caller: Frame, function: Func, arguments: Arguments) -> Func | None:
    """The function that runs in place of a decorated one."""
    decorator = _adding_text(caller.walk, function.routine) if function.routine.function.decorators else None
    if decorator is None or caller.routine.parent is decorator.routine:  # the wrapper calls the function itself
        return None
    given = Arguments(arguments.step, [ready(one(Func(function.routine, function.closure)))])
    return next(iter(atoms(calls.enter(caller.walk, decorator, given, caller.depth), Func)), None)


@remembered(None)
def _adding_text(walk: Walk, routine: Routine) -> Func | None:
    for index in routine.function.decorators:
        for decorator in atoms(walk.aside(routine)[index], Func) if routine.nodes[index].op == "name" else ():
            wrapped = [parameter.name for parameter in decorator.routine.function.parameters[:1]]
            wrappers = (inner for inner in decorator.routine.siblings if inner.parent is decorator.routine)
            if any(_joins_result(wrapper, wrapped) for wrapper in wrappers):
                return decorator
    return None


def _joins_result(wrapper: Routine, wrapped: list[str]) -> bool:
    if not wrapper.nodes or (result := unwrap(wrapper, wrapper.function.result)) < 0:
        return False
    node = wrapper.nodes[result]
    parts = (unwrap(wrapper, part) for part in node.args) if node.op == "text" or node.value == "+" else ()
    return any(wrapper.nodes[part].op == "call" and last_name(wrapper, part) in wrapped for part in parts)
