"""`# prefixlint: stable` above a function or an assignment declares that its result is cached prefix text or tools."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..comments import Comments
from ..evaluate import members, sequences
from ..evaluate.frames import Frame
from ..evaluate.values import Func, Seq, has
from ..index.project import File, Project, Routine
from ..ir.nodes import NONE
from .layout import MODELLED, RequestTemplate, as_message, content_blocks, message_blocks, tool_blocks

_DIRECTIVE = re.compile(rb"(?:#|//|/\*)[-*\s]*prefixlint\s*:\s*stable\b")
_TOOL_KEYS = ("name", "function", "toolSpec", "description", "function_declarations")


class Declaration(NamedTuple):
    line: int
    """Of the comment."""
    routine: Routine | None = None
    """None where the comment stands above neither a function nor an assignment."""
    node: int = NONE


def declarations_in(project: Project, file: File) -> Iterator[Declaration]:
    source = file.source
    comments = Comments(file.path, file.language, source)
    for found in _DIRECTIVE.finditer(source):
        row = source.count(b"\n", 0, found.start())
        if rows := comments.rows_covered(row, found.start() - source.rfind(b"\n", 0, found.start()) - 1):
            yield _target(project, file, row + 1, range(rows.start + 1, rows.stop + 1))


def _target(project: Project, file: File, line: int, lines: range) -> Declaration:
    unit = file.unit_on_line(lines[-1])
    for routine in project.routines(file, unit) if unit != NONE else ():
        function = routine.function
        starts = [function.at, *(routine.nodes[decorator].at for decorator in function.decorators)]
        if (
            function.kind != "statement"
            and routine.name != "lambda"
            and any(file.position(routine.place(at))[0] in lines for at in starts)
        ):
            return Declaration(line, routine if function.result != NONE else None, function.result)
        for index, node in enumerate(routine.nodes):
            is_assignment = node.op == "put" or (node.op == "bind" and not str(node.value).startswith("<"))
            if (
                is_assignment
                and not _is_in_comprehension(routine, index)
                and file.position(routine.place(node.at))[0] in lines
            ):
                return Declaration(line, routine, node.args[2] if node.op == "put" else index)
    return Declaration(line)


def _is_in_comprehension(routine: Routine, index: int) -> bool:
    """A loop's variable is bound on the same line, and earlier."""
    node = routine.nodes[index]
    while node.op in ("bind", "index") and node.args[0] != NONE:
        node = routine.nodes[node.args[0]]
    return node.op == "element" or (node.op == "put" and routine.nodes[node.args[0]].op == "carried")


def prompt_of(frame: Frame, index: int) -> RequestTemplate:
    walk, value = frame.walk, frame[index]
    step = frame.routine.step(frame.routine.nodes[index])
    prompt = RequestTemplate(frame, step, MODELLED, is_conversation=True, is_declared_stable=True)
    entries = sequences.element(walk, value) if has(value, Seq) else ()
    if as_message(walk, entries)[0]:
        prompt.blocks = message_blocks(frame, value, may_be_marked=True)
    elif any(key in _TOOL_KEYS for key in members.entries(walk, entries)) or has(entries, Func):
        prompt.blocks = tool_blocks(walk, value)
    else:
        prompt.blocks = content_blocks(walk, value, "system")
    return prompt
