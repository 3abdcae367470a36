"""Windows that a database or a chat service makes: the newest rows of a table of messages."""

import re
from collections.abc import Iterator

from ..evaluate.frames import Frame
from ..index.project import Routine
from ..index.syntax import constant, ingredients, is_wrapper, keyword, last_name, spelling, words_in
from ..ir.nodes import NONE, Node
from .counting import from_end, is_one
from .windows import Window

_NEWEST_ROWS = re.compile(r"\bfrom\s+(\w+).*\border\s+by\s[^;()]*\bdesc\s+limit\s+(?!1\b)", re.I | re.S)
_FETCHES = ("fetchall", "fetch", "fetch_all", "all", "scalars", "to_list", "toArray")
_GIVES_ROWS = ("execute", "exec", "stream", "get", "lean", "populate", "select", "data", "docs", "rows")
_SORTS = ("order_by", "sort")
_LIMITS = ("limit", "take")


def queries_in(frame: Frame) -> Iterator[Window]:
    routine = frame.routine
    for index, node in enumerate(routine.nodes):
        if _takes_newest(frame, node):
            later = (call for call in routine.calls if call > index)
            fetches = [call for call in later if last_name(routine, routine.nodes[call].args[0]) in _FETCHES]
            yield Window(index, [*_results(routine, index), *fetches[:2]])
            return


def _takes_newest(frame: Frame, node: Node) -> bool:
    routine, says = frame.routine, frame.walk.models.says
    if node.op == "slice":  # of a query, which is its limit
        query, start, end = node.args
        return start == NONE and _is_count(frame, end) and _is_newest_first(frame, query)
    if node.op != "call":
        return False
    name, given = last_name(routine, node.args[0]), node.args[1:]
    if name == "lrange" and len(given) == 3:
        kept = from_end(frame, given[1])
        return kept is not None and not is_one(frame, kept) and constant(routine, given[2]) == -1
    if name in _LIMITS and len(given) == 1:
        return _is_count(frame, given[0]) and _is_newest_first(frame, node.args[0])
    if (limit := _limit_given(routine, node)) != NONE:
        is_of_channel = says("chat_log", "_".join(spelling(routine, node.args[0]).split(".")[-3:]))
        return _is_count(frame, limit) and (is_of_channel or _is_newest_first(frame, *node.args))
    text = constant(routine, given[0] if given else NONE)
    found = _NEWEST_ROWS.search(text) if isinstance(text, str) else None
    return bool(found and says("message_table", found[1]))


def _limit_given(routine: Routine, call: Node) -> int:
    """As a keyword, or in the object literal that stands for keywords."""
    holders = [call, *(node for given in call.args[1:] if (node := routine.nodes[given]).op == "record")]
    return max(keyword(holder, key) for holder in holders for key in _LIMITS)


def _results(routine: Routine, query: int) -> list[int]:
    """A query, and what `query.execute().data` and the like read from it."""
    found = [query]
    for current in found:
        for index in routine.users.get(current, ()):
            user = routine.nodes[index]
            is_read = user.op == "call" or (user.op == "get" and user.value in _GIVES_ROWS)
            if (is_read or is_wrapper(user)) and user.args[0] == current:
                found.append(index)
    return found


def _is_count(frame: Frame, index: int) -> bool:
    return index != NONE and not is_one(frame, index) and from_end(frame, index) is None


def _is_newest_first(frame: Frame, *query: int) -> bool:
    """Whether a query is of a table of messages, and in falling order."""
    routine, says = frame.routine, frame.walk.models.says
    nodes = (routine.nodes[part] for each in query for part in ingredients(routine, each))
    is_of_messages = any(says("message_table", word) for each in query for word in words_in(routine, each))
    return is_of_messages and any(_is_falling(routine, node) for node in nodes)


def _is_falling(routine: Routine, node: Node) -> bool:
    """`desc`, `order_by("-sent")`, `sort("sent", -1)`, `desc=True` or `{ascending: false}`"""
    if node.op not in ("call", "record"):
        return node.op != "operator" and str(node.value).lower() in ("desc", "descending")
    if constant(routine, keyword(node, "desc")) is True or constant(routine, keyword(node, "ascending")) is False:
        return True
    if node.op == "record" or last_name(routine, node.args[0]) not in _SORTS or not node.args[1:]:
        return False
    parts = (routine.nodes[part] for given in node.args[1:] for part in ingredients(routine, given, 6))
    is_negated = str(constant(routine, node.args[1])).startswith("-")
    is_computed = any(routine.nodes[given].op == "function" for given in node.args[1:])
    return is_negated or (not is_computed and any(part.op == "const" and part.value == -1 for part in parts))
