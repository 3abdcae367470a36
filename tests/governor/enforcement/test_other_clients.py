"""A use in Codex, Gemini CLI, OpenCode or Copilot CLI is a use. The rows have the shapes that those clients write."""

import json
import os
import sqlite3
from contextlib import closing

import pytest


def append(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def codex(home, cwd, at, payloads):
    rows = [("session_meta", {"id": "s", "cwd": cwd}), *(("response_item", payload) for payload in payloads)]
    log = home / ".codex/sessions/2027/01/01/rollout-s.jsonl"
    append(log, ({"timestamp": at.isoformat(), "type": kind, "payload": payload} for kind, payload in rows))


def gemini(home, cwd, at, calls):
    rows = [{"id": "m", "timestamp": at.isoformat(), "type": "gemini", "toolCalls": [{"id": "c", **c}]} for c in calls]
    append(home / ".gemini/tmp/shop/chats/session-s.jsonl", [{"sessionId": "s"}, *rows, {"$set": {}}, *rows])
    (home / ".gemini/tmp/shop/.project_root").write_text(cwd)


def copilot(home, cwd, at, events):
    events = [("session.start", {"context": {"cwd": cwd}}), *events]
    rows = ({"type": kind, "data": data, "id": kind, "timestamp": at.isoformat()} for kind, data in events)
    append(home / ".copilot/session-state/s/events.jsonl", rows)


def opencode(home, cwd, at, parts):
    (home / ".local/share/opencode").mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(home / ".local/share/opencode/opencode.db")) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS session AS SELECT 's' id, NULL parent_id, ? directory", (cwd,))
        for table in ("message", "part"):
            database.execute(f"CREATE TABLE IF NOT EXISTS {table} (id, session_id, time_created, time_updated, data)")
        for part in parts:
            row = (str(part), *[round(at.timestamp() * 1000)] * 2, json.dumps(part))
            database.execute(f"INSERT INTO {'message' if 'role' in part else 'part'} VALUES (?, 's', ?, ?, ?)", row)


def call(name, arguments, **fields):
    return {"type": "function_call", "name": name, "call_id": "c", "arguments": json.dumps(arguments), **fields}


def message(role, text):
    return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}


@pytest.fixture(autouse=True)
def idle_items(repo, me):
    repo.add_skill("deploy", 5)
    repo.add_agent("infra", 5)
    repo.write({".mcp.json": {"mcpServers": {"my_db-x": {"command": "x"}, "other": {"command": "x"}}}})
    repo.commit(100)
    me.works(range(60))


SERVER = "mcp:my_db-x"


@pytest.mark.parametrize(
    ("client", "rows", "used"),
    [
        (codex, [call("exec_command", {"cmd": "cat .agents/skills/deploy/SKILL.md"})], "skill:deploy"),
        (codex, [call("exec_command", {"cmd": r"type .agents\skills\deploy\SKILL.md"})], "skill:deploy"),
        (codex, [message("user", "<skill>\n<name>deploy</name>\n<path>p</path>")], "skill:deploy"),
        (codex, [message("developer", "- deploy: (file: r2/deploy/SKILL.md)")], None),
        (codex, [{"type": "function_call_output", "output": "skills/deploy/SKILL.md"}], None),
        (codex, [call("apply_patch", "*** Begin Patch\n*** Update File: skills/deploy/SKILL.md")], None),
        (codex, [{"item": {"type": "McpToolCall", "id": "c", "server": "my_db-x"}}], SERVER),
        (
            codex,
            [
                call("echo", {}, namespace="mcp__my_db_x"),
                {"item": {"type": "McpToolCall", "id": "c", "server": "my_db-x"}},
            ],
            SERVER,
        ),
        (codex, [call("spawn_agent", {"agent_type": "infra"}, namespace="collaboration")], "agent:infra"),
        (gemini, [{"name": "activate_skill", "args": {"name": "deploy"}}], "skill:deploy"),
        (gemini, [{"name": "mcp_my_db-x_echo", "displayName": "echo (my_db-x MCP Server)"}], SERVER),
        (gemini, [{"name": "mcp_my_db-x_echo"}], SERVER),
        (gemini, [{"name": "invoke_agent", "args": {"agent_name": "infra"}}], "agent:infra"),
        (gemini, [{"name": "read_file", "args": {"name": "deploy"}}, {"name": "activate_skill", "args": 7}], None),
        (opencode, [{"type": "tool", "tool": "skill", "state": {"input": {"name": "deploy"}}}], "skill:deploy"),
        (opencode, [{"type": "tool", "tool": "my_db-x_echo"}], SERVER),
        (opencode, [{"role": "user", "agent": "infra"}, {"role": "user", "agent": "build"}], "agent:infra"),
        (opencode, [{"type": "tool", "tool": "otherwise_echo"}, {"type": "text", "text": "deploy"}], None),
        (copilot, [("skill.invoked", {"name": "deploy"})], "skill:deploy"),
        (copilot, [("skill.invoked_ref", {"name": "deploy"})], "skill:deploy"),
        (copilot, [("tool.execution_start", {"toolName": "my_db-x-echo", "mcpServerName": "my_db-x"})], SERVER),
        (copilot, [("subagent.started", {"agentName": "infra"})], "agent:infra"),
        (copilot, [("tool.execution_start", {"toolName": "bash"}), ("system.message", {"name": "deploy"})], None),
    ],
)
def test_what_counts_as_a_use(repo, me, client, rows, used):
    client(me.home, str(repo.root), repo.calendar.ago(2), rows)
    result = me.run("sync")
    assert (result.code, result.err, me.counts()) == (0, "", {used: 1} if used else {})
    active = {item["id"]: item["idle_days"] for item in repo.report()["items"] if item["status"] == "active"}
    assert active == ({used: 2} if used else {})


