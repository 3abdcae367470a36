"""Limits that keep a parser from running out of stack or memory."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import accumulate
from typing import TYPE_CHECKING

from . import Unreadable

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_FILE_BYTES = 5_000_000
MAX_BUNDLE_BYTES = 20_000_000
"""For JavaScript, as a bundler puts a whole program in one file."""
MAX_BRACKETS = 100
MAX_TREE_DEPTH = 1500
MAX_ELEMENTS = 100_000
"""In one list, call or block."""

_FRAMES_PER_LEVEL = 6
_STEP = bytes.maketrans(b"([{)]}", b"\x01\x01\x01\xff\xff\xff")
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"([{)]}")
# Side by side for tree-sitter, and each inside the last for LibCST.
_CHAINED = ("elif_clause", "for_in_clause")


@contextmanager
def deep_stack(frames: int = MAX_TREE_DEPTH * _FRAMES_PER_LEVEL) -> Iterator[None]:
    """Only for a while, as readers of JSON rely on the usual limit."""
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(max(usual, frames))
    try:
        yield
    finally:
        sys.setrecursionlimit(usual)


def bracket_depth(source: bytes) -> int:
    return max(accumulate(memoryview(source.translate(_STEP, _NOT_BRACKETS)).cast("b")), default=0)


def refuse_deep_tree(root: "Node") -> None:
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        if depth > MAX_TREE_DEPTH:
            raise Unreadable(f"line {node.start_point[0] + 1}: code is nested over {MAX_TREE_DEPTH:,} levels deep")
        if node.descendant_count <= MAX_TREE_DEPTH - depth:
            continue
        if node.named_child_count > MAX_ELEMENTS:
            raise Unreadable(f"line {node.start_point[0] + 1}: one list or block has over {MAX_ELEMENTS:,} elements")
        for child in node.named_children:
            depth += child.type in _CHAINED
            pending.append((child, depth + 1))


def refuse_large(size: int, limit: int = MAX_FILE_BYTES) -> None:
    if size > limit:
        raise Unreadable(f"is over {limit // 10**6} MB; add it to `exclude` if it is generated")


def refuse_prompt_file(path: str, data: bytes) -> None:
    """A template or a data file that the checked code reads. One with bad syntax passes, as it may be a template."""
    refuse_large(len(data))
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise Unreadable("is UTF-16; save it as UTF-8")
    if path.endswith(".json") and bracket_depth(data) > MAX_TREE_DEPTH:
        raise Unreadable(f"brackets are nested over {MAX_TREE_DEPTH:,} deep")
    if path.endswith((".yaml", ".yml")):
        from yaml import YAMLError

        from prefixlint.core import documents

        try:
            with suppress(YAMLError):
                documents.check_yaml_limits(data)
        except documents.Unreadable as cause:
            raise Unreadable(str(cause)) from None
