"""Time `prefixlint diff` on a log in which every request misses, beside the same log with no miss."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import uuid
from datetime import datetime, timedelta
from pathlib import Path

WORDS = ["refund", "order", "the", "policy", "customer", "ship", "within", "days", "a", "must", "check", "never"]
TOOLS = [{"name": f"tool_{n}", "description": f"Run step {n}.", "input_schema": {"type": "object"}} for n in range(4)]
# What each kind of log puts at the top of the system text, given the request's number.
CHANGES = {
    "hit": lambda n: "Welcome.",
    "clock": lambda n: f"It is {datetime(2026, 3, 2) + timedelta(seconds=1.37 * n)}.",
    "random": lambda n: f"Run {uuid.uuid4()}.",
    "state": lambda n: f"Steps left: {n}.",
}


def write_log(path, change, count, size, turns):
    words = random.Random(0).choices(WORDS, k=size // 6)
    handbook = "\n".join(" ".join(words[start : start + 12]) + "." for start in range(0, len(words), 12))
    with path.open("w") as log:
        for number in range(count):
            conversation, turn = divmod(number, turns)
            messages = [
                {"role": "assistant" if n % 2 else "user", "content": f"Message {n} about order {conversation}"}
                for n in range(2 * turn + 1)
            ]
            system = [{"type": "text", "text": f"{change(number)}\n{handbook}", "cache_control": {"type": "ephemeral"}}]
            body = {"model": "claude-sonnet-5", "tools": TOOLS, "system": system, "messages": messages}
            print(json.dumps(body), file=log)


def main(folder, count, size):
    for turns in (1, 5):
        seconds = {}
        for name, change in CHANGES.items():
            write_log(folder / "log.jsonl", change, count, size, turns)
            before = sum(os.times()[2:4])
            command = [sys.executable, "-m", "prefixlint", "diff", "log.jsonl", "--format", "json"]
            done = subprocess.run(command, cwd=folder, capture_output=True)
            seconds[name] = sum(os.times()[2:4]) - before
            misses = sum(miss["count"] for miss in json.loads(done.stdout)["misses"])
            assert misses >= (name != "hit") * count * 0.99, misses
            ratio = seconds[name] / seconds["hit"]
            print(
                f"{turns} per conversation, {name}: {misses:,} misses, {seconds[name]:.1f} s of CPU, ratio {ratio:.2f}"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=50_000)
    parser.add_argument("--bytes", type=int, default=12_000, help="the size of the system text")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), args.requests, args.bytes)
