"""Windows that a database makes: the newest rows of a table of messages."""

import re
from collections.abc import Iterator

from ..flow.frames import Frame
from ..flow.ir import NONE, Node
from ..flow.syntax import constant, last_name, words_in
from .counting import from_end, is_one
from .windows import Window

_NEWEST_ROWS = re.compile(r"\bfrom\s+(\w+).*\border\s+by\s[^;()]*\bdesc\s+limit\s+(?!1\b)", re.I | re.S)
_FETCHES = ("fetchall", "fetch", "fetch_all", "all", "scalars", "to_list", "toArray")


def queries_in(frame: Frame) -> Iterator[Window]:
    routine = frame.routine
    for index in routine.calls:
        if _takes_newest(frame, routine.nodes[index]):
            later = (call for call in routine.calls if call > index)
            fetches = [call for call in later if last_name(routine, routine.nodes[call].args[0]) in _FETCHES]
            yield Window(index, [index, *fetches[:2]])
            return


def _takes_newest(frame: Frame, call: Node) -> bool:
    routine, says = frame.routine, frame.walk.models.says
    name, given = last_name(routine, call.args[0]), call.args[1:]
    if name == "lrange" and len(given) == 3:
        kept = from_end(frame, given[1])
        return kept is not None and not is_one(frame, kept) and constant(routine, given[2]) == -1
    if name == "limit" and len(given) == 1 and not is_one(frame, given[0]):
        words = words_in(routine, call.args[0])
        return "desc" in words and any(says("message_table", word) for word in words)
    text = constant(routine, given[0] if given else NONE)
    query = _NEWEST_ROWS.search(text) if isinstance(text, str) else None
    return bool(query and says("message_table", query[1]))
