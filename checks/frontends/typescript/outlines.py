"""Where a file's definitions, imports and exports are, in ES modules and in CommonJS."""

import re
from functools import cache

from tree_sitter import Language, Node, Query

from ...ir.nodes import DEFAULT_EXPORT, WHOLE_EXPORT, ClassOutline, Outline, Unit
from ..references import Syntax, add_references
from . import compiled
from .parsing import checked, parse_tree
from .shapes import (
    CLASSES,
    DECLARATIONS,
    FIELDS,
    FUNCTIONS,
    MEMBERS,
    arguments_of,
    bare,
    field,
    has_word,
    key_of,
    member_name,
    module_of,
    names_in,
    naming,
    parts,
    required,
    string_of,
    text_of,
    variable_of,
)

_INERT = frozenset(
    {"type_alias_declaration", "interface_declaration", "ambient_declaration", "function_signature", "import_alias"}
    | {"empty_statement", "hash_bang_line", "string"}
)
_NAMESPACES = ("internal_module", "module")
_STAR_HELPER = re.compile(r"(?:.*\.)?__(?:exportStar|export|reExport)")
_RETURNED = re.compile(r"(?:return|=>)\s*([\w$]+)(?:\.([\w$]+))?\s*(?:[;},]|\Z)")
_CALLEE = "[(identifier) @call (member_expression property: (_) @call)]"
_REFERENCES = f"""
    (call_expression function: {_CALLEE})
    (call_expression function: (parenthesized_expression (sequence_expression {_CALLEE})))
    (new_expression constructor: {_CALLEE})
    (assignment_expression left: (_) @write)
    (augmented_assignment_expression left: (_) @write)
    (update_expression argument: (_) @write)
    (call_expression function: (member_expression object: (_) @write property: (_) @method)
        (#any-of? @method "push" "unshift" "add" "set" "delete"))
    (comment) @comment
"""
_SYNTAX = Syntax("member_expression", "property", {"subscript_expression": "object"})
_DOTTED = re.compile(r"[\w$.]+")


def outline_of(path: str, source: bytes) -> Outline:
    tree = parse_tree(path, source)
    root = tree.root_node
    outline = Outline(hoists_functions=True, unread_line=checked(root, source))
    pending = parts(root)[::-1]
    while pending:
        pending += _add_statement(outline, pending.pop())[::-1]
    add_references(outline, root, _references(tree.language), _SYNTAX)
    return outline


@cache
def _references(language: Language) -> Query:
    return Query(language, _REFERENCES)


def _add_statement(outline: Outline, statement: Node) -> list[Node]:
    """Returns the statements inside it that count as the module's own."""
    inner = statement.child_by_field_name("declaration") or statement
    if inner.type == "expression_statement" and parts(inner):
        inner = bare(parts(inner)[0])
    if inner.type in _NAMESPACES:
        outline.aliases[text_of(inner.child_by_field_name("name")).partition(".")[0]] = ""
        return parts(inner.child_by_field_name("body"))
    if (statements := compiled.lazy_module(statement)) is not None:
        return statements
    if namespace := compiled.namespace(inner):
        outline.aliases.update(dict.fromkeys(namespace[0], ""))
        if outline.units and namespace[0].issuperset(outline.units[-1].binds or [""]):
            outline.units.pop()  # `var Name;`
        return namespace[1]
    if inner.type == "import_statement":
        _add_import(outline, inner)
    elif inner.type == "export_statement" and not has_word(inner, "default") and not has_word(inner, "="):
        _add_exports(outline, inner)
    elif not (inner.type in _INERT or _add_compiled_export(outline, inner) or _add_namespace_member(outline, inner)):
        _add_definition(outline, statement, inner)
    return []


def _add_namespace_member(outline: Outline, assignment: Node) -> bool:
    """`Name.member = value`, inside a compiled namespace."""
    target, value = field(assignment, "left"), field(assignment, "right")
    if not (target and value) or outline.aliases.get(text_of(target.child_by_field_name("object"))) != "":
        return False
    name = member_name(target)
    if value.type in FUNCTIONS:
        outline.units.append(Unit(value.start_byte, value.end_byte, True, (name,)))
    elif value.type == "identifier" and text_of(value) != name:
        outline.aliases[name] = text_of(value)
    return True


def _add_definition(outline: Outline, statement: Node, inner: Node) -> None:
    names, value = naming(statement)
    start, end = statement.start_byte, statement.end_byte
    if not names or value is None:
        bound = _bound(outline, inner)
        if bound or inner.type not in DECLARATIONS:
            outline.units.append(Unit(start, end, False, bound))
    elif value.type in FUNCTIONS:
        outline.units.append(Unit(start, end, True, tuple(names)))
    elif value.type in CLASSES:
        _add_class(outline, value, names)
    elif imported := _imported(value):
        outline.imports.update(dict.fromkeys(names, imported))
        outline.star_imports += [imported[0]] if names == [WHOLE_EXPORT] else []
    elif value.type == "identifier" and inner.type not in DECLARATIONS:
        outline.aliases.update({name: text_of(value) for name in names if name != text_of(value)})
    elif value.text != b"void 0" and not (value.text or b"").startswith(b"__toCommonJS("):
        outline.units.append(Unit(start, end, False, tuple(names)))


def _imported(value: Node) -> tuple[str, str] | None:
    if value.type != "member_expression":
        return (module, "") if (module := required(value)) else None
    module = required(field(value, "object"))
    return (module, member_name(value)) if module else None


