"""`prefixlint usage` on logged responses."""

import pytest

ANTHROPIC = {
    "input_tokens": 100,
    "cache_creation_input_tokens": 200,
    "cache_read_input_tokens": 700,
    "output_tokens": 50,
}
DETAILS = {"cached_tokens": 700, "cache_write_tokens": 200}
CHAT = {"prompt_tokens": 1000, "completion_tokens": 50}
OPEN = {"input_tokens": 1000, "output_tokens": 50}


@pytest.fixture
def usage(project, transcripts):
    def run(rows, *options):
        project.write({"log.jsonl": transcripts.lines(rows)})
        return transcripts.usage("log.jsonl", *options)

    return run


@pytest.mark.parametrize(
    ("response", "written"),
    [
        ({"type": "message", "usage": ANTHROPIC}, 200),
        (
            {
                "usage": {
                    "inputTokens": 100,
                    "cacheWriteInputTokens": 200,
                    "cacheReadInputTokens": 700,
                    "outputTokens": 50,
                }
            },
            200,
        ),
        ({"usage": {"inputTokens": 300, "cacheReadInputTokens": 700, "outputTokens": 50, "cacheDetails": 1}}, 0),
        ({"usage": {**CHAT, "prompt_tokens_details": DETAILS}}, 200),
        ({"object": "response", "output": [], "usage": {**OPEN, "input_tokens_details": DETAILS}}, 200),
        ({"usage": {**CHAT, "cache_creation_input_tokens": 200, "cache_read_input_tokens": 700}}, 200),
        ({"usage_metadata": {**OPEN, "input_token_details": {"cache_read": 700, "cache_creation": 200}}}, 200),
        ({"usage": {**CHAT, "prompt_cache_hit_tokens": 700, "prompt_cache_miss_tokens": 300}}, 0),
        (
            {
                "usage_metadata": {
                    "prompt_token_count": 1000,
                    "cached_content_token_count": 700,
                    "candidates_token_count": 50,
                }
            },
            0,
        ),
        (
            {
                "usageMetadata": {
                    "promptTokenCount": 1000,
                    "cachedContentTokenCount": 700,
                    "candidatesTokenCount": 20,
                    "thoughtsTokenCount": 30,
                }
            },
            0,
        ),
        ({"message": "model replied", "response": {"usage": ANTHROPIC}}, 200),
        ({"custom_id": "1", "result": {"type": "succeeded", "message": {"usage": ANTHROPIC}}}, 200),
    ],
)
def test_each_provider_s_fields_have_their_own_meaning(usage, response, written):
    totals = usage([response])["totals"]
    counts = [totals[f"{kind}_tokens"] for kind in ("uncached", "written", "read", "output")]
    assert (counts, totals["hit_ratio"]) == ([300 - written, written, 700, 50], 0.7)


def test_a_reply_counts_once_by_its_id_and_a_stream_is_one_reply(usage):
    start = {"type": "message_start", "message": {"id": "m1", "usage": {**ANTHROPIC, "output_tokens": 1}}}
    rows = [start, {"type": "message_delta", "usage": {"output_tokens": 50}}]
    rows += [{"id": "m2", "usage": ANTHROPIC}] * 2 + [{"id": "job", "response": {"usage": ANTHROPIC}}] * 2
    totals = usage(rows)["totals"]
    assert (totals["requests"], totals["output_tokens"], totals["read_tokens"]) == (4, 200, 2800)


def test_null_counters_lose_no_reply_and_impossible_ones_are_named(usage):
    good = [
        {**ANTHROPIC, "cache_read_input_tokens": None, "cache_creation": None},
        {**CHAT, "prompt_tokens_details": None},
    ]
    bad = [{**CHAT, "prompt_tokens": -1}, {**CHAT, "prompt_tokens": "many"}, {**CHAT, "prompt_cache_hit_tokens": 0.5}]
    report = usage([{"usage": counters} for counters in good + bad])
    assert (report["totals"]["requests"], report["stats"]["skipped_lines"]) == (2, 3)
    assert report["skipped"][1] == "log.jsonl:4: prompt_tokens is 'many', which is not a token count"


def test_what_needs_a_conversation_is_no_data_without_one(usage):
    cold = {"input_tokens": 5, "cache_creation_input_tokens": 9000}
    rows = [{"model": "claude-opus-5", "created": 1772445600 + 600 * n, "usage": cold} for n in range(2)]
    assert usage(rows)["no_data"].keys() >= {"first_requests", "subagents", "rebuilds", "lifetime", "rereads"}
    report = usage(
        [{"conversation_id": "c", "tags": {"team": 7}, "response": row} for row in rows], "--by", "tags.team"
    )
    assert (list(report["rebuilds"]["by_cause"]), report["groups"][0]["key"]) == (["expiry"], "7")


def test_a_json_list_a_folder_and_the_same_file_twice(project, transcripts):
    project.write({"logs/list.json": [{"usage": CHAT}] * 2, "logs/one.json": {"usage": CHAT}})
    assert transcripts.usage("logs", "logs/../logs/one.json")["totals"]["requests"] == 3


AI_SDK = {"inputTokens": 1000, "outputTokens": 50}
GEMINI = {"promptTokenCount": 900, "toolUsePromptTokenCount": 100, "candidatesTokenCount": 50}


