"""The same two calls in each format: `diff` finds their clock, and `usage` adds up their counters."""

import base64
import gzip
import io
import json
import sys

import pytest
import yaml

from prefixlint.testing._replies import encode

URL = "https://api.anthropic.com/v1/messages"
MODEL, RULES = "claude-sonnet-5", "Answer briefly and cite the handbook. " * 400
USAGE = {"input_tokens": 100, "cache_creation_input_tokens": 3000, "cache_read_input_tokens": 900, "output_tokens": 50}
CHAT = {"prompt_tokens": 4000, "completion_tokens": 50}
CHAT["prompt_tokens_details"] = {"cached_tokens": 900, "cache_write_tokens": 3000}
LANGCHAIN = {
    "input_tokens": 4000,
    "output_tokens": 50,
    "input_token_details": {"cache_read": 900, "cache_creation": 3000},
}


class Call:
    def __init__(self, number, clock):
        self.id, self.time = f"msg_{number}", f"2026-12-01T10:00:0{number}+00:00"
        self.system = f"It is {self.time if clock else 'noon'}. {RULES}"
        roles = ["user", "assistant", "user"][: 2 * number + 1]
        self.turns = [{"role": role, "content": f"turn {n}"} for n, role in enumerate(roles)]
        blocks = [{"type": "text", "text": self.system, "cache_control": {"type": "ephemeral"}}]
        self.chat = [{"role": "system", "content": blocks}, *self.turns]
        self.body = {"model": MODEL, "system": blocks, "messages": self.turns}
        self.reply = {"id": self.id, "model": MODEL, "usage": USAGE}
        start = {"type": "message_start", "message": {**self.reply, "usage": {**USAGE, "output_tokens": 1}}}
        self.events = [start, {"type": "message_delta", "usage": {"input_tokens": None, "output_tokens": 50}}]
        self.stream = encode(URL, self.events)[1].decode()


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def vcrpy(calls, reply=lambda c: json.dumps(c.reply), url=URL):
    def interaction(url, body, reply):
        return {
            "request": {"method": "POST", "uri": url, "body": json.dumps(body)},
            "response": {"body": {"string": reply}},
        }

    counting = interaction(f"{URL}/count_tokens", calls[0].body, '{"input_tokens": 9}')
    return {"version": 1, "interactions": [counting, *(interaction(url, c.body, reply(c)) for c in calls)]}


def ruby_vcr(calls):
    def interaction(c):
        reply = {"base64_string": base64.encodebytes(json.dumps(c.reply).encode()).decode()}
        request = {"method": "post", "uri": URL, "body": {"encoding": "UTF-8", "string": json.dumps(c.body)}}
        return {"request": request, "response": {"body": reply}, "recorded_at": "Tue, 01 Dec 2026 10:00:00 GMT"}

    return {"http_interactions": list(map(interaction, calls))}


def har(calls):
    def entry(c):
        request = {"method": "POST", "url": URL, "postData": {"text": json.dumps(c.body)}}
        content = {"encoding": "base64", "text": base64.b64encode(c.stream.encode()).decode()}
        return {"startedDateTime": c.time, "request": request, "response": {"status": 200, "content": content}}

    return {"log": {"entries": [{"request": {"method": "GET", "url": "/"}}, *map(entry, calls)]}}


def attributes(c):
    turns = [{"role": turn["role"], "parts": [{"type": "text", "content": turn["content"]}]} for turn in c.turns]
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": MODEL,
        "gen_ai.system_instructions": json.dumps([{"type": "text", "content": c.system}]),
        "gen_ai.input.messages": json.dumps(turns),
        "gen_ai.usage.input_tokens": 4000,
        "gen_ai.usage.output_tokens": 50,
        "gen_ai.usage.cache_read.input_tokens": 900,
        "gen_ai.usage.cache_creation.input_tokens": 3000,
    }


def console_spans(calls):
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

    output, provider = io.StringIO(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=output)))
    for values in [*map(attributes, calls), {**attributes(calls[0]), "gen_ai.operation.name": "invoke_agent"}]:
        provider.get_tracer("test").start_span("call", attributes=values).end()
    return output.getvalue()


def otlp(calls):
    def span(number, c):
        pairs = attributes(c).items()
        values = [{"key": k, "value": {"intValue" if isinstance(v, int) else "stringValue": str(v)}} for k, v in pairs]
        return {"startTimeUnixNano": f"179611920{number}000000000", "attributes": values}

    return {"resourceSpans": [{"scopeSpans": [{"spans": [span(*pair) for pair in enumerate(calls)][::-1]}]}]}


