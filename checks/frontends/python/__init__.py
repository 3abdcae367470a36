"""Python: tree-sitter finds the definitions, and LibCST reads those that a walk reaches."""

from importlib import import_module
from importlib.util import decode_source as decode

from ...ir.nodes import Function, Outline, Unit
from .. import Unreadable
from .modules import resolver

__all__ = ["decode", "generated_kind", "lower", "outline", "resolver"]


def is_text_despite_nul(data: bytes) -> bool:
    return False


def generated_kind(path: str, data: bytes) -> str:
    return ""


# Each parser is imported on first use: a run that the cache answers needs neither.
def outline(path: str, source: bytes) -> Outline:
    from .outlines import outline_of

    return outline_of(source)


def load_lowering() -> None:
    import_module(f"{__name__}.statements")


def lower(path: str, source: bytes, unit: Unit) -> list[Function]:
    from .statements import lower_unit

    try:
        return lower_unit(source, unit)
    except SyntaxError as error:  # a literal that only Python itself refuses
        raise Unreadable(f"syntax error: {error.msg}") from None
