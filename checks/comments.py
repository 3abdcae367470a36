"""Which lines a comment speaks of. Rows count from 0, and columns are bytes."""

from importlib import import_module

from tree_sitter import Language, Node, Parser

_STRINGS = ("string", "template_string")


class Comments:
    def __init__(self, path: str, language: str, source: bytes) -> None:
        self._lines = source.split(b"\n")
        self._root = None if language == "text" else Parser(_grammar(path, language)).parse(source).root_node

    def rows_covered(self, row: int, column: int) -> range | None:
        """The comment's own row or, where it stands alone, the next row of code. None if this is no comment.

        Rows that can hold no comment between them count as one; see `joined_rows`.
        """
        node = self._node_at(row, column)
        if self._root and not (node and node.type == "comment"):
            return None
        first, start = node.start_point if node else (row, column)
        before = self._lines[first][:start].strip()
        if before not in (b"", b"{"):  # a template's comment opens with `{#`
            return range(self.joined_rows(first).start, row + 1)
        following = range((node.end_point[0] if node else row) + 1, len(self._lines))
        code = next(filter(self._is_code, following), row)
        return range(row, self.joined_rows(code).stop)

    def joined_rows(self, row: int) -> range:
        """This row with those that a multi-line string or a backslash joins to it."""
        first = last = row
        while first and self._continues(first - 1):
            first -= 1
        while last + 1 < len(self._lines) and self._continues(last):
            last += 1
        return range(first, last + 1)

    def _node_at(self, row: int, column: int) -> Node | None:
        return self._root and self._root.descendant_for_point_range((row, column), (row, column + 1))

    def _is_code(self, row: int) -> bool:
        line = self._lines[row]
        node = self._node_at(row, len(line) - len(line.lstrip()))
        return bool(line.strip()) and not (node and node.type == "comment")

    def _continues(self, row: int) -> bool:
        """Whether the line break after this row is escaped or lies inside a string."""
        line = self._lines[row]
        if line.endswith(b"\\") and (last := self._node_at(row, len(line) - 1)):
            return last.type != "comment"
        node = self._root and self._root.descendant_for_point_range((row, len(line)), (row + 1, 0))
        while node and node.type not in _STRINGS:
            node = node.parent
        return node is not None


def _grammar(path: str, language: str) -> Language:
    if language == "python":
        return Language(import_module("tree_sitter_python").language())
    grammars = import_module("tree_sitter_typescript")
    return Language(grammars.language_typescript() if path.endswith("ts") else grammars.language_tsx())
