"""The lock file after a run: new entries in, orphans out, and all else as it was."""

from collections.abc import Iterable
from typing import Any, get_args

from prefixlint.core.files import replace_file

from ..dormancy.documents import require_inside
from ..floor.survey import FOLDER_SEPARATOR, IndexTable
from ..lock import LOCK_PATH, Lock, encode_lock
from .manifests import manifest_entry
from .plan import Plan, Result


def save(plan: Plan, lock: Lock) -> bool:
    """Return whether the file changed."""
    data, root = encode_lock(lock), plan.floor.survey.reader.root
    if plan.path == root / LOCK_PATH:
        require_inside(root, LOCK_PATH)
    stored = plan.path.read_bytes().replace(b"\r\n", b"\n") if plan.path.is_file() else encode_lock(Lock())
    if stored == data:
        return False
    replace_file(plan.path, data)
    return True


def updated_lock(plan: Plan, results: Iterable[Result]) -> Lock:
    stored = plan.lock or Lock()
    tables: dict[str, dict[str, Any]] = {table: dict(getattr(stored, table)) for table in get_args(IndexTable)}
    # What an unreadable file declares is unknown, so nothing is called an orphan.
    if plan.is_whole and not [
        error for floor in plan.floors for error in floor.errors if not error.path.endswith(".lock.json")
    ]:
        for table, key in _orphans(plan, stored):
            del tables[table][key]
    for probe, entries, *_ in results:
        if probe.table == "manifests" and entries:  # a URL may now serve other ids
            tables["manifests"] = {
                key: old for key, old in tables["manifests"].items() if old.settings != probe.settings
            }
        tables[probe.table] |= entries
    tables["manifests"] |= {s.manifest.id: manifest_entry(s.manifest) for s in plan.manifests if s.manifest}
    return Lock(**tables)


def _orphans(plan: Plan, stored: Lock) -> list[tuple[str, str]]:
    """Return the entries of this start folder that nothing declares any more."""
    survey, sources = plan.floor.survey, [source for floor in plan.floors for source in floor.sources]
    declared: set[tuple[str, str]] = {(probe.table, probe.key) for source in sources for probe in source.probes}
    declared |= {("manifests", source.manifest.id) for source in sources if source.manifest}
    parts = (part.removeprefix("mcp:") for source in sources for part in source.item.parts)
    declared |= {("servers", survey.index_key(part, survey.start)) for part in parts}
    folder = survey.index_key("", survey.start).removesuffix(FOLDER_SEPARATOR)
    keys = ((table, key) for table in get_args(IndexTable) for key in getattr(stored, table))
    is_own = {"manifests": True, "documents": False}  # a document's key does not show which folder declares it
    own = ((table, key) for table, key in keys if is_own.get(table, key.rpartition(FOLDER_SEPARATOR)[0] == folder))
    return [entry for entry in own if entry not in declared]
