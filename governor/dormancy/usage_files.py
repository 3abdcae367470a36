"""The committed usage files, one per ledger."""

from pathlib import Path

from prefixlint.core.errors import UsageError
from prefixlint.core.files import is_sidecar, replace_file
from prefixlint.core.findings import FileError

from . import documents
from .contribution import Contribution
from .places import USAGE_FOLDER


def path_of(contributor: str) -> str:
    return f"{USAGE_FOLDER}/{contributor}.json"


def read_all(root: Path) -> tuple[dict[str, Contribution], list[FileError]]:
    found, errors = {}, []
    for file in sorted((root / USAGE_FOLDER).glob("*.json")):
        if is_sidecar(file.name):
            continue
        name = path_of(file.stem)
        try:
            found[file.stem] = _read(root, name)
        except (UsageError, OSError) as error:
            errors.append(FileError(name, str(getattr(error, "strerror", None) or error).removeprefix(f"{name}: ")))
    return found, errors


def write(root: Path, contributor: str, contribution: Contribution) -> bool:
    """Return whether the file changed. What another clone of the same contributor wrote there is kept."""
    name = path_of(contributor)
    documents.require_inside(root, name)
    try:
        earlier = _read(root, name)
    except documents.NewerFormat:
        raise
    except (FileNotFoundError, UsageError):  # a merge conflict in this file is fixed by syncing
        earlier = None
    contribution = contribution.over(earlier)
    if contribution == earlier:
        return False
    replace_file(root / name, documents.encode(contribution))
    return True


def _read(root: Path, name: str) -> Contribution:
    documents.require_inside(root, name)
    return Contribution.parse(documents.read_limited(root / name, name), name)
