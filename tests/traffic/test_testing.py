"""`prefixlint.testing`, on bodies that the real SDKs send."""

import asyncio
import json
import os
import socket
import uuid
from datetime import date, datetime

import pytest

from prefixlint.testing import ToolCall, assert_stable_prefix, build_in_fresh_interpreters, capture_requests

RULES = "Answer briefly, cite the handbook, and never guess at a figure that you have not seen. " * 100
MARKER = {"type": "ephemeral"}
NAMES = ["read", "write", "grep", "list", "move"]
SDKS = ("anthropic", "chat", "responses")


@pytest.fixture(autouse=True)
def no_network_and_no_key(monkeypatch, project):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a connection was opened"))
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "OPENAI_"))]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="module")
def clients():
    import anthropic
    import openai

    return anthropic.Anthropic(api_key="none"), openai.OpenAI(api_key="none")


def converse(clients, sdk, vary, turns=3):
    """Run a chat through a real SDK. `vary(turn)` overrides the system text, tools, window or model."""
    history = []
    for turn in range(turns):
        how = {"system": "", "tools": NAMES, "window": 99, "big": True, "ask": "", **vary(turn)}
        history.append({"role": "user", "content": f"question {turn}{how['ask']}"})
        sent, system = history[-how["window"] :], RULES + how["system"]
        model = "gpt-5.2" if how["big"] else "gpt-5-mini"
        if sdk == "anthropic":
            said = clients[0].messages.create(
                model="claude-sonnet-5" if how["big"] else "claude-opus-5",
                max_tokens=10,
                cache_control=MARKER,
                tools=[{"name": name, "input_schema": {"type": "object"}} for name in how["tools"]],
                system=system,
                messages=sent,
            )
            history.append({"role": "assistant", "content": said.content})
        elif sdk == "chat":
            tools = [{"type": "function", "function": {"name": name}} for name in how["tools"]]
            messages = [{"role": "system", "content": system}, *sent]
            history.append(
                clients[1].chat.completions.create(model=model, tools=tools, messages=messages).choices[0].message
            )
        else:
            tools = [{"type": "function", "name": name} for name in how["tools"]]
            history += clients[1].responses.create(model=model, tools=tools, instructions=system, input=sent).output


def rotated(items, turn):
    return [*items[turn:], *items[:turn]]


BUILDERS = {
    "volatile-time": (lambda n: {"system": str(datetime.now())}, lambda n: {"ask": str(datetime.now())}),
    "volatile-random": (lambda n: {"system": f"Run {uuid.uuid4()}"}, lambda n: {"ask": str(uuid.uuid4())}),
    "unstable-order": (lambda n: {"tools": rotated(NAMES, n)}, lambda n: {"tools": sorted(rotated(NAMES, n))}),
    "unsorted-json": (
        lambda n: {"system": json.dumps(dict.fromkeys(rotated(NAMES, n)))},
        lambda n: {"system": json.dumps(dict.fromkeys(rotated(NAMES, n)), sort_keys=True)},
    ),
    "identity-in-prefix": (lambda n: {"system": f"User: {NAMES[n]}"}, lambda n: {"ask": f"User: {NAMES[n]}"}),
    "conditional-prefix": (
        lambda n: {"system": "\nRefunds need approval." * (n == 1)},
        lambda n: {"system": "\nRefunds need approval."},
    ),
    "dynamic-tools": (lambda n: {"tools": NAMES[: n + 1]}, lambda n: {}),
    "volatile-state": (lambda n: {"system": f"Steps left: {9 - n}"}, lambda n: {"ask": f"Steps left: {9 - n}"}),
    "history-rewrite": (lambda n: {"window": 3}, lambda n: {}),
    "model-switch": (lambda n: {"big": n == 0}, lambda n: {"big": False}),
}


@pytest.mark.parametrize("sdk", SDKS)
@pytest.mark.parametrize("rule", BUILDERS)
def test_a_buggy_builder_gets_its_rule_and_the_fixed_one_is_clean(clients, diff, sdk, rule):
    with capture_requests() as buggy:
        converse(clients, sdk, BUILDERS[rule][0])
    with capture_requests() as fixed:
        converse(clients, sdk, BUILDERS[rule][1])
    assert diff(*buggy).failing == diff(*buggy, log=True).failing == [rule]
    assert diff(*fixed).json["findings"] == diff(*fixed, log=True).json["findings"] == []
    with pytest.raises(AssertionError, match=rf"\[{rule}\]"):
        assert_stable_prefix(buggy)
    assert_stable_prefix(*fixed)


def agent_loop(client, keep_old_markers=False, system=RULES, notes=0):
    messages = [{"role": "user", "content": [{"type": "text", "text": "tidy up"}]}]
    tools = [{"name": "read", "input_schema": {"type": "object"}}]
    while True:
        newest = messages[-1]["content"][-1]
        newest["cache_control"] = MARKER
        with client.messages.stream(
            model="claude-sonnet-5", max_tokens=10, tools=tools, system=system, messages=messages
        ) as stream:
            reply = stream.get_final_message()
        if not keep_old_markers:
            del newest["cache_control"]
        if reply.stop_reason != "tool_use":
            return
        results = [{"type": "tool_result", "tool_use_id": b.id, "content": "x"} for b in reply.content[1:]]
        results += [{"type": "text", "text": f"note {n}"} for n in range(notes)]
        messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]


