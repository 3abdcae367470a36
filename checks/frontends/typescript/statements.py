"""Lowers statements, and the unit that holds them."""

import re

from tree_sitter import Node

from ...ir.nodes import NONE, Function, Unit
from .expressions import symbol_of
from .loops import Loops
from .parsing import parse
from .shapes import CLASSES, FUNCTIONS, arguments_of, bare, field, key_of, member_name, names_in, naming, parts, text_of

_CLASS_AROUND = b"class _{"
_HOISTED = ("function_declaration", "generator_function_declaration")
_FILLS_ARGUMENT = re.compile(r"(?:add|append|prepend|push|insert|inject|merge)\w*")


def lower_unit(path: str, source: bytes, unit: Unit) -> list[Function]:
    text = source[unit.start : unit.end]
    if unit.owner == NONE:
        lowering = _Statements(text, 0)
        lowering.top_level(parts(parse(path, text)), unit)
        return lowering.functions
    text = b"%b%b\n}" % (_CLASS_AROUND, text)
    lowering = _Statements(text, len(_CLASS_AROUND))
    for definition in parts(parse(path, text))[:1]:
        for member in parts(definition.child_by_field_name("body"))[:1]:
            lowering.class_member(member)
    return lowering.functions


class _Statements(Loops):
    def top_level(self, statements: list[Node], unit: Unit) -> None:
        names, value = naming(statements[0]) if statements else ([], None)
        if unit.is_function and value and value.type in FUNCTIONS:
            self.function(value, unit.binds[0])
            return

        def lower() -> None:
            if not (names and value and statements[0].type == "export_statement") or parts(statements[0])[
                -1
            ].type.endswith("_declaration"):
                self._run(statements)
                return
            exported = self.lower(value)
            for name in names:
                self.assign(name, exported, value)

        self.define(Function("", kind="statement"), lower)

    def class_member(self, member: Node) -> None:
        name, value = member_name(member), field(member, "value")
        if (value or member).type in FUNCTIONS:
            self.function(value or member, name, member)
            return

        def lower() -> None:
            typed = self.lower(value), self.annotation(member.child_by_field_name("type"))
            self.assign(name, self.out.add("typed", self.at(member), None, typed), member)

        self.define(Function("", kind="statement"), lower)

    def body(self, function: Node) -> None:
        body = function.child_by_field_name("body")
        if body is None or body.type != "statement_block":
            self._give(body, body or function)
        elif self.scope.on_return:
            self.lower(body)
        else:
            self._run(parts(body))

    def _run(self, statements: list[Node]) -> None:
        for statement in statements:
            if statement.type in _HOISTED:
                self._declare(field(statement, "name"), statement, statement)
        for statement in statements:
            if statement.type in CLASSES:
                self._declare(field(statement, "name"), None, statement, self._class(statement))
            elif statement.type not in _HOISTED:
                self.lower(statement)

    def _declare(self, target: Node | None, written: Node | None, node: Node, value: int = NONE) -> None:
        self.scope.declared.update(names_in(target))
        if value == NONE:
            value = self.named(written, text_of(target), node) if written else self.constant(None, node)
        if (made := self.out.nodes[value]).op == "function":
            self.out.declare_closure(text_of(target), self.functions[int(str(made.value))])
        if (annotation := self.annotation(node.child_by_field_name("type"))) != NONE:
            value = self.out.add("typed", self.at(node), None, (value, annotation))
        self.bind(target, value)

    def _statement_block(self, node: Node) -> None:
        self._scoped(parts(node))

    def _scoped(self, statements: list[Node]) -> None:
        declarations = (statement for statement in statements if statement.type == "lexical_declaration")
        targets = (field(declarator, "name") for declaration in declarations for declarator in parts(declaration))
        with self.block_scope(name for target in targets for name in names_in(target)):
            self._run(statements)

    def _variable_declarator(self, node: Node) -> None:
        self._declare(field(node, "name"), field(node, "value"), node)

    def _lexical_declaration(self, node: Node) -> None:
        self._run(parts(node))

    _variable_declaration = _using_declaration = _export_statement = _else_clause = _lexical_declaration

    def _labeled_statement(self, node: Node) -> None:
        self.lower(node.child_by_field_name("body"))

    def _type_alias_declaration(self, node: Node) -> None:
        """Types do not run."""

    _interface_declaration = _ambient_declaration = _function_signature = _empty_statement = _type_alias_declaration

    def _enum_declaration(self, node: Node) -> None:
        entries = [
            (self.constant(key_of(field(member, "name") or member), member), self.value(field(member, "value"), member))
            for member in parts(node.child_by_field_name("body"))
        ]
        self._declare(field(node, "name"), None, node, self.out.record(entries, self.at(node)))

    def _expression_statement(self, node: Node) -> None:
        for expression in parts(node):
            self._perform(bare(expression))

    def _perform(self, node: Node | None) -> None:
        """An expression whose value is dropped, so that what it changes is all that counts."""
        if node is None:
            return
        if node.type == "sequence_expression":
            self._expression_statement(node)
        elif node.type == "ternary_expression":
            then, otherwise = field(node, "consequence"), field(node, "alternative")
            condition = self.condition(field(node, "condition"), node)
            self.out.branch(condition, lambda: self._perform(then), lambda: self._perform(otherwise))
        elif node.type == "binary_expression" and symbol_of(node) in ("&&", "||"):
            arms = [lambda: self._perform(field(node, "right")), lambda: None]
            self.out.branch(self.condition(field(node, "left"), node), *arms[:: 1 if symbol_of(node) == "&&" else -1])
        elif node.type == "call_expression" and text_of(field(node, "function")) == "Object.assign":
            sources = [self.value(argument, node) for argument in arguments_of(node)]
            for target in sources[:1]:
                self.out.store(target, self.out.record([(NONE, source) for source in sources], self.at(node)))
        else:
            self.out.effect(call := self.value(node, node))
            self._fill_member(call)

    def _fill_member(self, index: int) -> None:
        """`append(output.lines, text)` may change the member. Taking that of every call would cost too much."""
        nodes = self.out.nodes
        call = nodes[index]
        if call.op == "call" and len(call.args) > 2 and nodes[call.args[1]].op == "get":
            callee = nodes[call.args[0]]
            if callee.op == "name" and _FILLS_ARGUMENT.fullmatch(str(callee.value)):
                self.out.store(call.args[1], self.out.add("touch", call.at, 1, (call.args[1], index)))

    def _return_statement(self, node: Node) -> None:
        self._give(next(iter(parts(node)), None), node)

    def _give(self, written: Node | None, node: Node) -> None:
        value = self.value(written, node) if written else self.constant(None, node)
        if node.type != "return_statement":  # `item => lines.push(item)` is written for its effect
            self.out.effect(value)
        if self.scope.on_return is None:
            self.out.give(value, self.at(node))
        else:
            self.scope.on_return(value, self.at(node))
            self.out.jump(leaves_loop=False)

    def _throw_statement(self, node: Node) -> None:
        self.lower(node.named_child(0))
        self.out.is_reachable = False

    def _break_statement(self, node: Node) -> None:
        if not self.scope.is_in_switch or parts(node):
            self.out.jump(leaves_loop=True)

    def _continue_statement(self, node: Node) -> None:
        self.out.jump(leaves_loop=False)

    def _if_statement(self, node: Node) -> None:
        self.out.branch(
            self.condition(node.child_by_field_name("condition"), node),
            lambda: self.lower(node.child_by_field_name("consequence")),
            lambda: self.lower(node.child_by_field_name("alternative")),
        )

    def _try_statement(self, node: Node) -> None:
        def handle() -> None:
            if (handler := node.child_by_field_name("handler")) is None:
                self.out.is_reachable = False
                return
            error = handler.child_by_field_name("parameter")
            with self.block_scope(names_in(error)):
                self.bind(error, self.unknown(handler))
                self.lower(handler.child_by_field_name("body"))

        self.out.branch(NONE, lambda: self.lower(node.child_by_field_name("body")), handle)
        is_reachable = self.out.is_reachable
        self._run(parts(node.child_by_field_name("finalizer")))
        self.out.is_reachable &= is_reachable

    def _switch_statement(self, node: Node) -> None:
        subject = self.value(field(node, "value"), node)
        groups: list[list[Node]] = [[]]
        for case in parts(node.child_by_field_name("body")):  # cases with no body share the next one's
            groups[-1].append(case)
            groups += [[]] if case.child_by_field_name("body") else []
        groups = sorted(filter(None, groups), key=lambda group: any(case.type == "switch_default" for case in group))

        def cases(position: int) -> None:
            if position == len(groups):
                return
            group = groups[position]
            body = group[-1].children_by_field_name("body")
            if any(case.type == "switch_default" for case in group):
                self._scoped(body)
                return
            tests = [self.operator("==", case, subject, self.value(field(case, "value"), case)) for case in group]
            condition = self.operator("or", group[0], *tests)
            self.out.branch(condition, lambda: self._scoped(body), lambda: cases(position + 1))

        was_in_switch, self.scope.is_in_switch = self.scope.is_in_switch, True
        cases(0)
        self.scope.is_in_switch = was_in_switch
