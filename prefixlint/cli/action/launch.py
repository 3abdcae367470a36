"""Install the action's own checkout into a private environment, and run it there.

This starts on whichever Python the runner has, so it keeps to the standard library of 3.8.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

_SOURCE = Path(__file__).resolve().parents[3]
_IS_SUITABLE = "import sys, ensurepip; sys.exit(sys.version_info < (3, 11))"


def main() -> int:
    for name in [name for name in os.environ if name.startswith("PYTHON")]:
        del os.environ[name]  # pip's own subprocesses do not inherit -I
    token = os.environ.pop("INPUT_TOKEN", "")  # pip and what it builds have no need of it
    temporary = Path(os.environ.get("RUNNER_TEMP") or tempfile.mkdtemp()).resolve()
    environment = temporary / f"prefixlint-{hashlib.sha256(os.fsencode(_SOURCE)).hexdigest()[:12]}"
    python = environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    installed = environment / "installed"
    if not installed.exists():  # a job may use the action more than once
        if failure := _install(environment, python):
            print(f"::error title=prefixlint::{failure}")
            return 2
        installed.touch()
    os.environ["INPUT_TOKEN"] = token
    return subprocess.run([str(python), "-I", "-m", "prefixlint.cli.action"]).returncode


def find_python() -> str | None:
    """The runner's own if it will do, else one from its tool cache or its PATH."""
    tools = os.environ.get("RUNNER_TOOL_CACHE")
    patterns = ("Python/3.*/*/bin/python3", "Python/3.*/*/python.exe") if tools else ()
    cached = sorted(str(path) for pattern in patterns for path in Path(tools or "").glob(pattern))
    named = (shutil.which(f"python3.{minor}") for minor in range(11, 20))
    for python in filter(None, (sys.executable, *cached, *named)):
        if subprocess.run([python, "-I", "-c", _IS_SUITABLE], capture_output=True).returncode == 0:
            return python
    return None


def _install(environment: Path, python: Path) -> str:
    """Return what went wrong, if anything."""
    base = find_python()
    if base is None:
        return "prefixlint needs Python 3.11 or later with venv; add actions/setup-python before this step"
    environment.mkdir(parents=True, exist_ok=True)
    options = ("--no-compile", "--no-input", "--disable-pip-version-check")
    commands = (
        [base, "-I", "-m", "venv", str(environment)],
        [str(python), "-I", "-m", "pip", "install", *options, f"{_SOURCE}[offline]"],
    )
    print("::group::Install prefixlint", flush=True)
    failed = any(subprocess.run(command, cwd=environment).returncode for command in commands)
    print("::endgroup::", flush=True)
    return "prefixlint could not be installed; the log above has the cause" if failed else ""


if __name__ == "__main__":
    sys.exit(main())
