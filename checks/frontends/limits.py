"""Limits that keep a parser from running out of stack or memory."""

from itertools import accumulate
from typing import TYPE_CHECKING

from . import Unreadable

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_FILE_BYTES = 5_000_000
MAX_BRACKETS = 100
MAX_TREE_DEPTH = 1500

_STEP = bytes.maketrans(b"([{)]}", b"\x01\x01\x01\xff\xff\xff")
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"([{)]}")


def bracket_depth(source: bytes) -> int:
    return max(accumulate(memoryview(source.translate(_STEP, _NOT_BRACKETS)).cast("b")), default=0)


def refuse_deep_tree(root: "Node") -> None:
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        if depth > MAX_TREE_DEPTH:
            raise Unreadable(f"line {node.start_point[0] + 1}: code is nested over {MAX_TREE_DEPTH:,} levels deep")
        if node.descendant_count > MAX_TREE_DEPTH - depth:
            pending.extend((child, depth + 1) for child in node.children)
