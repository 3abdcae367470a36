"""Add our hooks to a pre-commit configuration, keeping every byte that it has."""

import json
import re
import textwrap
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from prefixlint.cli.init.origin import Origin
from prefixlint.core.errors import UsageError

_NAME = ".pre-commit-config.yaml"
_COMMANDS = {"prefixlint": "prefixlint check --staged", "prefixlint-governor": "prefixlint governor check --staged"}
_LOCAL_HOOK = """\
    - id: {id}
      name: {id}
      entry: {command}
      language: system
      pass_filenames: false
      always_run: true
"""
_NO_REPOS = re.compile(r"^(repos:)[ \t]*(?:\[[ \t]*\])?(?=[ \t]*(?:#.*)?\r?$)", re.M)


class Config(NamedTuple):
    name: str
    verb: str
    content: bytes | None = None
    to_paste: str = ""
    why: str = "prefixlint cannot edit that file safely. Add this to its list of repos yourself:"


def with_our_hooks(root: Path, origin: Origin | None, *, is_requested: bool = False) -> Config:
    """`is_requested` means that the user named `origin`, so hooks that are already there should use it too."""
    path = root / _NAME
    if not path.exists():
        entry = _entry(origin, list(_COMMANDS))
        if other := next((name for name in ("prek.toml", ".pre-commit-config.yml") if (root / name).exists()), None):
            return Config(other, "kept", to_paste=entry)  # a second configuration would shadow it, or be shadowed
        return Config(_NAME, "wrote", f"repos:\n{textwrap.indent(entry, '  ')}".encode())
    try:
        text = path.read_bytes().decode()
        document = yaml.safe_load(text) or {}
        repos = document.get("repos") or []
        present = {hook["id"] for repo in repos for hook in repo["hooks"]}
    except (UnicodeError, yaml.YAMLError, RecursionError) as error:
        raise UsageError(f"{_NAME}: not YAML in UTF-8: {' '.join(str(error).split())}") from None
    except (AttributeError, KeyError, TypeError):
        raise UsageError(f"{_NAME}: expected `repos`, each with `hooks` that have an `id`") from None
    missing = [hook for hook in _COMMANDS if hook not in present]
    if origin and is_requested and (others := [repo for repo in repos if _is_from_elsewhere(repo, origin)]):
        return _repointed(text, document, others[0], origin)
    if not missing:
        return Config(_NAME, "kept")
    entry = _entry(origin, missing)
    edited = _inserted(text, entry)
    if _meaning(edited) != {**document, "repos": [*repos, *yaml.safe_load(entry)]}:
        return Config(_NAME, "kept", to_paste=entry)
    return Config(_NAME, "added to", edited.encode())


def _is_from_elsewhere(repo: dict[str, Any], origin: Origin) -> bool:
    has_ours = any(hook["id"] in _COMMANDS for hook in repo["hooks"])
    return has_ours and (repo.get("repo"), repo.get("rev")) != origin


def _repointed(text: str, document: dict[str, Any], old: dict[str, Any], origin: Origin) -> Config:
    """Replace the local hooks only if they are exactly as `init` wrote them. Anything else is the user's choice."""
    local, entry = (_entry(source, list(_COMMANDS)) for source in (None, origin))
    newline = "\r\n" if "\r\n" in text else "\n"
    if [old] == yaml.safe_load(local) and (start := re.search(r"^( *)- repo: local", text, re.M)):
        before, after = (textwrap.indent(block, start[1]).replace("\n", newline) for block in (local, entry))
        edited = text.replace(before, after)
        repos = [yaml.safe_load(entry)[0] if repo is old else repo for repo in document["repos"]]
        if _meaning(edited) == {**document, "repos": repos}:
            return Config(_NAME, "updated", edited.encode())
    why = "--repo was not applied to the prefixlint hooks that are in that file. To use it, replace them with:"
    return Config(_NAME, "kept", to_paste=entry, why=why)


def _entry(origin: Origin | None, ids: list[str]) -> str:
    if origin:
        listed = "".join(f"    - id: {hook}\n" for hook in ids)
        return f"- repo: {_scalar(origin.url)}\n  rev: {_scalar(origin.rev)}\n  hooks:\n{listed}"
    listed = "".join(_LOCAL_HOOK.format(id=hook, command=_COMMANDS[hook]) for hook in ids)
    verbose = "      verbose: true # a dry run passes, and its report must still be seen\n"
    return f"- repo: local\n  hooks:\n{listed}{verbose if 'prefixlint-governor' in ids else ''}"


def _scalar(text: str) -> str:
    return text if _meaning(f"key: {text}") == {"key": text} else json.dumps(text)


def _meaning(text: str) -> object:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        return None


def _inserted(text: str, entry: str) -> str:
    """After the last repo, with its indentation. The caller checks that the result means what it should."""
    newline = "\r\n" if "\r\n" in text else "\n"
    text += "" if text.endswith("\n") or not text else newline
    root = yaml.compose(text, yaml.SafeLoader)
    repos = next((value for key, value in root.value if key.value == "repos"), None) if root else None
    indentation = repos.start_mark.column if repos and repos.value else 2
    block = textwrap.indent(entry, " " * indentation).replace("\n", newline)
    if repos is None:
        return f"{text}repos:{newline}{block}"
    if not repos.value:
        text, after = _NO_REPOS.sub(r"\1", text, count=1), repos.start_mark.line + 1
    else:
        # A block's own end lies past the comments that belong to the next key, so go by its last token.
        spans = ((token.start_mark, token.end_mark) for token in yaml.scan(text, yaml.SafeLoader))
        *_, end = (last for first, last in spans if first and last and first.index < last.index <= repos.end_mark.index)
        after = end.line + bool(end.column)
    lines = re.findall(r"[^\n]*\n", text)
    return "".join([*lines[:after], block, *lines[after:]])
