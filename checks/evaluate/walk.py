"""The walk from a sink back to its sources: evaluates a node in a frame, on demand and once.

The length of a path is never a limit. Only work is: a request has a budget of steps, and each part of its text has a
share of that. The budget starts small and grows with the wording that the walk meets, as a walk that meets none is
following data and not a prompt. Where either runs out, the walk leaves a value that is marked as unknown.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from ..index.project import File, Project, Routine
from ..index.trails import Step
from ..ir.nodes import NONE, Node
from ..models import Models
from .frames import Arguments, Call, Frame
from .values import NOTHING, Option, Taint, Value, gap

MAX_NESTING = 1500
"""Evaluations in progress at once, which bounds the interpreter's stack."""
OUT_OF_BUDGET = "the analysis reached its limit here"
_SHARES = 3
"""A part gets at most this fraction of the steps that are left, so that later parts always get some."""

_MISSING: Any = object()
Evaluator = Callable[[Frame, int, Node], Value]
_P = ParamSpec("_P")
_R = TypeVar("_R")


class Budget(NamedTuple):
    steps: int
    per_part: int
    source_bytes: int
    """How much code the searches for callers and writers may parse."""
    most_earned: int = 0
    """The steps that wording can add."""
    looks: int = 0
    """How many functions may still be entered for their wording, once the steps are spent."""


FOR_TEXT = Budget(1_200, 500, 60_000, 12_000, 60)
FOR_NOTES = Budget(150, 100, 5_000)
"""For text that cannot fail, whatever it holds."""
FOR_CONDITIONS = Budget(500, 250, 40_000, 6_000)
FOR_ROUTES = Budget(600, 300, 200_000)
_FOR_TYPES = Budget(600, 200, 40_000)
_MOST_FOR_ONE_TEXT = 500
_STEPS_PER_CHARACTER, _BYTES_PER_STEP = 2, 20


@dataclass(frozen=True)
class Semantics:
    """What the later stages plug into the evaluator, which knows no library and nothing of prompts."""

    evaluators: dict[str, Evaluator]
    call_function: Callable[[Call], Value]
    call_method: Callable[[Call], Value]
    declared: Callable[[Frame, Routine, Arguments], Value | None]
    """What the user's settings say of one of the project's functions, which outranks its body."""
    mutate: Callable[[Call], Value]
    """The receiver after a library's method."""
    mutate_argument: Callable[[Frame, Node, int, Value], Value | None]
    """An argument after a call, or None if the callee is no library's."""
    collection: Callable[[Frame, int], Value]
    """The value of a node that is iterated or spread."""
    by_name: Callable[["Walk", Step, Value, str], Value]
    """A value with the source that its name implies."""
    held: Callable[[Frame, int, str], Value]
    """What the project writes under a key, if the node is state that a framework holds for it."""
    member_of_source: Callable[["Walk", Taint, str], Value]
    slice_of_source: Callable[[Taint, slice], Value]


