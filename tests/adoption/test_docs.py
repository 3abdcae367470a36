"""The manual against the product: its commands, links, settings and shown output."""

import json
import os
import re
import shlex
import shutil
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from prefixlint import cli
from prefixlint.cli import governor

ROOT = Path(__file__).parents[2]
PAGES = {
    path.relative_to(ROOT).as_posix(): MarkdownIt().enable("table").parse(path.read_text("utf-8"))
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
}
NAMES = [[name] for name in cli.COMMANDS] + [["governor", name] for name in governor.COMMANDS]


def blocks(language):
    return {
        f"{page}:{token.map[0] + 1}": token.content
        for page, tokens in PAGES.items()
        for token in tokens
        if token.type == "fence" and token.info == language
    }


def inline(page, kind):
    return [child for token in PAGES[page] for child in token.children or [] if child.type == kind]


def commands(script):
    lines = (line.partition(" > ")[0] for line in script.splitlines() if line.startswith("prefixlint "))
    return [shlex.split(line, comments=True)[1:] for line in lines]


SCRIPTS = {place: script for place, script in blocks("sh").items() if commands(script)}
# A block that sets a variable points at a server of the reader's, so it is only parsed.
RUNNABLE = [place for place, script in SCRIPTS.items() if "export " not in script]

SENDS_A_JSON = """
import os, urllib.request
urllib.request.urlopen(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", open("a.json", "rb").read()).read()
"""


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def request(time, *turns):
    system = {"type": "text", "text": "Be brief. " * 600 + f"It is {time}.", "cache_control": {"type": "ephemeral"}}
    messages = [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(turns)]
    return {"model": "claude-sonnet-4-5", "system": [system], "messages": messages}


def reply(number, *content):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 5000, "output_tokens": 5}
    return {"id": f"m{number}", "model": "claude-sonnet-4-5", "content": content, "usage": usage}


@pytest.fixture
def reader(project, home, clock, provider, monkeypatch):
    """A project with every file that the manual names, and an agent that was last used 45 days ago."""
    shutil.copytree(ROOT / "examples/governor", project.root, dirs_exist_ok=True)
    pair = request("10:00:00", "q1"), request("10:00:07", "q1", "a1", "q2")
    project.write({"agent/prompts.py": clock, "a.json": pair[0], "b.json": pair[1], "requests.jsonl": lines(pair)})
    project.write({"responses.jsonl": lines({"response": reply(n), "metadata": {"team": "a"}} for n in range(2))})
    project.write({"tests/cassettes/calls.jsonl": lines({"request": pair[0], "response": reply(n)} for n in range(2))})
    project.write({"agent.py": SENDS_A_JSON})
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    project.commit()
    use = {"type": "tool_use", "id": "t", "name": "Agent", "input": {"subagent_type": "infra"}}
    rows = (
        {
            "type": "assistant",
            "sessionId": f"s{days}",
            "cwd": str(project.root),
            "timestamp": (datetime.now(UTC) - timedelta(days)).isoformat(),
            "message": reply(days, *[use] * (days == 45)),
        }
        for days in range(45, -1, -1)
    )
    project.write({home / ".claude/projects/slug/s.jsonl": lines(rows)})
    return project


def test_the_manual_shows_every_command_of_the_top_level():
    assert {argv[0] for place in RUNNABLE for argv in commands(SCRIPTS[place])} == set(cli.COMMANDS)


@pytest.mark.parametrize("place", RUNNABLE)
def test_a_block_of_commands_runs(reader, place):
    for argv in commands(SCRIPTS[place]):
        result = reader.run(*argv)
        has_findings = re.search(r"^(error|warning)\[|^::error |\"ruleId\"", result.out, re.M)
        assert result.out and result.code in ((0, 1) if has_findings else (0,)), (argv, result)


@pytest.mark.parametrize("page", PAGES)
def test_every_command_in_the_text_parses(project, monkeypatch, page):
    for name in NAMES:
        monkeypatch.setattr(".".join(["prefixlint.cli", *name, "run"]), lambda args: 0, raising=False)
    spans = [code.content.removeprefix("prefixlint ") for code in inline(page, "code_inline")]
    # `governor index [ID...]` is a synopsis, and a bare name is no whole command.
    shown = [shlex.split(span) for span in spans if re.fullmatch(rf"({'|'.join(cli.COMMANDS)}) [^\[.]+", span)]
    shown += [argv for place, script in SCRIPTS.items() if place.startswith(f"{page}:") for argv in commands(script)]
    for argv in shown:
        result = project.run(*argv, *["--help"] * (argv in NAMES))
        assert result.code == 0, (argv, result.err)


def anchors(page):
    tokens = PAGES[page]
    titles = (tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def resolves(page, link):
    target = ((ROOT / page).parent / unquote(link.path) if link.path else ROOT / page).resolve()
    return target.exists() and (not link.fragment or link.fragment in anchors(target.relative_to(ROOT).as_posix()))


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_resolve(page):
    links = [urlsplit(link.attrs["href"]) for link in inline(page, "link_open")]
    assert [link.geturl() for link in links if not link.scheme and not resolves(page, link)] == []


@pytest.mark.parametrize("place", blocks("toml"))
def test_shown_settings_are_accepted(project, place):
    project.write({"prefixlint.toml": blocks("toml")[place], "app.py": ""})
    result = project.run("check")
    assert result.code == 0, result.err


@pytest.mark.parametrize(
    ("page", "index", "example", "argv"),
    [
        ("README.md", 0, "support_bot", ["check"]),
        ("README.md", 1, "support_bot", ["prompts"]),
        ("README.md", 2, "governor", ["governor", "check"]),
        ("docs/prompts.md", 0, "support_bot", ["prompts"]),
        ("docs/governor.md", 0, "governor", ["governor", "check"]),
    ],
)
def test_shown_output_is_what_the_example_prints(project, page, index, example, argv):
    shutil.copytree(ROOT / "examples" / example, project.root, dirs_exist_ok=True)
    shown = [text for place, text in blocks("text").items() if place.startswith(f"{page}:")][index]
    pattern = "(?:.*\n)+".join(map(re.escape, re.split(r"^\.\.\.\n", shown, flags=re.M)))
    result = project.run(*argv)
    assert result.code == ("check" in argv) and re.match(pattern, result.out), result.out
