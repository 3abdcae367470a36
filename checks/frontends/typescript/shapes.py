"""Questions about syntax nodes that both the outline and the lowering ask."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from ...ir.nodes import CONSTRUCTOR, DEFAULT_EXPORT, TO_TEXT, WHOLE_EXPORT

FUNCTIONS = frozenset(
    {"function_declaration", "generator_function_declaration", "function_expression", "generator_function"}
    | {"arrow_function", "method_definition"}
)
CLASSES = frozenset({"class_declaration", "abstract_class_declaration", "class"})
DECLARATIONS = ("lexical_declaration", "variable_declaration")
FIELDS = ("public_field_definition", "field_definition")
MEMBERS = ("member_expression", "subscript_expression")
_WRAPPERS = frozenset(
    {"parenthesized_expression", "await_expression", "as_expression", "satisfies_expression", "non_null_expression"}
    | {"instantiation_expression"}
)
_INTEROP = re.compile(r"(?:.*\.)?_+(?:importDefault|importStar|toESM|interop\w+)\w*")
_SPECIAL_METHODS = {"constructor": CONSTRUCTOR, "toString": TO_TEXT}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra] if node else []


def has_word(node: Node, word: str) -> bool:
    """Whether a keyword such as `static` stands directly in the node."""
    return any(child.type == word for child in node.children)


def bare(node: Node) -> Node:
    """The expression inside brackets, casts, `await` and a compiler's `(0, callee)`."""
    while (
        inner := parts(node) if node.type in _WRAPPERS or node.type in ("type_assertion", "sequence_expression") else ()
    ):
        if node.type == "sequence_expression" and (len(inner) > 2 or inner[0].type != "number"):
            break
        node = inner[0] if node.type in _WRAPPERS else inner[-1]
    return node


def field(node: Node, name: str) -> Node | None:
    child = node.child_by_field_name(name)
    return child and bare(child)


def arguments_of(call: Node) -> list[Node]:
    return parts(call.child_by_field_name("arguments"))


def literal_piece(piece: Node) -> str:
    """A fragment or escape of a string, as the text that it stands for."""
    text = text_of(piece)
    if piece.type != "escape_sequence":
        return text
    if not re.fullmatch(r"\\[xu]\{?[0-9a-fA-F]+}?", text):
        return _ESCAPES.get(text[1:], text[1:])
    code = int(text[2:].strip("{}"), 16)
    return chr(code) if code < 0xD800 or 0xDFFF < code <= 0x10FFFF else "?"  # UTF-8 cannot hold half a pair


def string_of(node: Node | None) -> str | None:
    return "".join(map(literal_piece, node.named_children)) if node and node.type == "string" else None


def key_of(node: Node | None) -> str:
    """A member's name, written bare or quoted."""
    name = string_of(node) or text_of(node)
    return _SPECIAL_METHODS.get(name, name)


def member_name(member: Node) -> str:
    return key_of(member.child_by_field_name("name") or member.child_by_field_name("property"))


def module_of(specifier: Node | None) -> str:
    return (string_of(specifier) or "").removeprefix("node:")


def required(node: Node | None) -> str:
    """The module of a `require("…")` or `import("…")`, seen through a compiler's interop helpers."""
    while node and (node := bare(node)).type == "call_expression" and (arguments := arguments_of(node)):
        callee = field(node, "function")
        name = text_of(callee) if callee and callee.end_byte - callee.start_byte < 60 else ""
        if name in ("require", "import", "__require"):
            return module_of(arguments[0])
        node = arguments[0] if _INTEROP.fullmatch(name) else None
    return ""


def exported_name(node: Node) -> str:
    """CommonJS exports are the module's own variables: `exports.name` is `name`."""
    if node.type != "member_expression" or node.end_byte - node.start_byte > 120:
        return ""
    owner, _, name = text_of(node).rpartition(".")
    return (
        name if owner in ("exports", WHOLE_EXPORT) else WHOLE_EXPORT if (owner, name) == ("module", "exports") else ""
    )


def variable_of(target: Node) -> str:
    return text_of(target) if target.type == "identifier" else exported_name(target)


def naming(statement: Node) -> tuple[list[str], Node | None]:
    """The names that a statement gives to one value, and that value. No names if it does anything else."""
    names, node = [], statement
    if node.type == "export_statement":
        names += [DEFAULT_EXPORT] if has_word(node, "default") else [WHOLE_EXPORT] if has_word(node, "=") else []
        node = bare(node.child_by_field_name("declaration") or (parts(node) or [node])[-1])
    if node.type in DECLARATIONS and len(declarators := parts(node)) == 1:
        target, value = field(declarators[0], "name"), field(declarators[0], "value")
        if not (target and value and target.type == "identifier"):
            return [], None
        names, node = [text_of(target)], value
    elif node.type == "expression_statement" and parts(node):
        node = bare(parts(node)[0])
    elif node.type in FUNCTIONS | CLASSES and (own := node.child_by_field_name("name")):
        names.insert(0, text_of(own))
    while node.type == "assignment_expression":
        target, value = field(node, "left"), field(node, "right")
        if not (target and value and variable_of(target)):
            return [], None
        names, node = [*names, variable_of(target)], value
    return sorted(names, key=lambda name: name in (DEFAULT_EXPORT, WHOLE_EXPORT)), node


def names_in(pattern: Node | None) -> Iterator[str]:
    """The variables that a pattern binds."""
    pending = [pattern]
    for node in pending:
        if node is None:
            continue
        if node.type in ("identifier", "shorthand_property_identifier_pattern"):
            yield text_of(node)
        elif node.type.endswith(("_pattern", "_parameter", "_parameters")):
            inner = (node.child_by_field_name(name) for name in ("pattern", "left", "value"))
            pending += [child for child in inner if child][:1] or parts(node)
