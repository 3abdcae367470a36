"""Which files are checked: git's list, staged content, packages with their own settings, files that do not parse."""

import json
import os
import shutil

import pytest

BASELINE = ".prefixlint-baseline.json"
BUG = ["app.py:5 volatile-time"]
HELPER = "from datetime import datetime\n\ndef stamp():\n    return datetime.now()\n"


def entries(project, path=BASELINE):
    return [entry["path"] for entry in json.loads((project.root / path).read_text())["findings"]]


def test_gitignore_hides_an_untracked_file_and_never_a_tracked_one(project, found, clock):
    project.write({"lib/app.py": clock})
    project.commit()
    project.write({".gitignore": "lib/\n", "lib/scratch.py": clock, "new.py": clock})
    assert found() == ["lib/app.py:5 volatile-time", "new.py:5 volatile-time"]
    assert found("lib/scratch.py") == ["lib/scratch.py:5 volatile-time"]


@pytest.mark.parametrize("place", ["global", "info"])
def test_excludes_outside_the_work_tree_hold(project, found, clock, home, place):
    file = home / ".config/git/ignore" if place == "global" else ".git/info/exclude"
    project.write({"app.py": clock, "scratch/a.py": clock, file: "scratch/\n"})
    assert found() == BUG


def test_without_git_the_folder_is_walked(project, found, clock):
    shutil.rmtree(project.root / ".git")
    project.write({"app.py": clock, "old/a.py": clock, ".gitignore": "[z-a]\nold/\n"})
    project.write({"env/pyvenv.cfg": "", "env/a.py": clock, "node_modules/a.py": clock})
    assert found() == BUG
    assert "needs a git repository" in project.run("check", "--staged").err


def test_a_project_in_an_ignored_folder_is_still_checked(project, found, clock, monkeypatch):
    project.write({".gitignore": "*\n", "mine/prefixlint.toml": "", "mine/app.py": clock})
    monkeypatch.chdir("mine")
    assert found() == BUG


def test_a_virtual_environment_that_git_does_not_ignore(project, found, clock):
    project.write({"env/pyvenv.cfg": "", "env/a.py": clock, "conda/conda-meta/x": "", "conda/a.py": clock})
    project.write({"conda-metadata/app.py": clock})
    assert found() == ["conda-metadata/app.py:5 volatile-time"]


def test_a_tracked_file_that_was_deleted_is_no_error(project, found, clock):
    project.write({"app.py": clock})
    project.commit()
    (project.root / "app.py").unlink()
    assert (found(), found("--staged")) == ([], BUG)


def test_nested_worktrees_clones_and_submodules_are_other_projects(project, found, clock):
    project.write({"app.py": clock})
    project.commit()
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", project.root.as_uri(), "vendor/sub")
    project.git("worktree", "add", "-q", ".claude/worktrees/feature")
    project.git("clone", "-q", ".", "copy")
    assert found() == found("--staged") == found("vendor/sub") == BUG
    assert "other repositories (3)" in project.run("check").out


@pytest.mark.parametrize("absence", ["sparse", "submodule"])
def test_baseline_entries_for_files_that_are_not_checked_out_are_kept(project, found, clock, absence):
    project.write({"a/app.py": clock, "b/app.py": clock})
    project.run("check", "--write-baseline")
    project.commit()
    if absence == "sparse":
        project.git("sparse-checkout", "set", "a")
    else:
        project.git("rm", "-rq", "b")
        project.git("update-index", "--add", "--cacheinfo", f"160000,{project.git('rev-parse', 'HEAD').strip()},b")
    assert "no longer has" not in project.run("check", "--write-baseline").out
    assert entries(project) == ["a/app.py", "b/app.py"]
    project.write({"a/copy.py": clock})
    assert found() == ["a/copy.py:5 volatile-time"]


def test_staged_judges_only_what_would_be_committed(project, found, clock, steady):
    project.write({"app.py": steady})
    project.git("add", "-A")
    project.write({"app.py": clock, "scratch.py": clock, "broken.py": "def f(:"})
    assert found("--staged") == []
    project.git("add", "app.py")
    project.write({"app.py": steady, "prefixlint.toml": 'ignore = ["volatile-time"]'})
    result = project.run("check", "--staged")
    assert result.code == 1 and "It is {datetime.now()}" in result.out
    project.git("add", "prefixlint.toml")
    assert found("--staged") == []


def test_staged_reads_the_staged_baseline_and_templates(project, found, clock):
    templated = clock.replace(
        'f"You are helpful. It is {datetime.now()}."', 'open("p.txt").read().format(now=datetime.now())'
    )
    project.write({"app.py": templated, "p.txt": "It is {now}."})
    project.git("add", "-A")
    assert project.run("check", "--write-baseline").code == 0
    project.write({"p.txt": "Be brief."})
    assert (len(found("--staged")), found("--no-baseline")) == (1, [])
    project.git("add", BASELINE)
    assert found("--staged") == []


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_staged_does_not_take_a_hidden_edit_for_the_staged_content(project, found, clock, steady, flag):
    project.write({"app.py": steady})
    project.commit()
    project.git("update-index", flag, "app.py")
    project.write({"app.py": clock})
    assert (found("--staged"), found()) == ([], BUG)


def test_a_hook_in_a_linked_worktree_checks_a_project_in_a_subfolder(project, found, clock, tmp_path, monkeypatch):
    project.write({"svc/prefixlint.toml": "", "svc/app.py": clock})
    project.commit()
    project.git("worktree", "add", "-q", tmp_path / "linked")
    monkeypatch.chdir(tmp_path / "linked/svc")
    monkeypatch.setenv("GIT_DIR", str(project.root / ".git/worktrees/linked"))
    assert found("--staged") == BUG