@pytest.mark.parametrize(
    ("how", "turns", "expected"),
    [
        ({}, 6, []),
        ({"keep_old_markers": True}, 6, ["breakpoint-misuse"]),
        ({"notes": 25}, 6, ["lookback-overrun"]),
        ({"system": "Be brief."}, 0, ["short-prefix"]),
    ],
)
def test_an_agent_loop_that_moves_its_marker(clients, diff, how, turns, expected):
    script = [["Reading.", ToolCall("read", {"b": n, "a": 1}), ToolCall("read")] for n in range(turns)]
    with capture_requests(script) as bodies:
        agent_loop(clients[0], **how)
    assert len(bodies) == turns + 1
    assert diff(*bodies, log=True).failing == expected


def test_openai_streams_carry_the_script(clients):
    client, ask = clients[1], [{"role": "user", "content": "hi"}]
    with capture_requests([["Reading.", ToolCall("read", {"a": 1})]] * 2) as bodies:
        with client.chat.completions.stream(model="gpt-5.2", messages=ask) as stream:
            message = stream.get_final_completion().choices[0].message
        with client.responses.stream(model="gpt-5.2", input=ask) as stream:
            response = stream.get_final_response()
    assert (message.content, message.tool_calls[0].function.arguments) == ("Reading.", '{"a": 1}')
    assert (response.output_text, response.output[1].arguments) == ("Reading.", '{"a": 1}')
    assert [body["stream"] for body in bodies] == [True, True]


def test_other_calls_to_the_provider_are_refused_and_the_block_leaves_no_trace(clients):
    import anthropic
    import httpx2

    send = httpx2.HTTPTransport.handle_request
    with capture_requests() as bodies, pytest.raises(anthropic.NotFoundError, match="does not answer"):
        clients[0].messages.count_tokens(model="claude-sonnet-5", messages=[{"role": "user", "content": "hi"}])
    assert bodies == [] and httpx2.HTTPTransport.handle_request is send and "OPENAI_API_KEY" not in os.environ


def body(system="", question="hi", tools=()):
    return {
        "model": "claude-sonnet-5",
        "tools": [{"name": name, "input_schema": {}} for name in tools],
        "system": [{"type": "text", "text": RULES + system, "cache_control": MARKER}],
        "messages": [{"role": "user", "content": question}],
    }


@pytest.mark.parametrize("clock", ["%H:%M", "%Y-%m-%d %H:%M:%S", "%I %p"])
def test_a_function_is_called_with_the_clock_moved_on(clock):
    with pytest.raises(AssertionError, match="volatile-time"):
        assert_stable_prefix(lambda: body(f"{datetime.now():{clock}}"))
    assert_stable_prefix(lambda: body(f"Today is {date.today()}.", question=f"{datetime.now():{clock}}"))


def test_an_async_function_that_makes_its_own_client():
    import openai

    async def ask(question):
        await asyncio.sleep(0)
        await openai.AsyncOpenAI().responses.create(model="gpt-5.2", instructions=f"Topic: {question}", input=question)

    with pytest.raises(AssertionError, match="volatile-state"):
        assert_stable_prefix(ask, inputs=["tea", "rain"])
    assert_stable_prefix(ask, inputs=["tea", "tea"])


def test_a_generator_that_edits_one_body_in_place():
    def turns():
        request = body()
        yield request
        request["system"][0]["text"] += "10:00"
        yield request

    for given in (turns, turns()):
        with pytest.raises(AssertionError, match="volatile-state"):
            assert_stable_prefix(given)


def test_a_change_fails_the_test_even_before_caching_is_on():
    with pytest.raises(AssertionError, match="no breakpoint"):
        assert_stable_prefix({**body(), "system": "At 10:00"}, {**body(), "system": "At 10:01"})
    assert_stable_prefix({**body(question="one"), "system": "Hi"}, {**body(question="two"), "system": "Hi"})


def test_the_explanation_names_the_source_line(project):
    project.write({"agent.py": 'import x\nprompt = f"{RULES}\\nThe time is {now}"\n'})
    with pytest.raises(AssertionError, match=r"(?s)10:00.*10:01.*agent\.py:2.*help:"):
        assert_stable_prefix([body("\nThe time is 10:00"), body("\nThe time is 10:01")])


def from_a_set():
    print("noise")
    return body(tools=set(NAMES))


def from_a_sorted_set():
    return body(tools=sorted(set(NAMES)))


def broken():
    raise KeyError("missing setting")


def test_set_order_shows_only_in_fresh_interpreters():
    assert_stable_prefix(from_a_set)
    with pytest.raises(AssertionError, match="unstable-order"):
        assert_stable_prefix(from_a_set, hash_seeds=2)
    assert build_in_fresh_interpreters(from_a_sorted_set, hash_seeds=[1, 2]) == [from_a_sorted_set()] * 2


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: assert_stable_prefix([]), ValueError, "at least two"),
        (lambda: assert_stable_prefix(body()), ValueError, "at least two"),
        (lambda: assert_stable_prefix({}, {}), ValueError, "not a request"),
        (lambda: assert_stable_prefix(lambda: None), ValueError, "neither sent"),
        (lambda: assert_stable_prefix(lambda question: body()), TypeError, "inputs="),
        (lambda: assert_stable_prefix(lambda: body(), hash_seeds=2), TypeError, "top level"),
        (lambda: build_in_fresh_interpreters(broken, hash_seeds=2), RuntimeError, "missing setting"),
    ],
)
def test_misuse_never_passes(call, error, message):
    with pytest.raises(error, match=message):
        call()
