"""The gate never passes on what it did not measure, and its reports hold no secret."""

import json

import pytest
from floor_projects import GUIDE, LONG, SERVER, Link, server, settings, skills

LOCK = ".claude-code/floor.lock.json"
OVER, UNMEASURED = ("floor-over-budget", "error"), ("unmeasured", "warning")


def add_submodule(repo, files, path):
    library = repo.root.parent / "library"
    repo.write({f"../library/{name}": content for name, content in files.items()})
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        repo.git("-C", str(library), *command)
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), path)
    repo.commit()


@pytest.mark.parametrize(
    ("path", "files", "is_read"),
    [
        (".claude/skills", {}, True),
        (".claude", {}, True),
        (".agents/skills/one", {".codex/config.toml": ""}, True),
        ("vendor/kit", {".claude/skills/one": Link("../../vendor/kit/task-000")}, True),
        ("vendor/kit", {"CLAUDE.md": "@vendor/kit/task-000/SKILL.md"}, True),
        ("vendor/kit", {"CLAUDE.md": LONG}, False),
    ],
)
def test_an_empty_submodule_fails_where_a_client_reads_it(repo, path, files, is_read):
    repo.write(files)
    add_submodule(repo, skills(2, folder="."), path)
    assert repo.verdict() == (0, [])
    repo.git("submodule", "deinit", "-f", path)
    assert repo.verdict() == ((1, [UNMEASURED]) if is_read else (0, []))
    assert all(finding["path"] == path and "submodule update" in finding["message"] for finding in repo.findings)


def test_a_marketplace_in_an_empty_submodule_fails(repo):
    catalogue = {"name": "acme", "plugins": [{"name": "kit", "source": "./kit"}]}
    market = {"acme": {"source": {"source": "directory", "path": "./market"}}}
    repo.write(settings(extraKnownMarketplaces=market, enabledPlugins={"kit@acme": True}))
    add_submodule(repo, {".claude-plugin/marketplace.json": catalogue, **skills(2, folder="kit/skills")}, "market")
    assert (repo.verdict(), repo.tokens() > 100) == ((0, []), True)
    repo.git("submodule", "deinit", "-f", "market")
    assert repo.verdict() == (1, [UNMEASURED, ("not-indexed", "note")])


def test_a_submodule_that_moves_to_a_larger_commit_is_growth(repo):
    repo.configure(gate="growth", tokenBudget=10)
    add_submodule(repo, skills(1, folder="."), ".claude/skills")
    assert repo.verdict()[0] == 0
    repo.write(skills(3))
    for command in (["add", "."], ["commit", "-qm", "More"]):
        repo.git("-C", ".claude/skills", *command)
    assert repo.verdict() == (1, [OVER])


def test_index_keeps_both_sides_of_a_conflict_that_it_cannot_measure(repo):
    repo.commit()
    for branch in ("a", "b"):
        repo.git("switch", "-qc", branch, "main")
        repo.write(SERVER, {".mcp.json": {"mcpServers": {branch: server(branch, "--tools-from", "count")}}})
        repo.write({"count": str(ord(branch) - 95), ".gitignore": "count\n"})
        repo.run("index", "--yes")
        repo.commit()
    with pytest.raises(Exception, match="merge"):
        repo.git("merge", "a")
    repo.write({".mcp.json": {"mcpServers": {name: server(name, "--tools-from", "count") for name in "ab"}}})
    (repo.root / "count").unlink()
    assert UNMEASURED in repo.verdict()[1]
    assert repo.run("index", "--yes").code == 1
    assert {name: len(entry["tools"]) for name, entry in repo.lock["servers"].items()} == {"a": 3, "b": 4}
    assert repo.verdict() == (0, [])


def test_index_does_not_replace_a_ruined_lock_with_a_partial_one(repo):
    repo.write(SERVER, {".mcp.json": {"mcpServers": {"db": server("DB", "--fault", "die")}}, LOCK: '{"servers": '})
    assert "is left as it is" in repo.run("index", "--yes").err
    assert repo.verdict()[0] == 1
    repo.write({".mcp.json": {"mcpServers": {"db": server("DB")}}})
    assert (repo.run("index", "--yes").code, repo.verdict()) == (0, (0, []))


