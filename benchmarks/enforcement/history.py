"""Time `governor history` against `governor check`, and compare it with `governor floor`: history.py REPOSITORY...

Each repository is cloned to a temporary folder, where sampled commits are checked out. Nothing in it is run.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

SAMPLES = 6


def git(folder, *words):
    return subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True, text=True).stdout


def governor(folder, *words):
    """Return the report, and the CPU seconds that the command and its git processes took."""
    home = str(folder.parent)
    variables = {**os.environ, "HOME": home, "CLAUDE_CONFIG_DIR": home}
    command = [sys.executable, "-I", "-m", "prefixlint", "governor", *words, "--format", "json"]
    before = os.times()
    output = subprocess.run(command, cwd=folder, env=variables, stdout=subprocess.PIPE).stdout
    return json.loads(output), sum(os.times()[2:4]) - sum(before[2:4])


def measure(clone):
    check = min(governor(clone, "check")[1] for _ in range(3))
    history, seconds = min((governor(clone, "history") for _ in range(2)), key=lambda run: run[1])
    moves, walked = {move["commit"]: move["tokens"] for move in history["commits"]}, history["walked"]
    floors, tokens = {}, walked["first"]["tokens"]
    for commit in git(clone, "rev-list", "--first-parent", f"-{walked['count']}", "HEAD").split()[::-1]:
        floors[commit] = tokens = moves.get(commit, tokens)
    chance, agreed = random.Random(0), 0
    sample = chance.sample(list(moves), min(len(moves), SAMPLES)) + chance.sample(list(floors), SAMPLES)
    for commit in sample:
        git(clone, "checkout", "-qf", commit)
        agreed += governor(clone, "floor")[0]["floor"]["tokens"] == floors[commit]
    cells = [f"{walked['count']:,}", len(moves), f"{check:.2f}", f"{seconds:.2f}", f"{seconds / check:.1f}"]
    return [*cells, f"{agreed} of {len(sample)}"]


def main():
    print("| Repository | Commits | Moves | `check`, s | `history`, s | Ratio | Samples that agree |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for repository in map(Path, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as scratch:
            git(scratch, "clone", "-q", "--shared", repository.resolve(), "clone")
            git(Path(scratch, "clone"), "remote", "remove", "origin")
            print("|", " | ".join(map(str, [repository.name, *measure(Path(scratch, "clone"))])), "|", flush=True)


if __name__ == "__main__":
    main()
