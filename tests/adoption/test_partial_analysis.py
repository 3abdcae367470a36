"""A request that runs out of budget shows other flows after unrelated edits. Those must not block a commit."""

import pytest

APP = """\
import time

class Desk:
    def __init__(self):
        self.board = ''
    def ask(self, client, history, topic):
        text = f"You sell tickets for {{topic}}. Your board: {{self.board}}. It is {{self.stamp()}}."
        answer = client.responses.create(model="gpt-5.5", instructions=text, input=history)
        self.board = answer.output_text
        {more}
    def stamp(self):
        return time.ctime(){clock}
"""
CALLER = "def open_{0}(desk, client, history):\n    log({1!r})\n    desk.ask(client, history, 'films')\n"


def callers(count):
    """Each is 1 kB, and a search for callers reads about 40 kB."""
    return "".join(CALLER.format(number, "x" * 1000) for number in range(count))


@pytest.mark.parametrize(("count", "code"), [(100, 0), (2, 1)], ids=["partial", "whole"])
@pytest.mark.parametrize(
    "more",
    [
        "if topic: self.board = client.responses.create(model='gpt-5.5', input='Name a play.').output_text",
        "client.responses.create(model='gpt-5.5', instructions=text, input=history)",
    ],
    ids=["state", "request"],
)
def test_the_baseline_compares_state_and_requests_only_if_all_were_seen(project, more, count, code):
    project.write({"app.py": APP.format(more="", clock=""), "pages.py": callers(count)})
    project.run("check", "--write-baseline")
    project.write({"app.py": APP.format(more=more, clock="")})
    assert project.run("check").code == code


def test_a_new_clock_in_an_accepted_line_is_new_all_the_same(project):
    project.write({"app.py": APP.format(more="", clock=""), "pages.py": callers(100)})
    project.run("check", "--write-baseline")
    project.write({"app.py": APP.format(more="", clock=" + str(time.time())")})
    result = project.run("check", "--format", "json").json
    assert result["stats"]["cut"] and [finding["rule"] for finding in result["findings"]] == ["volatile-time"]


@pytest.mark.parametrize(("is_written", "severity"), [(False, "note"), (True, "warning")])
def test_the_base_blames_a_change_only_for_what_is_near_it(project, is_written, severity):
    """Deleting other callers lets the search reach the one that passes a user's id."""
    late = "def show(desk, client, history, user_id):\n    desk.ask(client, history, {})\n"
    app = APP.format(more="", clock="")
    before = late.format("'plays'" if is_written else "user_id")
    project.write({"app.py": app, "a.py": callers(100), "b.py": before, "c.py": callers(100)})
    project.commit()
    project.write({"a.py": "", "b.py": late.format("user_id")})
    findings = project.run("check", "--base", "HEAD", "--all", "--format", "json").json["findings"]
    assert [(finding["rule"], finding["severity"]) for finding in findings] == [("identity-in-prefix", severity)]


BOARD = """\
class Desk:
    def __init__(self):
        self.board = ''
    def ask(self, client, history, topic):
        text = f"You sell tickets for {{topic}}. " + self.footer()
        answer = client.responses.create(model="gpt-5.5", instructions=text, input=history)
        self.board = answer.output_text
        brief = f"You review {{topic}}." + {added}
        client.responses.create(model="gpt-5.5", instructions=brief, input=history)
    def footer(self):
        return f"The board says {{self.board}}."
"""


@pytest.mark.parametrize(
    ("count", "added", "severity"),
    [(100, "self.footer()", "note"), (2, "self.footer()", "warning"), (100, "f'See {self.board}.'", "warning")],
    ids=["partial", "whole", "not through that line"],
)
def test_a_line_that_the_base_fails_for_reaches_another_request(project, count, added, severity):
    project.write({"app.py": BOARD.format(added="''"), "pages.py": callers(count)})
    project.commit()
    project.write({"app.py": BOARD.format(added=added)})
    findings = project.run("check", "--base", "HEAD", "--all", "--format", "json").json["findings"]
    assert [(finding["rule"], finding["severity"]) for finding in findings] == [("volatile-state", severity)]
