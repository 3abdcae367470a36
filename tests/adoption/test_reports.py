import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import jsonschema
import pytest
from markdown_it import MarkdownIt
from prefixlint.checks import run as lint

from prefixlint.core.findings import FileError, Finding, Report, Step
from prefixlint.core.formats import github, gitlab, markdown, sarif, text
from prefixlint.core.terminal import console

AWKWARD = "::error::a|b,c %0A\r\n::stop-commands::x ##[error] \x1b[31m[bold] <img src=x> `*_[l](u)_*` {0} $x$ \\| &amp;"
COMMANDS = {
    "lint": ["check", "--all"],
    "gate": ["governor", "check"],
    "drift": ["governor", "drift"],
    "diff": ["diff", "a.json", "b.json"],
}


@pytest.fixture
def faulty(project, clock):
    def body(hour):
        system = [{"type": "text", "text": f"It is 2026-01-01T{hour}:00:00. " + "Be brief. " * 3000}]
        system[0]["cache_control"] = {"type": "ephemeral"}
        return {"model": "claude-sonnet-4-5", "system": system, "messages": [{"role": "user", "content": "Hi"}]}

    project.write(
        {
            "my agent/café.py": clock.replace("datetime.now()", "stamp()").replace(
                "datetime import datetime", "helper import stamp"
            ),
            "helper.py": "import time\n\ndef stamp():\n    return time.time()\n",
            "broken.py": "def broken(:\n",
            "CLAUDE.md": "Be brief. " * 100,
            ".mcp.json": "{",
            ".claude-code/governance.json": {"tokenBudget": 10},
            "a.json": body(10),
            "b.json": body(11),
        }
    )


@pytest.fixture
def awkward(tmp_path):
    finding = Finding("volatile-time", "error", AWKWARD, AWKWARD, AWKWARD, 3, 2, (Step(AWKWARD, 1, AWKWARD),) * 2)
    return Report(tmp_path, [finding], [FileError(f"{AWKWARD}2", AWKWARD)], summary=AWKWARD)


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_every_format_has_every_finding_and_the_same_exit(project, faulty, command):
    results = {name: project.run(*command, "--format", name) for name in ("json", "sarif", "github", "gitlab")}
    assert {result.code for result in results.values()} == {1}
    expected = [(found["rule"], found["path"], found["line"]) for found in results["json"].json["findings"]]
    expected += [("unreadable-file", "broken.py", 1)] * (command[0] == "check")

    (run,) = results["sarif"].json["runs"]
    places = [(result["ruleId"], result["locations"][0]["physicalLocation"]) for result in run["results"]]
    assert [
        (rule, unquote(at["artifactLocation"]["uri"]), at["region"]["startLine"]) for rule, at in places
    ] == expected
    for result in run["results"]:
        rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
        assert rule["id"] == result["ruleId"]
        assert rule["help"]["text"].strip() in project.run("explain", rule["id"]).out
        assert rule["shortDescription"]["text"] != rule["id"]

    annotations = re.findall(r"^::\w+ file=(.*),line=(\d+),col=\d+,title=(.*?)::", results["github"].out, re.M)
    assert [(rule, path, int(line)) for path, line, rule in annotations] == expected
    entries = [(entry["check_name"], entry["location"]) for entry in results["gitlab"].json]
    assert [(rule, at["path"], at["lines"]["begin"]) for rule, at in entries] == expected


def test_sarif_is_valid(project, faulty, awkward):
    if "SARIF_SCHEMA" not in os.environ:
        pytest.skip("set SARIF_SCHEMA to the path of OASIS's sarif-schema-2.1.0.json")
    validator = jsonschema.Draft4Validator(json.loads(Path(os.environ["SARIF_SCHEMA"]).read_bytes()))
    for command in COMMANDS.values():
        validator.validate(project.run(*command, "--format", "sarif").json)
    validator.validate(json.loads(sarif.render(awkward, Report(project.root))))


def test_a_code_flow_runs_from_the_source_to_the_sink(project, faulty):
    result = project.run("check", "--format", "sarif").json["runs"][0]["results"][0]
    steps = [step["location"]["physicalLocation"] for step in result["codeFlows"][0]["threadFlows"][0]["locations"]]
    lines = [(step["artifactLocation"]["uri"], step["region"]["startLine"]) for step in steps]
    assert (lines[0], lines[-1]) == (("helper.py", 4), ("my%20agent/caf%C3%A9.py", 6))


