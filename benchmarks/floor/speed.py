"""Time `governor check` on 200 skills, 50 agents and 50 folders with instructions.

The reference is a process that only loads what the command cannot do without. `--against` adds another installed
prefixlint, such as a release that knew one client.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from datetime import date
from pathlib import Path

from client_projects import guide, skills
from floor_projects import GUIDE, Link, Project, agents

BARE = "import markdown_it, msgspec, rich.console, yaml; from prefixlint.core.tokens import count; count('')"


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="EXECUTABLE")
    parser.add_argument("--rounds", type=int, default=15)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root, home = Path(scratch, "project"), Path(scratch, "home")
        ids = [f"skill:task-{n:03}" for n in range(200)] + [f"agent:helper-{n}" for n in range(50)]
        idle = {name: {"used": True, "idle_days": n % 60, "session_days": 10} for n, name in enumerate(ids)}
        usage = {".claude-code/usage/one.json": {"version": 1, "date": date.today().isoformat(), "items": idle}}
        files = (
            skills(200, folder=".claude/skills") | agents(50) | usage | {".agents/skills": Link("../.claude/skills")}
        )
        for folder in ("", *(f"group-{n % 5}/package-{n}/" for n in range(50))):
            files |= {f"{folder}AGENTS.md": guide(folder), f"{folder}CLAUDE.md": "@AGENTS.md\n"}
        Project(files | {"GEMINI.md": GUIDE}).build(root, home)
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
        commands |= {"check, other release": (args.against, "governor", "check")} if args.against else {}
        times = {name: [] for name in commands}
        for _ in range(args.rounds):  # interleaved, so that a busy moment slows all alike
            for name, command in commands.items():
                start = cpu_seconds()
                run(*command)
                times[name].append(cpu_seconds() - start)
    bare = statistics.median(times["libraries and vocabulary"])
    for name, taken in times.items():
        print(f"{name:26}{statistics.median(taken):7.3f} s{statistics.median(taken) / bare:7.2f}x")


if __name__ == "__main__":
    main()
