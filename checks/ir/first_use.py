"""A store that fills an empty place. If the place outlives the call, what it gets is made once, on first use."""

from collections.abc import Callable
from dataclasses import dataclass, field

from .nodes import NONE, OR_DEFAULT, Node

Place = tuple[object, ...]
"""A variable, and a path of members under it. A computed key is None."""
_EQUAL, _UNEQUAL = ("is", "=="), ("is not", "!=")


@dataclass
class Places:
    nodes: list[Node]
    lasting_name: Callable[[int], str | None]
    """The name of the receiver or the outer variable that a node holds."""
    _read: dict[int, Place] = field(default_factory=dict)

    def is_filled(self, place: Place, value: int, guard: int) -> bool:
        given = self.nodes[value]
        if given.op == "operator" and given.value in ("or", OR_DEFAULT) and self.read_by(given.args[0]) == place:
            return True
        while guard != NONE:
            node = self.nodes[guard]
            if node.value in ("if", "unless") and self._shows_empty(node.args[0], node.value == "if", place):
                return True
            guard = node.guard
        return False

    def read_by(self, index: int) -> Place:
        """Empty if the place does not outlive the call."""
        if index not in self._read:  # the sides of a choice share their past, so the ways back double with each one
            name = self.lasting_name(index)
            self._read[index] = (name,) if name else self._behind(self.nodes[index])
        return self._read[index]

    def _behind(self, node: Node) -> Place:
        if node.op == "bind":
            return self.read_by(node.args[0])
        if node.op == "choice":  # `store = self.store`, with a new one where there is none yet
            return next(filter(None, (self.read_by(side) for side in node.args[1:] if side != NONE)), ())
        if node.op in ("get", "index"):
            owner = self.read_by(node.args[0])
            return owner and (*owner, node.value)
        if node.op == "call" and len(node.args) > 1:
            callee = self.nodes[node.args[0]]
            if callee.op == "get" and callee.value == "get":
                return self._member(callee.args[0], node.args[1])
            if callee.op == "name" and callee.value in ("getattr", "hasattr") and len(node.args) > 2:
                return self._member(*node.args[1:3])
        return ()

    def _member(self, owner: int, key: int) -> Place:
        place, written = self.read_by(owner), self.nodes[key]
        return place and (*place, written.value if written.op == "const" else None)

    def _shows_empty(self, test: int, holds: bool, place: Place) -> bool:
        node = self.nodes[test]
        if node.op != "operator":
            return not holds and self.read_by(test) == place
        if node.value in ("test", "not"):
            return self._shows_empty(node.args[0], holds != (node.value == "not"), place)
        if node.value == ("and" if holds else "or"):
            return any(self._shows_empty(operand, holds, place) for operand in node.args)
        if node.value == ("not in" if holds else "in"):
            return self._member(node.args[-1], node.args[0]) == place
        other = self.nodes[node.args[-1]]
        is_absent = node.value in (_EQUAL if holds else _UNEQUAL) and other.op == "const" and other.value is None
        return is_absent and self.read_by(node.args[0]) == place
