"""With replies at hand, the provider has the last word."""

import pytest

TURNS = ("q1", "a1", "q2")


def call(body, second, written=0, read=0, **reply):
    usage = {"input_tokens": 9, "cache_creation_input_tokens": written, "cache_read_input_tokens": read}
    return {"timestamp": 1772445600 + second, "request": body, "response": {"usage": usage, **reply}}


@pytest.mark.parametrize(
    ("system", "second", "read", "failing", "notes", "verdict"),
    [
        ("10:00", 5, 6000, [], [], "hit"),
        ("10:01", 5, 0, ["volatile-time"], [], "request"),
        ("10:01", 5, 6000, [], ["volatile-time"], "hit"),
        ("10:00", 600, 0, [], ["provider-miss"], "expiry"),
        ("10:00", 5, 0, [], ["provider-miss"], "provider"),
    ],
)
def test_a_miss_is_put_down_to_the_request_or_not(diff, bodies, system, second, read, failing, notes, verdict):
    later = call(bodies.anthropic(system, TURNS), second, 6020 - read, read)
    result = diff(call(bodies.anthropic("10:00"), 0, 6000), later, log=True)
    (row,) = result.json["reads"]
    assert (result.failing, result.notes, row["verdict"]) == (failing, notes, verdict)
    assert (row["stored"], row["predicted"], row["actual"]) == (6000, 6000 * (system == "10:00"), read)
    assert sum(miss["tokens_lost"] for miss in result.json["misses"]) == 6000 - read


def test_the_text_report_shows_both_reads(project, diff, bodies):
    diff(call(bodies.anthropic(), 0, 6000), call(bodies.anthropic(turns=TURNS), 900, 6020), log=True)
    row = project.run("diff", "log.jsonl").out.splitlines()[1]
    assert " ".join(row.split()) == "log.jsonl:2 6,000 6,000 0 miss, the entry had expired"


@pytest.mark.parametrize(
    "reason",
    [
        {"diagnostics": {"cache_miss_reason": {"type": "tools_changed", "cache_missed_input_tokens": 6000}}},
        {"prompt_cache_diagnostics": {"type": "cache_miss", "reason": "tools_changed", "cache_missed_tokens": 6000}},
    ],
)
def test_the_provider_s_own_reason_names_a_change_that_the_log_does_not_show(diff, bodies, reason):
    first = call(bodies.anthropic(), 0, 6000)
    result = diff(first, call(bodies.anthropic(turns=TURNS), 900, 6020, **reason), log=True)
    assert (result.failing, result.notes) == (["dynamic-tools"], [])
    assert (result.json["misses"][0]["provider_reason"], result.json["misses"][0]["tokens_lost"]) == (
        "tools_changed",
        6000,
    )
    unknown = {"diagnostics": {"cache_miss_reason": {"type": "previous_message_not_found"}}}
    assert diff(first, call(bodies.anthropic(turns=TURNS), 900, 6020, **unknown), log=True).failing == []


def test_a_hit_does_not_excuse_an_unstable_order(diff, bodies):
    later = call(bodies.anthropic(turns=TURNS, tools=("write", "read")), 5, 20, 6000)
    assert diff(call(bodies.anthropic(), 0, 6000), later, log=True).failing == ["unstable-order"]


@pytest.mark.parametrize("read", [10, 6000])
def test_a_mock_s_counters_excuse_nothing(diff, bodies, read):
    calls = call(bodies.anthropic("10:00"), 0, 0, read), call(bodies.anthropic("10:01", TURNS), 5, 0, read)
    result = diff(*calls, log=True)
    assert (result.failing, result.json["reads"]) == (["volatile-time"], [])


def test_a_failed_request_stored_nothing(diff, bodies):
    refused = {"status": 400, "request": bodies.anthropic("10:00")}
    assert diff(refused, bodies.anthropic("10:01", TURNS), log=True).failing == []
