"""Jupyter notebooks as Python source: the code cells in order, without IPython's own syntax."""

import ast
import json
import re
import textwrap
import warnings
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal, NamedTuple

import msgspec

SUFFIX = ".ipynb"
_SOURCE_KEY = re.compile(r'"source"\s*:\s*')
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_LINE_END = re.compile(r"\r\n?|\n")
# `%%bash` and the like hold another language. These cell magics run their body as Python.
_OTHER_LANGUAGE = re.compile(r"\s*%%(?!(?:time|timeit|capture|prun|debug|python3?)\b)")
_MAGIC = re.compile(
    r"""(?P<kept>\s*(?:[\w.,\s]+=\s*)?)
    (?: %time\s+(?P<timed>.+) | [%!?].* | [\w.]+\?\??\s* | (?:pip|conda|uv|cd|ls|cat|mkdir|rm|cp|mv|env|run)\s.* )""",
    re.X,
)


class NoNotebook(Exception):
    """The message names the cause."""


class Position(NamedTuple):
    file_line: int
    """The line of the `.ipynb` file, which is what a diff and an annotation show."""
    cell: int
    """Counted from 1 over all cells, Markdown included."""
    cell_line: int


@dataclass
class Notebook:
    source: bytes = b""
    positions: dict[int, Position] = field(default_factory=dict)
    """By line of `source`."""
    fault: str = ""
    """Names the cells that do not parse. They are left out, as Jupyter would still run the others."""


class _Cell(msgspec.Struct):
    cell_type: Literal["code", "markdown", "raw"]
    source: str | list[str] = ""


class _Language(msgspec.Struct):
    name: str | None = None
    language: str | None = None


class _Metadata(msgspec.Struct):
    kernelspec: _Language | None = None
    language_info: _Language | None = None


class _Document(msgspec.Struct):
    cells: list[_Cell]
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)

    @property
    def is_python(self) -> bool:
        kernel, info = self.metadata.kernelspec or _Language(), self.metadata.language_info or _Language()
        return "python" in (kernel.language or info.name or "python").lower()


def converted(data: bytes) -> Notebook | None:
    """None for a notebook in another language."""
    try:
        text = data.decode("utf-8-sig")
        document = msgspec.convert(json.loads(text), _Document) if text.strip() else _Document([])
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise NoNotebook(f"is not a Jupyter notebook of format 4 in UTF-8: {error}") from None
    if not document.is_python:
        return None
    notebook, lines, broken = Notebook(), list[str](), []
    for number, (cell, file_lines) in enumerate(zip(document.cells, _file_lines(text, document), strict=True), 1):
        code = _as_python("".join(cell.source)) if cell.cell_type == "code" else []
        if code is None:
            broken.append(str(number))
        elif code:
            # Jupyter saves one line of code to a line, so with this padding the two files' line numbers agree.
            lines += [""] * (file_lines[0] - 1 - len(lines))
            for row, line in enumerate(code):
                lines.append(line)
                notebook.positions[len(lines)] = Position(file_lines[min(row, len(file_lines) - 1)], number, row + 1)
    notebook.source = "".join(f"{line}\n" for line in lines).encode(errors="replace")
    if broken:
        notebook.fault = f"syntax error in cell {', '.join(broken)}; the other cells were checked"
    return notebook


def _file_lines(text: str, document: _Document) -> Iterator[list[int]]:
    """For each cell, the line of the file that holds each line of its source."""
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    decode, at = json.JSONDecoder().raw_decode, 0
    for cell in document.cells:
        # Metadata and outputs can have a key of the same name.
        values = ((key.end(), *decode(text, key.end())) for key in _SOURCE_KEY.finditer(text, at))
        start, at = next(
            ((start, end) for start, value, end in values if cell.source and value == cell.source), (at, at)
        )
        strings = _JSON_STRING.finditer(text, start, at)
        rows = [bisect_right(starts, found.start()) for found in strings for _ in json.loads(found[0]).splitlines()]
        yield rows or [bisect_right(starts, start)]


def _as_python(cell: str) -> list[str] | None:
    """The cell's lines, each magic replaced by a statement that does nothing. None if the cell does not parse."""
    if _OTHER_LANGUAGE.match(cell) or not cell.strip():
        return []
    lines = textwrap.dedent(_LINE_END.sub("\n", cell)).removesuffix("\n").split("\n")
    # Only the parser knows whether a line that starts with `!` or `%` is a magic, or is inside a string or a bracket.
    while (row := _row_of_syntax_error(lines)) is not None:
        magic = _MAGIC.fullmatch(lines[row]) if row < len(lines) else None
        if not magic:
            return lines if _is_newer_syntax(lines) else None
        last = next((last for last in range(row, len(lines)) if not lines[last].endswith("\\")), row)
        lines[row : last + 1] = [magic["kept"] + (magic["timed"] or "..."), *[""] * (last - row)]
    return lines


def _row_of_syntax_error(lines: list[str]) -> int | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse("\n".join(lines))
    except SyntaxError as error:
        return (error.lineno or 1) - 1
    except (ValueError, RecursionError, MemoryError):
        return len(lines)
    return None


def _is_newer_syntax(lines: list[str]) -> bool:
    """The notebook's Python may be newer than the one that runs us."""
    import tree_sitter_python
    from tree_sitter import Language, Parser

    source = "\n".join(lines).encode(errors="replace")
    return not Parser(Language(tree_sitter_python.language())).parse(source).root_node.has_error
