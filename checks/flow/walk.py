"""The walk from a sink back to its sources: evaluates a node in a frame, on demand and once."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from ..models import Models
from .frames import Frame
from .ir import NONE, Node
from .project import Project, Routine
from .values import NOTHING, UNKNOWN, Value

MAX_NESTING = 1500
"""Evaluations in progress at once, which bounds the interpreter's stack."""
STEPS_PER_SINK = 60_000

Evaluator = Callable[[Frame, int, Node], Value]
_P = ParamSpec("_P")
_R = TypeVar("_R")


class Walk:
    """The state of one language's analysis."""

    def __init__(self, project: Project, models: Models) -> None:
        from .nodes import EVALUATORS

        self.project, self.models = project, models
        self.memos: dict[object, Any] = {}
        self.steps_left = STEPS_PER_SINK
        self._evaluators = EVALUATORS
        self._open: dict[Routine, Frame] = {}
        self._nesting = 0

    def open(self, routine: Routine) -> Frame:
        if routine not in self._open:
            self._open[routine] = Frame(self, routine, closure=self.open(routine.parent) if routine.parent else None)
        return self._open[routine]

    def begin(self) -> None:
        """Start on another sink, with a full budget."""
        self.steps_left = STEPS_PER_SINK

    def may_leave_function(self) -> bool:
        if self.steps_left <= 0:
            self.project.cuts["steps"] += 1
        return self.steps_left > 0

    def value(self, frame: Frame, index: int) -> Value:
        if index == NONE:
            return NOTHING
        if frame.main is not frame and index not in frame.routine.varies_by_pass:
            frame = frame.main
        known = frame.memo.get(index)
        if known is not None:
            return known
        if self._nesting > MAX_NESTING:
            self.project.cuts["nesting"] += 1
            return UNKNOWN
        node = frame.routine.nodes[index]
        frame.memo[index] = NOTHING  # what a cycle reads
        self._nesting += 1
        self.steps_left -= 1
        try:
            value = frame.memo[index] = self._evaluators[node.op](frame, index, node)
        finally:
            self._nesting -= 1
        return value


def remembered(
    in_cycle: object,
) -> Callable[[Callable[Concatenate[Walk, _P], _R]], Callable[Concatenate[Walk, _P], _R]]:
    """Remember a function's results for the walk. A call that depends on itself reads `in_cycle`."""

    def decorate(function: Callable[Concatenate[Walk, _P], _R]) -> Callable[Concatenate[Walk, _P], _R]:
        @wraps(function)
        def remembering(walk: Walk, /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
            key = (function, *args)
            if key not in walk.memos:
                walk.memos[key] = in_cycle
                walk.memos[key] = function(walk, *args, **kwargs)
            return cast(_R, walk.memos[key])

        return remembering

    return decorate
