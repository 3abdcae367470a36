import json

import pytest

from prefixlint.core import providers

PRICES = {"input": 1, "read": 0.1, "output": 2}


@pytest.mark.parametrize(
    ("name", "model_id", "minimum", "input_price"),
    [
        ("claude-opus-5", "claude-opus-5", 512, 5),
        ("claude-opus-5-5", "claude-opus-5-5", 512, 4),
        ("claude-opus-5-6[1m]", "claude-opus-5-6", None, 4),
        ("claude-opus-5-9", "claude-opus-5-9", None, None),
        ("global.anthropic.claude-opus-4-6-v1", "claude-opus-4-6", 4096, 5),
        (
            "arn:aws:bedrock:r:1:inference-profile/us.anthropic.claude-haiku-4-5-20251001-v1:0",
            "claude-haiku-4-5",
            4096,
            1,
        ),
        ("vertex_ai/claude-opus-4-5@20251101", "claude-opus-4-5", 4096, 5),
        ("openrouter/anthropic/claude-sonnet-4.5", "claude-sonnet-4-5", 1024, 3),
        ("openai:gpt-4o-2024-08-06", "gpt-4o", 1024, 2.5),
        ("gpt-4.1-mini", "gpt-4.1-mini", 1024, None),
        ("models/gemini-2.5-pro", "gemini-2.5-pro", 2048, None),
        ("local-model", "local-model", None, None),
    ],
)
def test_a_model_is_found_as_any_host_spells_it_and_never_by_a_sibling(name, model_id, minimum, input_price):
    model = providers.load().model(name)
    assert (model.id, model.minimum_tokens, model.prices and model.prices.input) == (model_id, minimum, input_price)


def test_every_shipped_row_is_valid():
    data = providers.load()
    for model in map(data.model, data.models):
        assert model.provider and model.id in data.models
        assert not model.prices or model.prices.read < model.prices.input <= model.prices.writing()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_override_by_flag_variable_or_project_file(project, transcripts, monkeypatch, encoding):
    transcripts.write([transcripts.reply("a", uncached=0, output=10**6, model="Local-Model")])
    for price, name in enumerate(("prefixlint-providers.json", "variable.json", "flag.json"), 1):
        text = json.dumps({"version": 1, "models": {"Local-Model": {"prices": {**PRICES, "output": price}}}}, indent=1)
        project.write({name: text.replace("\n", "\r\n").encode(encoding)})
    assert transcripts.usage()["totals"]["cost_usd"] == 1
    monkeypatch.setenv("PREFIXLINT_PROVIDERS", "variable.json")
    assert transcripts.usage()["totals"]["cost_usd"] == 2
    assert transcripts.usage("--prices", "flag.json")["totals"]["cost_usd"] == 3


def test_an_override_keeps_the_facts_that_it_does_not_name(project):
    project.write({"prefixlint-providers.json": {"models": {"claude-opus-5": {"prices": PRICES}}}})
    model = providers.load(project.root).model("claude-opus-5")
    assert (model.prices.input, model.minimum_tokens) == (1, 512)
    assert providers.load().model("claude-opus-5").prices.input == 5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"version": 2}, "version 2"),
        ({"modles": {}}, "nearest known one is 'models'"),
        ({"models": {"m": {"price": PRICES}}}, "nearest known one is 'prices'"),
        ({"models": {"m": {"prices": {**PRICES, "read": -1}}}}, "prices.read"),
        ({"models": {"m": {"prices": {**PRICES, "read": "0,1"}}}}, "prices.read"),
        ([], "expected an object"),
        (b'{"models": {', "not valid JSON"),
        (b"[" * 1_000_000, "nested too deeply"),
    ],
    ids=range(8),
)
def test_a_bad_override_is_named(project, content, cause):
    project.write({"prices.json": content})
    result = project.run("usage", "--prices", "prices.json")
    assert result.code == 2 and "prices.json" in result.err and cause in result.err
