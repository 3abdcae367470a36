"""`governor check PATH`, for the authors of plugins, marketplaces, skills and MCP servers."""

import json
import sys

import pytest


def page(name, words):
    return f"---\nname: {name}\ndescription: {'word ' * words}\n---\nBody\n"


def plugin(folder, name="kit", words=200):
    return {
        f"{folder}/.claude-plugin/plugin.json": {"name": name},
        f"{folder}/skills/lint/SKILL.md": page("lint", words),
        f"{folder}/commands/go.md": page("go", 20),
        f"{folder}/agents/helper.md": page("helper", words),
        f"{folder}/CLAUDE.md": "For the plugin's own developers.\n",
    }


def catalogue(**sources):
    plugins = [{"name": name, "source": source} for name, source in sources.items()]
    return {".claude-plugin/marketplace.json": {"name": "acme", "owner": {"name": "Acme"}, "plugins": plugins}}


def enable(project, *names, **settings):
    market = {"acme": {"source": {"source": "directory", "path": "."}}}
    enabled = {f"{name}@acme": True for name in names}
    project.write({".claude/settings.json": {"extraKnownMarketplaces": market, "enabledPlugins": enabled, **settings}})


def floor(project, *options):
    return project.run("governor", "floor", "--format", "json", *options).json["floor"]["tokens"]


def check(project, *argv):
    result = project.run("governor", "check", "--format", "json", *argv)
    assert result.code in (0, 1), result.err
    return result.code, result.json


def tools(fields):
    properties = {f"field{n}": {"type": "string", "description": "What to look for."} for n in range(fields)}
    schema = {"type": "object", "properties": properties}
    return [{"name": f"tool{n}", "description": "Search.", "inputSchema": schema} for n in range(5)]


@pytest.mark.parametrize(
    ("folder", "path"), [("kit", "kit"), ("kit", "kit/.claude-plugin/plugin.json"), (".", "."), ("my kit", "my kit/")]
)
def test_a_plugin_costs_what_enabling_it_adds(project, folder, path):
    project.write({**plugin(folder), "CLAUDE.md": "The author's own.\n", ".claude/skills/own/SKILL.md": page("own", 9)})
    code, report = check(project, path)
    before = floor(project)
    project.write(catalogue(kit=f"./{folder}"))
    enable(project, "kit")
    assert (code, report["floor"]["tokens"]) == (0, floor(project) - before)
    assert [part["id"] for part in report["items"][0]["parts"]] == [
        "agent:kit:helper",
        "skill:kit:lint",
        "command:kit:go",
    ]


def test_a_plugins_server_and_hook_come_from_the_index(project, checkout):
    server = {
        "command": sys.executable,
        "args": [str(checkout / "benchmarks/floor/mcp_server.py"), "A", "--tools", "9"],
    }
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo We ship on Fridays"}]}]}}
    project.write({**plugin("kit"), "kit/.mcp.json": {"mcpServers": {"db": server}}, "kit/hooks/hooks.json": hooks})
    _, report = check(project, "kit")
    assert (report["floor"]["complete"], [each["rule"] for each in report["findings"]]) == (False, ["not-indexed"] * 2)
    assert "at least" in project.run("governor", "check", "kit").out

    project.write(catalogue(kit="./kit"))
    enable(project, "kit")
    assert project.run("governor", "index", "--yes").code == 0
    _, report = check(project, "kit")
    deferred = floor(project)
    enable(project, "kit", env={"ENABLE_TOOL_SEARCH": "false"})
    assert report["floor"] | {"tokenizer": ""} == {
        "tokens": deferred,
        "whole_tokens": floor(project),
        "complete": True,
        "tokenizer": "",
    }
    largest = report["items"][0]["parts"][0]
    assert largest["id"] == "mcp:plugin:kit:db" and largest["whole_tokens"] > 5 * largest["tokens"] > 0


def test_each_plugin_of_a_marketplace_has_the_budget_to_itself(project):
    project.write(
        {**plugin("big", "big", 300), **plugin("small", "small", 20), **catalogue(big="./big", small="./small")}
    )
    code, report = check(project, ".", "--budget", 500)
    assert (code, [(each["rule"], each["message"].split()[0]) for each in report["findings"]]) == (
        1,
        [("floor-over-budget", "plugin:big@acme")],
    )
    enable(project, "big", "small")
    assert report["floor"]["tokens"] == floor(project)
    assert check(project, ".", "--budget", report["items"][0]["tokens"])[0] == 0


