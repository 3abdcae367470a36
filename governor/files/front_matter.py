"""YAML front matter as the clients read it: strictly first, then after each client's own repair, else not at all."""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import yaml

from prefixlint.core.documents import LOADER, Unreadable, check_yaml_limits

from .documents import MAX_PARSED_CHARACTERS

Fields = dict[str, str | list[str]]

_OPENING = re.compile(r"---[ \t]*\n")
_CLOSING = re.compile(r"^---[ \t]*$", re.MULTILINE)
_FIELD_LINE = re.compile(r"^([A-Za-z_-]+):[ \t]+(.+)$", re.MULTILINE)
_NEEDS_QUOTES = re.compile(r"[{}\[\]*&#!|>%@`]|: ")
_LEADING_TABS = re.compile(r"^\t+", re.MULTILINE)
# The client's YAML parser takes these as text, and ours refuses them or ends the line.
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_TABS_AFTER_INDENT = re.compile(r"^( +)\t+", re.MULTILINE)
_UNINDENTED_LINE = re.compile(r"\n[^\s\]}]")
_NULLS = ("", "~", "null", "Null", "NULL")


class Page(NamedTuple):
    fields: Fields
    body: str
    broken: bool = False
    """The front matter is beyond repair, so every field is lost."""

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""

    def flag(self, key: str) -> bool:
        return self.text(key).lower() in ("true", "yes", "on", "1")

    def is_path_scoped(self) -> bool:
        """Whether `paths` holds it back until a matching file is read."""
        paths = self.fields.get("paths", [])
        patterns = ",".join([paths] if isinstance(paths, str) else paths).split(",")
        return any(pattern.strip().removesuffix("/**") not in ("", "**") for pattern in patterns)


def parse_page(text: str) -> Page:
    """Read a page as Claude Code does. It stops at the next three dashes, even in the middle of a line."""
    opening = _OPENING.match(text)
    end = text.find("---", opening.end()) if opening else -1
    return _page(text, opening.end(), end, quote_risky_values) if opening and end >= 0 else Page({}, text)


def page_parser(repair: Callable[[str], str] = str) -> Callable[[str], Page]:
    """Return a parser for front matter that ends at a line of three dashes. `repair` is tried on invalid YAML."""

    def parse(text: str) -> Page:
        opening = _OPENING.match(text)
        closing = _CLOSING.search(text, opening.end()) if opening else None
        return _page(text, opening.end(), closing.start(), repair) if opening and closing else Page({}, text)

    return parse


def _page(text: str, start: int, end: int, repair: Callable[[str], str]) -> Page:
    if end > MAX_PARSED_CHARACTERS:
        raise Unreadable(f"its front matter is longer than the limit of {MAX_PARSED_CHARACTERS:,} characters")
    source = _TABS_AFTER_INDENT.sub(r"\1", _CONTROL.sub(" ", text[start:end]))
    fields = _fields(source)
    if fields is None:
        fields = _fields(repair(source))
    return Page(dict(fields or {}), text[end + 3 :].lstrip(), broken=fields is None)


@lru_cache(maxsize=4096)
def _fields(source: str) -> Fields | None:
    """Return top-level text and lists of text, or None for invalid YAML."""
    try:
        check_yaml_limits(source)
        document = yaml.compose(source, LOADER)
    except yaml.YAMLError:
        return None
    fields: Fields = {}
    for key, node in document.value if isinstance(document, yaml.MappingNode) else ():
        if _continues_unindented(node, source):
            return None
        if not isinstance(key, yaml.ScalarNode):
            continue
        if isinstance(node, yaml.SequenceNode):
            fields[key.value] = [entry.value for entry in node.value if isinstance(entry, yaml.ScalarNode)]
        elif isinstance(node, yaml.ScalarNode) and (node.style or node.value not in _NULLS):
            fields[key.value] = node.value
    return fields


def _continues_unindented(node: yaml.Node, source: str) -> bool:
    """YAML forbids this inside quotes and brackets. Our parser lets it pass, and the client's does not."""
    if not (getattr(node, "style", None) in ("'", '"') or getattr(node, "flow_style", False)):
        return False
    return bool(_UNINDENTED_LINE.search(source, node.start_mark.index, node.end_mark.index))


def quote_values_with_colons(source: str) -> str:
    return _FIELD_LINE.sub(lambda line: _quoted_if_risky(line) if ":" in line[2] else line[0], source)


def quote_risky_values(source: str) -> str:
    return _LEADING_TABS.sub(lambda tabs: "  " * len(tabs[0]), _FIELD_LINE.sub(_quoted_if_risky, source))


def _quoted_if_risky(line: re.Match[str]) -> str:
    key, value = line.groups()
    is_quoted = value[0] in "'\"" and value.endswith(value[0])
    is_list = value.startswith("[") and isinstance((_fields(line[0]) or {}).get(key), list)
    if is_quoted or is_list or not _NEEDS_QUOTES.search(value):
        return line[0]
    return f"{key}: {json.dumps(value, ensure_ascii=False)}"
