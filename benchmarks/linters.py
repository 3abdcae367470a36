"""prefixlint, and pcdlint for comparison, each run as its users run it."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
from dataclasses import dataclass, field

PCDLINT_VERSION = "0.3.0"
_CHECK = ("check", ".", "--all", "--format", "json")
PREFIXLINT = (sys.executable, "-m", "prefixlint", *_CHECK)
TIMEOUT_SECONDS = 900


@dataclass
class Result:
    seconds: float
    findings: list = field(default_factory=list)
    errors: list = field(default_factory=list)
    """The files that the linter could not read."""
    stats: dict = field(default_factory=dict)
    crash: str = ""
    """Why there is no report to trust."""

    @property
    def failing(self):
        return [finding for finding in self.findings if finding["severity"] != "note"]

    def __str__(self):
        if self.crash:
            return f"CRASHED: {self.crash}"
        unread = f", {len(self.errors)} files unread" if self.errors else ""
        notes = len(self.findings) - len(self.failing)
        return f"{len(self.failing)} failing, {notes} notes{unread}, {self.seconds:.1f} s"


def environment(home):
    """Keeps a linter's cache, and the user's own settings, apart from the benchmark."""
    names = ("HOME", "USERPROFILE", "CLAUDE_CONFIG_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME")
    return os.environ | dict.fromkeys((*names, "WIN_PD_OVERRIDE_LOCAL_APPDATA"), str(home))


def installed(folder, name, requirement):
    """A tool's executable, in a virtual environment of its own, so that no tool changes another's libraries."""
    scripts = sysconfig.get_path("scripts", "venv", {"base": str(folder)})
    if not shutil.which(name, path=scripts):
        venv.create(folder, with_pip=True)
        pip = (shutil.which("python", path=scripts), "-m", "pip")
        subprocess.run([*pip, "install", "-qq", requirement], check=True)
    return shutil.which(name, path=scripts)


def pcdlint_command(store):
    executable = installed(store / "tools" / f"pcdlint-{PCDLINT_VERSION}", "pcdlint", f"pcdlint=={PCDLINT_VERSION}")
    return (executable, ".", "--format", "json")


def prefixlint(tree, home=None, *options, executable=None):
    """A cold run, unless `home` holds the cache of an earlier one."""
    command = (os.path.abspath(shutil.which(executable) or executable), *_CHECK) if executable else PREFIXLINT
    return _run((*command, *options), tree, home, _own_report)


def pcdlint(tree, store):
    return _run(pcdlint_command(store), tree, None, _pcdlint_report)


def _own_report(done):
    report = json.loads(done.stdout)
    return report["findings"], report["errors"], report["stats"]


def _pcdlint_report(done):
    findings = [
        {"rule": found["rule_id"], "severity": found["severity"].lower(), "trace": []}
        | {"path": found["file_path"].replace(os.sep, "/"), "line": found["lineno"]}
        for found in json.loads(done.stdout)
    ]
    return findings, done.stderr.splitlines(), {}


def _run(command, tree, home, read):
    with tempfile.TemporaryDirectory() as fresh:
        options = {"cwd": tree, "env": environment(home or fresh), "capture_output": True, "encoding": "utf-8"}
        start = time.perf_counter()
        try:
            done = subprocess.run(command, timeout=TIMEOUT_SECONDS, **options)
        except subprocess.TimeoutExpired:
            return Result(TIMEOUT_SECONDS, crash=f"no report after {TIMEOUT_SECONDS} s")
        seconds = time.perf_counter() - start
    crashed = Result(seconds, crash=f"exit {done.returncode}: {done.stderr.strip()[-400:]}")
    try:
        # The lint survives a fault of its own, and names the folder's files as not checked.
        if "Traceback" in done.stderr or "because of a fault in prefixlint" in done.stdout:
            return crashed
        return Result(seconds, *read(done))
    except (ValueError, KeyError):
        return crashed
