"""One call through each client library. The tests of the pytest plugin copy this file into their projects."""

import asyncio
import json
import os
from functools import cache
from importlib.util import find_spec

MARKER = {"type": "ephemeral"}
CLAUDE, BEDROCK = "claude-sonnet-5", "us.anthropic.claude-sonnet-5"


def _claude(system, question):
    blocks = [{"type": "text", "text": system, "cache_control": MARKER}]
    return {"model": CLAUDE, "max_tokens": 9, "system": blocks, "messages": [{"role": "user", "content": question}]}


def _chat(system, question):
    return [{"role": "system", "content": system}, {"role": "user", "content": question}]


def _converse(system, question):
    blocks = [{"text": system}, {"cachePoint": {"type": "default"}}]
    return {"modelId": BEDROCK, "system": blocks, "messages": [{"role": "user", "content": [{"text": question}]}]}


@cache
def _bedrock():
    import boto3

    return boto3.Session().client("bedrock-runtime")


def anthropic_sync(system, question):
    import anthropic

    return anthropic.Anthropic().messages.create(**_claude(system, question)).content[0].text


async def anthropic_async(system, question):
    import anthropic

    async with anthropic.AsyncAnthropic() as client, client.messages.stream(**_claude(system, question)) as stream:
        return await stream.get_final_text()


async def anthropic_aiohttp(system, question):
    import anthropic

    async with anthropic.AsyncAnthropic(http_client=anthropic.DefaultAioHttpClient()) as client:
        return (await client.messages.create(**_claude(system, question))).content[0].text


def openai_sync(system, question):
    import openai

    reply = openai.OpenAI().chat.completions.create(model="gpt-5.2", messages=_chat(system, question))
    return reply.choices[0].message.content


async def openai_async(system, question):
    import openai

    async with openai.AsyncOpenAI() as client:
        return (await client.responses.create(model="gpt-5.2", instructions=system, input=question)).output_text


def boto3_converse(system, question):
    return _bedrock().converse(**_converse(system, question))["output"]["message"]["content"][0]["text"]


def boto3_stream(system, question):
    events = _bedrock().converse_stream(**_converse(system, question))["stream"]
    return "".join(event["contentBlockDelta"]["delta"]["text"] for event in events if "contentBlockDelta" in event)


def boto3_invoke(system, question):
    body = {**_claude(system, question), "model": None, "anthropic_version": "bedrock-2023-05-31"}
    return json.load(_bedrock().invoke_model(modelId=BEDROCK, body=json.dumps(body))["body"])["content"][0]["text"]


async def aiobotocore_converse(system, question):
    from aiobotocore.session import get_session

    async with get_session().create_client("bedrock-runtime") as client:
        return (await client.converse(**_converse(system, question)))["output"]["message"]["content"][0]["text"]


def requests_gemini(system, question):
    import requests

    url = f"{os.environ['GOOGLE_GEMINI_BASE_URL']}/v1beta/models/gemini-3.5-flash:generateContent"
    body = {"systemInstruction": {"parts": [{"text": system}]}, "contents": [{"parts": [{"text": question}]}]}
    return requests.post(url, json=body).json()["candidates"][0]["content"]["parts"][0]["text"]


def langchain_anthropic_sync(system, question):
    from langchain_anthropic import ChatAnthropic

    return ChatAnthropic(model=CLAUDE).invoke(_chat(system, question)).text


async def langchain_openai_async(system, question):
    from langchain_openai import ChatOpenAI

    return (await ChatOpenAI(model="gpt-5.2").ainvoke(_chat(system, question))).text


def litellm_sync(system, question):
    import litellm

    return litellm.completion(model=f"anthropic/{CLAUDE}", messages=_chat(system, question)).choices[0].message.content


async def litellm_async(system, question):
    import litellm

    reply = await litellm.acompletion(model=f"anthropic/{CLAUDE}", messages=_chat(system, question))
    return reply.choices[0].message.content


# LangChain, LiteLLM and aiobotocore are too heavy for the `dev` extra. They are tested wherever they are installed.
_ALL = [
    *(anthropic_sync, anthropic_async, anthropic_aiohttp, openai_sync, openai_async, boto3_converse, boto3_stream),
    *(boto3_invoke, aiobotocore_converse, requests_gemini, langchain_anthropic_sync, langchain_openai_async),
    *(litellm_sync, litellm_async),
]


def _library(name):
    return name.rpartition("_")[0]


CLIENTS = {client.__name__: client for client in _ALL if find_spec(_library(client.__name__))}


def ask(client, system, question):
    answer = CLIENTS[client](system, question)
    return asyncio.run(answer) if asyncio.iscoroutine(answer) else answer
