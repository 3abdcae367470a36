"""Have an installed release write one file of every stored format: record.py PYTHON FOLDER.

PYTHON is the interpreter of an environment that holds the release and its `redis` extra. `redis-server` must be on
PATH. Run this once for each release, and never edit what it wrote. The only change that it makes to the release's
files is to replace absolute paths with `/ROOT`, `/HOME` and `/ENV`.
"""

import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import redis

PROGRAM = """\
from datetime import datetime


def reply(client, history):
    instructions = f"You are helpful. It is {datetime.now()}."
    return client.responses.create(model="gpt-5.5", instructions=instructions, input=history)
"""
GATEWAY = """\
from shop import clock, gateway, text


def ask(turns):
    return gateway.send(preamble=f"You sell shoes. It is {clock.stamp()}.", turns=turns)


def ask_safely(turns):
    return gateway.send(preamble=f"You sell shoes. It is {text.canonical(clock.stamp())}.", turns=turns)
"""
LINT_SETTINGS = """\
version = 1
select = ["volatile-time", "volatile-random", "unsorted-json"]
ignore = ["unsorted-json"]
exclude = ["scripts/"]
provider = "openai"
severity = {volatile-time = "warning"}
sources = [{ call = "shop.clock.stamp", kind = "time" }, { name = "store_code", kind = "identity", per_process = true }]
sinks = [
  { call = "shop.gateway.send", system = ["preamble", 0], messages = "turns", is_request = true },
  { decorator = "shop.hooks.section" },
]
sanitizers = [{ call = "shop.text.canonical", clears = ["time"] }]
"""
GATE_SETTINGS = {
    "version": 1,
    "tokenBudget": 100,
    "idleThresholdDays": 25,
    "decaySteepness": 0.3,
    "taxThreshold": 3000,
    "minContributors": 2,
    "enforce": True,
    "gate": "budget",
    "manifests": ["plugins/*.json"],
    "project": "shop",
    "model": "house-model",
    "requestsPerMonth": 1_000_000,
}
PRICES = {
    "version": 1,
    "date": "2026-06-01",
    "max_breakpoints": 4,
    "lookback": 20,
    "families": {"house-": {"provider": "anthropic", "caching": "opt-in", "token_ratio": [1.0, 1.2]}},
    "models": {
        "house-model": {
            "minimum_tokens": 512,
            "prices": {"input": 2, "read": 0.5, "output": 8, "write": 3, "write_long": 4},
            "surcharge": {"above": 1_000_000, "prompt": 2, "output": 1.5},
        },
        "claude-sonnet-4-5": {"prices": {"input": 7, "read": 1, "output": 9, "write": 8}},
    },
}
FINGERPRINTS = """
import json, prefixlint
def body(time, *turns):
    system = {"type": "text", "text": "Be brief. " * 900 + f"It is {time}.", "cache_control": {"type": "ephemeral"}}
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(turns)]
    tools = [{"name": "search", "description": "Search.", "input_schema": {"type": "object"}}]
    return {"model": "claude-sonnet-4-5", "tools": tools, "system": [system], "messages": messages}
bodies = [body("10:00:00", "q1"), body("10:00:00", "q1", "a1", "q2"), body("10:00:07", "q1", "a1", "q2", "a2", "q3")]
print(json.dumps({"bodies": bodies, "records": [prefixlint.fingerprint(each, key="shop") for each in bodies]}))
"""


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=2) + "\n")


def page(name):
    return f"---\nname: {name}\ndescription: Use this for {name} work, when the user asks for it.\n---\nBody\n"


def project_files():
    market = {"name": "acme", "owner": {"name": "Acme"}, "plugins": [{"name": "kit", "source": "./kit"}]}
    return {
        "app.py": PROGRAM,
        "scripts/once.py": PROGRAM,
        "sales.py": GATEWAY,
        "prefixlint.toml": LINT_SETTINGS,
        "prefixlint-providers.json": PRICES,
        "plugins/search.json": {"id": "search", "name": "search", "description": "Search.", "schema": {}},
        "market/.claude-plugin/marketplace.json": market,
        "market/kit/.claude-plugin/plugin.json": {"name": "kit"},
        "market/kit/skills/lint/SKILL.md": page("lint"),
        ".claude-code/governance.json": GATE_SETTINGS,
        ".mcp.json": {"mcpServers": {"db": {"command": "python3", "args": ["server.py", "BIG"]}}},
        ".claude/settings.json": {
            "extraKnownMarketplaces": {"acme": {"source": {"source": "directory", "path": "./market"}}},
            "enabledPlugins": {"kit@acme": True},
            "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo Today we ship on Fridays"}]}]},
        },
        **{f".claude/agents/{name}.md": page(name) for name in ("infra", "review")},
        **{f".claude/skills/{name}/SKILL.md": page(name) for name in ("deploy", "incident", "release", "triage")},
    }