@pytest.mark.parametrize("source", ["./missing", {"source": "github", "repo": "acme/kit"}])
def test_a_listed_plugin_that_cannot_be_measured_fails(project, source):
    project.write(catalogue(kit=source))
    code, report = check(project, ".")
    assert (code, [each["rule"] for each in report["findings"]]) == (1, ["unmeasured"])


def test_a_broken_manifest_is_named_by_its_own_path(project):
    project.write({**plugin("kit"), "kit/.claude-plugin/plugin.json": "{"})
    code, report = check(project, "kit")
    assert (code, [error["path"] for error in report["errors"]]) == (1, ["kit/.claude-plugin/plugin.json"])


@pytest.mark.parametrize(("client", "folder"), [("claude", ".claude"), ("gemini", ".agents")])
@pytest.mark.parametrize("path", ["skills/lint", "skills/lint/SKILL.md", "skills"])
def test_a_skill_costs_what_installing_it_adds(project, client, folder, path):
    project.write({"skills/lint/SKILL.md": page("lint", 50)})
    _, report = check(project, path, "--client", client)
    project.write({f"{folder}/skills/lint/SKILL.md": page("lint", 50)})
    assert report["floor"]["tokens"] == floor(project, "--client", client) > 50


@pytest.mark.parametrize(
    "wrap", [list, lambda t: {"tools": t}, lambda t: {"jsonrpc": "2.0", "id": 1, "result": {"tools": t}}]
)
def test_a_server_whose_schemas_quadruple_fails(project, wrap):
    project.write({"db.json": wrap(tools(5))})
    project.commit()
    code, small = check(project, "db.json", "--budget", 1000)
    project.write({"db.json": wrap(tools(20))})
    grown_code, grown = check(project, "db.json", "--budget", 1000, "--base", "HEAD")
    assert (code, grown_code, small["floor"]["tokens"]) == (0, 1, grown["floor"]["tokens"])
    assert grown["items"][0]["before"] == {key: small["floor"][key] for key in ("tokens", "whole_tokens")}
    text = project.run("governor", "check", "db.json").out
    assert f"{grown['floor']['tokens']} tokens in every request, or {grown['floor']['whole_tokens']:,} with" in text


def test_a_tool_that_the_client_drops_is_named(project):
    project.write({"db.json": [*tools(1), {"name": "odd", "inputSchema": {"type": "array"}}]})
    assert [remark["message"].partition(":")[0] for remark in check(project, "db.json")[1]["remarks"]] == [
        "Claude Code drops odd"
    ]


def test_the_first_page_of_a_servers_tools_is_not_taken_for_all(project):
    project.write({"db.json": {"tools": tools(1), "nextCursor": "5"}})
    assert check(project, "db.json")[0] == 1


def test_the_hook_judges_what_is_staged(project):
    project.write(plugin("kit", words=10))
    project.git("add", "-A")
    project.write(plugin("kit", words=300))
    assert [check(project, "kit", "--budget", 200, *options)[0] for options in ((), ("--staged",))] == [1, 0]


def test_a_build_folder_that_git_ignores_and_a_folder_outside_git(project, tmp_path):
    project.write({**plugin("dist"), **plugin(tmp_path / "loose"), ".gitignore": "dist/\n"})
    assert (
        check(project, "dist")[1]["floor"]["tokens"] == check(project, tmp_path / "loose")[1]["floor"]["tokens"] > 400
    )


@pytest.mark.parametrize(
    ("argv", "cause"),
    [
        (["nowhere"], "does not exist"),
        (["src"], "is not a plugin"),
        (["package.json"], "is not a plugin"),
        (["src/a.py"], "is not a plugin"),
        (["kit", "--personal"], "--personal"),
        (["kit", "--client", "codex"], "skills only"),
    ],
)
def test_what_cannot_be_checked_exits_2(project, argv, cause):
    project.write({**plugin("kit"), "src/a.py": "x = 1\n", "package.json": json.dumps({"tools": ["hammer"]})})
    result = project.run("governor", "check", *argv)
    assert result.code == 2 and cause in result.err
