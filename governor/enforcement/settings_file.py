"""Change a client settings file together with our record of the change."""

import codecs
import hashlib
import json
import os
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout
from platformdirs import user_cache_dir

from prefixlint.core.errors import UsageError
from prefixlint.core.files import replace_file

from ..dormancy import documents
from ..dormancy.places import LOCAL_FOLDER
from ..dormancy.repository import is_ignored
from ..dormancy.sleep_record import VERSION, Edit, SleepRecord, read_record, record_path
from ..files.reader import Reader
from ..files.tree import Tree
from ..floor.claude.settings import read_client_settings
from . import json_text
from .exclusion import LOCAL_SETTINGS, exclude_local_settings

_NEW_FILE = "{}\n"
_BLANK = "\ufeff \t\r\n"
_LOCK_SECONDS = 20
_LISTS = ("disabledMcpjsonServers", "deniedMcpServers")


def settings_path(team: bool) -> str:
    return ".claude/settings.json" if team else LOCAL_SETTINGS


class SettingsFile:
    """Edits change `text` and `record` in memory, and `save` writes both."""

    def __init__(self, root: Path, team: bool) -> None:
        self.root, self.team, self.name = root, team, settings_path(team)
        if team:
            documents.require_inside(root, self.name)
        self._found = self._read()
        self._parsed: tuple[str | None, Any] = None, None
        self._found_record = read_record(root, team)
        self.record = read_record(root, team)
        # The two that the client reads. Neither codec drops a byte order mark, so it is written back.
        self._encoding = "utf-16-le" if (self._found or b"").startswith(codecs.BOM_UTF16_LE) else "utf-8"
        try:
            self.text = (self._found or b"").decode(self._encoding)
            self._first_text = self.text = self.text if self.text.strip(_BLANK) else self.text + _NEW_FILE
            fault = self._wrong_shape() or self._refused_by_client()
        except UnicodeDecodeError:
            fault = "not saved as UTF-8"
        except (ValueError, RecursionError) as error:
            fault = f"not valid JSON: {error}"
        if fault:
            raise UsageError(f"{self.name}: {fault}. It is left as it is.")

    def get(self, key: Sequence[str]) -> Any:
        if self._parsed[0] is not self.text:
            self._parsed = self.text, json.loads(self.text.removeprefix("\ufeff"), parse_constant=_refuse_constant)
        value = self._parsed[1]
        for name in key:
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def holds(self, edit: Edit) -> bool:
        value = self.get(edit.key)
        return edit.value in (value or ()) if edit.append else value == edit.value

    def make(self, edits: Mapping[str, Edit]) -> dict[str, Edit]:
        """Make one edit for each item id, and return the edits with the values that they replaced."""
        made = {
            item_id: edit if edit.append else msgspec.structs.replace(edit, previous=self.get(edit.key))
            for item_id, edit in edits.items()
        }
        for (container, is_list), group in _by_container(made.values()).items():
            if is_list:
                self.append(container, [edit.value for edit in group])
                continue
            self._provide(container, {})
            present = self.get(container)
            values = {edit.key[-1]: edit.value for edit in group}
            self.text = json_text.replace(self.text, container, {k: v for k, v in values.items() if k in present})
            self.text = json_text.add(self.text, container, [(k, v) for k, v in values.items() if k not in present])
        return made

    def undo(self, edits: Iterable[Edit]) -> None:
        """A value that somebody has changed since is theirs, and stays."""
        for (container, is_list), group in _by_container(filter(self.holds, edits)).items():
            if is_list:
                last = {json.dumps(value): index for index, value in enumerate(self.get(container))}
                self.remove(container, [last[json.dumps(edit.value)] for edit in group])
                continue
            previous = {edit.key[-1]: edit.previous for edit in group if edit.previous is not None}
            self.text = json_text.replace(self.text, container, previous)
            self.remove(container, [edit.key[-1] for edit in group if edit.previous is None])

    def append(self, key: tuple[str, ...], values: Sequence[Any]) -> None:
        self._provide(key, [])
        self.text = json_text.add(self.text, key, [(None, value) for value in values])

    def remove(self, container: json_text.Key, names: Sequence[str | int]) -> None:
        self.text = json_text.remove(self.text, container, names)

    def save(self) -> None:
        """At every moment the record covers our edits in the file, so whatever a kill leaves can be woken."""
        self._remove_drafts()
        self._remove_empty_containers()
        content = self._content()
        if content != self._found:
            self._require_writable()
            self._write_record(_union(self._found_record, self.record))
            try:
                self._write(content)
            except (UsageError, OSError):
                self._write_record(self._found_record)
                raise
        if not self.team and (self.record.asleep or self.record.overrides):
            exclude_local_settings(self.root)
        if content is None or self._is_blank(content):
            self.record.created, self.record.blank = [], False
        if content != self._found or self.record != self._found_record or self.record == SleepRecord(VERSION):
            self._write_record(self.record)

    def save_record(self) -> None:
        self._write_record(self.record)

    def _wrong_shape(self) -> str | None:
        if not isinstance(values := self.get(()), dict):
            return "expected a JSON object"
        hooks = values.get("hooks", {})
        if not isinstance(hooks, dict) or not all(isinstance(groups, list) for groups in hooks.values()):
            return "hooks must be an object of lists"
        return next((f"{key} must be a list" for key in _LISTS if not isinstance(values.get(key, []), list)), None)

    def _refused_by_client(self) -> str | None:
        """The client ignores all of a file with one bad value, so an edit there would only seem to work."""
        reader = Reader(Tree(self.root), frozenset(), not self.team)
        read_client_settings(reader, self.root)
        return next((error.message for error in reader.errors if error.path == self.name), None)

    def _provide(self, key: tuple[str, ...], empty: Any) -> None:
        if not key:
            return
        if self.get(key) is None:
            self._provide(key[:-1], {})
            self.text = json_text.add(self.text, key[:-1], [(key[-1], empty)])
            self.record.created = sorted({*self.record.created, key})

    def _remove_drafts(self) -> None:
        """Only a killed run leaves one."""
        for name in (self.name, record_path(self.team), f"{LOCAL_FOLDER}/.gitignore"):
            path = Path(os.path.realpath(self.root / name))
            for draft in list(path.parent.glob(f".{path.name}.*.tmp")):
                draft.unlink()

    def _remove_empty_containers(self) -> None:
        for key in sorted(filter(None, self.record.created), key=len, reverse=True):
            if self.get(key) in ({}, []):
                self.remove(key[:-1], key[-1:])
            if self.get(key) is None:
                self.record.created.remove(key)

    def _content(self) -> bytes | None:
        """Return None for no file."""
        if self.text == self._first_text:
            return self._found
        if self._found is None:
            self.record.created = sorted({*self.record.created, ()})
        elif self._is_blank(self._found):
            self.record.blank = True
        if self.get(()) == {} and () in self.record.created:
            return None
        if self.get(()) == {} and self.record.blank:
            return self.text.removesuffix(_NEW_FILE).encode(self._encoding)
        return self.text.encode(self._encoding)

    def _is_blank(self, content: bytes) -> bool:
        return not content.decode(self._encoding).strip(_BLANK)

    def _read(self) -> bytes | None:
        try:
            return documents.read_limited(self.root / self.name, self.name)
        except FileNotFoundError:
            return None

    def _require_writable(self) -> None:
        """Replacing a file ignores its own permissions, and so does root."""
        path = self.root / self.name
        for place in filter(Path.exists, (path, path.parent)):
            if not (os.access(place, os.W_OK) and place.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP)):
                what = "it" if place == path else "its folder"
                raise UsageError(f"{self.name}: {what} is read-only. It is left as it is.")

    def _require_unchanged(self) -> None:
        if self._read() != self._found:
            raise UsageError(f"{self.name}: another program changed it, so it is left as it is. Run the command again.")

    def _write(self, content: bytes | None) -> None:
        if content is None:
            self._require_unchanged()
            _delete(Path(os.path.realpath(self.root / self.name)))
        else:
            replace_file(self.root / self.name, content, self._require_unchanged)

    def _write_record(self, record: SleepRecord) -> None:
        path, ignore = self.root / record_path(self.team), self.root / LOCAL_FOLDER / ".gitignore"
        if record == SleepRecord(VERSION):
            path.unlink(missing_ok=True)
            _delete(path if self.team else ignore)
            with suppress(OSError):
                (self.root / LOCAL_FOLDER).parent.rmdir()
            return
        if not self.team and not ignore.exists():
            replace_file(ignore, b"*\n")
        replace_file(path, documents.encode(record))


