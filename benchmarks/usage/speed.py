"""Time `prefixlint usage` beside ccusage on the same made-up transcripts, and check both totals. Linux only."""

import argparse
import json
import os
import pty
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from made_up_home import Home

CCUSAGE_KEYS = {
    "uncached_tokens": "inputTokens",
    "written_tokens": "cacheCreationTokens",
    "read_tokens": "cacheReadTokens",
    "output_tokens": "outputTokens",
}
PREFIXLINT = [sys.executable, "-m", "prefixlint"]
SECOND_RUN = [*PREFIXLINT, "usage", "--format", "json"]
USAGE = [*SECOND_RUN, "--no-cache"]


def resident_megabytes(pid):
    """Of a process and its descendants. Shared pages count once for each, so this errs high."""
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = [c for task in Path(f"/proc/{pid}/task").iterdir() for c in (task / "children").read_text().split()]
    except OSError:
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(map(resident_megabytes, children))


class Runner:
    def __init__(self, home, project):
        environment = {"HOME": str(home), "CLAUDE_CONFIG_DIR": str(home / ".claude"), "PATH": os.environ["PATH"]}
        self.where = {"cwd": project, "env": {**environment, "TERM": "xterm"}}

    def timed(self, command):
        start = time.perf_counter()
        output = subprocess.run(command, check=True, capture_output=True, text=True, **self.where).stdout
        return time.perf_counter() - start, output

    def peak(self, command):
        peak = 0
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, **self.where) as process:
            while process.poll() is None:
                peak = max(peak, resident_megabytes(process.pid))
                time.sleep(0.005)
        return peak

    def progress_frames(self):
        reader, terminal = pty.openpty()
        with subprocess.Popen(USAGE, stdout=subprocess.DEVNULL, stderr=terminal, **self.where):
            os.close(terminal)
            drawn = b""
            try:
                while chunk := os.read(reader, 65536):
                    drawn += chunk
            except OSError:  # how a closed terminal ends
                pass
        return drawn.count(b"%")


def main(home, ccusage, megabytes, runs):
    project = home / "project"
    (project / ".git").mkdir(parents=True)
    made = Home(home / ".claude", project)
    made.fill(megabytes * 10**6)
    runner = Runner(home, project)
    baseline = [str(ccusage), "claude", "daily", "--offline", "--json"]
    commands = {"first run": USAGE, "second run": SECOND_RUN, "ccusage": baseline}
    ours, _, theirs = (json.loads(runner.timed(command)[1])["totals"] for command in commands.values())
    assert json.loads(runner.timed(SECOND_RUN)[1])["totals"] == ours
    assert all(ours[key] == count for key, count in made.totals.items()), (ours, made.totals)
    agreed = all(ours[key] == theirs[name] for key, name in CCUSAGE_KEYS.items())
    print(
        f"{megabytes} MB, {ours['requests']:,} replies, load {os.getloadavg()[0]:.1f}; ccusage's tokens agree: {agreed}"
    )
    print(f"Cost: ${ours['cost_usd']:,.2f}, and ${theirs['totalCost']:,.2f} by ccusage")

    seconds = {name: [] for name in commands}
    cpu = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            before = sum(os.times()[2:4])
            seconds[name].append(runner.timed(command)[0])
            cpu[name].append(sum(os.times()[2:4]) - before)
    for name, command in commands.items():
        wall, work = (statistics.median(times[name]) for times in (seconds, cpu))
        ratios = (
            f"{wall / statistics.median(seconds['ccusage']):.2f} and {work / statistics.median(cpu['ccusage']):.2f}"
        )
        print(f"{name}: {wall:.2f} s, {work:.2f} s of CPU ({ratios} of ccusage's), peak {runner.peak(command):.0f} MB")
    print(f"Progress frames on a terminal: {runner.progress_frames()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ccusage", required=True, type=Path, help="its executable, installed from npm")
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=7)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve(), args.ccusage.absolute(), args.megabytes, args.runs)