def _bound(outline: Outline, node: Node) -> tuple[str, ...]:
    """The variables that a statement declares or may change. Those that it requires become imports."""
    names: list[str] = []
    pending = [node]
    for current in pending:
        kind = current.type
        if kind == "variable_declarator":
            target, value = field(current, "name"), field(current, "value")
            if not (current.parent == node and target and _add_required(outline, target, required(value))):
                names += names_in(target) if current.parent == node or text_of(current.parent)[:3] == "var" else ()
        elif kind == "enum_declaration":
            names.append(text_of(current.child_by_field_name("name")))
        elif kind in ("assignment_expression", "augmented_assignment_expression"):
            names += _changed(field(current, "left"))
            pending += filter(None, [field(current, "right")])
        elif kind == "call_expression" and (callee := field(current, "function")) and callee.type in MEMBERS:
            is_merge = callee.text == b"Object.assign"
            names += _changed(next(iter(arguments_of(current)), None) if is_merge else field(callee, "object"))
        elif kind.endswith(("_statement", "_clause", "_block")) or kind in DECLARATIONS:
            pending += map(bare, parts(current))
    return tuple(dict.fromkeys(names))


def _changed(target: Node | None) -> list[str]:
    while target and target.type in MEMBERS and not variable_of(target):
        target = field(target, "object")
    return [variable_of(target)] if target and variable_of(target) else list(names_in(target))


def _add_required(outline: Outline, target: Node, module: str) -> bool:
    if not module:
        return False
    if target.type == "identifier":
        outline.imports[text_of(target)] = (module, "")
    for part in parts(target):
        local = part.child_by_field_name("value") or part
        outline.imports[text_of(local)] = (module, key_of(part.child_by_field_name("key") or part))
    return True


def _add_class(outline: Outline, definition: Node, names: list[str]) -> None:
    heritage = next((child for child in definition.children if child.type == "class_heritage"), None)
    extended = [clause.child_by_field_name("value") or clause for clause in parts(heritage)]
    bases = tuple(text_of(base) for base in extended if _DOTTED.fullmatch(text_of(base)))
    owner = len(outline.classes)
    outline.classes.append(ClassOutline(names[0], bases, takes_fields=False))
    outline.aliases.update({alias: names[0] for alias in names[1:] if alias != names[0]})
    for member in parts(definition.child_by_field_name("body")):
        value = field(member, "value")
        if member.type == "method_definition" or (member.type in FIELDS and value and value.type in FUNCTIONS):
            binds = () if has_word(member, "set") else (member_name(member),)
            outline.units.append(Unit(member.start_byte, member.end_byte, True, binds, owner))
        elif member.type in FIELDS and (value or member.child_by_field_name("type")):
            outline.units.append(Unit(member.start_byte, member.end_byte, False, (member_name(member),), owner))


def _add_import(outline: Outline, statement: Node) -> None:
    module = module_of(statement.child_by_field_name("source"))
    pending = parts(statement)
    for node in pending:
        if node.type in ("import_clause", "named_imports"):
            pending += parts(node)
        elif node.type == "identifier":
            outline.imports[text_of(node)] = (module, DEFAULT_EXPORT)
        elif node.type in ("namespace_import", "import_require_clause"):
            outline.imports[text_of(node.named_child(0))] = (
                module or module_of(node.child_by_field_name("source")),
                "",
            )
        elif node.type == "import_specifier":
            name, alias = _specified(node)
            outline.imports[alias] = (module, name)


def _specified(specifier: Node) -> tuple[str, str]:
    name = key_of(specifier.child_by_field_name("name"))
    return name, key_of(specifier.child_by_field_name("alias")) or name


def _add_exports(outline: Outline, statement: Node) -> None:
    module = module_of(statement.child_by_field_name("source"))
    if module and has_word(statement, "*"):
        outline.star_imports.append(module)
    for clause in parts(statement):
        if clause.type == "namespace_export":
            outline.imports.setdefault(key_of(clause.children[-1]), (module, ""))
        for name, alias in map(_specified, parts(clause)) if clause.type == "export_clause" else ():
            if module:
                outline.imports.setdefault(alias, (module, name))
            elif alias != name:
                outline.aliases[alias] = name


def _add_compiled_export(outline: Outline, call: Node) -> bool:
    """What compilers make of `export … from` and of export lists."""
    arguments = arguments_of(call) if call.type == "call_expression" else []
    callee = text_of(field(call, "function")) if arguments else ""
    if callee == "Object.defineProperty" and len(arguments) == 3 and arguments[0].text == b"exports":
        _add_getter(outline, string_of(arguments[1]) or "", arguments[2])
        return True
    if len(callee) > 60 or not _STAR_HELPER.fullmatch(callee):
        return False
    outline.star_imports += filter(None, map(required, arguments))
    for pair in parts(arguments[-1]) if arguments[-1].type == "object" else ():
        _add_getter(outline, key_of(pair.child_by_field_name("key")), pair)
    return True


def _add_getter(outline: Outline, name: str, getter: Node) -> None:
    if found := _RETURNED.search(text_of(getter)):
        variable, member = found.groups()
        if member and variable in outline.imports:
            outline.imports.setdefault(name, (outline.imports[variable][0], member))
        elif not member and variable != name:
            outline.aliases[name] = variable
