"""Two requests: each alarm beside its innocent twin."""

import json

import pytest

MARKER = {"type": "ephemeral"}
TURNS = ("q1", "a1", "q2", "a2", "q3")
UUIDS = ("0b1f486a-8567-48e9-93bc-0f3a8d38b7fd", "d5d1572e-856c-4b91-97a2-d0975b482fc7")

SYSTEM_CHANGES = [
    ("Now: 2026-03-02T10:00:01.123456", "Now: 2026-03-02T10:00:07.654321", "volatile-time"),
    ("It is Monday, March 2, 2026 at 9:59 AM.", "It is Monday, March 2, 2026 at 10:00 AM.", "volatile-time"),
    ("Now: 2026-03-02 23:59", "Now: 2026-03-03 00:01", "volatile-time"),
    ("Now: 10:01:00", "Now: 10:00:01", "volatile-time"),
    ("ts=1772445601.25", "ts=1772445607.5", "volatile-time"),
    ("Today is 2026-03-02. Time: 10:00", "Today is 2026-03-03. Time: 10:05", "volatile-time"),
    (f"Run {UUIDS[0]}", f"Run {UUIDS[1]}", "volatile-random"),
    (f"Session: {UUIDS[0]}", f"Session: {UUIDS[1]}", "volatile-random"),
    ("<Config object at 0x7f3a2c1d5e50>", "<Config object at 0x7f3a2c1d9a10>", "volatile-random"),
    ("pid 4242", "pid 4317", "volatile-random"),
    ("Trace req_ab12cd34", "Trace req_12345678", "volatile-random"),
    ("Skills: lint, test, deploy", "Skills: deploy, lint, test", "unstable-order"),
    ("- 2026-01-01.md\n- 2026-01-02.md", "- 2026-01-02.md\n- 2026-01-01.md", "unstable-order"),
    ('[{"id": "a"}, {"id": "b"}]', '[{"id": "b"}, {"id": "a"}]', "unstable-order"),
    ('{"plan": "pro", "seats": 3}', '{"seats": 3, "plan": "pro"}', "unsorted-json"),
    ("{'plan': 'pro', 'seats': 3}", "{'seats': 3, 'plan': 'pro'}", "unsorted-json"),
    (f"User id: {UUIDS[0]}", f"User id: {UUIDS[1]}", "identity-in-prefix"),
    ("You are helping Alpha.", "You are helping Beta.", "identity-in-prefix"),
    ("Reply to one@example.invalid", "Reply to two@example.invalid", "identity-in-prefix"),
    ("Be kind.", "Be kind.\n\nRefunds need a manager's approval.", "conditional-prefix"),
    ("Turn 9 of 20", "Turn 10 of 20", "volatile-state"),
    ("open: 3, done: 2", "open: 2, done: 3", "volatile-state"),
    ("Memories:\n- likes tea", "Memories:\n- likes tea\n- works at night", "volatile-state"),
    ("Today is 2026-03-02. Step 1.", "Today is 2026-03-03. Step 2.", "volatile-state"),
]


@pytest.mark.parametrize(("before", "after", "rule"), SYSTEM_CHANGES)
def test_a_change_in_system_text_gets_its_rule(diff, bodies, before, after, rule):
    assert diff(bodies.anthropic(before), bodies.anthropic(after, TURNS[:3])).failing == [rule]
    assert diff(bodies.anthropic(turns=[before]), bodies.anthropic(turns=[after])).json["findings"] == []


@pytest.mark.parametrize(
    ("change", "rule", "tier"),
    [
        ({"system": "Now: 10:00:07"}, "volatile-time", "system"),
        ({"tools": ("write", "read")}, "unstable-order", "tools"),
        ({"tools": ("read", "write", "delete")}, "dynamic-tools", "tools"),
        ({"tools": ()}, "dynamic-tools", "tools"),
        ({"turns": TURNS[2:]}, "history-rewrite", "messages"),
        ({"turns": ("q1", "[cleared]", *TURNS[2:])}, "history-rewrite", "messages"),
        ({"model": "claude-opus-4-5"}, "model-switch", "tools"),
    ],
)
def test_every_format(diff, any_format, change, rule, tier):
    same = {"system": "Now: 10:00:01", "turns": TURNS}
    result = diff(any_format(**{**same, "turns": TURNS[:3]}), any_format(**{**same, **change}))
    assert (result.failing, result.json["misses"][0]["tier"]) == ([rule], tier)


def test_appended_turns_a_retry_and_a_new_question_are_clean(diff, any_format):
    turns = (TURNS[:1], (*TURNS[:2], "another"), TURNS[:3], TURNS[:3], TURNS)
    assert diff(*(any_format(turns=some) for some in turns)).json["findings"] == []