def langsmith(c):
    kinds = {"system": "system", "user": "human", "assistant": "ai"}
    messages = [{"type": "constructor", "kwargs": {"type": kinds[m["role"]], "content": m["content"]}} for m in c.chat]
    outputs = {"generations": [[{"message": {"kwargs": {"usage_metadata": LANGCHAIN}}}]]}
    run = {"run_type": "llm", "start_time": c.time, "extra": {"invocation_params": {"model": MODEL}}}
    return {**run, "inputs": {"messages": [messages]}, "outputs": outputs}


def langfuse(c):
    usage = {"input": 100, "input_cache_creation": 3000, "input_cache_read": 900, "output": 40, "output_reasoning": 10}
    return {
        "type": "GENERATION",
        "startTime": c.time,
        "model": MODEL,
        "input": json.dumps(c.chat),
        "usageDetails": usage,
    }


def litellm(c, **more):
    row = {"call_type": "acompletion", "model": MODEL, "startTime": c.time, "session_id": c.id, "response": "{}"}
    return {**row, "metadata": json.dumps({"usage_object": CHAT}), **more}


def bedrock_log(c):
    sent = {key: value for key, value in c.body.items() if key != "model"}
    return {"modelId": MODEL, "input": {"inputBodyJson": sent}, "output": {"outputBodyJson": c.events}}


BEDROCK_STREAM = "https://bedrock-runtime.us-east-1.amazonaws.com/model/m/invoke-with-response-stream"
FORMATS = {
    "vcr.yaml": lambda calls: yaml.safe_dump(vcrpy(calls)),
    "vcr.json": vcrpy,
    "gzip-bodies.yaml": lambda calls: yaml.safe_dump(vcrpy(calls, lambda c: gzip.compress(c.stream.encode()))),
    "aws-stream.yaml": lambda calls: yaml.safe_dump(vcrpy(calls, lambda c: encode(BEDROCK_STREAM, c.events)[1])),
    "ruby.yml": lambda calls: "---\n" + yaml.safe_dump(ruby_vcr(calls)),
    "ruby.json": ruby_vcr,
    "browser.har": har,
    "spans.txt": console_spans,
    "otlp.jsonl": otlp,
    "langsmith.jsonl": lambda calls: lines([*map(langsmith, calls[::-1]), {"run_type": "chain"}]),
    "langfuse.json": lambda calls: {"data": [*map(langfuse, calls[::-1]), {"type": "SPAN"}]},
    "litellm.jsonl": lambda calls: lines(litellm(c, messages=c.chat, model_parameters={}) for c in calls),
    "spend.json": lambda calls: (
        [litellm(c, proxy_server_request=c.body) for c in calls] + [litellm(calls[0], cache_hit="True")]
    ),
    "bedrock.json.gz": lambda calls: gzip.compress(lines(map(bedrock_log, calls)).encode()),
    "streams.jsonl.gz": lambda calls: gzip.compress(
        lines({"body": c.body, "response": c.stream} for c in calls).encode()
    ),
}


def written(project, name, clock=True, folder="."):
    content = FORMATS[name]([Call(number, clock) for number in range(2)])
    project.write({f"{folder}/{name}": content.encode() if isinstance(content, str) else content})
    return name


def failing(report):
    assert report["errors"] == []
    return [finding["rule"] for finding in report["findings"] if finding["severity"] != "note"]


def counts(report):
    return [
        report["totals"][key] for key in ("requests", "prompt_tokens", "written_tokens", "read_tokens", "output_tokens")
    ]


@pytest.mark.parametrize("name", FORMATS)
def test_both_commands_read_it(project, transcripts, name):
    for clock, expected in ((False, []), (True, ["volatile-time"])):
        report = project.run("diff", written(project, name, clock), "--format", "json").json
        assert (failing(report), report["stats"]["requests"], report["stats"]["pairs"]) == (expected, 2, 1)
    assert counts(transcripts.usage(name)) == [2, 8000, 6000, 1800, 100]


@pytest.mark.parametrize("name", ["vcr.yaml", "bedrock.json.gz", "langsmith.jsonl"])
def test_standard_input(project, transcripts, monkeypatch, name):
    content = (project.root / written(project, name)).read_bytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert failing(project.run("diff", "-", "--format", "json").json) == ["volatile-time"]
    sys.stdin.seek(0)
    assert counts(transcripts.usage("-"))[0] == 2


