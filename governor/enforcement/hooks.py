"""Our entries in the client's local settings."""

import os
import shlex
import sys
import sysconfig
from pathlib import Path
from typing import Any

import prefixlint.core

from ..dormancy.signs import TOOL_MATCHER
from .settings_file import SettingsFile, exclusive

_SIGNATURE = '__import__("prefixlint.cli")'
_RECORD_SECONDS = 5
_SESSION_SECONDS = 60


def install(root: Path, enforce: bool, share: bool) -> None:
    record = _handler(["record"], _RECORD_SECONDS)
    options = [option for option, is_on in (("--enforce", enforce), ("--share", share)) if is_on]
    session = _handler(["record", "--session", *options], _SESSION_SECONDS)
    groups: dict[str, dict[str, Any]] = {
        "PostToolUse": {"matcher": TOOL_MATCHER, "hooks": [record]},
        "SubagentStart": {"hooks": [record]},
        "UserPromptExpansion": {"hooks": [record]},
        "UserPromptSubmit": {"hooks": [record]},
        "SessionStart": {"hooks": [session]},
        "SessionEnd": {"hooks": [session]},
    }
    with exclusive(root):
        file = SettingsFile(root, team=False)
        remove_from(file)
        for event, group in groups.items():
            file.append(("hooks", event), [group])
        file.save()


def remove_from(file: SettingsFile) -> int:
    """Return how many of our hooks there were."""
    removed = 0
    for event, groups in (file.get(("hooks",)) or {}).items():
        for index, group in reversed(list(enumerate(groups))):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            ours = [n for n, handler in enumerate(handlers if isinstance(handlers, list) else ()) if is_ours(handler)]
            if handlers and len(ours) == len(handlers):
                file.remove(("hooks", event), [index])
            else:
                file.remove(("hooks", event, index, "hooks"), ours)
            removed += len(ours)
    return removed


def is_ours(handler: object) -> bool:
    return isinstance(handler, dict) and _SIGNATURE in f"{handler.get('command')} {handler.get('args')}"


def _handler(arguments: list[str], timeout: int) -> dict[str, Any]:
    words = [*launcher(), "governor", *arguments]
    if os.name == "nt":  # its shells share no way to quote a program, so there the client starts it directly
        return {"type": "command", "command": words[0], "args": words[1:], "timeout": timeout}
    return {"type": "command", "command": shlex.join(words), "timeout": timeout}


def launcher() -> list[str]:
    """Return one plain command that runs this installation, and does nothing once it is gone.

    It names the interpreter behind our virtual environment, which outlives the environment. `-I -S` keep the
    project's own modules and environment out.
    """
    entry = os.path.abspath(prefixlint.core.__file__)
    # Not `site.getsitepackages()`, which does not know our environment when we were started by this very command.
    folders = [str(Path(entry).parents[2]), *(folder for folder in sys.path if folder.endswith("-packages"))]
    code = (
        f'__import__("os").path.exists({_literal(entry)})'
        f' and [*map(__import__("site").addsitedir, [{", ".join(map(_literal, dict.fromkeys(folders)))}])]'
        f" and {_SIGNATURE}.cli.main()"
    )
    program = "python.exe" if sys.platform == "win32" else f"bin/python{sysconfig.get_python_version()}{sys.abiflags}"
    return [str(Path(sys.base_exec_prefix, program)), "-I", "-S", "-c", code]


def _literal(path: str) -> str:
    return '"' + path.encode("unicode_escape").decode().replace('"', '\\"') + '"'
