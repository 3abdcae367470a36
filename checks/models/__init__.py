"""What libraries do, held as data: one YAML file per library."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from .schema import Message, ModelFile, Patterns, Sink, Source, listed

_T = TypeVar("_T")
_ALSO_CLEARS = {"time": "date", "order": "key-order"}


@cache
def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[- ]", "_", name).lower().strip("_#$")


@cache
def shipped() -> list[ModelFile]:
    return [
        msgspec.yaml.decode(path.read_bytes(), type=ModelFile) for path in sorted(Path(__file__).parent.glob("*.yaml"))
    ]


class Table(Generic[_T]):
    """Entries by name pattern. An exact pattern outranks one with a wildcard."""

    def __init__(self, entries: Iterable[tuple[Patterns, _T]]) -> None:
        self.patterns = [(pattern, entry) for patterns, entry in entries for pattern in listed(patterns)]
        self._by_last: dict[str, list[tuple[str, _T]]] = {}
        for pattern, entry in self.patterns:
            last = pattern.rpartition(".")[2]
            self._by_last.setdefault("*" if "*" in last else last, []).append((pattern, entry))
        self._found: dict[str, list[tuple[str, _T]]] = {}

    def matches(self, name: str) -> list[tuple[str, _T]]:
        if name not in self._found:
            candidates = [*self._by_last.get(name.rpartition(".")[2], ()), *self._by_last.get("*", ())]
            found = [(pattern, entry) for pattern, entry in candidates if fnmatchcase(name, pattern)]
            self._found[name] = sorted(found, key=lambda match: ("*" in match[0], -len(match[0])))
        return self._found[name]

    def libraries_of(self, method: str) -> list[str]:
        """The libraries whose objects have a method of this name."""
        patterns = (pattern for pattern, _ in self._by_last.get(method, ()))
        return [pattern.partition(".")[0] for pattern in patterns if pattern.count(".") > 1 and pattern[0] != "*"]

    def has_last_name(self, name: str) -> bool:
        return name in self._by_last

    def first(self, name: str) -> _T | None:
        found = self.matches(name)
        return found[0][1] if found else None


def _by_any_prefix(patterns: Patterns) -> list[str]:
    """A user names a function as they import it, whatever folder it lies under."""
    return [spelled for pattern in listed(patterns) for spelled in (pattern, f"*.{pattern}")]


class Models:
    """The models for one language."""

    def __init__(self, files: list[ModelFile], own: ModelFile | None = None) -> None:
        self.own: Models | None = None
        if own and (own.sources or own.sinks or own.sanitizers):
            widened = {
                group: [
                    msgspec.structs.replace(entry, call=_by_any_prefix(entry.call)) for entry in getattr(own, group)
                ]
                for group in ("sources", "sinks", "sanitizers")
            }
            widened["sinks"] = [
                msgspec.structs.replace(sink, decorator=_by_any_prefix(sink.decorator)) for sink in widened["sinks"]
            ]
            files = [msgspec.structs.replace(own, **widened), *files]
            self.own = Models(files[:1])
        sources = [source for file in files for source in file.sources]
        sinks = [sink for file in files for sink in file.sinks]
        self.sinks: Table[Sink] = Table((sink.call, sink) for sink in sinks)
        self.decorators: Table[Sink] = Table((sink.decorator, sink) for sink in sinks)
        self.messages: Table[Message] = Table((message.call, message) for file in files for message in file.messages)
        self.replies = Table((file.replies, True) for file in files)
        self.entry_points = Table((file.entry_points, True) for file in files)
        self.hooks = {event: hook for file in files for hook in file.hooks for event in listed(hook.event)}
        self.takes_options = any(file.takes_options for file in files)
        self.prints_addresses = any(file.prints_addresses for file in files)
        self.vocabulary = {name: re.compile(words, re.X) for file in files for name, words in file.vocabulary.items()}
        self._sources = Table((source.call, source) for source in sources)
        self._names = [(re.compile(source.name, re.X), source.kind) for source in sources if source.name]
        self._sanitizers = Table(
            (entry.call, frozenset([*entry.clears, *filter(None, map(_ALSO_CLEARS.get, entry.clears))]))
            for file in files
            for entry in file.sanitizers
        )
        self._behaviours = Table((names, kind) for file in files for kind, names in file.behaviours.items())
        self._behaving: dict[str, list[str]] = {}
        for pattern, kind in self._behaviours.patterns:
            self._behaving.setdefault(kind, []).append(pattern.rpartition(".")[2])
        self._types = {name: kind for file in files for kind, names in file.types.items() for name in names}
        self._said: dict[str, dict[str, bool]] = {topic: {} for topic in self.vocabulary}
        self._named: dict[tuple[str, str], str | None] = {}

    @staticmethod
    def of(language: str, own: ModelFile | None = None) -> "Models":
        return Models([file for file in shipped() if file.language in (language, "any")], own)

    def source(self, name: str) -> Source | None:
        return self._sources.first(name)

    def sources(self, name: str) -> list[Source]:
        """A call that runs a program has one for each command."""
        found = [source for _, source in self._sources.matches(name)]
        return [source for source in found if source.command] if found and found[0].command else found[:1]

    def sanitizer(self, name: str) -> frozenset[str] | None:
        """The kinds that a call clears, where empty means all; None if it is no sanitizer."""
        return self._sanitizers.first(name)

    def message(self, name: str) -> Message | None:
        return self.messages.first(f"?.{name}")

    def behaviour(self, name: str, *, as_method: bool = True) -> str | None:
        """`*.name` describes a method of any value, not a function of some module."""
        if not (found := self._behaviours.matches(name)):
            return None
        return next((kind for pattern, kind in found if as_method or pattern != f"*.{name.rpartition('.')[2]}"), None)

    def names_behaving(self, *kinds: str) -> list[str]:
        """The last names of the functions and methods that have one of these behaviours."""
        return [name for kind in kinds for name in self._behaving.get(kind, ())]

    def type_kind(self, name: str) -> str | None:
        return self._types.get(name)

    def says(self, topic: str, name: str) -> bool:
        """Whether a name, in any casing, is in the vocabulary of a topic."""
        said = self._said[topic]
        if (answer := said.get(name)) is None:
            answer = said[name] = len(name) < 100 and self.vocabulary[topic].fullmatch(snake_case(name)) is not None
        return answer

    def named_source(self, name: str, owner: str = "") -> str | None:
        if name.isupper():  # a constant, such as a role
            return None
        if (name, owner) not in self._named:
            spellings = [snake_case(name), *([f"{snake_case(owner)}.{snake_case(name)}"] if owner else [])]
            kinds = (kind for pattern, kind in self._names if any(map(pattern.fullmatch, spellings)))
            self._named[name, owner] = next(kinds, None)
        return self._named[name, owner]
