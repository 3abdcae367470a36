import pytest
from floor_projects import GUIDE, LONG, PROJECTS, SERVER, server, settings, skills, start_hooks

DB = {".mcp.json": {"mcpServers": {"db": server("DB")}}, **SERVER}


def changes(repo, ref):
    return {change["id"]: change["change"] for change in repo.report("--base", ref)["base"]["changes"]}


def test_a_branch_is_compared_item_by_item_from_where_it_left(repo):
    repo.write(skills(2), {"CLAUDE.md": LONG})
    repo.configure(pinned=["skill:a"])
    repo.commit()
    before = repo.tokens()
    repo.git("branch", "topic")
    repo.write({".claude/rules/later.md": GUIDE})
    repo.commit()
    repo.git("switch", "-q", "topic")
    repo.git("rm", "-rq", ".claude/skills/task-000")
    repo.write({"CLAUDE.md": GUIDE, ".claude/commands/ship.md": LONG})
    repo.configure(tokenBudget=5000, pinned=["skill:a", "skill:b"])
    status = repo.git("status", "--porcelain")
    assert changes(repo, "main") == {"file:CLAUDE.md": "changed", "command:ship": "added", "skill:task-000": "removed"}
    base = repo.report("--base", "main")["base"]
    assert (base["floor"]["tokens"], base["delta"]) == (before, repo.tokens() - before)
    text = repo.run("check", "--base", "main").out
    assert "The budget is raised from 4,000 to 5,000." in text
    assert "New pin: skill:b" in text
    assert repo.git("status", "--porcelain") == status


@pytest.mark.parametrize("name", ["linked-skill-folders", "plugin-layouts", "monorepo-package", "user-level"])
@pytest.mark.parametrize("folder", [".", "nested/root"])
def test_a_commit_reads_like_its_work_tree(repo, name, folder):
    project = PROJECTS[name]
    project.build(repo.root / folder, repo.home)
    repo.write({f"{folder}/.claude-code/governance.json": {}, ".gitignore": "*.local.*\n"})
    repo.commit()
    report = repo.report("--base", "HEAD", "--start", f"{folder}/{project.start}", *["--personal"] * project.personal)
    assert (report["base"]["changes"], report["base"]["delta"]) == ([], 0)
    assert report["floor"]["tokens"] > 500


def test_skills_in_a_submodule_are_not_new_on_every_branch(repo, tmp_path):
    repo.write(skills(2, folder="."))
    repo.commit()
    repo.git("clone", "-q", ".", str(tmp_path / "library"))
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(tmp_path / "library"), ".claude/skills")
    repo.commit()
    assert len(repo.items()) == 2
    assert changes(repo, "HEAD") == {}


@pytest.mark.parametrize(
    ("text", "expected"), [(GUIDE, (0, "note")), (GUIDE[:-300], (0, "note")), (GUIDE + "One more rule.", (1, "error"))]
)
def test_the_growth_gate_fails_only_the_change_that_raises_the_floor(repo, text, expected):
    repo.write({"CLAUDE.md": GUIDE})
    repo.configure(gate="growth", tokenBudget=100)
    repo.commit()
    repo.write({"CLAUDE.md": text})
    assert repo.verdict() == (expected[0], [("floor-over-budget", expected[1])])


def test_growth_under_the_budget_passes_and_a_first_commit_is_all_growth(repo):
    repo.write({"CLAUDE.md": GUIDE})
    repo.configure(gate="growth")
    assert repo.verdict() == (0, [])
    repo.configure(gate="growth", tokenBudget=100)
    assert repo.verdict() == (1, [("floor-over-budget", "error")])


def test_indexing_what_was_already_there_is_no_growth(repo):
    repo.write(DB)
    repo.configure(gate="growth", tokenBudget=1)
    repo.commit()
    repo.run("index", "--yes")
    assert repo.verdict() == (0, [("floor-over-budget", "note")])


@pytest.mark.parametrize(
    "files", [DB, settings(enabledPlugins={"kit@acme": True}), settings(hooks=start_hooks("date"))]
)
def test_what_is_new_cannot_pass_by_skipping_the_index(repo, files):
    repo.commit()
    repo.write(files)
    assert repo.verdict() == (0, [("not-indexed", "note")])
    assert repo.verdict("--base", "HEAD") == (1, [("not-indexed", "error")])
    repo.commit()
    assert repo.verdict("--base", "HEAD") == (0, [("not-indexed", "note")])


def test_nor_by_waking_or_by_deleting_the_index(repo):
    repo.write(DB, settings(disabledMcpjsonServers=["db"]))
    repo.commit()
    assert repo.verdict("--base", "HEAD") == (0, [])
    repo.write(settings())
    assert repo.verdict("--base", "HEAD") == (1, [("not-indexed", "error")])
    repo.run("index", "--yes")
    assert repo.verdict("--base", "HEAD") == (0, [])
    repo.commit()
    repo.git("rm", "-q", ".claude-code/floor.lock.json")
    assert repo.verdict("--base", "HEAD") == (1, [("not-indexed", "error")])


def test_a_change_that_mends_the_settings_passes(repo):
    repo.configure(tokenBudgt=1)
    repo.commit()
    repo.configure(tokenBudget=1)
    assert repo.verdict("--base", "HEAD") == (0, [])


@pytest.mark.parametrize("ref", ["nowhere", "--output=x"])
def test_an_unknown_base_is_named(repo, ref):
    repo.commit()
    result = repo.run("check", f"--base={ref}")
    assert result.code == 2
    assert repr(ref) in result.err
