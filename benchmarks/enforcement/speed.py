"""Time `filter_manifest` and `governor record`. Exits 1 when a target is missed."""

import json
import os
import shlex
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from prefixlint import PluginGovernor

PREFIXLINT = shutil.which("prefixlint", path=Path(sys.executable).parent)


def manifest(number):
    """About 900 tokens, and no declared estimate, which is the slower case. A few are under the tax threshold."""
    field = {"type": "string", "description": "What this parameter means, in a sentence of the usual length."}
    schema = {"type": "object", "properties": {f"field_{n}": dict(field) for n in range(24 if number % 25 else 1)}}
    return {"id": f"plugin-{number}", "name": f"plugin_{number}", "description": "Does a job. " * 20, "schema": schema}


def time_filter(folder, plugins, calls, *, after_a_use):
    """A fifth of the plugins is dormant. `after_a_use` records one before each call, so the ledger is read afresh."""
    ledger = folder / f"{plugins}-{after_a_use}.db"
    manifests = [manifest(number) for number in range(plugins)]
    with closing(sqlite3.connect(ledger)) as connection, connection:
        connection.execute(
            "CREATE TABLE plugin_usage (plugin_id TEXT PRIMARY KEY, last_invoked, invoke_count, token_estimate)"
        )
        rows = [(f"plugin-{n}", round((time.time() - (1 if n % 5 else 60) * 86_400) * 1000)) for n in range(plugins)]
        connection.executemany("INSERT INTO plugin_usage VALUES (?, ?, 1, 0)", rows)
    times = []
    with PluginGovernor(folder, ledger=ledger) as governor:
        for _ in range(calls + 1):
            if after_a_use:
                governor.record_invocation("plugin-1")
            start = time.perf_counter()
            filtered = governor.filter_manifest(manifests)
            times.append((time.perf_counter() - start) * 1000)
            assert sum("evicted" in plugin for plugin in filtered) == plugins // 5
    first, *times = times
    return first, statistics.median(times), statistics.quantiles(times, n=100, method="inclusive")[98]


def time_record(folder, runs=100):
    subprocess.run([PREFIXLINT, "governor", "install"], cwd=folder, check=True, capture_output=True)
    hook = json.loads((folder / ".claude/settings.local.json").read_text())["hooks"]["PostToolUse"][0]["hooks"][0]
    commands = {
        "python -c pass": [sys.executable, "-c", "pass"],
        "governor record ID": [PREFIXLINT, "governor", "record", "skill:release"],
        "governor record < payload": [PREFIXLINT, "governor", "record"],
        "the installed hook": [hook["command"], *hook["args"]] if "args" in hook else shlex.split(hook["command"]),
    }
    times = {name: [] for name in commands}
    for run in range(runs):
        for name, command in commands.items():
            use = {"tool_name": "Skill", "tool_input": {"skill": "release"}, "tool_use_id": f"{name} {run}"}
            start = time.perf_counter()
            subprocess.run(command, cwd=folder, input=json.dumps(use).encode(), check=True)
            times[name].append((time.perf_counter() - start) * 1000)
    with closing(sqlite3.connect(folder / "governance.db")) as connection:
        assert connection.execute("SELECT invoke_count FROM plugin_usage").fetchall() == [(3 * runs,)]
    return {name: statistics.median(taken) for name, taken in times.items()}


def main(folder):
    for name in [name for name in os.environ if name.startswith(("PREFIXLINT_", "OTEL_", "CLAUDE_"))]:
        del os.environ[name]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.update(HOME=str(folder), USERPROFILE=str(folder), PREFIXLINT_LEDGER=str(folder / "governance.db"))
    missed = []
    print("| Plugins | Ledger | First call, ms | Median, ms | p99, ms | Median per plugin, µs |")
    print("|--:|---|--:|--:|--:|--:|")
    for after_a_use in (False, True):
        each = {}
        for plugins, calls in ((50, 2000), (500, 200), (5000, 40)):
            first, median, p99 = time_filter(folder, plugins, calls, after_a_use=after_a_use)
            each[plugins] = median / plugins * 1000
            state = "written before each call" if after_a_use else "unchanged"
            print(f"| {plugins:,} | {state} | {first:.0f} | {median:.2f} | {p99:.2f} | {each[plugins]:.1f} |")
            if plugins == 50 and (median >= 1 or p99 >= 5):
                missed.append(f"50 plugins, ledger {state}")
        if each[5000] > 1.5 * each[50]:
            missed.append(f"linear growth, ledger {state}")
    print("\n| Process | Median, ms | Ratio |\n|---|--:|--:|")
    medians = time_record(folder)
    for name, median in medians.items():
        ratio = median / medians["python -c pass"]
        print(f"| {name} | {median:.1f} | {ratio:.1f} |")
        if ratio > 4:
            missed.append(name)
    print(f"\nMissed: {'; '.join(missed)}" if missed else "\nAll targets hold.")
    return bool(missed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
