import io
import json
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from prefixlint.governor.dormancy import recorder

import prefixlint.core


@pytest.fixture
def fire(repo, me, monkeypatch):
    """Run what `install` wrote for an event, in process, and return the notice for the user."""

    def fire(event, **fields):
        payload = {"hook_event_name": event, "cwd": str(repo.root), "transcript_path": "t", **fields}
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(payload).encode())))
        words = command_of(repo, event) if repo.local.exists() else ["governor", "record"]
        result = me.run(*words[words.index("governor") + 1 :])
        assert (result.code, result.err) == (0, "")
        assert result.out == "" or result.json.keys() == {"systemMessage"}
        return result.out and result.json["systemMessage"]

    return fire


def command_of(repo, event):
    (handler,) = json.loads(repo.local.read_text())["hooks"][event][-1]["hooks"]
    return [handler["command"], *handler["args"]] if "args" in handler else shlex.split(handler["command"])


def is_asleep(repo):
    return "Agent(infra)" in repo.local.read_text()


@pytest.mark.parametrize("sync_first", [True, False])
def test_a_use_seen_by_hooks_and_a_transcript_counts_once(me, fire, sync_first):
    me.uses("agent:infra", 0, "t1")
    me.uses("skill:release", 0, "t2")
    me.uses("mcp:db", 0, "t3")
    me.log(me.row(0, "<command-name>/kit:go</command-name>", promptId="p1"))
    if sync_first:
        me.run("sync")
    fire("SubagentStart", agent_type="infra", agent_id="a1")
    launch = {"tool_input": {"subagent_type": "infra"}, "tool_response": {"agentId": "a1"}}
    fire("PostToolUse", tool_name="Agent", tool_use_id="t1", **launch)
    for use in ("t2", "another"):
        fire("PostToolUse", tool_name="Skill", tool_use_id=use, tool_input={"skill": "release"})
    fire("PostToolUse", tool_name="mcp__db__echo", tool_use_id="t3")
    fire("UserPromptSubmit", prompt="/kit:go", prompt_id="p1")
    fire("UserPromptExpansion", command_name="kit:go", prompt_id="p1")
    fire("PostToolUse", tool_name="Bash", tool_use_id="t4", tool_input={"command": "ls"})
    expected = {"agent:infra": 1, "skill:release": 2, "mcp:db": 1, "command:kit:go": 1}
    assert me.counts() == expected
    me.run("sync")
    assert me.counts() == expected


