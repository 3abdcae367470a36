import json
import os
import subprocess
import sys

import pytest

KINDS = {
    "agent:infra": {"permissions": {"deny": ["Agent(infra)"]}},
    "skill:release": {"skillOverrides": {"release": "user-invocable-only"}},
    "command:ops:restart": {"skillOverrides": {"ops:restart": "user-invocable-only"}},
    "plugin:kit@acme": {"enabledPlugins": {"kit@acme": False}},
    "mcp:db": {"disabledMcpjsonServers": ["db"]},
}


@pytest.fixture
def idle_project(repo, me):
    """One item of each kind, all dormant, and a budget that has room for none."""
    repo.add_agent("infra")
    repo.add_skill("release")
    repo.add_plugin()
    repo.write(
        {".claude/commands/ops/restart.md": "Restart it.", ".mcp.json": {"mcpServers": {"db": {"command": "x"}}}}
    )
    repo.write({"CLAUDE.md": "Be brief."})
    repo.configure(tokenBudget=1, enforce=False)
    repo.commit(100)
    me.works(range(60))


def statuses(repo, person):
    items = repo.report("--personal", person=person)["items"]
    return {item["status"] for item in items if item["id"] in KINDS}


@pytest.mark.parametrize("item_id", KINDS)
def test_each_kind_sleeps_through_its_own_setting(repo, me, idle_project, item_id):
    before = repo.files()
    assert me.run("sleep", item_id).code == 0
    assert json.loads(repo.local.read_text()) == KINDS[item_id]
    assert repo.standing(item_id, "--personal", person=me)[0] == "asleep"
    assert f"prefixlint governor wake {item_id}" in me.run("floor", "--personal").out
    assert me.run("wake", item_id).code == 0
    assert repo.files() == before


def test_a_personal_server_sleeps_by_denial(repo, me):
    (me.home / ".claude").mkdir()
    (me.home / ".claude/.claude.json").write_text('{"mcpServers": {"mine": {"command": "x"}}}')
    me.run("sleep", "mcp:mine")
    assert json.loads(repo.local.read_text()) == {"deniedMcpServers": [{"serverName": "mine"}]}


@pytest.mark.parametrize(
    "first",
    [
        b"{}",
        b"",
        '\ufeff{"env": {"A": "é"}}\r\n'.encode("utf-16-le"),
        b'{"permissions":{"allow":["Bash(ls)"],"deny":[]},"x":1.50}',
        '\ufeff{\r\n\t"env": {"A": "é\\u00e9"},\r\n\t"skillOverrides": {\r\n\t\t"release": "on"\r\n\t}\r\n}'.encode(),
        b'{\n    "enabledPlugins": {"kit@acme": true},\n    "permissions": {\n        "deny": ["Bash(x)"]\n    }\n}\n',
    ],
)
def test_waking_gives_back_the_first_bytes_and_a_second_apply_leaves_it(repo, me, idle_project, first):
    repo.local.write_bytes(first)
    assert me.run("apply").code == 0
    assert statuses(repo, me) == {"asleep"}
    for item_id in KINDS:
        me.run("wake", item_id)
    assert repo.local.read_bytes() == first
    me.run("apply")
    assert repo.local.read_bytes() == first


def test_a_wake_keeps_what_the_user_changed_meanwhile(repo, me, idle_project):
    me.run("sleep", "agent:infra", "skill:release")
    mine = {"permissions": {"deny": ["Read(.env)"]}, "skillOverrides": {"release": "off"}}
    repo.local.write_text(json.dumps({**mine, "permissions": {"deny": ["Agent(infra)", "Read(.env)"]}}))
    me.run("wake", "agent:infra", "skill:release")
    assert json.loads(repo.local.read_text()) == mine