def test_a_folder_s_cassettes_are_separate_tests_and_other_files_are_passed_over(project, transcripts):
    first, second = Call(0, True), Call(1, True)
    project.write(
        {"a/one.json": vcrpy([first]), "a/b/two.yaml": yaml.safe_dump(vcrpy([second])), "a/ci.yml": "on: push"}
    )
    report = project.run("diff", "a", "--format", "json").json
    assert (failing(report), report["stats"]["requests"], report["stats"]["files_passed_over"]) == ([], 2, 1)
    report = transcripts.usage("a")
    assert (counts(report)[0], report["errors"]) == (2, [])


def test_raw_streams_and_batches(project, transcripts):
    calls = [Call(number, True) for number in range(2)]
    project.write({"replies.sse": "".join(c.stream for c in calls).replace("\n", "\r\n").encode()})
    assert counts(transcripts.usage("replies.sse")) == [2, 8000, 6000, 1800, 100]
    project.write({"claude.json": {"requests": [{"custom_id": c.id, "params": c.body} for c in calls]}})
    project.write({"openai.jsonl": lines({"custom_id": c.id, "body": c.body} for c in calls).encode()})
    for name in ("claude.json", "openai.jsonl"):
        assert failing(project.run("diff", name, "--format", "json").json) == ["volatile-time"]


def test_a_stream_s_first_counters_can_move_to_a_compaction(project, transcripts):
    final = {
        **USAGE,
        "cache_read_input_tokens": 0,
        "iterations": [{"type": "compaction", **USAGE}, {"type": "message"}],
    }
    events = [Call(0, True).events[0], {"type": "message_delta", "usage": final}]
    project.write({"a.sse": encode(URL, events)[1], "a.jsonl": lines(events).encode()})
    assert counts(transcripts.usage("a.sse")) == counts(transcripts.usage("a.jsonl")) == [1, 7100, 6000, 900, 100]


def test_requests_link_the_replies_of_a_recording_into_conversations(project, transcripts):
    assert transcripts.usage(written(project, "vcr.yaml"))["rebuilds"]["count"] == 1


def test_what_a_format_drops_is_named(project):
    assert (
        "does not record them: breakpoints, parameters, tools."
        in project.run("diff", written(project, "otlp.jsonl")).out
    )
    assert "Not checked" not in project.run("diff", written(project, "vcr.yaml")).out
    values = {key: value for key, value in attributes(Call(0, True)).items() if "messages" not in key}
    project.write({"span.json": {"name": "chat", "attributes": values}})
    assert "content was not recorded" in project.run("diff", "span.json").out


@pytest.mark.parametrize("command", ["diff", "usage"])
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("notes.txt", b"hello\nworld\n", "not in a known format"),
        ("app.jsonl", b'{"level": "info"}\n' * 50, "not in a known format"),
        ("text.jsonl", b"a,b\n", "not in a known format"),
        ("logo.png", b"\x89PNG\r\n\x1a\n\0\0", "not in a known format"),
        ("cut.jsonl.gz", gzip.compress(b"{}\n" * 999)[:-12], "damaged or cut off"),
        ("bad.yaml", b"interactions:\n- [secret\n", "not valid YAML at line 3"),
        ("loop.yaml", b"interactions: &a [*a]\n", "refers to itself"),
    ],
    ids=range(7),
)
def test_an_unusable_file_gets_one_message(project, command, name, content, cause):
    project.write({name: content})
    result = project.run(command, name, "--format", "json")
    (error,) = result.json["errors"]
    assert (result.code, result.json["skipped"]) == (1, []) and cause in error["message"]


def test_a_cassette_s_tags_build_no_object(project):
    text = yaml.safe_dump(vcrpy([Call(0, True)])) + "extra: !!python/object/apply:os.mkdir [made]\n"
    project.write({"tagged.yaml": text.encode()})
    assert project.run("diff", "tagged.yaml").code == 0 and not (project.root / "made").exists()


def test_half_an_emoji_in_a_name_loses_no_reply(project, transcripts):
    project.write({"reply.json": {"id": "\ud83d", "model": "\ud83d", "team": "\ud83d", "usage": USAGE}})
    assert transcripts.usage("reply.json", "--by", "team")["groups"][0]["requests"] == 1
