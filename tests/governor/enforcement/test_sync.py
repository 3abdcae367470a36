import json
import os
from contextlib import nullcontext

import pytest
from prefixlint.governor.dormancy.places import project_key

from prefixlint.core.transcripts import Project


def usage_file(repo):
    (file,) = (repo.root / ".claude-code/usage").iterdir()
    return file


def test_the_gate_fails_in_ci_on_what_sync_wrote(repo, me, idle_agent):
    repo.add_agent("infra", 5000)
    unsynced = repo.person().run("check")
    assert "NO DATA" in unsynced.out and "dormant-over-budget" not in unsynced.out
    assert repo.standing("agent:infra") == ("unknown", None)

    assert me.run("sync").code == 0
    repo.commit()
    ci = repo.person()
    gate = ci.run("check", "--format", "json")
    (finding,) = gate.json["findings"]
    assert (gate.code, finding["rule"]) == (1, "dormant-over-budget")
    assert "agent:infra" in finding["message"]
    dry = ci.run("check", "--format", "json", "--governance-dry-run")
    assert (dry.code, dry.json["findings"]) == (0, [finding])
    assert not ci.ledger.exists()


def test_the_usage_file_holds_only_a_date_and_idleness_of_shared_items(repo, me, idle_agent):
    repo.write({"CLAUDE.md": "Be brief."})
    repo.add_skill("diary", folder=me.home / ".claude")
    me.uses("skill:diary", 3)
    me.run("sync")
    assert json.loads(usage_file(repo).read_text()) == {
        "version": 1,
        "date": repo.calendar.now.date().isoformat(),
        "items": {"agent:infra": {"used": True, "idle_days": 45, "session_days": 10, "weight": 1}},
    }


def test_a_second_sync_changes_nothing_even_days_later(repo, me, idle_agent):
    me.run("sync")
    before = repo.files()
    repo.calendar.advance(3)
    assert "Read 0 new bytes" in me.run("sync").out
    assert (repo.files(), me.counts()) == (before, {"agent:infra": 1})


def test_a_second_sync_reads_only_what_is_new(me, idle_agent):
    me.run("sync")
    size = me.transcript().stat().st_size
    me.uses("agent:infra", 0)
    assert f"Read {me.transcript().stat().st_size - size} new bytes" in me.run("sync").out
    assert me.counts() == {"agent:infra": 2}


def test_a_rewritten_transcript_is_read_again(me, idle_agent):
    me.run("sync")
    me.transcript().unlink()
    me.uses("skill:other", 1)
    me.works(range(60))
    me.run("sync")
    assert me.counts() == {"agent:infra": 1, "skill:other": 1}


def test_the_ledger_outlives_transcripts(repo, me, idle_agent):
    me.run("sync")
    me.transcript().unlink()
    usage_file(repo).unlink()
    me.run("sync")
    assert repo.standing("agent:infra") == ("dormant", 45)


def test_a_half_written_line_is_named_and_read_once_it_is_whole(repo, me, idle_agent):
    me.uses("agent:infra", 0)
    whole = me.transcript().read_bytes()
    me.transcript().write_bytes(whole[:-30])
    result = me.run("sync")
    assert result.code == 0 and "session.jsonl:47: cut off" in result.err
    assert repo.standing("agent:infra") == ("dormant", 45)
    me.transcript().write_bytes(whole)
    assert me.run("sync").err == ""
    assert repo.standing("agent:infra") == ("active", 0)


@pytest.mark.parametrize(
    "line",
    [
        b"\0\0\0",
        b"[1]",
        b"\xff\xfe{",
        b'{"type":"user","message":' + b"[" * 20_000 + b"]" * 20_000 + b"}",
        b'{"type":"user","timestamp":"soon"}',
        b'{"type":"assistant","timestamp":"2020-01-01T00:00:00Z","message":{"content":7}}',
    ],
    ids=["nul", "list", "binary", "nested", "timestamp", "content"],
)
def test_a_bad_line_loses_no_other(repo, me, idle_agent, line):
    with me.transcript().open("ab") as file:
        file.write(line + b"\n")
    me.uses("agent:infra", 2)
    assert "session.jsonl:47" in me.run("sync").err
    assert repo.standing("agent:infra") == ("active", 2)