@pytest.mark.parametrize(
    ("variables", "text", "expected"),
    [
        ({"CI": "true"}, GUIDE + LONG, 1),
        ({"CI": "true"}, GUIDE, 1),
        ({"TF_BUILD": "True"}, GUIDE + LONG, 1),
        ({"CI": "true", "CI_MERGE_REQUEST_DIFF_BASE_SHA": "1" * 40}, GUIDE + LONG, 1),
        ({"CI": "true", "CI_MERGE_REQUEST_DIFF_BASE_SHA": "main"}, GUIDE + LONG, 1),
        ({"CI": "true", "CI_MERGE_REQUEST_DIFF_BASE_SHA": "main"}, GUIDE, 0),
        ({"CI": "true", "GITHUB_BASE_REF": "main"}, GUIDE, 0),
        ({"CI": "false"}, GUIDE + LONG, 0),
    ],
    ids=lambda value: str(len(value)) if isinstance(value, str) else None,
)
def test_in_ci_the_growth_gate_takes_the_jobs_base_or_else_the_budget(repo, monkeypatch, variables, text, expected):
    repo.write({"CLAUDE.md": GUIDE})
    repo.configure(gate="growth", tokenBudget=100)
    repo.commit()
    repo.git("update-ref", "refs/remotes/origin/main", "main")
    repo.git("switch", "-qc", "topic")
    repo.write({"CLAUDE.md": text, "README": "x"})
    repo.commit()
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    result = repo.run("check")
    assert result.code == expected
    assert ("Pass --base REF" in result.out) == (expected == 1 and "main" not in variables.values())


@pytest.mark.parametrize("options", [[], ["--staged"], ["--base", "main"]])
def test_a_merge_from_main_is_no_growth_but_an_edit_made_during_it_is(repo, options):
    repo.configure(gate="growth", tokenBudget=100)
    repo.commit()
    repo.git("branch", "topic")
    repo.write({"CLAUDE.md": GUIDE})
    repo.commit()
    repo.git("switch", "-q", "topic")
    repo.write({"README": "x"})
    repo.commit()
    repo.git("merge", "-q", "--no-commit", "main")
    assert repo.verdict(*options) == (0, [("floor-over-budget", "note")])
    repo.write({"CLAUDE.md": GUIDE + LONG})
    repo.git("add", "-A")
    assert repo.verdict(*options) == (1, [OVER])


def test_a_shallow_clone_that_cannot_find_the_fork_says_so(repo, tmp_path):
    repo.commit()
    repo.git("branch", "topic")
    repo.commit("On main")
    repo.git("switch", "-q", "topic")
    repo.commit("On the branch")
    repo.git("clone", "-q", "--depth=1", "--no-single-branch", repo.root.as_uri(), str(tmp_path / "ci"))
    assert "may hide growth" in repo.run("check", "--start", tmp_path / "ci", "--base", "origin/main").out
    assert "may hide growth" not in repo.run("check", "--base", "main").out


def test_the_hook_judges_only_what_is_staged(repo):
    repo.configure(tokenBudget=200)
    repo.write({"CLAUDE.md": "Hi.\n"})
    repo.commit()
    repo.write({"CLAUDE.md": GUIDE}, skills(9))
    assert (repo.verdict("--staged"), repo.verdict()[0]) == ((0, []), 1)
    repo.git("add", "CLAUDE.md")
    repo.write({"CLAUDE.md": "Hi.\n"})
    repo.configure(tokenBudget=9000)
    assert (repo.verdict("--staged"), repo.verdict()) == ((1, [OVER]), (0, []))


TOOL = {"name": "t", "description": LONG, "inputSchema": {"type": "object"}}


@pytest.mark.parametrize("document", [{"jsonrpc": "2.0", "id": 1, "result": {"tools": [TOOL]}}, {"tools": [TOOL]}])
def test_a_saved_list_of_tools_is_counted_whole(repo, document):
    repo.configure(manifests=["db.json"])
    repo.write({"db.json": document})
    assert LONG in repo.rendered()
    assert list(repo.items()) == ["manifest:db"]


@pytest.mark.parametrize(
    ("document", "is_manifest"),
    [
        ({"name": "app", "version": "1.0.0", "description": "A package.json"}, False),
        ({"id": "a", "functions": [TOOL]}, False),
        ({"id": "a", "schema": "v1", "paths": {"/a": TOOL}}, False),
        ({"jsonrpc": "2.0", "id": 1, "error": {"code": -1, "message": "no"}}, False),
        ({"id": "a", "description": "Small.", "version": "1.0.0"}, True),
        ({"name": "a", "tools": [TOOL], "changelog": LONG}, True),
    ],
)
def test_a_file_that_is_no_manifest_is_refused(repo, document, is_manifest):
    repo.configure(manifests=["m.json"])
    repo.write({"m.json": document})
    assert (UNMEASURED not in repo.verdict()[1]) == is_manifest


