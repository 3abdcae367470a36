"""The floor against counts that `benchmarks/floor/compare.py --record` took from the real client."""

import json
import shutil

import pytest
from floor_projects import HERE, PROJECTS, Link, Project
from prefixlint.governor.floor.claude import facts as client

from prefixlint.core.tokens import count

RECORDED = json.loads((HERE / "recorded.json").read_text())
STATIC = ["agents-md-behind-a-link", "agents-md-imported", "linked-skill-folders", "odd-front-matter", "odd-imports"]
# Far inside the 5% that is promised, so that one lost import shows. These have parts that are only estimated.
ESTIMATED = {"hooks", "lower-listing-cap"}


def test_the_recording_is_of_the_client_that_we_model():
    assert RECORDED["client"] == client.VERSION
    assert RECORDED["tokens"].keys() == PROJECTS.keys()


@pytest.mark.parametrize("name", PROJECTS)
def test_the_floor_is_the_clients_with_tool_search_on_and_off(repo, name):
    project, truths = PROJECTS[name], RECORDED["tokens"][name]
    options = ["--start", project.start, *["--personal"] * project.personal]
    project.build(repo.root, repo.home)
    assert repo.run("index", "--yes", *options).code == (name == "invalid-settings")
    measured = {"on": repo.tokens(*options)}
    Project(start=project.start).build(repo.root, repo.home, tool_search=False)
    measured["off"] = repo.tokens(*options)
    assert measured == pytest.approx(truths, **({"rel": 0.05} if name in ESTIMATED else {"abs": 12}))


@pytest.mark.parametrize("name", STATIC)
def test_another_folder_crlf_a_bom_and_links_as_text_give_the_same_floor(repo, tmp_path, name):
    PROJECTS[name].build(repo.root, repo.home)
    repo.commit()
    clone = tmp_path / "a longer päth" / "clone"
    repo.git("clone", "-q", "-c", "core.symlinks=false", "-c", "core.autocrlf=true", ".", str(clone))
    links = {clone / path for path, content in PROJECTS[name].files.items() if isinstance(content, Link)}
    assert not any(link.is_symlink() for link in links)
    for file in set(clone.rglob("*.md")) - links:
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes())
    assert repo.items("--start", clone) == repo.items()
    assert repo.rendered("--start", clone) == repo.rendered()


def test_a_line_that_merely_names_a_file_is_no_link(repo):
    repo.write({"CLAUDE.md": "AGENTS.md\n", "AGENTS.md": "the real text"})
    assert "the real text" not in repo.rendered()


def test_the_rendered_text_is_what_was_counted(repo):
    PROJECTS["monorepo-package"].build(repo.root, repo.home)
    assert count(repo.rendered()) == repo.tokens() > 1000


def test_the_working_folder_is_the_start_folder(repo, monkeypatch):
    PROJECTS["monorepo-package"].build(repo.root, repo.home)
    named = repo.items("--start", "web/app")
    monkeypatch.chdir("web/app")
    assert repo.items() == named
    assert "file:web/app/inside.md" in named
    assert "file:api/CLAUDE.md" not in named


@pytest.mark.parametrize("in_checkout", [True, False])
def test_the_example_fails_on_its_dormant_agent(repo, in_checkout):
    example = HERE.parents[1] / "examples" / "governor"
    if not in_checkout:
        example = shutil.copytree(example, repo.root, dirs_exist_ok=True)
    assert repo.verdict("--start", example) == (1, [("dormant-over-budget", "error"), ("stale-usage", "note")])
    assert "agent:infra" in repo.findings[0]["message"]
