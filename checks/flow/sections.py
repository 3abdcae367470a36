"""Whether a branch picks a section of a prompt, or only works out a value that later ends up in one."""

import re

from ..models import Models
from .causes import contents
from .ir import NONE
from .project import Routine
from .syntax import ingredients, last_name, member_read, unwrap
from .values import Choice

_PROSE = re.compile(r"[^\W\d_]{2},? [^\W\d_]|[^\x00-\u2e7f]{4}")  # two words, or a script that has no spaces


def picks_section(choice: Choice) -> bool:
    frame = choice.condition.frame
    routine, says = frame.routine, frame.walk.models.says
    if not choice.nodes:
        return True
    first, second = (set(contents(frame.routine, side)) - {NONE} for side in (*choice.nodes, NONE)[:2])
    for index in first ^ second:
        node = routine.nodes[index]
        if node.op == "const" and _PROSE.search(str(node.value)):
            return True
        if node.op in ("name", "get", "param") and (str(node.value).isupper() or says("section", str(node.value))):
            return True
        if node.op == "call" and says("section", routine.name) and len(node.args) == 1:  # a section's own builder
            return True
    return False


def is_command(models: Models, routine: Routine, condition: int) -> bool:
    """`line == "/reset"`, which starts the conversation afresh whatever the prompt then says."""
    nodes = (routine.nodes[part] for part in ingredients(routine, condition, 6))
    return any(node.op == "const" and models.says("command", str(node.value)) for node in nodes)


def tests_shape(choice: Choice, condition: int) -> bool:
    """Code that asks what sort of thing it holds is converting data, not deciding on a request."""
    routine, models = choice.condition.frame.routine, choice.condition.frame.walk.models
    node = routine.nodes[unwrap(routine, condition)]
    if models.says("sort_of_chat", last_name(routine, condition)) or is_command(models, routine, condition):
        return True
    holder, key = member_read(routine, node)
    if key in ("type", "kind"):
        return models.named_source(last_name(routine, holder)) != "user"
    if key in ("role", "status"):
        return models.says("message_part", last_name(routine, holder))
    if node.op == "call":
        return last_name(routine, node.args[0]) in ("isinstance", "isArray")
    if node.op != "operator":
        return False
    if node.value in ("and", "or"):
        return all(tests_shape(choice, operand) for operand in node.args)
    return node.value == "matches" or tests_shape(choice, node.args[0])
