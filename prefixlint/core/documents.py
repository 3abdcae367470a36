"""JSON and YAML from people we do not know: refused by name past limits that no real file reaches."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

MAX_DEPTH = 100
MAX_EXPANDED_SIZE = 8 * 2**20

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Unreadable(Exception):
    """The message names the cause."""

    def __init__(self, cause: str | None, path: Path | None = None) -> None:
        super().__init__(cause or "cannot be read")
        self.path = path


def load_json(data: bytes) -> Any:
    try:
        document = json.loads(data)
    except ValueError as error:
        raise Unreadable(f"not valid JSON: {error}") from None
    except RecursionError:
        raise _too_deep() from None
    level = [document]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in _children(node)]
    if level:
        raise _too_deep()
    return document


def load_yaml(data: bytes) -> Any:
    try:
        check_yaml_limits(data)
        return yaml.load(data, LOADER)
    except (yaml.YAMLError, ValueError) as error:
        raise Unreadable(f"not valid YAML: {' '.join(str(error).split())}") from None


def check_yaml_limits(source: str | bytes, largest: int = MAX_EXPANDED_SIZE) -> None:
    """Work out the depth and size with aliases written out, from events alone, before anything is built."""
    anchored: dict[str, int] = {}
    opened: list[tuple[str | None, int]] = []
    size = 0
    for event in _events(source):
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in opened):
                raise Unreadable("a YAML alias refers to itself")
            size += anchored.get(event.anchor or "", 0)
        elif isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor or ""] = len(event.value) + 1
            size += len(event.value) + 1
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, size_before = opened.pop()
            anchored[anchor or ""] = size - size_before
        if len(opened) > MAX_DEPTH:
            raise _too_deep()
        if size > largest:
            raise Unreadable(f"its YAML aliases expand past the limit of {largest // 2**20} MiB")


def _events(source: str | bytes) -> Iterator[yaml.Event]:
    try:
        yield from yaml.parse(source, LOADER)
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in (error.problem or ""):  # libyaml looks ahead, so it can meet its own limit before ours
            raise _too_deep() from None
        raise


def _children(node: object) -> list[Any]:
    return list(node.values()) if isinstance(node, dict) else node if isinstance(node, list) else []


def _too_deep() -> Unreadable:
    return Unreadable(f"nested deeper than the limit of {MAX_DEPTH} levels")
