"""Lowers what is assigned to: variables, members and destructuring patterns."""

from tree_sitter import Node

from ...ir.nodes import NONE, OR_DEFAULT
from .scopes import Lowering
from .shapes import MEMBERS, bare, exported_name, field, key_of, member_name, parts, text_of


class Patterns(Lowering):
    def bind(self, target: Node | None, value: int) -> None:
        if target is None:
            return
        target = bare(target)
        if target.type in ("identifier", "shorthand_property_identifier_pattern"):
            self.assign(text_of(target), value, target)
        elif name := exported_name(target):
            self.assign(name, value, target)
        elif target.type in MEMBERS:
            self._store(target, value)
        elif target.type in ("assignment_pattern", "object_assignment_pattern"):
            self.bind(field(target, "left"), self.with_default(value, field(target, "right")))
        elif target.type == "object_pattern":
            self._bind_members(target, value)
        elif target.type == "array_pattern":
            self._bind_elements(target, value)

    def with_default(self, value: int, default: Node | None) -> int:
        return self.operator(OR_DEFAULT, default, value, self.value(default, default)) if default else value

    def key(self, node: Node) -> int:
        if node.type == "computed_property_name":
            return self.value(next(iter(parts(node)), None), node)
        return self.constant(key_of(node), node)

    def _store(self, target: Node, value: int) -> None:
        if member_name(target) != "length":
            self.out.store(self.value(target, target), value)
        elif self.out.nodes[value].value == 0:  # the usual way to empty an array in place
            self.out.store(self.value(field(target, "object"), target), self.out.add("list", self.at(target)))

    def _bind_members(self, pattern: Node, value: int) -> None:
        source, taken = self.out.nodes[value], list[int]()
        for part in parts(pattern):
            if part.type == "rest_pattern":
                rest = [(NONE, value), *((key, self.constant(None, part)) for key in taken)]
                self.bind(part.named_child(0), self.out.record(rest, self.at(part)))
                continue
            written = part.child_by_field_name("key") or part.child_by_field_name("left") or part
            taken.append(self.key(written))
            if source.op == "import" and not source.names:
                member = self.out.add("import", self.at(part), source.value, (), (key_of(written),))
            else:
                member = self.out.member(value, taken[-1], self.at(part))
            self.bind(part.child_by_field_name("value") or part, member)

    def _bind_elements(self, pattern: Node, value: int) -> None:
        position = 0
        for part in pattern.children:
            if part.type == ",":  # counted, as a pattern may have holes
                position += 1
            elif part.type == "rest_pattern":
                rest = self.out.add("slice", self.at(part), None, (value, self.constant(position, part), NONE))
                self.bind(part.named_child(0), rest)
            elif part.is_named and not part.is_extra:
                self.bind(part, self.out.member(value, self.constant(position, part), self.at(part)))
