"""Put one item of each kind to sleep and wake it, and compare the real client's requests. Linux only.

The client talks to a mock on loopback, in a made-up home. Exits 1 when a check fails.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from prefixlint.core.tokens import count

CAPTURE = Path(__file__).parents[1] / "floor/capture.py"
PROSE = "Use it to plan, roll out and check a change to the production cluster, and to explain what went wrong. "
FIRST_SETTINGS = b'{\r\n\t"permissions": {"allow": ["Bash(ls)"]},\r\n\t"enabledMcpjsonServers": ["db", "wiki"]\r\n}'
SERVER = """
import json, sys
mark, prose = sys.argv[1:]
schema = {"type": "object", "properties": {"query": {"type": "string", "description": prose}}}
tools = [{"name": f"look_up_{n}", "description": prose * 2, "inputSchema": schema} for n in range(8)]
hello = {"protocolVersion": "2025-06-18", "serverInfo": {"name": "s", "version": "1"}, "capabilities": {"tools": {}}}
results = {"initialize": {**hello, "instructions": f"{mark} {prose * 12}"}, "tools/list": {"tools": tools}}
for message in map(json.loads, sys.stdin):
    if "id" in message:
        result = results.get(message["method"])
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
"""
ITEMS = ["skill:release", "command:ops:restart", "agent:infra", "plugin:kit@acme", "mcp:db", "mcp:wiki", "mcp:mine"]
FOR_TEAM = ["skill:release", "plugin:kit@acme"]


def mark(item_id):
    return "MARK_" + re.sub(r"\W", "_", item_id)


def described(item_id, name="", sentences=12):
    return f"---\n{name and f'name: {name}'}\ndescription: {mark(item_id)} {PROSE * sentences}\n---\nThe body.\n"


class Trial:
    def __init__(self, folder, client):
        self.home, self.root, self.client = folder / "home", folder / "project", client
        self.local = self.root / ".claude/settings.local.json"
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(self.home)}
        self.environment["CLAUDE_CONFIG_DIR"] = str(self.home / ".claude")
        self._write_project(folder)
        self._commit(days_ago=100)
        self._work_daily(days=45)
        self.request()  # the client learns of the marketplace on its first run
        self.governor("index", "--personal", "--yes")

    def _write_project(self, folder):
        def server(item_id, **options):
            return {"command": sys.executable, "args": [str(folder / "server.py"), mark(item_id), PROSE], **options}

        market = {"acme": {"source": {"source": "directory", "path": "./market"}}}
        listing = {"name": "acme", "owner": {"name": "Acme"}, "plugins": [{"name": "kit", "source": "./kit"}]}
        files = {
            "../server.py": SERVER,
            "../home/.claude/.claude.json": {
                "mcpServers": {"mine": server("mcp:mine")},
                "projects": {str(self.root): {"hasTrustDialogAccepted": True}},
            },
            ".gitignore": "settings.local.json\n",
            ".claude/skills/release/SKILL.md": described("skill:release", "ship"),
            ".claude/commands/ops/restart.md": described("command:ops:restart"),
            ".claude/agents/infra.md": described("agent:infra", "infra", 40),
            ".claude/settings.json": {"extraKnownMarketplaces": market, "enabledPlugins": {"kit@acme": True}},
            ".mcp.json": {"mcpServers": {"db": server("mcp:db", alwaysLoad=True), "wiki": server("mcp:wiki")}},
            "market/.claude-plugin/marketplace.json": listing,
            "market/kit/.claude-plugin/plugin.json": {"name": "kit"},
            "market/kit/skills/lint/SKILL.md": described("plugin:kit@acme"),
            "market/kit/agents/helper.md": described("plugin:kit@acme", "helper"),
            "market/kit/.mcp.json": {"mcpServers": {"docs": server("plugin:kit@acme")}},
        }
        self.root.mkdir()
        for name, content in files.items():
            self.write(name, content)
        self.local.write_bytes(FIRST_SETTINGS)

    def write(self, name, content):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def _commit(self, days_ago):
        date = (datetime.now(UTC) - timedelta(days_ago)).isoformat(timespec="seconds")
        git = ["git", "-c", "user.name=trial", "-c", "user.email=trial@example.invalid"]
        for arguments in (["init", "-q"], ["add", "."], ["commit", "-q", "-m", "Start"]):
            subprocess.run([*git, *arguments], cwd=self.root, env={**self.environment, "GIT_COMMITTER_DATE": date})

    def _work_daily(self, days):
        listing = {"type": "mcp_instructions_delta", "addedNames": ["mine"]}
        times = [(datetime.now(UTC) - timedelta(day)).isoformat() for day in range(days, -1, -1)]
        rows = [{"type": "attachment", "timestamp": at, "cwd": str(self.root), "attachment": listing} for at in times]
        self.write("../home/.claude/projects/past/past.jsonl", "".join(json.dumps(row) + "\n" for row in rows))

    def single_out(self, item_id):
        pinned = [other for other in ITEMS if other != item_id]
        self.write(".claude-code/governance.json", {"taxThreshold": 0, "pinned": pinned})

    def governor(self, *arguments):
        command = [sys.executable, "-m", "prefixlint", "governor", *arguments]
        done = subprocess.run(command, cwd=self.root, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def request(self):
        """Return the first request's tools and text, without the git status, which our own files change."""
        command = [sys.executable, CAPTURE, self.root, "--claude", self.client, "--home", self.home]
        command += ["--env", "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS=1"]
        body = json.loads(subprocess.check_output(command))
        tools = [json.dumps(tool, separators=(",", ":"), ensure_ascii=False) for tool in body["tools"]]
        contents = [message["content"] for message in body["messages"]]
        texts = [it if isinstance(it, str) else "\n".join(block["text"] for block in it) for it in contents]
        return "\n".join([*tools, *texts])