def test_fingerprints_differ_between_twins_and_survive_moved_lines(project, clock):
    def fingerprints(code):
        project.write({"app.py": code})
        return [entry["fingerprint"] for entry in project.run("check", "--format", "gitlab").json]

    twins = clock.replace("return ", "") + clock.partition(":\n")[2]
    assert len(set(fingerprints(twins))) == 2
    assert fingerprints(twins) == fingerprints(f"\n\n{twins}")


def test_project_text_starts_no_workflow_command(awkward):
    finding, error, summary = github.render(awkward).splitlines()
    properties, message = finding.removeprefix("::error ").split("::", 1)
    assert [pair.partition("=")[0] for pair in properties.split(",")] == ["file", "line", "col", "title"]
    assert unquote(message).startswith("::error::a|b,c %0A\r\n::stop-commands::x")
    assert error.startswith("::error file=%3A%3A") and summary.startswith("prefixlint: ")
    assert not re.search(r"##\[|\x1b", finding + error + summary)


def test_project_text_is_no_terminal_markup(awkward, capsys):
    text.write(awkward, console("never"))
    out = capsys.readouterr().out
    assert r"\x1b[31m[bold]" in out and "error[volatile-time]" in out
    assert not re.search(r"^\s*::|##\[|[\x1b\r]", out, re.M)


def test_project_text_stays_in_its_table_cell(awkward):
    tokens = MarkdownIt().enable("table").parse(markdown.render(awkward))
    cells = [tokens[index + 1].children for index, token in enumerate(tokens) if token.type == "td_open"]
    assert len(cells) == 10
    assert {child.type for cell in cells for child in cell} == {"text"}
    assert cells[4][0].content.endswith(AWKWARD.partition("[bold]")[2])


@pytest.mark.parametrize(
    ("words", "html"),
    [
        ("see `prefixlint check --all`.", "see <code>prefixlint check --all</code>."),
        ("\\`self._plan` and `<b>`", "\\<code>self._plan</code> and `&lt;b&gt;`"),
        ("`a``b` `[c](d)`", "`a``b` `[c](d)`"),
    ],
)
def test_a_quoted_command_is_code_in_the_summary(words, html):
    assert MarkdownIt().renderInline(markdown.text(words)) == html


def test_project_text_is_no_sarif_link_or_placeholder(awkward):
    message = json.loads(sarif.render(awkward))["runs"][0]["results"][0]["message"]["text"]
    assert r"\[l\](u)" in message and "{{0}}" in message
    assert "\x1b" not in json.loads(gitlab.render(awkward))[0]["description"]


def test_a_huge_report_stays_within_githubs_limits_and_says_so(tmp_path):
    findings = [Finding("a", "warning", "é" * 50, "", "a.py", line) for line in range(1, 25_002)]
    report = Report(tmp_path, [*findings, Finding("b", "error", "grave", "", "b.py")])
    summary = markdown.render(report)
    assert len(summary.encode()) < 2**20 / 4 and "grave" in summary and "more rows did not fit" in summary
    (run,) = json.loads(sarif.render(report))["runs"]
    assert (len(run["results"]), run["results"][0]["ruleId"]) == (25_000, "b")
    assert "2 least severe findings are left out" in str(run["invocations"])


@pytest.mark.parametrize(
    ("environment", "option", "is_coloured"),
    [
        ({}, "auto", False),
        ({"FORCE_COLOR": "1"}, "auto", True),
        ({"FORCE_COLOR": "1", "NO_COLOR": "1"}, "auto", False),
        ({"FORCE_COLOR": "1", "NO_COLOR": ""}, "auto", True),
        ({"NO_COLOR": "1"}, "always", True),
        ({"FORCE_COLOR": "1"}, "never", False),
    ],
)
def test_colour(project, clock, monkeypatch, environment, option, is_coloured):
    project.write({"app.py": clock})
    for name, value in {"TERM": "dumb", **environment}.items():
        monkeypatch.setenv(name, value)
    assert ("\x1b" in project.run("check", "--color", option).out) == is_coloured
    assert "\x1b" not in project.run("check", "--color", option, "--format", "github").out


