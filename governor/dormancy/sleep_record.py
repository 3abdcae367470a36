"""What we changed in a settings file and why, so that reports can say it and a wake can undo it."""

import datetime
import shlex
from pathlib import Path

import msgspec

from . import documents
from .places import LOCAL_RECORD, TEAM_RECORD

VERSION = 1
_TABLES = (("enabledPlugins",), ("skillOverrides",))
_LISTS = (("permissions", "deny"), ("disabledMcpjsonServers",), ("deniedMcpServers",))


class Edit(msgspec.Struct, frozen=True, omit_defaults=True):
    """A key set to a value, or with `append` a value added to the list at that key."""

    key: tuple[str, ...]
    value: bool | str | dict[str, str]
    append: bool = False
    previous: bool | str | None = None

    def __post_init__(self) -> None:
        """The team's record comes with the repository, and must not make a wake write to any other setting."""
        if not (self.key in _LISTS if self.append else self.key[:-1] in _TABLES):
            raise ValueError(f"{'.'.join(self.key)!r} is not a setting that puts an item to sleep")


class Sleep(msgspec.Struct, frozen=True, omit_defaults=True):
    date: datetime.date
    reason: str
    edit: Edit
    commands: tuple[str, ...] = ()
    """What a user might type to reach it. One that ends in `:` or `__` is a prefix."""
    untold: bool = False
    """The hook did it as a session ended, and the user has yet to hear of it."""


class SleepRecord(msgspec.Struct, omit_defaults=True):
    version: int
    asleep: dict[str, Sleep] = {}
    overrides: dict[str, Edit] = {}
    """Personal wakes of what the team put to sleep."""
    woken: dict[str, datetime.date] = {}
    """Team wakes, which reset the idle time for everybody."""
    created: list[tuple[str, ...]] = []
    """Objects and lists that we added, to remove once they are empty. The empty key is the file itself."""
    blank: bool = False
    """Whether the file was there, but held nothing."""


def record_path(team: bool) -> str:
    return TEAM_RECORD if team else LOCAL_RECORD


def read_record(root: Path, team: bool) -> SleepRecord:
    name = record_path(team)
    documents.require_inside(root, name)
    try:
        return documents.decode(documents.read_limited(root / name, name), SleepRecord, VERSION, name)
    except (FileNotFoundError, NotADirectoryError):
        return SleepRecord(VERSION)


def command_for(verb: str, item_id: str) -> str:
    """Return a command line that is safe to paste, whatever the id holds."""
    return f"prefixlint governor {verb} {shlex.quote(item_id)}"
