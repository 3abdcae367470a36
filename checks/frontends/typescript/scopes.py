"""The state of a lowering: the function being built, its block scopes, and where each node is."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tree_sitter import Node

from ...ir.builder import Builder
from ...ir.nodes import NONE, Constant, Function
from .shapes import parts

_CONTINUATION = re.compile(rb"[\x80-\xbf]")


@dataclass
class _Scope:
    index: int
    declared: set[str] = field(default_factory=set)
    ended: dict[str, int] = field(default_factory=dict)
    """The last value of each variable whose block has ended, which a closure may still read."""
    on_return: Callable[[int, int], object] | None = None
    """Takes a returned value and its place, inside a callback that is lowered as a loop."""
    is_in_switch: bool = False
    yield_awaits: bool = False


class Lowering:
    def __init__(self, text: bytes, start: int) -> None:
        self.functions: list[Function] = []
        self.out = Builder(Function(""))
        self.scope = _Scope(NONE)
        self._start = start
        self._continuations = [] if text.isascii() else [found.start() for found in _CONTINUATION.finditer(text)]

    def at(self, node: Node) -> int:
        """The IR counts characters, and tree-sitter bytes. A call in a chain of many lines is at its method."""
        callee = node.child_by_field_name("function") if node.type == "call_expression" else None
        method = callee and callee.child_by_field_name("property")
        if method and method.start_point[0] != node.start_point[0]:
            node = method
        return max(node.start_byte - self._start - bisect_left(self._continuations, node.start_byte), 0)

    def lower(self, node: Node | None) -> int:
        """A statement has no value, and gives NONE."""
        if node is None:
            return NONE
        if method := getattr(self, f"_{node.type}", None):
            value = method(node)
            return NONE if value is None else int(value)
        for child in parts(node):  # JSX and the like mean nothing here, but may hold functions that do
            self.lower(child)
        return self.unknown(node)

    def value(self, node: Node | None, around: Node) -> int:
        """An expression that broken or unknown syntax may have left out."""
        lowered = self.lower(node)
        return self.unknown(around) if lowered == NONE else lowered

    def unknown(self, node: Node) -> int:
        return self.out.add("unknown", self.at(node))

    def constant(self, value: Constant, node: Node) -> int:
        return self.out.add("const", self.at(node), value)

    def operator(self, symbol: str, node: Node, *operands: int) -> int:
        return self.out.add("operator", self.at(node), symbol, operands)

    def method_call(self, receiver: int, name: str, node: Node, *arguments: int) -> int:
        at = self.at(node)
        callee = self.out.add("get", at, name, (receiver,))
        return self.out.add("call", at, None, (callee, *arguments), ("",) * len(arguments))

    def assign(self, name: str, value: int, node: Node) -> int:
        if name not in self.scope.declared and self.out.function.kind != "statement":
            self.out.declare_outer(name)
        return self.out.assign(name, value, self.at(node))

    def define(self, function: Function, body: Callable[[], object]) -> int:
        """Lower a function with a builder of its own, and return its index in the unit."""
        outer, function.parent = (self.out, self.scope), self.scope.index
        self.out, self.scope = Builder(function, self.out), _Scope(len(self.functions))
        self.functions.append(function)
        body()
        self.out.finish()
        if self.functions[-1] is not function:
            function.variables = self.scope.ended | function.variables
        index = self.scope.index
        self.out, self.scope = outer
        return index

    @contextmanager
    def block_scope(self, names: Iterable[str]) -> Iterator[None]:
        """The names hide any outer ones until the block ends."""
        hidden = {name: self.out.variables.get(name, NONE) for name in names}
        new = hidden.keys() - self.scope.declared
        self.scope.declared |= new
        yield
        self.scope.declared -= new
        for name, outer in hidden.items():
            if (last := self.out.variables.pop(name, NONE)) != NONE:
                self.scope.ended[name] = last
            if outer != NONE:
                self.out.variables[name] = outer