def test_a_log_that_grows_is_read_again_and_nothing_counts_twice(repo, me):
    for days_ago, tool in ((3, "other_echo"), (0, "my_db-x_echo")):
        opencode(me.home, str(repo.root), repo.calendar.ago(days_ago), [{"type": "tool", "tool": tool}])
        copilot(me.home, str(repo.root), repo.calendar.ago(days_ago), [("skill.invoked", {"name": "deploy"})])
        me.run("sync")
    assert me.counts() == {"mcp:other": 1, SERVER: 1, "skill:deploy": 1}
    assert "0 of 3 session logs" in me.run("sync").out


def test_another_projects_session_is_not_ours(repo, me):
    copilot(me.home, str(me.home), repo.calendar.ago(2), [("skill.invoked", {"name": "deploy"})])
    me.run("sync")
    assert repo.standing("skill:deploy") == ("dormant", 59)


def test_a_log_that_cannot_be_read_is_named_and_nothing_sleeps(repo, me):
    repo.configure(tokenBudget=1)
    repo.write({me.home / ".local/share/opencode/opencode.db": "not a database, and long enough to have a header"})
    result = me.run("sync")
    assert result.code == 1 and "opencode.db: not a readable OpenCode database" in result.err
    assert "it may have been used" in me.run("apply").out and not repo.local.exists()


@pytest.mark.parametrize(("was_read", "standing"), [(False, ("active", 8)), (True, ("dormant", 59))])
def test_days_up_to_a_session_that_was_compressed_unread_are_not_idle(repo, me, was_read, standing):
    codex(me.home, str(repo.root), repo.calendar.ago(8), [])
    if was_read:
        me.run("sync")
    (log,) = me.home.glob(".codex/**/*.jsonl")
    os.utime(log.rename(f"{log}.zst"), (repo.calendar.ago(8).timestamp(),) * 2)
    assert "compressed Codex sessions are not read" in me.run("sync").err
    me.run("sync")
    assert repo.standing("skill:deploy") == standing


def test_days_whose_gemini_sessions_were_deleted_unread_are_not_idle(repo, me):
    gemini(me.home, str(repo.root), repo.calendar.ago(1), [{"name": "read_file"}])
    me.run("sync")
    repo.calendar.advance(50)
    next(me.home.glob(".gemini/tmp/shop/chats/*")).unlink()
    me.works(range(14))
    me.run("sync")
    assert repo.standing("skill:deploy")[1] == 31


@pytest.mark.parametrize(("folder", "standing"), [(".agents", ("dormant", 49)), (".claude", ("active", 0))])
def test_only_a_client_that_offers_a_skill_shows_that_it_is_idle(repo, folder, standing):
    repo.write({f"{folder}/skills/lint/SKILL.md": "---\nname: lint\ndescription: Lint.\n---\n"})
    repo.commit(100)
    person = repo.person()
    for days_ago in range(50):
        codex(person.home, str(repo.root), repo.calendar.ago(days_ago), [])
    person.run("sync")
    assert repo.standing("skill:lint", "--client", "opencode") == standing


@pytest.mark.parametrize("command", [("sleep", "skill:deploy"), ("apply",), ("apply", "--team")])
def test_a_sleep_names_the_clients_that_still_send_the_item(repo, me, command):
    repo.write({".claude/skills/deploy/SKILL.md": "---\nname: deploy\ndescription: Deploy.\n---\n"})
    repo.configure(tokenBudget=1)
    me.run("sync")
    before, said = repo.files(), me.run(*command).out
    assert "tokens in Claude Code" in said and "Codex" not in said
    assert "OpenCode still sends skill:deploy" in said and "permission.skill" in said
    changed = {name for name, content in repo.files().items() if content != before.get(name)}
    assert all(name.startswith((".claude/settings", ".claude-code/")) for name in changed)
