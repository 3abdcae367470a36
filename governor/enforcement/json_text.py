"""Edit JSON as text, so that every other byte stays and removing an addition restores the original.

Each call reads the whole text once, so it takes all the changes to one object or list together.
"""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

Key = Sequence[str | int]
_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_decode_at = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    name: str | int
    start: int
    value_start: int
    end: int


def add(text: str, container: Key, additions: Sequence[tuple[str | None, Any]]) -> str:
    """Add members to the end of an object, or with no names to a list, laid out like their neighbours."""
    opening = _locate(text, container)
    members, closing = _members(text, opening)
    newline = "\r\n" if "\r\n" in text else "\n"
    step = found[1] if (found := re.search(r"\n([ \t]+)\S", text)) else "  "
    if members:
        lead = _space_before(text, members[-1].start) or " "
        at, before, after = members[-1].end, "," + lead, ""
    else:
        margin = re.split(r"[^ \t]", text[text.rfind("\n", 0, opening) + 1 : opening], maxsplit=1)[0]
        lead = newline + margin + step
        at, before, after = closing, lead, newline + margin

    def render(name: str | None, value: Any) -> str:
        rendered = json.dumps(value, indent=step if "\n" in lead else None)
        label = "" if name is None else f"{json.dumps(name)}: "
        return label + rendered.replace("\n", newline + lead.rpartition("\n")[2])

    added = f",{lead}".join(render(name, value) for name, value in additions)
    return text[:at] + before + added + after + text[at:] if additions else text


def replace(text: str, container: Key, values: Mapping[str, Any]) -> str:
    members, _ = _members(text, _locate(text, container))
    pieces, position = [], 0
    for index in sorted(_indexes(members, values)):
        pieces += [text[position : members[index].value_start], json.dumps(values[str(members[index].name)])]
        position = members[index].end
    return "".join(pieces) + text[position:]


def remove(text: str, container: Key, names: Collection[str | int]) -> str:
    """Remove members of an object by name, or of a list by index."""
    if not names:
        return text
    opening = _locate(text, container)
    members, closing = _members(text, opening)
    kept = sorted(set(range(len(members))) - _indexes(members, names))
    if not kept:
        space = re.sub(r"(\r?\n)?[ \t]*\Z", "", text[opening + 1 : members[0].start])
        return text[: opening + 1] + space + text[closing:]
    first = members[kept[0]]
    others = "".join(text[members[index - 1].end : members[index].end] for index in kept[1:])
    return text[: members[0].start] + text[first.start : first.end] + others + text[members[-1].end :]


def _locate(text: str, key: Key) -> int:
    position = _skip_space(text, 0)
    for name in key:
        members, _ = _members(text, position)
        position = members[_indexes(members, [name]).pop()].value_start
    return position


def _indexes(members: list[_Member], names: Iterable[str | int]) -> set[int]:
    """Of two equal keys the last one holds."""
    last = {member.name: index for index, member in enumerate(members)}
    return {last[name] for name in names}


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
