import pytest

MARKER = {"type": "ephemeral"}
HOUR = {"type": "ephemeral", "ttl": "1h"}


def marked(bodies, markers, **more):
    body = bodies.anthropic(mark=None, **more)
    body["system"] += [{"type": "text", "text": f"part {n}", "cache_control": m} for n, m in enumerate(markers)]
    return body


@pytest.mark.parametrize(
    ("markers", "more", "refused"),
    [
        ([MARKER] * 4, {}, False),
        ([MARKER] * 5, {}, True),
        ([MARKER] * 3, {"cache_control": MARKER}, False),
        ([MARKER] * 4, {"cache_control": MARKER}, True),
        ([HOUR, MARKER], {}, False),
        ([MARKER, HOUR], {}, True),
        ([MARKER], {"cache_control": HOUR}, True),
    ],
)
def test_marker_count_and_order_need_one_request(diff, bodies, markers, more, refused):
    assert diff(marked(bodies, markers, **more)).failing == ["breakpoint-misuse"] * refused


@pytest.mark.parametrize(
    ("model", "sentences", "expected"),
    [
        ("claude-haiku-4-5", 300, ["short-prefix"]),
        ("claude-sonnet-4-5", 300, []),
        ("claude-sonnet-4-5", 2, ["short-prefix"]),
        ("claude-sonnet-4-5", 170, []),  # under the minimum in cl100k_base, but perhaps not in Claude's tokens
        ("claude-opus-5-6", 2, []),  # its minimum is unknown
    ],
)
def test_the_minimum_is_the_model_s_own(diff, bodies, model, sentences, expected):
    body = bodies.anthropic(tools=(), mark="system", model=model)
    body["system"][0]["text"] = "Keep each answer short. " * sentences
    assert diff(body).failing == expected


def test_a_short_prefix_is_no_fault_with_an_image_or_in_a_growing_conversation(diff, bodies):
    first, second = ({**bodies.anthropic(turns=turns), "system": "Hi."} for turns in (["q"], ["q", "a", "r"]))
    assert diff(first).failing == ["short-prefix"]
    assert diff(first, second).failing == []
    first["messages"][0]["content"].insert(0, {"type": "image", "source": {"type": "base64", "data": "AAAA" * 500}})
    assert diff(first).failing == []


def test_a_sole_marker_on_a_changing_question(diff, bodies):
    def pair(**how):
        return [bodies.anthropic(turns=[question], **how) for question in ("one", "two")]

    assert diff(*pair(mark="turn")).failing == ["breakpoint-misuse"]
    assert diff(*pair(mark=None, cache_control=MARKER)).failing == ["breakpoint-misuse"]
    assert diff(*pair(mark="all")).json["findings"] == []
    assert diff(*pair(mark="system")).json["findings"] == []
    assert diff(*(bodies.responses(turns=[q]) for q in ("one", "two"))).notes == ["missing-breakpoint"]


@pytest.mark.parametrize(("added", "failing", "notes"), [(18, 0, 0), (20, 0, 1), (22, 1, 0)])
def test_lookback(diff, bodies, added, failing, notes):
    turns = [f"turn {n}" for n in range(added + 1)]
    result = diff(bodies.anthropic(turns=turns[:1]), bodies.anthropic(turns=turns))
    assert (result.failing, result.notes) == (["lookback-overrun"] * failing, ["lookback-overrun"] * notes)


def test_a_kept_marker_bridges_the_lookback(diff, bodies):
    first, later = bodies.anthropic(turns=["t0"]), bodies.anthropic(turns=[f"t{n}" for n in range(41)])
    later["messages"][0] = first["messages"][0]
    assert diff(first, later).failing == []


def test_parallel_tool_calls_are_two_positions(diff, bodies):
    later = bodies.anthropic(mark="system")
    results = [{"type": "tool_result", "tool_use_id": f"t{n}", "content": "done"} for n in range(30)]
    results[-1]["cache_control"] = MARKER
    calls = [{"type": "tool_use", "id": f"t{n}", "name": "read", "input": {}} for n in range(30)]
    later["messages"] += [{"role": "assistant", "content": calls}, {"role": "user", "content": results}]
    assert diff(bodies.anthropic(), later).json["findings"] == []
