"""Whether a section is about one folder or one file type, going by its heading and by the paths that it names."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from ..files.tree import Tree
from .outline import Document, Section

_LANGUAGES = {
    "python": ("py",),
    "typescript": ("ts", "tsx"),
    "javascript": ("js", "jsx", "mjs"),
    "react": ("tsx", "jsx"),
    "vue": ("vue",),
    "svelte": ("svelte",),
    "go": ("go",),
    "rust": ("rs",),
    "ruby": ("rb",),
    "java": ("java",),
    "kotlin": ("kt",),
    "swift": ("swift",),
    "c++": ("cpp", "cc", "h", "hpp"),
    "c#": ("cs",),
    "php": ("php",),
    "sql": ("sql",),
    "css": ("css", "scss"),
    "terraform": ("tf",),
    "protobuf": ("proto",),
}
_CODE = {suffix for suffixes in _LANGUAGES.values() for suffix in suffixes}
_EDITED = _CODE | {"c", "sh", "html", "md", "mdx", "rst", "yml", "yaml", "toml"}
_FILLER = re.compile(
    r"the|and|for|in|of|with|working|writing|code|coding|style|convention|rule|guideline|guide|standard|note|pattern"
    r"|specific|best|practice|file|folder|directory|package|module|app|src|lib|development"
)
_SYNONYMS = {"web": "frontend", "db": "database", "documentation": "doc", "infra": "infrastructure"}
# A map of the project tells the reader which folder to open, so it is needed before any folder is open.
_MAP = re.compile(r"structure|layout|overview|index|map\b|see also|further reading|getting started|quick ?start", re.I)
_SUPPORTING = re.compile(r"(?:^|/)(?:tests?|specs?|__tests__|examples?|docs?)/|[._](?:test|spec)\.")
_PATH = re.compile(r"(?<![\w./@:-])(?:\./)?(\.?[\w-][\w.-]*(?:/[\w.-]+)*)(/?)")
_SUFFIX_GLOB = re.compile(r"(?<![\w/-])(?:\*\*/)?\*\.(\w+)")
_SCOPE_CUE = re.compile(
    r"\b(?:when|before|while) (?:you (?:are )?)?(?:work|edit|chang|writ|touch|modif)\w*|\bappl(?:y|ies)\b"
    r"|\b(?:files|code|everything|anything) (?:in|under)\b",
    re.IGNORECASE,
)
_MOST_OF_THE_CODE = 0.5
"""A rule for a larger share of the code would load in nearly every session anyway."""


class Topic(NamedTuple):
    folder: str = ""
    suffixes: tuple[str, ...] = ()

    @property
    def globs(self) -> list[str]:
        return [f"{self.folder}/**"] if self.folder else [f"**/*.{suffix}" for suffix in self.suffixes]

    def __str__(self) -> str:
        return f"{self.folder}/" if self.folder else " and ".join(f"*.{suffix}" for suffix in self.suffixes) + " files"


class Topics:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def of(self, document: Document, section: Section) -> Topic | None:
        if _MAP.search(section.plain_title):
            return None
        # A first line such as "When you edit `web/`" states the scope as clearly as a heading does.
        opening = document.lines[section.blocks[0].span.first - 1].partition(". ")[0] if section.blocks else ""
        stated = f"{section.title} {opening if _SCOPE_CUE.search(opening) else ''}"
        named = self._mentions(document, document.text(section.span))
        return self._folder(document, section, stated, named) or self._file_type(document, section, stated, named)

    def _folder(self, document: Document, section: Section, stated: str, named: list[str]) -> Topic | None:
        # Links to further reading say nothing about where the rules apply.
        named = [path for path in named if not path.endswith((".md", ".mdx"))]
        inside = Counter(folder for path in named for folder in self._folders_of(path))
        words, in_heading = _words(section.plain_title), set(self._mentions(document, stated))
        passages = [self._mentions(document, document.text(s)) for b in section.all_blocks for s in b.items or [b.span]]

        def is_about(folder: str) -> bool:
            share, name = inside[folder] / len(named), _words(posixpath.basename(folder))
            if in_heading:
                return in_heading == {folder} and share >= 0.5
            if name and name <= words and 2 * len(name) >= len(words):
                return share >= 0.7 and self._is_main_of_its_name(folder)
            # A rule for all code can name its helpers' files too, but not in nearly every paragraph.
            naming = sum(any(folder in self._folders_of(path) for path in paths) for paths in passages)
            return share == 1 and naming >= 3 and naming >= 0.8 * len(passages)

        found = sorted(filter(is_about, inside), key=len)
        if not named and len(same := self._by_words.get(frozenset(words), [])) == 1:
            found = list(filter(self._is_main_of_its_name, same))
        folder, home = found[-1] if found else "", _home_of(document.path)
        if not folder or folder.startswith(".") or not folder.startswith(posixpath.join(home, "")):
            return None
        is_small = self._share(home, lambda path: path.startswith(f"{folder}/")) <= _MOST_OF_THE_CODE
        # An agent seldom opens a folder of images or data, so a rule for one would not load.
        suffixes = {path.rpartition(".")[2] for path in self._files if path.startswith(f"{folder}/")}
        return Topic(folder) if is_small and suffixes & _EDITED else None

    def _is_main_of_its_name(self, folder: str) -> bool:
        """A section on tests is not about `api/tests/` if there is a `web/tests/` too."""
        name = f"/{posixpath.basename(folder)}/"
        same = [path for path in self._files if name in f"/{path}"]
        is_supporting = _SUPPORTING.search(f"{folder}/")
        rivals = [path for path in same if is_supporting or not _SUPPORTING.search(path)]
        return sum(path.startswith(f"{folder}/") for path in rivals) >= (1 if is_supporting else 0.7) * len(rivals)

    def _file_type(self, document: Document, section: Section, stated: str, named: list[str]) -> Topic | None:
        words = _words(section.plain_title)
        languages = [language for language in _LANGUAGES if _words(language) <= words]
        is_only_languages = words == {word for language in languages for word in _words(language)}
        suffixes = _SUFFIX_GLOB.findall(stated) or [
            suffix for language in languages for suffix in _LANGUAGES[language] if is_only_languages
        ]
        present = tuple(suffix for suffix in dict.fromkeys(suffixes) if suffix in self._suffixes)
        if not present:
            return None
        share = self._share(_home_of(document.path), lambda path: path.rpartition(".")[2] in present)
        strays = {path for path in named if path not in self._folders and path.rpartition(".")[2] not in present}
        return Topic(suffixes=present) if share <= _MOST_OF_THE_CODE and len(strays) < 4 else None

    def _mentions(self, document: Document, text: str) -> list[str]:
        """Return the project's files and folders that the text names. A path may leave out its first folders."""
        found: list[str] = []
        for name, slash in _PATH.findall(text):
            name = name.rstrip(".")
            if not (slash or "/" in name or "." in name[1:]):
                continue
            exact = [path for path in (posixpath.join(_home_of(document.path), name), name) if path in self._paths]
            endings = [path for path in self._by_name.get(posixpath.basename(name), ()) if path.endswith(f"/{name}")]
            if exact or len(endings) == 1:
                found += (exact or endings)[:1]
            elif (parent := posixpath.dirname(name)) in self._folders:  # a file that is given as an example
                found.append(parent)
        return found

    def _folders_of(self, path: str) -> list[str]:
        parts = path.split("/")
        return ["/".join(parts[:depth]) for depth in range(1, len(parts) + (path in self._folders))]

    def _share(self, home: str, is_covered: Callable[[str], bool]) -> float:
        """Return the covered share of the code that an instruction file is for. Of a few files, that means nothing."""
        code = [path for path in self._code if not home or path.startswith(f"{home}/")]
        return sum(map(is_covered, code)) / len(code) if len(code) >= 10 else 0

    @cached_property
    def _files(self) -> list[str]:
        return self._tree.listing()

    @cached_property
    def _code(self) -> list[str]:
        return [path for path in self._files if path.rpartition(".")[2] in _CODE and not _SUPPORTING.search(path)]

    @cached_property
    def _suffixes(self) -> set[str]:
        return {path.rpartition(".")[2] for path in self._files}

    @cached_property
    def _folders(self) -> set[str]:
        parents = {posixpath.dirname(path) for path in self._files} - {""}
        return {
            "/".join(parts[: depth + 1]) for p in parents for parts in [p.split("/")] for depth in range(len(parts))
        }

    @cached_property
    def _paths(self) -> set[str]:
        return {*self._files, *self._folders}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self._paths:
            paths.setdefault(posixpath.basename(path), []).append(path)
        return paths

    @cached_property
    def _by_words(self) -> dict[frozenset[str], list[str]]:
        """The folders near the root, by the words of their names."""
        folders: dict[frozenset[str], list[str]] = {}
        for folder in self._folders:
            if folder.count("/") <= 1 and (words := _words(posixpath.basename(folder))):
                folders.setdefault(frozenset(words), []).append(folder)
        return folders


def _home_of(path: str) -> str:
    """Return the folder that an instruction file is about. `api/.claude/rules/a.md` is about `api`."""
    return f"/{posixpath.dirname(path)}".partition("/.")[0].lstrip("/")


def _words(text: str) -> set[str]:
    singulars = (re.sub(r"(?<=\w\w[^s])s$", "", word) for word in re.findall(r"[a-z0-9+#]+", text.lower()))
    return {_SYNONYMS.get(word, word) for word in singulars if not _FILLER.fullmatch(word)}
