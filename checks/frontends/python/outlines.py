"""Where a Python file's definitions are, found with tree-sitter because it is ten times as fast as LibCST."""

import re

import tree_sitter_python
from tree_sitter import Language, Node, Parser, Query

from ...ir.nodes import NONE, ClassOutline, Outline, Unit
from .. import Unreadable
from ..limits import MAX_BRACKETS, bracket_depth, refuse_deep_tree
from ..references import Syntax, add_references

_LANGUAGE = Language(tree_sitter_python.language())
_PARSER = Parser(_LANGUAGE)
_REFERENCES = Query(
    _LANGUAGE,
    """
    (call function: [(identifier) @call (attribute attribute: (_) @call)])
    (decorator [(identifier) @call (attribute attribute: (_) @call)])
    (assignment left: [(attribute) @write (subscript) @write (pattern_list (attribute) @write)])
    (augmented_assignment left: [(attribute) (subscript)] @write)
    (global_statement (identifier) @write)
    (call function: (attribute object: (_) @write attribute: (_) @method)
        (#any-of? @method "append" "appendleft" "extend" "insert" "add" "update" "setdefault"))
    (call function: (attribute object: (_) @write attribute: (_) @removal)
        arguments: (argument_list . [(identifier) (attribute)]) (#any-of? @removal "remove" "discard" "pop"))
    (delete_statement (subscript) @write)
    (comment) @comment
    (expression_statement (string) @comment)
    """,
)
_SYNTAX = Syntax("attribute", "attribute", {"subscript": "value"})
_STRINGS_AND_COMMENTS = re.compile(
    rb"""#[^\n]*|'''.*?'''|\"\"\".*?\"\"\"|'(?:\\.|[^\\'\n])*+'|"(?:\\.|[^\\"\n])*+\"""", re.S
)
_NAME = re.compile(r"[^\W\d]\w*")
_IMPORTS = ("import_statement", "import_from_statement")
_DEFINITIONS = ("function_definition", "class_definition")
_INERT = ("comment", "pass_statement", "future_import_statement", "type_alias_statement")


def outline_of(source: bytes) -> Outline:
    if bracket_depth(source) > MAX_BRACKETS and bracket_depth(_STRINGS_AND_COMMENTS.sub(b"", source)) > MAX_BRACKETS:
        raise Unreadable(f"brackets are nested over {MAX_BRACKETS} deep")
    root = _PARSER.parse(source).root_node
    refuse_deep_tree(root)
    outline = Outline()
    _add_block(outline, root, NONE)
    add_references(outline, root, _REFERENCES, _SYNTAX)
    if root.has_error or _may_be_misindented(root, outline, source):
        # The grammar lags behind the language, so LibCST has the last word.
        from .parsing import parse

        parse(source.decode())
    return outline


def _may_be_misindented(root: Node, outline: Outline, source: bytes) -> bool:
    """The grammar takes a definition with no body, and ends one at a bad indent, with no word of either."""
    return any(source[unit.end - 1 : unit.end] == b":" for unit in outline.units) or any(
        statement.start_point[1] and not statement.is_extra for statement in root.named_children
    )


def _text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def _add_block(outline: Outline, block: Node, owner: int) -> None:
    for statement in block.named_children:
        definition = statement
        if statement.type == "decorated_definition":
            definition = statement.child_by_field_name("definition") or statement
        kind = definition.type
        if kind == "function_definition":
            name = _text(definition.child_by_field_name("name"))
            outline.units.append(Unit(statement.start_byte, statement.end_byte, True, (name,), owner))
        elif kind == "class_definition":
            _add_class(outline, definition, owner, is_decorated=definition is not statement)
        elif kind in _IMPORTS:
            _add_import(outline, statement)
        elif kind == "expression_statement":
            first = statement.named_children[0]
            if first.type != "string":
                outline.units.append(Unit(statement.start_byte, statement.end_byte, False, _bound(first), owner))
        elif kind not in _INERT:
            _add_compound(outline, statement, owner)


def _add_class(outline: Outline, definition: Node, owner: int, *, is_decorated: bool) -> None:
    arguments = definition.child_by_field_name("superclasses")
    bases = [_text(base).partition("[")[0] for base in (arguments.named_children if arguments else ())]
    name = _text(definition.child_by_field_name("name"))
    named = tuple(base for base in bases if not set("=#") & set(base))
    outline.classes.append(ClassOutline(name, named, is_decorated, owner=owner))
    if body := definition.child_by_field_name("body"):
        _add_block(outline, body, len(outline.classes) - 1)


def _add_compound(outline: Outline, statement: Node, owner: int) -> None:
    """An `if`, `try`, `with` or loop is one unit, unless it only picks between imports and definitions."""
    blocks = [
        block
        for part in statement.named_children
        for block in (part.named_children if part.type.endswith("_clause") else (part,))
        if block.type == "block"
    ]
    inner = [child.child_by_field_name("definition") or child for block in blocks for child in block.named_children]
    if blocks and (
        any(child.type == "class_definition" for child in inner)
        or all(child.type in (*_IMPORTS, *_DEFINITIONS, *_INERT, "raise_statement") for child in inner)
    ):
        for block in blocks:
            _add_block(outline, block, owner)
        return
    nested = Outline(imports=outline.imports, star_imports=outline.star_imports)
    for block in blocks:
        _add_block(nested, block, NONE)
    names = [name for unit in nested.units if unit.owner == NONE for name in unit.binds]
    if statement.type == "with_statement":
        names += re.findall(r"\bas (\w+)", _text(statement.named_children[0]))
    outline.units.append(Unit(statement.start_byte, statement.end_byte, False, tuple(dict.fromkeys(names)), owner))


def _add_import(outline: Outline, statement: Node) -> None:
    module = "".join(_text(statement.child_by_field_name("module_name")).split())
    imported = statement.children_by_field_name("name")
    if not imported:
        outline.star_imports.append(module)
    for node in imported:
        name, *renamed = _text(node).split()
        if module:
            outline.imports.setdefault(renamed[-1] if renamed else name, (module, name))
        else:
            top = name.partition(".")[0]
            outline.imports.setdefault(renamed[-1] if renamed else top, (name if renamed else top, ""))


def _bound(expression: Node) -> tuple[str, ...]:
    """The variables that a statement assigns, or changes through a member or a method."""
    if expression.type == "call":
        callee = expression.child_by_field_name("function")
        return tuple(_NAME.findall(_text(callee))[:1]) if callee and callee.type == "attribute" else ()
    names: list[str] = []
    current: Node | None = expression
    while current and current.type in ("assignment", "augmented_assignment"):
        target = current.child_by_field_name("left")
        found = _NAME.findall(_text(target))
        names += found[:1] if target and target.type in ("attribute", "subscript") else found
        current = current.child_by_field_name("right")
    return tuple(names)