@pytest.mark.parametrize("dates", [("2026-03-02", "2026-03-03"), ("Monday, March 2, 2026", "Tuesday, March 3, 2026")])
def test_a_date_is_a_note_and_hides_nothing_behind_it(diff, bodies, dates):
    first = bodies.anthropic(dates[0], TURNS[:3])
    result = diff(first, bodies.anthropic(dates[1], TURNS))
    assert (result.failing, result.notes) == ([], ["volatile-time"])
    assert diff(first, bodies.anthropic(dates[1], TURNS[2:])).failing == ["history-rewrite"]


def test_the_byte_the_context_and_the_price(diff, bodies):
    result = diff(bodies.anthropic("Café 10:00:01 sharp"), bodies.anthropic("Café 10:00:07 sharp", TURNS[:3]))
    miss = result.json["misses"][0]
    assert (miss["block"], miss["byte"]) == ("system[0]", len((bodies.RULES + "Café 10:00:0").encode()))
    assert miss["before"].endswith("10:00:01 sharp") and miss["after"].endswith("10:00:07 sharp")
    assert 5000 < miss["tokens_lost"] < 6500
    assert miss["cost_usd"] == pytest.approx(miss["tokens_lost"] * (3.75 - 0.30) / 1e6, abs=1e-6)


def test_an_automatic_cache_keeps_what_precedes_the_byte(diff, bodies):
    result = diff(bodies.chat("10:00:01"), bodies.chat("10:00:07", TURNS[:3]))
    assert 0 < result.json["misses"][0]["tokens_lost"] < 10


def test_an_unknown_model_gets_tokens_and_no_price(diff, bodies):
    miss = diff(*(bodies.anthropic(now, model="claude-opus-5-9") for now in ("10:00", "10:01"))).json["misses"][0]
    assert miss["tokens_lost"] > 5000 and miss["cost_usd"] is None


def test_text_after_the_last_breakpoint_is_free_until_a_breakpoint_follows_it(diff, bodies):
    for mark, expected in (("system", []), ("all", ["volatile-time"])):
        pair = [bodies.anthropic(mark=mark), bodies.anthropic(mark=mark)]
        for body, now in zip(pair, ("10:00", "10:01"), strict=True):
            body["system"].append({"type": "text", "text": now})
        assert [finding["rule"] for finding in diff(*pair).json["findings"]] == expected


def test_a_request_that_caches_nothing_gets_notes_only(diff, bodies):
    result = diff(bodies.anthropic("10:00", mark=None), bodies.anthropic("10:01", mark=None))
    assert (result.failing, result.notes) == ([], ["volatile-time"])
    result = diff(bodies.anthropic(mark=None), bodies.anthropic(turns=TURNS[:3], mark=None))
    assert (result.failing, result.notes) == ([], ["missing-breakpoint"])


@pytest.mark.parametrize(
    ("kind", "change", "expected"),
    [
        ("anthropic", {"tool_choice": {"type": "any"}}, [("dynamic-tools", "messages")]),
        ("anthropic", {"tool_choice": {"type": "auto"}}, []),
        ("chat", {"tool_choice": "none"}, []),
        ("anthropic", {"thinking": {"type": "enabled", "budget_tokens": 2000}}, [("model-switch", "messages")]),
        ("anthropic", {"output_config": {"effort": "low"}}, [("model-switch", "messages")]),
        ("anthropic", {"output_config": {"effort": "high"}}, []),
        ("anthropic", {"speed": "fast"}, [("model-switch", "system")]),
        ("anthropic", {"max_tokens": 5, "temperature": 0, "stream": True, "metadata": {"user_id": UUIDS[0]}}, []),
        ("anthropic", {"model": "claude-sonnet-4-5-20250929"}, []),
        ("responses", {"reasoning": {"effort": "high"}}, [("model-switch", "system")]),
        ("responses", {"prompt_cache_key": UUIDS[0]}, [("volatile-random", "tools")]),
        (
            "bedrock",
            {"additionalModelRequestFields": {"thinking": {"type": "enabled"}}},
            [("model-switch", "messages")],
        ),
    ],
)
def test_parameters_lose_their_own_tier(diff, bodies, kind, change, expected):
    build = getattr(bodies, kind)
    misses = diff(build(), build(turns=TURNS[:3], **change)).json["misses"]
    assert [(miss["rule"], miss["tier"]) for miss in misses] == expected


def test_tool_choice_costs_nothing_where_messages_are_not_cached(diff, bodies):
    later = bodies.anthropic(turns=TURNS[:3], mark="system", tool_choice={"type": "any"})
    assert diff(bodies.anthropic(mark="system"), later).failing == []


