"""The other clients' floors, against counts that `benchmarks/floor/compare_clients.py --record` took from them."""

import json

import pytest
from client_projects import CLIENTS, PROJECTS, guide, servers, skills
from floor_projects import GUIDE, HERE, LONG, Link, page, settings
from prefixlint.governor.floor.clients import CLIENTS as MODELS
from prefixlint.governor.settings import CLIENT_NAMES

from prefixlint.core.tokens import count

RECORDED = json.loads((HERE / "recorded_clients.json").read_text())


def table(repo, *argv):
    return {(row["client"], row["folder"]): row for row in repo.report(*argv)["clients"]}


def test_the_recording_is_of_the_clients_that_we_model():
    assert RECORDED["clients"] == {client: MODELS[client].version for client in CLIENTS}
    assert RECORDED["tokens"].keys() == PROJECTS.keys()
    assert tuple(MODELS) == CLIENT_NAMES


@pytest.mark.parametrize("name", PROJECTS)
def test_each_floor_is_the_real_clients(repo, name):
    project = PROJECTS[name]
    options = ["--start", project.start, *["--personal"] * project.personal]
    project.build(repo.root, repo.home)
    assert repo.run("index", "--yes", *options).code == 0
    rows = table(repo, *options)
    measured = {client: rows[client, project.start]["tokens"] for client in CLIENTS}
    # Well inside the 3% that is promised, so that one lost item shows.
    assert measured == pytest.approx(RECORDED["tokens"][name], rel=0.01, abs=20)


@pytest.mark.parametrize("client", ["claude", "copilot"])
def test_counting_by_line_gives_the_count_of_the_whole_text(repo, client):
    repo.write({"CLAUDE.md": "a  \n\n \t\n    b:\n\t- c.\n\n\n```\n \xa0d\n\x1ce \n's\n123\n456\n" + GUIDE})
    report = repo.report("--client", client, "--render")
    assert count(report["rendered"]) == report["floor"]["tokens"]


def test_a_folders_row_is_the_floor_of_a_client_that_starts_there(repo):
    PROJECTS["every-kind"].build(repo.root, repo.home)
    repo.write({"web/docs/AGENTS.md": LONG, "api/docs/CLAUDE.md": LONG})
    rows = table(repo)
    assert {folder for _, folder in rows} == {".", "api", "api/docs", "web", "web/app", "web/docs"}
    for (client, folder), row in rows.items():
        if folder.endswith("docs") or folder == "web/app":
            assert repo.tokens("--client", client, "--start", folder) == row["tokens"], (client, folder)


def test_folders_that_nobody_starts_in_have_no_row(repo):
    hidden = (".agents/skills/a", "node_modules/a", "built", "other", "other/deep")
    repo.write({f"{folder}/AGENTS.md": LONG for folder in (*hidden, "web")})
    repo.write({".gitignore": "built\n", "other/.claude-code/governance.json": {}, "api/.github/workflows/a.yml": ""})
    repo.commit()
    assert {folder for _, folder in table(repo)} == {".", "web"}


def test_a_name_that_the_settings_choose_gives_a_folder_its_row(repo):
    repo.write({".codex/config.toml": 'project_doc_fallback_filenames = ["TEAM.md"]', "web/TEAM.md": GUIDE})
    assert table(repo)["codex", "web"]["tokens"] > count(GUIDE)


@pytest.mark.parametrize(
    ("client", "path", "text"),
    [
        ("gemini", "GEMINI.md", guide(1, 200)),
        ("copilot", ".github/copilot-instructions.md", guide(1, 200)),
        ("cursor", ".cursor/rules/all.mdc", page("globs: *.ts\nalwaysApply: true", guide(1, 200))),
        ("codex", "AGENTS.override.md", guide(1, 200)),
        ("opencode", ".opencode/agents/a.md", page(f"description: {LONG * 80}")),
    ],
    ids=lambda value: value[:12],
)
def test_a_client_with_files_of_its_own_is_gated(repo, client, path, text):
    repo.write({path: text})
    assert repo.verdict() == (1, [("floor-over-budget", "error")])
    assert repo.findings[0]["path"] == path
    assert MODELS[client].title in repo.findings[0]["message"]
    assert {name for (name, _), row in table(repo).items() if row["gated"]} == {"claude", client}
    assert repo.tokens() == 0
    repo.configure(clients=["claude"])
    assert repo.verdict() == (0, [("floor-over-budget", "note")])


def test_a_client_that_only_shares_files_is_listed_until_it_is_named(repo):
    repo.write({"CLAUDE.md": LONG, "AGENTS.md": guide(1, 200)})
    assert repo.verdict() == (0, [("floor-over-budget", "note")])
    assert repo.verdict("--client", "codex") == (1, [("floor-over-budget", "error")])
    assert list(repo.items("--client", "codex")) == ["file:AGENTS.md"]
    repo.configure(clients=["claude", "opencode"])
    assert repo.verdict() == (1, [("floor-over-budget", "error")])


