"""Whether a request is cached at all: some providers cache only up to a breakpoint."""

import re
from collections.abc import Iterator
from itertools import islice

from ..evaluate.frames import Frame
from ..evaluate.walk import Walk, resolved
from ..index.project import File, Routine
from ..index.syntax import constant, last_name
from ..ir.nodes import Node
from .layout import MARKER_WORDS, RequestTemplate

OPT_IN_PROVIDERS = ("anthropic", "bedrock")
UNCACHED = "the request at {at} has no cache breakpoint, so nothing is cached yet"
_STORES = ("setdefault", "setattr")
_ANYTHING = re.compile(b"")


def project_sets_markers(frame: Frame) -> bool:
    return _markings_near(frame.walk, frame.routine.file, 1) > 0


def may_hide_markers(prompt: RequestTemplate) -> bool:
    """Whether a part of the request that was not read could hold a breakpoint."""
    if not prompt.has_unread_arguments and not any(block.is_history or block.is_unread for block in prompt.blocks):
        return False
    in_view = len(prompt.marked)
    return _markings_near(prompt.frame.walk, prompt.frame.routine.file, in_view + 1) > in_view


def caches_nothing(prompt: RequestTemplate) -> bool:
    is_unmarked = not prompt.marked and not prompt.marks_last_block
    return prompt.provider in OPT_IN_PROVIDERS and is_unmarked and not may_hide_markers(prompt)


def routines_with_markers(walk: Walk, near: File) -> Iterator[Routine]:
    """The functions that may name a breakpoint."""
    found = ((word, file) for word in MARKER_WORDS for file in walk.project.mentioning(word, near))
    for unit in dict.fromkeys((file, unit) for word, file in found for unit in file.units_with(word, _ANYTHING)):
        yield from walk.project.routines(*unit)


@resolved(0)
def _markings_near(walk: Walk, near: File, enough: int) -> int:
    markings = (node for routine in routines_with_markers(walk, near) for node in routine.nodes if _sets(routine, node))
    return sum(1 for _ in islice(markings, enough))


def _sets(routine: Routine, node: Node) -> bool:
    """A marker's name that is only listed among other keys, or looked up, sets none."""
    if node.op == "put" or (node.op == "call" and node.args[2:] and last_name(routine, node.args[0]) in _STORES):
        return any(constant(routine, key) in MARKER_WORDS for key in node.args[1:3])
    is_constant = node.op == "bind" and routine.function.kind == "statement"
    if is_constant and (node.value in MARKER_WORDS or constant(routine, node.args[0]) in MARKER_WORDS):
        return True
    return node.op in ("record", "call") and any(name in MARKER_WORDS for name in node.names)
