"""Time `governor check` on 200 skills and 50 agents, against a process that only loads what it cannot do without."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import date
from pathlib import Path

from floor_projects import GUIDE, Project, agents, skills

ROUNDS = 15
BARE = "import markdown_it, msgspec, rich.console, yaml; from prefixlint.core.tokens import count; count('')"


def main():
    with tempfile.TemporaryDirectory() as scratch:
        root, home = Path(scratch, "project"), Path(scratch, "home")
        ids = [f"skill:task-{n:03}" for n in range(200)] + [f"agent:helper-{n}" for n in range(50)]
        idle = {name: {"used": True, "idle_days": n % 60, "session_days": 10} for n, name in enumerate(ids)}
        usage = {".claude-code/usage/one.json": {"version": 1, "date": date.today().isoformat(), "items": idle}}
        Project(skills(200) | agents(50) | usage | {"CLAUDE.md": "@guide.md\n", "guide.md": GUIDE}).build(root, home)
        environment = {"PATH": os.environ["PATH"], "HOME": str(home), "CLAUDE_CONFIG_DIR": str(home / ".claude")}

        def run(*command):
            return subprocess.run(command, cwd=root, env=environment, capture_output=True)

        run("git", "init")
        run("git", "add", ".")
        run("git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "commit", "-m", "Start")
        check = (sys.executable, "-m", "prefixlint", "governor", "check")
        assert len(json.loads(run(*check, "--format", "json", "--base", "HEAD").stdout)["items"]) == 252
        commands = {"libraries and vocabulary": (sys.executable, "-c", BARE), "check": check}
        commands["check --base HEAD"] = (*check, "--base", "HEAD")
        times = {name: [] for name in commands}
        for _ in range(ROUNDS):  # interleaved, so that a busy moment slows all alike
            for name, command in commands.items():
                start = time.perf_counter()
                run(*command)
                times[name].append(time.perf_counter() - start)
    bare = statistics.median(times["libraries and vocabulary"])
    for name, taken in times.items():
        print(f"{name:26}{statistics.median(taken):7.3f} s{statistics.median(taken) / bare:7.2f}x")


if __name__ == "__main__":
    main()
