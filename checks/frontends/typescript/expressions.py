"""Lowers expressions."""

from functools import partial

from tree_sitter import Node

from ...ir.nodes import AWAITED, CONSTRUCTOR, IN_PLACE, NONE, OR_DEFAULT, RECEIVER, SPREAD
from .functions import Functions
from .shapes import (
    MEMBERS,
    arguments_of,
    bare,
    exported_name,
    field,
    has_word,
    key_of,
    literal_piece,
    member_name,
    parts,
    required,
    string_of,
    text_of,
    variable_of,
)

_SYMBOLS = {
    "===": "==", "!==": "!=", "&&": "and", "||": "or", "??": OR_DEFAULT, "instanceof": "matches", "!": "not",
    "%": "modulo", "typeof": "matches",
}  # fmt: skip
_CHAINED = ("+", "*", "&&", "||", "??")
_LARGEST = 2**62
_GLOBAL_OBJECTS = ("globalThis", "window", "global", "self")
_GLOBALS = ("Date", "Intl", "Math", "crypto", "performance")


def symbol_of(node: Node) -> str:
    operator = node.child_by_field_name("operator")
    return operator.type if operator else ""


def _split_and_joined(call: Node) -> tuple[Node | None, Node, Node] | None:
    """The three operands of `text.split(old).join(new)`, the older way to write `replaceAll`."""
    join = field(call, "function")
    inner = field(join, "object") if join and member_name(join) == "join" else None
    split = field(inner, "function") if inner and inner.type == "call_expression" else None
    if not (inner and split and member_name(split) == "split"):
        return None
    old, new = arguments_of(inner), arguments_of(call)
    return (field(split, "object"), old[0], new[0]) if len(old) == len(new) == 1 else None