@pytest.mark.parametrize(
    "counters",
    [
        {**AI_SDK, "inputTokenDetails": {"noCacheTokens": 300, "cacheReadTokens": 700}},
        {**AI_SDK, "cachedInputTokens": 700},
        {"inputTokens": {"total": 1000, "cacheRead": 700}, "outputTokens": {"total": 50}},
        {**OPEN, "cache_read_tokens": 700, "details": {"cache_read_input_tokens": 700}},
        {**OPEN, "cached_input_tokens": 700},
        {**OPEN, "input_token_details": {"priority_cache_read": 700, "priority": 300}},
        {**CHAT, "num_cached_tokens": 700},
        {**CHAT, "prompt_tokens": 300, "prompt_tokens_details": {"cached_tokens": 700}},
        {**CHAT, "prompt_tokens_details": {"cached_tokens": 700, "cache_write_tokens": 700}},
        {**GEMINI, "cachedContentTokenCount": 700},
        {"billed_units": {"input_tokens": 9}, "tokens": OPEN, "cached_tokens": 700},
    ],
)
def test_libraries_and_gateways_have_shapes_of_their_own(usage, counters):
    totals = usage([{"usage": counters}])["totals"]
    assert [totals[key] for key in ("prompt_tokens", "read_tokens", "output_tokens", "hit_ratio")] == [
        1000,
        700,
        50,
        0.7,
    ]


@pytest.mark.parametrize("counters", [{"tokens_in": 1000}, {**CHAT, "kv": {"cache_hits": 900}}, {**OPEN, "reused": 9}])
def test_an_unknown_shape_is_reported_and_never_read_as_zero(usage, counters):
    alone = usage([{"usage": counters}])
    assert alone["totals"]["hit_ratio"] is None and alone["findings"][0]["severity"] == "error"
    mixed = usage([{"usage": ANTHROPIC}, {"usage": counters}])
    assert (mixed["totals"]["hit_ratio"], mixed["stats"]["unknown_usage"]) == (0.7, 1)
    assert mixed["unknown_usage"][0].startswith("log.jsonl:2: usage ")


def test_a_reply_that_is_silent_about_the_cache_is_not_a_miss(usage):
    assert usage([{"usage": CHAT}])["totals"]["hit_ratio"] is None
    assert usage([{"usage": {**CHAT, "prompt_tokens_details": {"cached_tokens": 0}}}])["totals"]["hit_ratio"] == 0
    totals = usage([{"usage": CHAT}, {"usage": ANTHROPIC}])["totals"]
    assert (totals["hit_ratio"], totals["prompt_tokens"], totals["unreported_requests"]) == (0.7, 2000, 1)


def test_compaction_and_advisor_calls_are_billed_with_their_reply(usage, transcripts):
    own = {"input_tokens": 1000, "output_tokens": 0}
    sides = [{"type": "compaction", **own}, {"type": "advisor_message", "model": "claude-opus-5", **own}]
    counters = {**own, "iterations": [*sides, {"type": "message", **own}]}
    transcripts.write([transcripts.reply("a", usage=counters)] * 2)
    for report in (usage([{"model": "claude-sonnet-4-5", "usage": counters}]), transcripts.usage()):
        assert [report["totals"][key] for key in ("requests", "prompt_tokens", "cost_usd")] == [1, 3000, 0.011]


def test_the_cost_follows_the_service_and_a_gateway_s_own_charge(usage):
    reply = {"model": "claude-opus-5", "usage": {"input_tokens": 100_000, "output_tokens": 0}}
    billed = {"model": "anthropic/claude-opus-5", "usage": {"prompt_tokens": 100_000, "cost": 0.6}}
    rows = (reply, {"custom_id": "1", "result": {"message": reply}}, billed)
    assert [usage([row])["totals"]["cost_usd"] for row in rows] == [0.5, 0.25, 0.6]


@pytest.mark.parametrize(
    ("model", "prompt", "causes"),
    [("gpt-5.5", 20_000, ["changed prefix"]), ("claude-opus-5", 20_000, ["caching off"]), ("gpt-5.5", 900, [])],
)
def test_a_cache_that_never_hits_has_rebuilds(usage, model, prompt, causes):
    reply = {"model": model, "usage": {"prompt_tokens": prompt, "prompt_tokens_details": {"cached_tokens": 0}}}
    rebuilds = usage([{"conversation_id": "c", "response": reply}] * 3)["rebuilds"]
    assert (list(rebuilds["by_cause"]), rebuilds["count"]) == (causes, 2 * len(causes))


def test_the_provider_s_reason_outranks_the_guess_from_the_pause(usage, transcripts):
    reason = {"diagnostics": {"cache_miss_reason": {"type": "tools_changed", "cache_missed_input_tokens": 9000}}}
    rows = [transcripts.reply(name, minute, written=9000) for name, minute in (("a", 0), ("b", 10))]
    rows[1]["message"] |= reason
    transcripts.write(rows)
    for report in (transcripts.usage(), usage([rows[1]["message"]])):
        (rebuild,) = report["rebuilds"]["costliest"]
        assert (rebuild["cause"], rebuild["provider_reason"], rebuild["tokens"]) == (
            "changed prefix",
            "tools_changed",
            9000,
        )
