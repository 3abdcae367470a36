"""Which variables of a function hold each other's objects, so that a write through one is not lost to the other."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .nodes import NONE, SPREAD, SPREAD_KEYS, Function, Node

WRITES = ("append", "extend", "insert", "write", "add", "update", "push", "unshift", "set", "setdefault")
"""The methods that put something into a container."""
_COPIES = re.compile(r"[A-Z]\w*|\w*([cC]opy|[cC]lone)|list|dict|set|sorted|slice|concat|map|filter|split|loads|parse")
"""Calls whose result is a new container."""


class Holder(NamedTuple):
    variable: str
    member: str = ""
    """Empty where any part of the variable may hold it."""


class Sharing:
    def __init__(self, nodes: list[Node], container_in: Callable[[int], str | None]) -> None:
        self._nodes, self._container_in = nodes, container_in
        self._holders: dict[str, list[Holder]] = {}
        self._wrapped: dict[str, list[str]] = {}

    def assigned(self, name: str, value: int) -> None:
        """`body = {"system": parts}` or `writer = Writer(parts)`. What the variable held before is forgotten."""
        self._holders.pop(name, None)
        self._wrapped.pop(name, None)
        for holders in self._holders.values():
            holders[:] = [holder for holder in holders if holder.variable != name]
        if self._container_in(value):
            return
        self._wrapped[name] = self.wrapped_by(value, None)
        self._holders[name] = [Holder(outer) for outer in dict.fromkeys(self._taken_from(value)) if outer != name]
        if (node := self._nodes[value]).op == "typed" and node.args[0] != NONE:
            node = self._nodes[value := node.args[0]]
        for key, entry in zip(node.names, node.args, strict=True) if node.op == "record" else [("", value)]:
            if key != SPREAD_KEYS:
                self.stored(Holder(name, key), entry)

    def stored(self, holder: Holder, value: int) -> None:
        for inner in self._inside(value):
            if inner != holder.variable and holder not in (holders := self._holders.setdefault(inner, [])):
                holders.append(holder)

    def holders_of(self, name: str) -> list[Holder]:
        """What holds the variable's object, at any depth."""
        found = list(self._holders.get(name, ()))
        for holder in found:
            found += [outer for outer in self._holders.get(holder.variable, ()) if outer not in found]
        return [holder for holder in found if holder.variable != name]

    def held_by(self, place: Holder) -> list[str]:
        """The variables whose objects lie in that place."""
        return [
            inner
            for inner, holders in self._holders.items()
            if any(holder in (place, Holder(place.variable)) for holder in holders)
        ]

    def reached_through(self, argument: int, name: str | None) -> list[str]:
        """The containers inside an argument, which the callee can write to as well."""
        if name is None:
            return list(self._inside(argument))
        return [inner for inner, holders in self._holders.items() if any(each.variable == name for each in holders)]

    def wrapped_by(self, value: int, name: str | None) -> list[str]:
        """The containers that an object was made with, and that its methods may write to."""
        if name is not None:
            return self._wrapped.get(name, [])
        return list(self._inside(value)) if self._is_construction(self._nodes[value]) else []

    def _taken_from(self, index: int) -> Iterator[str]:
        """The containers of which this may be an entry, as in `row = next(rows)` or `for row in rows.values()`."""
        pending, is_entry = [index], False
        for at in pending:
            node = self._nodes[at]
            if name := self._container_in(at):
                yield from [name] if is_entry else ()
            elif node.op == "call":
                callee = self._nodes[node.args[0]]
                if not _COPIES.fullmatch(str(callee.value)) or (is_entry and callee.value != "deepcopy"):
                    is_entry = True
                    pending += [*callee.args[: callee.op == "get"], *node.args[1:]]
            elif node.op in ("index", "get", "element", "guard") and node.args[0] != NONE:
                is_entry |= node.op == "element"  # a plain member is followed as an alias
                pending.append(node.args[0])

    def _inside(self, index: int) -> Iterator[str]:
        node = self._nodes[index]
        if name := self._container_in(index):
            yield name
        elif node.op in ("list", "record") or self._is_construction(node):
            for part, key in zip(node.args[node.op == "call" :], node.names, strict=False):
                yield from self._inside(part) if key not in (SPREAD, SPREAD_KEYS) else ()

    def _is_construction(self, node: Node) -> bool:
        return node.op == "call" and str(self._nodes[node.args[0]].value or "")[:1].isupper()


def written_variables(closure: Function) -> Iterator[str]:
    """The outer variables that a closure assigns, stores into or adds to."""
    nodes = closure.nodes
    for node in nodes:
        if node.op == "bind" and node.value in closure.exits:
            yield str(node.value)
        elif node.op == "put" or (node.op == "get" and node.value in WRITES):
            owner = nodes[node.args[0]]
            while owner.op in ("get", "index", "put", "touch", "carried", "looped", "choice") and owner.args[0] != NONE:
                owner = nodes[owner.args[owner.op in ("carried", "looped", "choice")]]
            if owner.op == "name":
                yield str(owner.value)