class Expressions(Functions):
    def condition(self, node: Node | None, around: Node) -> int:
        return self.operator("test", bare(node) if node else around, self.value(node, around))

    def _wrapped(self, node: Node) -> int:
        inner = bare(node)
        return self.unknown(node) if inner == node else self.value(inner, node)

    _parenthesized_expression = _await_expression = _as_expression = _satisfies_expression = _wrapped
    _non_null_expression = _type_assertion = _instantiation_expression = _wrapped

    def _sequence_expression(self, node: Node) -> int:
        return [self.value(part, node) for part in parts(node)][-1]

    def _identifier(self, node: Node) -> int:
        return self.out.read(text_of(node), self.at(node))

    _this = _shorthand_property_identifier = _identifier

    def _super(self, node: Node) -> int:
        return self.out.add("super", self.at(node), None, (self.out.read(RECEIVER, self.at(node)),))

    def _null(self, node: Node) -> int:
        return self.constant({"true": True, "false": False}.get(node.type), node)

    _undefined = _true = _false = _null

    def _number(self, node: Node) -> int:
        text = text_of(node).replace("_", "").removesuffix("n")
        try:
            number = int(text, 0) if text[:2].lower() in ("0x", "0o", "0b") else float(text)
        except ValueError:
            return self.unknown(node)
        return self.constant(int(number) if (number := min(number, _LARGEST)) == int(number) else number, node)

    def _string(self, node: Node) -> int:
        return self.constant(string_of(node), node)

    def _regex(self, node: Node) -> int:
        pattern = self.constant(text_of(node.child_by_field_name("pattern")), node)
        return self.out.call_extern("RegExp", self.at(node), pattern)

    def _template_string(self, node: Node) -> int:
        pieces: list[int] = []
        for piece in node.named_children:
            if piece.type == "template_substitution":
                inner = next(iter(parts(piece)), piece)
                pieces.append(self.operator("insert", inner, self.value(inner if inner != piece else None, piece)))
            elif pieces and (last := self.out.nodes[pieces[-1]]).op == "const":
                last.value = f"{last.value}{literal_piece(piece)}"
            else:
                pieces.append(self.constant(literal_piece(piece), piece))
        if len(pieces) == 1 and self.out.nodes[pieces[0]].op == "const":
            return pieces[0]
        return self.out.add("text", self.at(node), None, tuple(pieces)) if pieces else self.constant("", node)

    def _items(self, written: list[Node]) -> tuple[tuple[int, ...], tuple[str, ...]]:
        spreads = [item.type == "spread_element" for item in written]
        values = [
            self.value(item.named_child(0) if is_spread else item, item)
            for item, is_spread in zip(written, spreads, strict=True)
        ]
        return tuple(values), tuple(SPREAD if is_spread else "" for is_spread in spreads)

    def _array(self, node: Node) -> int:
        return self.out.add("list", self.at(node), None, *self._items(parts(node)))

    def _object(self, node: Node) -> int:
        entries = []
        for entry in parts(node):
            if entry.type == "spread_element":
                entries.append((NONE, self.value(entry.named_child(0), entry)))
            elif not has_word(entry, "set"):
                key = entry.child_by_field_name("key") or entry.child_by_field_name("name") or entry
                value = entry.child_by_field_name("value") or entry
                entries.append((self.key(key), self.named(value, key_of(key), entry)))
        return self.out.record(entries, self.at(node))

    def _meta_property(self, node: Node) -> int:
        return self.out.add("extern", self.at(node), "process.module")  # `import.meta`, which is fixed as `process` is

    def _member_expression(self, node: Node) -> int:
        if name := exported_name(node):
            return self.out.read(name, self.at(node))
        if member_name(node) in _GLOBALS and text_of(field(node, "object")) in _GLOBAL_OBJECTS:
            return self.out.add("extern", self.at(node), member_name(node))
        if member_name(node) == "pid" and text_of(node) == "process.pid":  # the models know sources as calls
            return self.out.call_extern("process.pid", self.at(node))
        owner = self.value(node.child_by_field_name("object"), node)
        if (source := self.out.nodes[owner]).op == "import" and not source.names:
            return self.out.add("import", self.at(node), source.value, (), (member_name(node),))
        return self.out.add("get", self.at(node), member_name(node), (owner,))

    def _subscript_expression(self, node: Node) -> int:
        owner, written = self.value(field(node, "object"), node), field(node, "index")
        is_last = written and "".join(text_of(written).split()) == f"{text_of(field(node, 'object'))}.length-1"
        return self.out.member(owner, self.constant(-1, node) if is_last else self.value(written, node), self.at(node))

    def _call_expression(self, node: Node) -> int:
        callee = field(node, "function") or field(node, "constructor")
        written = node.child_by_field_name("arguments")
        if module := required(node):
            return self.out.add("import", self.at(node), module)
        if written and written.type == "template_string":  # a tag such as `dedent` keeps the text in its order
            return self.lower(written)
        if replaced := _split_and_joined(node):
            text, old, new = (self.value(part, node) for part in replaced)
            return self.method_call(text, "replaceAll", node, old, new)
        target = self.value(callee, node)
        if callee and callee.type == "super":
            target = self.out.add("get", self.at(node), CONSTRUCTOR, (target,))
        values, names = self._items(arguments_of(node))
        at = self.at(node)
        is_awaited = node.parent is not None and node.parent.type in ("await_expression", "yield_expression")
        call = self.out.add("call", at, AWAITED if is_awaited else None, (target, *values), names)
        self.out.effect_of_kept(call)
        if callee and callee.type == "identifier":
            self.out.after_closure(text_of(callee), call)
        return call

    def _new_expression(self, node: Node) -> int:
        return self._call_expression(node)

    @staticmethod
    def _chain(node: Node) -> list[Node | None]:
        """The operands of `a + b + c`, found without recursion, as a prompt may have hundreds."""
        symbol, operands = symbol_of(node), [node.child_by_field_name("right")]
        left = node.child_by_field_name("left")
        while left and symbol in _CHAINED and left.type == node.type and symbol_of(left) == symbol:
            operands.append(left.child_by_field_name("right"))
            left = left.child_by_field_name("left")
        return [left, *reversed(operands)]

    def _binary_expression(self, node: Node) -> int:
        symbol = symbol_of(node)
        if symbol == "&&":
            sides = [partial(self.value, written, node) for written in self._chain(node)]
            return self.operator("and", node, *self.out.conjunction(sides))
        operands = []
        for written in self._chain(node):
            operand = self.value(written, node)
            # A variable's node is shared by its reads, so it does not say where this one is.
            is_placed = symbol == "+" and written and written.type == "identifier"
            operands.append(self.operator("insert", written or node, operand) if is_placed else operand)
        return self.operator(_SYMBOLS.get(symbol, symbol), node, *operands)

    def _unary_expression(self, node: Node) -> int:
        symbol, written = symbol_of(node), field(node, "argument")
        operand = self.value(written, node)
        read = self.out.nodes[operand]
        if symbol == "delete" and read.op in ("get", "index"):
            key = read.args[1] if read.op == "index" else self.constant(read.value, node)
            self.out.effect(self.method_call(read.args[0], "delete", node, key))
        if symbol in ("void", "delete"):
            self.out.effect(operand)
            return self.constant(None, node)
        if symbol == "-" and read.op == "const" and isinstance(read.value, int | float):
            return self.constant(-read.value, node)
        return operand if symbol == "+" else self.operator(_SYMBOLS.get(symbol, "negate"), node, operand)

    def _ternary_expression(self, node: Node) -> int:
        return self.out.choose(
            self.condition(node.child_by_field_name("condition"), node),
            lambda: self.value(node.child_by_field_name("consequence"), node),
            lambda: self.value(node.child_by_field_name("alternative"), node),
        )

    def _assignment_expression(self, node: Node) -> int:
        target = field(node, "left")
        name = member_name(target) if target and target.type in MEMBERS else text_of(target)
        value = self.named(node.child_by_field_name("right"), name or "lambda", node)
        self.bind(target, value)
        return value

    def _augmented_assignment_expression(self, node: Node) -> int:
        target = field(node, "left") or field(node, "argument")
        current, right = self.value(target, node), node.child_by_field_name("right")
        symbol = symbol_of(node)[:-1]
        given = self.value(right, node) if right else self.constant(1, node)
        value = self.out.add("operator", self.at(node), _SYMBOLS.get(symbol, symbol), (current, given), (IN_PLACE,))
        if target and variable_of(target):
            self.assign(variable_of(target), value, node)
        else:
            self.out.store(current, value)
        return value

    _update_expression = _augmented_assignment_expression

    def _yield_expression(self, node: Node) -> int:
        if self.scope.yield_awaits:
            return self.value(next(iter(parts(node)), None), node)
        for value in parts(node):
            self.out.emit(self.value(value, node), self.at(node), spread=has_word(node, "*"))
        return self.unknown(node)
