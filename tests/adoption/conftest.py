import os
import shutil
import subprocess
import sysconfig

import pytest


@pytest.fixture
def upstream(checkout, tmp_path):
    """A repository that holds the work tree's product, committed or not."""
    upstream = tmp_path / "upstream"
    for name in ("prefixlint", "checks", "governor"):
        shutil.copytree(checkout / name, upstream / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "action.yml", ".pre-commit-hooks.yaml"):
        shutil.copy(checkout / name, upstream)
    for command in ("init -q", "add -A", "commit -q -m release", "tag v1"):
        subprocess.run(["git", *command.split()], cwd=upstream, check=True)
    return upstream


@pytest.fixture
def tool(monkeypatch):
    """Run a program of this environment, or skip the test where there is none."""
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)

    def tool(name, *arguments):
        if not shutil.which(name):
            pytest.skip(f"{name} is not installed")
        command = [name, *map(str, arguments)]
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")

    return tool
