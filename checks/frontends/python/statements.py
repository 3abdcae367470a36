"""Lowers Python statements and definitions."""

from collections.abc import Sequence

import libcst as cst
from libcst.helpers import get_full_name_for_node

from ...ir.nodes import IN_PLACE, NONE, RECEIVERS, Function, Unit
from .expressions import SYMBOLS, Expressions
from .parsing import parse

_PROPERTIES = ("property", "cached_property", "computed_field")


def lower_unit(source: bytes, unit: Unit) -> list[Function]:
    text = source[unit.start : unit.end].decode()
    margin = source[source.rfind(b"\n", 0, unit.start) + 1 : unit.start].decode()
    line = source.count(b"\n", 0, unit.start) + 1
    if margin.isspace():
        wrapper = parse(f"if 1:\n{margin}{text}\n", line - 1).body[0]
        body = cst.ensure_type(wrapper, cst.If).body.body
    else:
        body = parse(f"{text}\n", line).body
    lowering = _Statements(text)
    if isinstance(body[0], cst.FunctionDef):
        lowering.function(body[0], in_class=unit.owner != NONE)
    else:
        lowering.define(Function("", kind="statement"), lambda: lowering.block(body))
    return lowering.functions


class _Statements(Expressions):
    def block(self, statements: Sequence[cst.CSTNode]) -> None:
        for statement in statements:
            if method := getattr(self, f"_{type(statement).__name__}", None):
                method(statement)

    def function(self, node: cst.FunctionDef, *, in_class: bool) -> int:
        function = Function(node.name.value)
        marks = {(get_full_name_for_node(mark.decorator) or "").rpartition(".")[2] for mark in node.decorators}
        if in_class and "staticmethod" not in marks and (node.params.params or node.params.posonly_params):
            is_property = not marks.isdisjoint(_PROPERTIES)
            function.kind = "property" if is_property else "classmethod" if "classmethod" in marks else "method"

        def body() -> None:
            function.decorators = [self.lower(mark.decorator) for mark in node.decorators]
            function.at = self.cursor.take(function.name)
            self.parameters(node.params)
            function.result_annotation = self.annotation(node.returns)
            self.block(node.body.body)

        return self.define(function, body)

    def _body(self, clause: cst.Else | cst.Finally | None) -> None:
        if clause:
            self.block(clause.body.body)

    def _SimpleStatementLine(self, node: cst.SimpleStatementLine) -> None:
        self.block(node.body)

    def _FunctionDef(self, node: cst.FunctionDef, *, in_class: bool = False) -> None:
        index = self.function(node, in_class=in_class)
        at = self.functions[index].at
        value = self.out.add("function", at, index)
        if not in_class:
            self.out.assign(node.name.value, value, at)
            self.out.declare_closure(node.name.value, self.functions[index], self._is_local)

    def _is_local(self, name: str) -> bool:
        """What is written to an object's attributes or to a module's variables is found through their owners."""
        return name in self.out.variables and name not in RECEIVERS and self.out.function.kind != "statement"

    def _ClassDef(self, node: cst.ClassDef) -> None:
        """Of a local class only the fields are kept, for its schema. Its body is still searched for sinks."""
        for decorator in node.decorators:
            self.lower(decorator.decorator)
        at = self.cursor.take(node.name.value)
        for base in (*node.bases, *node.keywords):
            self.lower(base.value)
        outer, start = dict(self.out.variables), len(self.out.nodes)
        for statement in node.body.body:
            if isinstance(statement, cst.FunctionDef):
                self._FunctionDef(statement, in_class=True)
            else:
                self.block([statement])
        self.out.variables = outer
        fields = [index for index, made in enumerate(self.out.nodes[start:], start) if made.op == "typed"]
        self.out.assign(node.name.value, self.out.call_extern("localClass", at, *fields), at)

    def _Expr(self, node: cst.Expr) -> None:
        if isinstance(node.value, cst.SimpleString):  # a docstring
            self.cursor.take(node.value.value)
        else:
            self.out.effect(self.lower(node.value))
            self.out.is_reachable &= not _ends_process(node.value)

    def _Assign(self, node: cst.Assign) -> None:
        targets = [self.target(target.target) for target in node.targets]
        value = self.lower(node.value)
        for assign in targets:
            assign(value)

    def _AnnAssign(self, node: cst.AnnAssign) -> None:
        assign = self.target(node.target)
        at = self.cursor.offset
        annotation = self.annotation(node.annotation)
        typed = self.out.add("typed", at, None, (self.lower(node.value), annotation))
        if node.value or self.out.function.kind == "statement":
            assign(typed)

    def _AugAssign(self, node: cst.AugAssign) -> None:
        current, at = self.placed(node.target)
        symbol = SYMBOLS.get(type(node.operator).__name__.removesuffix("Assign"), "?")
        value = self.out.add("operator", at, symbol, (current, self.lower(node.value)), (IN_PLACE,))
        if isinstance(node.target, cst.Name):
            self.out.assign(node.target.value, value, at)
        else:
            self.out.store(current, value)

    def _Del(self, node: cst.Del) -> None:
        place = self.lower(node.target)
        if (removed := self.out.nodes[place].op) in ("get", "index", "slice"):
            self.change_part(place, "__delslice__" if removed == "slice" else "pop")

    def _Return(self, node: cst.Return) -> None:
        at = self.cursor.take("return")
        self.out.give(self.lower(node.value) if node.value else self.out.add("const", at), at)

    def _Raise(self, node: cst.Raise) -> None:
        self.lower(node.exc)
        self.lower(node.cause.item if node.cause else None)
        self.out.is_reachable = False

    def _Assert(self, node: cst.Assert) -> None:
        self.lower(node.test)
        self.lower(node.msg)

    def _Break(self, node: cst.Break) -> None:
        self.out.jump(leaves_loop=True)

    def _Continue(self, node: cst.Continue) -> None:
        self.out.jump(leaves_loop=False)

    def _Global(self, node: cst.Global | cst.Nonlocal) -> None:
        for item in node.names:
            self.cursor.take(item.name.value)
            self.out.declare_outer(item.name.value)

    _Nonlocal = _Global

    def _dotted(self, node: cst.BaseExpression) -> str:
        name = get_full_name_for_node(node) or ""
        for part in name.split("."):
            self.cursor.take(part)
        return name

    def _Import(self, node: cst.Import) -> None:
        for alias in node.names:
            module = self._dotted(alias.name)
            local = self._dotted(alias.asname.name) if alias.asname else module.partition(".")[0]
            at = self.cursor.offset
            self.out.assign(local, self.out.add("import", at, module if alias.asname else local), at)

    def _ImportFrom(self, node: cst.ImportFrom) -> None:
        module = "." * len(node.relative) + (self._dotted(node.module) if node.module else "")
        for alias in () if isinstance(node.names, cst.ImportStar) else node.names:
            member = self._dotted(alias.name)
            local = self._dotted(alias.asname.name) if alias.asname else member
            at = self.cursor.offset
            self.out.assign(local, self.out.add("import", at, module, (), (member,)), at)

    def _If(self, node: cst.If) -> None:
        def otherwise() -> None:
            if isinstance(node.orelse, cst.If):
                self._If(node.orelse)
            else:
                self._body(node.orelse)

        self.out.branch(self.condition(node.test), lambda: self.block(node.body.body), otherwise)

    def _For(self, node: cst.For) -> None:
        assign = self.target(node.target)
        self.out.loop(*self.placed(node.iter), lambda element: (assign(element), self._suite(node.body)))
        self._loop_else(node.orelse)

    def _While(self, node: cst.While) -> None:
        def body(element: int) -> None:
            self.out.loop_while(self.condition(node.test))
            self.block(node.body.body)

        self.out.loop(NONE, self.cursor.take("while"), body)
        self._loop_else(node.orelse)

    def _suite(self, suite: cst.BaseSuite) -> bool:
        self.block(suite.body)
        return self.out.is_reachable

    def _loop_else(self, clause: cst.Else | None) -> None:
        if clause:
            self.out.branch(NONE, lambda: self._body(clause), lambda: None)

    def _With(self, node: cst.With) -> None:
        for item in node.items:
            value, at = self.placed(item.item)
            if item.asname:
                self.target(item.asname.name)(self.out.add("operator", at, "enter", (value,)))
        self.block(node.body.body)

    def _Try(self, node: cst.Try | cst.TryStar) -> None:
        def handle(handlers: Sequence[cst.ExceptHandler | cst.ExceptStarHandler]) -> None:
            if not handlers:
                self.out.is_reachable = False
                return

            def first() -> None:
                self.lower(handlers[0].type)
                if handlers[0].name:
                    self.target(handlers[0].name.name)(self.out.add("unknown", self.cursor.offset))
                self.block(handlers[0].body.body)

            self.out.branch(NONE, first, lambda: handle(handlers[1:]))

        self.out.branch(NONE, lambda: self.block(node.body.body), lambda: handle(node.handlers))
        is_reachable = self.out.is_reachable
        self._body(node.orelse)
        self._body(node.finalbody)
        self.out.is_reachable &= is_reachable

    _TryStar = _Try

    def _Match(self, node: cst.Match) -> None:
        subject = self.lower(node.subject)

        def cases(rest: Sequence[cst.MatchCase]) -> None:
            if rest:
                at = self.cursor.take("case")
                operands = (subject, *self._pattern(rest[0].pattern), self.lower(rest[0].guard))
                condition = self.out.add("operator", at, "matches", tuple(part for part in operands if part != NONE))
                self.out.branch(condition, lambda: self.block(rest[0].body.body), lambda: cases(rest[1:]))

        cases(node.cases)

    def _pattern(self, node: cst.CSTNode) -> list[int]:
        """The values that a pattern compares with; the names that it captures are unknown."""
        if isinstance(node, cst.MatchAs | cst.MatchStar):
            inner = self._pattern(node.pattern) if isinstance(node, cst.MatchAs) and node.pattern else []
            if node.name:
                self.target(node.name)(self.out.add("unknown", self.cursor.offset))
            return inner
        if isinstance(node, cst.BaseExpression):
            return [self.lower(node)]
        return [value for child in node.children for value in self._pattern(child)]


def _ends_process(node: cst.BaseExpression) -> bool:
    callee = node.func if isinstance(node, cst.Call) else None
    if isinstance(callee, cst.Attribute) and isinstance(callee.value, cst.Name):
        return (callee.value.value, callee.attr.value) in (("sys", "exit"), ("os", "_exit"))
    return isinstance(callee, cst.Name) and callee.value in ("exit", "quit")
