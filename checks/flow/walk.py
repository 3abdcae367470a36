"""The walk from a sink back to its sources: evaluates a node in a frame, on demand and once."""

from collections import Counter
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
STEPS_PER_SINK = 20_000
MAX_DEPTH = 11
"""How far a walk goes from its sink. Entering a call costs one, and going out to callers or writers costs HOP."""
HOP = 2
_FREE_STEPS, _FREE_STEPS_AFTER_PROSE, _STEPS_PER_LEVEL, _NEAR = 800, 2500, 250, 3
_ASIDE_DEPTH = MAX_DEPTH - 3 * HOP

Evaluator = Callable[[Frame, int, Node], Value]
_P = ParamSpec("_P")
_R = TypeVar("_R")


class Walk:
    """The state of one language's analysis."""

    def __init__(self, project: Project, models: Models) -> None:
        from .nodes import EVALUATORS

        self.project, self.models = project, models
        self.memos: dict[object, Any] = {}
        self.open_objects = 0
        """How many objects, one inside another, are being rendered."""
        self.steps_left, self._narrows_at = STEPS_PER_SINK, STEPS_PER_SINK - _FREE_STEPS
        self._evaluators = EVALUATORS
        self._open: dict[Routine, Frame] = {}
        self._aside: dict[Routine, Frame] = {}
        self._nesting = 0
        self.depth = 0
        """That of the frame being evaluated."""
        self.entries: Counter[object] = Counter()
        """How often each call was entered for this sink."""

    def open(self, routine: Routine, depth: int = 0) -> Frame:
        """The frame that stands for every call of a function, this far from a sink or nearer."""
        known = self._open.get(routine)
        if known is None or known.depth > depth:
            closure = self.open(routine.parent, depth) if routine.parent else None
            known = self._open[routine] = Frame(self, routine, closure=closure, depth=depth)
        return known

    def outward(self, routine: Routine) -> Frame:
        """The open frame of a caller or a writer."""
        return self.open(routine, self.depth + HOP)

    def aside(self, routine: Routine) -> Frame:
        """An open frame for resolving names and types, which must not bring the function any nearer to a sink."""
        if routine not in self._aside:
            closure = self.aside(routine.parent) if routine.parent else None
            self._aside[routine] = Frame(self, routine, closure=closure, depth=_ASIDE_DEPTH)
        return self._aside[routine]

    def near(self, routine: Routine, hops: int = 1) -> Frame:
        """An open frame for a side question, which is worth so many steps out of the function and no more."""
        frame = Frame(self, routine, closure=self.aside(routine).closure, depth=MAX_DEPTH - hops * HOP)
        return cast(Frame, self.memos.setdefault((Walk.near, routine, hops), frame))

    def begin(self) -> None:
        """Start on another sink, with a full budget."""
        self.steps_left, self._narrows_at = STEPS_PER_SINK, STEPS_PER_SINK - _FREE_STEPS
        self.depth = 0
        self.entries.clear()

    def met_prose(self) -> None:
        self._narrows_at = self.steps_left - _FREE_STEPS_AFTER_PROSE

    def may_reach(self, depth: int) -> bool:
        """The longer a walk goes without meeting prose, the less likely it is in a prompt, so the nearer it stays."""
        reach = MAX_DEPTH - max(self._narrows_at - self.steps_left, 0) // _STEPS_PER_LEVEL
        cap = "depth" if depth > MAX_DEPTH else "steps" if depth > max(reach, _NEAR) or self.steps_left <= 0 else ""
        if cap:
            self.project.cuts[cap] += 1
        return not cap

    def may_leave_function(self) -> bool:
        return self.may_reach(self.depth + HOP)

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
        depth, self.depth = self.depth, frame.depth
        try:
            value = frame.memo[index] = self._evaluators[node.op](frame, index, node)
        finally:
            self._nesting -= 1
            self.depth = depth
        return value


def remembered(
    in_cycle: object, *, by_depth: bool = False
) -> Callable[[Callable[Concatenate[Walk, _P], _R]], Callable[Concatenate[Walk, _P], _R]]:
    """Remember a function's results for the walk. A call that depends on itself reads `in_cycle`.

    With `by_depth`, a result from far out is worked out again when it is asked for nearer to a sink.
    """

    def decorate(function: Callable[Concatenate[Walk, _P], _R]) -> Callable[Concatenate[Walk, _P], _R]:
        @wraps(function)
        def remembering(walk: Walk, /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
            key = (function, *args)
            known = walk.memos.get(key)
            if known is None or (by_depth and known[0] > walk.depth):
                walk.memos[key] = (0, in_cycle)
                known = walk.memos[key] = (walk.depth, function(walk, *args, **kwargs))
            return cast(_R, known[1])

        return remembering

    return decorate
