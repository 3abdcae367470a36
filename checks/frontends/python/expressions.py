"""Lowers Python expressions."""

import ast
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import libcst as cst

from ...ir.builder import Builder
from ...ir.nodes import AWAIT, AWAITED, NONE, SPREAD, Function, Parameter
from .parsing import Cursor

_KEYWORDS = {"True": True, "False": False, "None": None}
SYMBOLS = {
    "Add": "+", "Subtract": "-", "Multiply": "*", "Divide": "/", "FloorDivide": "//", "Modulo": "%", "BitOr": "|",
    "BitAnd": "&", "BitXor": "^", "And": "and", "Or": "or", "Not": "not", "Minus": "negate", "Equal": "==",
    "NotEqual": "!=", "Is": "is", "IsNot": "is not", "In": "in", "NotIn": "not in", "LessThan": "<",
    "LessThanEqual": "<=", "GreaterThan": ">", "GreaterThanEqual": ">=",
}  # fmt: skip


def _unescape(literal: str) -> str:
    with warnings.catch_warnings(action="ignore"):
        try:
            text = ast.literal_eval(literal)
        except (SyntaxError, ValueError):
            return literal
    # The cache is UTF-8, which cannot hold a lone surrogate.
    return (text if isinstance(text, bytes) else text.encode(errors="replace")).decode(errors="replace")


