"""What volatile values look like. Two texts that are equal under a mask differ only in what it hides."""

import re
from collections.abc import Callable
from functools import lru_cache

from prefixlint.traffic.request import LONGEST_TEXT, digest

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_WEEKDAY = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6}"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = (
    rf"(?:{_WEEKDAY},? )?(?:(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d|\d\d/\d\d/\d\d"
    rf"|{_MONTH} {{1,2}}{_DAY}(?:,? \d{{4}})?|(?:{_DAY} )?{_MONTH},? \d{{4}})(?!\d)"
)
_CLOCK = r"(?:\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?|\d\d? ?[AP]M\b)"
# A word starts here, or an escaped line break ends here.
_START = r"(?:(?<![0-9A-Za-z])|(?<=\\n))"

DATE = re.compile(rf"{_START}(?:{_DATE}(?!(?:T|,? | at ){_CLOCK})|(?<=is ){_WEEKDAY}day\b)")
TIME = re.compile(
    rf"{_START}(?:(?:{_DATE}(?:T|,? | at ))?{_CLOCK}"
    r"|20\d\d-?[01]\d-?[0-3]\d[T_-]?[0-2]\d-?[0-5]\d(?:-?[0-5]\d)?(?![0-9A-Ya-z])"
    r"|1[5-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?(?![0-9A-Za-z])"
    r"|datetime\(\d{4}(?:, \d+){4,6})"
)
RANDOM = re.compile(
    rf"{_START}(?:[0-9a-fA-F]{{8}}(?:-[0-9a-fA-F]{{4}}){{3}}-[0-9a-fA-F]{{12}}|0x[0-9a-fA-F]{{6,}}|0\.\d{{8,}}"
    r"|[0-9a-f]{8,}(?![0-9A-Za-z])"
    r"|(?=[\w-]{0,40}[a-z][A-Z])(?=[\w-]{0,40}\d[A-Za-z])[\w-]{16,}"
    r"|(?i:pid|nonce|seed|(?:process|request|trace|run|correlation)[ _-]?id)\b[\"':= #]{1,4}[\w-]+)"
)
WORD = re.compile(r"\w+(?:[:./-]\w+)*|\W")
_KEY = re.compile(r"""["']([^"'\\\n]{1,80})\\?["'] ?:""")
_NUMBER = re.compile(r"(?<![\w:./-])\d+(?!\w|[:./-]\w)")


def _without_dates(text: str) -> str:
    return DATE.sub("\0", text)


def _without_times(text: str) -> str:
    return _without_dates(TIME.sub("\0", text))


def _without_random(text: str) -> str:
    return _without_dates(TIME.sub("\0", RANDOM.sub("\0", text)))


MASKS: dict[str, Callable[[str], str]] = {
    "date": _without_dates,
    "time": _without_times,
    "random": _without_random,
    "numbers": lambda text: _NUMBER.sub("0", text),
    "lines": lambda text: "\n".join(sorted(text.split("\n"))),
    "words": lambda text: "\0".join(sorted(WORD.findall(text))),
    "loose": lambda text: "\0".join(sorted(WORD.findall(_without_random(text)))),
    "keys": lambda text: "\0".join(_KEY.findall(text)),
}


@lru_cache(maxsize=2048)
def masked(name: str, text: str) -> str:
    """A digest of the text under one mask. Cached, as tools and system text come again with every request."""
    return digest(MASKS[name](text) if len(text) <= LONGEST_TEXT else text)
