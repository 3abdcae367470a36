"""Limits for items and folders, growth in any folder, and findings that lead with the change."""

import json

import pytest
from client_projects import guide
from floor_projects import GUIDE, LONG, page, prose, skills

OVER, OWN, DORMANT = "floor-over-budget", "item-over-budget", "dormant-over-budget"


def test_each_matching_item_is_held_to_the_most_exact_entry(repo):
    repo.write(skills(3, 90), {"CLAUDE.md": GUIDE})
    repo.configure(budgets={"skill:*": 60, "skill:task-001": 900, "skill:task-00[2]": 900, "file:*": 2000})
    assert repo.verdict() == (1, [(OWN, "error")])
    assert repo.findings[0]["path"] == ".claude/skills/task-000/SKILL.md"
    assert 'raise "skill:*"' in repo.findings[0]["help"]


@pytest.mark.parametrize("key", ["web/app", "web/*", "./web/app/", "web\\app"])
def test_a_folder_is_held_to_its_entry_with_all_that_it_inherits(repo, key):
    repo.write({"CLAUDE.md": GUIDE, "web/app/CLAUDE.md": guide(1), "api/CLAUDE.md": guide(2)})
    tokens = repo.tokens("--start", "web/app")
    repo.configure(budgets={key: tokens})
    assert repo.verdict() == (0, [])
    repo.configure(budgets={key: tokens - 1})
    assert repo.verdict() == (1, [(OWN, "error")])
    assert "Claude Code in web/app" in repo.findings[0]["message"]


def test_a_start_folders_entry_replaces_the_shared_budget(repo):
    repo.write({"web/CLAUDE.md": GUIDE})
    repo.configure(tokenBudget=100)
    assert (repo.verdict()[0], repo.verdict("--start", "web")[0]) == (0, 1)
    repo.configure(tokenBudget=100, budgets={"web": 2000})
    assert repo.verdict("--start", "web") == (0, [])


def test_an_entry_that_matches_nothing_and_a_loosened_one_are_shown(repo):
    repo.write({"CLAUDE.md": LONG, "GEMINI.md": "Hi."})
    repo.configure(budgets={"file:CLAUDE.md": 500})
    repo.commit()
    repo.configure(budgets={"file:CLAUDE.md": 900, "skil:*": 1}, clients=["claude"])
    text = repo.run("check", "--base", "HEAD").out
    for told in (
        "'skil:*' matches nothing",
        "file:CLAUDE.md is raised from 500 to 900",
        "no longer enforced for gemini",
    ):
        assert told in text


@pytest.mark.parametrize("values", [{"clients": ["codx"]}, {"clients": []}, {"budgets": {"a": "1"}}, {"budgets": []}])
def test_bad_values_exit_2(repo, values):
    repo.configure(**values)
    result = repo.run("check")
    assert (result.code, f"{next(iter(values))} must be" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"gate": "growth", "clients": ["opencode"]}, (1, "error")),
        ({"gate": "growth"}, (0, "note")),
        ({"clients": ["opencode"]}, (0, "note")),
    ],
)
def test_growth_in_a_nested_file_is_seen(repo, values, expected):
    repo.write({"CLAUDE.md": LONG, "web/AGENTS.md": GUIDE, "web/app/AGENTS.md": "Hi."})
    repo.configure(**values)
    repo.commit()
    repo.write({"web/AGENTS.md": GUIDE + guide(1, 200)})
    assert repo.verdict("--base", "HEAD") == (expected[0], [(OVER, expected[1])])
    assert (repo.findings[0]["path"], repo.findings[0]["line"]) == ("web/AGENTS.md", 33)
    base = repo.report("--base", "HEAD")["base"]
    assert (base["delta"], [change["id"] for change in base["changes"]]) == (0, ["file:web/AGENTS.md"])
    assert base["largest_delta"] > 5000
    assert repo.run("check", "--base", "HEAD").out.startswith(f"Since HEAD: +{base['largest_delta']:,} tokens for ")


