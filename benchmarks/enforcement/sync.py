"""Time a first and a second `governor sync` on made-up transcripts, and measure their memory. Linux and macOS."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

FILE_BYTES = 5 * 10**6


def exchange(project, number):
    """A tool call and its result of 4 kB. One call in twenty uses a skill."""
    row = {"timestamp": (datetime.now(UTC) - timedelta(days=number % 30)).isoformat(), "cwd": str(project)}
    name, arguments = ("Read", {"file_path": "a.py"}) if number % 20 else ("Skill", {"skill": f"s{number % 7}"})
    call = {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": call["id"], "content": "    a = line(of, code)\n" * 170}
    rows = [{"type": kind, **row, "message": {"content": [it]}} for kind, it in (("assistant", call), ("user", result))]
    return "".join(json.dumps(row) + "\n" for row in rows)


def sync(label, project, environment):
    start = time.perf_counter()
    command = [sys.executable, "-m", "prefixlint", "governor", "sync"]
    with subprocess.Popen(command, cwd=project, env=environment, stdout=subprocess.PIPE, text=True) as process:
        summary = process.stdout.read().splitlines()[0]
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    peak = usage.ru_maxrss / (10**6 if sys.platform == "darwin" else 10**3)
    print(f"| {label} | {time.perf_counter() - start:.2f} | {peak:.0f} | {summary} |")


def main(home, megabytes):
    project, transcripts = home / "project", home / ".claude/projects/project"
    (project / ".claude/skills/s1").mkdir(parents=True)
    (project / ".claude/skills/s1/SKILL.md").write_text("---\ndescription: A skill.\n---\n")
    transcripts.mkdir(parents=True)
    number = 0
    for index in range(max(megabytes * 10**6 // FILE_BYTES, 1)):
        with (transcripts / f"{index}.jsonl").open("w") as file:
            written = 0
            while written < FILE_BYTES:
                written += file.write(exchange(project, number := number + 1))
    environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
    print("| Run | Seconds | Peak MB | Says |\n|---|--:|--:|---|")
    sync("First", project, environment)
    sync("Nothing new", project, environment)
    with (transcripts / "0.jsonl").open("a") as file:
        file.write(exchange(project, number * 20))
    sync("One more use", project, environment)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve(), parser.parse_args().megabytes)
