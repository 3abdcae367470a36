"""LibCST, without the work that only printing and editing code need."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

__all__ = ["cst", "get_full_name_for_node", "unprintable"]

_LAYOUT = (
    *("SimpleWhitespace", "ParenthesizedWhitespace", "TrailingWhitespace", "Newline", "EmptyLine", "Comment"),
    *("Comma", "Dot", "Colon", "AssignEqual", "LeftParen", "RightParen"),
    *("LeftSquareBracket", "RightSquareBracket", "LeftCurlyBrace", "RightCurlyBrace"),
)
_dataclass = dataclasses.dataclass


def _plain_nodes(cls: Any = None, /, **options: Any) -> Any:
    """Nodes bring their own equality and repr. Compiling others, and the guards of `frozen`, is half of the import."""
    if cls is None:
        return partial(_plain_nodes, **options)
    if cls.__module__.startswith("libcst._nodes.") and hasattr(cls, "deep_equals"):
        options |= {"frozen": False, "eq": False, "repr": False}
    return _dataclass(cls, **options)


dataclasses.dataclass = _plain_nodes
try:
    import libcst as cst
    from libcst.helpers import get_full_name_for_node
finally:
    dataclasses.dataclass = _dataclass


class _Layout(dict[str, object]):
    """Takes any keywords without running Python code, and is no node's child."""

    __slots__ = ()

    def visit(self, visitor: object) -> "_Layout":
        return self


@contextmanager
def unprintable() -> Iterator[None]:
    """Parse with no nodes for layout, and no check that each node would print as valid code: a third of the time."""
    validate, layout = cst.CSTNode.__post_init__, {name: getattr(cst, name) for name in _LAYOUT}
    cst.CSTNode.__post_init__ = lambda self: None  # type: ignore[method-assign]
    vars(cst).update(dict.fromkeys(layout, _Layout))  # the parser looks up each class as it makes a node
    try:
        yield
    finally:
        cst.CSTNode.__post_init__ = validate  # type: ignore[method-assign]
        vars(cst).update(layout)
