"""Logs of bodies and of fingerprints."""

import json
import subprocess
import sys
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import prefixlint
from prefixlint.core.prefixes import common_length
from prefixlint.traffic.texts import common_prefix, differing_parts


def talk(name, turn):
    return [f"{name} {'answer' if n % 2 else 'question'} {n}" for n in range(2 * turn + 1)]


@pytest.fixture(params=["bodies", "fingerprints"])
def log(request, diff):
    hide = prefixlint.fingerprint if request.param == "fingerprints" else dict
    return lambda requests: diff(*map(hide, requests), log=True)


def test_interleaved_conversations_are_kept_apart(log, bodies):
    agents = {"a": {}, "b": {"system": "You review code.", "tools": ["grep"]}, "c": {"model": "claude-opus-4-5"}}
    result = log([bodies.anthropic(turns=talk(name, n), **how) for n in range(4) for name, how in agents.items()])
    assert (result.failing, result.json["stats"]["conversations"]) == ([], 3)


def test_one_broken_conversation_among_others_is_one_finding(log, bodies):
    requests = []
    for turn in range(4):
        requests += [bodies.anthropic(turns=talk("a", turn)), bodies.anthropic(f"At 10:0{turn}", talk("b", turn))]
    result = log(requests)
    miss = result.json["misses"][0]
    assert result.failing == ["volatile-time"]
    assert (miss["earlier"], miss["later"], miss["count"]) == ("log.jsonl:2", "log.jsonl:4", 3)


def test_conversations_that_share_their_stock_phrases(log, bodies):
    def turns(name, turn):
        return ["hi", "hello", name, "ok", "go on", "ok", "go on"][: 2 * turn + 1]

    assert log([bodies.anthropic(turns=turns(name, n)) for n in range(4) for name in "ab"]).failing == []
    same_talk = [
        bodies.anthropic(f"You are {name}.", talk("x", n)) for n in range(4) for name in ("a bot", "the judge")
    ]
    assert log(same_talk).failing == []


@pytest.mark.parametrize("window", [3, 5])
def test_a_sliding_window_is_followed(log, bodies, window):
    requests = [bodies.chat(turns=talk(name, n)[-window:]) for n in range(6) for name in "ab"]
    result = log(requests)
    assert (result.failing, result.json["stats"]["conversations"]) == (["history-rewrite"], 2)


def test_an_edit_and_a_model_switch_are_followed(log, bodies):
    start = [bodies.anthropic(turns=talk("a", n)) for n in range(3)]
    edited = talk("a", 3)
    edited[1] = "[cleared]"
    assert log([*start, bodies.anthropic(turns=edited)]).failing == ["history-rewrite"]
    assert log([*start, bodies.anthropic(turns=talk("a", 3), model="claude-opus-4-5")]).failing == ["model-switch"]


def test_one_compaction_is_a_note(log, bodies):
    requests = [bodies.anthropic(turns=talk("a", n)) for n in range(8)]
    requests += [bodies.anthropic(turns=["summary", *talk("a", n)[13:]]) for n in (8, 9)]
    result = log(requests)
    assert (result.failing, result.notes) == ([], ["history-rewrite"])


def test_a_clock_fails_one_shot_calls_but_not_conversations_that_freeze_it(log, bodies):
    one_shots = [bodies.anthropic(f"At 10:0{n}", [f"question {n}"]) for n in range(3)]
    assert log(one_shots).failing == ["volatile-time"]
    frozen = [bodies.anthropic(f"At 10:0{n}", talk(n, turn)) for turn in range(2) for n in range(2)]
    result = log(frozen)
    assert (result.failing, result.notes) == ([], ["volatile-time"])


def test_tool_order_that_differs_between_processes(log, bodies):
    first = bodies.anthropic(turns=["one"])
    assert log([first, bodies.anthropic(turns=["two"], tools=("write", "read"))]).failing == ["unstable-order"]
    assert log([first, bodies.anthropic(turns=["two"])]).json["findings"] == []


def test_one_shot_calls_of_one_agent_must_share_their_tools(log, bodies):
    first = bodies.anthropic(turns=["one"])
    assert log([first, bodies.anthropic(turns=["two"], tools=["read"])]).failing == ["dynamic-tools"]
    assert log([first, bodies.anthropic("You review code.", ["two"], ["read"])]).failing == []


def test_logged_ids_and_the_flag_settle_what_follows_what(diff, bodies):
    pair = [bodies.chat(turns=talk("a", 1)), bodies.chat(turns=talk("b", 1))]
    assert diff(*pair, log=True).failing == []
    assert diff(*pair, log=True, options=["--consecutive"]).failing == ["history-rewrite"]
    assert diff(*({"conversation_id": 7, "request": body} for body in pair), log=True).failing == ["history-rewrite"]
    turns = [bodies.chat("10:00"), bodies.chat("Other.", ["q1", "a", "b"])]
    assert diff(*({"session_id": n, "body": json.dumps(b)} for n, b in enumerate(turns)), log=True).failing == []


@pytest.mark.parametrize(
    ("before", "after", "rule"),
    [
        ("At 10:00", "At 10:01", "volatile-time"),
        ("Run 0b1f486a8567", "Run d5d1572e856c", "volatile-random"),
        ("a, b", "b, a", "unstable-order"),
        ('{"a": 1, "b": 2}', '{"b": 2, "a": 1}', "unsorted-json"),
        ("Step 1", "Step 2", "volatile-state"),
    ],
)
def test_fingerprints_name_the_cause(diff, any_format, before, after, rule):
    pair = any_format(before), any_format(after, ["q1", "a1", "q2"])
    result = diff(*map(prefixlint.fingerprint, pair), log=True)
    assert (result.failing, result.json["misses"][0]["before"]) == ([rule], None)