@contextmanager
def exclusive(root: Path) -> Iterator[None]:
    """Two sessions can end at once. The lock lies outside the project, to leave no file there."""
    folder = Path(os.environ.get("PREFIXLINT_CACHE_DIR") or user_cache_dir("prefixlint"), "locks")
    lock = FileLock(folder / hashlib.sha256(os.fsencode(root)).hexdigest()[:16])
    try:
        lock.acquire(_LOCK_SECONDS)
    except Timeout:
        raise UsageError("another prefixlint is changing this project's settings; try again") from None
    except OSError:  # with a read-only cache, the check for a changed file still guards the write
        pass
    try:
        yield
    finally:
        lock.release()


def require_shareable(root: Path) -> None:
    """A team's sleep reaches the team only through git, and only a committed record lets them wake it."""
    if ignored := [name for name in (settings_path(True), record_path(True)) if is_ignored(root / name)]:
        raise UsageError(
            f"git ignores {' and '.join(ignored)}, so this change would never reach your teammates or CI. "
            "Nothing was changed. Fix .gitignore (`git check-ignore -v FILE` shows the line), or leave out --team."
        )


def _by_container(edits: Iterable[Edit]) -> dict[tuple[tuple[str, ...], bool], list[Edit]]:
    """Group edits by the key of the object or list that they change, and by whether it is a list."""
    groups: dict[tuple[tuple[str, ...], bool], list[Edit]] = {}
    for edit in edits:
        groups.setdefault((edit.key if edit.append else edit.key[:-1], edit.append), []).append(edit)
    return groups


def _union(old: SleepRecord, new: SleepRecord) -> SleepRecord:
    created = sorted({*old.created, *new.created})
    asleep, overrides = old.asleep | new.asleep, old.overrides | new.overrides
    return SleepRecord(VERSION, asleep, overrides, old.woken | new.woken, created, old.blank or new.blank)


def _delete(path: Path) -> None:
    path.unlink(missing_ok=True)
    with suppress(OSError):
        path.parent.rmdir()


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")
