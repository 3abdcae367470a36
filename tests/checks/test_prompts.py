"""`prefixlint prompts`, the coverage line, and what a finding says about its certainty."""

import shutil

import pytest

EVERY_RATE = """\
import os
import time
import uuid
from datetime import date

STARTED = time.time()


class Desk:
    def __init__(self):
        self.served = 0

    def reply(self, client, history, user_id, session_id, store):
        self.served += 1
        text = f"You sell tickets in {os.environ['REGION']}."
        text += f"The desk opened at {STARTED}."
        text += f"Today is {date.today()}."
        text += f"The customer is {user_id}."
        text += f"This chat is {session_id}."
        text += f"You have served {self.served}."
        text += f"This call is {uuid.uuid4()}."
        text += f"The offers are {store.load_offers()}."
        return client.responses.create(model="gpt-5.5", instructions=text, input=history)
"""
MARKED = """\
def reply(client, history):
    system = [{"type": "text", "text": open("policy.md").read(), "cache_control": {"type": "ephemeral"}}]
    tools = [{"name": "refund", "description": "Refund one ticket.", "input_schema": {"type": "object"}}]
    return client.messages.create(model="claude-sonnet-4-5", messages=history, system=system, tools=tools)
"""
POLICY = "Refund a ticket only before its train has left. " * 100


def sending(text, head="", parameters=""):
    """A program whose system text is written on the second line after `head`."""
    return (
        f"{head}def reply(client, history{parameters}):\n"
        f'    text = f"{text}"\n'
        '    return client.responses.create(model="gpt-5.5", instructions=text, input=history)\n'
    )


def requests(project, *paths):
    result = project.run("prompts", "--format", "json", *paths)
    assert (result.code, result.json["schema"], result.json["errors"]) == (0, 1, [])
    return result.json["requests"]


def system_parts(project):
    (request,) = requests(project)
    return [part for part in request["parts"] if part["tier"] == "system"]


def test_each_part_has_its_rate(project):
    project.write({"app.py": EVERY_RATE})
    first, *later = system_parts(project)
    assert (first["line"], first["rate"]) == (15, "fixed")
    assert [(part["line"], part["rate"]) for part in later if part["rate"] != "fixed"] == [
        (16, "process"),
        (17, "day"),
        (18, "user"),
        (19, "session"),
        (20, "turn"),
        (21, "request"),
        (22, "unknown"),
    ]


