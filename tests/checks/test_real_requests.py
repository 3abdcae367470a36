"""The template of a small agent against the bodies that Anthropic's SDK sends for it."""

import json
import runpy
from typing import NamedTuple

import anthropic
import httpx2
import pytest

AGENT = """\
import uuid
from pathlib import Path

MARK = {"type": "ephemeral"}
TOOLS = [{"name": "find_platform", "description": "Find the platform of a train.", "input_schema": {"type": "object"}}]


def role():
    return "You work at the help desk of a station."


class Desk:
    def __init__(self, client):
        self.client, self.history, self.served = client, [], 0

    def reply(self, said):
        self.served += 1
        self.history.append({"role": "user", "content": said})
        system = [
            {"type": "text", "text": role()},
            {"type": "text", "text": Path("policy.md").read_text(), "cache_control": MARK},
            {"type": "text", "text": f"Questions asked so far: {self.served}"},
            {"type": "text", "text": f"The reference of this answer: {uuid.uuid4()}"},
            {"type": "text", "text": "Close with the name of the line."},
        ]
        answer = self.client.messages.create(
            model="claude-sonnet-4-6", max_tokens=99, messages=self.history, system=system, tools=TOOLS
        )
        self.history.append({"role": "assistant", "content": answer.content[0].text})
"""
ANSWER = {"role": "assistant", "content": [{"type": "text", "text": "Platform 4."}]}


class Run(NamedTuple):
    parts: list
    first: dict
    second: dict


@pytest.fixture
def run(project):
    project.write({"agent.py": AGENT, "policy.md": "Refund a ticket only before its train has left. " * 100})
    bodies = []

    def answer(request):
        bodies.append(json.loads(request.content))
        return httpx2.Response(200, json=ANSWER)

    with httpx2.Client(transport=httpx2.MockTransport(answer)) as http:
        client = anthropic.Anthropic(api_key="unused", base_url="http://127.0.0.1", http_client=http)
        desk = runpy.run_path("agent.py")["Desk"](client)
        desk.reply("Where is the train to the coast?")
        desk.reply("And the one back?")
    (request,) = project.run("prompts", "--format", "json").json["requests"]
    return Run(request["parts"], *bodies)


def prefix(body):
    """The blocks ahead of the messages, in cache order."""
    return [json.dumps(block) for block in (*body["tools"], *body["system"])]


def located(parts, body):
    """Each part with the index of its block. In this agent, a value follows the wording of its own block."""
    index = None
    for part in (part for part in parts if part["tier"] != "messages"):
        if part["rate"] == "fixed":
            (index,) = (at for at, block in enumerate(prefix(body)) if part["label"] in block)
        yield part, index


def test_the_fixed_parts_are_sent_in_the_order_of_the_template(run):
    for body in (run.first, run.second):
        order = [index for part, index in located(run.parts, body) if part["rate"] == "fixed"]
        assert order == list(range(len(prefix(body))))


def test_the_breakpoint_is_where_the_template_says(run):
    marked = [index for index, block in enumerate(prefix(run.first)) if "cache_control" in block]
    assert [index for part, index in located(run.parts, run.first) if part["breakpoint"]] == marked == [2]


def test_the_blocks_that_differ_are_those_that_the_template_rates_as_changing(run):
    pairs = zip(prefix(run.first), prefix(run.second), strict=True)
    differing = [index for index, (first, second) in enumerate(pairs) if first != second]
    changing = {index: part["rate"] for part, index in located(run.parts, run.first) if part["rate"] != "fixed"}
    assert changing == dict(zip(differing, ["turn", "request"], strict=True))


def test_the_history_only_grows_as_the_template_says(run):
    assert next(part["rate"] for part in run.parts if part["tier"] == "messages") == "session"
    assert run.second["messages"][:-2] == run.first["messages"] != []