def round_trip(trial, item_id, *team):
    trial.single_out(item_id)
    settings = trial.root / ".claude/settings.json" if team else trial.local
    first, before = settings.read_bytes(), trial.request()
    if team:
        trial.governor("sync")
    predicted = int(re.search(r"Saves ([\d,]+)", trial.governor("apply", *team))[1].replace(",", ""))
    asleep = trial.request()
    trial.governor("wake", item_id)
    trial.governor("apply", *team)
    woken = trial.request()
    if team:
        trial.governor("wake", "--team", item_id)
    observed = count(before) - count(asleep)
    checks = [mark(item_id) in before, mark(item_id) not in asleep, woken == before, settings.read_bytes() == first]
    error = predicted / max(observed, 1) - 1
    answers = " | ".join("yes" if check else "NO" for check in checks)
    print(f"| `{item_id}`{' for the team' * len(team)} | {answers} | {predicted:,} | {observed:,} | {error:+.1%} |")
    return all(checks) and abs(error) <= 0.05


def installed_hooks(trial):
    trial.single_out("agent:infra")
    without = trial.request()
    trial.governor("install", "--enforce")
    first, second = trial.request(), trial.request()
    transcripts = "".join(file.read_text() for file in (trial.home / ".claude/projects").rglob("*.jsonl"))
    trial.governor("uninstall")
    checks = {
        "With our hooks, the request is the same": first == without,
        "The user is told of the coming sleep": "prefixlint governor pin agent:infra" in transcripts,
        "The item is gone in the next session": mark("agent:infra") not in second,
        "After uninstall, all is as it was": trial.request() == without and trial.local.read_bytes() == FIRST_SETTINGS,
    }
    print("", *(f"{claim}: {'yes' if holds else 'NO'}" for claim, holds in checks.items()), sep="\n")
    return all(checks.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--claude", required=True, type=Path, metavar="PATH_TO_CLI")
    client = parser.parse_args().claude.absolute()
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as two:
        personal, team = (Trial(Path(folder).resolve(), client) for folder in (one, two))
        print("| Item | Sent | Gone after apply | Back after wake | Settings restored | Predicted | Observed | Error |")
        print("|---|---|---|---|---|--:|--:|--:|")
        results = [round_trip(personal, item_id) for item_id in ITEMS]
        results += [round_trip(team, item_id, "--team") for item_id in FOR_TEAM]
        team.governor("uninstall")
        return not all([*results, installed_hooks(team)])


if __name__ == "__main__":
    sys.exit(main())
