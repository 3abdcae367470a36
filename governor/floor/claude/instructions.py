"""CLAUDE.md, rules, their imports, the AGENTS.md fallback and auto-memory."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from prefixlint.core.documents import Unreadable
from prefixlint.core.git import top_level

from ...files.documents import strings
from ...files.front_matter import Page
from ...files.markdown import Instructions, parse_instructions
from ...files.reader import Reader, join
from ..survey import Source, Truncation
from . import facts
from .settings import config_folder, project_home
from .survey import ClaudeSurvey

_PROJECT = "project instructions, checked into the codebase"
_LOCAL = "user's private project instructions, not checked in"
_USER = "user's private global instructions for all projects"
_MEMORY = "user's auto-memory, persists across conversations"


def read_instructions(survey: ClaudeSurvey) -> list[Source]:
    if survey.settings.is_on("CLAUDE_CODE_DISABLE_CLAUDE_MDS"):
        return []
    walk = _Walk(survey, strings(survey.settings.entries("claudeMdExcludes")))
    folders = survey.project_folders[::-1]
    if survey.reader.personal:
        folders = [*reversed(survey.start.parents), survey.start]
        walk.load(config_folder() / "CLAUDE.md", _USER)
        walk.load_rules(config_folder() / "rules", _USER)
    has_own_file, repeated = False, _main_checkout_folders(survey)
    for folder in folders:
        names = survey.reader.names(folder)
        if folder not in repeated:
            for path in survey.reader.present(folder, "CLAUDE.md", ".claude/CLAUDE.md"):
                has_own_file |= walk.load(path, _PROJECT)
            if ".claude" in names:
                walk.load_rules(folder / ".claude/rules", _PROJECT)
        if "CLAUDE.local.md" in names:
            has_own_file |= walk.load(folder / "CLAUDE.local.md", _LOCAL)
    for folder in () if has_own_file else folders:
        for path in () if folder in repeated else survey.reader.present(folder, "AGENTS.md", ".claude/AGENTS.md"):
            walk.load(path, _PROJECT)
    return walk.sources + _auto_memory(survey)


def _main_checkout_folders(survey: ClaudeSurvey) -> list[Path]:
    """A worktree inside its main checkout has its own copy of the checked-in files, so the client skips those above."""
    root = survey.reader.root
    top = top_level(root) if survey.reader.personal else None
    return [folder for folder in top.parents if folder.is_relative_to(project_home(root))] if top else []


@dataclass
class _Walk:
    survey: ClaudeSurvey
    excludes: list[str]
    sources: list[Source] = field(default_factory=list)
    seen: set[Path] = field(default_factory=set)

    def load_rules(self, folder: Path, label: str) -> None:
        reader = self.survey.reader
        for path in reader.walk(folder):
            real = reader.file(path)
            if real is None or path.suffix != ".md" or self._is_excluded(path):
                continue
            in_place = real.is_relative_to(reader.folder(folder) or folder)
            if in_place or self._may_follow(path, real, label):
                self.load(real, label, is_rule=True)

    def load(self, path: Path, label: str, is_rule: bool = False, hops: int = 0, personal: bool = False) -> bool:
        """Add a file and then its imports, depth first. Return whether the file itself had any text."""
        reader = self.survey.reader
        real = reader.file(path)
        if real is None or real in self.seen or not _is_text(path) or self._is_excluded(path):
            return False
        if hops and not self._may_follow(path, real, label):
            return False
        self.seen.add(real)
        page, (text, imports) = reader.cached(("instructions", path), lambda own: _parsed(own, path))
        if page is None:
            return False
        personal = personal or (reader.personal and reader.scope(path) == "personal")
        # A rule that waits for a matching file still brings its imports at once.
        if text and not (is_rule and page.is_path_scoped()):
            scope = "personal" if personal else "shared"
            item = self.survey.item("file", reader.shown(path), path, observable=False, scope=scope)
            entry = f"Contents of {self.survey.portable(path)} ({label}):\n\n{text}\n\n"
            self.sources.append(Source(item, [self.survey.piece("instructions", entry)], copies=[text]))
        for name in imports if hops < facts.MAX_IMPORT_HOPS else ():
            target = join(real.parent, name)
            is_code_alias = name.startswith("/") and target.suffix != ".md"  # such as @/components/button
            if not (reader.personal or is_code_alias or target.is_relative_to(reader.root)):
                reader.remark(path, "an import that leaves the repository is not counted; see --personal")
            self.load(target, label, is_rule, hops + 1, personal)
        return bool(text)

    def _may_follow(self, path: Path, real: Path, label: str) -> bool:
        approved = self.survey.settings.project_state.get("hasClaudeMdExternalIncludesApproved") is True
        if approved or label == _USER or real.is_relative_to(self.survey.start):
            return True
        self.survey.reader.remark(
            path, "not counted: it is outside the start folder, so the client asks before loading it"
        )
        return False

    def _is_excluded(self, path: Path) -> bool:
        return bool(self.excludes) and bool(self.survey.reader.attempt(path, lambda: _matches(path, self.excludes)))


def _parsed(reader: Reader, path: Path) -> tuple[Page | None, Instructions]:
    page = reader.page(path)
    body = page.body if page else ""
    return page, reader.attempt(path, lambda: parse_instructions(body)) or Instructions(body.strip(), [])


def _matches(path: Path, patterns: list[str]) -> bool:
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.EXTGLOB | glob.FORCEUNIX
    # `**` does not match the leading slash of an absolute path.
    spellings = (path.as_posix(), path.as_posix().lstrip("/"))
    try:
        return any(glob.globmatch(name, patterns, flags=flags) for name in spellings)
    except Exception as error:  # the library does not export its error for braces that expand without end
        raise Unreadable(f"claudeMdExcludes cannot be applied: {error}") from None


def _is_text(path: Path) -> bool:
    return not path.suffix or path.suffix[1:].lower() in facts.IMPORTABLE_SUFFIXES


def _auto_memory(survey: ClaudeSurvey) -> list[Source]:
    if not (survey.reader.personal and survey.settings.has_auto_memory):
        return []
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(project_home(survey.reader.root)))
    path = config_folder() / "projects" / slug / "memory/MEMORY.md"
    text = (survey.reader.text(path) or "").strip()
    if not text:
        return []
    lines = text[: facts.MAX_MEMORY_CHARACTERS].split("\n")[: facts.MAX_MEMORY_LINES]
    entry = f"Contents of {survey.portable(path)} ({_MEMORY}):\n\n" + "".join(f"> {line}\n" for line in lines)
    item = survey.item("file", survey.reader.shown(path), path, observable=False)
    source = Source(item, [survey.piece("memory", entry)])
    if lost := text[len("\n".join(lines)) :]:
        cap = f"{facts.MAX_MEMORY_LINES} lines or {facts.MAX_MEMORY_CHARACTERS:,} characters of auto-memory"
        first, remedy = len(lines) + lost.startswith("\n"), "move details into other files in the same folder"
        source.truncation = Truncation(first, text.count("\n") + 1, survey.count(lost), cap, remedy)
    return [source]