def test_deferred_tools_are_outside_the_prefix_and_web_search_keeps_the_tools(diff, bodies):
    later = bodies.anthropic(tools=("read", "write", "rare"))
    later["tools"][2]["defer_loading"] = True
    assert diff(bodies.anthropic(), later).failing == []
    later["tools"][2] = {"type": "web_search_20250305", "name": "web_search"}
    assert diff(bodies.anthropic(), later).json["misses"][0]["tier"] == "system"


def test_key_order_counts_in_a_schema_and_not_in_the_api_s_own_fields(diff, bodies):
    first, second = bodies.anthropic(), bodies.anthropic()
    second["tools"][0] = dict(reversed(second["tools"][0].items()))
    assert diff(first, dict(reversed(second.items()))).failing == []
    first["tools"][0]["input_schema"]["properties"] = {"a": {}, "cache_control": {}}
    second["tools"][0]["input_schema"]["properties"] = {"cache_control": {}, "a": {}}
    assert diff(first, second).failing == ["unsorted-json"]


def test_replayed_tool_arguments_must_keep_their_order(diff, bodies):
    pair = [bodies.anthropic(turns=TURNS[:3]), bodies.anthropic(turns=TURNS)]
    for body, arguments in zip(pair, ({"b": 1, "a": 2}, {"a": 2, "b": 1}), strict=True):
        body["messages"][1]["content"] = [{"type": "tool_use", "id": "t", "name": "read", "input": arguments}]
    result = diff(*pair)
    assert result.failing == ["unsorted-json"] and "as the model wrote" in result.json["findings"][0]["help"]


def test_a_window_over_stamped_messages_is_no_clock_but_restamping_is(diff, bodies):
    stamped = [f"[10:0{n}] go on" for n in range(5)]
    assert diff(bodies.chat(turns=stamped[:3]), bodies.chat(turns=stamped[2:])).failing == ["history-rewrite"]
    assert diff(bodies.chat(turns=["[10:00] q"]), bodies.chat(turns=["[10:09] q", "a", "r"])).failing == [
        "volatile-time"
    ]


def test_a_dropped_reminder_is_cheap_only_where_any_prefix_is_cached(diff, bodies):
    for build, expected in ((bodies.chat, []), (bodies.anthropic, ["history-rewrite"])):
        assert diff(build(turns=["q1 (be brief)"]), build(turns=TURNS[:3])).failing == expected


def test_history_held_by_the_server_is_not_a_rewrite(diff, bodies):
    first = bodies.responses("10:00", TURNS[:3])
    assert diff(first, bodies.responses("10:00", ["q3"], previous_response_id="r")).failing == []
    assert diff(first, bodies.responses("10:01", ["q3"], previous_response_id="r")).failing == ["volatile-time"]


def test_the_client_s_billing_line_is_no_part_of_the_prompt(diff, bodies):
    pair = [bodies.anthropic(), bodies.anthropic()]
    for body, build in zip(pair, ("640", "67c"), strict=True):
        body["system"].insert(0, {"type": "text", "text": f"x-anthropic-billing-header: cc_version=2.1.{build};"})
    assert diff(*pair).failing == []


CLAUDE_EFFORT = {"output_config": {"effort": "medium"}}
PROFILE = "arn:aws:bedrock:us-east-1:1:application-inference-profile/ab12"


@pytest.mark.parametrize(
    ("kind", "both", "change", "expected"),
    [
        ("anthropic", {"model": "claude-opus-5-5"}, CLAUDE_EFFORT, []),
        ("anthropic", {"model": "claude-opus-5-5"}, {"output_config": {"effort": "high"}}, ["model-switch"]),
        ("anthropic", {"model": "claude-opus-5"}, CLAUDE_EFFORT, ["model-switch"]),
        ("anthropic", {"model": "claude-opus-5"}, {"thinking": {"type": "adaptive"}}, []),
        ("anthropic", {"model": "claude-opus-5"}, {"thinking": {"type": "disabled"}}, ["model-switch"]),
        ("anthropic", {}, {"thinking": {"type": "disabled"}}, []),
        ("anthropic", {}, {"model": "anthropic/claude-sonnet-4-5"}, []),
        ("anthropic", {}, {"model": "bedrock/us.anthropic.claude-sonnet-4-5"}, ["model-switch"]),
        ("chat", {}, {"reasoning_effort": "none"}, []),
        ("chat", {}, {"reasoning_effort": "medium"}, ["model-switch"]),
        ("chat", {"service_tier": "fast"}, {"service_tier": "priority"}, []),
        ("chat", {"service_tier": "fast"}, {"service_tier": "flex"}, ["model-switch"]),
        ("chat", {"model": "gpt-4o-2024-08-06"}, {"model": "gpt-4o-2024-11-20"}, ["model-switch"]),
        ("chat", {"model": "gpt-4o-2024-08-06"}, {"model": "gpt-4o"}, []),
        ("bedrock", {}, {"outputConfig": {"effort": "low"}}, ["model-switch"]),
        ("bedrock", {}, {"outputConfig": {"effort": "high"}}, []),
        ("bedrock", {}, {"outputConfig": {"textFormat": {"type": "json_schema"}}}, ["conditional-prefix"]),
        ("bedrock", {}, {"additionalModelRequestFields": CLAUDE_EFFORT}, ["model-switch"]),
        ("bedrock", {"modelId": PROFILE}, {"additionalModelRequestFields": CLAUDE_EFFORT}, ["model-switch"]),
        ("bedrock", {"modelId": PROFILE}, {"inferenceConfig": {"maxTokens": 5}}, []),
    ],
)
def test_defaults_and_models_are_each_provider_s_own(diff, bodies, kind, both, change, expected):
    build = getattr(bodies, kind)
    assert diff(build(**both), build(turns=TURNS[:3], **{**both, **change})).failing == expected


