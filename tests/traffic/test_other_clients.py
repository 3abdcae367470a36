"""`usage --client`, on rows in the layouts that the real clients write."""

import json
import sqlite3
from contextlib import closing

import pytest

TIME = "2026-12-01T10:00:00Z"


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps({"timestamp": TIME, **row}) + "\n" for row in rows))


def codex(home, cwd, name, has_records=True):
    usage = {"input_tokens": 1000, "cached_input_tokens": 700, "output_tokens": 50, "reasoning_output_tokens": 20}
    rows = [("session_meta", {"id": name, "cwd": cwd}), ("turn_context", {"model": "gpt-5.5"})]
    for number in (1, 2):
        info = {"last_token_usage": usage, "total_token_usage": {"input_tokens": 1000 * number}}
        rows += [("token_usage_record", {"turn_id": name, "response_id": f"r{number}", "usage": usage})] * has_records
        rows += [("event_msg", {"type": "token_count", "info": info})] * 2
    write(home / f".codex/sessions/rollout-{name}.jsonl", ({"type": kind, "payload": data} for kind, data in rows))


def older_codex(home, cwd, name):
    codex(home, cwd, name, has_records=False)


def gemini(home, cwd, name):
    tokens = {"input": 900, "tool": 100, "cached": 700, "output": 30, "thoughts": 20, "total": 1050}
    rows = [{"id": f"{name}{n}", "type": "gemini", "model": "gpt-5.5", "tokens": tokens} for n in (1, 1, 2)]
    write(home / f".gemini/tmp/{name}/chats/session-1.jsonl", [{"sessionId": name}, *rows])
    (home / f".gemini/tmp/{name}/.project_root").write_text(cwd)


def copilot(home, cwd, name):
    usage = {"model": "gpt-5.5", "inputTokens": 1000, "cacheReadTokens": 700, "outputTokens": 50, "maxPromptTokens": 9}
    rows = [{"type": "session.start", "data": {"context": {"cwd": cwd}}}]
    rows += [{"type": "session.usage_record", "id": f"{name}{n}", "data": {"usage": usage}} for n in (1, 2)]
    rows += [{"type": "session.shutdown", "data": {"modelMetrics": {"gpt-5.5": {"usage": usage}}}}]
    write(home / f".copilot/session-state/{name}/events.jsonl", rows)


def opencode(home, cwd, name):
    tokens = {"input": 300, "output": 30, "reasoning": 20, "cache": {"read": 700, "write": 0}}
    folder = home / ".local/share/opencode"
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "opencode.db")) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS session (id, parent_id, directory)")
        database.execute("INSERT INTO session VALUES (?, NULL, ?)", (name, cwd))
        data = json.dumps({"role": "assistant", "modelID": "gpt-5.5", "tokens": tokens})
        for table in ("message", "part"):
            database.execute(f"CREATE TABLE IF NOT EXISTS {table} (id, session_id, time_created, time_updated, data)")
            rows = [(f"{name}{n}", name, 1796119200000, 1796119200000, data) for n in (1, 2)]
            database.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?)", rows)


@pytest.mark.parametrize("log", [codex, older_codex, gemini, copilot, opencode])
def test_each_counter_has_its_own_meaning_and_each_request_counts_once(project, transcripts, home, log):
    client = log.__name__.removeprefix("older_")
    log(home, str(project.root), "ours")
    log(home, str(home), "theirs")
    report = transcripts.usage("--client", client, "--by", "day")
    keys = ("requests", "uncached_tokens", "read_tokens", "output_tokens", "cost_usd")
    assert [report["totals"][key] for key in keys] == [2, 600, 1400, 100, 0.0067]
    assert (report["groups"][0]["key"][:7], report["first_requests"]["requests"]) == ("2026-12", 1)
    assert transcripts.usage("--client", client, "--all-projects")["totals"]["requests"] == 4
    assert transcripts.usage("--client", client, home)["totals"]["requests"] == 4
    assert transcripts.usage()["totals"]["requests"] == 0
