"""What the surrounding code gives away about a value: that it is the system message, a tool or a request."""

import re

from ..flow import classes
from ..flow.frames import Frame
from ..flow.ir import NONE, Node
from ..flow.project import Routine
from ..flow.roles import speakers_under
from ..flow.syntax import constant, guards, last_name, spelling, taker, unwrap, words_in

_TURNS_ROUND = re.compile(rb"[rR]everse|::\s*-1")
_INPUT_KEYS = ("input", "contents", "prompt", "history", "chat_history")


def is_in_system_branch(routine: Routine, inside: Node, message: str = "") -> bool:
    """Whether a node runs only for a system message: the one of this name, if a name is given."""
    return any(
        known.role == "system" and known.is_so and (not message or message in words_in(routine, known.test))
        for _, known in speakers_under(routine, inside)
    )


def is_built_backwards(routine: Routine, lists: list[int]) -> bool:
    name = re.escape(last_name(routine, lists[-1]))
    return re.search(rf"\b{name}(\[::-1]|\.reverse\(\))".encode(), routine.text) is not None


def turns_a_list_round(routine: Routine) -> bool:
    return _TURNS_ROUND.search(routine.text) is not None


def is_last_addition(frame: Frame, lists: list[int]) -> bool:
    """Of the versions of a list that hold a message, only the first is made by adding something."""
    routine, behaviour = frame.routine, frame.walk.models.behaviour
    return all(
        node.op == "touch" and behaviour(f"?.{last_name(routine, node.args[1])}") not in ("append", "extend")
        for node in (routine.nodes[version] for version in lists[1:])
    )


def is_added_to_kept_list(frame: Frame, change: int) -> bool:
    """`self.state.messages.append(...)`. The walk may see only the empty list that the object began with."""
    routine, node = frame.routine, frame.routine.nodes[change]
    if node.op != "touch" or frame.walk.models.behaviour(f"?.{last_name(routine, node.args[1])}") != "append":
        return False
    held = routine.nodes[unwrap(routine, change)]
    emptied = rf"\.{re.escape(str(held.value))}(\s*(:[^=\n]+)?=\s*\[|\.clear\()".encode()
    return held.op == "get" and re.search(emptied, routine.text) is None


def is_only_shown(frame: Frame, holders: list[int], users: list[int]) -> bool:
    """A chat window gives its own notices the system's role."""
    routine, says = frame.routine, frame.walk.models.says
    if any(routine.nodes[index].op == "bind" and says("shows", str(routine.nodes[index].value)) for index in holders):
        return True
    wrapped = (taker for user in users if routine.nodes[user].op == "record" for taker in routine.users.get(user, ()))
    takers = (last_name(routine, index) for index in (*users, *wrapped) if routine.nodes[index].op == "call")
    names = [name for name in takers if not frame.walk.models.behaviour(f"?.{name}")]
    return bool(names) and routine.function.result not in holders and all(says("shows", name) for name in names)


def is_in_interface(frame: Frame) -> bool:
    names = frame.routine.file.path.partition(".")[0].split("/")[-2:]
    return any(frame.walk.models.says("shows", name) for name in names)


def is_only_filed(frame: Frame, holders: list[int], users: list[int]) -> bool:
    """A list is neither passed nor returned, and the mappings that hold it have no key for a request's messages."""
    routine, says, lists = frame.routine, frame.walk.models.says, set(holders[1:])
    takers = [node for user in users if (node := routine.nodes[user]).op != "get" and not lists.isdisjoint(node.args)]
    if not takers or routine.function.result in lists or any(node.op != "record" for node in takers):
        return False
    keys = (key for node in takers for key, held in zip(node.names, node.args, strict=True) if held in lists)
    return not any(says("request_field", key) or key in _INPUT_KEYS for key in keys)


def is_answer_to_client(frame: Frame, record: int) -> bool:
    """Whether a mapping, or one that it is written in, goes to a web page."""
    routine = frame.routine
    around = (user for user in routine.users.get(record, ()) if routine.nodes[user].op == "record")
    return any(
        frame.walk.models.says("answers_client", taker(routine, each)) or _is_route_result(routine, each)
        for each in (record, *around)
    )


def _is_route_result(routine: Routine, record: int) -> bool:
    """It is what a function under a decorator such as `@app.get("/prompt")` returns."""
    function = routine.function
    if function.result == NONE:
        return False
    result = routine.nodes[function.result]
    returned = [unwrap(routine, each) for each in (result.args[1:] if result.op == "choice" else [function.result])]
    decorators = (node for index in function.decorators if (node := routine.nodes[index]).op == "call")
    paths = (constant(routine, given) for node in decorators for given in node.args[1:2])
    return record in returned and any(isinstance(path, str) and path.startswith("/") for path in paths)


def is_message_maker(frame: Frame) -> bool:
    """A method such as `Message.system`, whose calls are judged where they are made."""
    routine = frame.routine
    return routine.cls is not None and frame.walk.models.message(f"{routine.cls.name}.{routine.name}") is not None


def is_logged(frame: Frame, record: int) -> bool:
    """It is written, alone or inside other records, as an argument of a call that keeps a log."""
    routine = frame.routine
    for index in routine.users.get(record, ()):
        user = routine.nodes[index]
        if user.op == "record" and is_logged(frame, index):
            return True
        names = spelling(routine, user.args[0]).split(".")[-2:] if user.op == "call" else ()
        if any(frame.walk.models.says("records", name) for name in names):
            return True
    return False


def is_overwritten(routine: Routine, index: int, key: str) -> bool:
    guard = routine.nodes[index].guard
    later = (node for node in routine.nodes[index + 1 :] if node.op == "put" and node.guard in (NONE, guard))
    return any(constant(routine, node.args[1]) == key for node in later)


def is_tool(routine: Routine, name: str, key: str) -> bool:
    """Whether the file calls a variable a tool, or makes one of it."""
    if key not in ("description", "__doc__") or not name.isidentifier():
        return False
    made = rf"@[\w.]*tool\b.*\s+(async )?def {name}\b|[tT]ool\w*(\(\))?(\(|=\[)\s*{name}\s*[,)\]]"
    return "tool" in name.lower() or re.search(made.encode(), routine.file.source) is not None


def is_tool_class(frame: Frame) -> bool:
    cls, walk = frame.routine.cls, frame.walk
    return cls is not None and any(walk.models.says("tool_base", name) for name in classes.base_names(walk, cls))


def removes_messages(frame: Frame, nodes: list[Node]) -> bool:
    callees = (last_name(frame.routine, node.args[0]) for node in nodes if node.op == "call")
    return any(name[:1].isupper() and frame.walk.models.says("removes_message", name) for name in callees)


def sends_each_pass(frame: Frame, loop: int) -> bool:
    routine = frame.routine
    inside = (node for node in routine.nodes[loop:] if any(guard == loop for guard, _ in guards(routine, node)))
    return any(is_request(frame, node) for node in inside)


def is_request(frame: Frame, node: Node) -> bool:
    if node.op == "call" and frame.walk.models.says("sends", last_name(frame.routine, node.args[0])):
        return True
    return node.op in ("call", "record") and "messages" in node.names
