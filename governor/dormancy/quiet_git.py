"""Run git so that it cannot prompt, hang or start any of the user's hooks."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from prefixlint.core.errors import UsageError
from prefixlint.core.git import GIT

_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "credential.interactive=false",
    "fetch.pruneTags=false",
    "gc.auto=0",
    "maintenance.auto=false",
)
_VARIABLES = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",  # an empty value also turns off core.askPass and SSH_ASKPASS
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "LC_ALL": "C",
}
_RACE = re.compile(
    r"stale info|fetch first|cannot lock|failed to (lock|update ref)|unable to update local ref|incorrect old value"
    r"|reference already exists|not our ref"
)
# git's own message can hold the remote's URL, and so a password. Reports get one of these instead.
_CAUSES = {
    r"could not read (Username|Password)|Authentication failed|Permission .*denied|error: 40[13]": (
        "git has no stored credentials that the remote accepts"
    ),
    r"remote rejected": "the remote rejected it",
    r"not our ref|stale info|lock": "another git process kept changing the refs",
    r"Permission denied|Read-only|insufficient permission": "this clone is read-only",
}


class GitFailure(UsageError):
    def __init__(self, cause: str, output: str = "") -> None:
        super().__init__(cause)
        self.is_race = bool(_RACE.search(output))
        """Whether another process changed a ref at the same moment, so that a second try can succeed."""


def quiet_git(root: Path, *arguments: str, stdin: bytes = b"", timeout: float = 30) -> bytes:
    """Return what git printed, or raise `GitFailure`. Its own session has no terminal on which ssh could ask."""
    command = [*GIT, *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments]
    pipe, variables = subprocess.PIPE, {**os.environ, **_VARIABLES}
    try:
        git = subprocess.Popen(
            command, cwd=root, env=variables, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
    except OSError:
        raise GitFailure("git cannot be started") from None
    try:
        output, complaint = git.communicate(stdin, timeout)
    except subprocess.TimeoutExpired:
        raise GitFailure(f"the remote did not answer within {timeout:g} seconds") from None
    finally:
        if git.poll() is None:
            _stop(git)
    if git.returncode:
        said = complaint.decode(errors="replace")
        causes = (cause for pattern, cause in _CAUSES.items() if re.search(pattern, said))
        raise GitFailure(next(causes, "the remote cannot be reached"), said)
    return output


def _stop(git: "subprocess.Popen[bytes]") -> None:
    """Stop git together with the ssh or HTTP helper that it started. SIGTERM lets it remove its lock files."""
    if sys.platform == "win32":
        git.terminate()
    else:
        with suppress(ProcessLookupError):
            os.killpg(git.pid, signal.SIGTERM)
    git.wait()