ODD_SERVER = """
import json, sys
version, odd = sys.argv[1], json.loads(sys.argv[2])
for call in map(json.loads, sys.stdin):
    hello = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}
    tools = {"tools": [{"name": "good", "inputSchema": {"type": "object"}}, {"name": "odd", **odd}]}
    result = hello if call["method"] == "initialize" else tools
    if "id" in call:
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": result}), flush=True)
"""


@pytest.mark.parametrize(
    ("version", "odd", "kept"),
    [
        ("2024-10-07", {}, True),
        ("2025-06-18", {"outputSchema": {"type": "array"}}, True),
        ("2025-06-18", {"inputSchema": {"type": "object", "properties": {"a": True}}}, True),
        ("2025-06-18", {"inputSchema": {"anyOf": [{"type": "object"}]}}, False),
        ("2025-06-18", {"inputSchema": {"type": "object", "properties": {"a b[]": {}}}}, False),
        ("2025-06-18", {"_meta": {"ui": {"visibility": ["app"]}}}, False),
    ],
)
def test_one_odd_tool_is_kept_or_dropped_as_the_client_does(repo, version, odd, kept):
    arguments = ["s.py", version, json.dumps({"inputSchema": {"type": "object"}, **odd})]
    repo.write({"s.py": ODD_SERVER, ".mcp.json": {"mcpServers": {"s": {"command": "python3", "args": arguments}}}})
    assert repo.run("index", "--yes").code == 0
    assert list(repo.lock["servers"]["s"]["tools"]) == ["good", "odd"][: 1 + kept]


@pytest.mark.parametrize(
    ("values", "is_valid"),
    [
        ({"statusLine": "echo hi"}, False),
        ({"statusLine": {"type": "command", "command": "echo hi"}}, True),
        ({"alwaysThinkingEnabled": "true"}, False),
        ({"model": None}, False),
        ({"cleanupPeriodDays": 0}, False),
        ({"permissions": {"additionalDirectories": ".."}}, False),
        ({"permissions": {"defaultMode": "manual", "allow": [1]}}, True),
        ({"hooks": {"PreToolUse": [{"command": "x"}]}}, False),
        ({"hooks": {"Stop": {}}, "theme": 7, "unknown": 1, "env": {"A": 1}}, True),
    ],
)
def test_one_wrong_value_voids_the_settings_where_the_real_client_does(repo, values, is_valid):
    repo.write(skills(1), settings(skillOverrides={"task-000": "off"}, **values))
    assert repo.verdict() == ((0, []) if is_valid else (1, [("invalid-settings", "error")]))
    assert (repo.tokens() == 0) == is_valid


def test_a_changed_limit_on_descriptions_needs_a_new_index(repo):
    repo.write(SERVER, {".mcp.json": {"mcpServers": {"big": server("BIG")}}})
    repo.run("index", "--yes")
    repo.configure(tokenBudget=99_000)
    repo.write(settings(env={"CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH": "500"}))
    assert repo.verdict() == (1, [UNMEASURED])


def test_a_worktree_inside_its_checkout_counts_each_file_once(repo):
    repo.write({"CLAUDE.md": GUIDE, ".claude/rules/a.md": LONG, ".gitignore": "trees\n*.local.md\n"})
    repo.commit()
    repo.write({"CLAUDE.local.md": "Mine."})
    repo.git("worktree", "add", "-q", "trees/a")
    names = [item["name"].rpartition("/")[2] for item in repo.items("--personal", "--start", "trees/a").values()]
    assert sorted(names) == ["CLAUDE.local.md", "CLAUDE.md", "a.md"]


@pytest.mark.parametrize("output", ["github", "gitlab", "sarif", "json", "text"])
def test_live_drift_prints_no_url_and_nothing_that_a_server_said(repo, website, monkeypatch, output):
    monkeypatch.setenv("DATABASE_URL", "postgres://app:s3cret@db/prod")
    chatty = {"command": "python3", "args": ["-c", "import os, sys; sys.exit(os.environ['DATABASE_URL'])"]}
    remote = {"type": "sse", "url": website.url + "/sse?token=${DATABASE_URL}"}
    repo.write({".mcp.json": {"mcpServers": {"db": chatty, "web": remote}}})
    result = repo.run("drift", "--live", "--yes", "--format", output)
    assert (result.code, "mcp:db could not be measured" in result.out, "HTTP 404" in result.out) == (1, True, True)
    assert "s3cret" not in result.out + result.err
    assert output == "text" or website.url not in result.out + result.err