def test_a_fingerprint_holds_no_text(any_format):
    body = any_format("SECRET", ["SECRET", "SECRET"], ["SECRET"], prompt_cache_key="SECRET", user="SECRET")
    assert "SECRET" not in json.dumps(prefixlint.fingerprint(body))
    body = {"model": "m", "messages": [{"role": "SECRET", "content": [{"SECRET": 1}]}]}
    assert "SECRET" not in json.dumps(prefixlint.fingerprint(body))


def test_the_key_decides_every_hash(bodies, diff, monkeypatch):
    body = bodies.anthropic()
    one, two = prefixlint.fingerprint(body, key="one"), prefixlint.fingerprint(body, key=b"two")
    for a, b in zip(one["blocks"], two["blocks"], strict=True):
        assert a["hash"] != b["hash"] and a["length"] == b["length"]
        assert set(a.get("masks", {}).values()).isdisjoint(b.get("masks", {}).values())
    monkeypatch.setenv("PREFIXLINT_FINGERPRINT_KEY", "one")
    assert prefixlint.fingerprint(body) == one
    result = diff(one, two)
    assert result.failing == [] and "another key" in result.json["errors"][0]["message"]


def test_processes_share_the_default_key_in_a_project_with_its_own_checks(project, bodies):
    project.write({"checks/__init__.py": "raise SystemExit(9)", "governor.py": "raise SystemExit(9)"})
    script = "import json, sys, prefixlint.testing; print(json.dumps(prefixlint.fingerprint(json.load(sys.stdin))))"
    done = subprocess.run([sys.executable, "-c", script], input=json.dumps(bodies.chat()).encode(), capture_output=True)
    assert json.loads(done.stdout) == prefixlint.fingerprint(bodies.chat())


def test_a_newer_fingerprint_is_refused_by_name(diff, bodies):
    result = diff({**prefixlint.fingerprint(bodies.chat()), "prefixlint_fingerprint": 2}, log=True)
    assert result.json["errors"] == [
        {"path": "log.jsonl", "message": "a fingerprint of version 2, but this prefixlint reads version 1"}
    ]


def test_a_clock_at_the_top_is_found_though_the_end_changes_too(diff, bodies):
    def call(head, tail):
        return bodies.responses(turns=[tail], instructions=f"{head} {bodies.RULES} The customer is {tail}")

    assert diff(call("10:00:01", "Ann"), call("10:00:02", "Robert"), log=True).failing == ["volatile-time"]
    other = bodies.responses(instructions="10:00:02 " + bodies.RULES.replace("briefly", "at length"))
    assert diff(call("10:00:01", "Ann"), other, log=True).json["stats"]["pairs"] == 0


@given(
    st.text("ab ", max_size=900), st.text("ab ", max_size=9), st.text("ab ", max_size=900), st.text("ab ", max_size=9)
)
def test_texts_are_cut_down_to_where_they_differ_and_lose_no_difference(lead, one, middle, other):
    old, new = f"{lead}{one}{middle}{other}", f"{lead}{other}{middle}x"
    assert common_prefix(old, new) == common_length(old, new)
    before, after = (Counter(text.replace("\n", "")) for text in differing_parts(old, new))
    assert (before - after, after - before) == (Counter(old) - Counter(new), Counter(new) - Counter(old))


def test_a_long_log_of_misses_is_summed_in_full(diff, bodies, monkeypatch):
    requests = [bodies.anthropic(f"At 10:{n:02}", [f"question {n}"]) for n in range(12)]
    exact = diff(*requests, log=True).json["misses"][0]
    monkeypatch.setattr("prefixlint.traffic.sizes._EXACT_BYTES", 0)
    monkeypatch.setattr("prefixlint.traffic.review.REMEMBERED_REQUESTS", 3)
    scaled = diff(*requests, log=True).json["misses"][0]
    assert (scaled["count"], scaled["tokens_lost"]) == (11, pytest.approx(exact["tokens_lost"], rel=0.01))


def test_fingerprints_of_the_first_release_open_whole_and_match_today_s(project, checkout):
    path = checkout / "tests/traffic/fingerprints-0.1.0.jsonl"
    stored = [json.loads(line) for line in path.read_text().splitlines()]
    report = project.run("diff", path, "--consecutive", "--format", "json").json
    assert (report["stats"]["requests"], report["skipped"], report["errors"]) == (3, [], [])
    assert [miss["rule"] for miss in report["misses"]] == ["volatile-time", "model-switch"]
    system = [{"type": "text", "text": "Cite the handbook. " * 600 + "10:00", "cache_control": {"type": "ephemeral"}}]
    body = {"model": "claude-sonnet-4-5", "system": system, "messages": [{"role": "user", "content": "hi"}]}
    assert prefixlint.fingerprint(body, key="k") == stored[0]


def test_the_same_turns_sent_to_two_models_are_two_conversations(log, bodies):
    models = ("claude-opus-5", "claude-sonnet-5")
    requests = [bodies.anthropic(f"At 10:0{n}", talk("a", n), model=model) for n in range(3) for model in models]
    assert log(requests).failing == ["volatile-time"]
