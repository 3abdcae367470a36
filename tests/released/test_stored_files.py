"""Files that release 0.1.0 wrote or read must open whole in every later release.

`record.py` made the folder `0.1.0`. Never edit it to make a test pass: migrate the format instead. These tests use
only the commands and the public API.
"""

import json
import shutil
import socket
import sqlite3
import subprocess
import time
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import pytest
import redis
import time_machine

import prefixlint

RELEASE = Path(__file__).parent / "0.1.0"
WRITTEN = datetime.fromisoformat(json.loads((RELEASE / "written.json").read_text())["at"])
TEAM = {
    "agent:infra": ("dormant", 45),
    "agent:review": ("dormant", 59),
    "hook:echo": ("active", None),
    "manifest:search": ("active", 0),
    "mcp:db": ("active", 12),
    "plugin:kit@acme": ("asleep", 59),
    "skill:deploy": ("dormant", 59),
    "skill:incident": ("pinned", 59),
    "skill:release": ("active", 3),
    "skill:triage": ("asleep", 59),
}


@pytest.fixture
def shop(project):
    """The recorded project, on the day that it was recorded."""
    shutil.copytree(RELEASE / "project", project.root, dirs_exist_ok=True)
    project.commit()
    with time_machine.travel(WRITTEN + timedelta(seconds=1)):
        yield project


@pytest.fixture
def ledger(shop, home):
    """The recorded ledger and its pending use, with the project's real path in place of `/ROOT`."""
    folder = shutil.copytree(RELEASE / "ledger", home / ".claude-code")
    for use in folder.glob("*.pending/*"):
        use.write_text(use.read_text().replace('"/ROOT"', json.dumps(str(shop.root))))
    with closing(sqlite3.connect(folder / "governance.db")) as connection, connection:
        for table in ("owners", "sessions", "installed", "transcripts", "teammates"):
            connection.execute(f"UPDATE {table} SET project = ?", (str(shop.root),))
    return folder / "governance.db"


def floor(shop, *options):
    report = shop.run("governor", "floor", "--format", "json", *options).json
    assert report["errors"] == []
    return report


def items(report):
    return {item["id"]: item for item in report["items"]}


def standings(report):
    return {item["id"]: (item["status"], item["idle_days"]) for item in report["items"]}


def lint(shop, *options):
    report = shop.run("check", "--format", "json", *options).json
    assert report["errors"] == []
    failing = (finding for finding in report["findings"] if finding["severity"] != "note")
    return sorted((finding["path"], finding["line"], finding["rule"], finding["severity"]) for finding in failing)


def test_usage_files(shop):
    report = floor(shop)
    assert standings(report) == TEAM
    assert report["evidence"]["contributors"] == 2


@pytest.mark.skipif(not shutil.which("redis-server"), reason="redis-server is not installed")
def test_the_redis_hash(shop, tmp_path, monkeypatch):
    shutil.rmtree(shop.root / ".claude-code/usage")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert any("Ready to accept" in line for line in server.stdout)
            monkeypatch.setenv("PREFIXLINT_REDIS_URL", f"redis://127.0.0.1:{port}/0")
            for key, fields in json.loads((RELEASE / "redis.json").read_text()).items():
                redis.Redis("127.0.0.1", port).hset(key, mapping=fields)
            assert standings(floor(shop)) == TEAM
        finally:
            server.kill()


def test_the_ledger_keeps_its_identity_sessions_uses_and_wakes(shop, ledger):
    usage = shop.root / ".claude-code/usage"
    names = {file.name for file in usage.iterdir()}
    shutil.rmtree(usage)
    assert shop.run("governor", "sync").code == 0
    (file,) = usage.iterdir()
    assert file.name in names
    found = json.loads(file.read_text())["items"]
    expected = {
        "agent:infra": (True, 45, 10),
        "mcp:db": (True, 12, 10),
        "skill:release": (False, 59, 10),
        "skill:triage": (True, 0, 0),  # woken
        "skill:deploy": (True, 0, 0),  # the pending use
    }
    assert {key: tuple(found[key][field] for field in ("used", "idle_days", "session_days")) for key in expected} == (
        expected
    )
    with closing(sqlite3.connect(ledger)) as connection:
        counts = dict(connection.execute("SELECT plugin_id, invoke_count FROM plugin_usage WHERE invoke_count"))
    assert counts == {"agent:infra": 1, "mcp:db": 1, "skill:deploy": 1}
    assert not list(ledger.parent.glob("*.pending/*"))


