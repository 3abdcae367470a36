"""No command leaves the local settings where `git add -A` would commit them."""

import pytest

LOCAL = ".claude/settings.local.json"


def is_committable(repo):
    assert repo.local.exists()
    return LOCAL in repo.project.git("add", "-A", "--dry-run")


@pytest.mark.parametrize(
    "commands", [["install"], ["apply"], ["sleep agent:infra"], ["sleep --team skill:deploy", "wake skill:deploy"]]
)
def test_each_command_that_writes_the_file_excludes_it_once(repo, me, idle_agent, commands):
    repo.add_skill("deploy")
    repo.configure(tokenBudget=100)
    repo.write({".git/info/exclude": "*.mine"})
    for command in commands * 2:
        result = me.run(*command.split())
        assert (result.code, result.err) == (0, "")
    assert not is_committable(repo)
    assert (repo.root / ".git/info/exclude").read_text() == f"*.mine\n**/{LOCAL}\n"


def test_a_package_in_a_linked_worktree(repo, me, monkeypatch, tmp_path):
    repo.write({"pkg [a]/.claude-code/governance.json": {}})
    repo.commit()
    repo.project.git("worktree", "add", "-q", str(tmp_path / "other"))
    monkeypatch.chdir(tmp_path / "other/pkg [a]")
    assert ".git/info/exclude" in me.run("install").out
    assert (tmp_path / "other/pkg [a]" / LOCAL).exists()
    assert repo.project.git("-C", str(tmp_path / "other"), "status", "--porcelain") == ""


def test_a_file_that_git_ignores_already_needs_no_line(repo, me):
    repo.write({".gitignore": "*.local.json\n", ".git/info/exclude": ""})
    assert "exclude" not in me.run("install").out
    assert (repo.root / ".git/info/exclude").read_text() == ""


@pytest.mark.parametrize("command", ["install", "apply", "sleep agent:infra"])
@pytest.mark.parametrize("files", [{LOCAL: {}}, {".gitignore": f"!{LOCAL}\n"}], ids=["tracked", "included"])
def test_a_file_that_cannot_be_excluded_gets_a_warning(repo, me, idle_agent, files, command):
    repo.configure(tokenBudget=100)
    repo.write(files)
    repo.commit()
    result = me.run(*command.split())
    assert is_committable(repo) and "git would commit it" in result.err and "exclude" not in result.out
    assert ("git rm --cached" in result.err) == (LOCAL in files)
