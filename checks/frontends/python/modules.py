"""Which project file an import means."""

import sys
from collections import defaultdict
from collections.abc import Callable
from posixpath import dirname

from prefixlint.core.files import nearest_path

from .. import Resolver


def resolver(root_name: str, paths: frozenset[str], read: Callable[[str], str | None]) -> Resolver:
    by_last_name: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for path in sorted(paths, reverse=True):
        if path.endswith(".py"):
            stem = f"/{path[:-3]}".removesuffix("/__init__")
            by_last_name[stem.rpartition("/")[2]].append((stem, path))

    def at(stem: str) -> str | None:
        return next((path for path in (f"{stem}/__init__.py"[1:], f"{stem}.py"[1:]) if path in paths), None)

    def is_import_root(folder: str, importer: str, module: str, path: str) -> bool:
        if f"{folder}/__init__.py"[1:] in paths:
            return not folder
        # A lone `openai.py` in some far folder is not what `import openai` means.
        is_specific = "." in module or path.endswith("__init__.py")
        return is_specific or f"/{importer}".startswith(f"{folder}/") or folder.endswith(("/src", "/lib"))

    def resolve(importer: str, module: str) -> str | None:
        name = module.lstrip(".")
        tail = "".join(f"/{part}" for part in name.split(".") if part)
        if name != module:
            folder = f"/{importer}"
            for _ in range(len(module) - len(name)):
                folder = dirname(folder)
            return at(folder.rstrip("/") + tail)
        if name.partition(".")[0] in sys.stdlib_module_names:
            return None
        found = [
            path
            for stem, path in by_last_name.get(name.rpartition(".")[2], ())
            if stem.endswith(tail)
            and path != importer
            and is_import_root(stem.removesuffix(tail), importer, name, path)
        ]
        if not found and name.partition(".")[0] == root_name:  # the root is itself the package
            return at(tail.removeprefix(f"/{root_name}"))
        return nearest_path(found, importer)

    return resolve
