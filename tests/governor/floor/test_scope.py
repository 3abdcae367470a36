"""The default scope is what every clone has."""

import pytest
from floor_projects import SERVER, Link, page, server, settings, skills, start_hooks

PRIVATE = page("name: x\ndescription: PRIVATE_TEXT", "PRIVATE_TEXT")


@pytest.mark.parametrize(
    "files",
    [
        {"CLAUDE.md": "@../outside/SKILL.md"},
        {"CLAUDE.md": "@~/notes.md"},
        {"CLAUDE.md": "@docs/SKILL.md", "docs": Link("../outside")},
        {"CLAUDE.md": "@docs/SKILL.md", "docs": "../outside"},
        {"CLAUDE.md": Link("../outside/SKILL.md")},
        {"CLAUDE.md": "@.env", ".env": PRIVATE, ".gitignore": ".env\n"},
        {"CLAUDE.md": "@.git/private", ".git/private": PRIVATE},
        {"CLAUDE.local.md": PRIVATE},
        {"../CLAUDE.md": PRIVATE},
        {".claude/rules": Link("../../outside")},
        {".claude/skills/x": Link("../../../outside")},
        {".claude/skills/x/SKILL.md": PRIVATE, ".gitignore": ".claude/skills/\n"},
        {".claude/agents/x.md": Link("../../../outside/SKILL.md")},
        {
            ".claude-code/governance.json": {"manifests": ["../outside/*.json", "link.json"]},
            "link.json": Link("../outside/m.json"),
        },
    ],
)
def test_what_is_not_in_the_repository_is_never_printed(repo, files):
    repo.write(
        {"../outside/SKILL.md": PRIVATE, "../outside/m.json": {"id": "PRIVATE_TEXT"}, "~/notes.md": PRIVATE}, files
    )
    repo.commit()
    for command in (["floor", "--render"], ["check", "--all", "--base", "HEAD"], ["check", "--format", "json"]):
        result = repo.run(*command)
        assert result.code == 0
        assert "PRIVATE_TEXT" not in result.out + result.err
    approved = {"projects": {repo.root.as_posix(): {"hasClaudeMdExternalIncludesApproved": True}}}
    repo.write({"~/.claude/.claude.json": approved})
    assert "PRIVATE_TEXT" in repo.rendered("--personal")


def test_what_is_left_out_is_said(repo):
    repo.write(
        {"CLAUDE.md": "@~/notes.md", ".gitignore": "mine.md\n", ".claude/rules/mine.md": PRIVATE},
        {".claude/rules/ours.md": "Hi."},
    )
    text = repo.run("floor").out
    assert "CLAUDE.md: an import that leaves the repository is not counted" in text
    assert ".claude/rules/mine.md: not counted, as git ignores it" in text


def test_a_tracked_file_counts_though_a_pattern_ignores_it(repo):
    repo.write({"CLAUDE.md": "Hello.", ".gitignore": "CLAUDE.md\n"})
    repo.git("add", "-f", "CLAUDE.md")
    assert list(repo.items()) == ["file:CLAUDE.md"]


def test_local_settings_and_the_environment_move_only_the_personal_floor(repo, monkeypatch):
    repo.write(skills(1), SERVER, {".mcp.json": {"mcpServers": {"db": server("DB", "--tools", "3")}}})
    repo.run("index", "--yes")
    shared = repo.items()
    repo.write({".claude/settings.local.json": {"skillOverrides": {"task-000": "off"}}})
    monkeypatch.setenv("ENABLE_TOOL_SEARCH", "false")
    personal = repo.items("--personal")
    assert repo.items() == shared
    assert personal["skill:task-000"]["status"] == "asleep"
    assert personal["mcp:db"]["tokens"] > shared["mcp:db"]["tokens"] + 500


def test_a_local_setting_wakes_a_skill_but_not_a_server(repo):
    repo.write(
        skills(1),
        settings(skillOverrides={"task-000": "off"}, disabledMcpjsonServers=["db"]),
        {".mcp.json": {"mcpServers": {"db": server("DB")}}},
        {".claude/settings.local.json": {"skillOverrides": {"task-000": "on"}, "disabledMcpjsonServers": []}},
    )
    assert {name: item["status"] for name, item in repo.items("--personal").items()} == {
        "skill:task-000": "unknown",
        "mcp:db": "asleep",
    }


def test_auto_memory_is_personal_and_cut_at_200_lines(repo):
    slug = "".join(letter if letter.isalnum() else "-" for letter in str(repo.root))
    repo.write({f"~/.claude/projects/{slug}/memory/MEMORY.md": "".join(f"fact {n}\n" for n in range(300))})
    text = repo.rendered("--personal")
    assert ("> fact 199\n" in text, "fact 200" in text, repo.tokens()) == (True, False, 0)


def test_our_own_hooks_are_no_items_and_other_local_ones_are(repo):
    repo.write({".claude/settings.local.json": {"hooks": start_hooks("bash scripts/context.sh")}})
    assert repo.run("install").code == 0
    assert list(repo.items("--personal")) == ["hook:context"]


@pytest.mark.parametrize(
    ("matcher", "starts"),
    [("startup|resume", True), ("sta.*", True), ("start", False), ("compact", False), ("(", False)],
)
def test_a_hook_counts_when_its_matcher_takes_startup(repo, matcher, starts):
    repo.write(settings(hooks={"SessionStart": [{**start_hooks("date")["SessionStart"][0], "matcher": matcher}]}))
    assert ("hook:date" in repo.items()) == starts