class Expressions:
    """Children are visited in source order, which is how the cursor knows where they are."""

    def __init__(self, text: str) -> None:
        self.cursor = Cursor(text)
        self.functions: list[Function] = []
        self.out = Builder(Function(""))
        self._function_index = NONE
        self._is_skimming = False

    def lower(self, node: cst.CSTNode | None) -> int:
        if node is None:
            return NONE
        method = getattr(self, f"_{type(node).__name__}", None)
        return int(method(node)) if method else self.out.add("unknown", self.cursor.offset)

    def later(self, node: cst.CSTNode) -> Callable[[], int]:
        """Pass over an expression that is written before what it depends on, and return a way to lower it."""
        start, out, was_skimming, count = self.cursor.offset, self.out, self._is_skimming, len(self.functions)
        self.out, self._is_skimming = Builder(Function("")), True
        self.lower(node)
        self.out, self._is_skimming = out, was_skimming
        del self.functions[count:]

        def lower() -> int:
            if was_skimming:
                return self.out.add("unknown", start)
            resume, self.cursor.offset = self.cursor.offset, start
            lowered = self.lower(node)
            self.cursor.offset = resume
            return lowered

        return lower

    def target(self, node: cst.BaseExpression) -> Callable[[int], object]:
        """Pass over an assignment target, and return a way to assign to it."""
        if isinstance(node, cst.Name):
            at = self.cursor.take(node.value)
            return lambda value: self.out.assign(node.value, value, at)
        if not isinstance(node, cst.Tuple | cst.List):
            place = self.later(node)
            return lambda value: self._store(place(), value)
        parts = [(self.target(part.value), isinstance(part, cst.StarredElement)) for part in node.elements]

        def unpack(value: int) -> None:
            at, shift = self.out.nodes[value].at, 0
            for position, (assign, is_rest) in enumerate(parts):
                key = self.out.add("const", at, position - shift)
                shift = len(parts) if is_rest else shift
                assign(
                    self.out.add("slice", at, None, (value, key, NONE)) if is_rest else self.out.member(value, key, at)
                )

        return unpack

    def _store(self, place: int, value: int) -> None:
        target, stored = self.out.nodes[place], self.out.nodes[value]
        if target.op != "slice" or target.args[1:] == (NONE, NONE):
            self.out.store(place, value)
        elif stored.op == "list" and not stored.args:
            self.change_part(place, "__delslice__")
        else:
            self.change_part(place, "__setslice__", value)

    def change_part(self, place: int, method: str, *lists: int) -> None:
        """`del whole[part]` or `whole[part] = ...`, as a call of a method."""
        part, out = self.out.nodes[place], self.out
        callee = out.add("get", part.at, method, part.args[:1])
        written = part.args[1:] or (out.add("const", part.at, part.value),)
        keys = tuple(out.add("const", part.at) if key == NONE else key for key in written)
        names = ("",) * len(keys) + (SPREAD,) * len(lists)
        out.effect(out.add("call", part.at, None, (callee, *keys, *lists), names))

    def annotation(self, node: cst.Annotation | None) -> int:
        return self.lower(node.annotation) if node else NONE

    def define(self, function: Function, body: Callable[[], object]) -> int:
        """Lower a function with a builder of its own, and return its index in the unit."""
        outer, function.parent = self.out, self._function_index
        index = self._function_index = len(self.functions)
        self.functions.append(function)
        self.out = Builder(function, outer)
        body()
        self.out.finish()
        self.out, self._function_index = outer, function.parent
        return index

    def parameters(self, node: cst.Parameters) -> None:
        groups: list[tuple[Any, Sequence[object]]] = [
            ("plain", [*node.posonly_params, *node.params]),
            ("rest", [node.star_arg]),
            ("keyword", node.kwonly_params),
            ("keywords", [node.star_kwarg]),
        ]
        declared = []
        for kind, group in groups:
            for written in group:
                if isinstance(written, cst.Param):
                    name = written.name.value
                    parameter = Parameter(name, self.out.add("param", self.cursor.take(name), name), kind)
                    parameter.annotation = self.annotation(written.annotation)
                    parameter.default = self.lower(written.default)
                    if parameter.default != NONE and self.out.nodes[parameter.default].op != "const":
                        at = self.out.nodes[parameter.default].at
                        parameter.default = self.out.add("operator", at, "once", (parameter.default,))
                    declared.append(parameter)
        for parameter in declared:
            self.out.declare(parameter)

    def _at(self, index: int) -> int:
        return self.out.nodes[index].at

    def _Name(self, node: cst.Name) -> int:
        name = node.value
        at = self.cursor.take(name)
        return self.out.add("const", at, _KEYWORDS[name]) if name in _KEYWORDS else self.out.read(name, at)

    def _Attribute(self, node: cst.Attribute) -> int:
        start = self.cursor.offset
        target = self.lower(node.value)
        self.cursor.take(node.attr.value)
        return self.out.add("get", self._start(node.value, target, start), node.attr.value, (target,))

    def _start(self, written: cst.CSTNode, lowered: int, before: int) -> int:
        """Where an expression starts. A variable's node is shared by its reads, so it does not say."""
        if not isinstance(written, cst.Name):
            return self._at(lowered)
        resume, self.cursor.offset = self.cursor.offset, before
        at = self.cursor.take(written.value)
        self.cursor.offset = resume
        return at

    def placed(self, node: cst.CSTNode) -> tuple[int, int]:
        """Lower an expression, and say where it starts."""
        before = self.cursor.offset
        lowered = self.lower(node)
        return lowered, self._start(node, lowered, before)

    def _Integer(self, node: cst.Integer) -> int:
        return self.out.add("const", self.cursor.take(node.value), min(node.evaluated_value, 2**62))

    def _Float(self, node: cst.Float) -> int:
        return self.out.add("const", self.cursor.take(node.value), node.evaluated_value)

    def _SimpleString(self, node: cst.SimpleString) -> int:
        text = _unescape(node.value) if "\\" in node.value else node.raw_value
        return self.out.add("const", self.cursor.take(node.value), text)

    def _FormattedString(self, node: cst.FormattedString) -> int:
        at = self.cursor.take(node.start)
        parts = self._pieces(node.parts, is_raw="r" in node.start.lower())
        self.cursor.take_adjacent(node.end)
        return self.out.add("text", at, None, parts)

    _TemplatedString = _FormattedString

    def _pieces(self, pieces: Sequence[Any], *, is_raw: bool) -> tuple[int, ...]:
        parts = []
        for piece in pieces:
            if hasattr(piece, "expression"):
                value, at = self.placed(piece.expression)
                if piece.format_spec:
                    spec = self.out.add("text", at, None, self._pieces(piece.format_spec, is_raw=is_raw))
                    value = self.out.call_extern("format", at, value, spec)
                parts.append(self.out.add("operator", at, "insert", (value,)))
            else:
                text = piece.value.replace("{{", "{").replace("}}", "}")
                if "\\" in text and not is_raw:
                    text = _unescape(f"'''{text} '''" if "'''" not in text else f'"""{text} """')[:-1]
                parts.append(self.out.add("const", self.cursor.take_adjacent(piece.value), text))
        return tuple(parts)

    def _ConcatenatedString(self, node: cst.ConcatenatedString) -> int:
        parts = []
        rest: cst.BaseExpression = node
        while isinstance(rest, cst.ConcatenatedString):
            parts.append(self.lower(rest.left))
            rest = rest.right
        parts.append(self.lower(rest))
        pieces = [self.out.nodes[part] for part in parts]
        if all(piece.op == "const" for piece in pieces):
            return self.out.add("const", pieces[0].at, "".join(str(piece.value) for piece in pieces))
        return self.out.add("text", pieces[0].at, None, tuple(parts))

    def _BinaryOperation(self, node: cst.BinaryOperation | cst.BooleanOperation) -> int:
        kind, rights = type(node.operator), []
        left: cst.BaseExpression = node
        while isinstance(left, cst.BinaryOperation | cst.BooleanOperation) and type(left.operator) is kind:
            rights.append(left.right)
            left = left.left
        first, at = self.placed(left)
        operands = (first, *map(self.lower, reversed(rights)))
        return self.out.add("operator", at, SYMBOLS.get(kind.__name__, "?"), operands)

    _BooleanOperation = _BinaryOperation

    def _UnaryOperation(self, node: cst.UnaryOperation) -> int:
        symbol = SYMBOLS.get(type(node.operator).__name__, "?")
        operand, at = self.placed(node.expression)
        if symbol == "negate" and isinstance(node.expression, cst.Integer):
            return self.out.add("const", at, -min(node.expression.evaluated_value, 2**62))
        return self.out.add("operator", at, symbol, (operand,))

    def _Comparison(self, node: cst.Comparison) -> int:
        left, at = self.placed(node.left)
        operands = (left, *(self.lower(part.comparator) for part in node.comparisons))
        return self.out.add("operator", at, SYMBOLS[type(node.comparisons[0].operator).__name__], operands)

    def _IfExp(self, node: cst.IfExp) -> int:
        then = self.later(node.body)
        return self.out.choose(self.condition(node.test), then, lambda: self.lower(node.orelse))

    def condition(self, node: cst.BaseExpression) -> int:
        lowered, at = self.placed(node)
        return self.out.add("operator", at, "test", (lowered,))

    def _NamedExpr(self, node: cst.NamedExpr) -> int:
        assign = self.target(node.target)
        value = self.lower(node.value)
        assign(value)
        return value

    def _Await(self, node: cst.Await) -> int:
        value = self.lower(node.expression)
        if isinstance(node.expression, cst.Call) and self.out.nodes[value].op == "call":
            self.out.nodes[value].value = AWAITED
        else:
            self.out.add("operator", self._at(value), AWAIT, (value,))
        return value

    def _Yield(self, node: cst.Yield) -> int:
        at = self.cursor.take("yield")
        if node.value is not None:
            spread = isinstance(node.value, cst.From)
            value = self.lower(node.value.item if isinstance(node.value, cst.From) else node.value)
            self.out.emit(value, at, spread=spread)
        return self.out.add("unknown", at)

    def _Lambda(self, node: cst.Lambda) -> int:
        at = self.cursor.take("lambda")

        def body() -> None:
            self.parameters(node.params)
            self.out.give(*self.placed(node.body))

        function = Function("lambda", at)
        self.out.declare_callback(function, made := self.out.add("function", at, self.define(function, body)))
        return made

    def _Call(self, node: cst.Call) -> int:
        callee, at = self.placed(node.func)
        values, names = [], []
        for argument in node.args:
            if argument.keyword:
                self.cursor.take(argument.keyword.value)
            values.append(self.lower(argument.value))
            names.append(argument.keyword.value if argument.keyword else argument.star)
        if isinstance(node.func, cst.Name) and node.func.value == "super" and self.out.function.parameters:
            return self.out.add("super", at, None, (self.out.read(self.out.function.parameters[0].name, at),))
        if isinstance(node.func, cst.Name) and node.func.value == "locals":
            variables = tuple(name for name in self.out.variables if name.isidentifier())
            return self.out.add("record", at, None, tuple(self.out.read(name, at) for name in variables), variables)
        if isinstance(node.func, cst.Name) and node.func.value == "setattr" and names == [""] * 3:
            self.out.store(self.out.member(values[0], values[1], at), values[2])
        call = self.out.add("call", at, None, (self.out.method_behind(callee), *values), tuple(names))
        self.out.effect_of_kept(call)
        if isinstance(node.func, cst.Name):
            self.out.after_closure(node.func.value, call)
        return call

    def _Subscript(self, node: cst.Subscript) -> int:
        target, at = self.placed(node.value)
        keys = []
        for element in node.slice:
            part = element.slice
            if isinstance(part, cst.Slice):
                bounds = self.lower(part.lower), self.lower(part.upper)
                self.lower(part.step)
                if bounds == (NONE, NONE) and isinstance(part.step, cst.UnaryOperation):
                    keys.append(self.out.call_extern("reversed", at, target))
                else:
                    keys.append(self.out.add("slice", at, None, (target, *bounds)))
            elif isinstance(part, cst.Index):
                keys.append(self.lower(part.value))
        if len(keys) > 1:
            keys = [self.out.add("list", at, None, tuple(keys), ("",) * len(keys))]
        elif isinstance(node.slice[0].slice, cst.Slice):
            return keys[0]
        return self.out.member(target, keys[0], at)

    def _items(self, elements: Sequence[cst.BaseElement], at: int) -> int:
        values = tuple(self.lower(element.value) for element in elements)
        names = tuple(SPREAD if isinstance(element, cst.StarredElement) else "" for element in elements)
        return self.out.add("list", at, None, values, names)

    def _List(self, node: cst.List) -> int:
        return self._items(node.elements, self.cursor.take("["))

    def _Tuple(self, node: cst.Tuple) -> int:
        return self._items(node.elements, self.cursor.take("(") if node.lpar else self.cursor.offset)

    def _Set(self, node: cst.Set) -> int:
        at = self.cursor.take("{")
        return self.out.call_extern("set", at, self._items(node.elements, at))

    def _Dict(self, node: cst.Dict) -> int:
        at = self.cursor.take("{")
        entries = [
            (self.lower(element.key) if isinstance(element, cst.DictElement) else NONE, self.lower(element.value))
            for element in node.elements
        ]
        return self.out.record(entries, at)

    def _comprehension(self, clause: cst.CompFor, name: str, empty: int, add: Callable[[], object]) -> int:
        out, own = self.out, set[str]()
        outer = dict(out.variables)
        out.assign(name, empty, self._at(empty))

        def each(clause: cst.CompFor | None) -> None:
            if clause is None:
                add()
                return
            assign = self.target(clause.target)

            def body(element: int) -> None:
                before = dict(out.variables)
                assign(element)
                own.update(key for key, node in out.variables.items() if before.get(key) != node)
                filtered(clause.ifs)

            def filtered(tests: Sequence[cst.CompIf]) -> None:
                if tests:
                    out.branch(self.condition(tests[0].test), lambda: filtered(tests[1:]), lambda: None)
                else:
                    each(clause.inner_for_in)

            out.loop(*self.placed(clause.iter), body)

        each(clause)
        result = out.variables.pop(name)
        for variable in own:  # its loop variables are its own
            out.variables.pop(variable, None)
            out.variables.update({variable: outer[variable]} if variable in outer else {})
        return out.add("operator", self._at(empty), "same", (result,))

    def _collect(self, node: cst.BaseSimpleComp, at: int) -> int:
        name, item = f"<{len(self.out.nodes)}>", self.later(node.elt)
        return self._comprehension(
            node.for_in, name, self.out.add("list", at), lambda: self.out.append(name, item(), at)
        )

    def _ListComp(self, node: cst.ListComp) -> int:
        return self._collect(node, self.cursor.take("["))

    def _GeneratorExp(self, node: cst.GeneratorExp) -> int:
        return self._collect(node, self.cursor.offset)

    def _SetComp(self, node: cst.SetComp) -> int:
        at = self.cursor.take("{")
        return self.out.call_extern("set", at, self._collect(node, at))

    def _DictComp(self, node: cst.DictComp) -> int:
        at = self.cursor.take("{")
        name, key, value = f"<{at}>", self.later(node.key), self.later(node.value)

        def add() -> None:
            self.out.store(self.out.member(self.out.read(name, at), key(), at), value())

        return self._comprehension(node.for_in, name, self.out.add("record", at), add)
