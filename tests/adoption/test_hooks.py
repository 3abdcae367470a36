import select
import socket

import pytest


@pytest.mark.installs
@pytest.mark.parametrize("runner", ["pre-commit", "prek"])
def test_both_hooks_install_and_guard_real_commits(project, upstream, tool, monkeypatch, clock, steady, runner):
    def commit():
        project.git("add", "-A")
        return tool("git", "commit", "-m", "change")

    assert project.run("init", "--repo", upstream, "--rev", "v1").code == 0
    project.git("add", "-A")
    installed = tool(runner, "install", "--install-hooks")
    assert installed.returncode == 0, installed.stdout

    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")

        project.write({"app.py": clock})
        blocked = commit()
        assert blocked.returncode == 1 and "volatile-time" in blocked.stdout
        project.git("rm", "-q", "--cached", "app.py")
        assert tool("git", "commit", "-m", "an untracked file blocks nothing").returncode == 0
        project.write({"app.py": steady, "CLAUDE.md": "Keep answers short. " * 2000})
        dry_run = commit()
        assert dry_run.returncode == 0 and "floor-over-budget" in dry_run.stdout
        assert "estimates" not in dry_run.stdout

        project.write({"app.py": clock})
        assert "volatile-time" in tool(runner, "run", "--all-files").stdout
        assert tool("git", "commit", "--allow-empty", "-m", "an unstaged edit blocks nothing").returncode == 0
        project.write({"app.py": steady})

        # Each commit below only deletes a file.
        (project.root / ".claude-code/governance.json").unlink()
        blocked = commit()
        assert blocked.returncode == 1 and "floor-over-budget" in blocked.stdout
        (project.root / "CLAUDE.md").unlink()
        assert commit().returncode == 0

        project.write({"app.py": clock})
        project.run("check", "--write-baseline")
        assert commit().returncode == 0
        (project.root / ".prefixlint-baseline.json").unlink()
        blocked = commit()
        assert blocked.returncode == 1 and "volatile-time" in blocked.stdout

        assert select.select([proxy], [], [], 0)[0] == [], "a hook tried the network"


def test_a_blocked_commit_is_told_its_own_line_and_the_two_ways_forward(project, steady):
    app = steady.replace("from datetime import datetime", "from times import stamp")
    project.write(
        {"app.py": app, "times.py": "import time\n\ndef stamp():\n    return f'The time is {time.time()}.'\n"}
    )
    project.commit()
    project.write({"app.py": app.replace("    return", "    instructions += stamp()\n    return")})
    project.git("add", "-A")
    result = project.run("check", "--staged")
    assert result.code == 1 and "--> app.py:6" in result.out and "Checked" not in result.out
    *_, blocked, fix, ignore = result.out.splitlines()
    assert blocked == "This commit is blocked by 1 error." and "prefixlint explain volatile-time" in fix

    assert "end app.py:6 with" in ignore
    comment = ignore[ignore.index("#") :]
    project.write({"app.py": app.replace("    return", f"    instructions += stamp()  {comment}\n    return")})
    assert "The staged version of app.py was checked" in project.run("check", "--staged").out
    project.git("add", "-A")
    assert project.run("check", "--staged").code == 0


def test_this_repository_passes_its_own_hooks(project, checkout, monkeypatch):
    monkeypatch.chdir(checkout)
    lint = project.run("check", "--format", "json")
    assert (lint.code, lint.json["findings"]) == (0, [])
    assert lint.json["stats"]["files"] > 100
    assert project.run("governor", "check").code == 0
