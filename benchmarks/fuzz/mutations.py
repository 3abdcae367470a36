"""Small random damage to a file."""

import json
import re
from random import Random
from typing import Any

_WORD = re.compile(rb"\w+|\s+|.", re.S)
_PIECES = [
    *(bytes([sign]) for sign in b"()[]{}\"'`\\#@:,.*%$&|<>=- \t\r\n\0\xff"),
    *(b"---", b"<!--", b"-->", b"{{", b"}}", b"{%", b"${", b"../", b"**", b"-1", b"0", b"1e999", b"None", b"null"),
    *(sign.encode() for sign in ("é", "😀", "\u2028", "\ufeff")),
]
_VALUES = [None, True, 0, -1, 1.5, 10**30, float("nan"), "", "x", "\ud800", "\0", "../..", "9999-12-31", [], {}]
_VALUES += [[None], [[]], [{}], {"": None}, {"type": []}, "0001-01-01T00:00:00+14:00"]


def mutated(data: bytes, random: Random) -> bytes:
    for _ in range(random.choice((1, 1, 2, 4))):
        data = (random.random() < 0.8 and _as_json(data, random)) or _as_text(data, random)
    return data


def _as_text(data: bytes, random: Random) -> bytes:
    parts = (_WORD.findall(data) if random.random() < 0.8 else data.splitlines(keepends=True)) or [b""]
    at, other = random.randrange(len(parts)), random.choice(parts)
    # Most other edits only make a syntax error, which never reaches what reads the tree.
    alike = random.choice([part for part in parts if part[:1].isalnum() == parts[at][:1].isalnum()])
    piece = random.choice(_PIECES)
    parts[at : at + 1] = random.choice(([], [alike], [alike], [alike], [piece], [piece, parts[at]], [parts[at], other]))
    return b"".join(parts[: at if random.random() < 0.03 else None])


def _as_json(data: bytes, random: Random) -> bytes | None:
    """Keep the syntax of JSON or JSON Lines, and break the shape."""
    for texts in ([data], data.splitlines()):
        try:
            documents = [json.loads(text) for text in texts]
        except ValueError:
            continue
        if not documents:
            return None
        slots = _slots(documents)
        (holder, key), (source, source_key) = random.choice(slots), random.choice(slots)
        if random.random() < 0.2:
            del holder[key]
        else:
            holder[key] = json.loads(json.dumps(random.choice([*_VALUES, *[source[source_key]] * 6])))
        return "".join(json.dumps(document) + "\n" for document in documents).encode()
    return None


def _slots(node: Any) -> list[tuple[Any, Any]]:
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    return [slot for key in keys for slot in ((node, key), *_slots(node[key]))]
