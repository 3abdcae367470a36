"""Which project file an import means: relative paths, `tsconfig` paths, and the packages of a workspace."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from posixpath import dirname, join, normpath, splitext
from typing import Any

from .. import Resolver, Unreadable

_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs")
_SOURCE_OF = {".js": (".ts", ".tsx"), ".jsx": (".tsx",), ".mjs": (".mts",), ".cjs": (".cts",)}
_BUILD_FOLDER = re.compile(r"\A(?:\./)?(?:dist|build|lib|out)/(?:(?:esm|cjs|es|src)/)?")
_NOT_JSON = re.compile(r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?\*/', re.S)
_TRAILING_COMMA = re.compile(r'("(?:\\.|[^"\\\n])*")|,(?=\s*[}\]])')
_Mapping = dict[str, Any]


def resolver(root_name: str, paths: frozenset[str], read: Callable[[str], str | None]) -> Resolver:
    return _Modules(paths, read).resolve


class _Modules:
    def __init__(self, paths: frozenset[str], read: Callable[[str], str | None]) -> None:
        self._paths, self._read = paths, read
        self._settings = cache(self._load)
        self._options: dict[str, _Mapping] = {}

    def resolve(self, importer: str, module: str) -> str | None:
        candidates = self._candidates(dirname(importer), module.partition("?")[0])
        found = next(filter(None, map(self._file, candidates)), None)
        return None if found is None or found.endswith(".json") else found

    def _candidates(self, folder: str, module: str) -> Iterator[str]:
        if module.startswith("."):
            yield join(folder, module)
            return
        if config := self._nearest(folder, "tsconfig.json", "jsconfig.json"):
            options = self._compiler_options(config)
            base = str(options.get("baseUrl", options.get("pathsBase", "")))
            yield from (join(base, target) for target in _mapped(options.get("paths"), module))
            yield from [join(base, module)] if "baseUrl" in options else ()
        if module.startswith("#") and (manifest := self._nearest(folder, "package.json")):
            yield from _in_package(dirname(manifest), _mapped(self._settings(manifest).get("imports"), module))
        name = "/".join(module.split("/")[: 1 + module.startswith("@")])
        for manifest in self._manifests_of(name, folder):
            settings, rest = self._settings(manifest), f".{module.removeprefix(name)}"
            exports = settings.get("exports")
            targets = list(_mapped(exports, rest))
            if rest == ".":
                targets += _strings([targets or exports, *map(settings.get, ("source", "module", "main"))])
            yield from _in_package(dirname(manifest), iter([*targets, rest, f"src/{rest}"]))

    def _file(self, path: str) -> str | None:
        path = normpath(path)
        stem, suffix = splitext(path)
        spellings = (
            *(stem + source for source in _SOURCE_OF.get(suffix, ())),
            path,
            *(path + ending for ending in _SUFFIXES),
            *(normpath(f"{path}/index{ending}") for ending in _SUFFIXES),
        )
        return next((found for found in spellings if found in self._paths and ".d." not in found[-7:]), None)

    def _nearest(self, folder: str, *names: str) -> str | None:
        found = next((path for name in names if (path := join(folder, name)) in self._paths), None)
        return found or (self._nearest(dirname(folder), *names) if folder else None)

    @cached_property
    def _manifests(self) -> dict[str, list[str]]:
        """By every name in them. Only one that an import asks for is parsed, as templates hold broken ones."""
        found: dict[str, list[str]] = {}
        for path in sorted(self._paths):
            if f"/{path}".endswith("/package.json"):
                for name in re.findall(r'"name"\s*:\s*"([^"]+)"', (self._read(path) or "").replace("\0", "")):
                    found.setdefault(name, []).append(path)
        return found

    def _manifests_of(self, name: str, folder: str) -> list[str]:
        """The importer's own package first, where a project holds two of one name."""
        found = [path for path in self._manifests.get(name, ()) if self._settings(path).get("name") == name]
        return sorted(found, key=lambda path: not f"{folder}/".startswith(path.removesuffix("package.json")))

    def _compiler_options(self, config: str) -> _Mapping:
        """With `extends` followed, and folders given from the project's root."""
        if config not in self._options:
            settings, folder = self._settings(config), dirname(config)
            merged = self._options[config] = {}
            for parent in _strings(settings.get("extends")):
                if extended := self._extended(folder, parent):
                    merged.update(self._compiler_options(extended))
            own = settings.get("compilerOptions")
            if isinstance(own, dict) and "paths" in own:
                merged.update(paths=own["paths"], pathsBase=folder)
            if isinstance(own, dict) and isinstance(own.get("baseUrl"), str):
                merged["baseUrl"] = join(folder, own["baseUrl"].replace("\\", "/"))
            # A solution file, as Vite writes it, leaves the options to the files that it refers to.
            references = settings.get("references")
            for reference in _strings(references) if "paths" not in merged else ():
                if (referred := self._extended(folder, reference)) and dirname(referred) == folder:
                    merged.update(self._compiler_options(referred))
        return self._options[config]

    def _extended(self, folder: str, written: str) -> str | None:
        name = "/".join(written.split("/")[: 1 + written.startswith("@")])
        shared = (dirname(path) + written.removeprefix(name) for path in self._manifests.get(name, ()))
        stems = [join(folder, written.replace("\\", "/"))] if written.startswith(".") else shared
        spellings = (normpath(stem + ending) for stem in stems for ending in ("", ".json", "/tsconfig.json"))
        return next((path for path in spellings if path in self._paths), None)

    def _load(self, path: str) -> _Mapping:
        """JSON as `tsc` reads it, with comments and trailing commas."""
        text = self._read(path) or ""
        if "\0" in text:
            raise Unreadable(f"{path} holds NUL bytes, so it is binary or UTF-16; save it as UTF-8")
        for noise in (_NOT_JSON, _TRAILING_COMMA):
            text = noise.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
        try:
            settings = json.loads(text) if text.strip() else {}
        except json.JSONDecodeError as error:
            raise Unreadable(f"{path}, line {error.lineno}: {error.msg}") from None
        except RecursionError:
            raise Unreadable(f"{path} is nested too deep") from None
        return settings if isinstance(settings, dict) else {}


def _strings(value: object) -> list[str]:
    """The paths in a target, under whatever conditions."""
    if isinstance(value, dict):
        value = [inner for condition, inner in value.items() if not condition.startswith(".")]
    if isinstance(value, list):
        return [text for inner in value for text in _strings(inner)]
    return [value] if isinstance(value, str) else []


def _mapped(table: object, module: str) -> Iterator[str]:
    """The targets of the patterns that match, the most specific first."""
    if not isinstance(table, dict):
        return
    for pattern in sorted(table, key=lambda pattern: ("*" in pattern, -pattern.find("*"))):
        head, star, tail = pattern.partition("*")
        if module.startswith(head) and module.endswith(tail) if star else module == pattern:
            middle = module.removeprefix(head).removesuffix(tail)
            yield from (target.replace("\\", "/").replace("*", middle) for target in _strings(table[pattern]))


def _in_package(folder: str, targets: Iterator[str]) -> Iterator[str]:
    """A manifest names built files, which a checkout lacks, so their sources are tried first."""
    for target in targets:
        yield join(folder, _BUILD_FOLDER.sub("src/", re.sub(r"\.[cm]js\Z", ".js", target)))
        yield join(folder, target)
