"""`governor history` agrees with `governor floor` at every commit."""

import shutil

import pytest
from prefixlint.governor.history import timeline


def skill(words):
    return f"---\ndescription: {'word ' * words}\n---\n"


def history(project, *options):
    result = project.run("governor", "history", "--format", "json", *options)
    assert result.code == 0, result.err
    return result.json


def floor(project, *options):
    return project.run("governor", "floor", "--format", "json", *options).json["floor"]["tokens"]


@pytest.mark.parametrize("options", [(), ("--client", "codex"), ("--start", "web")])
def test_every_kind_of_change(project, options):
    root = project.root
    steps = [
        lambda: project.write({"web/app.py": "", "AGENTS.md": "Be brief.\n"}),
        lambda: project.write({"web/app.py": "x = 1\n", "docs/a b.md": "Unused " * 20}),
        lambda: project.write({"CLAUDE.md": "See @docs/later.md and @docs/a\\ b.md\n"}),
        lambda: project.write({"docs/later.md": "An import that was missing.\n"}),
        lambda: project.write({"docs/a b.md": "Shorter.\n", "web/AGENTS.md": "Web.\n", "web/CLAUDE.md": "Web.\n"}),
        lambda: project.write({".claude/skills/a/SKILL.md": skill(10), ".agents/skills/a/SKILL.md": skill(10)}),
        lambda: project.write({".claude/skills/b/SKILL.md": skill(30), ".claude/rules/deep/er/r.md": "A rule.\n"}),
        lambda: project.write({".claude/settings.json": {"skillOverrides": {"a": "off"}}}),
        lambda: project.git("mv", ".claude/skills/b", ".claude/skills/a-longer-name"),
        lambda: ((root / "CLAUDE.md").unlink(), (root / "CLAUDE.md").symlink_to("AGENTS.md")),
        lambda: (root / "AGENTS.md").chmod(0o755),
        lambda: project.write({"AGENTS.md": "Be very, very brief.\n"}),
        lambda: project.write({"tools/t.json": {"id": "t", "schema": {"type": "object"}}}),
        lambda: project.write({".claude-code/governance.json": {"manifests": ["tools/*.json"]}}),
        lambda: (shutil.rmtree(root / ".claude"), project.write({".claude": "now a file\n"})),
        lambda: ((root / ".claude").unlink(), project.write({".claude/rules/r.md": "Back again.\n"})),
    ]
    expected, last = [], 0
    for step in steps:
        step()
        project.commit()
        if (tokens := floor(project, *options)) != last:
            expected.append((project.git("rev-parse", "HEAD").strip(), tokens, tokens - last))
        last = tokens
    project.write({"CLAUDE.md": "Not committed.\n"})
    found = [(commit["commit"], commit["tokens"], commit["delta"]) for commit in history(project, *options)["commits"]]
    assert found == expected and len(found) >= 3


def test_a_commit_that_touches_nothing_loaded_is_not_measured(project, monkeypatch):
    project.write({"CLAUDE.md": "Be brief.\n", "src/a.py": ""})
    for number in range(6):
        project.commit()
        project.write({f"src/m{number}.py": "", "src/a.py": str(number)})
    measured = []
    monkeypatch.setattr(timeline, "_measure", lambda *at, real=timeline._measure: measured.append(1) or real(*at))
    assert (history(project)["walked"]["count"], len(measured)) == (6, 2)


@pytest.fixture
def grown(project):
    project.write({"CLAUDE.md": "Be brief.\n"})
    project.commit("start")
    project.git("switch", "-qc", "topic")
    project.write({".claude/skills/a/SKILL.md": skill(50)})
    project.commit("add a skill")
    project.git("switch", "-q", "main")
    project.commit("nothing")
    project.git("merge", "-q", "--no-ff", "-m", "merge \x1b[31mthe skill", "topic")
    return project


def test_a_merge_is_the_commit_that_moved_it(grown):
    (move,) = history(grown, "-n", 2)["commits"]
    assert move["items"] == [{"id": "skill:a", "delta": move["delta"]}]
    text = grown.run("governor", "history").out
    assert f"from 0 to {floor(grown)} tokens over 3 commits" in text and f"skill:a +{move['delta']}" in text
    assert "█" in text and "merge \\x1b[31mthe skill" in text


def test_a_shallow_clone_does_not_blame_its_oldest_commit(grown, tmp_path, monkeypatch):
    grown.git("clone", "-q", "--depth=2", grown.root.as_uri(), tmp_path / "shallow")
    monkeypatch.chdir(tmp_path / "shallow")
    report = history(grown)
    assert (len(report["commits"]), report["walked"]["shallow"]) == (1, True)


def test_a_package_of_a_monorepo(project):
    project.write({"api/.claude-code/governance.json": {}, "api/CLAUDE.md": "Be brief.\n"})
    project.commit()
    project.write({"CLAUDE.md": "Not the package's.\n"})
    project.commit()
    assert [commit["tokens"] for commit in history(project, "--start", "api")["commits"]] == [
        floor(project, "--start", "api")
    ]


def test_a_submodule_is_measured_at_its_recorded_commit(project, tmp_path):
    project.git("init", "-q", tmp_path / "rules")
    (tmp_path / "rules/r.md").write_text("A rule.\n")
    for command in (("add", "."), ("commit", "-qm", "rule")):
        project.git("-C", tmp_path / "rules", *command)
    project.commit()
    project.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", tmp_path / "rules", ".claude/rules")
    project.commit()
    assert [commit["tokens"] for commit in history(project)["commits"]] == [floor(project)]


@pytest.mark.parametrize("argv", [(), ("nowhere",), ("-n", "0"), ("--since", "lately")])
def test_bad_input(project, argv):
    assert project.run("governor", "history", *argv).code == 2
