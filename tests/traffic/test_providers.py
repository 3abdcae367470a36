import json
import subprocess
import sys
from datetime import datetime

import pytest

from prefixlint.core import providers
from prefixlint.core.prices import Prices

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
            1.1,
        ),
        ("vertex_ai/claude-opus-4-5@20251101", "claude-opus-4-5", 4096, 5),
        ("openrouter/anthropic/claude-sonnet-4.5", "claude-sonnet-4-5", 1024, 3),
        ("openai:gpt-4o-2024-08-06", "gpt-4o", 1024, 2.5),
        ("gpt-4.1-mini", "gpt-4.1-mini", 1024, 0.4),
        ("models/gemini-3.5-flash", "gemini-3.5-flash", 4096, 1.5),
        ("anthropic/claude-4.6-sonnet-20260217", "claude-sonnet-4-6", 1024, 3),
        ("us.amazon.nova-lite-v1:0", "nova-lite", None, 0.06),
        ("local-model", "local-model", None, None),
    ],
)
def test_a_model_is_found_as_any_host_spells_it_and_never_by_a_sibling(name, model_id, minimum, input_price):
    model = providers.load().model(name)
    assert (model.id, model.minimum_tokens, model.prices and model.prices.input) == (model_id, minimum, input_price)


def test_prices_follow_the_length_the_date_and_the_service():
    data = providers.load()
    long = data.model("gpt-5.5").schedule().at(300_000)
    assert (long.input, long.output, data.input_prices("gpt-5.5")) == (10, 45, (5, 0.5))
    o3 = data.model("o3").schedule()
    assert [o3.at(0, datetime(2025, month, 1).timestamp()).input for month in (5, 7)] == [10, 2]
    assert data.model("claude-opus-5").schedule("batch").at().input == 2.5
    assert data.model("gpt-6-sol").prices.writing(long_lived=True) == 5


def test_the_price_list_is_imported_only_for_a_price_that_was_never_asked_for():
    def imports(expression):
        code = f"import sys; from prefixlint.core.providers import load; {expression}; print(*sys.modules)"
        return "genai_prices" in subprocess.check_output([sys.executable, "-c", code], text=True).split()

    price = "assert load().input_prices('gpt-5.5') == (5, 0.5)"
    assert [imports(code) for code in ("load().lowest_minimum()", price, price)] == [False, True, False]


def test_a_price_file_of_the_first_release_opens_whole(project):
    own = {"prices": {**PRICES, "write": 3, "write_long": 4}, "surcharge": {"above": 10, "prompt": 2, "output": 3}}
    facts = {"provider": "acme", "caching": "prefix", "minimum_tokens": 64, "token_ratio": [1, 2]}
    models = {"acme-1": own, "gpt-5.5": {"prices": PRICES}, "gpt-5.4": {"surcharge": None}, "gpt-5": {"prices": None}}
    top = {"version": 1, "date": "2026-01-01", "max_breakpoints": 5, "lookback": 9}
    project.write({"prefixlint-providers.json": {**top, "families": {"acme": facts}, "models": models}})
    data = providers.load(project.root)
    acme = data.model("acme-1")
    assert (data.date, data.max_breakpoints, data.lookback, acme.minimum_tokens) == ("2026-01-01", 5, 9, 64)
    assert acme.schedule().at(11) == Prices(2, 0.2, 6, 6, 8)
    assert [data.model(name).schedule().at(300_000).input for name in ("gpt-5.5", "gpt-5.4")] == [2, 2.5]
    assert data.model("gpt-5").prices is None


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