class Walk:
    def __init__(self, project: Project, models: Models, semantics: Semantics, resolver: "Walk | None" = None) -> None:
        self.project, self.models, self.semantics = project, models, semantics
        self.resolver = resolver or self
        """A second walk, which only works out names and types. It never asks who calls a function."""
        self.memos: dict[object, Any] = {}
        self.frames: list[Frame] = []
        self.start: Routine | None = None
        """The function that holds the sink."""
        self.cuts: set[str] = set()
        """The budgets that ran out. If there are any, no other request may use this walk's results."""
        self._evaluators = semantics.evaluators
        self._open: dict[Routine, Frame] = {}
        self._paid: set[tuple[File, int]] = set()
        self._nesting = self._prose = self._earned = 0
        self._wording: set[str] = set()
        self._times = 1
        self.grant(FOR_TEXT)

    def begin(self, start: Routine, times: int = 1) -> None:
        """`times` multiplies each budget of this request."""
        self._times = times
        self.start, self._earned, self._wording, self._paid = start, 0, set(), set()
        self.grant(FOR_TEXT)

    def end(self) -> None:
        """Forget every result. Most of them are then freed without the cycle collector."""
        for frame in self.frames:
            frame.end()
        for held in (self.frames, self.memos, self._open):
            held.clear()

    def grant(self, budget: Budget) -> None:
        """Start on another question about the same request. What its wording has earned is granted again."""
        budget = Budget(*(amount * self._times for amount in budget)) if self._times > 1 else budget
        earned, self._most_earned = min(self._earned // 2, budget.most_earned), budget.most_earned
        self._steps, self._per_part = budget.steps + earned, budget.per_part
        self._bytes = budget.source_bytes + earned * _BYTES_PER_STEP
        self._looks = budget.looks
        self._refill()

    def _refill(self) -> None:
        self._part_ends_at = self._steps - min(self._per_part, max(self._steps, 0) // _SHARES)

    def open(self, routine: Routine) -> Frame:
        """The frame that stands for every call of a function."""
        if routine not in self._open:
            self._open[routine] = Frame(self, routine, closure=self.open(routine.parent) if routine.parent else None)
        return self._open[routine]

    def aside(self, routine: Routine) -> Frame:
        """An open frame for resolving names and types, which costs the request nothing."""
        if not self.resolver._nesting:
            self.resolver.grant(_FOR_TYPES)
        return self.resolver.open(routine)

    def met_prose(self, text: str) -> None:
        if text in self._wording or self.resolver is self:
            return
        self._wording.add(text)
        self._prose += 1
        earned = min(
            min(len(text), _MOST_FOR_ONE_TEXT) * _STEPS_PER_CHARACTER, max(self._most_earned - self._earned, 0)
        )
        self._earned, self._steps = self._earned + earned, self._steps + earned
        self._bytes += earned * _BYTES_PER_STEP
        self._refill()

    def each_with_share(self, options: Value) -> Iterator[Option]:
        """Once one of several callees has written prose, each of the others is a part of the text too."""
        prose = self._prose
        for option in options:
            if prose != self._prose:
                self._refill()
            yield option

    def may_leave_function(self) -> bool:
        if self._steps <= self._part_ends_at:
            self.cuts.add("steps")
        return self._steps > self._part_ends_at

    def may_enter(self, caller: Frame | None) -> bool:
        """What a writer of prose calls may be the next section, so it is looked into even when the steps are spent."""
        if self._steps > self._part_ends_at or not (caller and caller.writes_text and self._looks):
            return self.may_leave_function()
        self._looks -= 1
        return True

    def afford(self, units: list[tuple[File, int]]) -> tuple[list[Routine], bool]:
        """The functions of as many units as two thirds of the budget pays for, and whether that is all of them."""
        found: list[Routine] = []
        least = self._bytes // 3
        for file, index in dict.fromkeys(units):
            if (file, index) not in self._paid:
                unit = file.outline.units[index]
                if self._bytes - (unit.end - unit.start) < least:
                    self.cuts.add("search")
                    return found, False
                self._paid.add((file, index))
                self._bytes -= unit.end - unit.start
            found += self.project.routines(file, index)
        return found, True

    def cut_short(self, step: Step | None = None) -> Value:
        return gap(OUT_OF_BUDGET, step)

    def value(self, frame: Frame, index: int) -> Value:
        if index == NONE:
            return NOTHING
        if frame.main is not frame and index not in frame.routine.varies_by_pass:
            frame = frame.main
        known = frame.memo.get(index)
        if known is not None:
            return known
        if self._nesting > MAX_NESTING:
            self.cuts.add("nesting")
            return self.cut_short()
        node, prose = frame.routine.nodes[index], self._prose
        frame.memo[index] = NOTHING  # what a cycle reads
        self._nesting += 1
        self._steps -= 1
        try:
            value = frame.memo[index] = self._evaluators[node.op](frame, index, node)
        finally:
            self._nesting -= 1
        if prose != self._prose:
            frame.writes_text = True
        if self._steps <= self._part_ends_at and (frame.writes_text or not self._nesting):
            self._refill()
        return value


def remembered(
    in_cycle: object,
) -> Callable[[Callable[Concatenate[Walk, _P], _R]], Callable[Concatenate[Walk, _P], _R]]:
    """Remember a function's results for the walk. A call that depends on itself reads `in_cycle`."""

    def decorate(function: Callable[Concatenate[Walk, _P], _R]) -> Callable[Concatenate[Walk, _P], _R]:
        @wraps(function)
        def remembering(walk: Walk, /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
            key, memos = (function, *args), walk.memos
            found: _R = memos.get(key, _MISSING)
            if found is _MISSING:
                memos[key] = in_cycle
                found = memos[key] = function(walk, *args, **kwargs)
            return found

        return remembering

    return decorate


def resolved(
    in_cycle: object,
) -> Callable[[Callable[Concatenate[Walk, _P], _R]], Callable[Concatenate[Walk, _P], _R]]:
    """The same for a question about names and types, whose answer all requests share."""

    def decorate(function: Callable[Concatenate[Walk, _P], _R]) -> Callable[Concatenate[Walk, _P], _R]:
        remembering = remembered(in_cycle)(function)

        @wraps(function)
        def resolving(walk: Walk, /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
            return remembering(walk.resolver, *args, **kwargs)

        return resolving

    return decorate
