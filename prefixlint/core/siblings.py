"""Load our own `checks` and `governor`, whatever else on `sys.path` has those common names."""

import os
import sys
from importlib.machinery import PathFinder
from types import ModuleType

_INSTALL_DIRECTORY = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))


class _OwnPackagesFirst:
    @staticmethod
    def find_spec(name: str, path: object = None, target: ModuleType | None = None):  # type: ignore[no-untyped-def]
        return PathFinder.find_spec(name, [_INSTALL_DIRECTORY]) if name in ("checks", "governor") else None


def claim_names() -> None:
    """Make both names mean our packages. Only for a process that is ours."""
    if _OwnPackagesFirst not in sys.meta_path:
        sys.meta_path.insert(0, _OwnPackagesFirst)


def import_privately(module: str) -> ModuleType:
    """Import a module such as `governor.policy` under a private name, leaving a host program's own names alone."""
    from importlib import import_module, util

    package, _, rest = module.partition(".")
    alias = f"prefixlint._{package}"
    if alias not in sys.modules:
        spec = util.spec_from_file_location(alias, os.path.join(_INSTALL_DIRECTORY, package, "__init__.py"))
        assert spec is not None
        sys.modules[alias] = util.module_from_spec(spec)
    return import_module(f"{alias}.{rest}")