def test_two_projects_items_are_different(repo, me, idle_agent, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    me.run("record", "agent:infra")
    monkeypatch.chdir(repo.root)
    me.run("sync")
    assert repo.standing("agent:infra") == ("dormant", 45)
    assert sorted(me.counts().values()) == [1, 1]


@pytest.mark.parametrize("data", [b"", b"{", b"[]", b"\xff\0", b"[" * 20_000], ids=lambda data: repr(data[:4]))
def test_record_never_fails_its_caller(me, monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    result = me.run("record")
    assert (result.code, result.out) == (0, "") and "not recorded" in result.err


def test_a_use_that_meets_a_locked_ledger_is_kept(me, monkeypatch):
    monkeypatch.setattr(recorder, "PATIENCE_SECONDS", 0.01)
    me.run("record", "skill:a")
    with closing(sqlite3.connect(me.ledger)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        result = me.run("record", "skill:a")
    assert result.code == 0 and "locked" in result.err
    me.run("sync")
    me.run("record", "skill:b")
    assert me.counts() == {"skill:a": 2, "skill:b": 1}


def test_record_loads_no_library(me):
    code = "import sys; from prefixlint.cli import main; main(['governor', 'record', 'skill:a']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert me.counts() == {"skill:a": 1}
    assert not {"tiktoken", "libcst", "rich", "yaml", "msgspec", "argparse", "dataclasses"} & set(loaded)


def test_the_hook_is_a_dry_run_unless_installed_to_enforce(repo, me, idle_agent, fire):
    me.run("install")
    fire("SessionEnd")
    assert not is_asleep(repo)
    assert '"dry_run":true' in (me.ledger.parent / "audit.jsonl").read_text()
    assert "agent:infra will sleep when the next session ends" in me.run("install", "--enforce").out
    fire("SessionStart", source="startup")
    assert not is_asleep(repo)
    fire("SessionEnd")
    assert is_asleep(repo)
    assert "prefixlint governor wake agent:infra" in fire("SessionStart", source="startup")
    assert not fire("SessionStart", source="startup")
    assert repo.project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("days_away", "first_notice", "asleep_on"),
    [(0, 24, 31), (20, 41, 48)],
    ids=["daily work", "a holiday across the threshold"],
)
def test_a_sleep_is_announced_a_week_ahead(repo, me, fire, days_away, first_notice, asleep_on):
    repo.add_agent("infra")
    me.uses("agent:infra", 20)
    me.works(range(20))
    me.run("install", "--enforce")
    repo.calendar.advance(days_away)
    idle, announced = 20 + days_away, []
    while not is_asleep(repo) and idle < 60:
        repo.calendar.advance(1)
        idle += 1
        if "prefixlint governor pin agent:infra" in fire("SessionStart", source="startup"):
            announced.append(idle)
        fire("SessionEnd")
    assert (announced[0], idle) == (first_notice, asleep_on)


def test_nothing_sleeps_under_another_running_session(repo, me, idle_agent, fire):
    me.run("install", "--enforce")
    fire("SessionStart", transcript_path=str(me.transcript()))
    fire("SessionEnd")
    assert not is_asleep(repo)
    fire("SessionEnd", transcript_path=str(me.transcript()))
    assert is_asleep(repo)


def test_switching_an_item_back_on_in_the_client_is_a_wake(repo, me, idle_agent, fire):
    me.run("install", "--enforce")
    fire("SessionEnd")
    repo.local.write_text(repo.local.read_text().replace('"Agent(infra)"', ""))
    fire("SessionEnd")
    assert not is_asleep(repo)


def test_the_hook_leaves_a_tracked_settings_file_alone(repo, me, idle_agent, fire):
    me.run("install", "--enforce")
    repo.project.git("add", "-f", str(repo.local))
    repo.commit()
    assert "git tracks" in fire("SessionEnd")
    assert repo.project.git("status", "--porcelain") == ""


def test_a_corrupt_ledger_is_reported_and_kept_and_nothing_sleeps(repo, me, idle_agent, fire):
    me.run("install", "--enforce")
    me.ledger.write_bytes(b"rubbish" * 500)
    assert "governance.db" in fire("SessionStart") and "governance.db" in fire("SessionEnd")
    assert [me.run(*words).code for words in (["record", "skill:a"], ["apply"], ["sync"])] == [0, 2, 2]
    assert not is_asleep(repo) and me.ledger.read_bytes() == b"rubbish" * 500


def test_a_wake_needs_no_ledger(repo, me, idle_agent):
    me.run("apply")
    me.ledger.write_bytes(b"rubbish" * 500)
    assert "idle time is not reset" in me.run("wake", "agent:infra").err and not repo.local.exists()


def test_typing_a_sleeping_command_shows_how_to_wake_it(repo, me, fire):
    repo.add_plugin()
    repo.add_skill("release")
    me.run("install")
    me.run("sleep", "plugin:kit@acme")
    me.run("sleep", "--team", "skill:release")
    assert "prefixlint governor wake plugin:kit@acme" in fire("UserPromptSubmit", prompt="/kit:lint now")
    assert "prefixlint governor wake skill:release" in fire("UserPromptSubmit", prompt="/release")
    me.run("wake", "skill:release")
    assert not any(fire("UserPromptSubmit", prompt=typed) for typed in ("/kitchen", "see /kit:lint", "/release", "/"))


def test_uninstall_leaves_nothing_asleep_and_the_users_hooks_as_they_were(repo, me, idle_agent):
    repo.write(
        {".claude/settings.local.json": {"hooks": {"SessionEnd": [{"hooks": [{"type": "command", "command": "x"}]}]}}}
    )
    before = repo.files()
    me.run("install")
    once = repo.local.read_text()
    me.run("install")
    assert repo.local.read_text() == once
    me.run("apply")
    assert str(me.ledger) in me.run("uninstall").out
    assert repo.files() == before


def test_wake_and_uninstall_reach_every_worktree(repo, me, idle_agent, monkeypatch):
    tree = repo.root.parent / "second tree é"
    repo.project.git("worktree", "add", "-q", "--detach", str(tree))
    me.run("apply")
    monkeypatch.chdir(tree)
    assert "Woke agent:infra" in me.run("wake", "agent:infra").out and not repo.local.exists()
    me.run("sleep", "agent:infra")
    monkeypatch.chdir(repo.root)
    assert "Woke agent:infra" in me.run("uninstall").out and not (tree / ".claude/settings.local.json").exists()


def test_our_hooks_add_nothing_to_the_floor(repo, me, idle_agent):
    before = me.run("check", "--personal", "--format", "json").json
    me.run("install")
    after = me.run("check", "--personal", "--format", "json").json
    assert (after["floor"], after["findings"]) == (before["floor"], before["findings"])


def test_the_installed_command_runs_without_a_shell_and_is_silent_once_we_are_gone(repo, me, monkeypatch):
    repo.write({"json.py": "raise SystemExit('the project shadowed a module')"})
    payload = json.dumps({"hook_event_name": "SubagentStart", "agent_type": "infra"})

    def run_hook():
        me.run("install")
        done = subprocess.run(command_of(repo, "SubagentStart"), input=payload, capture_output=True, text=True)
        return done.returncode, done.stdout, done.stderr, me.counts()

    assert run_hook() == (0, "", "", {"agent:infra": 1})
    monkeypatch.setattr(prefixlint.core, "__file__", str(me.home / 'it\'s "gone" $now é/prefixlint/core/__init__.py'))
    assert run_hook() == (0, "", "", {"agent:infra": 1})