@pytest.mark.skipif(os.name == "nt" or os.geteuid() == 0, reason="needs permissions that apply")
def test_a_folder_that_git_cannot_open_is_named(project, clock):
    project.write({"secret/app.py": clock})
    (project.root / "secret").chmod(0)
    errors = project.run("check", "--format", "json").json["errors"]
    (project.root / "secret").chmod(0o700)
    assert [error["path"] for error in errors] == ["secret/"]


@pytest.mark.parametrize(
    ("name", "table"), [("svc/prefixlint.toml", ""), ("svc/pyproject.toml", "[tool.prefixlint]\n")]
)
@pytest.mark.parametrize(
    "setting", ['ignore = ["volatile-time"]', 'exclude = ["/app.py"]', 'select = ["unsorted-json"]']
)
def test_a_packages_settings_hold_for_it_alone(project, found, clock, name, table, setting):
    project.write({"app.py": clock, "svc/app.py": clock, "svc2/app.py": clock, name: table + setting})
    project.git("add", "-A")
    assert found() == found("--staged") == [*BUG, "svc2/app.py:5 volatile-time"]


def test_a_package_has_its_own_sinks_and_rules_and_flags_override_them(project, found):
    code = "import time\nimport llm\n\ndef ask(q):\n    return llm.ask(f'Be brief. It is {time.time()}.', q)\n"
    sink = 'severity = {volatile-time = "warning"}\n[[sinks]]\ncall = "llm.ask"\nsystem = [0]'
    project.write({"app.py": code, "a/b/app.py": code, "a/b/prefixlint.toml": sink, "a/prefixlint.toml": ""})
    project.write({"prefixlint.toml": 'ignore = ["volatile-time"]'})
    report = project.run("check", "--format", "json").json
    assert [(each["path"], each["severity"]) for each in report["findings"]] == [("a/b/app.py", "warning")]
    assert report["stats"]["files"] == 2
    assert found("--ignore", "volatile-time") == found("app.py") == []
    project.write({"prefixlint.toml": 'exclude = ["a/b/"]'})
    assert found() == []


def test_a_packages_bad_settings_are_named(project):
    project.write({"svc/prefixlint.toml": "exclud = []"})
    result = project.run("check")
    assert result.code == 2 and "svc/prefixlint.toml: unknown key" in result.err


@pytest.mark.parametrize("written_in", ["svc", "."])
def test_a_packages_baseline_holds_wherever_the_run_starts(project, found, clock, monkeypatch, written_in):
    project.write({"svc/prefixlint.toml": "", "svc/app.py": clock})
    monkeypatch.chdir(written_in)
    project.run("check", "--write-baseline")
    assert entries(project, f"svc/{BASELINE}") == ["app.py"]
    for start in ("svc", "."):
        monkeypatch.chdir(project.root / start)
        assert found() == []
    project.write({"app.py": clock})
    assert found() == BUG


def test_an_entry_for_a_packages_file_in_the_outer_baseline_still_holds(project, found, clock):
    project.write({"svc/app.py": clock})
    project.run("check", "--write-baseline")
    project.write({"svc/prefixlint.toml": ""})
    assert found() == []


def test_a_flow_from_one_package_into_another_is_found_once(project, found, clock):
    app = clock.replace("from datetime import datetime", "from common.times import stamp")
    project.write({"common/times.py": HELPER, "common/__init__.py": "", "common/prefixlint.toml": ""})
    project.write({"svc/app.py": app.replace("datetime.now()", "stamp()"), "svc/prefixlint.toml": ""})
    assert found() == ["svc/app.py:5 volatile-time"]
    assert project.run("check", "--write-baseline").code == 0
    assert entries(project) == ["svc/app.py"]


TEMPLATES = {
    "template/app.py": "from {{ cookiecutter.slug }}.core import main\n",
    "widget.js": "const limit = <%= limit %>;\n<% if (debug) { %>\nlog()\n<% } %>\n",
    "page.js": "var user = {{ user|safe }};\nvar a = {% if x %}1{% endif %};\n",
    "legacy.py": "def f(:\n",
}


def test_files_that_never_parsed_stop_failing_after_the_day_one_steps(project, clock, steady):
    project.write({**TEMPLATES, "app.py": steady})
    assert "--write-baseline" in project.run("init", "--no-hooks", "--no-workflow").out
    assert project.run("check", "--write-baseline").code == 0
    project.commit()
    project.write({name: f"\n{text}" for name, text in TEMPLATES.items()})
    result = project.run("check")
    assert result.code == 0 and "that cannot be read" in result.out
    assert "template/app.py" in project.run("check", "--no-baseline").out

    project.write({"app.py": steady + "def broken(:\n"})
    for options in ([], ["--write-baseline"], []):
        result = project.run("check", "--format", "json", *options)
        assert (result.code, [error["path"] for error in result.json["errors"]]) == (1, ["app.py"])


def test_an_accepted_unreadable_file_does_not_stop_pruning(project, clock, steady):
    project.write({"app.py": clock, "legacy.py": "def f(:\n"})
    project.run("check", "--write-baseline")
    project.write({"app.py": steady})
    project.run("check", "--write-baseline")
    assert entries(project) == ["legacy.py"]


def test_lfs_pointers_and_project_templates_are_counted(project, found, clock):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"
    project.write({"big.py": pointer, "big.ipynb": pointer})
    project.write({"{{cookiecutter.slug}}/a.py": TEMPLATES["template/app.py"], "{{cookiecutter.slug}}/b.py": clock})
    assert found() == ["{{cookiecutter.slug}}/b.py:5 volatile-time"]
    assert "Git LFS pointers (2), project templates (1)" in project.run("check").out
