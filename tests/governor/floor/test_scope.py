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


@pytest.mark.parametrize("place", ["worktree", "subfolder"])
def test_what_is_personal_comes_from_the_main_checkout_and_wins(repo, tmp_path, place):
    """As Claude Code 2.1.358 was seen to do."""
    repo.write(skills(3))
    repo.commit()
    start = tmp_path.resolve() / "tree" if place == "worktree" else repo.root / "sub"
    if place == "worktree":
        repo.git("worktree", "add", "-q", "--detach", str(start))
    slug = "".join(letter if letter.isalnum() else "-" for letter in str(repo.root))
    folders = {"main": repo.root, "other": start}
    projects = {folder.as_posix(): {"mcpServers": {name: server("DB")}} for name, folder in folders.items()}
    repo.write(
        {".claude/settings.local.json": {"skillOverrides": {"task-000": "off", "task-001": "on"}}},
        {f"{start}/.claude/settings.local.json": {"skillOverrides": {"task-001": "off", "task-002": "off"}}},
        {"~/.claude/.claude.json": {"projects": projects}, f"~/.claude/projects/{slug}/memory/MEMORY.md": "A fact."},
    )
    items = repo.items("--personal", "--start", start)
    assert {name for name, item in items.items() if item["status"] != "asleep"} == {
        "skill:task-001",
        "mcp:main",
        f"file:~/.claude/projects/{slug}/memory/MEMORY.md",
    }
    assert {item["status"] for item in repo.items("--start", start).values()} == {"unknown"}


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