def test_json_gives_the_parts_in_cache_order(project):
    project.write({"app.py": MARKED, "policy.md": POLICY})
    (request,) = requests(project)
    parts = request.pop("parts")
    assert request == {
        "path": "app.py",
        "line": 4,
        "function": "reply",
        "provider": "anthropic",
        "model": "claude-sonnet-4-5",
        "call": "client.messages.create",
        "sent_at": None,
        "partial": False,
        "declared_stable": False,
        "verdict": "stable",
    }
    assert [(part["tier"], part["rate"], part["path"], part["breakpoint"]) for part in parts] == [
        ("tools", "fixed", "app.py", False),
        ("system", "fixed", "policy.md", True),
        ("messages", "session", "app.py", False),
    ]
    assert (parts[1]["tokens"], parts[1]["cached"]) == (len(POLICY) // 4, True)


def test_text_shows_the_breakpoint_between_the_parts(project):
    project.write({"app.py": MARKED, "policy.md": POLICY})
    title, tools, system, marker, messages, _, summary = project.run("prompts").out.splitlines()
    assert title == "app.py:4  reply -> client.messages.create"
    assert (tools.split()[0], tools.split()[-1]) == ("tools", "app.py:3")
    assert system.split()[:4] == ["system", "1,200", "fixed", '"Refund']
    assert "cache breakpoint" in marker
    assert messages.split() == ["messages", "history"]
    assert summary == "1 request: 1 proved stable."


def test_a_changing_part_is_traced_and_does_not_fail_the_listing(project, checkout):
    shutil.copytree(checkout / "examples/support_bot", project.root, dirs_exist_ok=True)
    clock = next(part for part in system_parts(project) if part["rate"] == "request")
    assert (clock["path"], clock["line"]) == ("prompts.py", 8)
    assert clock["trace"][0] == {"path": "context.py", "line": 5, "message": "the clock is read here"}
    assert f"prompts.py:8  a change loses the {clock['tokens_at_risk']} tokens below" in project.run("prompts").out


HELPERS = "def step0(): return 'north'\n" + "".join(f"def step{n + 1}(): return step{n}()\n" for n in range(600))


@pytest.mark.parametrize(
    ("expression", "head", "reason"),
    [
        ("wording()", "from elsewhere import wording\n", "could not be resolved"),
        ("tone", "", "a parameter with no caller"),
        ("step600()", "from steps import step600\n", "the analysis reached its limit here"),
    ],
)
def test_what_was_not_followed_is_unknown_and_names_its_place(project, expression, head, reason):
    text = f"You sell tickets. {{{expression}}} Never guess a platform."
    project.write({"app.py": sending(text, head, ", tone"), "steps.py": HELPERS})
    before, unknown, after = system_parts(project)
    assert (before["rate"], unknown["rate"], after["rate"]) == ("fixed", "unknown", "fixed")
    assert (unknown["path"], unknown["line"], unknown["tokens"]) == ("app.py", head.count("\n") + 2, None)
    assert reason in unknown["reason"]
    assert f"app.py:{unknown['line']}  {unknown['reason']}" in project.run("prompts").out
    assert project.run("check").code == 0


def test_a_parameter_is_fixed_once_its_caller_is_in_view(project):
    caller = "from app import reply\n\ndef serve(client, history):\n    return reply(client, history, 'Be brief.')\n"
    project.write({"app.py": sending("You sell tickets. {tone}", parameters=", tone"), "web.py": caller})
    assert {part["rate"] for part in system_parts(project)} == {"fixed"}


def test_a_web_reply_and_a_text_message_are_no_model_requests(project):
    web = """\
        import time
        from flask import jsonify
        from twilio.rest import Client

        def notify(history):
            Client().messages.create(to="+15550100", from_="+15550101", body=f"Your train left at {time.time()}.")
            return jsonify({"model": "gpt-5.5", "messages": history[-5:], "at": time.time()})
    """
    project.write({"web.py": web, "app.py": sending("You sell tickets.")})
    assert [request["path"] for request in requests(project)] == ["app.py"]


@pytest.fixture
def three_requests(project, clock):
    project.write(
        {
            "desk/app.py": sending("{RULES}", "from wording import RULES\n"),
            "wording.py": f"RULES = {POLICY!r}\n",
            "jobs/clock.py": clock,
            "jobs/offers.py": sending("You list offers. {store.load_offers()}", parameters=", store"),
        }
    )
    return project


def test_the_largest_prefix_comes_first(three_requests):
    assert requests(three_requests)[0]["path"] == "desk/app.py"


@pytest.mark.parametrize(
    ("paths", "listed"),
    [
        (["jobs"], {"jobs/clock.py", "jobs/offers.py"}),
        (["jobs/clock.py", "desk"], {"jobs/clock.py", "desk/app.py"}),
        (["wording.py"], {"desk/app.py"}),
    ],
)
def test_a_path_selects_the_requests_that_it_holds_or_words(three_requests, paths, listed):
    assert {request["path"] for request in requests(three_requests, *paths)} == listed


def test_a_missing_path_is_a_usage_error(project):
    result = project.run("prompts", "nowhere.py")
    assert result.code == 2 and "nowhere.py: no such file" in result.err


def test_a_file_that_cannot_be_read_is_named(project):
    project.write({"app.py": sending("You sell tickets."), "broken.py": "def reply(:\n"})
    result = project.run("prompts", "--format", "json")
    assert result.code == 1
    assert [[each["path"] for each in result.json[key]] for key in ("errors", "requests")] == [
        ["broken.py"],
        ["app.py"],
    ]


def test_check_ends_with_the_coverage_line(three_requests):
    line = "3 requests: 1 proved stable, 1 with parts that change, 1 with unknown parts; see `prefixlint prompts`.\n"
    assert three_requests.run("check").out.endswith(line)
    counts = three_requests.run("check", "--format", "json").json["stats"]["requests"]
    assert counts == {"total": 3, "stable": 1, "changing": 1, "unknown": 1}


@pytest.mark.parametrize("command", ["check", "prompts"])
def test_an_llm_library_with_no_recognised_request_is_reported(project, command):
    project.write({"app.py": "import json\n"})
    assert project.run(command).out.endswith("No model request was recognised.\n")
    project.write({"app.py": "import openai\n"})
    result = project.run(command)
    assert result.code == 0 and "No model request was recognised, though the code imports openai." in result.out


@pytest.mark.parametrize(
    ("expression", "severity", "confidence", "doubts"),
    [
        ("time.time()", "error", "high", []),
        ("pretty(time.time())", "error", "medium", ["`pretty` at app.py:4"]),
        ("record.get('timestamp') or time.time()", "note", "low", ["app.py:4 is used only when another is missing"]),
    ],
)
def test_a_finding_has_its_confidence_evidence_and_tokens(project, expression, severity, confidence, doubts):
    head = "import time\nfrom elsewhere import pretty\n"
    project.write({"app.py": sending(f"It is {{{expression}}}{POLICY}", head, ", record")})
    result = project.run("check", "--all", "--format", "json")
    (finding,) = result.json["findings"]
    assert (finding["severity"], finding["confidence"]) == (severity, confidence)
    assert all(doubt in text for doubt, text in zip(doubts, finding["evidence"], strict=True))
    assert finding["tokens_at_risk"] == len(POLICY) // 4
    assert result.code == (confidence != "low")
    assert project.run("check", "--min-confidence", "high").code == (confidence == "high")


def test_a_list_that_another_thread_fills_has_an_unknown_part(project):
    code = """\
        from threading import Thread

        def reply(client, history):
            lines = ["You sell tickets to all stations."]
            Thread(target=lines.append, args=["late"]).start()
            return client.responses.create(model="gpt-5.5", instructions=" ".join(lines), input=history)
    """
    project.write({"app.py": code})
    assert [part["rate"] for part in system_parts(project)] == ["fixed", "unknown"]


def test_a_long_run_of_unknown_parts_is_shortened_in_text_only(project):
    lines = "".join(f"    text += store.load_{number}()\n" for number in range(9))
    sends = '    return client.responses.create(model="gpt-5.5", instructions=text, input=history)\n'
    project.write({"app.py": f'def reply(client, history, store):\n    text = "You sell tickets."\n{lines}{sends}'})
    assert sum(part["rate"] == "unknown" for part in system_parts(project)) == 9
    shown = project.run("prompts").out
    assert "load_3" in shown and "load_4" not in shown and "and 5 more unknown parts" in shown


def test_a_pattern_is_not_shown_as_prompt_text(project):
    text = "You sell tickets. {re.match('^---(.*?)---title', store.load_page()).group(1)}"
    project.write({"app.py": sending(text, "import re\n", ", store")})
    assert [part["label"] for part in system_parts(project) if part["rate"] == "fixed"] == ["You sell tickets."]
