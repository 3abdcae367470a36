"""TypeScript and JavaScript, read with tree-sitter."""

import re
from importlib import import_module
from io import BytesIO, TextIOWrapper

from ...ir.nodes import Function, Outline, Unit
from .modules import resolver

__all__ = ["decode", "generated_kind", "is_text_despite_nul", "lower", "outline", "resolver"]

_SERVER_TAG = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*\{%", re.M)
_DECLARATIONS = re.compile(r"\.d\.(?:\w+\.)?[cm]?ts\Z")
_NAMED_MINIFIED = re.compile(r"[.-]min\.[cm]?js\Z")
_SQUEEZED = re.compile(rb"\)\{|[;}](?:var|let|const|return|function|if)\b|=>[\w({]|\",[\w$]{1,3}=\"")
_LONG_LINE = 400
_BYTES_PER_NUL = 50
_BYTES_PER_SQUEEZE = 400
_SQUEEZES_OF_ANY_BUNDLE = 1000
"""Data that a bundle embeds can thin them out."""


def generated_kind(path: str, data: bytes) -> str:
    if _DECLARATIONS.search(path):
        return "declaration files"
    if b"{%" in data and _SERVER_TAG.search(data.partition(b"`")[0]):  # between backticks it is a prompt's tag
        return "server-side templates"
    # A long line alone proves nothing, as a prompt is often one. A minifier also drops the spaces between statements.
    long_lines = b"".join(line for line in data.splitlines() if len(line) > _LONG_LINE)
    is_squeezed = len(long_lines) > len(data) / 3 and (
        len(_SQUEEZED.findall(long_lines)) > min(max(len(long_lines) / _BYTES_PER_SQUEEZE, 5), _SQUEEZES_OF_ANY_BUNDLE)
    )
    return "minified bundles" if is_squeezed or _NAMED_MINIFIED.search(path) else ""


def is_text_despite_nul(data: bytes) -> bool:
    """A string may hold one as a separator. UTF-16 has one in every other byte, and binary data is no UTF-8."""
    return data.count(b"\0") * _BYTES_PER_NUL < len(data) and "\ufffd" not in data.decode(errors="replace")


def decode(data: bytes) -> str:
    return TextIOWrapper(BytesIO(data.replace(b"\0", b" ")), "utf-8-sig", "replace").read()


# The grammars are imported on first use: a run that the cache answers needs none.
def outline(path: str, source: bytes) -> Outline:
    from .outlines import outline_of

    return outline_of(path, source)


def load_lowering() -> None:
    import_module(f"{__name__}.statements")


def lower(path: str, source: bytes, unit: Unit) -> list[Function]:
    from .statements import lower_unit

    return lower_unit(path, source, unit)
