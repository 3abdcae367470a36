"""The grammars, and telling a syntax error from valid code that a grammar does not know yet."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from tree_sitter import Language, Node, Parser, Tree

from .. import Unreadable
from ..limits import refuse_deep_tree

_CLOSERS = {"(": ")", "[": "]", "{": "}", "${": "}"}
_NEEDS_OPERAND = frozenset({"=", "+", "-", "*", "/", "%", "+=", "==", "===", "!==", "&&", "||", "??", "=>", "."})
_NEVER_OPERAND = frozenset({";", ")", "]", "}", ",", "=", "===", "&&", "||", ""})
_DECLARES = frozenset({"const", "var", "function"})
_TYPES = ("type_alias_declaration", "interface_declaration", "type_annotation", "type_arguments", "type_parameters")
_CONFLICT = re.compile(rb"^<{7} ", re.M)
# Type syntax that the TypeScript grammar lacks. Each match is overwritten in place, so no offset moves.
_GAPS = re.compile(
    rb"""(?<=export\ )type(?=\ \*)
    | (?<=[<,]\ )(?:in\ out|in|out)(?=\ [A-Z]\w*(?:[,>]|\ extends|\ =)) | (?<=<)(?:in\ out|in|out)(?=\ [A-Z])
    | (?<=import\ )defer(?=\ \*)
    | (?<=["'])\ (?:with|assert)\ \{[^{}\n]*}
    | (?P<type>import\(\s*["'][^"'\n]*["']\s*\)(?=\.[A-Z]|\s*>))""",
    re.X,
)


@cache
def _parser(grammar: str) -> Parser:
    if grammar == "javascript":
        import tree_sitter_javascript

        return Parser(Language(tree_sitter_javascript.language()))
    import tree_sitter_typescript

    return Parser(Language(getattr(tree_sitter_typescript, f"language_{grammar}")()))


def parse(path: str, source: bytes) -> Node:
    return parse_tree(path, source).root_node


def parse_tree(path: str, source: bytes) -> Tree:
    grammar = "tsx" if path.endswith(".tsx") else "typescript" if path.endswith("ts") else "javascript"
    tree = _parser(grammar).parse(source)
    if tree.root_node.has_error:
        # JavaScript with Flow's annotations mostly reads as TypeScript.
        mended = _GAPS.sub(lambda gap: (b"_" if gap["type"] else b" ") * len(gap[0]), source)
        retried = _parser("tsx" if grammar == "javascript" else grammar).parse(mended)
        if grammar != "javascript" or not retried.root_node.has_error:
            return retried
    return tree


def checked(root: Node, source: bytes) -> int:
    """Refuse code that is provably broken. Return the first line that was not understood, or 0."""
    refuse_deep_tree(root)
    if not root.has_error:
        return 0
    if conflict := _CONFLICT.search(source):
        _refuse(source.count(b"\n", 0, conflict.start()) + 1, "a merge conflict is not resolved")
    tokens = list(_tokens(root))
    _refuse_bad_tokens(tokens)
    _refuse_unbalanced(tokens)
    return next(map(_line, _errors_in_code(root)), 0)


def _line(node: Node) -> int:
    return node.start_point[0] + 1


def _refuse(line: int, cause: str) -> None:
    raise Unreadable(f"syntax error near line {line}: {cause}")


def _errors_in_code(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.is_error or node.is_missing:
            yield node
        elif node.has_error and node.type not in _TYPES:
            pending += reversed(node.children)


def _tokens(root: Node) -> Iterator[Node]:
    """The tokens around errors. A part that parsed is balanced, so it stands as one token."""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.has_error and node.child_count:
            pending += reversed(node.children)
        elif not node.is_missing and node.type != "comment":
            yield node


def _refuse_bad_tokens(tokens: list[Node]) -> None:
    for token, following in pairwise([*tokens, None]):
        assert token
        after = following.type if following else ""
        if token.type in ('"', "'", "`") and token.parent and token.parent.is_error:
            _refuse(_line(token), "a string is not closed")
        if (token.type in _NEEDS_OPERAND and after in _NEVER_OPERAND) or (token.type in _DECLARES and after == "="):
            _refuse(_line(token), f"something is missing after `{token.type}`")


def _refuse_unbalanced(tokens: list[Node]) -> None:
    opened: list[Node] = []
    for token in tokens:
        if token.type in _CLOSERS:
            opened.append(token)
        elif token.type in _CLOSERS.values():
            if not opened:
                _refuse(_line(token), f"`{token.type}` closes nothing")
            if _CLOSERS[opened[-1].type] != token.type:
                break
            opened.pop()
    if opened:
        _refuse(_line(opened[-1]), f"`{opened[-1].type}` is not closed")
