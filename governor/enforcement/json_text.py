"""Edit JSON as text, so that every other byte stays, and removing what was added gives the first text again."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Key = Sequence[str | int]
_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_decode_at = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    name: str | int
    start: int
    value_start: int
    end: int


def add(text: str, container: Key, name: str | None, value: Any) -> str:
    """Add a last member to an object, or with no name to a list, laid out like its neighbours."""
    opening = _locate(text, container)
    members, closing = _members(text, opening)
    newline = "\r\n" if "\r\n" in text else "\n"
    step = found[1] if (found := re.search(r"\n([ \t]+)\S", text)) else "  "
    if members:
        lead = _space_before(text, members[-1].start)
        at, before, after = members[-1].end, "," + (lead or " "), ""
    else:
        margin = re.split(r"[^ \t]", text[text.rfind("\n", 0, opening) + 1 : opening], maxsplit=1)[0]
        lead = newline + margin + step
        at, before, after = closing, lead, newline + margin
    rendered = json.dumps(value, indent=step if "\n" in lead else None)
    rendered = rendered.replace("\n", newline + lead.rpartition("\n")[2])
    return text[:at] + before + ("" if name is None else f"{json.dumps(name)}: ") + rendered + after + text[at:]


def replace(text: str, key: Key, value: Any) -> str:
    start = _locate(text, key)
    return text[:start] + json.dumps(value) + text[_decode_at(text, start)[1] :]


def remove(text: str, key: Key) -> str:
    opening = _locate(text, key[:-1])
    members, closing = _members(text, opening)
    index = _index_of(members, key[-1])
    if index:
        start, end = members[index - 1].end, members[index].end
    elif len(members) > 1:
        start, end = members[0].start, members[1].start
    else:
        start, end = opening + 1 + len(re.sub(r"(\r?\n)?[ \t]*\Z", "", text[opening + 1 : members[0].start])), closing
    return text[:start] + text[end:]


def _locate(text: str, key: Key) -> int:
    position = _skip_space(text, 0)
    for name in key:
        members, _ = _members(text, position)
        position = members[_index_of(members, name)].value_start
    return position


def _index_of(members: list[_Member], name: str | int) -> int:
    """Of two equal keys the last one holds."""
    return max(index for index, member in enumerate(members) if member.name == name)


def _members(text: str, opening: int) -> tuple[list[_Member], int]:
    """Return the members of the object or list that opens here, and where it closes."""
    members: list[_Member] = []
    position = _skip_space(text, opening + 1)
    while text[position] not in "]}":
        name, start = len(members), position
        if text[opening] == "{":
            name, position = _decode_at(text, position)
            position = _skip_space(text, _skip_space(text, position) + 1)
        members.append(_Member(name, start, position, _decode_at(text, position)[1]))
        position = _skip_space(text, members[-1].end)
        if text[position] == ",":
            position = _skip_space(text, position + 1)
    return members, position


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _space_before(text: str, position: int) -> str:
    return text[len(text[:position].rstrip()) : position]
