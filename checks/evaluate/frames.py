"""One run of a function, and what it was given."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..index.trails import Step
from ..ir.nodes import AWAITED, SPREAD, SPREAD_KEYS, Node
from .values import NOTHING, Thunk, Value, ready

if TYPE_CHECKING:
    from ..index.project import Routine
    from .walk import Walk


class Frame:
    """A bound frame belongs to one call. An open one (no arguments) stands for every call."""

    __slots__ = (
        "arguments",
        "closure",
        "first_pass",
        "inner",
        "main",
        "memo",
        "outer",
        "receiver",
        "routine",
        "walk",
        "writes_text",
    )

    def __init__(
        self,
        walk: Walk,
        routine: Routine,
        arguments: Arguments | None = None,
        receiver: Value | None = None,
        closure: Frame | None = None,
        outer: Callable[[str], Value | None] | None = None,
    ) -> None:
        self.walk, self.routine, self.arguments, self.receiver = walk, routine, arguments, receiver
        self.closure = closure
        walk.frames.append(self)
        self.writes_text = False
        """Prose was met in it or below it, or it joins sections."""
        self.outer = outer
        """Overrides names of enclosing scopes."""
        self.memo: dict[int, Value] = {}
        self.main = self
        self.first_pass: Frame | None = None
        self.inner: Node | None = None
        """The result of an inner loop that this frame is for. The loops around that one are on any pass."""

    def __getitem__(self, index: int) -> Value:
        return self.walk.value(self, index)

    def end(self) -> None:
        """Let go of all that may lead back to this frame."""
        del self.memo, self.main, self.first_pass, self.arguments, self.receiver, self.closure, self.outer

    def on_first_pass(self) -> Frame:
        """This frame with every loop on its first pass, which is how loops are read without a fixed point."""
        if self.first_pass is None:
            twin = Frame(self.walk, self.routine, self.arguments, self.receiver, self.closure, self.outer)
            twin.main, twin.first_pass, self.first_pass = self, twin, twin
        return self.first_pass

    def within(self, inner: Node) -> Frame:
        twin = Frame(self.walk, self.routine, self.arguments, self.receiver, self.closure, self.outer)
        twin.main, twin.first_pass, twin.inner = self, twin, inner
        return twin


@dataclass(slots=True, eq=False)
class Ref:
    """A thunk that still says which node it is."""

    frame: Frame
    node: int

    def __call__(self) -> Value:
        return self.frame.walk.value(self.frame, self.node)


@dataclass(slots=True, eq=False)
class Arguments:
    step: Step
    positional: list[Thunk] = field(default_factory=list)
    keywords: dict[str, Thunk] = field(default_factory=dict)
    spread: list[Thunk] = field(default_factory=list)
    spread_keys: list[Thunk] = field(default_factory=list)
    caller: Frame | None = None
    is_awaited: bool = False

    @staticmethod
    def of(frame: Frame, call: int) -> Arguments:
        node = frame.routine.nodes[call]
        arguments = Arguments(frame.routine.step(node, "is passed on here"), caller=frame)
        arguments.is_awaited = node.value is AWAITED
        for index, name in zip(node.args[1:], node.names, strict=True):
            if name == SPREAD_KEYS:
                arguments.spread_keys.append(Ref(frame, index))
            elif name == SPREAD:
                arguments.spread.append(Ref(frame, index))
            elif name:
                arguments.keywords[name] = Ref(frame, index)
            else:
                arguments.positional.append(Ref(frame, index))
        return arguments

    def given(self, name: str | None, position: int | None = None) -> Thunk | None:
        """The argument, if the call spells it out."""
        if name in self.keywords:
            return self.keywords[name]
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return None

    def at(self, position: int, name: str | None = None) -> Value:
        given = self.given(name, position)
        return given() if given else NOTHING

    def all(self) -> tuple[Thunk, ...]:
        return (*self.positional, *self.keywords.values(), *self.spread, *self.spread_keys)

    def then(self, later: Arguments) -> Arguments:
        """These arguments of a partial call, followed by those that complete it."""
        return Arguments(
            later.step,
            [*self.positional, *later.positional],
            {**self.keywords, **later.keywords},
            [*self.spread, *later.spread],
            [*self.spread_keys, *later.spread_keys],
            later.caller,
        )

    def after(self, count: int) -> Arguments:
        return Arguments(self.step, self.positional[count:], self.keywords, self.spread, self.spread_keys, self.caller)


@dataclass(frozen=True)
class CallSite:
    frame: Frame
    index: int
    arguments: Arguments
    """Their step holds the doubt, if the call was resolved by name only."""

    @property
    def node(self) -> Node:
        return self.frame.routine.nodes[self.index]


@dataclass(slots=True, eq=False)
class Call:
    """A function's operands are its arguments; a method's start with its receiver."""

    frame: Frame
    name: str
    arguments: Arguments
    receiver: Value | None = None

    @property
    def walk(self) -> Walk:
        return self.frame.walk

    @property
    def step(self) -> Step:
        return self.arguments.step

    @property
    def last_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def operands(self) -> list[Thunk]:
        return [*([] if self.receiver is None else [ready(self.receiver)]), *self.arguments.positional]

    def operand(self, position: int, keyword: str | None = None) -> Value:
        if keyword in self.arguments.keywords:
            return self.arguments.keywords[keyword]()
        operands = self.operands
        return operands[position]() if position < len(operands) else NOTHING

    @property
    def subject(self) -> Value:
        return self.operand(0)

    @property
    def rest(self) -> Arguments:
        """The arguments after the subject."""
        return self.arguments.after(self.receiver is None)


Behaviour = Callable[[Call], Value | None]
"""Gives a call's result, or None where it does not apply to these operands."""
