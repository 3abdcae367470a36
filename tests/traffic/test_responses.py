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
