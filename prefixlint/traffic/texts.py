"""Compare two long texts that are mostly the same, without looking at each character in Python."""

from functools import lru_cache

_ANCHOR = 48
_MARGIN = 40
_MOST_PARTS = 16


def common_prefix(old: str, new: str, old_start: int = 0, new_start: int = 0) -> int:
    """How many characters the two share from these offsets on."""
    low, high, step = 0, min(len(old) - old_start, len(new) - new_start), 256
    while low < high:  # take growing steps up to the difference, then halve the rest
        end = min(low + step, (low + high + 1) // 2)
        if new.startswith(old[old_start + low : old_start + end], new_start + low):
            low, step = end, step * 8
        else:
            high = end - 1
    return low


@lru_cache(maxsize=8)
def differing_parts(old: str, new: str) -> tuple[str, str]:
    """Both texts without the long stretches that they share. Each difference keeps some whole words around it."""
    olds: list[str] = []
    news: list[str] = []
    i = j = 0
    while True:
        same = common_prefix(old, new, i, j)
        if i + same == len(old) and j + same == len(new):
            break
        lead = max(old.rfind(" ", i, max(i + same - _MARGIN, i)), i) - i
        ends = _next_match(old, new, i + same, j + same) if len(olds) < _MOST_PARTS else None
        old_end, new_end = ends or (len(old), len(new))
        olds.append(old[i + lead : old_end])
        news.append(new[j + lead : new_end])
        i, j = old_end, new_end
    return "\n".join(olds), "\n".join(news)


def _next_match(old: str, new: str, i: int, j: int) -> tuple[int, int] | None:
    """A space in each text, past a difference, from which they agree again."""
    distance = _MARGIN
    while 0 <= (start := old.find(" ", i + distance)) < len(old) - _ANCHOR:
        anchor, level = old[start : start + _ANCHOR], j + start - i
        at_end = start + len(new) - len(old)
        # Where the text repeats itself, the right match is the one that lines up the ends, or else the nearest.
        if at_end >= j and new.startswith(anchor, at_end) and abs(at_end - level) <= distance:
            return start, at_end
        found = [new.find(anchor, level, level + 4 * distance), new.rfind(anchor, j, level + _ANCHOR)]
        if matches := [place for place in found if place >= 0]:
            return start, min(matches, key=lambda place: abs(place - level))
        distance *= 4
    return None
