"""Inside `capture_requests`, no model call leaves the process. The mock stands where the provider would."""

import asyncio
import json
import runpy
import urllib.request
from pathlib import Path

import pytest

from prefixlint.testing import ToolCall, UncapturedRequest, assert_stable_prefix, capture_requests

clients = runpy.run_path(str(Path(__file__).with_name("clients.py")))
BODY = {"model": "m", "messages": [{"role": "user", "content": "hi"}]}


@pytest.mark.parametrize("client", clients["CLIENTS"])
def test_each_client_is_answered_and_reaches_no_provider(provider, project, client):
    with capture_requests(["first"]) as bodies:
        answers = [clients["ask"](client, f"It is 10:0{n}.", "hi") for n in range(2)]
    assert (answers, len(bodies), provider.seen) == (["first", "ok"], 2, [])
    with pytest.raises(AssertionError, match="volatile-time"):
        assert_stable_prefix(bodies)


def test_a_scripted_tool_call_through_boto3(provider):
    import boto3

    client = boto3.Session().client("bedrock-runtime")
    with capture_requests([ToolCall("read", {"a": 1})]) as bodies:
        reply = client.converse(modelId="m", messages=[{"role": "user", "content": [{"text": "hi"}]}])
        with pytest.raises(UncapturedRequest, match="boto3"):
            client.invoke_model(modelId="titan", body='{"inputText": "hi"}')
    assert reply["output"]["message"]["content"][0]["toolUse"]["input"] == {"a": 1}
    assert ([body["modelId"] for body in bodies], provider.seen) == (["m"], [])


def by_aiohttp(url, body):
    import aiohttp

    async def post():
        async with aiohttp.ClientSession() as session, session.post(url, json=body) as response:
            return response.status

    return asyncio.run(post())


def by_urllib(url, body):
    return urllib.request.urlopen(url, json.dumps(body).encode()).status


def by_urllib3(url, body):
    import urllib3

    return urllib3.request("POST", url, json=body).status


@pytest.mark.parametrize("post", [by_aiohttp, by_urllib, by_urllib3])
def test_a_call_that_cannot_be_answered_is_stopped_and_other_traffic_goes_on(provider, post):
    provider.behaviour = lambda handler: handler.answer(200, b"{}", {})
    with capture_requests():
        with pytest.raises(UncapturedRequest, match="was not sent"):
            post(f"{provider.url}/v1/chat/completions", BODY)
        assert post(f"{provider.url}/orders", {"messages": ["not a prompt"]}) == 200
    assert [path for path, *_ in provider.seen] == ["/orders"]


def test_an_api_with_no_made_up_answers_is_refused_and_a_mock_transport_is_left_alone(provider):
    import httpx2

    mocked = httpx2.Client(transport=httpx2.MockTransport(lambda _: httpx2.Response(200, text="mine")))
    with capture_requests():
        assert httpx2.post(f"{provider.url}/api/chat", json=BODY).status_code == 404
        assert mocked.post(f"{provider.url}/v1/messages", json=BODY).text == "mine"
    assert provider.seen == []
