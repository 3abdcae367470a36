"""Errors that the user can mend."""

DEBUG_VARIABLE = "PREFIXLINT_DEBUG"
"""When set, a fault of ours gives its traceback."""


class UsageError(Exception):
    """Bad arguments, settings or input. The command prints the message and exits 2."""


def unknown_name(what: str, name: object, known: "list[str] | tuple[str, ...]") -> str:
    """Say that `name` is no known `what`, and which known one is nearest."""
    from difflib import get_close_matches

    nearest = get_close_matches(str(name), known, n=1, cutoff=0)
    return f"unknown {what} {name!r}" + (f"; the nearest known one is {nearest[0]!r}" if nearest else "")