def test_an_unreadable_transcript_is_named_and_the_rest_is_read(repo, me, idle_agent):
    me.transcript("loop").symlink_to(me.transcript("loop"))
    result = me.run("sync")
    assert result.code == 1 and "loop.jsonl" in result.err
    assert repo.standing("agent:infra") == ("dormant", 45)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(repo, me, idle_agent, encoding):
    def resave(file):
        file.write_bytes(file.read_text().replace("\n", "\r\n").encode(encoding))

    resave(me.transcript())
    assert me.run("sync").err == ""
    resave(usage_file(repo))
    assert repo.standing("agent:infra") == ("dormant", 45)
    assert "up to date" in me.run("sync").out


def test_each_kind_of_use_is_read(me):
    me.uses("skill:release", 1)
    me.uses("mcp:my_db", 1)
    tagged = "<command-message>go</command-message>\n<command-name>/kit:go</command-name>"
    prompt = [{"type": "text", "text": "<command-name>/mcp__wiki__greet</command-name>"}]
    me.log(me.row(1, tagged), me.row(1, prompt))
    me.log(me.row(1, "<local-command-caveat>Run directly.", isMeta=True), me.row(1, "/forked now"))
    me.log({"type": "agent-setting", "agentSetting": "main", "sessionId": "s"}, me.row(1, "hi"), name="other")
    folder = me.transcript().with_suffix("") / "subagents"
    folder.mkdir(parents=True)
    (folder / "agent-a1.jsonl").write_text(json.dumps(me.row(1, "task", isSidechain=True)))
    (folder / "agent-a1.meta.json").write_text('{"agentType": "worker"}')
    me.run("sync")
    used = "skill:release mcp:my_db command:kit:go mcp:wiki command:forked agent:main agent:worker"
    assert me.counts() == dict.fromkeys(used.split(), 1)


def test_a_skill_that_an_agent_preloads_is_used(me):
    tags = "<command-message>{0}</command-message>\n<command-name>{0}</command-name>"
    preloaded = tags.format("release") + "\n<skill-format>true</skill-format>"
    for text in (preloaded, preloaded, tags.format("quoted")):
        me.log(me.row(1, [{"type": "text", "text": text}], isMeta=True, isSidechain=True, promptId="p"))
    me.run("sync")
    assert me.counts() == {"command:release": 2}


def test_mentions_listings_and_mtimes_are_no_use(repo, me, idle_agent):
    quoted = "<command-name>/release</command-name>"
    me.log(
        me.row(0, f"What does {quoted} mean?"),
        me.row(0, "/unknown command"),
        me.row(0, [{"type": "tool_result", "content": quoted}]),
        me.row(
            0, [{"type": "tool_use", "id": "t", "name": "ToolSearch", "input": {"query": "mcp__db__x"}}], "assistant"
        ),
        me.row(0, None, "attachment", attachment={"type": "agent_listing_delta", "addedTypes": ["infra"]}),
        me.row(0, "ok", "assistant", attributionAgent="infra"),
        {"type": "something-new", "message": 7, "cwd": [], "timestamp": 1},
    )
    os.utime(repo.root / ".claude/agents/infra.md")
    assert me.run("sync").err == ""
    assert me.counts() == {"agent:infra": 1}
    assert repo.standing("agent:infra") == ("dormant", 45)


def test_a_forked_session_counts_once(me, idle_agent):
    me.log(me.row(1, "<command-name>/go</command-name>"))
    me.transcript("fork").write_bytes(me.transcript().read_bytes())
    me.run("sync")
    assert me.counts() == {"agent:infra": 1, "command:go": 1}


