"""Size a tool's result from the two ends of its row: such rows are most of a transcript, and hold no usage."""

import re
from typing import final

import msgspec

from prefixlint.traffic.usage.rows import MAIN_THREAD, SIDE_THREAD

_LONGEST_TAIL = 1500
_MESSAGE_END = b'}]},"uuid":"'
_QUOTE = ord('"')

_latest_ending: tuple[bytes, str | None] = b"", None
"""A row's last fields and the directory in them. The rows of one session mostly end alike."""

_opening = re.compile(
    rb'\{"parentUuid":("[^"]*"),"isSidechain":(?:false|(true)),(?:"promptId":"[^"]*",|"agentId":"([^"]*)",)*+'
    rb'"type":"user","message":\{"role":"user","content":\[\{"tool_use_id":"([^"]*)","type":"tool_result","content":"'
).match


class _Tail(msgspec.Struct, gc=False):
    cwd: str


@final
class Skimmed(msgspec.Struct, gc=False):
    cwd: str
    thread: str
    call_id: str
    size: int


def skim_result(line: bytes) -> Skimmed | None:
    """None unless the line is a whole row with a text result, laid out as the client writes it.

    The client names the row that made the call at both ends. A cut-off line lacks the second, or has another row's.
    """
    global _latest_ending
    head = _opening(line)
    if head is None:
        return None
    parent, sidechain, agent, call = head.groups()
    source = b'"sourceToolAssistantUUID":' + parent
    last_fields, cwd = _latest_ending
    if not (cwd and line.endswith(source + last_fields)):
        _, found, last_fields = line[-_LONGEST_TAIL:].rpartition(source)
        if not found or not (cwd := _directory(last_fields)):
            return None
        _latest_ending = last_fields, cwd
    # The row holds the result twice, so the message tends to end near the middle.
    start = head.end()
    middle = (start + len(line) - len(last_fields)) // 2 - 230
    end = line.find(_MESSAGE_END, middle)
    if end < 0:
        end = line.find(_MESSAGE_END, start, middle + len(_MESSAGE_END))
    if end > 0 and line[end - 1] != _QUOTE:
        end = line.rfind(b',"is_error":', end - len(',"is_error":false'), end)
    if end < start:
        return None
    thread = MAIN_THREAD if sidechain is None else agent.decode() if agent else SIDE_THREAD
    return Skimmed(cwd, thread, call.decode(), end - start + 1)


def _directory(last_fields: bytes) -> str | None:
    try:
        return msgspec.json.decode(b'{"":0' + last_fields, type=_Tail).cwd
    except msgspec.DecodeError:
        return None
