"""Name the rule behind a difference between two requests."""

import re
from typing import NamedTuple

from prefixlint.core.findings import Severity
from prefixlint.traffic import masks
from prefixlint.traffic.request import Block, Tier
from prefixlint.traffic.texts import common_prefix, differing_parts


class Cause(NamedTuple):
    rule: str
    severity: Severity
    what: str
    help: str
    detail: str = ""
    """Names from the request, which only a report that may quote it shows."""


_MOVE = "move it to the newest user message, and replay that message unchanged"
TIME = Cause("volatile-time", "error", "a timestamp changes", _MOVE)
DATE = Cause("volatile-time", "note", "the date changes", "this rebuilds the cache once a day")
RANDOM = Cause("volatile-random", "error", "a random value changes", f"drop it, derive it from content, or {_MOVE}")
ORDER = Cause("unstable-order", "warning", "the same items come in another order", "sort them first")
KEYS = Cause("unsorted-json", "warning", "the same keys come in another order", "serialise the JSON with sorted keys")
REPLAYED_KEYS = KEYS._replace(help="store and replay tool arguments as the model wrote them, in the same order")
IDENTITY = Cause(
    "identity-in-prefix", "warning", "a user or session identifier changes", "put it after the shared part's breakpoint"
)
SECTION = Cause("conditional-prefix", "warning", "a section is added or removed", f"always send it, or {_MOVE}")
STATE = Cause("volatile-state", "warning", "the text changes", _MOVE)
TOOLS = Cause(
    "dynamic-tools", "warning", "a tool is edited", "send the same tools on every turn, or use `defer_loading`"
)
HISTORY = Cause(
    "history-rewrite",
    "warning",
    "an earlier message is edited",
    "only append to the history; when it gets too long, summarise it once",
)
MODEL = Cause("model-switch", "warning", "the model changes", "give the other model a conversation of its own")

ORDER_RULES = (ORDER.rule, KEYS.rule)

_WINDOW = 200
_LONGEST_VALUE = 60
_OWNER = r"(?:user|customer|tenant|account|member|org|organi[sz]ation)"
_ID_LABEL = r"(?:'s)?[ _-]?(?:id|name|e-?mail)?(?:[\"':=#(\s]{1,4}| is )"
_AFTER_OWNER = re.compile(rf"{_OWNER}{_ID_LABEL}[\w@.-]*$", re.IGNORECASE)
_AFTER_IDENTITY = re.compile(
    rf"(?:(?:{_OWNER}|session|chat){_ID_LABEL}|(?:talking|speaking|chatting) (?:to|with) |helping |assisting "
    r"|(?:logged|signed) in as |name is )(?-i:[A-Z]\w* )?[\w@.-]*$",
    re.IGNORECASE,
)
_EMAIL = re.compile(r"[\w.+-]+@[\w-]+\.[\w.]+")
_STATE_WORDS = re.compile(r"to-?do|memor|recall|remember|retriev|notes|tasks|progress|\[[ x]\]", re.IGNORECASE)


class Change(NamedTuple):
    """A cause, and the characters around which it shows. Fingerprints have no texts."""

    cause: Cause
    old: str | None = None
    new: str | None = None
    offset: int = 0
    """The first character that differs."""
    in_text: bool = False
    """The change is to the text itself, so the words around it may be found in the source."""

    @property
    def start(self) -> int:
        """Where the changed value begins."""
        if self.new is None and (clock := _match_at(masks.TIME, self.old or "", self.offset)):
            return clock.start()
        return _value_start(self.old or "", self.new or "", self.offset)


def alike(old: Block, new: Block, mask: str) -> bool:
    if old.text is None or new.text is None:
        return mask in old.masks and old.masks[mask] == new.masks.get(mask)
    before, after = (old.text, new.text) if mask == "lines" else differing_parts(old.text, new.text)
    if mask == "words" and (len(before) != len(after) or sum(map(ord, before)) != sum(map(ord, after))):
        return False
    return masks.masked(mask, before) == masks.masked(mask, after)


def of_tier(tier: Tier, old: list[Block], new: list[Block], index: int) -> Change:
    """Explain why two versions of a tier part at `index`."""
    before, after = (blocks[index] if index < len(blocks) else None for blocks in (old, new))
    structural = _STRUCTURE[tier](old, new, index)
    if structural is None and before is not None and after is not None:
        return of_block(before, after)
    if (old or new)[0].text is None:
        return Change(structural or HISTORY)
    was, now = (block.text or "" if block else "" for block in (before, after))
    return Change(structural or HISTORY, was, now, common_prefix(was, now), tier == "system")


def _of_tool_list(old: list[Block], new: list[Block], index: int) -> Cause | None:
    was, now = [block.name for block in old], [block.name for block in new]
    if was == now:
        return None
    if sorted(was) == sorted(now):
        return ORDER._replace(what="the same tools come in another order", help="sort the tools by name")
    parts = []
    for verb, names in (("added", set(now) - set(was)), ("removed", set(was) - set(now))):
        if names:
            listed = ", ".join(sorted(names)[:5]) + ", ..." * (len(names) > 5)
            parts.append(f"{verb}: {len(names) if (old or new)[0].text is None else listed}")
    return TOOLS._replace(what="the tool list changes", detail="; ".join(parts) or "a tool is repeated")


