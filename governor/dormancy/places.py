"""Where our state lives, and whose a folder is. Without pathlib, which the recording hook cannot afford."""

import os

LOCAL_FOLDER = ".claude-code/local"
LOCAL_RECORD = f"{LOCAL_FOLDER}/asleep.json"
TEAM_RECORD = ".claude-code/asleep.json"
USAGE_FOLDER = ".claude-code/usage"


def ledger_path() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("PREFIXLINT_LEDGER") or "~/.claude-code/governance.db"))


def project_key(folder: "str | os.PathLike[str]") -> str:
    """Return one name for a repository, from any of its worktrees and subfolders."""
    start = os.path.realpath(folder)
    top = _nearest(start, ".git")
    if top is None:
        return _nearest(start, ".claude-code/governance.json") or start
    git = os.path.join(top, ".git")
    if os.path.isfile(git):
        git = _follow(git) or git
        git = _follow(os.path.join(git, "commondir")) or git
    return os.path.dirname(git) if os.path.basename(git) == ".git" else git


def checkout_root(folder: "str | os.PathLike[str]") -> str:
    """Return the nearest directory with our settings or `.git`, else the folder itself."""
    start = os.path.realpath(folder)
    return max(_nearest(start, ".git") or "", _nearest(start, ".claude-code/governance.json") or "", key=len) or start


def main_checkout(folder: "str | os.PathLike[str]") -> str | None:
    """Return the top of the repository's first worktree; of this one, where that is bare. None outside git."""
    main = project_key(folder)
    return main if os.path.exists(os.path.join(main, ".git")) else _nearest(os.path.realpath(folder), ".git")


def _nearest(folder: str, marker: str) -> str | None:
    while not os.path.exists(os.path.join(folder, marker)):
        folder, child = os.path.dirname(folder), folder
        if folder == child:
            return None
    return folder


def _follow(pointer: str) -> str | None:
    try:
        with open(pointer, "rb") as file:
            target = os.fsdecode(file.read()).removeprefix("gitdir:").strip()
        return os.path.realpath(os.path.join(os.path.dirname(pointer), target))
    except (OSError, ValueError):
        return None
