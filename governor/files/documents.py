"""How large the client's files may be, and values of a wrong type in them, which count as absent."""

from typing import Any

MAX_FILE_BYTES = 4 * 2**20  # the client skips a larger instruction file too
MAX_PARSED_CHARACTERS = 500_000
"""For Markdown and front matter. The text of a longer file still counts."""


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def sequence(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def strings(value: object) -> list[str]:
    """Return the text in a value that may be one string or a list."""
    return [value] if isinstance(value, str) else [entry for entry in sequence(value) if isinstance(entry, str)]
