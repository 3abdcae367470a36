"""The entries that an index run starts from. A damaged lock file must not cost those that cannot be measured here."""

from pathlib import Path

from prefixlint.core.git import ask_git

from ..files.reader import Reader
from ..floor.measure import read_lock
from ..lock import LOCK_PATH, Lock, salvage_lock


def stored_lock(reader: Reader, path: Path) -> Lock | None:
    """Of a damaged file, return both sides of its merge conflict and what git last held. None if there is nothing."""
    own = reader.apart()
    lock = read_lock(own, path)
    if not own.errors:
        return lock
    refs = ("HEAD", "MERGE_HEAD") if path == reader.root / LOCK_PATH else ()
    committed = (ask_git(reader.root, "cat-file", "blob", f"{ref}:./{LOCK_PATH}") or "" for ref in refs)
    return salvage_lock(own.data(path) or b"", *(text.encode(errors="replace") for text in committed))
