"""Lowers a Jinja template to a function that returns its text. Templates are parsed, never rendered."""

from collections.abc import Sequence
from functools import cache

from jinja2 import Environment, TemplateSyntaxError, nodes

from ..flow.builder import Builder
from ..flow.ir import NONE, SPREAD_KEYS, Function

_TEXT = "<text>"
_COMPARISONS = {"eq": "==", "ne": "!=", "in": "in", "notin": "not in"}


@cache
def _environment() -> Environment:
    return Environment(extensions=["jinja2.ext.loopcontrols", "jinja2.ext.do"])


def lower_template(template: str, host: str, start: int) -> Function | None:
    """Lower a template that is written in `host` from `start` on; None if it is not Jinja."""
    try:
        tree = _environment().parse(template)
    except (TemplateSyntaxError, RecursionError):
        return None
    lowering = _Lowering(template.split("\n"), host, start)
    lowering.out.assign(_TEXT, lowering.out.add("const", start, ""), start)
    lowering.block(tree.body)
    lowering.out.give(lowering.out.read(_TEXT, start), start)
    return lowering.out.finish()


class _Lowering:
    def __init__(self, lines: list[str], host: str, start: int) -> None:
        self.out = Builder(Function("template"))
        self.lines, self.host, self.start = lines, host, start

    def at(self, node: nodes.Node) -> int:
        """Where the node's line has its first tag. Quoting may have changed the rest of the line."""
        line = self.lines[min(node.lineno or 1, len(self.lines)) - 1]
        tag = line[max(line.find("{"), 0) :]
        found = (self.host.find(tag[:width], self.start) for width in (60, 8))
        return next((offset for offset in found if offset >= 0), self.start)

    def write(self, parts: Sequence[int], at: int) -> None:
        self.out.assign(_TEXT, self.out.add("text", at, None, (self.out.read(_TEXT, at), *parts)), at)

    def block(self, body: Sequence[nodes.Node]) -> None:
        for node in body:
            at = self.at(node)
            if isinstance(node, nodes.Output):
                inserts = (
                    self.out.add("operator", self.at(part), "insert", (self.value(part),)) for part in node.nodes
                )
                self.write(list(inserts), at)
            elif isinstance(node, nodes.If):
                self.branches([node, *node.elif_], node.else_)
            elif isinstance(node, nodes.For):
                self.loop(node)
            elif isinstance(node, nodes.Assign):
                self.assign(node.target, self.value(node.node))
            elif isinstance(node, nodes.Include | nodes.Extends):
                context = self.out.add("name", at, "<context>")
                callee = self.out.add("extern", at, "jinja.include")
                self.write(
                    [self.out.add("call", at, None, (callee, self.value(node.template), context), ("", SPREAD_KEYS))],
                    at,
                )
            elif isinstance(node, nodes.Block | nodes.FilterBlock | nodes.With | nodes.Scope):
                self.block(node.body)

    def branches(self, tests: list[nodes.If], otherwise: Sequence[nodes.Node]) -> None:
        if not tests:
            self.block(otherwise)
            return
        condition = self.out.add("operator", self.at(tests[0]), "test", (self.value(tests[0].test),))
        self.out.branch(condition, lambda: self.block(tests[0].body), lambda: self.branches(tests[1:], otherwise))

    def loop(self, node: nodes.For) -> None:
        def body(element: int) -> None:
            self.assign(node.target, element)
            self.block(node.body)

        self.out.loop(self.value(node.iter), self.at(node), body)

    def assign(self, target: nodes.Node, value: int) -> None:
        at = self.at(target)
        if isinstance(target, nodes.Name):
            self.out.assign(target.name, value, at)
        for position, part in enumerate(target.items if isinstance(target, nodes.Tuple) else ()):
            self.assign(part, self.out.member(value, self.out.add("const", at, position), at))

    def value(self, node: nodes.Node | None) -> int:
        if node is None:
            return NONE
        out, at = self.out, self.at(node)
        if isinstance(node, nodes.TemplateData):
            return out.add("const", at, node.data)
        if isinstance(node, nodes.Const):
            return out.add("const", at, node.value)
        if isinstance(node, nodes.Name):
            return out.read(node.name, at)
        if isinstance(node, nodes.Getattr):
            return out.add("get", at, node.attr, (self.value(node.node),))
        if isinstance(node, nodes.Getitem):
            if isinstance(node.arg, nodes.Slice):
                return out.add("slice", at, None, tuple(map(self.value, (node.node, node.arg.start, node.arg.stop))))
            return out.member(self.value(node.node), self.value(node.arg), at)
        if isinstance(node, nodes.Call):
            return self.call(node, self.value(node.node), node.args)
        if isinstance(node, nodes.Filter) and node.node:
            return self.call(node, out.add("extern", at, f"jinja.filter.{node.name}"), [node.node, *node.args])
        if isinstance(node, nodes.CondExpr):
            return out.choose(
                self.value(node.test), lambda: self.value(node.expr1), lambda: self.value(node.expr2 or nodes.Const(""))
            )
        if isinstance(node, nodes.Compare):
            operands = self.value(node.expr), self.value(node.ops[0].expr)
            return out.add("operator", at, _COMPARISONS.get(node.ops[0].op, "<"), operands)
        parts = tuple(self.value(child) for child in node.iter_child_nodes())
        if isinstance(node, nodes.BinExpr | nodes.Not):
            return out.add("operator", at, node.operator, parts)
        if isinstance(node, nodes.List | nodes.Tuple):
            return out.add("list", at, None, parts, ("",) * len(parts))
        return out.add("text", at, None, parts) if isinstance(node, nodes.Concat) else out.add("unknown", at)

    def call(self, node: nodes.Call | nodes.Filter, callee: int, positional: Sequence[nodes.Node]) -> int:
        values = (*map(self.value, positional), *(self.value(keyword.value) for keyword in node.kwargs))
        names = (*("",) * len(positional), *(str(keyword.key) for keyword in node.kwargs))
        return self.out.add("call", self.at(node), None, (callee, *values), names)
