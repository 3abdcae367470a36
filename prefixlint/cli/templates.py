"""Get the lint's request templates as plain data, for the commands that read real traffic."""

import subprocess
import sys
from pathlib import Path

import msgspec

from prefixlint.traffic.templates import Template

_PATIENCE_SECONDS = 60


class _Listing(msgspec.Struct):
    requests: list[Template]


def request_templates(root: Path) -> list[Template]:
    """Empty if the lint cannot run here, in which case a miss is placed by a search for its text.

    The lint gets a process of its own, as it starts workers and the caller may be a test run with mocks in place.
    """
    command = [sys.executable, "-P", "-m", "prefixlint", "prompts", "--format", "json"]
    try:
        done = subprocess.run(
            command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE_SECONDS
        )
        return msgspec.json.decode(done.stdout, type=_Listing).requests
    except (OSError, subprocess.TimeoutExpired, msgspec.DecodeError):
        return []