def test_progress_shows_on_a_terminal_only(project, clock, monkeypatch):
    pty = pytest.importorskip("pty")
    project.write({"app.py": clock})
    monkeypatch.setenv("TERM", "xterm")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "prefixlint", "check", "--format", "json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs)
    os.close(theirs)
    drawn = b""
    with open(ours, "rb", buffering=0) as screen, suppress(OSError):
        while more := screen.read(4096):
            drawn += more
    assert b"Checking" in drawn
    assert len(json.loads(done.stdout)["findings"]) == 1
    assert project.run("check").err == ""


@pytest.fixture
def rated(project, clock, monkeypatch):
    """Three findings, as the engine would rate them."""
    ratings = {
        "a.py": {
            "confidence": "medium",
            "tokens_at_risk": 9000,
            "model": None,
            "evidence": ("`render` was matched by name only",),
        },
        "b.py": {"confidence": "high", "tokens_at_risk": 10, "model": "a-model-without-a-price"},
        "c.py": {"confidence": "high", "tokens_at_risk": 2000, "model": "mine"},
    }
    prices = {"version": 1, "models": {"mine": {"prices": {"input": 3, "write": 3.75, "read": 0.25, "output": 15}}}}
    project.write(dict.fromkeys(ratings, clock) | {"prefixlint-providers.json": prices})
    check = lint.check

    def rating(*arguments, **options):
        outcome = check(*arguments, **options)
        outcome.report.findings = [replace(found, **ratings[found.path]) for found in outcome.report.findings]
        return outcome

    monkeypatch.setattr(lint, "check", rating)


def test_text_leads_with_what_matters_and_json_keeps_its_order(project, rated):
    text = project.run("check").out
    assert re.findall(r"--> (\S+):5", text) == ["c.py", "b.py", "a.py"]
    assert "doubt: `render` was matched by name only" in text and "high confidence; 10 tokens at risk\n" in text
    findings = project.run("check", "--format", "json").json["findings"]
    assert [found["cost_per_1000_requests"] for found in findings] == [None, None, 7.0]
    results = project.run("check", "--format", "sarif").json["runs"][0]["results"]
    assert [result["properties"]["tokens_at_risk"] for result in results] == [9000, 10, 2000]


@pytest.mark.parametrize("format", ["text", "github", "gitlab", "sarif"])
def test_every_format_shows_the_stakes(project, rated, format):
    stakes = "high confidence; 2,000 tokens at risk, about $7.00 per 1,000 requests to mine"
    assert stakes in project.run("check", "--format", format).out


@pytest.mark.parametrize("key", ["min_confidence", "min-confidence"])
def test_a_finding_below_the_least_confidence_is_a_note(project, found, rated, key):
    assert len(found()) == 3 and found("--min-confidence", "high") == ["b.py:5 volatile-time", "c.py:5 volatile-time"]
    project.write({"prefixlint.toml": f'{key} = "high"'})
    assert [len(found(*options)) for options in ([], ["--all"], ["--min-confidence", "medium"])] == [2, 3, 3]


def test_the_text_ends_with_the_result_then_what_was_left_out_then_the_coverage(project, clock):
    unparsed = "export const a = 1;\nconst b = String.raw`\\x`;\nexport const c = 2;\n"
    unused = "a = 1  # prefixlint: ignore[volatile-time]\n"
    project.write({"app.py": clock, "note.py": unused, "tests/test_app.py": "", "odd.ts": unparsed})
    result, hidden, skipped, unread, coverage = project.run("check").out.splitlines()[-5:]
    assert (result, hidden) == ("1 error. Checked 3 files.", "Hid 1 note; --all lists them.")
    assert skipped.startswith("Skipped ") and unread == "Could not parse part of odd.ts:2; the rest was checked."
    assert coverage == "1 request: 1 with parts that change; see `prefixlint prompts`."
    one_line = " ".join([result, hidden, skipped, unread, coverage])
    assert project.run("check", "--format", "github").out.endswith(f"prefixlint: {one_line}\n")