def transcript(root, uses):
    """A session on each of the last 60 days, with the tool calls of `uses` so many days ago."""
    for day in range(60):
        content = [{"type": "tool_use", "id": f"t{day}", **uses[day]}] if day in uses else "ok"
        at = (datetime.now(UTC) - timedelta(day)).isoformat()
        yield json.dumps({"type": "assistant", "timestamp": at, "cwd": str(root), "message": {"content": content}})


def use_the_release(python, root, homes, url):
    def run(home, *words, **variables):
        dated = {f"GIT_{role}_DATE": "2026-01-01T00:00:00Z" for role in ("AUTHOR", "COMMITTER")}
        env = {"PATH": os.environ["PATH"], "HOME": str(home), **dated, **variables}
        return subprocess.run(words, cwd=root, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout

    def governor(home, *words, **variables):
        run(home, python, "-m", "prefixlint", "governor", *words, **variables)

    me, teammate = homes
    write(root, project_files())
    shutil.copy(Path(__file__).parents[2] / "benchmarks/floor/mcp_server.py", root / "server.py")
    run(me, "git", "init", "-q")
    run(me, "git", "add", "-A")
    run(me, "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "start")
    governor(me, "index", "--yes")
    (root / "server.py").unlink()
    run(me, python, "-m", "prefixlint", "check", "--write-baseline")

    mine = {45: {"name": "Agent", "input": {"subagent_type": "infra"}}, 12: {"name": "mcp__db__echo", "input": {}}}
    theirs = {3: {"name": "Skill", "input": {"skill": "release"}}}
    for home, uses in ((teammate, theirs), (me, mine)):
        write(home, {".claude/projects/shop/session.jsonl": "\n".join(transcript(root, uses)) + "\n"})
        if home == teammate:
            governor(home, "record", "search")
        governor(home, "sync", PREFIXLINT_REDIS_URL=url)
    governor(me, "pin", "skill:incident")
    governor(me, "sleep", "--team", "skill:triage", "plugin:kit@acme")
    governor(me, "wake", "skill:triage")
    governor(me, "sleep", "agent:review")
    governor(me, "install")
    with closing(sqlite3.connect(me / ".claude-code/governance.db", isolation_level=None)) as ledger:
        ledger.execute("BEGIN IMMEDIATE")
        governor(me, "record", "skill:deploy")
    return json.loads(run(me, python, "-c", FINGERPRINTS))


def without_paths(text, places):
    for place, name in places.items():
        text = text.replace(str(place), name)
    # The installed hooks name an interpreter and its folders.
    return re.sub(r'(?<=")/(?!ROOT|HOME)[^"\\ ]+', lambda path: f"/ENV/{Path(path[0]).name}", text)


def save(target, root, home, places):
    shutil.copytree(root, target / "project", ignore=shutil.ignore_patterns(".git"))
    shutil.copytree(home / ".claude-code", target / "ledger", ignore=shutil.ignore_patterns("audit.jsonl*"))
    for file in (target / "project/.claude/settings.local.json", *target.glob("ledger/*.pending/*")):
        file.write_text(without_paths(file.read_text(), places))
    with closing(sqlite3.connect(target / "ledger/governance.db", isolation_level=None)) as ledger:
        for table in ("owners", "sessions", "open_sessions", "installed", "transcripts", "teammates"):
            ledger.execute(f"UPDATE {table} SET project = '/ROOT'")
        ledger.execute("UPDATE transcripts SET path = replace(path, ?, '/HOME')", (str(home),))
        ledger.execute("VACUUM")


def main(python, target):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"redis://127.0.0.1:{port}/0"
    with tempfile.TemporaryDirectory() as scratch:
        root, *homes = (Path(scratch, name).resolve() for name in ("shop", "me", "teammate"))
        options = ["--bind", "127.0.0.1", "--port", str(port), "--save", ""]
        with subprocess.Popen(["redis-server", *options], cwd=scratch, stdout=subprocess.DEVNULL) as server:
            try:
                time.sleep(1)
                fingerprints = use_the_release(python, root, homes, url)
                client = redis.Redis.from_url(url, decode_responses=True)
                hashes = {key: client.hgetall(key) for key in client.scan_iter()}
            finally:
                server.kill()
        save(target, root, homes[0], {root: "/ROOT", homes[0]: "/HOME"})
    write(target, {"redis.json": hashes, "written.json": {"at": datetime.now(UTC).isoformat()}})
    for name, rows in (("requests", fingerprints["bodies"]), ("fingerprints", fingerprints["records"])):
        write(target, {f"{name}.jsonl": "".join(json.dumps(row) + "\n" for row in rows)})


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
