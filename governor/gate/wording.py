"""Phrases that findings, the terminal report and the job summary share."""

from collections.abc import Iterable

from ..floor.measure import DEFAULT_CLIENT, Floor


def some(names: Iterable[str], most: int = 5) -> str:
    listed = list(names)
    return ", ".join(listed[:most]) + (f" and {len(listed) - most:,} more" if len(listed) > most else "")


def where(floor: Floor) -> str:
    """Such as `Codex in web/app`."""
    return floor.client.title + ("" if floor.folder == "." else f" in {floor.folder}")


def floor_name(floor: Floor) -> str:
    is_default = floor.client.name == DEFAULT_CLIENT and floor.folder == "."
    return "the floor" if is_default else f"the floor of {where(floor)}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