def test_cursor_is_counted_from_its_rules_and_marked_unverified(repo):
    rules = {"all": "alwaysApply: true", "asked": "description: Billing", "scoped": "description: Web\nglobs: *.ts"}
    repo.write({f".cursor/rules/{name}.mdc": page(fields, f"BODY-{name}") for name, fields in rules.items()})
    text = repo.rendered("--client", "cursor")
    assert [word for word in ("BODY-all", "Billing", "BODY-asked", "Web") if word in text] == ["BODY-all", "Billing"]
    assert repo.report("--client", "cursor")["floor"]["verified"] is False
    assert "unverified" in repo.run("floor").out


def test_a_server_that_all_clients_declare_is_started_once(repo):
    repo.write(servers(db=["DB", "--rotate", "starts"]))
    assert not any(table(repo)[client, "."]["complete"] for client in ("claude", *CLIENTS))
    repo.run("index", "--yes")
    assert (repo.root / "starts").read_text() == "."
    assert all(row["complete"] for row in table(repo).values())
    assert repo.verdict() == (0, [])


def test_one_name_for_two_servers_is_measured_twice_and_a_change_is_noticed(repo):
    repo.write(servers(db=["DB"]))
    repo.run("index", "--yes")
    small = repo.tokens("--client", "gemini")
    repo.write({".gemini/settings.json": servers(db=["DB", "--tools", "9"])[".gemini/settings.json"]})
    assert repo.verdict() == (1, [("unmeasured", "warning")])
    repo.run("index", "--yes")
    assert repo.tokens("--client", "gemini") > small + 1500 > repo.tokens("--client", "opencode") + 1000


def test_instructions_that_opencode_downloads_come_from_the_index(repo, website):
    website.pages["/rules.md"] = GUIDE
    repo.write({"opencode.json": {"instructions": [f"{website.url}/rules.md?key=hunter22"]}})
    assert (repo.verdict(), website.hits) == ((0, [("not-indexed", "note")]), 0)
    assert repo.run("index", "--yes").code == 0
    assert repo.tokens("--client", "opencode") > count(GUIDE)
    assert "hunter22" not in repo.lock_text + repo.run("check", "--client", "opencode", "--format", "json").out


def test_a_sleeping_skill_is_still_sent_by_other_clients_until_their_switch_is_set(repo):
    repo.write(skills(1, folder=".claude/skills"), settings(skillOverrides={"task-000": "off"}))
    sent = repo.report()["still_sent"]
    assert [(each["client"], each["id"]) for each in sent] == [
        ("opencode", "skill:task-000"),
        ("copilot", "skill:task-000"),
    ]
    assert "OpenCode still sends skill:task-000, so nothing is saved for that client" in repo.run("floor").out
    assert "`permission.skill.task-000`" in sent[0]["switch"]
    repo.write({"opencode.json": {"permission": {"skill": {"task-000": "deny"}}}})
    assert [each["client"] for each in repo.report()["still_sent"]] == ["copilot"]


def test_no_saving_by_sleep_is_claimed_for_another_client(repo):
    repo.write(skills(1, folder=".claude/skills"))
    repo.record_usage({"skill:task-000": 60})
    repo.configure(tokenBudget=10)
    assert repo.verdict("--client", "copilot") == (1, [("dormant-over-budget", "error")])
    assert "disable-model-invocation" in repo.findings[0]["help"]
    repo.write(settings(skillOverrides={"task-000": "off"}), {".github/copilot-instructions.md": ""})
    assert repo.verdict() == (1, [("dormant-over-budget", "error")])
    assert "apply" not in repo.run("check", "--client", "copilot").out


@pytest.mark.parametrize(
    ("path", "text"),
    [(".codex/config.toml", "a = 1\nb ="), (".gemini/settings.json", '{"a": 1\n,}'), ("opencode.json", "{\n,,}")],
)
def test_settings_that_a_client_cannot_parse_fail_on_their_line(repo, path, text):
    repo.write({path: text + "\n"})
    assert repo.verdict() == (1, [("invalid-settings", "error")])
    assert (repo.findings[0]["path"], repo.findings[0]["line"]) == (path, 2)


@pytest.mark.parametrize("client", CLIENT_NAMES[1:])
def test_no_client_reads_outside_the_repository(repo, client):
    private = page("name: x\ndescription: PRIVATE_TEXT\nalwaysApply: true", "PRIVATE_TEXT")
    imports = "@../outside/SKILL.md @link.md @~/notes.md @ignored.md"
    repo.write(
        {"../outside/SKILL.md": private, "~/notes.md": private, "ignored.md": private, ".gitignore": "ignored.md\n"},
        {"AGENTS.md": imports, "GEMINI.md": imports, "link.md": Link("../outside/SKILL.md")},
        {".agents/skills/x": Link("../../../outside"), ".cursor/rules": Link("../../outside")},
        {"opencode.json": {"instructions": ["../outside/*.md", "~/notes.md", "*.md"], "skills": {"paths": [".."]}}},
    )
    assert "PRIVATE_TEXT" not in repo.rendered("--client", client)


def test_imports_that_multiply_without_end_are_refused(repo):
    repo.write({"GEMINI.md": "@a.md " * 30}, {f"{a}.md": f"@{b}.md " * 30 for a, b in zip("abcd", "bcde", strict=True)})
    repo.write({"e.md": "x"})
    assert ("unmeasured", "warning") in repo.verdict()[1]
