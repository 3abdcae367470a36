import json
import os

import pytest
from floor_projects import LONG, Link, page, skills
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st
from prefixlint.governor.files.front_matter import parse_page
from prefixlint.governor.files.markdown import parse_instructions
from prefixlint.governor.settings import SETTINGS_PATH, Settings, parse_settings

BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
SKILL, LOCK = ".claude/skills/bad/SKILL.md", ".claude-code/floor.lock.json"
UNREADABLE = {
    "huge": ("CLAUDE.md", b"x" * (4 * 2**20 + 1), "larger than the limit of 4 MiB"),
    "endless front matter": (SKILL, page("a: b: c\n" * 70_000), "front matter is longer"),
    "utf-16": ("CLAUDE.md", "Hello".encode("utf-16"), "save it as UTF-8"),
    "front matter bomb": (SKILL, page(BOMB), "aliases expand"),
    "deep front matter": (SKILL, page("a: " + "[" * 200 + "]" * 200), "nested deeper"),
    "manifest bomb": ("m.yaml", f"id: m\n{BOMB}schema: *a12", "aliases expand"),
    "circular manifest": ("m.yaml", "id: m\nschema: &a [*a]", "refers to itself"),
    "deep manifest": ("m.json", "[" * 20_000 + "]" * 20_000, "nested deeper"),
    "deep YAML manifest": ("m.yaml", "[" * 20_000, "nested deeper"),
    "python tag": ("m.yaml", "!!python/object/apply:os.getcwd []", "not valid YAML"),
    "empty manifest": ("m.json", "", "not valid JSON"),
    "no id": ("m.json", {"description": "d"}, "id is missing"),
    "estimate as text": ("m.json", {"id": "m", "estimatedTokens": "many"}, "estimatedTokens must be a number"),
    "trailing comma": (".claude/settings.json", '{"model": "opus"\n,}', "line 2"),
    "refused value": (".claude/settings.json", {"skillOverrides": {"a": "sleep"}}, "skillOverrides"),
    "servers in a list": (".mcp.json", {"mcpServers": []}, "must be an object"),
    "merge conflict": (LOCK, "<<<<<<< HEAD\n{}", "not valid JSON"),
    "wrong shape": (LOCK, {"version": 1, "servers": {"db": 3}}, "not an index"),
}


@pytest.mark.parametrize("case", UNREADABLE)
def test_an_unreadable_file_is_named_and_the_rest_is_measured(repo, case):
    path, content, cause = UNREADABLE[case]
    repo.configure(manifests=["m.*"])
    repo.write(skills(1), {path: content})
    result = repo.run("check", "--format", "json")
    (error,) = result.json["errors"]
    assert (result.code, error["path"]) == (1, path)
    assert cause in error["message"]
    rule = "invalid-settings" if path == ".claude/settings.json" else "unmeasured"
    assert [finding["rule"] for finding in result.json["findings"]] == [rule]
    assert repo.items()["skill:task-000"]["tokens"] > 40
    assert repo.run("check").out.count(cause) == 1


@pytest.mark.parametrize("options", [[], ["--render"], ["--format", "json"]])
def test_floor_fails_on_an_unreadable_file_and_not_on_its_size(repo, options):
    repo.configure(tokenBudget=1)
    repo.write(skills(1))
    assert repo.run("floor", *options).code == 0
    repo.write({".mcp.json": "{"})
    result = repo.run("floor", *options)
    assert (result.code, ".mcp.json" in result.out + result.err, "task-000" in result.out) == (1, True, True)


def test_an_exclusion_that_expands_without_end_is_refused(repo):
    repo.write({"CLAUDE.md": "Hello.", ".claude/settings.json": {"claudeMdExcludes": ["{a,b}" * 40]}})
    assert repo.verdict() == (1, [("unmeasured", "warning")])


def test_ordinary_yaml_aliases_are_fine(repo):
    repo.configure(manifests=["m.yaml"])
    repo.write(
        {"m.yaml": "id: m\nschema: {a: &text {type: string}, b: *text}", SKILL: page("x: &d Hi\ndescription: *d")}
    )
    assert '"b":{"type":"string"}' in repo.rendered()
    assert "- bad: Hi\n" in repo.rendered()


