"""How large the client's files may be, and values of a wrong type in them, which count as absent."""

import re
import tomllib
from collections.abc import Iterable
from typing import Any

from prefixlint.core.documents import Unreadable, load_json

MAX_FILE_BYTES = 4 * 2**20  # the client skips a larger instruction file too
MAX_PARSED_CHARACTERS = 500_000
"""For Markdown and front matter. The text of a longer file still counts."""

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")


def load_jsonc(data: bytes, *, trailing_commas: bool = True) -> Any:
    """Read JSON with comments. Line numbers in errors stay true."""
    text = data.decode("utf-8-sig", errors="replace")
    text = _COMMENT.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
    return load_json((_TRAILING_COMMA.sub(r"\1", text) if trailing_commas else text).encode())


def load_toml(data: bytes) -> dict[str, Any]:
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except ValueError as error:
        raise Unreadable(f"not valid TOML: {error}") from None


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def merged(layers: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """Merge settings, weakest first. Objects are merged key by key, and any other value replaces the earlier one."""
    values: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            values[key] = merged([mapping(values.get(key)), value]) if isinstance(value, dict) else value
    return values


def sequence(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def strings(value: object) -> list[str]:
    """Return the text in a value that may be one string or a list."""
    return [value] if isinstance(value, str) else [entry for entry in sequence(value) if isinstance(entry, str)]
