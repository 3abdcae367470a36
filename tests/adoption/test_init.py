import json
from types import SimpleNamespace

import pytest
import yaml

CONFIG = ".pre-commit-config.yaml"
WORKFLOW = ".github/workflows/prefixlint.yml"
SETTINGS = ".claude-code/governance.json"
OTHER = "- repo: meta\n  hooks:\n  - id: identity\n"


def files_of(project):
    paths = (path for path in project.root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(project.root).as_posix(): path.read_bytes() for path in paths}


def hook_ids(project):
    return [hook["id"] for repo in yaml.safe_load(files_of(project)[CONFIG])["repos"] for hook in repo["hooks"]]


def test_a_first_run_proposes_a_budget_and_a_second_changes_nothing(project, clock, monkeypatch):
    project.write({"src/app.py": clock, "CLAUDE.md": "Keep answers short. " * 2000})
    floor = project.run("governor", "floor", "--format", "json").json["floor"]["tokens"]
    monkeypatch.chdir("src")
    result = project.run("init")
    assert result.code == 0
    assert f"{floor:,} tokens" in result.out and "1 finding" in result.out and "--write-baseline" in result.out
    written = files_of(project)
    assert written.keys() == {"src/app.py", "CLAUDE.md", "prefixlint.toml", CONFIG, WORKFLOW, SETTINGS}
    settings = json.loads(written[SETTINGS])
    assert settings["enforce"] is False and 0 <= settings["tokenBudget"] - 1.25 * floor < 100
    assert project.run("governor", "check", "--format", "json").json["findings"] == []
    assert project.run("init").out.count("kept") == 4
    assert files_of(project) == written


def test_the_hooks_run_as_written(project, clock, tool):
    project.write({"app.py": clock})
    project.run("init")
    project.git("add", "-A")
    run = tool("pre-commit", "run")
    assert run.returncode == 1 and "volatile-time" in run.stdout and "Dry run" in run.stdout


def test_what_exists_is_kept(project):
    project.write(
        {
            "pyproject.toml": '[tool.prefixlint]\nignore = ["volatile-time"]\n',
            SETTINGS: {"tokenBudget": 7},
            ".github/workflows/ci.yaml": "steps:\n  - run: prefixlint check\n",
            "prek.toml": "repos = []\n",
        }
    )
    before = files_of(project)
    result = project.run("init")
    assert (result.code, files_of(project)) == (0, before)
    assert "id: prefixlint-governor" in result.out


@pytest.mark.parametrize(
    "config",
    [
        f"repos:\n{OTHER}",
        f"# ours\nrepos:\n{OTHER}    # why\n\n# theirs\nci:\n  skip: [identity]",
        f"\ufeff---\nrepos:  # café 😀\n{OTHER}".replace("\n", "\r\n"),
        "repos:\n    -   repo: meta\n        hooks: [{id: identity}]  # why\nfail_fast: true\n",
        f"repos:\n{OTHER}    exclude: |\n      (?x)^(\n        a\n      )$\nfail_fast: true\n",
        f"repos:\n{OTHER}    args: [\n      a,\n    ]\n",
        f"default_stages: &stages [manual]\nrepos:\n{OTHER}    stages: *stages\nfail_fast: true\n",
    ],
)
def test_a_configuration_only_gains_lines(project, config):
    project.write({CONFIG: config.encode()})
    project.run("init")
    assert hook_ids(project) == ["identity", "prefixlint", "prefixlint-governor"]
    after = files_of(project)[CONFIG].decode()
    remaining = iter(after.splitlines())
    assert all(line in remaining for line in config.splitlines())
    assert after.count("\r\n") == (after.count("\n") if "\r" in config else 0)


@pytest.mark.parametrize(
    "config",
    [
        "",
        "# soon\n",
        "repos: []  # soon\nfail_fast: true\n",
        "repos:\n",
        "repos:\n- repo: local\n  hooks:\n  - id: prefixlint\n",
    ],
)
def test_only_the_missing_hooks_are_added(project, config):
    project.write({CONFIG: config})
    project.run("init")
    assert hook_ids(project) == ["prefixlint", "prefixlint-governor"]