def test_circles_end(repo):
    repo.write(
        {"CLAUDE.md": "@a.md @self.md", "a.md": f"@CLAUDE.md {LONG}", "self.md": Link("self.md")},
        {".claude/rules/up": Link("."), ".claude/skills/a": Link("b"), ".claude/skills/b": Link("a")},
        {".claude/agents/x.md": "y.md", ".claude/agents/y.md": "x.md"},
    )
    repo.commit()
    assert set(repo.items()) == {"file:CLAUDE.md", "file:a.md"}
    result = repo.run("check", "--base", "HEAD")
    assert (result.code, "self.md: a broken or circular symbolic link" in result.out) == (0, True)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes here")
def test_a_pipe_is_not_read(repo):
    os.mkfifo(repo.root / "CLAUDE.md")
    assert repo.tokens() == 0


def test_text_that_is_not_utf8_counts_as_the_client_reads_it(repo):
    repo.write({"CLAUDE.md": "café <|endoftext|>".encode("latin-1")})
    assert "caf\ufffd <|endoftext|>" in repo.rendered()
    assert "CLAUDE.md: not UTF-8" in repo.run("floor").out


def test_a_file_too_long_to_parse_still_counts(repo):
    repo.write({"CLAUDE.md": "- see @a.md\n" * 50_000})
    assert repo.verdict() == (1, [("floor-over-budget", "error"), ("unmeasured", "warning")])


def test_one_endless_word_is_counted(repo):
    repo.write({"CLAUDE.md": "@" + "a" * 300_000})
    assert repo.tokens() > 30_000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"tokenBudgt": 1}, "unknown key 'tokenBudgt'; the nearest known one is 'tokenBudget'"),
        ({"tokenBudget": "4000"}, "tokenBudget must be a whole number"),
        ({"tokenBudget": True}, "tokenBudget must be a whole number"),
        ('{"taxThreshold": NaN}', "taxThreshold must be a number"),
        ({"gate": "grow"}, '"budget" or "growth"'),
        ({"pinned": "skill:a"}, "pinned must be a list"),
        ({"version": 2, "later": 1}, "format version 2 is newer"),
        ('{"enforce": true,}', "not valid JSON"),
        ([], "expected an object"),
        ("\n", "is empty; write {} for the defaults"),
    ],
)
def test_bad_settings_exit_2_and_name_the_cause(repo, content, message):
    repo.write({SETTINGS_PATH: content})
    result = repo.run("check", "--governance-dry-run")
    assert result.code == 2
    assert f"{SETTINGS_PATH}: " in result.err
    assert message in result.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_as_editors_save_them(encoding):
    text = json.dumps(
        {"$schema": "x", "version": 1, "tokenBudget": 5e3, "project": "café"}, indent="\t", ensure_ascii=False
    )
    assert parse_settings(text.replace("\n", "\r\n").encode(encoding)) == Settings(token_budget=5000, project="café")


def test_a_newer_index_is_refused_by_name_and_kept(repo):
    repo.write({LOCK: {"version": 2}})
    for command in ("check", "index"):
        result = repo.run(command)
        assert (result.code, f"{LOCK}: format version 2" in result.err) == (2, True)
    assert repo.lock == {"version": 2}


PIECES = [
    "---",
    "\n",
    "  ",
    "\t",
    "a",
    ": ",
    "- ",
    "[",
    "]",
    "{",
    '"',
    "'",
    "#",
    "|",
    "@x",
    "<!--",
    "-->",
    "`",
    "\\",
    "é",
    "\x85",
    "? ",
]


@examples(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_is_parsed_without_inventing_any(text):
    assert parse_page(f"---\n{text}\n---\nthe body").body.endswith("the body")
    kept = parse_instructions(text).text
    assert len(kept) <= len(text)
    assert "<!--" in text or kept == text.strip()
