"""Lowers loops, and the array methods whose callback is a loop's body."""

import re
from collections.abc import Callable
from functools import partial

from tree_sitter import Node

from ...ir.nodes import NONE, SPREAD
from .expressions import Expressions, symbol_of
from .functions import parameters_of, split_parameter
from .shapes import FUNCTIONS, arguments_of, bare, field, has_word, member_name, names_in, parts, text_of

_KEYED = rb"\[(?!(?:i|idx|index)])[^]\n]+] = "
_WRITES_AFTER_WAITING = re.compile(
    rb"(?:\.push\(\s*|\.set\([^()]*|%b)await |\bawait .*(?:\.push\(|\.set\(|\+=|%b)" % (_KEYED, _KEYED), re.S
)


class Loops(Expressions):
    def _loop(self, iterable: int, node: Node, body: Callable[[int], object]) -> None:
        scope = self.scope
        was_in_switch, scope.is_in_switch = scope.is_in_switch, False
        self.out.loop(iterable, self.at(node), body)
        scope.is_in_switch = was_in_switch

    def _for_in_statement(self, node: Node) -> None:
        target, written = field(node, "left"), field(node, "right") or node
        iterable = self.value(field(node, "right"), node)
        if symbol_of(node) == "in":
            iterable = self.out.call_extern("Object.keys", self.at(written), iterable)
        elif target and target.type == "array_pattern" and written.type != "call_expression":
            iterable = self.out.call_extern("Array.from", self.at(written), iterable)  # a Map gives its entries
        self._each(node, target, iterable, written, lambda element: element)

    def _each(self, node: Node, target: Node | None, iterable: int, place: Node, pick: Callable[[int], int]) -> None:
        def body(element: int) -> None:
            with self.block_scope(names_in(target)):
                self.bind(target, pick(element))
                self.lower(node.child_by_field_name("body"))

        self._loop(iterable, place, body)

    def _for_statement(self, node: Node) -> None:
        start, test, step = (field(node, name) for name in ("initializer", "condition", "increment"))
        declarators = [part for part in parts(start) if part.type == "variable_declarator"]
        if len(declarators) == 1 and test and step and self._counted(node, declarators[0], test, step):
            return
        with self.block_scope(name for part in declarators for name in names_in(field(part, "name"))):
            self.lower(start)
            self._while_statement(node)

    def _counted(self, node: Node, declarator: Node, test: Node, step: Node) -> bool:
        """`for (let i = first; i < end; i++)` is a loop over a range, or over the array whose length ends it."""
        counter, first, end = field(declarator, "name"), field(declarator, "value"), field(test, "right")
        name = text_of(counter)
        change = "".join(text_of(step).split()).replace(name, "", 1) if text_of(field(test, "left")) == name else ""
        is_falling = change in ("--", "-=1") and symbol_of(test) in (">", ">=")
        if not end or not (is_falling or (change in ("++", "+=1") and symbol_of(test) == "<")):
            return False
        if is_falling:
            bounds = self.value(first, node), self.lower(end), self.constant(-1, node)
            span = self.out.call_extern("range", self.at(declarator), *bounds)
            self._each(node, counter, span, declarator, lambda element: element)
        elif text_of(first) == "0" and end.type == "member_expression" and member_name(end) == "length":
            pairs = self.out.call_extern("enumerate", self.at(end), self.value(field(end, "object"), end))
            self._each(node, counter, pairs, end, lambda pair: self._part(pair, 0, node))
        else:
            span = self.out.call_extern("range", self.at(declarator), self.value(first, node), self.lower(end))
            self._each(node, counter, span, declarator, lambda element: element)
        return True

    def _part(self, pair: int, position: int, node: Node) -> int:
        return self.out.member(pair, self.constant(position, node), self.at(node))

    def _while_statement(self, node: Node) -> None:
        def body(element: int) -> None:
            self.out.loop_while(self.condition(node.child_by_field_name("condition"), node))
            self.lower(node.child_by_field_name("body"))
            self.lower(node.child_by_field_name("increment"))

        self._loop(NONE, node, body)

    _do_statement = _while_statement

    def _call_expression(self, node: Node) -> int:
        callee, arguments = field(node, "function"), arguments_of(node)
        method = member_name(callee) if callee and callee.type == "member_expression" else ""
        is_inline = bool(arguments) and bare(arguments[0]).type in FUNCTIONS
        if callee and method == "map" and len(arguments) == 1 and arguments[0].type == "identifier":
            return self._mapped(node, callee, arguments[0])
        picks_by_position = method == "filter" and is_inline and len(parameters_of(bare(arguments[0]))) == 2
        if not (callee and is_inline and (picks_by_position or method in ("forEach", "map", "flatMap", "reduce"))):
            return super()._call_expression(node)
        callback, at = bare(arguments[0]), self.at(node)
        iterable = self.value(field(callee, "object"), callee)
        result = f"<{len(self.out.nodes)}>"
        is_fold = method == "reduce"
        self.out.assign(result, self.value(arguments[1], node) if is_fold and arguments[1:] else self._empty(at), at)

        def take(entry: int, value: int, returned_at: int) -> None:
            if is_fold:
                self.out.assign(result, value, returned_at)
            elif picks_by_position:
                self.out.branch(value, lambda: self.out.append(result, entry, returned_at), lambda: None)
            elif method != "forEach":
                self.out.append(result, value, returned_at, spread=method == "flatMap")

        races = has_word(callback, "async") and _WRITES_AFTER_WAITING.search(callback.text or b"") is not None
        self._inline(node, callback, self._racing(iterable, callback) if races else iterable, result * is_fold, take)
        value = self.operator("same", node, self.out.variables.pop(result))
        # The promises keep the array's order, whenever each of them settles.
        return self.method_call(value, "toSorted", node) if races else value

    def _mapped(self, node: Node, callee: Node, function: Node) -> int:
        """`items.map(convert)` is `items.map((item) => convert(item))`."""
        iterable, at = self.value(field(callee, "object"), callee), self.at(function)
        convert, result = self.value(function, node), f"<{len(self.out.nodes)}>"
        self.out.assign(result, self._empty(at), at)

        def body(element: int) -> None:
            self.out.append(result, self.out.add("call", at, None, (convert, element), ("",)), at)

        self._loop(iterable, node, body)
        return self.operator("same", node, self.out.variables.pop(result))

    def _empty(self, at: int) -> int:
        return self.out.add("list", at)

    def _racing(self, iterable: int, callback: Node) -> int:
        """What callbacks write after an `await` is written in the order that they finish."""
        at = self.at(callback)
        order = self.out.call_extern("completionOrder", at)
        return self.out.add("list", at, None, (iterable, order), (SPREAD, SPREAD))

    def _inline(
        self, call: Node, callback: Node, iterable: int, total: str, take: Callable[[int, int, int], None]
    ) -> None:
        """`total` names the variable that a `reduce` hands to its callback first."""
        patterns = [split_parameter(parameter)[0] for parameter in parameters_of(callback)]
        is_numbered = len(patterns) > 1 + bool(total)
        looped = self.out.call_extern("enumerate", self.at(call), iterable) if is_numbered else iterable

        def body(element: int) -> None:
            given = [self.out.read(total, self.at(call))] if total else []
            given += (
                [self._part(element, 1, call), self._part(element, 0, call), iterable] if is_numbered else [element]
            )
            outer, self.scope.on_return = self.scope.on_return, partial(take, given[bool(total)])
            with self.block_scope(name for pattern in patterns for name in names_in(pattern)):
                for pattern, value in zip(patterns, given, strict=False):
                    self.bind(pattern, value)
                self.body(callback)
            self.scope.on_return = outer

        self._loop(looped, call, body)
