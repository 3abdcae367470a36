"""The user's files."""

import os
import shutil
from collections.abc import Callable, Iterable
from operator import attrgetter
from pathlib import Path

from prefixlint.core.prefixes import common_length


def cache_directory() -> Path:
    """Where prefixlint keeps results that it can work out again."""
    if chosen := os.environ.get("PREFIXLINT_CACHE_DIR"):
        return Path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("prefixlint")


def is_sidecar(name: str) -> bool:
    """macOS keeps the attributes of `x.py` in a binary `._x.py`, in archives and on foreign disks."""
    return name.startswith("._")


def files_below(directory: Path, *endings: str) -> list[Path]:
    found: list[Path] = []
    for folder, _, names in os.walk(directory):
        wanted = [name for name in names if name.endswith(endings) and not is_sidecar(name)]
        found += map(Path(folder).joinpath, wanted) if wanted else ()
    return sorted(found, key=attrgetter("parts"))


def nearest_path(paths: Iterable[str], origin: str) -> str | None:
    """The first of the paths that start most like `origin`."""
    return max(paths, key=lambda path: common_length(path, origin), default=None)


def replace_file(path: Path, content: bytes, last_check: Callable[[], None] = lambda: None) -> None:
    """Write so that a kill or a full disk leaves the old content or the new. A link stays one, and the mode is kept."""
    path = Path(os.path.realpath(path))
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        last_check()
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