def test_a_use_dated_in_the_future_is_ignored(repo, me, idle_agent):
    me.uses("agent:infra", -400)
    assert "future" in me.run("sync").err
    assert repo.standing("agent:infra") == ("dormant", 45)


def test_another_projects_use_is_not_ours(repo, me, idle_agent):
    me.uses("agent:infra", 1, cwd=f"{repo.root}-other")
    me.run("sync")
    assert repo.standing("agent:infra") == ("dormant", 45)


def test_worktrees_and_subfolders_are_one_project(repo, me, idle_agent, monkeypatch):
    tree = repo.root.parent / "second tree é"
    repo.project.git("worktree", "add", "-q", "--detach", str(tree))
    me.uses("agent:infra", 5, cwd=str(tree / "src"))
    me.run("sync")
    assert repo.standing("agent:infra") == ("active", 5)
    monkeypatch.chdir(tree / ".claude")
    me.run("record", "agent:infra")
    assert me.counts() == {"agent:infra": 3}
    assert project_key(tree) == str(Project(tree).root) == str(repo.root)


def test_a_second_clone_keeps_what_the_first_one_saw(repo, me, idle_agent, monkeypatch):
    me.uses("agent:infra", 4)
    me.run("sync")
    repo.commit()
    clone = repo.root.parent / "clone"
    repo.project.git("clone", "-q", ".", str(clone))
    me.works(range(60), cwd=str(clone))
    monkeypatch.chdir(clone)
    me.run("sync")
    assert repo.standing("agent:infra") == ("active", 4)


def test_no_sessions_give_no_file(repo, me):
    assert "NO DATA" in me.run("sync").out
    assert repo.files() == {}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"version": 2}', "version 2 is newer"),
        ("<<<<<<< HEAD", "not valid JSON"),
        ("[" * 20_000, "not valid JSON"),
        ('{"version": 1, "date": "today", "items": {}}', "date"),
    ],
    ids=["newer", "conflict", "nested", "date"],
)
def test_an_unreadable_usage_file_is_named_and_the_others_count(repo, me, idle_agent, content, cause):
    me.run("sync")
    repo.write({".claude-code/usage/other.json": content})
    gate = repo.person().run("check", "--format", "json")
    (error,) = gate.json["errors"]
    assert (gate.code, error["path"]) == (1, ".claude-code/usage/other.json") and cause in error["message"]
    assert gate.json["items"][0]["status"] == "dormant"


def test_sync_mends_its_own_broken_file_but_not_a_newer_one(repo, me, idle_agent):
    me.run("sync")
    good = usage_file(repo).read_text()
    usage_file(repo).write_text("<<<<<<< HEAD")
    me.run("sync")
    assert usage_file(repo).read_text() == good
    usage_file(repo).write_text('{"version": 2}')
    result = me.run("sync")
    assert result.code == 2 and usage_file(repo).name in result.err
    assert usage_file(repo).read_text() == '{"version": 2}'


def test_old_records_are_pruned_only_for_what_is_gone(repo, me):
    repo.add_agent("kept")
    me.uses("agent:kept", 400)
    me.uses("agent:gone", 400)
    me.uses("agent:lately-gone", 300)
    me.works(range(20))
    me.run("sync")
    assert me.counts() == {"agent:kept": 1, "agent:lately-gone": 1}
    assert repo.standing("agent:kept") == ("dormant", 400)


def test_an_interrupted_sync_goes_on_where_it_stopped(repo, me, idle_agent, monkeypatch):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("prefixlint.governor.dormancy.transcripts._BATCH", 20)
        patch.setattr("prefixlint.cli.governor.sync.progress", lambda label: nullcontext(interrupt))
        assert me.run("sync").code == 130
    unread = len(b"".join(me.transcript().read_bytes().splitlines(keepends=True)[19:]))
    assert f"Read {unread:,} new bytes" in me.run("sync").out
    assert (repo.standing("agent:infra"), me.counts()) == (("dormant", 45), {"agent:infra": 1})