def test_what_the_user_switched_off_is_not_ours_to_wake(repo, me, idle_project):
    repo.write({".claude/settings.local.json": KINDS["agent:infra"]})
    assert "already asleep" in me.run("sleep", "agent:infra").out
    assert "not put to sleep by prefixlint" in me.run("wake", "agent:infra").err
    me.run("uninstall")
    assert json.loads(repo.local.read_text()) == KINDS["agent:infra"]


def test_a_dry_run_predicts_the_saving_and_changes_nothing(repo, me, idle_project):
    before, floor = repo.files(), repo.report()["floor"]["tokens"]
    predicted = me.run("apply", "--governance-dry-run").out
    assert repo.files() == before and not me.ledger.exists()
    me.run("apply")
    assert f"Would save {floor - repo.report('--personal', person=me)['floor']['tokens']:,} tokens" in predicted


def test_apply_sees_a_use_since_the_last_sync(repo, me, idle_agent):
    me.run("sync")
    me.uses("agent:infra", 0)
    assert "Nothing to put to sleep" in me.run("apply").out


def test_apply_with_no_evidence_does_nothing(repo, me):
    repo.add_agent("infra")
    repo.commit(100)
    assert "NO DATA" in me.run("apply").out and not repo.local.exists()


def test_team_apply_skips_what_a_teammate_could_not_wake(repo, me, idle_project):
    first = repo.shared.read_bytes()
    me.run("sync")
    result = repo.person().run("apply", "--team")
    assert "Skipped agent:infra" in result.out and "Skipped mcp:db" in result.out
    assert not {"permissions", "disabledMcpjsonServers"} & json.loads(repo.shared.read_text()).keys()
    assert me.run("sleep", "--team", "agent:infra").code == 2
    repo.commit()

    teammate = repo.person()
    teammate.run("wake", "plugin:kit@acme", "skill:release")
    assert json.loads(repo.local.read_text()) == {
        "enabledPlugins": {"kit@acme": True},
        "skillOverrides": {"release": "on"},
    }
    assert repo.standing("plugin:kit@acme", "--personal", person=teammate)[0] == "active"
    assert repo.standing("plugin:kit@acme")[0] == "asleep"

    teammate.run("wake", "--team", "plugin:kit@acme", "skill:release", "command:ops:restart")
    repo.person().run("apply", "--team")
    assert repo.shared.read_bytes() == first
    teammate.run("uninstall")
    assert not repo.local.exists()


def test_team_apply_waits_for_an_unreadable_usage_file(repo, me, idle_project):
    me.run("sync")
    repo.write({".claude-code/usage/other.json": "{"})
    before = repo.files()
    result = me.run("apply", "--team")
    assert result.code == 1 and "other.json" in result.err and repo.files() == before


def test_a_pin_wakes_and_prevents_sleep(repo, me, idle_project):
    me.run("apply")
    me.run("pin", "agent:infra")
    assert me.run("sleep", "agent:infra").code == 2
    repo.configure(pinned=["agent:infra", "skill:rel*"])
    assert "Woke skill:release" in me.run("apply").out
    assert {repo.standing(item, "--personal", person=me)[0] for item in ("agent:infra", "skill:release")} == {"pinned"}


@pytest.mark.parametrize(
    ("name", "message"),
    [("agent:infar", "'agent:infra'"), ("file:CLAUDE.md", "cannot sleep"), ("skill:kit:lint", "whole")],
)
def test_sleep_says_why_not(repo, me, idle_project, name, message):
    result = me.run("sleep", "skill:release", name)
    assert result.code == 2 and message in result.err and not repo.local.exists()


@pytest.mark.parametrize(
    "content",
    [
        b'{"a": 1,}',
        b"[]",
        b'{"a": NaN}',
        b'{"skillOverrides": {"x": "sleep"}}',
        b'{"permissions": {"deny": "Bash"}}',
        b'{"skillOverrides": null}',
        '{"a": "é"}'.encode("latin-1"),
        b"[" * 20_000,
    ],
    ids=lambda content: repr(content[:30]),
)
@pytest.mark.parametrize("command", ["apply", "install"])
def test_invalid_settings_are_left_as_they_are(repo, me, idle_agent, content, command):
    repo.local.write_bytes(content)
    before = repo.files()
    result = me.run(command)
    assert result.code == 2 and "settings.local.json" in result.err and repo.files() == before


