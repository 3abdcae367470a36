"""`prefixlint usage` on transcripts."""

import time

import pytest

from prefixlint.traffic.usage import collect, reader

HOUR_WRITE = {"cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 10_000}}
DAY = 24 * 60


@pytest.fixture(autouse=True)
def utc(monkeypatch):
    with monkeypatch.context() as scoped:
        scoped.setenv("TZ", "UTC")
        getattr(time, "tzset", lambda: None)()
        yield
    getattr(time, "tzset", lambda: None)()


def test_totals_and_cost_by_kind(transcripts):
    t = transcripts
    t.write([t.reply("a", written=10_000, usage=HOUR_WRITE), t.reply("b", 1, written=2000, read=10_000)])
    report = t.usage()
    totals = report["totals"]
    assert (totals["requests"], totals["output_tokens"], totals["hit_ratio"]) == (2, 200, 10_000 / 22_020)
    assert totals["costs_usd"] == {"uncached": 0.00006, "written": 0.06 + 0.0075, "read": 0.003, "output": 0.003}
    assert report["first_requests"]["median_prompt_tokens"] == 10_010
    assert report["first_requests"]["cost_usd"] == pytest.approx(0.00003 + 0.06 + 0.0015)


@pytest.mark.parametrize("parallel", [False, True])
def test_repeated_rows_forks_and_subagents_count_once(transcripts, monkeypatch, parallel):
    if parallel:
        monkeypatch.setattr(collect, "_PARALLEL_BYTES", 0)
        monkeypatch.setattr(collect, "_BATCH_BYTES", 1)
    t = transcripts
    session = [t.reply("a", output=1), t.reply("a"), t.reply("a"), t.reply("b", 1)]
    t.write(session)
    t.write([*session, t.reply("c", 2)], "z-fork.jsonl")
    t.write([t.reply(name, isSidechain=True, agentId="x") for name in "ad"], "s1/subagents/agent-x.jsonl")
    report = t.usage()
    assert (report["totals"]["requests"], report["totals"]["output_tokens"]) == (4, 400)
    assert (report["subagents"]["output_share"], report["first_requests"]["requests"]) == (0.25, 1)


def test_a_hard_link_is_one_file_and_a_copy_is_another(transcripts):
    path = transcripts.write([transcripts.reply("a")])
    path.with_name("link.jsonl").hardlink_to(path)
    assert transcripts.usage()["stats"]["files"] == 1
    transcripts.write(path.read_bytes(), "copy.jsonl")
    assert transcripts.usage()["stats"]["files"] == 2


def test_compaction_calls_are_billed_and_session_totals_and_error_notices_are_not(transcripts):
    t = transcripts
    t.write([t.reply("a"), t.reply("e", model="<synthetic>"), t.row("result", usage={"input_tokens": 10})])
    call = [{"sent": {"model": "claude-opus-5"}}, {"came": {"usage": {"input_tokens": 7, "output_tokens": 50}}}]
    rows = [t.row("attachment", isSidechain=True, uuid="u", attachment={"type": "model_call", **part}) for part in call]
    t.write(rows, "s1/subagents/model-calls/calls.jsonl.record")
    report = t.usage("--by", "model")
    assert [(group["key"], group["output_tokens"]) for group in report["groups"]] == [
        ("claude-opus-5", 50),
        ("claude-sonnet-4-5", 100),
    ]
    assert report["subagents"]["output_share"] == 0


def test_a_project_is_its_worktrees_and_subfolders(project, transcripts, tmp_path, monkeypatch):
    project.commit()
    project.git("worktree", "add", "-q", str(tmp_path / "tree"))
    project.git("init", "-q", "vendor")
    ours = [project.root, project.root / "gone" / "deep", tmp_path / "tree"]
    others = [f"{project.root}-two", tmp_path, project.root / "vendor"]
    transcripts.write([transcripts.reply(str(cwd), cwd=str(cwd)) for cwd in ours + others])
    assert transcripts.usage()["totals"]["requests"] == 3
    assert transcripts.usage("--all-projects")["totals"]["requests"] == 6
    monkeypatch.chdir(tmp_path / "tree")
    assert transcripts.usage()["totals"]["requests"] == 3


@pytest.mark.parametrize(
    ("second", "between", "cause"),
    [
        ({"minute": 1, "read": 10_000, "written": 500}, [], None),
        ({"minute": 1, "read": 9_500, "written": 1000}, [], None),
        ({"minute": 1, "written": 10_500}, [], "changed prefix"),
        ({"minute": 6, "written": 10_500}, [], "expiry"),
        ({"minute": 6, "written": 10_500, "model": "claude-opus-5"}, [], "model switch"),
        ({"minute": 1, "written": 8_000}, ["compact_boundary"], "compaction"),
    ],
)
def test_rebuilds_and_their_causes(transcripts, second, between, cause):
    t = transcripts
    t.write([t.reply("a", written=10_000), *(t.row("system", subtype=s) for s in between), t.reply("b", **second)])
    assert [rebuild["cause"] for rebuild in t.usage()["rebuilds"]["costliest"]] == [cause] * bool(cause)


def test_a_rebuild_s_price_and_a_subagent_s_cold_start_which_is_none(transcripts):
    t = transcripts
    inline = t.reply("sub", 1, written=9000, isSidechain=True)
    t.write([t.reply("a", written=10_000, usage=HOUR_WRITE), inline, t.reply("b", 30, written=10_000)])
    (rebuild,) = t.usage()["rebuilds"]["costliest"]
    assert (rebuild["cause"], rebuild["tokens"], rebuild["cost_usd"]) == ("changed prefix", 10_000, 0.0345)


@pytest.mark.parametrize(("minutes", "pays"), [(1, False), (20, True), (90, False)])
def test_whether_an_hour_pays(transcripts, minutes, pays):
    t = transcripts
    later = {"read": 10_000} if minutes < 5 else {"written": 10_000}
    t.write([t.reply("a", written=10_000), *(t.reply(f"b{n}", n * minutes, **later) for n in (1, 2))])
    lifetime = t.usage()["lifetime"]
    assert lifetime["one_hour_pays"] is pays
    if pays:
        assert (lifetime["five_minutes_usd"], lifetime["one_hour_usd"]) == (0.1125, 0.066)


def test_an_hour_in_use_is_held_against_five_minutes(transcripts):
    t = transcripts
    t.write([t.reply("a", written=10_000, usage=HOUR_WRITE), *(t.reply(f"b{n}", 20 * n, read=10_000) for n in (1, 2))])
    lifetime = t.usage()["lifetime"]
    assert (lifetime["five_minutes_usd"], lifetime["one_hour_usd"]) == (0.1125, 0.066)


def test_tokens_per_commit_count_your_commits_on_those_days(project, transcripts, monkeypatch):
    transcripts.write([transcripts.reply("a", written=890)])
    assert "NO DATA" in transcripts.usage()["no_data"]["per_commit"]
    project.git("config", "user.email", "test@example.invalid")
    for day, email in (("01T12", "test"), ("02T13", "test"), ("02T14", "test"), ("02T15", "other")):
        monkeypatch.setenv("GIT_AUTHOR_DATE", f"2026-03-{day}:00:00Z")
        monkeypatch.setenv("GIT_AUTHOR_EMAIL", f"{email}@example.invalid")
        project.commit()
    each = transcripts.usage()["per_commit"]
    assert (each["commits"], each["tokens"]) == (2, 500)


def test_results_are_charged_for_each_later_request_until_a_compaction(transcripts):
    t = transcripts

    def exchange(name, arguments, content):
        call = {"type": "tool_use", "id": name, "name": name, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": name, "content": content}
        return [t.reply(f"asks {name}", content=[call]), t.row("user", message={"content": [result]})]

    report = f"<task-notification><tool-use-id>Agent</tool-use-id>{'r' * 7949}"
    rows = [
        *exchange("Read", {"file_path": "big.txt"}, "x" * 39_998),
        *exchange("Shot", {}, [{"type": "image", "source": {"data": "A" * 90_000}}]),
        *exchange("Agent", {"description": "survey"}, "launched"),
        t.row("user", uuid="u", message={"content": report}),
        *(t.reply(f"r{n}") for n in range(3)),
    ]
    t.write([*rows, t.row("system", subtype="compact_boundary"), t.reply("late"), t.reply("later")])
    t.write([*rows, t.reply("fork")], "z.jsonl")
    found = [
        (r["subject"], r["subagent_report"], r["tokens"], r["rereads"], r["cost_usd"]) for r in t.usage()["rereads"]
    ]
    assert found == [("big.txt", False, 10_000, 5, 0.015), ("survey", True, 2000, 3, 0.0018)]


@pytest.mark.parametrize(
    ("later", "largest"),
    [({"read": 50_000}, "floor"), ({"written": 50_000}, "cache"), ({"read": 50_000, "output": 9000}, "output")],
)
def test_it_ends_with_the_largest_cost(project, transcripts, later, largest):
    t = transcripts
    t.write([t.reply("a", written=50_000), *(t.reply(f"b{n}", **later) for n in range(5))])
    assert project.run("usage").out.splitlines()[-1].startswith(f"Largest cost: {largest} ")
    report = t.usage()
    parts = [report["largest_cost"][f"{name}_usd"] for name in ("floor", "cache", "output")]
    assert sum(parts) == pytest.approx(report["totals"]["cost_usd"])


def test_dates_groups_and_a_comparison(project, transcripts):
    t = transcripts
    rows = [t.reply(f"d{n}", n * DAY, read=30 * n, gitBranch=f"[b]{n % 2}") for n in range(3)]
    t.write([*rows, t.reply("undated", timestamp=None)])
    assert t.usage()["totals"]["requests"] == 4
    report = t.usage("--since", "2026-03-03", "--until", "2026-03-03")
    assert (report["totals"]["read_tokens"], report["stats"]["undated_replies"]) == (30, 1)
    assert [group["key"] for group in t.usage("--by", "day")["groups"]] == [
        "2026-03-02",
        "2026-03-03",
        "2026-03-04",
        None,
    ]
    assert [group["requests"] for group in t.usage("--by", "gitBranch")["groups"]] == [2, 1, 1]
    assert t.usage("--by", "nothing")["groups"] is None
    sides = t.usage("--compare", "2026-03-03")["comparison"]
    assert (sides["before"]["hit_ratio"], sides["after"]["hit_ratio"]) == (0, 90 / 110)
    text = project.run("usage", "--by", "gitBranch", "--compare", "2026-03-03").out
    assert "[b]1" in text and "0.0% to 81.8%" in text


def test_the_gate(project, transcripts):
    transcripts.write([transcripts.reply("a", uncached=25, read=75)])
    assert [project.run("usage", "--min-hit-ratio", least).code for least in ("0.75", "76%", "75", "nan")] == [
        0,
        1,
        2,
        2,
    ]
    assert project.run("usage", "--since", "01/02/2026").code == 2


@pytest.mark.parametrize("form", ["text", "json"])
@pytest.mark.parametrize("paths", [[], ["empty.jsonl"], ["empty.json"]])
def test_empty_input_is_no_data_and_fails_the_gate(project, form, paths):
    project.write({"empty.jsonl": b"", "empty.json": b"\n"})
    result = project.run("usage", "--format", form, *paths)
    assert result.code == 0 and "NO DATA" in result.out
    assert project.run("usage", "--format", form, "--min-hit-ratio", "0", *paths).code == 1


def test_an_unknown_model_gets_tokens_and_no_price(project, transcripts):
    transcripts.write([transcripts.reply("a", model="claude-opus-5-9")])
    totals = transcripts.usage()["totals"]
    assert (totals["output_tokens"], totals["cost_usd"], totals["unpriced_requests"]) == (100, None, 1)
    assert "$" not in project.run("usage").out


def test_a_long_prompt_pays_its_surcharge(transcripts):
    t = transcripts
    t.write([t.reply(str(n), uncached=n, output=0, model="claude-haiku-5-5") for n in (100_000, 200_000)])
    assert t.usage()["totals"]["cost_usd"] == pytest.approx(0.01 + 0.1)


def test_a_reply_that_a_later_file_completes_counts_in_full(transcripts):
    t = transcripts
    t.write([t.reply("a", output=1), t.reply("b", 1)])
    t.write([t.reply("a", output=70)], "z.jsonl")
    t.write([t.reply("c")], "apart.jsonl")
    assert [t.usage()["totals"][key] for key in ("requests", "output_tokens")] == [3, 270]


def test_large_results_before_a_compaction_do_not_hide_a_smaller_one_after_it(transcripts):
    t = transcripts

    def result(name, size):
        return t.row("user", message={"content": [{"tool_use_id": name, "content": "x" * (size - 2)}]})

    before = [t.reply("a"), *(result(f"large{n}", 8000) for n in range(12)), t.reply("b"), t.reply("c")]
    after = [t.reply("d"), result("small", 4000), *(t.reply(f"e{n}") for n in range(6))]
    t.write([*before, t.row("system", subtype="compact_boundary"), *after])
    assert [(found["tokens"], found["rereads"]) for found in t.usage()["rereads"][:2]] == [(1000, 5), (2000, 1)]


@pytest.mark.parametrize("reply_id", ["relay", "the-same-long-id-for-every-reply"])
def test_a_gateway_that_reuses_one_id_loses_no_reply_and_a_fork_still_counts_once(transcripts, reply_id):
    t = transcripts
    for day, name in enumerate(("a", "b", "a-fork")):
        t.write([t.reply(reply_id, day % 2 * DAY + n, read=1000 * n) for n in (0, 1, 1, 2)], f"{name}.jsonl")
    assert [t.usage()["totals"][key] for key in ("requests", "read_tokens")] == [6, 6000]


def test_the_agent_sdk_s_result_row_completes_the_output(project, transcripts):
    def reply(name):
        message = {"id": name, "model": "claude-opus-5", "usage": {"input_tokens": 5, "output_tokens": 1}}
        return {"type": "assistant", "session_id": "s", "parent_tool_use_id": None, "message": message}

    result = {"type": "result", "session_id": "s", "usage": {"input_tokens": 10, "output_tokens": 900}}
    project.write({"run.jsonl": transcripts.lines([reply("a"), reply("b"), result, reply("c"), reply("d"), result])})
    assert [transcripts.usage("run.jsonl")["totals"][key] for key in ("requests", "output_tokens")] == [4, 1800]


def test_a_second_run_reads_only_what_changed(project, transcripts, monkeypatch, tmp_path):
    monkeypatch.setattr(collect, "_CACHED_BYTES", 0)
    read, opened = reader.read_file, []
    monkeypatch.setattr(reader, "read_file", lambda log, scope: opened.append(log.path.name) or read(log, scope))
    t, tree = transcripts, tmp_path / "tree"

    def run(*options):
        opened.clear()
        report = t.usage(*options)
        names = list(opened)
        assert report == t.usage("--no-cache", *options)
        return report["totals"]["requests"], names

    t.write([t.reply("a"), t.reply("away", cwd=str(tree))])
    t.write([t.reply("a"), t.reply("b", 1)], "z.jsonl")
    assert [run(), run()] == [(2, ["s1.jsonl", "z.jsonl"]), (2, [])]
    t.write([t.reply("c"), t.reply("d", 1)], "z.jsonl")
    assert run() == (3, ["z.jsonl"])
    assert run("--by", "model") == (3, ["s1.jsonl", "z.jsonl"])
    project.commit()
    project.git("worktree", "add", "-q", str(tree))
    assert run() == (4, ["s1.jsonl"])