def test_a_layout_that_cannot_be_added_to_is_left_with_the_entry_to_paste(project):
    config = b"{repos: [{repo: meta, hooks: [{id: identity}]}]}"
    project.write({CONFIG: config})
    assert "id: prefixlint-governor" in project.run("init").out
    assert files_of(project)[CONFIG] == config


@pytest.mark.parametrize(
    ("name", "content"),
    [(CONFIG, "repos: [\n"), (CONFIG, "- a list"), (CONFIG, "repos:".encode("utf-16")), (SETTINGS, "{")],
)
def test_a_broken_file_is_named_and_nothing_is_written(project, name, content):
    project.write({name: content})
    result = project.run("init")
    assert (result.code, list(files_of(project))) == (2, [name])
    assert name in result.err


def test_a_git_install_is_named_by_its_commit_without_credentials(project, monkeypatch):
    commit = "1" * 40
    record = {"url": "https://me:secret@github.com/OWNER/NAME.git", "vcs_info": {"vcs": "git", "commit_id": commit}}
    installed = SimpleNamespace(read_text=lambda name: json.dumps(record))
    monkeypatch.setattr("importlib.metadata.distributions", lambda name: [installed])
    assert "Replace" not in project.run("init").out
    (repo,) = yaml.safe_load(files_of(project)[CONFIG])["repos"]
    assert (repo["repo"], repo["rev"]) == ("https://github.com/OWNER/NAME.git", commit)
    assert f"uses: OWNER/NAME@{commit}".encode() in files_of(project)[WORKFLOW]


def test_hooks_and_workflow_are_optional(project):
    project.run("init", "--no-hooks", "--no-workflow")
    assert files_of(project).keys() == {"prefixlint.toml", SETTINGS}


REPO = ("--repo", "https://github.com/acme/prefixlint", "--rev", "v1")


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_a_later_repo_replaces_the_placeholders_and_keeps_every_edit(project, newline):
    def edited(files):
        return {name: (b"# ours\n" + files[name]).replace(b"\n", newline) for name in (CONFIG, WORKFLOW)}

    project.run("init", *REPO)
    expected = edited(files_of(project))
    for name in expected:
        (project.root / name).unlink()
    project.run("init")
    project.write(edited(files_of(project)))
    assert "Replace OWNER/prefixlint@REF" in project.run("init").out
    out = project.run("init", *REPO).out
    assert out.count("updated") == 2 and "Replace" not in out and "not applied" not in out
    assert {name: files_of(project)[name] for name in expected} == expected
    again = project.run("init", *REPO).out
    assert again.count("kept") == 4 and "not applied" not in again


def test_a_repo_that_would_overwrite_a_choice_is_reported_with_the_edit_to_make(project):
    project.run("init", *REPO[:3], "v10")
    before = files_of(project)
    out = project.run("init", *REPO).out
    assert files_of(project) == before
    assert out.count("--repo was not applied") == 2 and "rev: v1\n" in out and "`uses: acme/prefixlint@v1`" in out


@pytest.mark.parametrize("edit", [b"check --staged --all", b"check --staged # why"])
def test_edited_hooks_are_kept_and_a_repo_off_github_keeps_the_reminder(project, edit):
    project.run("init")
    project.write({CONFIG: files_of(project)[CONFIG].replace(b"check --staged", edit, 1)})
    before = files_of(project)
    out = project.run("init", "--repo", "https://git.example.invalid/prefixlint", "--rev", "v1").out
    assert files_of(project) == before
    assert out.count("--repo was not applied") == 2 and "Replace OWNER/prefixlint@REF" in out


def test_a_repo_with_nothing_to_apply_it_to_is_refused(project):
    assert (project.run("init", *REPO, "--no-hooks", "--no-workflow").code, files_of(project)) == (2, {})
