"""The wrappers that compilers and bundlers put around code, and the code inside them."""

import re

from tree_sitter import Node

from .shapes import FUNCTIONS, arguments_of, bare, field, naming, parts, text_of

_RUNS_GENERATOR = re.compile(rb"(?:\(0, )?(?:\w+\.)?__(?:awaiter|async)\)?\(")
_LAZY_MODULE = re.compile(rb"__esm(?:Min)?\(")
_NAMESPACE_OBJECT = re.compile(rb"([\w$]+) \|\| \(")


def _calls(node: Node | None, callee: re.Pattern[bytes]) -> list[Node]:
    """The arguments of a call of the helper, or nothing for any other node."""
    is_call = node and node.type == "call_expression" and callee.match(node.text or b"")
    return arguments_of(node) if node and is_call else []


def awaiting_generator(function: Node) -> Node | None:
    """The generator that an `async` function was compiled to, in which `yield` means `await`."""
    body = field(function, "body")
    if body and body.type == "statement_block":
        statements = parts(body)
        body = next(iter(parts(statements[0])), None) if len(statements) == 1 else None
    last = _calls(body, _RUNS_GENERATOR)[-1:]
    return last[0] if last and last[0].type == "generator_function" else None


def lazy_module(statement: Node) -> list[Node] | None:
    """The statements of a module that esbuild or Bun wrapped as `var init_name = __esm(() => { … })`."""
    for given in _calls(naming(statement)[1], _LAZY_MODULE):
        function = next(iter(parts(given)), given) if given.type == "object" else bare(given)
        if function.type in FUNCTIONS:
            return parts(function.child_by_field_name("body"))
    return None


def namespace(call: Node) -> tuple[set[str], list[Node]] | None:
    """The names and statements of `(function (Name) { … })(Name || (Name = {}))`. An enum has no functions."""
    function = field(call, "function") if call.type == "call_expression" else None
    if function is None or function.type not in FUNCTIONS or len(arguments := arguments_of(call)) != 1:
        return None
    outer = _NAMESPACE_OBJECT.match(arguments[0].text or b"")
    inner, body = parts(function.child_by_field_name("parameters")), function.child_by_field_name("body")
    if not (outer and inner and re.search(r"\bfunction\b|=>", text_of(body))):
        return None
    return {outer[1].decode(), text_of(inner[0])}, parts(body)
