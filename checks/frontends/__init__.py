"""One front end per language, each lowering to the IR. A front end is imported only when a file needs it."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Protocol, cast

from ..ir.nodes import Function, Outline, Unit

LANGUAGE_OF_SUFFIX = {
    ".py": "python",
    **dict.fromkeys((".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"), "typescript"),
}

Resolver = Callable[[str, str], str | None]
"""Given an importing file's path and a module as written there, the module's path in the project."""


class Unreadable(Exception):
    """A file cannot be analysed; the message names the cause."""


class Frontend(Protocol):
    def generated_kind(self, path: str, data: bytes) -> str:
        """Name the kind of file, if it is not one that people write. A large file's end may be cut off."""

    def is_text_despite_nul(self, data: bytes) -> bool:
        """Whether a file that holds NUL bytes is source all the same."""

    def decode(self, data: bytes) -> str:
        """Return the text, with LF line ends."""

    def outline(self, path: str, source: bytes) -> Outline:
        """Find the definitions in UTF-8 source, or raise Unreadable."""

    def load_lowering(self) -> None:
        """Import now what `lower` would import on first use."""

    def lower(self, path: str, source: bytes, unit: Unit) -> list[Function]:
        """Lower a unit: its own function first, then those nested in it. The result depends on its text alone."""

    def resolver(self, root_name: str, paths: frozenset[str], read: Callable[[str], str | None]) -> Resolver:
        """Return the import resolver for a project of these files."""


@cache
def frontend(language: str) -> Frontend:
    return cast(Frontend, import_module(f"{__name__}.{language}"))
