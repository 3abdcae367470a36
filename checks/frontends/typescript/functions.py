"""Lowers functions, their parameters, and the types that say what a value is."""

from tree_sitter import Node

from ...ir.nodes import NONE, RECEIVER, Function, Parameter
from .compiled import awaiting_generator
from .patterns import Patterns
from .shapes import FIELDS, FUNCTIONS, bare, field, has_word, member_name, names_in, parts, text_of

_OPTIONS = "options"


def parameters_of(function: Node) -> list[Node]:
    written = function.child_by_field_name("parameter")
    found = [written] if written else parts(function.child_by_field_name("parameters"))
    return [each for each in found if (each.child_by_field_name("pattern") or each).type != "this"]


def split_parameter(parameter: Node) -> tuple[Node, Node | None]:
    """Its pattern and its default, in either grammar."""
    pattern = parameter.child_by_field_name("pattern") or parameter.child_by_field_name("left") or parameter
    return pattern, field(parameter, "value") or field(parameter, "right")


class Functions(Patterns):
    def function(self, node: Node, name: str, member: Node | None = None) -> int:
        """`member` is the class or object member that it is, if `this` is its receiver."""
        function = Function(name, self.at(member or node))
        if member:
            is_static, is_getter = has_word(member, "static"), has_word(member, "get")
            function.kind = "property" if is_getter else "classmethod" if is_static else "method"

        def lower() -> None:
            if member:
                self.out.declare(Parameter(RECEIVER, self.out.add("param", function.at, RECEIVER)))
            elif node.type != "arrow_function" and function.parent != NONE:
                self.out.variables[RECEIVER] = self.unknown(node)  # it is not that of the method around it
            generator = awaiting_generator(node)
            self.scope.yield_awaits = generator is not None
            for position, parameter in enumerate((generator and parameters_of(generator)) or parameters_of(node)):
                self._parameter(parameter, position)
            function.result_annotation = self.annotation(node.child_by_field_name("return_type"))
            self.body(generator or node)

        return self.define(function, lower)

    def body(self, function: Node) -> None:
        raise NotImplementedError

    def named(self, node: Node | None, name: str, around: Node) -> int:
        """A value that, if it is a function, goes by the name that it is stored under."""
        if node and (inner := bare(node)).type in FUNCTIONS:
            is_method = inner.type == "method_definition" and (
                has_word(inner, "get") or b"this." in (inner.text or b"")
            )
            index = self.function(inner, name, inner if is_method else None)
            self.out.declare_callback(self.functions[index], made := self.out.add("function", self.at(inner), index))
            return made
        return self.value(node, around)

    def _function_expression(self, node: Node) -> int:
        return self.named(node, text_of(node.child_by_field_name("name")) or "lambda", node)

    _arrow_function = _generator_function = _function_expression

    def _class(self, node: Node) -> int:
        """A local class is opaque as a value, though its body is still searched for sinks."""
        for member in parts(node.child_by_field_name("body")):
            if member.type == "method_definition":
                self.named(member, member_name(member), member)
            elif member.type in FIELDS:
                self.named(field(member, "value"), member_name(member), member)
        return self.unknown(node)

    def _parameter(self, written: Node, position: int) -> None:
        pattern, default = split_parameter(written)
        is_rest = pattern.type == "rest_pattern"
        pattern = (pattern.named_child(0) or pattern) if is_rest else pattern
        # A pattern has no name, so it gets one that no variable is likely to have.
        name = text_of(pattern) if pattern.type == "identifier" else "$" * (position + 2) + _OPTIONS
        parameter = Parameter(name, self.out.add("param", self.at(pattern), name), "rest" if is_rest else "plain")
        parameter.annotation = self.annotation(written.child_by_field_name("type"))
        parameter.default = self.lower(default)
        if default is None and written.type == "optional_parameter":
            parameter.default = self.constant(None, written)
        self.out.declare(parameter)
        self.scope.declared.update(names_in(pattern))
        if pattern.type != "identifier":
            self.bind(pattern, parameter.node)
        elif has_word(written, "accessibility_modifier") or has_word(written, "readonly"):
            at = self.at(written)
            self.out.store(self.out.add("get", at, name, (self.out.read(RECEIVER, at),)), parameter.node)

    def annotation(self, node: Node | None) -> int:
        """A type as the IR spells one: a name, `Name[element]` or `first | second`. NONE for any other."""
        if node is None:
            return NONE
        at, inner = self.at(node), parts(node)
        if node.type in ("type_annotation", "parenthesized_type", "readonly_type") and inner:
            return self.annotation(inner[0])
        if node.type == "type_identifier":
            return self.out.add("name", at, text_of(node))
        if node.type == "predefined_type":
            return self.out.add("extern", at, text_of(node))
        if node.type == "union_type" and node.descendant_count < 30:
            options = [option for option in map(self.annotation, inner) if option != NONE]
            return self.operator("|", node, *options) if options else NONE
        if node.type not in ("array_type", "generic_type") or not inner:
            return NONE
        is_array = node.type == "array_type"
        generic = self.out.add("extern", at, "Array") if is_array else self.annotation(inner[0])
        element = self.annotation(inner[0] if is_array else next(reversed(parts(inner[-1])), None))
        return generic if NONE in (generic, element) else self.out.add("index", at, None, (generic, element))