def test_read_only_settings_are_left_as_they_are(repo, me, idle_agent):
    repo.local.write_text("{}")
    repo.local.chmod(0o444)
    before = repo.files()
    assert "read-only" in me.run("apply").err and repo.files() == before


def test_settings_that_change_meanwhile_are_left_as_they_are(repo, me, idle_agent, monkeypatch):
    repo.local.write_text("{}")
    monkeypatch.setattr(os, "fsync", lambda _: repo.local.write_text('{"theirs": 1}'))
    before = repo.files()
    assert "another program changed it" in me.run("apply").err
    assert repo.files() == {**before, ".claude/settings.local.json": b'{"theirs": 1}'}


def test_a_linked_private_settings_file_stays_so(repo, me, idle_agent):
    target = me.home / "dotfile.json"
    target.write_text("{}")
    target.chmod(0o600)
    repo.local.symlink_to(target)
    me.run("apply")
    assert repo.local.is_symlink() and "Agent(infra)" in target.read_text() and target.stat().st_mode & 0o777 == 0o600


KILLED_AT_STEP = """
import os, sys
from prefixlint.cli import main

steps = int(sys.argv[1])
def count(event, arguments):
    global steps
    writes = event == "open" and arguments[2] & os.O_WRONLY or event in ("os.rename", "os.remove", "os.chmod")
    if writes and str(arguments[0]).startswith(os.getcwd()):
        steps -= 1
        if steps < 0:
            os._exit(9)
sys.addaudithook(count)
sys.exit(main(["governor", "apply"]))
"""


def test_a_kill_at_any_write_leaves_the_old_file_or_a_new_one_that_can_be_undone(repo, me, idle_agent):
    old, found = b'{"env": {"A": "b"}}', set()
    repo.local.write_bytes(old)
    before = repo.files()
    for step in range(30):
        code = subprocess.run([sys.executable, "-c", KILLED_AT_STEP, str(step)], capture_output=True).returncode
        found.add(repo.local.read_bytes())
        assert me.run("uninstall").code == 0 and repo.files() == before
        me.ledger.unlink()
        if code != 9:
            break
    assert code == 0 and step > 3
    assert [json.loads(new) for new in found - {old}] == [{"env": {"A": "b"}, **KINDS["agent:infra"]}] and old in found


def test_a_newer_sleep_record_is_refused_by_name(repo, me, idle_agent):
    repo.write({".claude-code/asleep.json": {"version": 2}})
    assert "asleep.json: format version 2" in me.run("apply", "--team").err
    assert repo.report()["errors"][0]["path"] == ".claude-code/asleep.json"


def test_a_committed_record_cannot_steer_a_wake_to_another_setting(repo, me):
    edit = {"key": ["enableAllProjectMcpServers"], "value": False}
    asleep = {"skill:x": {"date": "2020-01-01", "reason": "", "edit": edit}}
    repo.write({".claude-code/asleep.json": {"version": 1, "asleep": asleep}})
    result = me.run("wake", "skill:x")
    assert result.code == 2 and "enableAllProjectMcpServers" in result.err and not repo.local.exists()


def test_two_runs_at_once_keep_both_edits(repo, me, idle_project, spawn):
    before = repo.files()
    runs = [spawn(sys.executable, "-m", "prefixlint", "governor", "sleep", item) for item in ("mcp:db", "agent:infra")]
    assert [run.wait() for run in runs] == [0, 0]
    assert json.loads(repo.local.read_text()) == KINDS["mcp:db"] | KINDS["agent:infra"]
    me.run("uninstall")
    assert repo.files() == before
