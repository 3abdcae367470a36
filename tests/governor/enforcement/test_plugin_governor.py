import copy
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from prefixlint import PluginGovernor


def evicted(manifests):
    return [manifest["id"] for manifest in manifests if manifest.get("evicted")]


def test_an_idle_plugin_becomes_a_stub_in_its_place(me, plugins):
    me.seed_plain_table(("old", 45, 3), ("recent", 30, 1))
    given = plugins("new", "old", "recent")
    untouched = copy.deepcopy(given)
    new, stub, recent = PluginGovernor().filter_manifest(given)
    assert new is given[0] and recent is given[2] and given == untouched
    assert (stub["id"], stub["evicted"], "schema" in stub) == ("old", True, False)
    assert "45 days" in stub["reason"]


def test_a_plain_table_opens_with_its_rows_intact(me):
    me.seed_plain_table(("old", 45, 3), ("skill:ancient", 900, 1))
    rows = me.sql("SELECT * FROM plugin_usage")
    me.run("sync")
    assert me.sql("SELECT * FROM plugin_usage") == rows
    assert me.sql("PRAGMA journal_mode") + me.sql("PRAGMA user_version") == [("wal",), (1,)]
    PluginGovernor().record_invocation("manifest:old")
    assert me.counts() == {"old": 4, "skill:ancient": 1}


def test_a_manifest_counts_from_first_sight_and_being_seen_is_no_use(repo, me, plugins):
    governor = PluginGovernor()
    outcomes = []
    for days in (0, 30, 1):
        repo.calendar.advance(days)
        outcomes.append(evicted(governor.filter_manifest(plugins("a"))))
    assert outcomes == [[], [], ["a"]] and me.counts() == {}


@pytest.mark.parametrize("how", ["wake", "record_invocation", "governor wake", "governor record"])
def test_a_wake_or_a_use_brings_it_back_in_a_running_agent(me, plugins, how):
    me.seed_plain_table(("old", 45, 3))
    governor = PluginGovernor()
    assert evicted(governor.filter_manifest(plugins("old"))) == ["old"]
    if " " in how:
        assert me.run(how.split()[1], "old").code == 0
    else:
        getattr(governor, how)("old")
    assert evicted(governor.filter_manifest(plugins("old"))) == []
    assert me.counts() == {"old": 3 if "wake" in how else 4}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, []),
        ({"tokenBudget": 400}, ["b"]),
        ({"taxThreshold": 100}, ["a", "b"]),
        ({"taxThreshold": 100, "pinned": ["manifest:a"]}, ["b"]),
        ({"taxThreshold": 100, "pinned": ["b"]}, ["a"]),
        ({"taxThreshold": 100, "enforce": False}, []),
    ],
)
def test_settings_decide(repo, me, plugins, settings, expected):
    me.seed_plain_table(("a", 40, 1), ("b", 50, 1))
    repo.configure(**settings)
    assert evicted(PluginGovernor().filter_manifest(plugins("a", "b", tokens=300))) == expected


def test_the_estimate_is_the_declared_one_else_the_indexs_else_the_formulas(repo, me):
    me.seed_plain_table(*((name, 60, 1) for name in ("declared", "indexed", "formula")))
    entry = {"settings": "", "estimatedTokens": 10, "tokenizer_version": "cl100k_base"}
    repo.write({".claude-code/floor.lock.json": {"version": 1, "manifests": {"indexed": entry}}})
    schema = {"description": "x" * 3500}
    manifests = [{"id": "declared", "estimatedTokens": 10}, {"id": "indexed"}, {"id": "formula"}]
    assert evicted(PluginGovernor().filter_manifest({**one, "schema": schema} for one in manifests)) == ["formula"]


def test_the_tax_goes_by_a_manifest_as_it_is_now(me):
    me.seed_plain_table(("old", 45, 1))
    governor, manifest = PluginGovernor(), {"id": "old", "schema": {}, "handler": print}
    assert evicted(governor.filter_manifest([manifest])) == []
    manifest["schema"]["description"] = "x" * 3500
    assert evicted(governor.filter_manifest([manifest])) == ["old"]


def test_odd_manifests_are_kept(me):
    odd = [{}, {"id": "x", "tools": 7}, {"id": "\ud800"}, {"id": 3}, None]
    assert PluginGovernor().filter_manifest(odd) == odd


def test_two_projects_manifests_are_different(repo, me, plugins, tmp_path):
    here, there = PluginGovernor(), PluginGovernor(tmp_path)
    here.record_invocation("a")
    repo.calendar.advance(40)
    there.record_invocation("a")
    assert [evicted(governor.filter_manifest(plugins("a"))) for governor in (here, there)] == [["a"], []]


@pytest.mark.parametrize("fault", ["corrupt", "newer"])
def test_an_unusable_ledger_keeps_all_awake_is_reported_and_is_kept(me, plugins, caplog, fault):
    me.seed_plain_table(("old", 45, 3))
    me.sql("PRAGMA user_version = 2")
    if fault == "corrupt":
        me.ledger.write_bytes(b"rubbish" * 500)
    before, governor = me.ledger.read_bytes(), PluginGovernor()
    assert governor.filter_manifest(plugins("old")) == plugins("old")
    governor.record_invocation("old")
    governor.wake("old")
    assert str(me.ledger) in caplog.text and ("not a database" if fault == "corrupt" else "version 2") in governor.fault
    assert me.ledger.read_bytes() == before


def test_a_locked_ledger_keeps_all_awake_and_loses_no_use(me, plugins):
    me.seed_plain_table(("old", 45, 3))
    governor = PluginGovernor()
    governor.filter_manifest(plugins("old"))
    with closing(sqlite3.connect(me.ledger)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        for _ in range(2):
            assert evicted(governor.filter_manifest(plugins("old"))) == [] and "locked" in governor.fault
        governor.record_invocation("other")
    assert evicted(governor.filter_manifest(plugins("old"))) == ["old"] and governor.fault is None
    assert me.counts() == {"old": 3, "other": 1}


def test_eight_processes_recording_a_thousand_uses_each_lose_none(me, spawn):
    code = "import prefixlint\ng = prefixlint.PluginGovernor()\nfor _ in range(1000): g.record_invocation('a')"
    assert [process.wait() for process in [spawn(sys.executable, "-c", code) for _ in range(8)]] == [0] * 8
    assert me.counts() == {"a": 8000}


def test_threads_share_one_instance(me):
    with PluginGovernor() as governor, ThreadPoolExecutor(4) as pool:
        list(pool.map(governor.record_invocation, ["a"] * 200))
    assert me.counts() == {"a": 200}


def test_it_works_in_a_host_with_its_own_governor_and_loads_no_tokenizer(repo, me):
    me.seed_plain_table(("old", 45, 3))
    host = """
        import sys, governor, prefixlint
        (stub,) = prefixlint.PluginGovernor().filter_manifest([{"id": "old", "estimatedTokens": 900}])
        print(stub["evicted"], sys.modules["governor"].MINE, {"tiktoken", "redis"} & set(sys.modules))
    """
    repo.write({"governor.py": "MINE = 1", "host.py": host})
    assert subprocess.run([sys.executable, "host.py"], capture_output=True, text=True).stdout == "True 1 set()\n"


def test_the_example_runs(me):
    example = Path(__file__).parents[3] / "examples/own_agent/agent.py"
    lines = subprocess.run([sys.executable, example], capture_output=True, text=True, check=True).stdout.splitlines()
    offered = [line for line in lines if line.startswith("tools: ")]
    assert ["make_chart" in line for line in offered] == [False, True]