@pytest.mark.parametrize(("model", "expected"), [("amazon.nova-lite-v1:0", ["dynamic-tools"]), (PROFILE, [])])
def test_tool_choice_loses_the_system_text_on_nova_only(diff, bodies, model, expected):
    pair = [bodies.bedrock(turns=turns, modelId=model) for turns in (TURNS[:1], TURNS[:3])]
    for body in pair:
        body["messages"][-1]["content"].pop()
    pair[0]["toolConfig"]["toolChoice"] = {"tool": {"name": "read"}}
    assert diff(*pair).failing == expected


@pytest.mark.parametrize(("calls", "expected"), [(15, ["lookback-overrun"]), (10, [])])
def test_bedrock_counts_each_parallel_call(diff, bodies, calls, expected):
    later = bodies.bedrock(turns=TURNS[:3])
    later["messages"][1]["content"] = [{"toolUse": {"toolUseId": str(n)}} for n in range(calls)]
    later["messages"][2]["content"][:1] = [{"toolResult": {"toolUseId": str(n)}} for n in range(calls)]
    assert diff(bodies.bedrock(), later).failing == expected


def test_developer_messages_stay_in_the_history_that_the_server_holds(diff, bodies):
    def turn(note, **more):
        return bodies.responses(
            input=[{"role": "developer", "content": note}, {"role": "user", "content": "q"}], **more
        )

    follow_ups = [turn("At 10:01", previous_response_id="r"), bodies.responses(previous_response_id="s")]
    assert diff(turn("At 10:00"), *follow_ups).json["findings"] == []
    assert diff(turn("At 10:00"), turn("At 10:01")).failing == ["volatile-time"]


def test_a_prompt_under_the_minimum_of_an_automatic_cache_loses_nothing(diff, bodies):
    short = [{"model": "gpt-4o", "instructions": f"At 10:0{n}", "input": "hi"} for n in range(2)]
    assert (diff(*short).failing, diff(*short).notes) == ([], ["volatile-time"])


def test_a_model_that_puts_its_tools_behind_the_system_text_loses_them_too(diff, bodies):
    def lost(model):
        pair = (bodies.chat(now, tools=[f"tool_{n}" for n in range(50)], model=model) for now in ("10:00", "10:01"))
        return diff(*pair).json["misses"][0]["tokens_lost"]

    assert lost("gpt-5.2") < 10 and lost("gpt-5") > 1000


def test_litellm_s_injection_points_are_breakpoints(diff, bodies):
    points = {"cache_control_injection_points": [{"location": "message", "role": "system"}]}
    for options, expected in ((points, ["volatile-time"]), ({}, [])):
        pair = (bodies.chat(now, model="anthropic/claude-opus-5", **options) for now in ("10:00", "10:01"))
        assert diff(*pair).failing == expected


@pytest.mark.parametrize("form", ["github", "sarif", "gitlab"])
def test_formats_for_ci_hold_no_text_of_a_request(project, bodies, form):
    rows = [bodies.anthropic(f"Customer {who}@example.invalid") for who in ("secret", "secret2")]
    rows += [bodies.anthropic(tools=["secret_tool"]), bodies.anthropic(tools=["secret_tool"], speed="secret")]
    rows += [{"prefixlint_fingerprint": 1, "key_id": "k", "api": "secret"}]
    project.write({"log.jsonl": "\n".join(map(json.dumps, rows))})
    assert project.run("diff", "log.jsonl", "--consecutive").out.count("secret") > 4
    output = project.run("diff", "log.jsonl", "--consecutive", "--format", form).out
    assert "secret" not in output and all(rule in output for rule in ("identity-in-prefix", "dynamic-tools"))
