"""What a plugin's folder brings."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...files.documents import mapping, sequence, strings
from ...files.front_matter import Page, parse_page
from ...files.reader import join
from ..survey import Piece
from .agents import agent_entry
from .hooks import Hook, start_hooks
from .marketplaces import Location
from .servers import Server, servers_in
from .skills import PLUGIN_MANIFEST, Skill, commands_in, listing_entry, skills_in
from .styles import Style, styles_in
from .survey import ClaudeSurvey


@dataclass
class Contents:
    version: str = ""
    parts: list[str] = field(default_factory=list)
    listed: list[Piece] = field(default_factory=list)
    styles: list[Style] = field(default_factory=list)
    servers: list[Server] = field(default_factory=list)
    hooks: list[Hook] = field(default_factory=list)


def read_contents(survey: ClaudeSurvey, location: Location, default_name: str) -> Contents:
    reader, path = location.reader, location.folder / PLUGIN_MANIFEST
    manifest = reader.json_object(path) if reader.file(path) else {}
    if manifest is None:  # the client refuses a plugin whose manifest it cannot read
        return Contents()
    if not all(name.endswith(".md") for name in strings(manifest.get("agents"))):
        reader.remark(path, 'not counted: the client refuses a plugin whose "agents" are not all .md files')
        return Contents()
    name = next(iter(strings(manifest.get("name"))), default_name)
    return _Plugin(survey, location, manifest, name).contents()


@dataclass
class _Plugin:
    survey: ClaudeSurvey
    location: Location
    manifest: dict[str, Any]
    name: str

    def contents(self) -> Contents:
        reader = self.location.reader
        contents = Contents(next(iter(strings(self.manifest.get("version"))), ""))
        for skill in (*self._commands(), *self._skills()):
            self._add_skill(contents, skill)
        for agent in {piece.part: piece for piece in self._agents()}.values():
            contents.parts.append(agent.part)
            contents.listed.append(agent)
        style_files = [file for path in self._paths("outputStyles", "output-styles") for file in self._files(path)]
        contents.styles = list(styles_in(self.survey, reader, style_files, f"{self.name}:"))
        for path, table in self._tables("mcpServers", ".mcp.json"):
            contents.servers += servers_in(reader, path, table.get("mcpServers", table), f"plugin:{self.name}:")
        contents.servers = list({server.name: server for server in contents.servers}.values())
        contents.parts += [f"mcp:{server.name}" for server in contents.servers]
        hooks = start_hooks(reader, self._hook_tables())
        contents.hooks = [hook._replace(name=f"plugin:{self.name}:{hook.name}") for hook in hooks]
        return contents

    def _add_skill(self, contents: Contents, skill: Skill) -> None:
        alias = skill.page.text("name").removeprefix(f"{self.name}:")
        names = dict.fromkeys(f"{self.name}:{name}" for name in (skill.name, alias) if name)
        contents.parts += [part for name in names if (part := f"{skill.kind}:{name}") not in contents.parts]
        full_name, *aliases = names
        is_taken = any(piece.part.partition(":")[2] == full_name for piece in contents.listed)
        if not is_taken and (skill.page.text("description").strip() or skill.page.fields.get("when_to_use")):
            contents.listed += listing_entry(self.survey, skill._replace(name=full_name, alias="".join(aliases)))

    def _paths(self, key: str, default: str, *, keep_default: bool = False) -> list[Path]:
        """The manifest's paths replace the default folder. The marketplace's add to it."""
        own, added = strings(self.manifest.get(key)), strings(self.location.listing.get(key))
        names = [default] if keep_default or not self.manifest.get(key) else []
        paths = dict.fromkeys(join(self.location.folder, name) for name in (*names, *own, *added))
        return [path for path in paths if path.is_relative_to(self.location.folder)]

    def _files(self, path: Path) -> list[Path]:
        reader = self.location.reader
        return [path] if reader.file(path) else reader.markdown_files(path)

    def _skills(self) -> Iterator[Skill]:
        reader, folder = self.location.reader, self.location.folder
        paths = self._paths("skills", "skills", keep_default=True)
        # Plugins that share their marketplace's folder each take only the skills that they name.
        if self.location.is_marketplace_root and strings(self.location.listing.get("skills")):
            named = {join(folder, name) for name in strings(self.location.listing["skills"])}
            paths = [path for path in paths if path in named]
        elif paths == [folder / "skills"] and not reader.folder(paths[0]):
            paths = [folder] if reader.file(folder / "SKILL.md") else []
        for path in paths:
            if page := reader.page(path / "SKILL.md"):
                yield Skill("skill", page.text("name") or path.name, path / "SKILL.md", page)
            else:
                yield from skills_in(reader, path)

    def _commands(self) -> Iterator[Skill]:
        reader, folder = self.location.reader, self.location.folder
        for path in self._paths("commands", "commands"):
            if page := reader.page(path):
                yield Skill("command", path.stem, path, page)
            else:
                yield from commands_in(reader, path, in_plugin=True)
        for name, entry in (
            mapping(self.manifest.get("commands")) | mapping(self.location.listing.get("commands"))
        ).items():
            yield Skill("command", name, folder / PLUGIN_MANIFEST, self._described_command(mapping(entry)))

    def _described_command(self, entry: dict[str, Any]) -> Page:
        reader, folder = self.location.reader, self.location.folder
        pages = (reader.page(join(folder, source)) for source in strings(entry.get("source")))
        content = "".join(strings(entry.get("content")))
        page = next(pages, None) or reader.attempt(folder / PLUGIN_MANIFEST, lambda: parse_page(content))
        fields = (page.fields if page else {}) | {"description": text for text in strings(entry.get("description"))}  # noqa: B035
        return Page(fields, "")

    def _agents(self) -> Iterator[Piece]:
        for path in self._paths("agents", "agents"):
            for file in self._files(path):
                if page := self.location.reader.page(file):
                    folders = file.relative_to(path).parts[:-1]
                    name = ":".join((self.name, *folders, page.text("name") or file.stem))
                    described = page.text("description") or page.text("when_to_use")
                    yield agent_entry(self.survey, name, described or f"Agent from {self.name} plugin", page)

    def _tables(self, key: str, default: str) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Yield the JSON files under a key, and the objects given in their place."""
        for path in self._paths(key, default, keep_default=True):
            if path.suffix == ".json":
                yield path, self.location.reader.json_object(path) or {}
            elif path != self.location.folder:
                self.location.reader.remark(path, "not counted: a bundled server is not unpacked")
        for value in (self.manifest.get(key), self.location.listing.get(key)):
            for table in sequence(value) or [value]:
                if isinstance(table, dict):
                    yield self.location.folder / PLUGIN_MANIFEST, {key: table}

    def _hook_tables(self) -> Iterator[tuple[Path, object]]:
        return ((path, table.get("hooks")) for path, table in self._tables("hooks", "hooks/hooks.json"))
