"""Lowers a Jinja template to a function that returns its text. Templates are parsed, never rendered."""

from collections.abc import Sequence
from functools import cache

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.ext import Extension
from jinja2.parser import Parser

from ..ir.builder import Builder
from ..ir.nodes import NONE, SPREAD_KEYS, Function
from .limits import MAX_TREE_DEPTH

_TEXT = "<text>"
_MAX_EXPANSIONS = 30
"""Macros may call themselves."""
_COMPARISONS = {"eq": "==", "ne": "!=", "in": "in", "notin": "not in"}


class _NowTag(Extension):
    """`{% now "utc", "%H:%M" %}` from jinja2-time, which prints the date unless it is given a pattern."""

    tags = {"now"}  # noqa: RUF012

    def parse(self, parser: Parser) -> nodes.Node:
        line, layout = next(parser.stream).lineno, "%Y-%m-%d"
        while parser.stream.current.type not in ("block_end", "eof"):
            token = next(parser.stream)
            layout = token.value if token.type == "string" and "%" in token.value else layout
        call = nodes.Call(nodes.Name("strftime_now", "load"), [nodes.Const(layout)], [], None, None)
        return nodes.Output([call]).set_lineno(line)


@cache
def _environment() -> Environment:
    return Environment(extensions=["jinja2.ext.loopcontrols", "jinja2.ext.do", _NowTag])


def lower_template(template: str, host: str, start: int) -> Function | None:
    """Lower a template that is written in `host` from `start` on; None if it is not Jinja."""
    try:
        tree = _environment().parse(template)
    except (TemplateSyntaxError, RecursionError):
        return None
    if _is_too_deep(tree):
        return None
    lowering = _Lowering(template.split("\n"), host, start)
    lowering.out.assign(_TEXT, lowering.out.add("const", start, ""), start)
    lowering.template(tree)
    lowering.out.give(lowering.out.read(_TEXT, start), start)
    return lowering.out.finish()


def _is_too_deep(tree: nodes.Node) -> bool:
    level, depth = [tree], 0
    while level and depth <= MAX_TREE_DEPTH:
        level, depth = [child for node in level for child in node.iter_child_nodes()], depth + 1
    return bool(level)


class _Lowering:
    def __init__(self, lines: list[str], host: str, start: int) -> None:
        self.out = Builder(Function("template"))
        self.lines, self.host, self.start = lines, host, start
        self.macros: dict[str, nodes.Macro] = {}
        self.inlined = 0

    def template(self, tree: nodes.Template) -> None:
        parent = next((node for node in tree.body if isinstance(node, nodes.Extends)), None)
        if parent is None:
            self.block(tree.body)
            return
        # A child prints nothing of its own: it hands its blocks to its parent.
        self.block([node for node in tree.body if isinstance(node, nodes.Assign | nodes.AssignBlock | nodes.Macro)])
        blocks = {}
        for block in tree.find_all(nodes.Block):
            at = self.at(block)
            blocks[f"<block>{block.name}"] = self.overridable(block)
            has_super = any(name.name == "super" for name in block.find_all(nodes.Name))
            blocks[f"<super>{block.name}"] = self.out.add("const", at, has_super or None)
        self.include(parent, blocks)

    def overridable(self, block: nodes.Block) -> int:
        at = self.at(block)
        from_child = [self.out.add("name", at, f"<{kind}>{block.name}") for kind in ("block", "super")]
        return self.out.call_extern("jinja.block", at, *from_child, self.captured(block.body, at))

    def include(self, node: nodes.Include | nodes.Extends, blocks: dict[str, int]) -> None:
        out, at = self.out, self.at(node)
        given = {name: out.read(name, at) for name in list(out.variables) if not name.startswith("<")} | blocks
        operands = (out.add("extern", at, "jinja.include"), self.value(node.template), out.add("name", at, "<loader>"))
        arguments = (*operands, out.add("name", at, "<context>"), *given.values())
        self.write([out.add("call", at, None, arguments, ("", "", SPREAD_KEYS, *given))], at)

    def captured(self, body: Sequence[nodes.Node], at: int) -> int:
        """The text that these statements print, kept out of the template's own."""
        before = self.out.read(_TEXT, at)
        self.out.assign(_TEXT, self.out.add("const", at, ""), at)
        self.block(body)
        text = self.out.read(_TEXT, at)
        self.out.assign(_TEXT, before, at)
        return text

    def expanded(self, macro: nodes.Macro, call: nodes.Call) -> int:
        names = [name.name for name in macro.args]
        given = dict(zip(reversed(names), reversed(macro.defaults), strict=False))
        given |= dict(zip(names, call.args, strict=False)) | {str(each.key): each.value for each in call.kwargs}
        values, at = {name: self.value(node) for name, node in given.items()}, self.at(call)
        outside = {name: self.out.read(name, at) for name in values}
        for name, value in values.items():
            self.out.assign(name, value, at)
        self.inlined += 1
        text = self.captured(macro.body, at)
        for name, value in outside.items():
            self.out.assign(name, value, at)
        return text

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
            elif isinstance(node, nodes.AssignBlock):
                self.assign(node.target, self.captured(node.body, at))
            elif isinstance(node, nodes.Include | nodes.Extends):
                self.include(node, {})
            elif isinstance(node, nodes.Block):
                self.write([self.overridable(node)], at)
            elif isinstance(node, nodes.Macro):
                self.macros[node.name] = node
            elif isinstance(node, nodes.With):
                for target, value in zip(node.targets, node.values, strict=True):
                    self.assign(target, self.value(value))
                self.block(node.body)
            elif isinstance(node, nodes.FilterBlock | nodes.CallBlock | nodes.Scope):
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
            macro = self.macros.get(node.node.name) if isinstance(node.node, nodes.Name) else None
            if macro and self.inlined < _MAX_EXPANSIONS:
                return self.expanded(macro, node)
            return self.call(node, self.value(node.node), node.args)
        if isinstance(node, nodes.Filter) and node.node:
            return self.call(node, out.add("name", at, f"<filter>{node.name}"), [node.node, *node.args])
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