def _of_system_blocks(old: list[Block], new: list[Block], index: int) -> Cause | None:
    was, now = [block.digest for block in old], [block.digest for block in new]
    if sorted(was) == sorted(now):
        return ORDER
    shorter, longer = sorted((was, now), key=len)
    return SECTION if len(was) != len(now) and (index == len(shorter) or shorter[index] in longer[index:]) else None


def _of_history(old: list[Block], new: list[Block], index: int) -> Cause | None:
    if index >= len(new) or any(block.digest == new[index].digest for block in old[index + 1 :]):
        return HISTORY._replace(what="earlier messages are dropped or moved")
    if old[index].role != new[index].role or (len(old) > index + 1 and _inserted(old, new, index)):
        return HISTORY._replace(what="the history is rearranged")
    return None


def _inserted(old: list[Block], new: list[Block], index: int) -> bool:
    return index + 1 < len(new) and new[index + 1].digest == old[index].digest


_STRUCTURE = {"tools": _of_tool_list, "system": _of_system_blocks, "messages": _of_history}


def of_block(old: Block, new: Block) -> Change:
    fallback = {"tools": TOOLS, "system": STATE, "messages": HISTORY}[old.tier]
    if old.text is None or new.text is None:
        return Change(_by_order(old, new) or _by_masks(old, new) or fallback)
    text = new.text
    offset = common_prefix(old.text, text)
    # People and tools write dates and ids in messages, so there only the whole block is evidence.
    if (order := _by_order(old, new)) or old.tier == "messages":
        return Change(order or _by_masks(old, new) or fallback, old.text, text, offset, True)
    if _spans(masks.TIME, old.text, text, offset):
        return Change(TIME, old.text, text, offset, True)
    if alike(old, new, "date"):
        return Change(DATE, old.text, text, offset, True)
    while (dates := _spans(masks.DATE, old.text, text, offset)) and dates[0].start() == dates[1].start():
        text = text[: dates[1].start()] + dates[0][0] + text[dates[1].end() :]  # look behind a harmless date
        offset = common_prefix(old.text, text)
    cause = _at_offset(old.text, text, offset)
    if cause is None and alike(old, new, "loose") and not alike(old, new, "numbers"):
        cause = ORDER if alike(old, new, "keys") else KEYS
    if cause is None and old.tier == "system" and _is_section(old.text, text, offset):
        cause = SECTION
    return Change(cause or fallback, old.text, text, offset, True)


def _by_order(old: Block, new: Block) -> Cause | None:
    # Two counters that swap values leave the same words, but are no reordering.
    if alike(old, new, "words") and (alike(old, new, "lines") or not alike(old, new, "numbers")):
        return ORDER if alike(old, new, "keys") else REPLAYED_KEYS if old.tier == "messages" else KEYS
    return None


def _by_masks(old: Block, new: Block) -> Cause | None:
    by_mask = {"date": DATE, "time": TIME, "random": RANDOM}
    return next((cause for mask, cause in by_mask.items() if alike(old, new, mask)), None)


def _at_offset(old: str, new: str, offset: int) -> Cause | None:
    lead = old[max(offset - 2 * _LONGEST_VALUE, 0) : offset]
    if _spans(masks.TIME, old, new, offset):
        return TIME
    if _spans(masks.RANDOM, old, new, offset):
        # A session id that changes inside one conversation is no identity: it is made afresh.
        return IDENTITY if _AFTER_OWNER.search(lead) else RANDOM
    named = _AFTER_IDENTITY.search(lead) and re.search(r"\w", old[offset : offset + 1] + new[offset : offset + 1])
    return IDENTITY if named or _spans(_EMAIL, old, new, offset) else None


def _spans(pattern: re.Pattern[str], old: str, new: str, offset: int) -> tuple[re.Match[str], re.Match[str]] | None:
    """The matches that hold the first difference, if both texts have one."""
    before = _match_at(pattern, old, offset)
    after = before and _match_at(pattern, new, offset)
    return (before, after) if before and after and before[0] != after[0] else None


def _match_at(pattern: re.Pattern[str], text: str, offset: int) -> re.Match[str] | None:
    for match in pattern.finditer(text, max(offset - _LONGEST_VALUE, 0), offset + _LONGEST_VALUE):
        if offset <= match.end():
            return match if match.start() <= offset else None
    return None


def _value_start(old: str, new: str, offset: int) -> int:
    if spans := _spans(masks.TIME, old, new, offset) or _spans(masks.DATE, old, new, offset):
        return spans[0].start()
    word = re.search(r"""(?:[{\[]+["']?)?(?:\w[\w@.-]*)?\Z""", old[max(offset - _WINDOW, 0) : offset])
    return offset - (len(word[0]) if word else 0)


def _is_section(old: str, new: str, offset: int) -> bool:
    """Some words are inserted or removed whole, and nothing suggests that they are accumulated state."""
    shorter, longer = sorted((old, new), key=len)
    extra = longer[offset : offset + len(longer) - len(shorter)]
    if shorter[offset:] != longer[offset + len(extra) :] or len(extra.split()) < 2:
        return False
    heading = longer[max(offset - _WINDOW, 0) : offset + 20].rpartition("\n\n")[2]
    return not _STATE_WORDS.search(heading)
