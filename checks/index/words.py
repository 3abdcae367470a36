"""Which files hold a word."""

from collections import defaultdict
from functools import cached_property
from typing import Generic, TypeVar

_File = TypeVar("_File")
_SCANS_WORTH_A_TABLE = 25


class WordIndex(Generic[_File]):
    """A run after a small edit asks for a few words, and scans for them. A longer run builds a table first."""

    def __init__(self, words: dict[_File, bytes]) -> None:
        self._words = words
        """Each file's words, with a space on both sides of each."""
        self._scanned: dict[str, list[_File]] = {}

    def files_with(self, word: str) -> list[_File]:
        if word not in self._scanned:
            if len(self._scanned) >= _SCANS_WORTH_A_TABLE:
                return self._table.get(word.encode(), [])
            needle = f" {word} ".encode()
            self._scanned[word] = [file for file, words in self._words.items() if needle in words]
        return self._scanned[word]

    @cached_property
    def _table(self) -> dict[bytes, list[_File]]:
        table = defaultdict(list)
        for file, words in self._words.items():
            for word in words.split():
                table[word].append(file)
        return table