def test_the_ledger_keeps_what_it_pulled_from_teammates(shop, ledger):
    manifests = [{"id": "search", "name": "search", "schema": {}, "estimatedTokens": 1000}]
    with time_machine.travel(time.time() + 40 * 86_400), prefixlint.PluginGovernor(shop.root) as governor:
        (stub,) = governor.filter_manifest(manifests)
    assert (stub["evicted"], stub["idle_days"], governor.fault) == (True, 40, None)


def test_the_lock_file(shop):
    report = floor(shop)
    assert report["floor"]["complete"]
    assert {key: items(report)[key]["tokens"] for key in ("mcp:db", "hook:echo")} == {"mcp:db": 1724, "hook:echo": 13}
    rules = {finding["rule"] for finding in shop.run("governor", "check", "--format", "json").json["findings"]}
    assert rules.isdisjoint({"unmeasured", "not-indexed", "estimator-drift"})


def test_the_team_sleep_record(shop):
    assert "by hand" in items(floor(shop))["plugin:kit@acme"]["reason"]
    assert shop.run("governor", "wake", "--team", "plugin:kit@acme", "skill:triage").code == 0
    settings = json.loads((shop.root / ".claude/settings.json").read_text())
    assert settings["enabledPlugins"] == {"kit@acme": True}
    assert "skillOverrides" not in settings


def test_the_personal_sleep_record_and_the_installed_hooks(shop):
    before = standings(floor(shop, "--personal"))
    assert (before["agent:review"][0], before["skill:triage"][0]) == ("asleep", "dormant")
    assert "Woke agent:review" in shop.run("governor", "uninstall").out
    assert json.loads((shop.root / ".claude/settings.local.json").read_text()) == {"skillOverrides": {"triage": "on"}}


def test_the_governance_settings(shop):
    report = floor(shop)
    infra = items(report)["agent:infra"]
    assert (report["budget"], report["gate"], report["dry_run"]) == (100, "budget", False)
    assert infra["tax"] == round(infra["tokens"] * 9.978)  # a steepness of 0.3, 20 days past the threshold of 25
    assert (report["cost"]["model"], report["cost"]["requests_per_month"]) == ("house-model", 1_000_000)
    next((shop.root / ".claude-code/usage").iterdir()).unlink()
    assert floor(shop)["evidence"]["no_data"]  # minContributors is 2


@pytest.mark.parametrize("file", ["prefixlint.toml", "pyproject.toml"])
def test_the_lint_settings(shop, file):
    if file == "pyproject.toml":
        shop.write({file: "[tool.prefixlint]\n" + (shop.root / "prefixlint.toml").read_text()})
        (shop.root / "prefixlint.toml").unlink()
        shop.commit()
    expected = [("app.py", 5, "volatile-time", "warning"), ("sales.py", 5, "volatile-time", "warning")]
    assert lint(shop, "--no-baseline") == expected


def test_the_baseline(shop):
    assert lint(shop) == []
    shop.write({"new.py": (shop.root / "app.py").read_text()})
    assert lint(shop) == [("new.py", 5, "volatile-time", "warning")]


def test_fingerprints(shop):
    (miss,) = shop.run("diff", RELEASE / "fingerprints.jsonl", "--format", "json").json["misses"]
    assert (miss["rule"], miss["tier"], miss["count"]) == ("volatile-time", "system", 1)


@pytest.mark.parametrize(("body", "rules"), [(1, []), (2, ["volatile-time"])])
def test_a_log_of_fingerprints_can_be_continued(shop, body, rules):
    first = (RELEASE / "fingerprints.jsonl").read_text().splitlines()[0]
    request = json.loads((RELEASE / "requests.jsonl").read_text().splitlines()[body])
    shop.write({"log.jsonl": f"{first}\n{json.dumps(prefixlint.fingerprint(request, key='shop'))}\n"})
    report = shop.run("diff", "log.jsonl", "--consecutive", "--format", "json").json
    assert ([miss["rule"] for miss in report["misses"]], report["errors"], report["skipped"]) == (rules, [], [])


@pytest.mark.parametrize(
    ("model", "uncached", "cost"),
    [
        ("house-model", 100_000, 0.2 + 0.05 + 0.3 + 0.8),
        ("house-model", 1_000_000, 2 * (2 + 0.05 + 0.3) + 1.5 * 0.8),  # the surcharge
        ("claude-sonnet-4-5", 0, 0.1 + 0.8 + 0.9),  # laid over a shipped model
    ],
)
def test_the_price_file(shop, model, uncached, cost):
    counters = ("cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
    usage = {"input_tokens": uncached, **dict.fromkeys(counters, 100_000)}
    shop.write({"log.jsonl": json.dumps({"id": "m", "type": "message", "model": model, "usage": usage}) + "\n"})
    assert shop.run("usage", "log.jsonl", "--format", "json").json["totals"]["cost_usd"] == pytest.approx(cost)