def test_a_large_nested_folder_does_not_fail_growth_that_fits_at_the_root(repo):
    repo.write({"CLAUDE.md": LONG, "web/CLAUDE.md": guide(1, 200)})
    repo.configure(gate="growth")
    repo.commit()
    repo.write({"CLAUDE.md": GUIDE})
    assert repo.verdict() == (0, [])


def test_a_folder_that_loses_its_instructions_shows_the_saving(repo):
    repo.write({"web/CLAUDE.md": GUIDE})
    repo.commit()
    repo.git("rm", "-q", "web/CLAUDE.md")
    assert [(c["id"], c["change"]) for c in repo.report("--base", "HEAD")["base"]["changes"]] == [
        ("file:web/CLAUDE.md", "removed")
    ]


@pytest.mark.parametrize("options", [["--base", "HEAD"], []])
@pytest.mark.parametrize(("words", "rules"), [(40, [DORMANT]), (2000, [OVER, DORMANT])])
def test_findings_sit_on_what_the_change_added_and_dormant_items_come_second(repo, options, words, rules):
    repo.write(skills(30), {"CLAUDE.md": GUIDE})
    repo.record_usage({f"skill:task-{n:03}": 60 for n in range(30)})
    repo.configure(tokenBudget=repo.tokens() + 10, clients=["claude"])
    repo.commit()
    repo.write({"CLAUDE.md": f"{GUIDE}\n{prose('new', words)}\n"})
    failing = [rule for rule, severity in repo.verdict(*options)[1] if severity == "error"]
    assert failing == rules
    assert {(finding["path"], finding["line"]) for finding in repo.findings[: len(rules)]} == {("CLAUDE.md", 34)}
    assert repo.findings[0]["message"].startswith("this change adds ")
    assert repo.findings[len(rules) - 1]["message"].count("skill:") == 3


def test_the_cost_uses_the_hit_ratio_that_sync_measured(repo):
    repo.write({"CLAUDE.md": GUIDE})
    repo.configure(model="claude-sonnet-4-5", requestsPerMonth=1_000_000)
    assert repo.report()["cost"]["usd"] == pytest.approx(repo.tokens() * (0.9 * 0.3 + 0.1 * 3.75), abs=0.01)

    def row(number, read, cwd=repo.root):
        usage = {"input_tokens": 0, "cache_read_input_tokens": read, "cache_creation_input_tokens": 100 - read}
        message = {"id": f"m{number}", "usage": usage, "content": []}
        return json.dumps(
            {"type": "assistant", "timestamp": "2026-01-01T00:00:00Z", "cwd": str(cwd), "message": message}
        )

    repeated, elsewhere = [row(0, 100)] * 50, [row(n, 0, "/elsewhere") for n in range(50, 90)]
    rows = [*(row(n, 100 if n < 15 else 0) for n in range(25)), *repeated, *elsewhere]
    slug = "".join(letter if letter.isalnum() else "-" for letter in str(repo.root))
    repo.write({f"~/.claude/projects/{slug}/one.jsonl": "\n".join(rows) + "\n"})
    repo.run("sync")
    assert repo.report()["cost"]["usd"] == pytest.approx(repo.tokens() * (0.6 * 0.3 + 0.4 * 3.75), abs=0.01)
    assert "at the measured cache hit ratio of 60%" in repo.run("floor").out


def test_init_proposes_a_budget_that_every_gated_client_fits(repo, project):
    repo.write({"CLAUDE.md": LONG, "GEMINI.md": guide(1, 200)})
    project.run("init")
    assert repo.verdict() == (0, [])


def test_under_budget_one_line_says_what_is_dormant_and_one_what_it_costs(repo):
    repo.write({".claude/agents/a.md": page(f"name: a\ndescription: {LONG}")})
    repo.record_usage({"agent:a": 60})
    lines = repo.run("check").out.splitlines()
    assert [line for line in lines if "ormant:" in line] == [
        f"Dormant: agent:a (idle 60 days). Removing it saves {repo.tokens()} tokens."
    ]
    assert "".join(lines).count("$") == 1
